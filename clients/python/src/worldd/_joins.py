"""Joining a world as a player: on each new connection, and to move to another.

A move is a join that the user waits for. Moves take turns, and each is tried until it succeeds, is
refused or runs out of time. While there is one, a new connection joins its world and not the last,
which may be gone.
"""

import math
import time
from collections import deque
from dataclasses import dataclass, field
from typing import Any

from ._backoff import Backoff
from ._calls import Calls, Done
from ._credentials import Credentials, TokenFunction
from ._plans import given
from ._wire import snapshot
from .errors import Disconnected, LimitExceeded, StorageFailed, Unavailable, WorlddError

TRY_LATER = LimitExceeded, StorageFailed, Unavailable
"""A join that the daemon answers with one of these may work later."""


@dataclass(eq=False)
class Join:
    world: str
    guest: str | None = field(repr=False)
    jwt: str | TokenFunction | None = field(repr=False)
    data: Any

    def __post_init__(self) -> None:
        if (self.guest is None) == (self.jwt is None):
            raise TypeError("a join needs either guest or jwt")
        if not isinstance(self.world, str):
            raise TypeError(f"world must be a string, not {type(self.world).__name__}")
        if not (self.guest is None or isinstance(self.guest, str)):
            raise TypeError(f"guest must be a string, not {type(self.guest).__name__}")
        if not (self.jwt is None or isinstance(self.jwt, str) or callable(self.jwt)):
            raise TypeError(f"jwt must be a string or a function, not {type(self.jwt).__name__}")
        self.data = snapshot(self.data)


@dataclass(eq=False)
class Move:
    join: Join
    done: Done
    expires: float  # After this, a failure is the last.


def first_join(
    world: str, token: object, guest: str | None, jwt: str | TokenFunction | None, data: Any
) -> Join | None:
    """The join that the options of `connect` ask for, if any."""
    if guest is None and jwt is None and data is None:
        return None
    if token is not None:
        raise TypeError("give a token, or guest or jwt to join with, but not both")
    return Join(world, guest, jwt, data)


class Joins:
    def __init__(self, calls: Calls, credentials: Credentials, current: Join | None) -> None:
        self.current = current  # What made the client a player, and is repeated after a reconnect.
        self.deadline = math.inf  # When to try again on this connection.
        self._calls = calls
        self._credentials = credentials
        self._moves: deque[Move] = deque()
        self._attempt: tuple[Join, Done] | None = None  # On this connection.
        self._wants_jwt = False  # For the attempt.
        self._backoff = Backoff()

    @property
    def is_moving(self) -> bool:
        return bool(self._moves)

    @property
    def is_attempting(self) -> bool:
        return self._attempt is not None

    def follow(
        self, world: str | None, guest: str | None, jwt: str | TokenFunction | None, data: Any
    ) -> Join:
        """The next join. A world or credentials that it lacks are those of the one before it."""
        last = self._moves[-1].join if self._moves else self.current
        if last and guest is None and jwt is None:
            guest, jwt = last.guest, last.jwt
        if world is None:
            world = last.world if last else self._calls.world
        return Join(world, guest, jwt, data)

    def add(self, move: Move) -> None:
        self._moves.append(move)

    def abandon(self, move: Move) -> None:
        """Tries a move no more. An attempt that is under way may yet succeed."""
        move.expires = -math.inf
        if move in self._moves and not (self._attempt and self._attempt[0] is move.join):
            self._moves.remove(move)

    def attempt(self, done: Done) -> None:
        """Tries the first move, or else the current join. `done` calls `succeeded` or `failed`."""
        join = self._moves[0].join if self._moves else self.current
        assert join and not self._attempt
        self._attempt = join, done
        if callable(join.jwt):
            self._wants_jwt = True
            self._credentials.want_jwt(join.jwt)
        else:
            self._send(join.jwt)

    def jwt_answered(self, jwt: str | None, error: WorlddError | None) -> None:
        if not (self._attempt and self._wants_jwt):
            return
        join, done = self._attempt
        if callable(join.jwt) and join.jwt is not self._credentials.asked:  # For an earlier join.
            self._credentials.want_jwt(join.jwt)
            return
        self._wants_jwt = False
        if error:
            done(None, error)
        else:
            self._send(jwt)

    def succeeded(self) -> Move | None:
        """Returns the move that this completes, if it was one."""
        join = self._end_attempt()
        self._backoff.reset()
        move = None if join is self.current else self._moves.popleft()
        self.current = join
        return move

    def failed(self, error: WorlddError) -> bool:
        """Plans another attempt or ends the move. Returns whether the current join is refused."""
        is_move = self._end_attempt() is not self.current
        is_late = is_move and time.monotonic() >= self._moves[0].expires
        if isinstance(error, (Disconnected, *TRY_LATER)) and not is_late:
            self.deadline = time.monotonic() + self._backoff.pause()
            return False
        self._backoff.reset()
        if is_move:
            self._moves.popleft().done(None, error)
        return not is_move

    def lost(self, error: WorlddError, now: float) -> None:
        """Forgets the connection, and fails the moves whose time is up by `now`."""
        self.deadline = math.inf
        self._attempt = None
        self._wants_jwt = False
        for move in [move for move in self._moves if move.expires <= now]:
            self._moves.remove(move)
            move.done(None, error)

    def _send(self, jwt: str | None) -> None:
        assert self._attempt
        join, done = self._attempt
        self._calls.pause(f"worldd has not answered the join of {join.world!r}")
        params = given(world=join.world, guest=join.guest, jwt=jwt, data=join.data)
        self._calls.send_now("auth.join", params, done)

    def _end_attempt(self) -> Join:
        assert self._attempt
        join, self._attempt = self._attempt[0], None
        return join
