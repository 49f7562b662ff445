"""A stream's callbacks, and the order in which a frame runs them."""

import inspect
import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain, repeat
from typing import Any

from ._callbacks import Callbacks
from ._groups import GroupKey, Groups
from ._mirror import Data, Frame, Mirror
from ._wire import Message
from .errors import WorlddError

_log = logging.getLogger("worldd")

_NEEDS = (
    ("event", "events", "[…], the names to listen for"),
    ("reordered", "limit", "N, which makes a stream ranked"),
    ("group", "aggregate", '{"by": […], "values": {…}}'),
)


@dataclass(frozen=True)
class Event:
    """What a client's `event.emit`, or a system, sent."""

    name: str
    data: Any
    tick: int
    from_: int | None
    """The entity of the player that emitted it. (Python has taken the name `from`.)"""


OnRow = Callable[[int, Data], object]
OnRemoved = Callable[[int], object]
OnReordered = Callable[[list[int]], object]
OnGroup = Callable[[GroupKey, Data | None], object]
OnEvent = Callable[[Event], object]
OnEventsLost = Callable[[int], object]
OnFrame = Callable[[Frame], object]
OnEnded = Callable[[WorlddError], object]


@dataclass(frozen=True)
class Listeners:
    added: OnRow | None
    changed: OnRow | None
    removed: OnRemoved | None
    reordered: OnReordered | None
    group: OnGroup | None
    event: OnEvent | None
    events_lost: OnEventsLost | None
    frame: OnFrame | None
    ended: OnEnded | None

    def __post_init__(self) -> None:
        for name, listener in vars(self).items():
            if inspect.iscoroutinefunction(listener):
                raise TypeError(f"{name} must be a plain function; it can start a task")
            if not (listener is None or callable(listener)):
                raise TypeError(f"{name} must be a function, not {listener!r}")

    def require_options(self, options: Message) -> None:
        """Refuses a callback that would never run."""
        for name, option, hint in _NEEDS:
            if getattr(self, name) and options.get(option) is None:
                raise TypeError(f"the callback {name} needs {option}={hint}")

    def callbacks(self, frame: Frame, parts: Sequence[Message]) -> Callbacks:
        """The calls that are due for a frame, which was applied from these parts."""
        calls: list[Callbacks] = []
        if self.removed:
            calls.append(zip(repeat(self.removed), frame.removed))
        for listener, entities in (self.added, frame.added), (self.changed, frame.changed):
            if listener:
                calls.append(zip(repeat(partial(_tell_row, listener, frame.mirror)), entities))
        if self.reordered and frame.reordered:
            calls.append([(self.reordered, frame.mirror.order)])
        if self.group:
            tell = partial(_tell_group, self.group, frame.groups)
            calls.append(zip(repeat(tell), frame.changed_groups))
        if lost := sum(part.get("events_lost", 0) for part in parts):
            calls.append([(self.events_lost or _warn_of_lost_events, lost)])
        if self.event:
            calls.append([
                (self.event, Event(sent["name"], sent.get("data"), sent["tick"], sent.get("from")))
                for part in parts for sent in part.get("events", ())
            ])
        if self.frame:
            calls.append([(self.frame, frame)])
        return chain(*calls)


def _tell_row(listener: OnRow, mirror: Mirror, entity: int) -> None:
    listener(entity, mirror[entity])


def _tell_group(listener: OnGroup, groups: Groups, key: GroupKey) -> None:
    listener(key, groups.get(key))


def _warn_of_lost_events(count: int) -> None:
    _log.warning("a stream lost %d events: the daemon's backlog overflowed", count)
