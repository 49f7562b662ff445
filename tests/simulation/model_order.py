"""What `order`, `offset` and `limit` make of a query's rows."""

from collections.abc import Collection
from typing import Any

from model import World
from model_regions import distances, points
from schema import Json

ROUNDING_METRES = 1  # Common formulas are this far off between opposite ends of the globe.


def ranks(values: dict[int, Any]) -> dict[int, int]:
    """Numbers in the same order as the values. NaN has none."""
    rank = {value: index for index, value in enumerate(sorted({each for each in values.values() if each == each}))}
    return {entity: rank[value] for entity, value in values.items() if value in rank}


def geo_ranks(world: World, origin: Json) -> tuple[dict[int, int], set[int]]:
    """Also the entities that are as far as one in another place: rounding may put either first."""
    ties: list[list[int]] = []
    far, places = distances(world, origin), points(world, origin)
    for entity in sorted(far, key=far.__getitem__):
        if not ties or far[entity] - far[ties[-1][-1]] > ROUNDING_METRES:
            ties.append([])
        ties[-1].append(entity)
    return ({entity: rank for rank, tie in enumerate(ties) for entity in tie},
            {entity for tie in ties if any(places[each] != places[tie[0]] for each in tie) for entity in tie})


def sort_keys(world: World, entities: Collection[int], order: Json) -> dict[int, list[float]]:
    """Two entities have the same one only if either may come first."""
    keys: dict[int, list[float]] = {entity: [] for entity in entities}
    undecided = set(entities)
    for key, direction in order:
        if isinstance(key, str):
            rank, rounded = ranks(world.column(key)), set[int]()
        elif key["distance"].get("geo"):
            rank, rounded = geo_ranks(world, key["distance"])
        else:
            rank, rounded = ranks(distances(world, key["distance"])), set()
        for entity in undecided:
            keys[entity].append(rank[entity] * (-1 if direction == "desc" else 1) if entity in rank else float("inf"))
        undecided -= rounded
    for entity in undecided:
        keys[entity].append(entity)
    return keys


def expect_sequence(world: World, matches: Collection[int], ranking: Json, sequence: list[int]) -> None:
    keys = sort_keys(world, matches, ranking.get("order", []))
    expected = sorted(matches, key=keys.__getitem__)[ranking.get("offset", 0):][:ranking.get("limit")]
    assert len(set(sequence)) == len(sequence), ("an entity stands twice", sequence)
    assert [keys.get(entity) for entity in sequence] == [keys[entity] for entity in expected], (sequence, expected)
