"""Regions and distances by brute force.

Coordinates are whole numbers or halves, so on the plane all is exact, edges included.
"""

import math
from collections.abc import Sequence

from model import World
from schema import Json, decode

Point = Sequence[float]
EARTH_RADIUS = 6371008.8


def axes(region: Json) -> list[str]:
    given = region.get("center") or region.get("min") or []
    return region.get("axes") or (["lon", "lat"] if region.get("geo") else list("xyz" if len(given) == 3 else "xy"))


def points(world: World, region: Json) -> dict[int, Point]:
    """Of the entities that are somewhere."""
    component, fields = region["component"], axes(region)
    found: dict[int, Point] = {}
    for entity, value in world.wire_column(component).items():
        point = [value["xyz".index(axis)] if component == "Cell" else decode(f"{component}.{axis}", value[axis])
                 for axis in fields]
        if all(map(math.isfinite, point)) and not (region.get("geo") and abs(point[1]) > 90):
            found[entity] = point
    return found


def metres(one: Point, other: Point) -> float:
    """Vincenty's formula for a sphere, which is as precise across the globe as next door."""
    turn, start, end = map(math.radians, (math.remainder(other[0] - one[0], 360), one[1], other[1]))
    east = math.cos(end) * math.sin(turn)
    north = math.cos(start) * math.sin(end) - math.sin(start) * math.cos(end) * math.cos(turn)
    up = math.sin(start) * math.sin(end) + math.cos(start) * math.cos(end) * math.cos(turn)
    return EARTH_RADIUS * math.atan2(math.hypot(east, north), up)


def straight(one: Point, other: Point) -> float:
    return math.sqrt(sum((start - end) ** 2 for start, end in zip(one, other, strict=True)))


def distances(world: World, region: Json) -> dict[int, float]:
    """From its `center`, or from the entity that it is `around`."""
    found, measure = points(world, region), metres if region.get("geo") else straight
    center = region.get("center") or found.get(region["around"])
    return {entity: measure(center, point) for entity, point in found.items()} if center else {}


def in_box(point: Point, region: Json) -> bool:
    spans = list(zip(region["min"], point, region["max"], strict=True))
    if region.get("geo"):
        west, lon, east = spans[0]
        spans[0] = 0, (lon - west) % 360, east - west + 360 * (west > east)
    return all(low <= at <= high for low, at, high in spans)


def side_of_ring(point: Point, ring: list[Point], is_geo: bool) -> str:
    """Counts the edges due north of the point."""
    crossings, turned = 0, 0.0
    for start, end in zip(ring, ring[1:] + ring[:1]):
        width = end[0] - start[0]
        if is_geo and abs(width) > 180:
            width -= math.copysign(360, width)
        turned += width
        west, east = (start, end) if width >= 0 else (end, start)
        along = (point[0] - west[0]) % 360 if is_geo else point[0] - west[0]
        if not 0 <= along <= abs(width):
            continue
        above = (east[1] - west[1]) * along - (point[1] - west[1]) * abs(width)
        if above == 0 and min(west[1], east[1]) <= point[1] <= max(west[1], east[1]):
            return "edge"
        crossings += above > 0 and along < abs(width)
    holds_north_pole = turned != 0 and sum(corner[1] for corner in ring) > 0
    return "inside" if crossings % 2 != holds_north_pole else "outside"


def in_polygon(point: Point, region: Json) -> bool:
    outer, *holes = (side_of_ring(point, ring, region.get("geo", False)) for ring in region["polygon"])
    return outer != "outside" and "inside" not in holes


def inside(world: World, region: Json) -> set[int]:
    if "radius" in region:
        return {entity for entity, distance in distances(world, region).items() if distance <= region["radius"]}
    holds = in_polygon if "polygon" in region else in_box
    return {entity for entity, point in points(world, region).items() if holds(point, region)}
