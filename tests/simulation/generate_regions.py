"""Random regions on a line, on the plane, in space and on the globe."""

from random import Random

from generate_values import SIDE, coordinate, place, wrap
from schema import Json

Ring = list[list[float]]
COMPASS = [(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)]


def rings(chance: Random) -> list[Ring]:
    """About the origin: a square or a star that reaches from 6 to 14 out, and holes that lie apart inside it."""
    outer: Ring = [[x * reach, y * reach] for x, y in COMPASS for reach in [chance.randint(6, 14)]]
    if chance.random() < 0.3:
        outer = [[x * 8, y * 7] for x, y in COMPASS[1::2]]
    holes: list[Ring] = [[[-5, -5], [-1, -5], [-1, 5], [-5, 5]], [[0, -5], [5, 0], [0, 5]]]
    return [outer, *chance.sample(holes, chance.randrange(3))]


def cap(chance: Random, lats: list[float]) -> Ring:
    """A ring that goes round the globe."""
    start, step = chance.randint(-12, 12) * 15, chance.choice([30, 90, 120])
    return [[wrap(start + turn), chance.choice(lats)] for turn in range(0, 360, step)]


def geo_rings(chance: Random) -> list[Ring]:
    side = chance.choice([1, -1])
    if chance.random() < 0.35:
        caps = [cap(chance, [side * lat for lat in lats]) for lats in ([5, 70, 80], [85, 88])]
        return caps[:chance.randint(1, 2)]
    lon, lat, wide, high = chance.choice([(180, 0, 1, 1), (-177, 2, 1, 1), (0, 0, 1, 1), (150, 0, 10, 6),
                                          (chance.randint(-12, 12) * 15, side * 76, 5, 1)])
    return [[[wrap(lon + x * wide), lat + y * high] for x, y in ring] for ring in rings(chance)]


def polygon(chance: Random, is_geo: bool) -> list[Ring]:
    """Each ring starts anywhere, winds either way, and may be closed."""
    left, down = chance.randint(-6, 6), chance.randint(-6, 6)
    found = []
    for ring in geo_rings(chance) if is_geo else [[[x - left, y - down] for x, y in each] for each in rings(chance)]:
        start = chance.randrange(len(ring))
        ring = (ring[start:] + ring[:start])[::chance.choice([1, -1])]
        found.append(ring + ring[:chance.randrange(2)])
    return found


def box(chance: Random, corner: list[float], is_geo: bool) -> Json:
    if not is_geo:
        return {"min": [at - SIDE for at in corner], "max": [at + chance.randint(-SIDE, SIDE) for at in corner]}
    (lon, lat), wide, high = corner, chance.choice([0, 5, 15, 90, 170]), chance.choice([0, 5, 20, 180])
    west, east = (-180, 180) if chance.random() < 0.1 else (wrap(lon - wide), wrap(lon + wide))
    return {"min": [west, max(lat - high, -90)], "max": [east, min(lat + high, 90)]}


def space(chance: Random, for_text: bool = False) -> Json:
    """A component and its axes. The text form has only the default ones."""
    usual = [{"component": "Position"}] * 4 + [{"component": "Place", "geo": True}] * 4 + [{"component": "Cell"}]
    if for_text or chance.random() < 0.75:
        return chance.choice(usual)
    return chance.choice([{"component": "Place", "axes": ["lon", "lat"]},
                          {"component": "Place", "axes": ["lat", "lon"], "geo": True},
                          *({"component": name, "axes": chance.sample("xyz", count)}
                            for name in ("Position", "Cell") for count in (1, 2, 3))])


def point(chance: Random, where: Json) -> list[float]:
    if where["component"] == "Place":
        return place(chance)
    return [coordinate(chance) for _ in where.get("axes", chance.choice(["xy", "xy", "xyz"]))]


def origin(chance: Random, anchor: Json, for_text: bool = False) -> Json:
    """What distances are measured from. `anchor` is an entity that it may be around, or None."""
    where = space(chance, for_text)
    return {**where, **({"around": anchor} if anchor and chance.random() < 0.4 else {"center": point(chance, where)})}


def region(chance: Random, anchor: Json, for_text: bool = False) -> Json:
    if for_text or chance.random() < 0.5:
        ball = origin(chance, anchor, for_text)
        # Nothing lies at exactly these distances, so rounding decides nothing.
        metres = [1, 3e5, 1234567, 1234567, 2.5e6, 9e6, 1.5e7, 2.1e7]
        return {**ball, "radius": chance.choice(metres if "geo" in ball else [0, 3, 5, 10, 10, 13, 13, 1000, 1e12])}
    where = space(chance)
    if len(where.get("axes", "xy")) == 2 and chance.random() < 0.55:
        return {**where, "polygon": polygon(chance, "geo" in where)}
    return {**where, **box(chance, point(chance, where), "geo" in where)}


def scope(chance: Random, kind: int) -> Json:
    """A region that holds a good part of the world, or None. Consecutive kinds go through every shape."""
    plane: Json = {"component": "Position"}
    globe: Json = {"component": "Place", "geo": True}
    shapes: list[Json] = [
        {**plane, "around": "$self", "radius": 12},
        {**globe, "around": "$self", "radius": 11000000},
        {**plane, "polygon": rings(chance)},
        {**plane, "around": "$self", "axes": ["x", "y", "z"], "radius": 14},
        {**globe, "min": [170, -10], "max": [5, 90]},
        {**plane, "center": [0, 0], "radius": 10},
        {**globe, "polygon": [cap(chance, [0.5, 1, 5]), cap(chance, [88])]},
        {**plane, "min": [-9, -9, -5], "max": [9, 12, 12]},
        {**globe, "polygon": [[[wrap(150 + x * 10), y * 6] for x, y in ring] for ring in rings(chance)]},
        {**globe, "center": [180, 40], "radius": 7000000},
        {**plane, "center": [0], "axes": ["y"], "radius": 6},
        None,
    ]
    return shapes[kind % len(shapes)]
