"""What an aggregate stream holds."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ._wire import Message

KeyPart = str | int | float | bool | None

GroupKey = tuple[KeyPart, ...]
"""For each path of `by`, a value in its wire form, or None for the entities that lack it."""


class Groups(Mapping[GroupKey, dict[str, Any]]):
    """Each group's values by its key, as `query.aggregate` would have given them at the last frame.

    The groups are in no particular order. A key of one part may be given without its tuple.
    """

    def __init__(self) -> None:
        self._values: dict[GroupKey, dict[str, Any]] = {}

    def __getitem__(self, key: Sequence[KeyPart] | KeyPart) -> dict[str, Any]:
        parts: Any = key if isinstance(key, (tuple, list)) else (key,)
        return self._values[tuple(parts)]

    def __iter__(self) -> Iterator[GroupKey]:
        return iter(list(self._values))

    def __len__(self) -> int:
        return len(self._values)

    def __repr__(self) -> str:
        return f"Groups({self._values!r})"

    def _apply(self, parts: Sequence[Message]) -> list[GroupKey]:
        """Returns the keys of the groups that came, went or got other values."""
        before: dict[GroupKey, dict[str, Any] | None] = {}
        for part in parts:
            if part.get("reset"):
                before = {**self._values, **before}
                self._values = {}
            for group in part.get("groups", ()):
                key = tuple(group["key"])
                before.setdefault(key, self._values.get(key))
                if group["values"] is None:
                    self._values.pop(key, None)
                else:
                    self._values[key] = group["values"]
        return [key for key, values in before.items() if values != self._values.get(key)]
