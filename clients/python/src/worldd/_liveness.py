"""When a connection counts as dead: once no bytes have arrived for three heartbeats' time."""

import time

from ._wire import Message

_SHORTEST_INTERVAL, _LONGEST_INTERVAL = 0.1, 3600  # What `server.keepalive` takes.
_TICKS_PER_TIMEOUT = 100


class Liveness:
    def __init__(self, timeout: float) -> None:
        self.has_heartbeats = False  # A daemon of release 0.1 sends none, and is pinged instead.
        self._timeout = timeout
        self._interval = min(max(timeout / 3, _SHORTEST_INTERVAL), _LONGEST_INTERVAL)
        self._key: str | None = None  # Of the last connection that was given one.
        self._pinged = False

    def request(self) -> Message:
        """The params of `server.keepalive`. The daemon may not know that the last link is dead."""
        return {"interval": self._interval, **({"replaces": self._key} if self._key else {})}

    def answered(self, result: Message | None) -> None:
        self.has_heartbeats = result is not None
        self._key = result.get("key") if result else None

    @property
    def wants_ping(self) -> bool:
        """Whether the silence so far calls for a ping, rather than for giving up."""
        return not (self.has_heartbeats or self._pinged)

    def heard(self) -> float:
        """Notes that bytes have arrived, and returns until when silence means nothing."""
        self._pinged = False
        if self.has_heartbeats:
            return time.monotonic() + max(self._timeout, 3 * self._interval)
        return time.monotonic() + self._timeout / 2

    def pinged(self, ticks: int) -> float:
        """Returns until when to wait. The reply waits behind the ticks that are being stepped."""
        self._pinged = True
        return time.monotonic() + self._timeout * (1 + ticks // _TICKS_PER_TIMEOUT)
