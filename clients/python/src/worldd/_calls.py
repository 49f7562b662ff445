"""Requests from their making to their replies: what waits, what is under way, and what is retried.

A call with a `once` key is safe to send again. It goes back in line when the connection is lost.
After `Unavailable` it is held, with every such call behind it, and only the first is tried until
it gets another answer, so that they keep their order.
"""

import math
import secrets
import time
from bisect import insort
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from operator import attrgetter
from typing import Any

from . import _wire
from ._backoff import Backoff
from ._nans import NanFields, find_refusal, written_fields
from ._playhead import check_moments
from ._values import NanPaths
from ._wire import Message
from .errors import Disconnected, Unavailable, WorlddError

_LONGEST_RETRY_SECONDS = 1800  # Half of the time for which the daemon keeps a key.

_WORLDLESS = (
    "server.", "rpc.", "auth.login", "auth.info", "world.list", "world.create", "world.drop",
    "template.list", "node.",
)
_BY_ID = attrgetter("id")

Done = Callable[[Any, WorlddError | None], None]
"""Takes a call's result and its error. It runs amid the session's work, so never users' code."""


def ignore(result: Any, error: WorlddError | None) -> None:
    pass


@dataclass(eq=False)
class Call:
    id: int
    line: bytes
    done: Done
    ticks: int  # How many the call steps.
    expires: float  # When it fails, if the daemon is still away.
    world: str
    nans: NanFields  # Those whose types must be looked up before it is sent.
    is_retried: bool
    was_sent: bool = False
    made: float = field(default_factory=time.time)

    def is_expired(self, now: float) -> bool:
        # `now` stands still while a laptop sleeps, but the daemon goes on forgetting keys.
        is_old = self.is_retried and time.time() - self.made > _LONGEST_RETRY_SECONDS
        return is_old or self.expires <= now


class Calls:
    def __init__(self, output: bytearray, world: str, timeout: float, retry_timeout: float) -> None:
        if not 0 < retry_timeout <= _LONGEST_RETRY_SECONDS:
            raise ValueError(f"retry_timeout must be more than 0 and at most "
                             f"{_LONGEST_RETRY_SECONDS} seconds, since the daemon forgets keys")
        self.obstacle = ""  # Why calls cannot get through, for the errors of those that expire.
        self._output = output
        self.world = world
        self._timeout = timeout
        self._retry_timeout = retry_timeout
        self._is_up = False
        self._last_id = 0
        self._unsent: deque[Call] = deque()
        self._sent: dict[int, Call] = {}
        self._held: list[Call] = []  # By id. The first may be in `_sent` too.
        self._backoff = Backoff()
        self._resend_at = 0.0  # For the first that is held.
        self._next_expiry = math.inf  # Of the unsent, or earlier. It counts only while down.
        self._is_looking_up = False  # The types for the first unsent call. The rest wait behind it.
        self._takes_nan: set[tuple[str, tuple[str, str | None]]] = set()  # By world and field.

    @property
    def deadline(self) -> float:
        if not self._is_up:
            return self._next_expiry
        if self._held and self._held[0].id not in self._sent:
            return min(self._resend_at, self._held[0].expires)
        return math.inf

    @property
    def is_up(self) -> bool:
        """Whether a request would be sent at once."""
        return self._is_up

    @property
    def ticks_under_way(self) -> int:
        return sum(call.ticks for call in self._sent.values())

    def make(self, method: str, params: Message, done: Done) -> Call:
        check_moments(params)
        params = _for_the_wire(params)
        if self.world != "main" and not method.startswith(_WORLDLESS):
            params = {"world": self.world, **params}
        self._last_id += 1
        nans: NanPaths = {}
        line = _wire.encode({"id": self._last_id, "method": method, "params": params}, nans)
        count = params.get("count") if method == "world.step" else 0
        ticks = max(0, int(count)) if hasattr(count, "__index__") and count else 0
        is_retried = "once" in params
        expires = time.monotonic() + (self._retry_timeout if is_retried else self._timeout)
        return Call(self._last_id, line, done, ticks, expires, str(params.get("world", "main")),
                    written_fields(params, nans), is_retried)

    def add(self, method: str, params: Message, done: Done) -> Call:
        call = self.make(method, params, done)
        self._unsent.append(call)
        self._next_expiry = min(self._next_expiry, call.expires)
        self._send_unsent()
        return call

    def send_now(self, method: str, params: Message, done: Done) -> None:
        """Sends a request that is about this connection, ahead of any that wait."""
        self._send(self.make(method, params, done))

    def abandon(self, call: Call) -> None:
        call.is_retried = False
        for waiting in self._unsent, self._held:
            if call in waiting:
                waiting.remove(call)

    def check(self, now: float) -> None:
        if now < self.deadline:
            return
        if self._is_up:
            while self._held and self._held[0].is_expired(now):
                self._give_up(self._held.pop(0))
            if self._held:
                self._send(self._held[0])
            return
        waiting, self._unsent = self._unsent, deque()
        self._next_expiry = math.inf
        for call in waiting:
            if call.is_expired(now):
                self._give_up(call)
            else:
                self._unsent.append(call)
                self._next_expiry = min(self._next_expiry, call.expires)

    def answer(self, message: Message) -> None:
        # A request that the daemon could not read is answered without an id, but in its turn.
        oldest = next(iter(self._sent), 0)
        call = self._sent.pop(message.get("id") or oldest, None)
        if not call:
            return
        error = _wire.decode_error(message["error"]) if "error" in message else None
        if call.is_retried and isinstance(error, Unavailable):
            self._hold(call, error)
            return
        if self._held and self._held[0] is call:
            released, self._held = self._held[1:], []
            self._backoff.reset()
            self._unsent.extendleft(reversed(released))
            self._send_unsent()
        call.done(message.get("result"), error)

    def pause(self, obstacle: str) -> None:
        """Sends nothing until `came_up`. What follows a join could reach another world."""
        if self._is_up:
            self._is_up = False
            self.obstacle = obstacle

    def leave(self, obstacle: str, *, only_sent: bool = False) -> None:
        """Gives up the calls that wait, or those of them that may have happened already."""
        self.obstacle = obstacle
        waiting = [*self._held, *self._unsent]
        self._held = []
        self._unsent = deque(call for call in waiting if only_sent and not call.was_sent)
        for call in waiting:
            if call.was_sent or not only_sent:
                self._give_up(call)

    def came_up(self, first: Callable[[], None] = lambda: None) -> None:
        """Sends the calls that `first` makes, and then those that waited."""
        self._is_up = True
        waiting, self._unsent = self._unsent, deque()
        first()
        self._unsent += waiting
        self._send_unsent()

    def lost(self, error: Disconnected) -> None:
        """Fails the calls under way with this error, but for those that are retried."""
        self._is_up = False
        calls = self._take_sent_and_held()
        self._unsent.extendleft(call for call in reversed(calls) if call.is_retried)
        self._next_expiry = min((call.expires for call in self._unsent), default=math.inf)
        for call in calls:
            if not call.is_retried:
                call.done(None, Disconnected(str(error)))

    def close(self, failure: WorlddError | None) -> None:
        self._is_up = False
        self.obstacle = f"the client is closed ({failure})" if failure else "the client is closed"
        calls = [*self._take_sent_and_held(), *self._unsent]
        self._unsent.clear()
        self._next_expiry = math.inf
        for call in calls:
            if failure and not call.is_retried:
                call.done(None, failure)
            else:
                self._give_up(call)

    def _take_sent_and_held(self) -> list[Call]:
        calls = sorted({*self._sent.values(), *self._held}, key=_BY_ID)
        self._sent, self._held = {}, []
        return calls

    def _hold(self, call: Call, error: Unavailable) -> None:
        self.obstacle = f"worldd is unavailable: {error}"
        if call not in self._held:
            insort(self._held, call, key=_BY_ID)
        if self._held[0] is call:
            self._resend_at = time.monotonic() + self._backoff.pause()

    def _give_up(self, call: Call) -> None:
        doubt = "; the call may or may not have happened" if call.was_sent else ""
        call.done(None, Disconnected(self.obstacle + doubt))

    def _send_unsent(self) -> None:
        while self._is_up and self._unsent and not self._is_looking_up:
            call = self._unsent[0]
            if not all((call.world, field) in self._takes_nan for field in call.nans):
                self._is_looking_up = True
                done = partial(self._looked_up, call)
                self.send_now("component.list", {"world": call.world}, done)
            elif call.is_retried and call.was_sent and call.is_expired(time.monotonic()):
                self._give_up(self._unsent.popleft())
            elif call.is_retried and self._held:
                self._held.append(self._unsent.popleft())
            else:
                self._send(self._unsent.popleft())

    def _looked_up(self, call: Call, result: Any, error: WorlddError | None) -> None:
        self._is_looking_up = False
        refusal = None if error else find_refusal(call.nans, result["components"])
        if refusal and call in self._unsent:
            self._unsent.remove(call)
            call.done(None, refusal)
        elif not (error or refusal):
            self._takes_nan.update((call.world, field) for field in call.nans)
        if not isinstance(error, Disconnected):  # The call itself will meet any other error.
            call.nans = {}
        self._send_unsent()

    def _send(self, call: Call) -> None:
        self._sent[call.id] = call
        self._output += call.line
        call.was_sent = True
        if not call.is_retried:
            call.line = b""


def _for_the_wire(params: Message) -> Message:
    """Makes up a key for `once=True`, and spells `from_` as Python cannot."""
    if "once" not in params and "from_" not in params:
        return params
    params = dict(params)
    once, player = params.pop("once", None), params.pop("from_", None)
    if isinstance(once, str):
        params["once"] = once
    elif once is True:
        params["once"] = secrets.token_hex(16)
    elif once is not None and once is not False:
        raise TypeError(f"once must be True or a string, not {type(once).__name__}")
    if player is not None:
        params["from"] = player
    return params
