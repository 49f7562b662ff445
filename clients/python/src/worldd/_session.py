"""Calls over a connection that comes and goes: login, joining, heartbeats and back-off.

This is the core that the blocking and the asyncio client share. It owns no socket. A driver
dials at `deadline`, reports `opened`, `receive` and `lost`, writes what gathers in `output`, calls
`check` at `deadline`, and has `callbacks` deliver those of the users. After `check`, it calls the
function that `credentials.start_asking` may give, and reports `token_given` or `token_failed`.
It hangs up whenever it finds the session closed, which a join may open again.
"""

import logging
import math
import os
import time
from collections import deque
from collections.abc import Callable, Mapping
from enum import Enum, auto
from functools import partial
from typing import Any, Literal

from . import _wire
from ._backoff import Backoff
from ._callbacks import CallbackQueue
from ._calls import Call, Calls, Done, ignore
from ._credentials import Credentials, TokenFunction
from ._joins import TRY_LATER, Join, Joins, Move
from ._liveness import Liveness
from ._plans import given
from ._renewal import Renewal
from ._router import Router
from ._wire import Message
from .errors import Disconnected, LimitExceeded, Unauthorized, UnknownWorld, WorlddError

_log = logging.getLogger("worldd")

Status = Literal["reconnecting", "connected", "closed"]
OnStatus = Callable[[Status, WorlddError | None], object]


class State(Enum):
    DOWN = auto()  # Waiting to dial.
    DIALING = auto()  # Until the login or the join has succeeded.
    UP = auto()
    CLOSED = auto()


class Session:
    def __init__(
        self,
        address: str,
        world: str,
        token: str | TokenFunction | None,
        timeout: float,
        retry_timeout: float = 60,
        join: Join | None = None,
    ) -> None:
        if not timeout > 0:
            raise ValueError("the timeout must be more than 0 seconds")
        self.target = _wire.parse_address(address)
        self.timeout = timeout
        self.state = State.DOWN
        self.failure: WorlddError | None = None  # Why it closed, unless the user closed it.
        self.entity: int | None = None
        self.output = bytearray()
        self.router = Router()
        self.callbacks = CallbackQueue()
        self.liveness = Liveness(timeout)
        self.credentials = Credentials("" if join else token)
        self.on_status: OnStatus | None = None
        self._address = address
        self._retry_timeout = retry_timeout
        self._calls = Calls(self.output, world, timeout, retry_timeout)
        self.joins = Joins(self._calls, self.credentials, join)
        self._renewal = Renewal(self._calls, self.credentials)
        # Why there is no way back to its world. It closes with this, unless a move succeeds.
        self._farewell: WorlddError | None = None
        self._is_closed_by_user = False
        self._status: Status | None = None  # The last that was told.
        self._last_seq = 0
        self._input = bytearray()
        self._was_up = False
        self._first_join_ends = time.monotonic() + timeout  # Until then, `connect` tries again.
        self._backoff = Backoff()
        self._alarm = 0.0  # When to dial, to ping or to give up, as the state has it.
        self._note_obstacle("no answer")

    def blank_copy(self) -> "Session":
        """A session with these settings that has yet to dial. It never replaces this one's link."""
        token = self.credentials.function or self.credentials.token
        copy = Session(self._address, self._calls.world, token, self.timeout, self._retry_timeout,
                       self.joins.current)
        copy.entity, copy._last_seq = self.entity, self._last_seq
        copy.credentials.token = self.credentials.token
        copy.liveness.has_heartbeats = self.liveness.has_heartbeats
        copy._was_up = True
        if self.state is State.CLOSED or self._farewell:
            copy.close(self._farewell or self.failure)
        copy._is_closed_by_user = self._is_closed_by_user
        return copy

    # For the user's side.

    def call(self, method: str, params: Message, done: Done) -> Call:
        """Sends a request, or keeps it for a while until the daemon is back."""
        self.require_open()
        return self._calls.add(method, params, done)

    def notify(self, method: str, params: Message) -> None:
        self.output += _wire.encode({"method": method, "params": params}, {})

    def join(
        self,
        world: str | None,
        guest: str | None,
        jwt: str | TokenFunction | None,
        data: Any,
        done: Done,
    ) -> Move:
        """Moves to a world, even after the last has closed the session. The result is an entity."""
        if self._is_closed_by_user:
            raise Disconnected("the client is closed")
        if self.credentials.function:
            raise TypeError("a client with a token function cannot join; connect another")
        join = self.joins.follow(world, guest, jwt, data)
        move = Move(join, done, time.monotonic() + self._retry_timeout)
        self.joins.add(move)
        if self.state is State.CLOSED:
            self._farewell, self.failure = self.failure, None
            self._note_obstacle("no answer")
            self._go_down()
        if self.state is State.DOWN:
            self._alarm = 0
        elif self.state is State.UP:
            self._proceed()
        return move

    def send_input(self, data: Mapping[str, Any], seen: float | None) -> int:
        """Returns the input's seq, whether or not there is a connection to send it on."""
        if not isinstance(data, Mapping):
            raise TypeError(f"an input is a mapping by field, not {type(data).__name__}")
        if seen is not None and not math.isfinite(seen):
            raise ValueError(f"seen must be a tick, not {seen}")
        params = given(seq=self._last_seq + 1, data=dict(data), seen=seen)
        line = _wire.encode({"method": "input.send", "params": params}, {})
        if self._calls.is_up:
            self.output += line
        self._last_seq += 1
        return self._last_seq

    def abandon(self, request: Call | Move) -> None:
        """Makes sure that a request which nobody waits for is not sent later."""
        if isinstance(request, Move):
            self.joins.abandon(request)
        else:
            self._calls.abandon(request)

    def is_leaving(self, error: WorlddError) -> bool:
        """Whether a stream ends so only because the client moves, perhaps from a dropped world."""
        is_gone = isinstance(error, UnknownWorld) and self.joins.is_moving
        return is_gone or error.reason == "joined"

    def require_unmoved(self, join: Join | None) -> None:
        """For work of several calls, which began when this join was the current one."""
        if self.joins.current is not join:
            raise Disconnected(f"the client has joined {self._calls.world!r}")

    def require_open(self) -> None:
        if self.state is State.CLOSED:
            raise self.failure or Disconnected("the client is closed")

    def is_run_over(self, seconds: float | None) -> bool:
        """Whether `run` has an error to raise, or has no time limit and no stream to wait for."""
        return bool(self.callbacks.unheard) or (seconds is None and not self.router.subscriptions)

    def raise_unheard(self) -> None:
        """Raises the next error that is for `run` to tell."""
        if self.callbacks.unheard:
            raise self.callbacks.unheard.popleft()
        if error := self.failure or self.router.left_behind:
            raise error

    def close(self, failure: WorlddError | None = None) -> None:
        self._is_closed_by_user |= failure is None
        if self.state is State.CLOSED:
            return
        self.state = State.CLOSED
        self.failure = failure
        self._farewell = None
        self.joins.lost(failure or Disconnected("the client is closed"), math.inf)
        self._calls.close(failure)
        self.router.end(failure)
        if failure:
            self._tell("closed", failure)

    # For the driver's side.

    @property
    def deadline(self) -> float:
        """The time, by `time.monotonic`, at which `check` has something to do."""
        return min(
            self._alarm, self.router.deadline, self._calls.deadline, self.credentials.deadline,
            self.joins.deadline,
        )

    def check(self, now: float) -> bool:
        """Acts on the time, and returns whether to dial. Raises if the daemon seems dead.

        The driver has read the socket since `now`, so its own pauses never pass for silence.
        """
        self._calls.check(now)
        if now >= self.joins.deadline:
            self.joins.deadline = math.inf
            self._proceed()
        if now >= self.router.deadline:
            self.router.resume()
        if now < self._alarm or self.state is State.CLOSED:
            return False
        if self.state is State.DOWN and self.credentials.is_missing:
            self.credentials.want_now()  # Before dialing, since the daemon awaits no slow login.
            self._alarm = math.inf
            return False
        if self.state is State.DOWN:
            self.state = State.DIALING
            self._alarm = time.monotonic() + self.timeout
            return True
        if self.state is State.DIALING or not self.liveness.wants_ping:
            raise Disconnected(f"no answer for {self.timeout:g} s")
        self._calls.send_now("server.ping", {}, ignore)
        self._alarm = self.liveness.pinged(self._calls.ticks_under_way)
        return False

    def token_given(self, token: str) -> None:
        self.credentials.stop_asking()
        if not self.credentials.function:
            self.joins.jwt_answered(token, None)
        elif self.state is State.UP:
            self._renewal.log_in(token)
        elif self.state is State.DOWN and self.credentials.is_missing:
            self.credentials.take_fresh(token, self.timeout)
            self._alarm = 0

    def token_failed(self, cause: BaseException) -> None:
        self.credentials.stop_asking()
        name = "token" if self.credentials.function else "jwt"
        reason = f"the {name} function failed: {cause!r}"
        error: WorlddError = Disconnected(reason)
        error.__cause__ = cause
        if isinstance(cause, (Unauthorized, UnknownWorld)):
            error = cause
        if not self.credentials.function:
            self.joins.jwt_answered(None, error)
        elif error is cause or not self._was_up:
            self.close(error)
        elif self.state is State.UP:
            self._renewal.try_later(reason)
        elif self.state is State.DOWN:
            _log.warning("%s; trying again", reason)
            self._note_obstacle(reason)
            self._alarm = time.monotonic() + self._backoff.pause()

    def opened(self) -> None:
        self._alarm = time.monotonic() + self.timeout
        self._calls.send_now("server.keepalive", self.liveness.request(), self._kept_alive)
        self._proceed()

    def receive(self, data: bytes) -> None:
        """Takes bytes from the daemon. Raises if the connection is of no more use."""
        self._input += data
        if b"\n" in data:
            *lines, self._input = self._input.split(b"\n")
            for line in lines:
                self._handle(_wire.decode(line))
        if self.state is State.UP:
            self._alarm = self.liveness.heard()
        elif self.state is State.DIALING:
            self._alarm = time.monotonic() + self.timeout

    def lost(self, cause: OSError | WorlddError) -> None:
        if self.state is State.CLOSED:
            return
        reason = _describe(cause)
        self._note_obstacle(reason)
        error = Disconnected(self._calls.obstacle) if isinstance(cause, OSError) else cause
        if self._is_final(error):
            self._farewell = error
        self.joins.lost(Disconnected(self._calls.obstacle), time.monotonic())
        if self._farewell and not self.joins.is_moving:
            self.close(self._farewell)
            return
        if self.state is State.UP:
            if not self._farewell:
                _log.warning("lost worldd at %s (%s); reconnecting", self._address, reason)
            self._tell("reconnecting", error)
        self._go_down()
        self._alarm = 0 if error is self._farewell else time.monotonic() + self._backoff.pause()
        if not self._was_up:
            self._alarm = min(self._alarm, self._first_join_ends)
        if isinstance(error, Unauthorized) and error.reason != "timeout":
            self.credentials.token = ""
            self._alarm = self._alarm if error.reason else 0  # A refusal shows a daemon at work.
        self.router.lost(self._calls.obstacle)
        self._calls.lost(Disconnected(
            f"lost worldd at {self._address} ({reason}); the call may or may not have happened"
        ))

    def _go_down(self) -> None:
        self.state = State.DOWN
        self.credentials.lost()
        self._input.clear()
        self.output.clear()

    def _is_final(self, error: WorlddError) -> bool:
        if not self._was_up:
            is_put_off = self.joins.current is not None and isinstance(error, TRY_LATER)
            return not is_put_off or time.monotonic() >= self._first_join_ends
        if error.reason in ("revoked", "dropped"):
            return True
        if self.joins.current:
            return False
        if error.reason == "expired":
            return not self.credentials.function
        is_refusal = isinstance(error, Unauthorized) and error.reason != "timeout"
        return is_refusal and not self.credentials.is_replaceable

    def _note_obstacle(self, reason: str) -> None:
        self._calls.obstacle = f"cannot reach worldd at {self._address}: {reason}"

    def _tell(self, status: Status, error: WorlddError | None) -> None:
        is_new, self._status = status != self._status, status
        if is_new and self.on_status is not None:
            self.callbacks.add(partial(self.on_status, status), error)

    def _kept_alive(self, result: Any, error: WorlddError | None) -> None:
        if self.state is not State.DIALING:
            return
        if isinstance(error, LimitExceeded):  # A full daemon says so in place of its first reply.
            raise error
        self.liveness.answered(result)

    def _proceed(self) -> None:
        """Does what is next on an open connection that awaits no login."""
        is_dialing = self.state is State.DIALING
        if self.joins.is_attempting or self.joins.deadline < math.inf:
            return
        if self._farewell and not self.joins.is_moving:
            self.close(self._farewell)
        elif self.joins.is_moving or is_dialing and self.joins.current:
            self.joins.attempt(self._join_answered)
        elif is_dialing and self.credentials.token:
            self._calls.send_now("auth.login", {"token": self.credentials.token}, self._greeted)
        elif is_dialing:
            self._calls.send_now("server.ping", {}, self._greeted)

    def _greeted(self, result: Any, error: WorlddError | None) -> None:
        if self.state is not State.DIALING:
            return
        if error:
            raise error
        self.entity = result.get("entity")
        self._come_up()
        self._proceed()

    def _join_answered(self, result: Any, error: WorlddError | None) -> None:
        if not self.joins.is_attempting:  # Its connection was lost.
            return
        if not error:
            self._joined(result["entity"])
        elif not self._was_up and isinstance(error, TRY_LATER):
            raise error  # It dials again, since the daemon would not wait as long for a login.
        elif self.joins.failed(error) or not self._was_up:
            self._farewell = error
            self.joins.deadline = math.inf
        elif self.joins.deadline < math.inf:
            _log.warning("could not join (%s); trying again", error)
        if self.state is State.UP:
            self._calls.came_up()
        elif not error:
            self._come_up()
        self._proceed()

    def _joined(self, entity: int) -> None:
        if move := self.joins.succeeded():
            self._leave_for(move.join.world)
            move.done(entity, None)
        elif entity != self.entity:  # Each entity has `once` keys of its own.
            self._calls.leave("the player has another entity now", only_sent=True)
        self.entity = entity

    def _leave_for(self, world: str) -> None:
        """Ends all that was meant for the last world."""
        message = f"the client has joined {world!r}"
        self.router.end(Unauthorized(message, {"reason": "joined"}))
        self._calls.leave(message)
        self._calls.world = world
        self.callbacks.unheard = deque(
            error for error in self.callbacks.unheard
            if not (error is self._farewell or isinstance(error, UnknownWorld))
        )
        self._farewell = None
        self.credentials.token = ""

    def _come_up(self) -> None:
        if self._was_up:
            _log.info("reconnected to worldd at %s", self._address)
        self.state = State.UP
        self._was_up = True
        self._backoff.reset()
        self._tell("connected", None)
        if self.credentials.function:
            self._renewal.plan()
        self._calls.came_up(first=self.router.resume)

    def _handle(self, message: Message) -> None:
        if "method" not in message:
            self._calls.answer(message)
        elif message["method"] == "connection.end":
            raise _wire.decode_error(message["params"]["error"])
        else:
            self.router.route(message["method"], message.get("params") or {})


def _describe(cause: Exception) -> str:
    if isinstance(cause, OSError) and cause.errno and cause.errno > 0:
        return os.strerror(cause.errno)
    return str(getattr(cause, "strerror", None) or cause)
