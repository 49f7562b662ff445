"""One stream's client, which holds each frame against the model."""

from model import slot_component


def rows_of(items, columns):
    if not columns:
        return [(item["entity"], item["data"]) for item in items]

    def cell(column, index):
        if isinstance(column, dict):
            return {field: values[index] for field, values in column.items()}
        return column and column[index]

    return [(entity, {slot: cell(column, index) for slot, column in group["data"].items()})
            for group in items for index, entity in enumerate(group["entities"])]


class Viewer:
    def __init__(self, query, options, next_event):
        self.query, self.options = query, options
        window = options.get("window", float("inf"))
        self.least_window, self.most_window = (4, 1024) if window == "auto" else (window, window)
        self.next_event, self.may_lose = next_event, False  # None after a loss of unknown size.
        self.tick, self.may_reset_until = 0, -1
        self.held, self.resources, self.cursor = {}, {}, None
        self.seen = None  # The model as of the last frame.
        self.filters = {key: query[key] for key in ("added", "changed") if key in query}

    def start(self, world):
        self.first, self.parts, self.moves, self.stream = world.copy(), [], [], None

    def query_at(self, tick):
        query = {key: value for key, value in self.query.items() if key not in self.filters}
        query["with"] = sum(self.filters.values(), query.get("with", []))
        for since, region in self.moves:
            query["within"] = region if since <= tick else query["within"]
        return query

    def take_part(self, part, boundaries):
        """The frame, if that was its last part."""
        self.parts.append(part)
        assert part["tick"] == self.parts[0]["tick"] and ("cursor" in part) != ("more" in part)
        if "more" in part:
            return None
        parts, self.parts = self.parts, []
        assert not any("reset" in each for each in parts[1:])
        frame = {**parts[0], "cursor": part["cursor"], "parts": len(parts), "resources": {}}
        for key in ("added", "changed", "removed", "despawned", "events"):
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

    def hear(self, frame):
        if "events_lost" in frame:
            assert self.may_lose, "events were lost without need"
            self.next_event = None
        for event in frame["events"]:
            assert self.next_event in (event["data"], None), "an event is missing, or came twice"
            self.next_event = event["data"] + 1

    def difference(self, world, rows):
        """Which slots each entity that is still there must bring, and which it may."""
        select, since = self.query["select"], self.seen.clock
        for entity in rows.keys() & self.held.keys():
            old, new, must, may = self.held[entity], rows[entity], set(), set()
            for slot in {*old, *new}:
                component = slot if select == "*" else slot_component(select[slot])
                written = world.happened(world.written, entity, component, since)
                if old.get(slot) != new.get(slot) or (written and new.get(slot) is not None):
                    must.add(slot)
                if not component:
                    may.add(slot)
            yield entity, must, must | may

    def passes_filters(self, world, entity):
        logs = {"added": world.gained, "changed": world.written}
        return all(world.happened(logs[key], entity, name, self.seen.clock)
                   for key, names in self.filters.items() for name in names)

    def apply(self, frame, world):
        rows = world.rows(self.query_at(frame["tick"]))
        added, changed = dict(frame["added"]), dict(frame["changed"])
        named = [entity for entity, _ in frame["added"] + frame["changed"]] + frame["removed"]
        assert len(named) == len(set(named)), "an entity stands twice"
        if frame.get("reset"):
            self.held = {}
        assert set(frame["removed"]) == self.held.keys() - rows.keys()
        assert set(frame["despawned"]) == set(frame["removed"]) - world.entities.keys()

        def shown(entity):
            return frame.get("reset") or self.passes_filters(world, entity)

        assert added == {entity: rows[entity] for entity in rows.keys() - self.held.keys()
                         if shown(entity)}
        assert changed.keys() <= rows.keys() & self.held.keys()
        for entity, must, may in self.difference(world, rows) if self.held else ():
            brought = changed.get(entity, {})
            assert all(rows[entity].get(slot) == value for slot, value in brought.items())
            if not self.filters:
                assert must <= brought.keys() <= may, (entity, must, brought)
            elif shown(entity) and (must or brought):
                assert brought.keys() >= rows[entity].keys()
            else:
                assert not brought
        if "resources" in self.options:
            self.resources.update(frame["resources"])
            assert self.resources == {"Health": world.resources.get("Health")}
        self.held, self.seen, self.cursor = rows, world, frame["cursor"]

    def expect_nothing_missed(self, tick, world):
        """For a stream that had room at this boundary: no frame means that nothing happened."""
        if self.seen is not world:
            empty = {key: [] for key in ("added", "changed", "removed", "despawned")}
            self.apply({**empty, "tick": tick, "cursor": self.cursor, "resources": {}}, world)

    def expect_no_tick_merged(self, tick, boundaries):
        """For a lossless stream that is about to take the frame of that tick."""
        for earlier in range(self.tick + 1, tick):
            if earlier % self.options.get("every", 1) == 0 and boundaries[earlier].clock > self.seen.clock:
                self.expect_nothing_missed(earlier, boundaries[earlier])
