"""Queries by brute force: each term is the set of entities that pass it."""

import operator
from collections import Counter
from collections.abc import Callable, Iterator
from typing import Any

from model import World
from model_regions import inside
from schema import COMPONENTS, MARKERS, TYPES, Json, Values, decode

Rows = dict[int, Values]
OPERATORS: dict[str, Callable[[Any, Any], bool]] = {
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "in": lambda value, items: any(value == item for item in items),
    "not in": lambda value, items: all(value != item for item in items),
    "contains": lambda text, part: part.casefold() in text.casefold(),
    "starts_with": lambda text, part: text.casefold().startswith(part.casefold()),
}


def compare(world: World, path: str, sign: str, given: Json) -> set[int]:
    if isinstance(given, dict):
        operand = world.column(given["path"]).get(given["of"])
    elif TYPES[path] == "entity" and sign == "in":
        operand = [entity for entity in given if entity in world.entities]
    elif TYPES[path] == "entity":
        operand = given if world.entities.keys() >= set(given if sign == "not in" else [given]) else None
    elif isinstance(given, list):
        operand = [decode(path, item) for item in given]
    else:
        operand = decode(path, given)
    return {entity for entity, value in world.column(path).items()
            if operand is not None and OPERATORS[sign](value, operand)}


def passing(world: World, test: Json) -> set[int]:
    """For anything that a `filter` may hold."""
    if isinstance(test, str):
        return {entity for entity, values in world.entities.items() if test in values}
    if isinstance(test, list):
        return compare(world, *test)
    (kind, operand), = test.items()
    match kind:
        case "within":
            return inside(world, operand)
        case "is":
            return world.entities.keys() & {operand}
        case "related":
            return {entity for entity in world.entities
                    if all(target in world.entities and target in world.targets(entity, relation)
                           for relation, target in operand.items())}
        case "not":
            return world.entities.keys() - passing(world, operand)
    passed = Counter(entity for inner in operand for entity in passing(world, inner))
    counts = {"all": [len(operand)], "any": range(1, len(operand) + 1), "none": [0], "xor": [1]}[kind]
    return {entity for entity in world.entities if passed.get(entity, 0) in counts}


def slot_component(slot: Json) -> str | None:
    """None for a join."""
    return slot.get("read") or slot.get("write") or (None if "join" in slot or "cross" in slot else slot["optional"])


def allowed(query: Json) -> set[Json]:
    """The components that `exclusive` lets an entity have."""
    if query.get("select") == "*":
        return set(COMPONENTS)
    names = {slot_component(slot) or (not slot.get("reverse") and slot.get("join"))
             for slot in query.get("select", {}).values()}
    return names.union(*(query.get(key, []) for key in ("with", "related", "added", "changed")))


def clauses(world: World, query: Json) -> Iterator[set[int]]:
    """The entities that pass each one, slots aside."""
    for key, clause in query.items():
        if key in ("with", "where", "added", "changed"):
            yield from (passing(world, test) for test in clause)
        elif key in ("without", "removed"):
            yield passing(world, {"none": clause})
        elif key in ("filter", "within", "related"):
            yield passing(world, clause if key == "filter" else {key: clause})
        elif key == "exclusive":
            yield passing(world, {"none": list(set(COMPONENTS) - allowed(query))})
    for key, log in ("added", world.gained), ("changed", world.written), ("removed", world.lost):
        for name in query.get(key, []):
            yield {entity for entity in world.entities if world.happened(log, entity, name, *world.window)}
    for name in query.get("changed", []):  # A value that has been lost since takes its writes along.
        yield {entity for entity in world.entities if world.happened(world.gained, entity, name, *world.window)
               or not world.happened(world.lost, entity, name, world.window[0])}


def join(world: World, slot: Json, entities: list[int]) -> dict[int, Json]:
    inner = rows(world, slot.get("cross", slot.get("query")))

    def others(entity: int) -> list[int]:
        if "cross" in slot:
            return list(inner)
        if slot.get("reverse"):
            return [other for other in inner if entity in world.targets(other, slot["join"])]
        return [other for other in world.targets(entity, slot["join"]) if other in inner]

    found = {entity: [{"entity": other, "data": inner[other]} for other in others(entity)] for entity in entities}
    return {entity: joined for entity, joined in found.items() if joined or slot.get("optional")}


def fill(world: World, slot: Json, entities: list[int]) -> dict[int, Json]:
    """The slot's value for each of those that it does not rule out."""
    component = slot_component(slot)
    if not component:
        return join(world, slot, entities)
    column = world.wire_column(component)
    if "fields" in slot:
        column = {entity: {field: value[field] for field in slot["fields"]} for entity, value in column.items()}
    return {entity: column.get(entity) for entity in entities if entity in column or "optional" in slot}


def rows(world: World, query: Json) -> Rows:
    """In the order of ids."""
    entities, select = sorted(set(world.entities).intersection(*clauses(world, query))), query.get("select", {})
    if select == "*":
        return {entity: dict(world.entities[entity]) for entity in entities}
    columns = {}
    for name, slot in select.items():
        column = fill(world, slot, entities) if entities else {}
        entities = list(column)
        if "optional" in slot or slot_component(slot) not in MARKERS:
            columns[name] = column
    return {entity: {name: column[entity] for name, column in columns.items()} for entity in entities}
