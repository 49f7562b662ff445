"""Random queries, orders and aggregates."""

from collections.abc import Sequence
from random import Random

import generate_regions
from generate_values import CHOICES, field
from model import World
from schema import COMPONENTS, NUMBERS, RECORDS, RELATIONS, STRINGS, TYPES, Json
from wording import Entity

LIFECYCLE = ("added", "changed", "removed")
SIGNS = ["==", "!=", "<", "<=", ">", ">="]
SORTABLE = [path for path, kind in TYPES.items() if kind != "entity"]
# Few enough for the queries of one run to meet at the same index.
INDEXED = ["Health", "Health", "Stats.team", "Stats.team", "Stats.title", "Stats.score", "Stats.mana", "Stats.gold",
           "Stats.serial", "Stats.awake", "Position.x", "Name", "Note"]


def trimmed(chance: Random, part: Json, key: str = "") -> Json:
    """Nearly the same question: some of its lists lose their last item."""
    if isinstance(part, dict):
        return {inner: trimmed(chance, item, inner) for inner, item in part.items()}
    if not isinstance(part, list):
        return part
    may_lose = key in ("polygon", "in", "not in", "any", "all", "none", "where", "fields", "order", "by")
    items = part[:-1] if may_lose and len(part) > 1 and chance.random() < 0.7 else part
    sign = part[1] if len(part) == 3 and isinstance(part[1], str) else ""
    return [trimmed(chance, item, sign) for item in items]


class Queries:
    """Makes one query and what goes with it. With `for_text`, it keeps to what the text form can say."""

    def __init__(self, chance: Random, world: World, for_text: bool = False, has_self: bool = False) -> None:
        self.chance, self.for_text, self.has_self = chance, for_text, has_self
        self.world, self.alive = world, list(world.entities)

    def entity(self, among: Sequence[int] = ()) -> Json:
        """None in an empty world."""
        if self.has_self and self.chance.random() < 0.5:
            return "$self"
        return Entity(self.chance.choice(among or self.alive)) if self.alive else None

    def region(self) -> Json:
        return generate_regions.region(self.chance, self.entity(), self.for_text)

    def related(self) -> Json:
        relation = self.chance.choice(RELATIONS)
        targets = [target for entity in self.alive for target in self.world.targets(entity, relation)]
        return {relation: self.entity([target for target in targets if target in self.world.entities])}

    def value_of(self, path: str) -> Json:
        """Another entity's value, which that path can be compared with."""
        other = self.chance.choice(NUMBERS if path in NUMBERS else STRINGS if path in STRINGS else [path])
        other = self.chance.choice([path, other, other])
        return {"of": self.entity(list(self.world.wire_column(other))), "path": other}

    def membership(self, path: str, sign: str) -> Json:
        return [path, sign, [field(self.chance, path) for _ in range(self.chance.choice([0, 1, 2, 3, 3, 6, 20]))]]

    def comparison(self, path: str, sign: str) -> Json:
        is_of = self.alive and self.chance.random() < 0.3
        return [path, sign, self.value_of(path) if is_of else field(self.chance, path)]

    def equality(self) -> Json:
        path = self.chance.choice(INDEXED)
        return self.membership(path, "in") if self.chance.random() < 0.4 else self.comparison(path, "==")

    def search(self) -> Json:
        chance = self.chance
        path, sign = chance.choice([*STRINGS, *["Stats.title"] * 4]), chance.choice(["contains", "starts_with"])
        if self.alive and chance.random() < 0.15:
            return [path, sign, self.value_of(path)]
        text = chance.choice(CHOICES[path])
        text = chance.choice([text, text.upper(), text.lower(), text.casefold()])
        return [path, sign, text[chance.choice([0, 0, 1, 4]):][:chance.randrange(7)]]

    def aim(self) -> Json:
        sign = self.chance.choice(["==", "!=", "in", "not in"])
        aimed_at = [target for target in self.world.wire_column("Aim.at").values() if target in self.world.entities]
        return ["Aim.at", sign, self.entity(aimed_at) if sign in SIGNS else [self.entity(aimed_at), self.entity()]]

    def condition(self) -> Json:
        roll, path = self.chance.random(), self.chance.choice(SORTABLE)
        if roll < 0.35:
            return self.equality()
        if roll < 0.55:
            return self.search()
        if roll < 0.65:
            return self.membership(path, "not in")
        if roll < 0.75 and self.alive:
            return self.aim()
        return self.comparison(path, self.chance.choice(SIGNS[:2] if TYPES[path] == "bool" else SIGNS))

    def test(self) -> Json:
        roll = self.chance.random()
        if roll < 0.2 and self.alive:
            return {"is": self.entity()} if roll < 0.1 else {"related": self.related()}
        if roll < 0.4:
            return {"within": self.region()}
        return self.condition() if roll < 0.75 else self.chance.choice(COMPONENTS)

    def logic(self, depth: int = 0) -> Json:
        kind = self.chance.choice(["all", "any", "any", "none", "xor", "not"])
        if depth > 1 or self.chance.random() < 0.2 + 0.4 * depth:
            return self.test()
        if kind == "not":
            return {kind: self.logic(depth + 1)}
        count = 2 if kind == "xor" else self.chance.choice([int(self.for_text), 1, 2, 2, 2, 3])
        return {kind: [self.logic(depth + 1) for _ in range(count)]}

    def slot(self, lifecycle: Sequence[str], depth: int) -> tuple[str, Json]:
        """Also the name that it has in the text form."""
        chance = self.chance
        roll, name = chance.random(), chance.choice([*COMPONENTS, "Position", "Stats", "Stats"])
        if depth > 1 or roll > 0.25:
            slot: Json = {chance.choice(["read", "write", "optional", "optional", "optional"]): name}
            if name in RECORDS and chance.random() < 0.5:
                slot["fields"] = chance.sample(list(RECORDS[name]), chance.randint(1, min(3, len(RECORDS[name]))))
            return name, slot
        inner, optional, name = self.query(lifecycle, depth + 1), chance.random() < 0.7, chance.choice(RELATIONS)
        if roll < 0.03 and not depth and not self.for_text:
            return "cross", {"cross": {**inner, "with": ["Boss", "Name"]}, "optional": optional}
        return name, {"join": name, "query": inner, "optional": optional, "reverse": chance.random() < 0.5}

    def select(self, lifecycle: Sequence[str], depth: int) -> Json:
        if self.chance.random() < 0.15:
            return "*"
        slots = [self.slot(lifecycle, depth) for _ in range(self.chance.randrange(4))]
        return {name if self.for_text else f"slot{index}": slot for index, (name, slot) in enumerate(slots)}

    def indexed(self) -> Json:
        """One term, which an index can answer."""
        return {"within": self.region()} if self.chance.random() < 0.5 else {"where": [self.equality()]}

    def query(self, lifecycle: Sequence[str] = (), depth: int = 0) -> Json:
        """`lifecycle` lists which of added, changed and removed it may have."""
        chance = self.chance
        spec = self.indexed() if chance.random() < (0.2 if depth else 0.45) else {}
        rarity = 2 if spec else 1
        for key in "with", "without", *lifecycle:
            if chance.random() * rarity < 0.1:
                spec[key] = [chance.choice(COMPONENTS)]
        if chance.random() * rarity < (0.2 if depth else 0.5):
            spec["filter"] = self.logic()
        if chance.random() * rarity < 0.25:
            spec["where"] = [*spec.get("where", []), self.condition()]
        if chance.random() * rarity < 0.04:
            spec["exclusive"] = True
        if self.alive and chance.random() * rarity < 0.07:
            spec["related"] = self.related()
        return {**spec, "select": self.select(lifecycle, depth)}

    def order_key(self) -> Json:
        if self.chance.random() < 0.35:
            return {"distance": generate_regions.origin(self.chance, self.entity())}
        return self.chance.choice([*SORTABLE, "Health", "Health", "Stats.score"])

    def ranking(self) -> Json:
        """An `order`, an `offset` and a `limit`. Only the last is always there."""
        chance = self.chance
        order = [[self.order_key(), chance.choice(["asc", "asc", "desc"])] for _ in range(chance.choice([1, 1, 2, 3]))]
        return {"limit": chance.choice([0, 1, 1, 2, 2, 3, 3, 5, 5, 10, 10000]),
                **({"order": order} if chance.random() < 0.9 else {}),
                **({"offset": chance.choice([0, 1, 2, 7])} if chance.random() < 0.3 else {})}

    def function(self) -> Json:
        name = self.chance.choice(["count", "sum", "sum", "avg", "min", "max"])
        if name == "count" and self.chance.random() < 0.5:
            return [name]
        return [name, self.chance.choice([*(NUMBERS if name in ("sum", "avg") else SORTABLE), *["Stats.score"] * 9])]

    def aggregate(self) -> Json:
        chance = self.chance
        parts = {"by": chance.sample([*TYPES, "Stats.team", "Health", "Note"], chance.choice([0, 1, 1, 1, 2, 3])),
                 "values": {f"value{index}": self.function() for index in range(chance.choice([0, 1, 2, 3, 5]))}}
        return {key: part for key, part in parts.items() if part or chance.random() < 0.5}
