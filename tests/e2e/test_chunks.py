"""Lua's loops by chunks."""

import re

from case import ROOT, Case, at
from test_values import EVERYTHING
from wire import Mirror

LOOP = """local q = query "%s"
function tick() for entities, a, b in q:chunks() do %s end end"""


class Chunks(Case):
    def setUp(self):
        super().setUp()
        self.w = self.world()

    def run_once(self, query, body):
        """The error, if there was one."""
        self.w.call("system.load", name="s", source=LOOP % (query, body))
        errors = self.w.call("world.step").get("errors")
        self.w.call("system.remove", name="s")
        return errors and errors[0]["message"]

    def fill(self, count, **components):
        return self.w.call("batch.spawn", count=count, columns={"Health": list(range(count))},
                           components=components)["entities"]

    def healths(self):
        return [row["Health"] for row in self.w.rows("Health").values()]

    def test_the_manuals_example_runs(self):
        self.w.call("component.define", name="Velocity", fields={"x": "f32"})
        self.w.call("batch.spawn", count=2, components={"Position": {}}, columns={"Velocity": {"x": [30, 6000]}})
        source = re.search("### Chunks.*?```lua\n(.*?)```", (ROOT / "docs/systems.md").read_text(), re.S)[1]
        self.w.call("system.load", name="s", source=source)
        self.w.step()
        self.assertEqual(self.w.rows("Position"), {1: {"Position": at(1)}})

    def test_exactly_the_items_that_differ_count_as_changes(self):
        entities = self.fill(700, Position={"y": "NaN"}) + self.fill(300, Position={}, Frozen=True)
        mirror = Mirror(self.connect(), "Position, Health")
        self.assertIsNone(self.run_once("mut Position, mut Health", """for i = 1, #entities do
            a.y[i], b.value[i] = a.y[i], b.value[i] + 0.0
            if b.value[i] % 7 < 2 then a.x[i] = entities[i] end end"""))
        self.assertEqual({row["entity"]: list(row["data"]) for row in mirror.next()["changed"]},
                         {entity: ["Position"] for entity, health in zip(entities, self.healths()) if health % 7 < 2})
        self.assertEqual(mirror.rows[8]["Position"], {"x": 8, "y": "NaN"})

    def test_an_error_undoes_the_chunks_before_it_with_their_marks(self):
        self.fill(1000, Position={})
        mirror, before = Mirror(self.connect(), "*"), self.w.rows()
        self.assertIn("Health: i32 holds whole numbers", self.run_once("mut Position, mut Health", """
            for i = 1, #entities do a.x[i], a.y[i], b.value[i] = 1, 2, entities[i] == 900 and 0.5 or 7 end"""))
        self.assertEqual((self.w.rows(), mirror.drain()), (before, []))

    def test_leaving_early_writes_the_chunk_and_a_caught_error_does_not(self):
        self.fill(300)
        for leave in "break", "return":
            self.run_once("mut Health", f"a.value[1] = a.value[1] + 5 {leave}")
        self.run_once("mut Health", "pcall(function() for _, c in q:chunks() do c.value[3] = 9 error('x') end end)")
        self.assertEqual([self.healths()[index] for index in (0, 2, 256)], [10, 2, 256])

    def test_entities_may_go_move_and_be_written_meanwhile(self):
        self.fill(300)
        self.assertIsNone(self.run_once("mut Health", """local values = a.value
            if entities[1] == 1 then
              despawn(1) despawn(300) remove(2, "Health") set(3, { Frozen = true }) set(299, { Frozen = true })
              get(4, "Health").value = 1000 spawn { Health = 2000 }
            end
            for i = 1, #entities do if entities[i] ~= 4 then values[i] = -values[i] end end"""))
        self.assertEqual(self.healths(), [-2, 1000, *range(-4, -299, -1), 2000])

    def test_every_type_has_an_array(self):
        self.w.call("component.define", **EVERYTHING)
        self.w.spawn(All={"u64": str(2 ** 64 - 1)}, Likes=[])
        self.w.spawn(All={}, Likes=[1])
        mirror = Mirror(self.connect(), "All")
        self.assertIsNone(self.run_once("mut All, mut Likes", """assert(#entities == 1 and b.value[1][1] == 1)
            a.string[1], a.mood[1], a.entity[1], a.bool[1], a.u64[1], a.i64[1] = "é", "run", 1, true, 5, 1 << 62
            a.json, a.list[1][2], b.value[1] = { { k = 1 } }, 7, { 2 }"""))
        written = {"string": "é", "mood": "run", "entity": 1, "bool": True, "u64": "5", "i64": str(2 ** 62),
                   "json": {"k": 1}}
        found = self.w.get(2)
        self.assertEqual((found["All"], found["All"]["list"][1], found["Likes"]), ({**found["All"], **written}, 7, [2]))
        mirror.next()
        self.run_once("mut All", "local _ = { a.u64, a.json, a.list, a.string, a.entity }")
        self.assertEqual(mirror.drain(), [])

    def test_an_optional_slot_is_there_for_a_whole_chunk_or_not(self):
        for components in {}, {"Position": {}}, {}:
            self.fill(2, **components)
        self.run_once("mut Health, ?Position", "for i in ipairs(entities) do a.value[i] = b and 1 or 0 end")
        self.assertEqual(self.healths(), [0, 0, 1, 1, 0, 0])

    def test_misuse_is_named(self):
        self.fill(300, Position={})
        for query, body, saying in [
                ("Health", "a.value[200] = -1", '"Health" is read-only here'),
                ("mut Position", "local _ = a.z", 'no field "z"'), ("mut Health", "local _ = a[1]", "use .value"),
                ("mut Health", "a.value[1] = '1'", "Health: "), ("mut Position", "a.x[1] = nil", "Position.x: "),
                ("mut Position", "a.x[1] = 1e39", "Position.x: "),
                ("mut Health", "a.value = 1", "must stay a plain array"),
                ("mut Position", "if kept then print(kept.y) end kept = a", "this chunk has ended"),
                ("Health, ChildOf -> (Position)", "", "use each")]:
            self.assertIn(saying, self.run_once(query, body))
        self.assertEqual(self.healths(), list(range(300)))
