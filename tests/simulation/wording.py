"""Other ways to say what a spec says: in the text form, and with entities by name or as `$self`."""

import json
from collections.abc import Callable, Iterator
from random import Random

from model import World
from schema import Json


class Entity(int):
    """An id where a query names an entity."""


def leaves(value: Json) -> Iterator[Json]:
    """Keys too."""
    if isinstance(value, dict | list):
        for item in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def replace(value: Json, change: Callable[[Json], Json]) -> Json:
    if isinstance(value, dict):
        return {key: replace(item, change) for key, item in value.items()}
    return [replace(item, change) for item in value] if isinstance(value, list) else change(value)


def can_be_asked(params: Json, world: World) -> bool:
    return all(leaf in world.entities for leaf in leaves(params) if isinstance(leaf, Entity))


def bind_self(params: Json, avatar: int) -> Json:
    return replace(params, lambda leaf: Entity(avatar) if leaf == "$self" else leaf)


def with_names(params: Json, world: World) -> Json:
    return replace(params, lambda leaf: world.entities.get(leaf, {}).get("Name", leaf)
                   if isinstance(leaf, Entity) else leaf)


class Text:
    """Writes a spec in the text form. Where there are several ways, chance picks one."""

    def __init__(self, chance: Random) -> None:
        self.chance = chance

    def literal(self, value: Json) -> str:
        return json.dumps(value, ensure_ascii=self.chance.random() < 0.3)

    def entity(self, entity: Json, needs_sign: bool = False) -> str:
        if entity == "$self":
            return entity
        return ("@" if needs_sign or self.chance.random() < 0.5 else "") + self.literal(entity)

    def condition(self, path: str, sign: str, value: Json) -> str:
        if isinstance(value, dict):
            return f"{path} {sign} {self.entity(value['of'], needs_sign=True)}.{value['path']}"
        is_entity = path == "Aim.at" and not isinstance(value, list)  # A list is plain JSON.
        return f"{path} {sign} {self.entity(value) if is_entity else self.literal(value)}"

    def region(self, ball: Json) -> str:
        center = self.entity(ball["around"]) if "around" in ball else ", ".join(map(str, ball["center"]))
        return f"{'within_geo' if ball.get('geo') else 'within'}({ball['component']}, {center}, {ball['radius']})"

    def test(self, test: Json) -> str:
        if isinstance(test, str):
            return self.chance.choice(["", "+"]) + test
        if isinstance(test, list):
            return self.condition(*test)
        (kind, operand), = test.items()
        match kind:
            case "within":
                return self.region(operand)
            case "is":
                return self.entity(operand, needs_sign=True)
            case "related":
                (relation, target), = operand.items()
                return f"{relation}({self.entity(target)})"
            case "not":
                return f"!{self.test(operand)}"
            case "none":
                return self.test({"not": {"any": operand}})
            case "xor":
                return self.test({"all": [{"any": operand}, {"not": {"all": operand}}]})
            case "any":
                return f"({self.alternatives(test)})"
        return f"({', '.join(map(self.alternatives, operand))})"

    def alternatives(self, test: Json) -> str:
        """Without the parentheses that `|` does not need beside a comma."""
        return " | ".join(map(self.test, test["any"] if isinstance(test, dict) and "any" in test else [test]))

    def filter(self, test: Json) -> str:
        """A lone name, link or region needs parentheses: as a term it would mean more than a test."""
        match test:
            case {"any": [_]} | {"related": _} | {"within": _} | str():
                return f"({self.alternatives(test)})"
        return self.alternatives(test)

    def slot(self, name: str, slot: Json) -> list[str]:
        sign = "?" if slot.get("optional") else "mut " if "write" in slot else ""
        if "join" in slot:
            return [f"{sign}{name} {'<-' if slot['reverse'] else '->'} ({self.query(slot['query'])})"]
        return [f"{sign}{name}.{field}" for field in slot["fields"]] if "fields" in slot else [sign + name]

    def terms(self, key: str, clause: Json) -> list[str]:
        match key:
            case "select":
                return ["*"] if clause == "*" else [term for each in clause.items() for term in self.slot(*each)]
            case "with" | "without":
                return [("+" if key == "with" else "!") + name for name in clause]
            case "added" | "changed" | "removed":
                return [f"{key}({name})" for name in clause]
            case "where":
                return [self.test(condition) for condition in clause]
            case "filter":
                return [self.filter(clause)]
        return [key if key == "exclusive" else self.test({key: clause})]

    def query(self, spec: Json) -> str:
        terms = [term for key, clause in spec.items() for term in self.terms(key, clause)]
        self.chance.shuffle(terms)
        return self.chance.choice([", ", ","]).join(terms)
