"""Drives a session over a non-blocking socket, from the thread that waits."""

import errno
import os
import selectors
import socket
import time
from typing import Any

from ._session import Session, State
from .errors import Disconnected, WorlddError

_READ_BYTES = 1 << 18
_READS_PER_TURN = 64  # So that a daemon that never pauses cannot hold a caller for ever.


class Link:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._selector = selectors.DefaultSelector()
        self._socket: socket.socket | None = None
        self._connecting = False
        self._candidates: list[tuple[int, Any]] = []  # Families and addresses still to try.

    def turn(self, until: float) -> None:
        """Waits for the socket or the session's timer, up to a time, and does what is due."""
        try:
            self._exchange(min(until, self._session.deadline) - time.monotonic())
            if self._session.check():
                self._candidates = self._resolve()
                self._dial()
        except (OSError, WorlddError) as error:
            self._hang_up()
            self._session.lost(error)

    def flush(self) -> None:
        """Writes what the socket takes. A failure is left for the next read to explain."""
        output = self._session.output
        if output and self._socket and not self._connecting:
            try:
                del output[:self._socket.send(output)]
            except OSError:
                pass

    def close(self) -> None:
        self._hang_up()
        self._selector.close()

    def _exchange(self, seconds: float) -> None:
        if not self._socket:
            time.sleep(max(0, seconds))
            return
        self.flush()
        writing = selectors.EVENT_WRITE if self._connecting or self._session.output else 0
        self._selector.modify(self._socket, selectors.EVENT_READ | writing)
        if not self._selector.select(max(0, seconds)):
            return
        if self._connecting:
            self._finish_dialing(self._socket)
        else:
            self._read(self._socket)

    def _read(self, connection: socket.socket) -> None:
        for _ in range(_READS_PER_TURN):
            try:
                data = connection.recv(_READ_BYTES)
            except BlockingIOError:
                return
            if not data:
                raise Disconnected("it closed the connection")
            self._session.receive(data)

    def _resolve(self) -> list[tuple[int, Any]]:
        target = self._session.target
        if isinstance(target, str):
            return [(socket.AF_UNIX, target)]
        found = socket.getaddrinfo(*target, type=socket.SOCK_STREAM)
        return [(family, address) for family, _, _, _, address in found]

    def _dial(self) -> None:
        family, address = self._candidates.pop(0)
        try:
            self._socket = socket.socket(family, socket.SOCK_STREAM)
            self._selector.register(self._socket, selectors.EVENT_WRITE)
            self._socket.setblocking(False)
            if not isinstance(address, str):
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                self._socket.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)
            self._connecting = True
            self._socket.connect(address)
        except OSError as error:
            if error.errno not in (errno.EINPROGRESS, errno.EWOULDBLOCK):
                self._dial_next(error)

    def _dial_next(self, error: OSError) -> None:
        if not self._candidates:
            raise error
        self._hang_up()
        self._dial()

    def _finish_dialing(self, connection: socket.socket) -> None:
        if code := connection.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR):
            self._dial_next(OSError(code, os.strerror(code)))
        elif self._session.state is State.DIALING:
            self._connecting = False
            self._session.opened()

    def _hang_up(self) -> None:
        if self._socket:
            self._selector.unregister(self._socket)
            self._socket.close()
            self._socket = None
