"""Random values. There are few of each kind, so that many are equal, or lie on an edge."""

from random import Random

from schema import MARKERS, RECORDS, TEAMS, TYPES, Json, Values

SIDE = 12
NOT_FINITE = ["NaN", "Infinity", "-Infinity"]
FLOATS = [0, -0.0, 0.1, 0.1, 1, 1, 2, 2.5, -1.5, 3]
# Some fold to more letters than they have, and some sort differently in UTF-16.
TITLES = ["Straße", "STRASSE", "ſtraẞe 2", "ΟΔΟΣ", "οδος", "İz", "iz", "ﬁn", "Finn", "\u212aelvin", "kelvin", "", "é",
          "e\u0301", "ｚ", "𐐀𐐨", 'a", (b | $self)']
CHOICES: dict[str, list[Json]] = {
    "Health": [*range(6)],
    "Name": [f"name {number}" for number in range(30)],
    "Note": ["", "é\n", "é\né\n"],
    "Stats.team": TEAMS,
    "Stats.score": [*FLOATS, *FLOATS, *NOT_FINITE, 1e30, 1e30, 2.0 ** 53, 2.0 ** 64],
    "Stats.mana": [*FLOATS, *FLOATS, *NOT_FINITE],
    "Stats.gold": [str(number) for number in (0, 1, 1, 2, 3, 10, -1, 2 ** 53, 2 ** 53 + 1, -2 ** 63)],
    "Stats.serial": [str(number) for number in (0, 1, 2, 9, 10, 2 ** 53 + 1, 2 ** 63, 2 ** 64 - 1)],
    "Stats.title": TITLES,
    "Stats.awake": [False, True],
}


def wrap(lon: float) -> float:
    return lon if abs(lon) <= 180 else (lon + 180) % 360 - 180


def coordinate(chance: Random) -> float:
    return chance.randint(-SIDE, SIDE) + (0.5 if chance.random() < 0.1 else 0)


def place(chance: Random) -> list[float]:
    """Mostly by the date line or a pole."""
    roll = chance.random()
    if roll < 0.55:
        return [wrap(chance.choice([180, 180, -180, 0]) + coordinate(chance)), coordinate(chance)]
    if roll < 0.85:
        return [chance.randint(-12, 12) * 15, chance.choice([1, -1]) * chance.choice([90, 89.5, 88, 85, 80, 70])]
    return [chance.randint(-180, 180), chance.randint(-90, 90)]


def field(chance: Random, path: str) -> Json:
    """For any path but an entity's."""
    if path in CHOICES:
        return chance.choice(CHOICES[path])
    if chance.random() < 0.04:
        return chance.choice([*NOT_FINITE, *([1e30, 2.0 ** 20, -5000] if TYPES[path] == "f32" else [91, -90.5])])
    return place(chance)[path == "Place.lat"] if path.startswith("Place") else coordinate(chance)


def component(chance: Random, name: str, alive: list[int]) -> Json:
    if name in MARKERS:
        return True
    if name == "Place" and chance.random() < 0.8:
        lon, lat = place(chance)
        return {"lon": lon + chance.choice([0] * 8 + [360, -720]), "lat": lat}
    if name == "Note" and chance.random() < 0.15:
        return "é\n" * chance.choice([6000, 9000])  # Long enough for a frame to need several parts.
    match name:
        case "Cell":
            return [chance.randint(-SIDE, SIDE) for _ in range(3)]
        case "Aim":
            return {"at": chance.choice(alive)}
        case "ChildOf" | "Targets":
            return chance.choice(alive)
        case "Likes":
            return chance.sample(alive, min(len(alive), chance.randrange(4)))
    if name in RECORDS:
        fields = chance.sample(list(RECORDS[name]), chance.randint(1, len(RECORDS[name])))
        return {each: field(chance, f"{name}.{each}") for each in fields}
    return field(chance, name)


def components(chance: Random, alive: list[int], count: int) -> Values:
    names = [*["Position", "Place", "Stats"] * 3, "Health", "Health", "Cell", "Note", "Name", *MARKERS]
    names += ["Aim", "ChildOf", "Targets", "Likes"] if alive else []
    return {name: component(chance, name, alive) for name in chance.choices(names, k=count)}
