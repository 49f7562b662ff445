"""A session's live subscriptions, and which of them gets each notification."""

import math
import time
from typing import TYPE_CHECKING

from ._wire import Message, decode_error
from .errors import Disconnected, WorlddError

if TYPE_CHECKING:
    from ._subscription import Subscription

_RESUME_PAUSE_SECONDS = 0.25


class Router:
    def __init__(self) -> None:
        self.subscriptions: list["Subscription"] = []
        self.by_id: dict[int, "Subscription"] = {}  # Those that have an id on this connection.
        self.deadline = math.inf  # When to ask again for those whose world was unavailable.
        self.left_behind: WorlddError | None = None  # Set if they stayed with a parent process.

    def route(self, method: str, params: Message) -> None:
        subscription = self.by_id.get(params.get("stream", 0))
        if subscription and method == "stream.frame":
            subscription.receive(params)
        elif subscription and method == "stream.end":
            subscription.end(decode_error(params["error"]))

    def resume(self) -> None:
        self.deadline = math.inf
        for subscription in self.subscriptions:
            subscription.resume()

    def resume_later(self) -> None:
        self.deadline = time.monotonic() + _RESUME_PAUSE_SECONDS

    def lost(self, obstacle: str) -> None:
        self.deadline = math.inf
        self.by_id.clear()
        for subscription in self.subscriptions.copy():
            subscription.lost(Disconnected(obstacle))

    def end(self, error: WorlddError | None) -> None:
        self.deadline = math.inf
        for subscription in self.subscriptions.copy():
            subscription.end(error)
