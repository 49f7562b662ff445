"""Where a stream stands in time, and how to ask for that place on a new connection."""

from collections.abc import Mapping
from datetime import datetime
from enum import Enum, auto
from typing import Any

from ._values import is_absent
from ._wire import Message
from .errors import InvalidParams

Moment = int | str | datetime
"""A tick, an RFC 3339 time, or a `datetime` that has a time zone."""


class Keep(Enum):
    """The default of a seek's `at`, for which None is the present."""

    PLACE = auto()


def check_moments(params: Mapping[str, Any], prefix: str = "") -> None:
    """NaT and its like would travel as null, which means the present, or all of the past."""
    for name in "at", "since", "until":
        if (moment := params.get(name)) is not None and is_absent(moment):
            path = prefix + name
            raise InvalidParams(f"{path} takes a tick or a time, not {moment}", {"path": path})
    if isinstance(fork := params.get("fork"), Mapping):
        check_moments(fork, "fork.")


def parse_time(text: str) -> datetime:
    return datetime.fromisoformat(text.replace("Z", "+00:00"))  # Python 3.10 does not know Z.


class Playhead:
    """A jump is a seek with `at`. The first frame that begins after its reply shows that tick."""

    def __init__(self, at: int | str | None, speed: float | None) -> None:
        self.jumps = 0  # How many the daemon has accepted.
        self.is_past = False  # Whether the last whole frame was.
        self._at = at  # It counts while there is no cursor.
        self._speed = speed
        self._cursor: str | None = None

    @property
    def is_in_present(self) -> bool:
        """Whether a frame of the present has come, and no jump since."""
        return self._cursor is not None and not self.is_past

    def params(self, is_same_query: bool) -> Message:
        """For `stream.subscribe`. A cursor of the past names its tick for any query."""
        if self._cursor is None:
            return {"at": self._at, "speed": self._speed}
        cursor = self._cursor if is_same_query or self.is_past else None
        return {"cursor": cursor, "speed": self._speed}

    def sought(self, params: Message) -> None:
        """The daemon has accepted a seek."""
        self._speed = params.get("speed", self._speed)
        if "at" in params:
            self.jumps += 1
            self._at, self._cursor = params["at"], None

    def reached(self, last_part: Message, jumps: int) -> None:
        """A frame has come whole, which began after that many jumps."""
        self.is_past = "past" in last_part
        if jumps == self.jumps:
            self._cursor = last_part["cursor"]
