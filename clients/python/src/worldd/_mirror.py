"""What a stream holds, and what each frame did to it."""

import dataclasses
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime
from typing import Any

from ._arrays import to_array
from ._dataframes import groups_table, rows_table
from ._groups import GroupKey, Groups
from ._playhead import parse_time
from ._query import Query, component_of, selects_all
from ._table import ABSENT, RECORD, Table
from ._wire import Message

Data = dict[str, Any]
"""An entity's row: a value for each slot of the query."""


@dataclasses.dataclass(frozen=True)
class Frame:
    """One frame, already applied to `mirror`. The lists hold entity ids."""

    tick: int
    added: list[int]
    changed: list[int]
    removed: list[int]
    despawned: list[int]
    """Those of `removed` that no longer exist. A reset cannot tell, and leaves this empty."""
    skipped: int
    """How many ticks passed while the stream had no room. This frame covers them."""
    reset: bool
    """Whether the daemon sent everything. The lists still hold only the differences."""
    mirror: "Mirror"
    resources: Mapping[str, Any]
    """The stream's own, so they follow later frames, as `mirror` does."""
    reordered: bool = False
    """Whether `mirror.order` is another than before."""
    changed_groups: list[GroupKey] = dataclasses.field(default_factory=list)
    """The keys of the groups that came, went or got other values."""
    groups: Groups = dataclasses.field(default_factory=Groups)
    """The stream's own, as `mirror` is."""
    past: datetime | None = None
    """For a frame of the past, the time at which its tick ran."""
    input: int | None = None
    """With `inputs`, the seq of the last input that was applied on this connection, or 0."""


class Mirror(Mapping[int, Data]):
    """A query's rows by entity id, as `query.run` would have given them at the last frame.

    In a ranked stream, iteration, `entities` and every `column` are in rank order.
    """

    def __init__(self, query: Query | None, aggregate: Message | None = None) -> None:
        self._tick = 0
        self._past: datetime | None = None
        self._input: int | None = None
        self._aggregate = aggregate
        self._resources: dict[str, Any] = {}
        self._groups = Groups()
        self._order: list[int] = []
        self._query = query
        self._table = Table(null_deletes=selects_all(query))
        self._definitions: dict[str, Message] = {}

    def __getitem__(self, entity: int) -> Data:
        return self._table.read(entity)

    def __contains__(self, entity: object) -> bool:
        return entity in self._table.row_of

    def __iter__(self) -> Iterator[int]:
        return iter(self._table.entities.copy())

    def __len__(self) -> int:
        return len(self._table.entities)

    def __repr__(self) -> str:
        return f"<Mirror of {len(self)} entities at tick {self._tick}>"

    @property
    def order(self) -> list[int]:
        """A ranked stream's entities, first to last. For any other stream it is empty."""
        return self._order.copy()

    def entities(self) -> Any:
        """The ids in the order of every `column`: a NumPy array, or without NumPy a list."""
        return to_array(self._table.entities, "entity")

    def column(self, slot: str, field: str = "") -> Any:
        """A copy of a record's field, or of a single value, for every entity.

        With NumPy this is an array of the field's type, masked where a number is missing.
        Without, it is a list of the values as the rows hold them, with None for those missing.
        """
        held = self._table.slots.get(slot)
        if held is None and len(self) and not self._table.null_deletes:
            raise KeyError(f"no slot {slot!r}; the query has {', '.join(self._table.slots)}")
        wire_type = self._type_of(slot, field)
        if held and held.fields and field not in held.fields and not self._table.null_deletes:
            raise KeyError(f"of {slot}, the query brings only {', '.join(held.fields)}")
        if held is None or (field and field not in held.fields):
            return to_array([None] * len(self), wire_type)
        if not field:
            values = [None if value is ABSENT else value for value in held.values]
            if wire_type == "entity" and any(isinstance(value, list) for value in values):
                wire_type = "json"  # In the text form, a join's slot has its relation's name.
        elif held.values.count(RECORD) == len(self):
            values = held.fields[field]
        else:
            pairs = zip(held.values, held.fields[field])
            values = [value if state is RECORD else None for state, value in pairs]
        return to_array(values, wire_type)

    def to_pandas(self) -> Any:
        """A copy as a DataFrame: a row for each entity, or for each group of an aggregate."""
        if self._aggregate is not None:
            return groups_table(self._groups, self._aggregate, self._definitions, self._tick)
        rows = {entity: self[entity] for entity in self._order or sorted(self)}
        return rows_table(rows, self._query, self._definitions, self._tick)

    def _type_of(self, slot: str, field: str) -> str:
        component = component_of(self._query, slot)
        if component is not None and component not in self._definitions:
            raise KeyError(f"no component {component!r} has been seen in this world")
        definition: Message = self._definitions[component] if component else {"type": "json"}
        fields = definition.get("fields", {})
        if field in fields:
            declared = fields[field]
        elif field and slot in self._table.slots and field in self._table.slots[slot].fields:
            declared = "json"  # Another alter has overtaken this frame.
        elif fields:
            raise KeyError(f"name a field of {slot}: {', '.join(fields)}")
        elif field:
            raise KeyError(f"{slot} has no fields")
        elif "relation" in definition:
            declared = "json" if definition["relation"].get("many") else "entity"
        else:
            declared = definition.get("type", "bool")
        return str(declared["type"] if isinstance(declared, dict) else declared)

    def _apply(self, parts: Sequence[Message]) -> Frame:
        """Applies a frame. After one with `reset`, the parts may go on into later frames."""
        reset = bool(parts[0].get("reset"))
        before, old_order = self._table, self._order
        added, changed, removed = self._write(parts)
        if reset:
            kept = [entity for entity in self._table.entities if entity in before.row_of]
            added = _without(self._table.entities.copy(), kept)
            changed = [entity for entity in kept if before.read(entity) != self[entity]]
            removed = _without(before.entities, kept)
        gone = {entity for part in parts for entity in part.get("despawned", ())}
        despawned = [entity for entity in removed if entity in gone]
        skipped = max(part.get("skipped", 0) for part in parts)
        self._tick = parts[-1]["tick"]
        self._past = parse_time(parts[-1]["past"]) if "past" in parts[-1] else None
        self._input = parts[-1].get("input")
        return Frame(
            self._tick, added, changed, removed, despawned, skipped, reset, self, self._resources,
            self._order != old_order, self._groups._apply(parts), self._groups, self._past,
            self._input,
        )

    def _write(self, parts: Sequence[Message]) -> tuple[list[int], list[int], list[int]]:
        """Returns the entities that were added, changed and removed."""
        added: list[int] = []
        changed: list[int] = []
        removed: list[int] = []
        order: list[int] = []
        for part in parts:
            if part.get("reset"):
                self._table = Table(self._table.null_deletes)
                self._resources.clear()
            removed += self._table.remove(part.get("removed", ()))
            # A lifecycle stream may call an entity changed that it never showed, so what counts
            # as added is decided by what the table held.
            for rows in (*part.get("added", ()), *part.get("changed", ())):
                entities = rows["entities"]
                new = self._table.write(entities, rows.get("data", {}))
                added += new
                changed += _without(entities, new)
            for name, value in part.get("resources", {}).items():
                if value is None:
                    self._resources.pop(name, None)
                else:
                    self._resources[name] = value
            order += part.get("order", ())
            # A frame leaves out an order that is as it was, and one that is empty.
            if not part.get("more") and (order or not self):
                self._table.arrange(order)
                self._order, order = order, []
        return added, changed, removed


def _without(entities: list[int], subset: list[int]) -> list[int]:
    if len(subset) == len(entities):
        return []
    unwanted = set(subset)
    return [entity for entity in entities if entity not in unwanted] if unwanted else entities
