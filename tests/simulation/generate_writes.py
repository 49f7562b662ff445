"""Random writes, together with their effect on the model."""

from collections.abc import Callable
from random import Random
from typing import NamedTuple

import generate_values
from generate_queries import Queries
from model import Refused, World
from model_queries import rows
from schema import COMPONENTS, RELATIONS, Json, Values


class Write(NamedTuple):
    method: str
    params: Json
    effect: Callable[[World, Json], None]  # Does the same to a model. It gets the result, or None in a trial.


def set_all(world: World, entities: list[int], components: Values, skip_equal: bool = False) -> None:
    for entity in entities:
        world.require(entity)
        for name, value in components.items():
            world.set(entity, name, value, skip_equal)


def spawn(components: Values) -> Write:
    def effect(model: World, result: Json) -> None:
        entity = result["entity"] if result else -model.clock - len(model.entities) - 1
        model.entities[entity] = {}
        set_all(model, [entity], components)
    return Write("entity.spawn", {"components": components}, effect)


def set_one(entity: int, components: Values, skip_equal: bool = False) -> Write:
    return Write("entity.set", {"entity": entity, "components": components, "skip_equal": skip_equal},
                 lambda model, _: set_all(model, [entity], components, skip_equal))


def remove(entity: int, name: str) -> Write:
    return Write("entity.remove", {"entity": entity, "components": [name]}, lambda model, _: model.remove(entity, name))


def despawn(entity: int) -> Write:
    return Write("entity.despawn", {"entity": entity}, lambda model, _: model.despawn(entity))


def set_matches(query: Json, components: Values) -> Write:
    def effect(model: World, result: Json) -> None:
        matches = list(rows(model, query))
        assert result in (None, {"count": len(matches)}), (query, result, matches)
        set_all(model, matches, components)
    return Write("batch.set", {"query": query, "components": components}, effect)


def set_resource(value: int) -> Write:
    def effect(model: World, _: Json) -> None:
        model.resources["Health"] = value
        model.note(model.written, None, "Health")
    return Write("resource.set", {"name": "Health", "value": value}, effect)


def set_ttl(entity: int, ticks: int | None) -> Write:
    def effect(model: World, _: Json) -> None:
        model.require(entity)
        model.lives[entity] = ticks or 0
    return Write("entity.set", {"entity": entity, "components": {}, "ttl": ticks and ticks / 30}, effect)


def pay(entity: int, amount: int) -> Write:
    def effect(model: World, result: Json) -> None:
        model.require(entity)
        total = model.entities[entity].get("Health", 0) + amount
        if not 0 <= total < 2 ** 31:
            raise Refused("Refused")
        assert result in (None, {"value": total}), (result, total)
        model.set(entity, "Health", total)
    args = {"to": entity, "amount": amount, "account": "Health"}
    return Write("procedure.call", {"name": "pay", "args": args}, effect)


def any_write(chance: Random, world: World, population: int) -> Write:
    """As `write`, or one that calls a procedure or has an effect later."""
    roll, entity = chance.random(), chance.choice([*world.entities] or [0])
    if not entity or roll > 0.12:
        return write(chance, world, population)
    if roll > 0.04:
        return pay(entity, chance.randint(-3, 2))
    doomed = world.lives.keys() & world.entities.keys()
    return set_ttl(chance.choice([entity, *doomed]), chance.choice([1, 2, 5, 9, None]))


def write_to(chance: Random, world: World, name: str) -> Write:
    """Gives some entity that component, or takes it away."""
    alive, roll = list(world.entities), chance.random()
    components = {name: generate_values.component(chance, name, alive)}
    if not alive or roll < 0.15:
        return spawn(components)
    entity = chance.choice(alive)
    return despawn(entity) if roll < 0.2 else remove(entity, name) if roll < 0.35 else set_one(entity, components)


def write(chance: Random, world: World, population: int) -> Write:
    alive, roll = list(world.entities), chance.random()
    if not alive or roll < (0.3 if len(alive) < population else 0.03):
        return spawn(generate_values.components(chance, alive, chance.randrange(12)))
    entity, other, roll = chance.choice(alive), chance.choice(alive), chance.random()
    if roll < 0.07:
        return despawn(entity)
    if roll < 0.22:
        return remove(entity, chance.choice(COMPONENTS))
    if roll < 0.38:
        verb, relation = chance.choice(["link", "link", "unlink"]), chance.choice(RELATIONS)
        if verb == "unlink":
            other = chance.choice([*world.targets(entity, relation), other])
        return Write(f"entity.{verb}", {"entity": entity, "relation": relation, "target": other},
                     lambda model, _: getattr(model, verb)(entity, relation, other))
    if roll < 0.42:
        return set_resource(chance.randrange(6))
    if roll < 0.49:
        # Often all rows of a column at once, or most: the marks for that are kept apart.
        query = chance.choice([{"with": ["Position"]}, {"with": ["Health"], "without": ["Frozen"]},
                               *[Queries(chance, world).indexed()] * 2])
        return set_matches(query, chance.choice([{"Position": {"y": generate_values.coordinate(chance)}},
                                                 {"Health": 2}, {"Stats": {"team": "blue"}}]))
    if roll < 0.53:
        # A value that swamps every sum comes and goes.
        return chance.choice([set_one(entity, {"Stats": {"score": 1e30}}),
                              set_matches({"where": [["Stats.score", ">", 3]]}, {"Stats": {"score": 0.1}})])
    components = generate_values.components(chance, alive, chance.randint(1, 2))
    # Nothing says whether -0, which only Stats holds, is equal to 0 for this.
    return set_one(entity, components, skip_equal="Stats" not in components and chance.random() < 0.25)
