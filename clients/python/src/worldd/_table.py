"""Rows stored as columns, as they come from the daemon.

A frame is applied a column at a time and no row is built until someone asks for it, so the work
for each entity happens inside `list`, not in the interpreter.
"""

from collections import deque
from collections.abc import Mapping, Sequence
from enum import Enum, auto
from typing import Any


class _Mark(Enum):  # Unlike a bare object, it is still itself in a mirror that was pickled.
    ABSENT = auto()  # Under `*`, the entity lacks the component.
    RECORD = auto()  # The value is in the slot's `fields`.


ABSENT, RECORD = _Mark.ABSENT, _Mark.RECORD

Rows = slice | list[int]


class Slot:
    """One slot of every row. Each list has an item for each row."""

    def __init__(self, size: int) -> None:
        self.values: list[Any] = [ABSENT] * size
        self.fields: dict[str, list[Any]] = {}

    def lists(self) -> list[list[Any]]:
        return [self.values, *self.fields.values()]


class Table:
    def __init__(self, null_deletes: bool) -> None:
        self.entities: list[int] = []
        self.row_of: dict[int, int] = {}
        self.slots: dict[str, Slot] = {}
        self.null_deletes = null_deletes

    def read(self, entity: int) -> dict[str, Any]:
        row = self.row_of[entity]
        data = {}
        for name, slot in self.slots.items():
            value = slot.values[row]
            if value is RECORD:
                data[name] = {field: column[row] for field, column in slot.fields.items()}
            elif value is not ABSENT:
                data[name] = value
        return data

    def write(self, entities: list[int], data: Mapping[str, Any]) -> list[int]:
        """Writes one group of a frame, and returns the entities that are new."""
        rows, new = self._place(entities)
        for name, column in data.items():
            if name not in self.slots:
                self.slots[name] = Slot(len(self.entities))
            slot = self.slots[name]
            if isinstance(column, dict):
                for field, values in column.items():
                    if field not in slot.fields:
                        slot.fields[field] = [None] * len(self.entities)
                    _scatter(slot.fields[field], rows, values)
                column = [RECORD] * len(entities)
            elif column is None:
                column = [ABSENT if self.null_deletes else None] * len(entities)
            _scatter(slot.values, rows, column)
        return new

    def remove(self, entities: Sequence[int]) -> list[int]:
        """Removes entities, and returns those that it held. The last row fills each gap."""
        held = [entity for entity in entities if entity in self.row_of]
        lists = self._lists()
        for entity in held:
            row = self.row_of[self.entities[-1]] = self.row_of[entity]
            del self.row_of[entity]
            for items in lists:
                items[row] = items[-1]
                items.pop()
        return held

    def arrange(self, order: list[int]) -> None:
        """Puts the rows in the order of these entities, which are all that it holds."""
        rows = [self.row_of[entity] for entity in order]
        for items in self._lists():
            items[:] = map(items.__getitem__, rows)
        self.row_of = dict(zip(order, range(len(order))))

    def _lists(self) -> list[list[Any]]:
        return [self.entities, *(items for slot in self.slots.values() for items in slot.lists())]

    def _place(self, entities: list[int]) -> tuple[Rows, list[int]]:
        """Finds the entities' rows, adding those that are missing."""
        size = len(self.entities)
        first = self.row_of.get(entities[0], size) if entities else size
        run = slice(first, first + len(entities))
        if self.entities[run] == entities:
            return run, []
        new = [entity for entity in entities if entity not in self.row_of]
        self.entities += new
        self.row_of.update(zip(new, range(size, len(self.entities))))
        for slot in self.slots.values():
            for items in slot.lists():
                items += [ABSENT] * len(new)
        if len(new) == len(entities):
            return run, new
        return list(map(self.row_of.__getitem__, entities)), new


def _scatter(items: list[Any], rows: Rows, values: list[Any]) -> None:
    if isinstance(rows, slice):
        items[rows] = values
    else:
        deque(map(items.__setitem__, rows, values), maxlen=0)  # Runs the loop in C.
