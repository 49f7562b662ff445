"""Aggregates, computed afresh each time."""

import math
from collections.abc import Collection

from model import World
from schema import TYPES, Json, Values, decode

Groups = dict[tuple[Json, ...], Values]  # By key.


def present(world: World, path: str) -> dict[int, Json]:
    is_float = TYPES[path] in ("f32", "f64")
    return {entity: value for entity, value in world.wire_column(path).items() if not (is_float and value == "NaN")}


def compute(values: list[Json], function: str, path: str) -> Json:
    if function == "count":
        return len(values)
    if function in ("min", "max"):
        return (min if function == "min" else max)(values, key=lambda value: decode(path, value), default=None)
    numbers = [float(decode(path, value)) for value in values]
    total = math.fsum(numbers) if all(map(math.isfinite, numbers)) else sum(numbers)
    if not math.isfinite(total):
        return "NaN" if math.isnan(total) else "Infinity" if total > 0 else "-Infinity"
    return total if function == "sum" else total / len(numbers) if numbers else None


def groups(world: World, matches: Collection[int], aggregate: Json) -> Groups:
    """Sorted by key."""
    by = aggregate.get("by", [])
    columns = [present(world, path) for path in by]
    members: dict[tuple[Json, ...], list[int]] = {} if by else {(): []}
    for entity in matches:
        members.setdefault(tuple(column.get(entity) for column in columns), []).append(entity)
    found: Groups = {key: {} for key in sorted(members, key=lambda key: [
        (1,) if part is None else (0, decode(path, part)) for path, part in zip(by, key)])}
    for name, (function, *paths) in aggregate.get("values", {}).items():
        column = present(world, *paths) if paths else None
        for key, entities in members.items():
            found[key][name] = len(entities) if column is None else compute(
                [column[entity] for entity in entities if entity in column], function, *paths)
    return found


def agrees(told: Json, expected: Json, function: str, decimals: int | None) -> bool:
    if not isinstance(expected, float) or not isinstance(told, int | float):
        return told == expected
    if decimals is not None:
        return told == round(told, decimals) and math.isclose(told, expected, abs_tol=0.500001 / 10 ** decimals)
    return told == expected if function in ("min", "max") else math.isclose(told, expected, abs_tol=1e-12)


def expect_groups(told: Groups, expected: Groups, aggregate: Json, decimals: int | None = None) -> None:
    """Sums and averages must agree to 9 digits, and all else exactly."""
    assert told.keys() == expected.keys(), (list(told), list(expected))
    for key, values in expected.items():
        assert told[key].keys() == values.keys() and all(
            agrees(told[key][name], value, aggregate["values"][name][0], decimals)
            for name, value in values.items()), (key, told[key], values)
