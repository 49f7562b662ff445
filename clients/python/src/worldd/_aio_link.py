"""Drives a session from asyncio's event loop."""

import asyncio
import inspect
import os
import socket
import time
from collections.abc import Callable
from contextlib import suppress
from typing import cast

from ._credentials import TokenFunction, check_token
from ._session import Session, State
from .errors import Disconnected, WorlddError

_ONE_ROUND_SECONDS = 0.001
_READ_BYTES = 1 << 18


class Link:
    def __init__(self, session: Session, callback_failed: Callable[[Exception], None]) -> None:
        self._session = session
        self._callback_failed = callback_failed
        self.loop = asyncio.get_running_loop()
        self._connection: _Connection | None = None
        self._asking: asyncio.Task[str] | None = None  # For a token or a JWT.
        self._waiters: set[asyncio.Future[None]] = set()
        self._timer = self.loop.call_soon(self._check, time.monotonic())
        self._timer_due = 0.0  # Kept here, since not all of uvloop's timers have `when`.

    async def wait(self, condition: Callable[[], bool], seconds: float | None = None) -> None:
        """Waits until a condition holds, the time is up or the client is closed."""
        until = None if seconds is None else time.monotonic() + seconds
        while not condition() and self._session.state is not State.CLOSED:
            left = None if until is None else until - time.monotonic()
            if left is not None and left <= 0:
                return
            waiter = self.loop.create_future()
            self._waiters.add(waiter)
            try:
                await asyncio.wait([waiter], timeout=left)
            finally:
                self._waiters.discard(waiter)

    def wake(self) -> None:
        """Has every waiter look at its condition again."""
        while self._waiters:
            self._waiters.pop().set_result(None)

    def flush(self) -> None:
        output = self._session.output
        if output and self._connection and self._connection.transport:
            self._connection.transport.write(bytes(output))
            output.clear()
        # The deadline mostly moves later, and then a timer that rings early costs less.
        due = max(self._session.deadline, time.monotonic())
        is_sooner = due + _ONE_ROUND_SECONDS < self._timer_due
        if is_sooner or self._timer.cancelled():
            self._set_timer()

    async def close(self) -> None:
        self._hang_up()
        self._timer.cancel()
        self.wake()
        if self._asking:
            self._asking.cancel()
        await asyncio.sleep(0)  # The transport closes its socket in the loop's next round.

    def abandon(self) -> None:
        """Lets go without the help of the loop, which is closed or is the parent process's."""
        self._timer.cancel()
        if self._asking:
            self._asking.remove_done_callback(self._asked)
            self._session.credentials.stop_asking()
        if self._connection:
            self._connection.abandon()
            self._connection = None

    def opened(self) -> None:
        self._session.opened()
        self._settle()

    def receive(self, data: bytes) -> None:
        try:
            self._session.receive(data)
        except WorlddError as error:
            self.lost(error)
        else:
            self._settle()

    def lost(self, cause: OSError | WorlddError) -> None:
        self._hang_up()
        self._session.lost(cause)
        self._settle()

    def _ring(self) -> None:
        """Lets the loop read once more before the check, since a task may have blocked it."""
        self._timer = self.loop.call_later(_ONE_ROUND_SECONDS, self._check, time.monotonic())

    def _check(self, now: float) -> None:
        try:
            if self._session.check(now):
                self._connection = _Connection(self, self._session.target)
        except Disconnected as error:
            self.lost(error)
        if self._session.state is not State.CLOSED:
            if function := self._session.credentials.start_asking():
                self._asking = asyncio.create_task(self._ask(function))
                self._asking.add_done_callback(self._asked)
        self._set_timer()
        self._settle()

    async def _ask(self, function: TokenFunction) -> str:
        token = function()
        if inspect.isawaitable(token):
            token = await asyncio.wait_for(token, self._session.timeout)
        return check_token(token)

    def _asked(self, asking: "asyncio.Task[str]") -> None:
        self._asking = None
        try:
            token = asking.result()
        except BaseException as error:  # The loop has raised a KeyboardInterrupt already.
            self._session.token_failed(error)
        else:
            self._session.token_given(token)
        self._settle()

    def _set_timer(self) -> None:
        self._timer.cancel()
        if self._session.state is not State.CLOSED:
            self._timer_due = self._session.deadline
            self._timer = self.loop.call_later(self._timer_due - time.monotonic(), self._ring)

    def _settle(self) -> None:
        if self._session.state is State.CLOSED:
            self._hang_up()
        while True:
            try:
                self._session.callbacks.deliver()
                break
            except Exception as error:
                self._callback_failed(error)
        self.flush()
        self.wake()

    def _hang_up(self) -> None:
        if self._connection:
            self._connection.abort()
            self._connection = None


class _Connection(asyncio.Protocol):
    """One attempt to connect. Once aborted, it tells its link nothing more."""

    def __init__(self, link: Link, target: tuple[str, int] | str) -> None:
        self.transport: asyncio.Transport | None = None
        self._link: Link | None = link
        self._dialing = asyncio.create_task(self._dial(target))

    def abort(self) -> None:
        self._link = None
        self._dialing.cancel()
        if self.transport:
            self.transport.abort()

    def abandon(self) -> None:
        """Puts an unconnected socket in the place of the transport's.

        Closing the transport would take its socket off the list that a parent's loop watches.
        """
        self._link = None
        descriptor = self.transport.get_extra_info("socket").fileno() if self.transport else -1
        if descriptor >= 0:
            with socket.socket() as blank:
                os.dup2(blank.fileno(), descriptor, inheritable=False)

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self.transport = cast(asyncio.Transport, transport)
        if self._link:
            transport.get_extra_info("socket").setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            self._link.opened()

    def data_received(self, data: bytes) -> None:
        if self._link:
            self._link.receive(data)

    def connection_lost(self, error: Exception | None) -> None:
        if isinstance(error, ConnectionError):
            self._read_the_rest()
        if self._link:
            closed = Disconnected("it closed the connection")
            self._link.lost(error if isinstance(error, OSError) else closed)

    def _read_the_rest(self) -> None:
        """The loop reads no more once a write has failed, but the daemon may have said why."""
        if self._link and self.transport:
            with suppress(OSError), self.transport.get_extra_info("socket").dup() as rest:
                while self._link and (data := rest.recv(_READ_BYTES)):
                    self._link.receive(data)

    async def _dial(self, target: tuple[str, int] | str) -> None:
        loop = asyncio.get_running_loop()
        try:
            if isinstance(target, str):
                await loop.create_unix_connection(lambda: self, target)
            else:
                await loop.create_connection(lambda: self, *target)
        except OSError as error:
            self.connection_lost(error)
