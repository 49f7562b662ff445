"""Rows, groups and histories as DataFrames: which columns there are, and of what types."""

from collections.abc import Container, Iterator, Mapping, Sequence
from typing import Any

from ._plans import Definitions, Plan, by_name, given
from ._query import Query, Selected, selection
from ._series import import_pandas, to_cells, to_objects
from ._wire import Message

_JSON = {"type": "json"}
_FIGURES = {"count": {"type": "i64"}, "sum": {"type": "f64"}, "avg": {"type": "f64"}}


def fetch_table(
    query: Query, aggregate: Mapping[str, Any] | None, world: str | None, **options: Any
) -> Plan[Any]:
    import_pandas()
    if not isinstance(query, (str, Mapping)):
        raise TypeError("to_pandas takes a query's text or spec; an id does not tell its columns")
    method = "query.run" if aggregate is None else "query.aggregate"
    result = yield method, {**(aggregate or {}), **given(query=query, world=world, **options)}
    at = None if options.get("at") is None else result["tick"]
    definitions = by_name((yield "component.list", given(world=world, at=at)))
    if aggregate is not None:
        groups = {tuple(group["key"]): group["values"] for group in result["groups"]}
        return groups_table(groups, aggregate, definitions, result["tick"])
    rows = {row["entity"]: row.get("data", {}) for row in result["rows"]}
    return rows_table(rows, query, definitions, result["tick"])


def rows_table(
    rows: Mapping[int, Message], query: Query | None, definitions: Definitions, tick: int
) -> Any:
    columns = dict(_columns(list(rows.values()), selection(query), definitions))
    index = import_pandas().Index(list(rows), dtype="int64", name="entity")
    return _table(columns, index, tick=tick)


def groups_table(
    groups: Mapping[Any, Message], aggregate: Mapping[str, Any], definitions: Definitions, tick: int
) -> Any:
    pandas = import_pandas()
    columns = {}
    for name, (function, *path) in (aggregate.get("values") or {}).items():
        declared = _FIGURES.get(function) or _declared(definitions, *path[0].split("."))
        values = [figures[name] for figures in groups.values()]
        columns[name] = to_cells(values, declared, function != "count")
    levels = []
    for place, path in enumerate(aggregate.get("by") or ()):
        declared = _declared(definitions, *path.split("."))
        levels.append(pandas.Series(to_cells([key[place] for key in groups], declared, True),
                                    name=path))
    if not levels:
        return _table(columns, pandas.RangeIndex(len(groups)), tick=tick)
    index = pandas.MultiIndex.from_arrays(levels) if len(levels) > 1 else pandas.Index(levels[0])
    keys = pandas.DataFrame(dict(enumerate(levels)))
    return _table(columns, index, tick=tick).take(keys.sort_values(list(keys.columns)).index)


def history_table(
    changes: Sequence[Message],
    states: list[Message],
    gaps: list[dict[str, int]],
    slots: dict[str, Selected] | None,
    definitions: Definitions,
) -> Any:
    pandas = import_pandas()
    times = pandas.to_datetime([change["time"] for change in changes], utc=True)
    ends = [change.get("despawned", False) for change in changes]
    columns = {"time": times.astype("datetime64[ns, UTC]"), "despawned": _flags(ends)}
    for name, cells in _columns(states, slots, definitions):
        columns[_free_name(name, columns)] = cells
    index = pandas.Index([change["tick"] for change in changes], dtype="int64", name="tick")
    return _table(columns, index, gaps=[dict(gap) for gap in gaps])


def _free_name(name: str, taken: Container[str]) -> str:
    while name in taken:
        name += ".value"
    return name


def _table(columns: Message, index: Any, **attributes: Any) -> Any:
    pandas = import_pandas()
    named: Message = {}
    for name, cells in columns.items():  # `reset_index` makes columns of the index's names.
        named[_free_name(name, {*index.names, *named})] = cells
    table = pandas.DataFrame(named, index=pandas.RangeIndex(len(index)))
    table.index = index
    table.attrs.update(attributes)
    return table


def _columns(
    rows: list[Message], slots: dict[str, Selected] | None, definitions: Definitions
) -> Iterator[tuple[str, Any]]:
    """Each column's name and cells. Without slots, they are those of every component in a row."""
    if slots is None:
        names = {name for row in rows for name in row}
        ordered = [*(name for name in definitions if name in names),
                   *sorted(names - definitions.keys())]
        slots = {name: Selected(name, True) for name in ordered}
    for name, slot in slots.items():
        values = [row.get(name) for row in rows]
        if slot.component is None:
            yield name, _joined(values, slot.joined, definitions)
        else:
            yield from _slot_columns(name, values, slot, slot.component, definitions)


def _slot_columns(
    name: str, values: list[Any], slot: Selected, component: str, definitions: Definitions
) -> Iterator[tuple[str, Any]]:
    # After an alter, or a drop and a new definition, values may have another shape than declared.
    definition = definitions.get(component, {})
    records = [value if isinstance(value, dict) else {} for value in values]
    fields = dict.fromkeys(slot.fields or definition.get("fields", ()))
    fields.update((field, None) for record in records for field in record)
    for field in fields:
        cells = [record.get(field) for record in records]
        yield f"{name}.{field}", to_cells(
            cells, _declared(definitions, component, field), slot.is_optional
        )
    singles = [None if isinstance(value, dict) else value for value in values]
    if fields and singles.count(None) == len(singles):
        return
    is_marker = definition and not any(key in definition for key in ("type", "relation"))
    if not (is_marker and all(value is None or value is True for value in singles)):
        yield name, to_cells(singles, _declared(definitions, component), slot.is_optional)
    elif slot.is_optional:
        yield name, _flags(singles)


def _flags(values: list[Any]) -> Any:
    return to_cells([value is True for value in values], {"type": "bool"}, False)


def _joined(cells: list[Any], query: Query | None, definitions: Definitions) -> Any:
    """For each cell of a join, a list of dicts with `entity` and a value for each column."""
    rows = [row for cell in cells for row in cell or ()]
    columns = {"entity": [row["entity"] for row in rows]}
    data = [row.get("data", {}) for row in rows]
    for name, values in _columns(data, selection(query), definitions):
        columns[_free_name(name, columns)] = values.tolist()
    flat = (dict(zip(columns, values)) for values in zip(*columns.values()))
    return to_objects([[next(flat) for _ in cell or ()] for cell in cells])


def _declared(definitions: Definitions, component: str, field: str = "") -> Message:
    """The type of a field or of a single value, with an enum's `values`."""
    definition = definitions.get(component, {})
    if field:
        declared = definition.get("fields", {}).get(field, _JSON)
        return declared if isinstance(declared, dict) else {"type": declared}
    if "relation" in definition:
        return _JSON if definition["relation"].get("many") else {"type": "entity"}
    return definition if "type" in definition else _JSON
