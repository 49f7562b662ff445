"""A world as plain dictionaries, and what each write does to it."""

from typing import Any

from schema import RECORDS, Json, Values, decode

Log = dict[tuple[int | None, str], tuple[int, ...]]


class Refused(Exception):
    """The write must fail, with this kind."""


class World:
    def __init__(self) -> None:
        self.entities: dict[int, Values] = {}
        self.resources: Values = {}
        self.lives: dict[int, int] = {}  # The ticks left to each entity that has a ttl.
        self.is_whole = True  # Or else it is what a player can see.
        self.clock, self.window = 0, (0, 0)
        # From (entity, component) to the clock of each such event. Resources have no entity, and
        # `written` has the paths of fields too.
        self.written: Log = {}
        self.gained: Log = {}
        self.lost: Log = {}

    def copy(self) -> "World":
        twin = World()
        twin.entities = {entity: dict(values) for entity, values in self.entities.items()}
        twin.clock, twin.window, twin.is_whole = self.clock, self.window, self.is_whole
        for name in ("resources", "lives", "written", "gained", "lost"):
            setattr(twin, name, dict(getattr(self, name)))
        return twin

    def note(self, log: Log, entity: int | None, component: str) -> None:
        self.clock += 1
        log[entity, component] = (*log.get((entity, component), ())[-40:], self.clock)

    def happened(self, log: Log, entity: int, component: str, after: int, until: float = float("inf")) -> bool:
        return any(after < at <= until for at in log.get((entity, component), ()))

    def pass_boundary(self) -> None:
        for entity in [entity for entity, ticks in self.lives.items() if ticks == 1]:
            self.despawn(entity)
        self.lives = {entity: ticks - 1 for entity, ticks in self.lives.items() if ticks > 1}
        self.window = (self.window[1], self.clock)

    def targets(self, entity: int, relation: str) -> list[int]:
        value = self.entities[entity].get(relation, [])
        return value if isinstance(value, list) else [value]

    def wire_column(self, path: str) -> dict[int, Json]:
        """The value at that path, for each entity that has the component."""
        component, _, field = path.partition(".")
        return {entity: values[component][field] if field else values[component]
                for entity, values in self.entities.items() if component in values}

    def column(self, path: str) -> dict[int, Any]:
        return {entity: decode(path, value) for entity, value in self.wire_column(path).items()}

    def require(self, *entities: int) -> None:
        if any(entity not in self.entities for entity in entities):
            raise Refused("MissingEntity")

    def check(self, entity: int, component: str, value: Json) -> None:
        if component == "Name" and any(values.get("Name") == value and other != entity
                                       for other, values in self.entities.items()):
            raise Refused("NameTaken")
        while component == "ChildOf" and value:
            if value == entity:
                raise Refused("RelationCycle")
            value = self.entities[value].get("ChildOf")

    def set(self, entity: int, component: str, value: Json, skip_equal: bool = False) -> None:
        self.check(entity, component, value)
        values, fields = self.entities[entity], []
        if component in RECORDS:
            fields, value = list(value), {**values.get(component, RECORDS[component]), **value}
        if value == []:
            self.remove(entity, component)
        elif not (skip_equal and values.get(component) == value):
            if component not in values:
                self.note(self.gained, entity, component)
            for path in component, *(f"{component}.{field}" for field in fields):
                self.note(self.written, entity, path)
            values[component] = value

    def remove(self, entity: int, component: str) -> None:
        if self.entities[entity].pop(component, None) is not None:
            self.note(self.lost, entity, component)

    def link(self, entity: int, relation: str, target: int) -> None:
        targets = self.targets(entity, relation)
        if target not in targets:
            self.set(entity, relation, [*targets, target] if relation == "Likes" else target)

    def unlink(self, entity: int, relation: str, target: int) -> None:
        targets = self.targets(entity, relation)
        if target in targets:
            self.set(entity, relation, [other for other in targets if other != target])

    def despawn(self, entity: int) -> None:
        if self.entities.pop(entity, None) is None:
            return
        for other in list(self.entities):
            if other in self.entities and self.entities[other].get("ChildOf") == entity:
                self.despawn(other)
        for other in self.entities:
            self.unlink(other, "Targets", entity)
            self.unlink(other, "Likes", entity)
