"""Calls over a connection that comes and goes: login, heartbeats and back-off.

This is the core that the blocking and the asyncio client share. It owns no socket. A driver
dials at `deadline`, reports `opened`, `receive` and `lost`, writes what gathers in `output`, calls
`check` at `deadline`, and runs the users' callbacks with `deliver`.
"""

import logging
import os
import random
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from enum import Enum, auto
from functools import partial
from typing import TYPE_CHECKING, Any

from . import _wire
from ._interrupts import uninterrupted
from ._liveness import Liveness
from ._nans import NanFields, find_refusal, written_fields
from ._values import NanPaths
from ._wire import Message
from .errors import Disconnected, LimitExceeded, Unauthorized, WorlddError

if TYPE_CHECKING:
    from ._subscription import Subscription

_log = logging.getLogger("worldd")

_FIRST_RETRY_SECONDS = 0.1
_LAST_RETRY_SECONDS = 5.0
_WORLDLESS = ("server.", "rpc.", "auth.login", "world.list", "world.create", "world.drop")

Done = Callable[[Any, WorlddError | None], None]
"""Takes a call's result and its error. It runs amid the session's work, so never users' code."""

Callbacks = Iterable[tuple[Callable[[Any], object], Any]]
"""Users' functions, each with its argument. Never a generator, which an interrupt would end."""

Step = Callable[[], Callbacks]
"""Work that waits for the callbacks before it, such as applying a frame. It returns its own."""


def ignore(result: Any, error: WorlddError | None) -> None:
    pass


class State(Enum):
    DOWN = auto()  # Waiting to dial.
    DIALING = auto()  # Until the login is answered.
    UP = auto()
    CLOSED = auto()


@dataclass(eq=False)
class Call:
    id: int
    line: bytes
    done: Done
    ticks: int  # How many the call steps.
    expires: float  # When it fails, if the daemon is still away.
    world: str
    nans: NanFields  # Those whose types must be looked up before it is sent.


class Session:
    def __init__(self, address: str, world: str, token: str | None, timeout: float) -> None:
        if not timeout > 0:
            raise ValueError("the timeout must be more than 0 seconds")
        self.target = _wire.parse_address(address)
        self.timeout = timeout
        self.state = State.DOWN
        self.failure: WorlddError | None = None  # Why it closed, unless the user closed it.
        self.output = bytearray()
        self.subscriptions: list["Subscription"] = []
        self.streams: dict[int, "Subscription"] = {}  # By their ids on this connection.
        self.steps: deque[Step] = deque()
        self.delivering = False
        self.unheard: deque[Exception] = deque()  # Errors that no callback took.
        self.left_behind: WorlddError | None = None  # Set if the streams stayed with a parent.
        self.liveness = Liveness(timeout)
        self._callbacks: Iterator[tuple[Callable[[Any], object], Any]] = iter(())
        self._address = address
        self._world = world
        self._token = os.environ.get("WORLDD_TOKEN") if token is None else token
        self._input = bytearray()
        self._last_id = 0
        self._unsent: deque[Call] = deque()
        self._sent: dict[int, Call] = {}
        self._is_looking_up = False  # The types for the first unsent call. The rest wait behind it.
        self._takes_nan: set[tuple[str, tuple[str, str | None]]] = set()  # By world and field.
        self._was_up = False
        self._retry_seconds = _FIRST_RETRY_SECONDS
        self._alarm = 0.0  # When to dial, to ping or to give up, as the state has it.
        self._reason = "no answer"  # Why the last connection was lost.

    def blank_copy(self) -> "Session":
        """A session with these settings that has yet to dial. It never replaces this one's link."""
        copy = Session(self._address, self._world, self._token or "", self.timeout)
        copy.liveness.has_heartbeats = self.liveness.has_heartbeats
        copy._was_up = True
        if self.state is State.CLOSED:
            copy.close(self.failure)
        return copy

    # For the user's side.

    def call(self, method: str, params: Message, done: Done) -> Call:
        """Sends a request, or keeps it for up to `timeout` seconds until the daemon is back."""
        self.require_open()
        call = self._make_call(method, params, done)
        self._unsent.append(call)
        self._send_unsent()
        return call

    def notify(self, method: str, params: Message) -> None:
        self.output += _wire.encode({"method": method, "params": params}, {})

    def abandon(self, call: Call) -> None:
        """Makes sure that a call which nobody waits for is not sent later."""
        if call in self._unsent:
            self._unsent.remove(call)

    def require_open(self) -> None:
        if self.state is State.CLOSED:
            raise self.failure or Disconnected("the client is closed")

    def raise_unheard(self) -> None:
        """Raises the next error that is for `run` to tell."""
        if self.unheard:
            raise self.unheard.popleft()
        if error := self.failure or self.left_behind:
            raise error

    def close(self, failure: WorlddError | None = None) -> None:
        if self.state is State.CLOSED:
            return
        self.state = State.CLOSED
        self.failure = failure
        calls = [*self._sent.values(), *self._unsent]
        self._sent.clear()
        self._unsent.clear()
        for call in calls:
            call.done(None, failure or Disconnected("the client is closed"))
        for subscription in self.subscriptions.copy():
            subscription.end(failure)

    def deliver(self) -> None:
        """Runs the callbacks that are due. If one raises, the rest stay due."""
        if self.delivering:  # A callback made a blocking call; its frame must finish first.
            return
        self.delivering = True
        try:
            while True:
                for callback, argument in self._callbacks:
                    callback(argument)
                if not self.steps:
                    return
                with uninterrupted():
                    self._callbacks = iter(self.steps.popleft()())
        finally:
            self.delivering = False

    # For the driver's side.

    @property
    def deadline(self) -> float:
        """The time, by `time.monotonic`, at which `check` has something to do."""
        if self._unsent and self.state is not State.UP:
            return min(self._alarm, self._unsent[0].expires)
        return self._alarm

    def check(self, now: float) -> bool:
        """Acts on the time, and returns whether to dial. Raises if the daemon seems dead.

        The driver has read the socket since `now`, so its own pauses never pass for silence.
        """
        while self.state is not State.UP and self._unsent and self._unsent[0].expires <= now:
            self._unsent.popleft().done(None, self._unreachable())
        if now < self._alarm or self.state is State.CLOSED:
            return False
        if self.state is State.DOWN:
            self.state = State.DIALING
            self._alarm = time.monotonic() + self.timeout
            return True
        if self.state is State.DIALING or not self.liveness.wants_ping:
            raise Disconnected(f"no answer for {self.timeout:g} s")
        self._send(self._make_call("server.ping", {}, ignore))
        self._alarm = self.liveness.pinged(sum(call.ticks for call in self._sent.values()))
        return False

    def opened(self) -> None:
        self._alarm = time.monotonic() + self.timeout
        self._send(self._make_call("server.keepalive", self.liveness.request(), self._kept_alive))
        if self._token:
            self._send(self._make_call("auth.login", {"token": self._token}, self._greeted))
        else:
            self._send(self._make_call("server.ping", {}, self._greeted))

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
        self._reason = _describe(cause)
        if not self._was_up or isinstance(cause, Unauthorized):
            self.close(self._unreachable() if isinstance(cause, OSError) else cause)
            return
        if self.state is State.UP:
            _log.warning("lost worldd at %s (%s); reconnecting", self._address, self._reason)
        self.state = State.DOWN
        # The jitter keeps the clients of a restarted daemon from all coming at once.
        self._alarm = time.monotonic() + self._retry_seconds * random.uniform(0.5, 1)
        self._retry_seconds = min(2 * self._retry_seconds, _LAST_RETRY_SECONDS)
        self._input.clear()
        self.output.clear()
        self.streams.clear()
        for subscription in self.subscriptions.copy():
            subscription.lost(self._unreachable())
        sent, self._sent = self._sent, {}
        for call in sent.values():
            if call.done not in (self._kept_alive, self._greeted):
                call.done(None, Disconnected(
                    f"lost worldd at {self._address} ({self._reason}); "
                    "the call may or may not have happened"
                ))

    def _unreachable(self) -> Disconnected:
        return Disconnected(f"cannot reach worldd at {self._address}: {self._reason}")

    def _make_call(self, method: str, params: Message, done: Done) -> Call:
        if self._world != "main" and not method.startswith(_WORLDLESS):
            params = {"world": self._world, **params}
        self._last_id += 1
        nans: NanPaths = {}
        line = _wire.encode({"id": self._last_id, "method": method, "params": params}, nans)
        count = params.get("count") if method == "world.step" else 0
        ticks = max(0, int(count)) if hasattr(count, "__index__") and count else 0
        return Call(self._last_id, line, done, ticks, time.monotonic() + self.timeout,
                    str(params.get("world", "main")), written_fields(params, nans))

    def _send_unsent(self) -> None:
        while self.state is State.UP and self._unsent and not self._is_looking_up:
            call = self._unsent[0]
            if all((call.world, field) in self._takes_nan for field in call.nans):
                self._send(self._unsent.popleft())
            else:
                self._is_looking_up = True
                done = partial(self._looked_up, call)
                self._send(self._make_call("component.list", {"world": call.world}, done))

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
        self.output += call.line
        call.line = b""

    def _kept_alive(self, result: Any, error: WorlddError | None) -> None:
        if self.state is State.CLOSED:
            return
        if isinstance(error, LimitExceeded):  # A full daemon says so in place of its first reply.
            raise error
        self.liveness.answered(result)

    def _greeted(self, result: Any, error: WorlddError | None) -> None:
        if self.state is State.CLOSED:
            return
        if error:
            raise error
        if self._was_up:
            _log.info("reconnected to worldd at %s", self._address)
        self.state = State.UP
        self._was_up = True
        self._retry_seconds = _FIRST_RETRY_SECONDS
        held, self._unsent = self._unsent, deque()  # Streams resume before any call is served.
        for subscription in self.subscriptions:
            subscription.resume()
        self._unsent += held
        self._send_unsent()

    def _handle(self, message: Message) -> None:
        if "method" in message:
            params = message.get("params") or {}
            subscription = self.streams.get(params.get("stream", 0))
            if subscription and message["method"] == "stream.frame":
                subscription.receive(params)
            elif subscription and message["method"] == "stream.end":
                subscription.end(_wire.decode_error(params["error"]))
            return
        # A request that the daemon could not read is answered without an id, but in its turn.
        oldest = next(iter(self._sent), 0)
        call = self._sent.pop(message.get("id") or oldest, None)
        if call:
            error = _wire.decode_error(message["error"]) if "error" in message else None
            call.done(message.get("result"), error)


def _describe(cause: Exception) -> str:
    if isinstance(cause, OSError) and cause.errno and cause.errno > 0:
        return os.strerror(cause.errno)
    return str(getattr(cause, "strerror", None) or cause)
