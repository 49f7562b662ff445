"""A world as plain dictionaries, and queries by brute force: the oracle."""

import operator

DEFINITIONS = [
    {"name": "Position", "fields": {"x": "f32", "y": "f32"}},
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
RECORDS = {"Position": {"x": 0, "y": 0}, "Aim": {"at": None}}
COMPARISONS = {"==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le,
               ">": operator.gt, ">=": operator.ge, "in": lambda value, items: value in items}


class Refused(Exception):
    """The write must fail, with this kind."""


class World:
    def __init__(self):
        self.entities, self.resources = {}, {}
        self.clock = 0
        # From (entity, component) to the clock of each such event. Resources have no entity.
        self.written, self.gained, self.lost = {}, {}, {}
        self.window = (0, 0)

    def copy(self):
        twin = World()
        twin.entities = {entity: dict(values) for entity, values in self.entities.items()}
        twin.clock, twin.window = self.clock, self.window
        for name in ("resources", "written", "gained", "lost"):
            setattr(twin, name, dict(getattr(self, name)))
        return twin

    def note(self, log, entity, component):
        self.clock += 1
        log[entity, component] = (*log.get((entity, component), ())[-40:], self.clock)

    def happened(self, log, entity, component, after, until=float("inf")):
        return any(after < at <= until for at in log.get((entity, component), ()))

    def pass_boundary(self):
        self.window = (self.window[1], self.clock)

    def targets(self, entity, relation):
        value = self.entities[entity].get(relation, [])
        return value if isinstance(value, list) else [value]

    def require(self, *entities):
        if any(entity not in self.entities for entity in entities):
            raise Refused("MissingEntity")

    def check(self, entity, component, value):
        if component == "Name" and any(values.get("Name") == value and other != entity
                                       for other, values in self.entities.items()):
            raise Refused("NameTaken")
        while component == "ChildOf" and value:
            if value == entity:
                raise Refused("RelationCycle")
            value = self.entities[value].get("ChildOf")

    def set(self, entity, component, value, skip_equal=False):
        self.check(entity, component, value)
        values = self.entities[entity]
        if component in RECORDS:
            value = {**values.get(component, RECORDS[component]), **value}
        if value == []:
            self.remove(entity, component)
        elif not (skip_equal and values.get(component) == value):
            if component not in values:
                self.note(self.gained, entity, component)
            self.note(self.written, entity, component)
            values[component] = value

    def remove(self, entity, component):
        if self.entities[entity].pop(component, None) is not None:
            self.note(self.lost, entity, component)

    def link(self, entity, relation, target):
        targets = self.targets(entity, relation)
        if target not in targets:
            self.set(entity, relation, [*targets, target] if relation == "Likes" else target)

    def unlink(self, entity, relation, target):
        targets = self.targets(entity, relation)
        if target in targets:
            self.set(entity, relation, [other for other in targets if other != target])

    def despawn(self, entity):
        if self.entities.pop(entity, None) is None:
            return
        for other in list(self.entities):
            if other in self.entities and self.entities[other].get("ChildOf") == entity:
                self.despawn(other)
        for other in self.entities:
            self.unlink(other, "Targets", entity)
            self.unlink(other, "Likes", entity)

    def passes(self, values, logic):
        if isinstance(logic, str):
            return logic in values
        (kind, operands), = logic.items()
        if kind == "not":
            return not self.passes(values, operands)
        count = sum(self.passes(values, operand) for operand in operands)
        return {"all": count == len(operands), "any": count > 0, "none": count == 0,
                "xor": count == 1}[kind]

    def compares(self, values, path, sign, operand):
        component, _, field = path.partition(".")
        if component not in values or (component == "Aim" and operand not in self.entities):
            return False
        return COMPARISONS[sign](values[component][field] if field else values[component], operand)

    def inside(self, values, region):
        point = values.get("Position")
        if point and "min" in region:
            return all(low <= point[axis] <= high
                       for axis, low, high in zip("xy", region["min"], region["max"]))
        anchor = self.entities.get(region.get("around"), {}).get("Position")
        center = region.get("center") or (anchor and [anchor["x"], anchor["y"]])
        return bool(point and center) and (
            (point["x"] - center[0]) ** 2 + (point["y"] - center[1]) ** 2 <= region["radius"] ** 2)

    def holds(self, entity, query):
        values = self.entities[entity]
        lifecycle = [(self.gained, "added"), (self.written, "changed"), (self.lost, "removed")]
        return (all(name in values for key in ("with", "added", "changed")
                    for name in query.get(key, []))
                and not any(name in values for key in ("without", "removed")
                            for name in query.get(key, []))
                and self.passes(values, query.get("filter", {"all": []}))
                and all(target in self.targets(entity, relation)
                        for relation, target in query.get("related", {}).items())
                and all(self.compares(values, *clause) for clause in query.get("where", []))
                and ("within" not in query or self.inside(values, query["within"]))
                and all(self.happened(log, entity, name, *self.window)
                        for log, key in lifecycle for name in query.get(key, []))
                and not (query.get("exclusive") and set(values) - allowed(query)))

    def joined(self, entity, slot, known):
        inner = slot.get("cross", slot.get("query"))
        if id(inner) not in known:
            known[id(inner)] = self.rows(inner, known)
        rows = known[id(inner)]
        if "cross" in slot:
            others = sorted(rows)
        elif slot.get("reverse"):
            others = sorted(other for other in rows if entity in self.targets(other, slot["join"]))
        else:
            others = [other for other in self.targets(entity, slot["join"]) if other in rows]
        return [{"entity": other, "data": rows[other]} for other in others]

    def data(self, entity, select, known):
        """None if a slot rules the entity out."""
        values, data = self.entities[entity], {}
        if select == "*":
            return dict(values)
        for name, slot in select.items():
            if "join" in slot or "cross" in slot:
                data[name] = self.joined(entity, slot, known)
                if not data[name] and not slot.get("optional"):
                    return None
            elif "optional" in slot:
                data[name] = values.get(slot["optional"])
            elif slot_component(slot) not in values:
                return None
            elif slot_component(slot) not in MARKERS:
                data[name] = values[slot_component(slot)]
        return data

    def rows(self, query, known=None):
        known = {} if known is None else known
        found = {entity: self.data(entity, query.get("select", {}), known)
                 for entity in self.entities if self.holds(entity, query)}
        return {entity: data for entity, data in found.items() if data is not None}


def slot_component(slot):
    """None for a join."""
    return None if "join" in slot or "cross" in slot else next(iter(slot.values()))


def allowed(query):
    if query.get("select") == "*":
        return set(COMPONENTS)
    names = {slot_component(slot) or (not slot.get("reverse") and slot.get("join"))
             for slot in query.get("select", {}).values()}
    return names.union(*(query.get(key, []) for key in ("with", "related", "added", "changed")))
