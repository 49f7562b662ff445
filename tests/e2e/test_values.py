"""Definitions and values, on the way in and out."""

import itertools

from case import Case, at
from wire import Mirror

TYPES = {"bool": False, "i8": 0, "u16": 0, "u32": 0, "i64": "0", "u64": "0", "f32": 0, "f64": 0,
         "string": "", "json": None, "entity": None}
EVERYTHING = {"name": "All", "fields": {**{name: name for name in TYPES}, "list": "u8[2]",
                                        "mood": {"type": "enum", "values": ["idle", "run"]}}}


class Values(Case):
    def setUp(self):
        super().setUp()
        self.w = self.world()
        self.w.call("component.define", **EVERYTHING)

    def test_fields_left_out_take_their_defaults(self):
        self.assertEqual(self.w.get(self.w.spawn(All={}))["All"],
                         {**TYPES, "list": [0, 0], "mood": "idle"})

    def test_fields_may_come_in_any_order(self):
        for fields in itertools.permutations({"i8": 1, "u16": 2, "string": "a", "mood": "run"}.items()):
            given, entity = dict(fields), self.w.spawn(All={})
            self.w.set(entity, All=given)
            columns = {"All": {name: [value] for name, value in fields}}
            for each in entity, *self.w.call("batch.spawn", count=1, columns=columns)["entities"]:
                self.assertEqual(self.w.get(each)["All"], {**TYPES, "list": [0, 0], **given})

    def test_values_come_back_exactly(self):
        for field, given, kept in [
                ("i8", -128, -128), ("u32", 4294967295.0, 4294967295), ("u64", 7, "7"),
                ("i64", "-9223372036854775808", ...), ("u64", "18446744073709551615", ...),
                ("f32", 0.1, ...), ("f32", 16777217, 16777216), ("f32", "NaN", ...),
                ("f64", 0.1 + 0.2, ...), ("f64", 5e-324, ...), ("f64", "-Infinity", ...),
                ("string", '"\\\n\x7fé😀', ...), ("json", {"a": [1.5, None, "\0"]}, ...),
                ("mood", "run", ...), ("list", [255, 1], ...)]:
            entity = self.w.spawn(All={field: given})
            self.assertEqual(self.w.get(entity)["All"][field], given if kept is ... else kept)

    def test_a_value_that_does_not_fit_is_refused_by_its_path(self):
        for field, given in [("i8", 128), ("u16", -1), ("u32", 1.5), ("i64", 2 ** 53), ("bool", 1),
                             ("u64", "18446744073709551616"), ("u64", "-1"), ("f32", 1e39),
                             ("f64", "1"), ("string", "a\0b"), ("mood", "walk"), ("list", [1])]:
            with self.refused("InvalidValue", path=f"components.All.{field}"):
                self.w.spawn(Health=1, All={field: given})
        self.assertEqual(self.w.rows(), {})

    def test_an_unknown_name_gets_the_nearest(self):
        self.w.spawn(Name="anna")
        for kind, saying, method, params in [
                ("UnknownComponent", "Position", "query.run", {"query": "Positon"}),
                ("InvalidValue", "mood", "entity.spawn", {"components": {"All": {"mod": 1}}}),
                ("InvalidQuery", "without", "query.run", {"query": {"withot": []}}),
                ("InvalidParams", "entity", "entity.get", {"entiy": 1}),
                ("MissingEntity", "anna", "entity.get", {"entity": "ana"}),
                ("UnknownWorld", "main", "world.info", {"world": "man"})]:
            with self.refused(kind, f'did you mean "{saying}"?'):
                self.w.call(method, **params)

    def test_a_repeated_key_is_refused(self):
        reply = self.w.send(b'{"jsonrpc":"2.0","id":1,"method":"entity.spawn","params":'
                            b'{"components":{"Health":1,"Health":2}}}\n').reply()
        self.assertEqual(reply["error"]["data"], {"kind": "InvalidParams",
                                                  "path": "components.Health"})

    def test_only_the_same_definition_may_come_again(self):
        self.w.call("component.define", name="Position", fields={"y": "f32", "x": {"type": "f32"}})
        with self.refused("SchemaConflict"):
            self.w.call("component.define", name="Position", fields={"x": "f64", "y": "f32"})
        for definition in [{"name": "_Own"}, {"name": "1st"}, {"name": "A", "type": "json"},
                           {"name": "A", "type": "string[2]"},
                           {"name": "A", "relation": {"many": True, "cascade": True}}]:
            with self.refused("InvalidParams"):
                self.w.call("component.define", **definition)

    def test_altering_migrates_values_and_ends_only_the_streams_that_name_it(self):
        entity = self.w.spawn(Position=at(1, 2), Health=3)
        named, other = Mirror(self.connect(), "Position"), Mirror(self.connect(), "Health")
        registered = self.w.call("query.register", query="Position")["query"]
        self.w.call("component.alter", name="Position", remove=["y"], rename={"x": "east"},
                    add={"label": {"type": "string", "default": "new"}})
        self.assertEqual(self.w.rows(registered), {entity: {"Position": {"east": 1, "label": "new"}}})
        with self.refused("SchemaConflict"):
            named.next()
        self.w.call("component.drop", name="Position")
        self.w.set(entity, Health=4)
        self.w.step()
        self.assertEqual(other.next()["changed"], [{"entity": entity, "data": {"Health": 4}}])
        self.assertEqual(self.w.get(entity), {"Health": 4})

    def test_a_dump_loads_into_another_world_whole_and_in_parts(self):
        ship = self.w.spawn(Name="ship", All={"json": [1], "u64": "9007199254740993"})
        self.w.spawn(Name="crew", ChildOf=ship, Likes=[ship], Note="é" * 900000)
        self.w.call("resource.set", name="Health", value=5)
        dump = self.w.call("world.dump")["data"]
        self.w.call("world.create", world="whole")
        self.w.call("world.load", world="whole", data=dump)
        self.w.call("world.create", world="parts")
        for part in range(9):
            piece = self.w.call("world.dump", part=part)
            self.w.call("world.load", world="parts", part=part, text=piece["text"],
                        more=piece["more"])
            if not piece["more"]:
                break
        self.assertEqual(part, 2)
        for world in "whole", "parts":
            self.assertEqual(self.w.call("world.dump", world=world)["data"], dump)

    def test_a_handle_is_of_one_entity_of_one_world(self):
        for _ in range(2):
            self.w.call("world.create", world="other")
            entity = self.w.call("entity.spawn", world="other")["entity"]
            handle = self.w.call("entity.resolve", world="other", entity=entity)["handle"]
            self.assertEqual(self.w.call("entity.get", world="other", entity=handle)["entity"], 1)
            self.w.call("world.drop", world="other")
        self.assertEqual(self.w.spawn(), 1)
        with self.refused("MissingEntity"):
            self.w.get(handle)
