"""One stream's client, which holds each frame against the model."""

from collections.abc import Iterator

from driver import seen
from model import World
from model_groups import Groups, expect_groups, groups
from model_order import expect_sequence
from model_queries import Rows, rows, slot_component
from schema import Json, Values

ITEMS = ("added", "changed", "removed", "despawned", "order", "groups", "events")  # The lists of a frame.


def rows_of(items: list[Json], columns: bool) -> list[tuple[int, Values]]:
    if not columns:
        return [(item["entity"], item["data"]) for item in items]

    def cell(column: Json, index: int) -> Json:
        if isinstance(column, dict):
            return {field: values[index] for field, values in column.items()}
        return column and column[index]

    return [(entity, {slot: cell(column, index) for slot, column in group["data"].items()})
            for group in items for index, entity in enumerate(group["entities"])]


class Viewer:
    """Of plain rows. `asked` is a question for the model, and `worded` is the same for the wire."""

    kind = "plain"

    def __init__(self, asked: Json, worded: Json, options: Json, next_event: int | None = None) -> None:
        self.asked, self.worded, self.options = asked, worded, options
        window = options.get("window", float("inf"))
        self.least_window, self.most_window = (4, 1024) if window == "auto" else (window, window)
        self.next_event, self.may_lose = next_event, False  # None after a loss of unknown size.
        self.tick, self.may_reset_until, self.must_not_reset = 0, -1, False
        self.held: Rows = {}
        self.resources: Values = {}
        self.cursor: str | None = None
        self.last = World()  # The model as of the last frame.
        self.filters = {key: asked["query"][key] for key in ("added", "changed") if key in asked["query"]}

    def start(self, world: World) -> None:
        self.first: World | None = world.copy()
        self.parts: list[Json] = []
        self.moves: list[tuple[int, Json]] = []  # Each region, and the tick from which it holds.
        self.stream: int | None = None

    def query_at(self, tick: float) -> Json:
        query = {key: value for key, value in self.asked["query"].items() if key not in self.filters}
        for names in self.filters.values():
            query["with"] = query.get("with", []) + names
        for since, region in self.moves:
            query["within"] = region if since <= tick else query["within"]
        return query

    def take_part(self, part: Json, boundaries: dict[int, World]) -> Json:
        """The frame, if that was its last part."""
        self.parts.append(part)
        assert part["tick"] == self.parts[0]["tick"] and ("cursor" in part) != ("more" in part)
        if "more" in part:
            return None
        parts, self.parts = self.parts, []
        assert not any("reset" in each for each in parts[1:])
        frame = {**parts[0], "cursor": part["cursor"], "parts": len(parts), "resources": {}, "first": bool(self.first)}
        for key in ITEMS:
            assert all(each.get(key) != [] for each in parts)
            frame[key] = [item for each in parts for item in each.get(key, [])]
        for each in parts:
            frame["resources"].update(each.get("resources", {}))
        for key in ("added", "changed"):
            frame[key] = rows_of(frame[key], self.options.get("format") == "columns")
        world, self.first = self.first or boundaries[frame["tick"]], None
        self.apply(frame, world)
        self.hear(frame)
        self.tick = frame["tick"]
        return frame

    def hear(self, frame: Json) -> None:
        if "events_lost" in frame:
            assert self.may_lose, "events were lost without need"
            self.next_event = None
        for event in frame["events"]:
            assert self.next_event in (event["data"], None), "an event is missing, or came twice"
            self.next_event = event["data"] + 1

    def difference(self, world: World, now: Rows) -> Iterator[tuple[int, set[str], set[str]]]:
        """Which slots each entity that is still there must bring, and which it may."""
        select = self.asked["query"]["select"]
        for entity in now.keys() & self.held.keys():
            old, new, must, may = self.held[entity], now[entity], set(), set()
            for name in {*old, *new}:
                slot = {"read": name} if select == "*" else select[name]
                component = slot_component(slot)
                if old.get(name) != new.get(name):
                    must.add(name)
                elif not component:
                    may.add(name)
                elif new[name] is not None and world.happened(world.written, entity, component, self.last.clock):
                    is_own = "fields" not in slot or any(
                        world.happened(world.written, entity, f"{component}.{field}", self.last.clock)
                        for field in slot["fields"])
                    (must if is_own else may).add(name)
            yield entity, must, must | may

    def passes_filters(self, world: World, entity: int) -> bool:
        logs = {"added": world.gained, "changed": world.written}
        return all(world.happened(logs[key], entity, name, self.last.clock)
                   for key, names in self.filters.items() for name in names)

    def apply_rows(self, frame: Json, world: World, now: Rows) -> None:
        added, changed = dict(frame["added"]), dict(frame["changed"])
        named = [entity for entity, _ in frame["added"] + frame["changed"]] + frame["removed"]
        assert len(named) == len(set(named)), "an entity stands twice"
        if frame.get("reset"):
            self.held = {}
        assert set(frame["removed"]) == self.held.keys() - now.keys()
        despawned, gone = set(frame["despawned"]), set(frame["removed"]) - world.entities.keys()
        assert despawned == gone if world.is_whole else despawned <= gone

        def shown(entity: int) -> bool:
            return frame.get("reset") or self.passes_filters(world, entity)

        assert added == {entity: now[entity] for entity in now.keys() - self.held.keys() if shown(entity)}
        assert changed.keys() <= now.keys() & self.held.keys()
        for entity, must, may in self.difference(world, now):
            brought = changed.get(entity, {})
            assert all(now[entity].get(slot) == value for slot, value in brought.items())
            if not self.filters:
                assert must <= brought.keys() <= may, (entity, must, brought)
            elif shown(entity) and (must or brought):
                assert brought.keys() >= now[entity].keys()
            else:
                assert not brought
        self.held = now

    def apply_matches(self, frame: Json, world: World, matches: Rows) -> None:
        assert not frame["order"] and not frame["groups"]
        self.apply_rows(frame, world, matches)

    def apply(self, frame: Json, world: World) -> None:
        try:
            self.apply_matches(frame, world, rows(world, self.query_at(frame["tick"])))
        except AssertionError as failure:
            failure.add_note(f"streaming {self.worded} with {self.options}, moved to {self.moves}: {str(frame)[:2000]}")
            raise
        if "resources" in self.options:
            self.resources.update(frame["resources"])
            assert self.resources == {"Health": world.resources.get("Health")}
        self.last, self.cursor = world, frame["cursor"]

    def expect_a_reason(self, frame: Json) -> None:
        """A frame that really came must tell something, unless it is the first, or the first of a region."""
        assert ("parts" not in frame or any(map(frame.get, (*ITEMS, "first", "reset", "resources", "events_lost")))
                or any(self.tick < since <= frame["tick"] for since, _ in self.moves)), "a frame without need"

    def expect_nothing_missed(self, tick: int, world: World) -> None:
        """For a stream that had room at this boundary: no frame means that nothing happened."""
        if self.last is not world:
            self.apply({**dict.fromkeys(ITEMS, []), "tick": tick, "cursor": self.cursor, "resources": {}}, world)

    def expect_no_tick_merged(self, tick: int, boundaries: dict[int, World]) -> None:
        """For a lossless stream that is about to take the frame of that tick."""
        for earlier in range(self.tick + 1, tick):
            if earlier % self.options.get("every", 1) == 0 and boundaries[earlier].clock > self.last.clock:
                self.expect_nothing_missed(earlier, boundaries[earlier])


class RankedViewer(Viewer):
    kind = "ranked"

    def apply_matches(self, frame: Json, world: World, matches: Rows) -> None:
        before = [] if frame.get("reset") else list(self.held)
        sequence = frame["order"] or ([] if len(frame["removed"]) == len(before) else before)
        expect_sequence(world, matches, self.asked, sequence)
        assert frame["order"] == (sequence if frame.get("first") or sequence != before else []), before
        assert not frame["groups"]
        self.expect_a_reason(frame)
        self.apply_rows(frame, world, {entity: matches[entity] for entity in sequence})
        seen.update({"new orders": bool(frame["order"]), "kept orders": bool(frame["changed"] and not frame["order"])})


class AggregateViewer(Viewer):
    kind = "aggregate"
    groups: Groups = {}  # Replaced by each frame, never changed.

    def apply_matches(self, frame: Json, world: World, matches: Rows) -> None:
        before = {} if frame.get("reset") else self.groups
        told = {tuple(group["key"]): group["values"] for group in frame["groups"]}
        assert len(told) == len(frame["groups"]), "a group stands twice"
        assert all(values != before.get(key) for key, values in told.items()), "a group came again as it was"
        assert not any(frame[key] for key in ("added", "changed", "removed", "despawned", "order"))
        self.expect_a_reason(frame)
        self.groups = {key: values for key, values in {**before, **told}.items() if values is not None}
        aggregate = self.asked["aggregate"]
        expect_groups(self.groups, groups(world, matches, aggregate), aggregate, self.options.get("decimals"))
        seen["groups that went"] += list(told.values()).count(None)
        seen["sums after 1e30"] += sum(
            function[0] == "sum" and before[key][name] == 1e30 != values[name]
            for key, values in told.items() if values and key in before
            for name, function in aggregate["values"].items())


def viewer_for(asked: Json, worded: Json, options: Json, next_event: int | None = None) -> Viewer:
    kind = AggregateViewer if "aggregate" in asked else RankedViewer if "limit" in asked else Viewer
    return kind(asked, worded, options, next_event)
