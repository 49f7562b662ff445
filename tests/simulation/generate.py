"""Random queries, and random writes together with their effect on the model."""

from model import COMPARISONS, COMPONENTS, MARKERS, RELATIONS

SIDE = 12


def region(chance, world):
    point = [chance.randint(-SIDE, SIDE), chance.randint(-SIDE, SIDE)]
    shapes = [{"center": point, "radius": chance.choice([0, 3, 5, 13, 1000])},
              {"min": point, "max": [at + chance.randrange(2 * SIDE) for at in point]}]
    if world.entities:
        shapes.append({"around": chance.choice(list(world.entities)), "radius": 10})
    return {"component": "Position", **chance.choice(shapes)}


def logic(chance, depth=0):
    kind = chance.choice(["all", "any", "none", "xor", "not"])
    if depth > 1 or chance.random() < 0.3:
        return chance.choice(COMPONENTS)
    if kind == "not":
        return {kind: logic(chance, depth + 1)}
    count = 2 if kind == "xor" else chance.randrange(4)
    return {kind: [logic(chance, depth + 1) for _ in range(count)]}


def condition(chance, world):
    sign = chance.choice(list(COMPARISONS))
    if world.entities and chance.random() < 0.15:
        return ["Aim.at", chance.choice(["==", "!="]), chance.choice(list(world.entities))]
    path = chance.choice(["Health", "Position.x", "Name"])
    values = [chance.randrange(6) for _ in range(3)]
    values = [f"name {value}" for value in values] if path == "Name" else values
    return [path, sign, values if sign == "in" else values[0]]


def slot(chance, world, depth, lifecycle):
    roll = chance.random()
    if depth > 1 or roll > 0.3:
        return {chance.choice(["read", "write", "optional", "optional"]): chance.choice(COMPONENTS)}
    inner, optional = query(chance, world, lifecycle, depth + 1), chance.random() < 0.5
    if roll < 0.03 and not depth:
        return {"cross": {**inner, "with": ["Boss", "Name"]}, "optional": optional}
    return {"join": chance.choice(RELATIONS), "query": inner, "optional": optional,
            "reverse": chance.random() < 0.5}


def query(chance, world, lifecycle=(), depth=0):
    """`lifecycle` lists which of added, changed and removed it may have."""
    clauses = {key: lambda: [chance.choice(COMPONENTS)] for key in ("with", "without", *lifecycle)}
    clauses.update(filter=lambda: logic(chance), where=lambda: [condition(chance, world)],
                   within=lambda: region(chance, world))
    spec = {key: make() for key, make in clauses.items()
            if chance.random() < (0.3 if key == "within" and not depth else 0.15)}
    if chance.random() < 0.05:
        spec["exclusive"] = True
    if world.entities and chance.random() < 0.07:
        spec["related"] = {chance.choice(RELATIONS): chance.choice(list(world.entities))}
    spec["select"] = "*" if chance.random() < 0.15 else {
        f"slot{index}": slot(chance, world, depth, lifecycle) for index in range(chance.randrange(4))}
    return spec


def values(chance, world, count):
    alive = list(world.entities)
    makers = {
        "Position": lambda: {axis: chance.randint(-SIDE, SIDE) for axis in chance.sample(
            "xy", chance.randint(1, 2))},
        "Health": lambda: chance.randrange(6),
        # Now and then long enough for a frame to need several parts.
        "Note": lambda: "é\n" * (9000 if chance.random() < 0.1 else chance.randrange(3)),
        "Name": lambda: f"name {chance.randrange(30)}",
        **dict.fromkeys(MARKERS, lambda: True),
    }
    if alive:
        makers.update(Aim=lambda: {"at": chance.choice(alive)}, ChildOf=lambda: chance.choice(alive),
                      Targets=lambda: chance.choice(alive),
                      Likes=lambda: chance.sample(alive, min(len(alive), chance.randrange(4))))
    names = chance.choices([*makers, "Position", "Position"], k=count)
    return {name: makers[name]() for name in names}


def set_all(world, entities, components, skip_equal=False):
    for entity in entities:
        world.require(entity)
        for name, value in components.items():
            world.set(entity, name, value, skip_equal)


def write(chance, world, population):
    """A method, its params, and a function that does the same to a model, given the result."""
    alive, roll = list(world.entities), chance.random()
    if not alive or roll < (0.3 if len(alive) < population else 0.03):
        components = values(chance, world, chance.randrange(6))

        def spawn(model, result):
            entity = result["entity"] if result else -model.clock - len(model.entities) - 1
            model.entities[entity] = {}
            set_all(model, [entity], components)
        return "entity.spawn", {"components": components}, spawn

    entity, other = chance.choice(alive), chance.choice(alive)
    name, roll = chance.choice(COMPONENTS), chance.random()
    if roll < 0.07:
        return "entity.despawn", {"entity": entity}, lambda model, _: model.despawn(entity)
    if roll < 0.22:
        return ("entity.remove", {"entity": entity, "components": [name]},
                lambda model, _: model.remove(entity, name))
    if roll < 0.4:
        verb, relation = chance.choice(["link", "link", "unlink"]), chance.choice(RELATIONS)
        if verb == "unlink":
            other = chance.choice([*world.targets(entity, relation), other])
        return (f"entity.{verb}", {"entity": entity, "relation": relation, "target": other},
                lambda model, _: getattr(model, verb)(entity, relation, other))
    if roll < 0.44:
        value = chance.randrange(6)

        def set_resource(model, _):
            model.resources["Health"] = value
            model.note(model.written, None, "Health")
        return "resource.set", {"name": "Health", "value": value}, set_resource
    if roll < 0.5:
        # All rows of a column at once, or most: the marks for that are kept apart.
        spec = chance.choice([{"with": ["Position"]}, {"with": ["Health"], "without": ["Frozen"]}])
        components = chance.choice([{"Position": {"y": chance.randint(-SIDE, SIDE)}}, {"Health": 2}])
        return ("batch.set", {"query": spec, "components": components},
                lambda model, _: set_all(model, list(model.rows(spec)), components))
    components, skip_equal = values(chance, world, chance.randint(1, 2)), chance.random() < 0.2
    return ("entity.set", {"entity": entity, "components": components, "skip_equal": skip_equal},
            lambda model, _: set_all(model, [entity], components, skip_equal))
