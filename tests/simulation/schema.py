"""The components of every simulated world, and what their values mean."""

import struct
from functools import cache
from typing import Any

Json = Any
Values = dict[str, Json]  # An entity's components, as on the wire.

TEAMS = ["red", "green", "blue"]  # Not in the order of their names.
DEFINITIONS: list[Json] = [
    {"name": "Position", "fields": {"x": "f32", "y": "f32", "z": "f32"}},
    {"name": "Cell", "type": "i16[3]"},
    {"name": "Place", "fields": {"lon": "f64", "lat": "f64"}},
    {"name": "Stats", "fields": {"team": {"type": "enum", "values": TEAMS}, "score": "f64", "mana": "f32",
                                 "gold": "i64", "serial": "u64", "title": "string", "awake": "bool"}},
    {"name": "Health", "type": "i32"},
    {"name": "Note", "type": "string"},
    {"name": "Aim", "fields": {"at": "entity"}},
    {"name": "Frozen"},
    {"name": "Boss"},
    {"name": "Targets", "relation": {}},
    {"name": "Likes", "relation": {"many": True}},
]
MARKERS = ["Frozen", "Boss"]
RELATIONS = ["ChildOf", "Targets", "Likes"]
COMPONENTS = [definition["name"] for definition in DEFINITIONS] + ["Name", "ChildOf"]

# By path, the type of each field and single value.
TYPES = {"Health": "i32", "Note": "string", "Name": "string", "ChildOf": "entity", "Targets": "entity", **{
    f"{definition['name']}.{field}": kind if isinstance(kind, str) else "enum"
    for definition in DEFINITIONS for field, kind in definition.get("fields", {}).items()}}
NUMBERS = [path for path, kind in TYPES.items() if kind[1:].isdigit()]
STRINGS = [path for path, kind in TYPES.items() if kind == "string"]

# Each record with its defaults.
RECORDS: dict[str, Values] = {
    "Position": {"x": 0, "y": 0, "z": 0},
    "Place": {"lon": 0, "lat": 0},
    "Stats": {"team": "red", "score": 0, "mana": 0, "gold": "0", "serial": "0", "title": "", "awake": False},
    "Aim": {"at": None},
}


@cache
def decode(path: str, value: Json) -> Any:
    """From the wire to something that Python compares as the field's type does."""
    match TYPES[path]:
        case "f32":
            return struct.unpack("f", struct.pack("f", float(value)))[0]
        case "f64":
            return float(value)
        case "i64" | "u64":
            return int(value)
        case "enum":
            return TEAMS.index(value)
    return value
