"""Lua systems."""

import re

from case import ROOT, Case, at
from test_values import EVERYTHING
from wire import Mirror, eventually

MOVE = 'local q = query "mut Position"\nfunction tick() for _, p in q:each() do p.x = p.x + %d end end'


class Scripts(Case):
    def setUp(self):
        super().setUp()
        self.w = self.world("--max-script-memory", "8M", "--data", "data")

    def load(self, source, name="s"):
        self.w.call("system.load", name=name, source=source)

    def errors(self):
        return {each["name"]: each["error"] for each in self.w.call("system.list")["systems"]}

    def test_the_manuals_example_runs(self):
        self.load(re.search("```lua\n(.*?)```", (ROOT / "docs/systems.md").read_text(), re.S)[1])
        self.w.call("event.emit", name="fire", data={"speed": 1500})
        self.w.step(2)
        self.assertEqual(self.w.rows("Position"), {1: {"Position": at(100)}})
        self.w.step()
        self.assertEqual((self.w.rows(), self.w.call("resource.get", name="Shots")), ({}, {"value": 1}))

    def test_only_what_it_writes_counts_as_changed(self):
        hurt = self.w.spawn(Position={}, Health=1)
        self.w.spawn(Position={}, Health=9)
        mirror = Mirror(self.connect(), "Position, Health")
        self.load("""local q = query "mut Position, mut Health"
            function tick() for _, p, health in q:each() do
              if health.value + p.x < 5 then health.value = 1 end
            end end""")
        self.w.step()
        self.assertEqual(mirror.next()["changed"], [{"entity": hurt, "data": {"Health": 1}}])

    def test_it_spawns_and_despawns_while_iterating(self):
        self.w.call("batch.spawn", count=4, columns={"Health": [1, 2, 3, 4]})
        self.load("""for entity, health in query("Health"):each() do
              spawn { Health = health.value * 10 }
              if entity == 1 then despawn(2) remove(3, "Health") end
              assert(despawn(entity) and not despawn(entity))
            end""")
        self.assertEqual(sorted(row["Health"] for row in self.w.rows("Health").values()), [10, 40])

    def test_every_type_is_read_and_written(self):
        self.w.call("component.define", **EVERYTHING)
        self.w.spawn(All={"u64": str(2 ** 64 - 1), "json": {"a": [1, 2.5, "\0"]}})
        self.load("""local all = get(1, "All")
            assert(all.u64 == "18446744073709551615" and all.entity == nil and all.mood == "idle")
            assert(all.json.a[3] == "\\0" and #all.list == 2 and all.list[3] == nil)
            all.bool, all.i8, all.u16, all.u32 = not all.bool, -128, 65535, 4e9
            all.i64, all.u64, all.f32, all.f64 = math.mininteger, math.maxinteger, 1 / 0, 0.1
            all.string, all.mood, all.entity = all.string .. "é", "run", 1
            all.json, all.list[2] = { all.json.a[2], { b = true }, all.list }, 7
            spawn { All = all }""")
        expected = {"bool": True, "i8": -128, "u16": 65535, "u32": 4000000000, "i64": str(-2 ** 63),
                    "u64": str(2 ** 63 - 1), "f32": "Infinity", "f64": 0.1, "string": "é",
                    "mood": "run", "entity": 1, "json": [2.5, {"b": True}, [0, 7]], "list": [0, 7]}
        self.assertEqual(self.w.rows(), {1: {"All": expected}, 2: {"All": expected}})

    def test_empty_lists_stay_lists_and_pairs_goes_over_fields(self):
        self.w.call("component.define", name="Doc", fields={"json": "json"})
        self.w.spawn(Doc={"json": {"list": [], "object": {}}}, Position=at(1, 2), Health=3)
        self.load("""local spec = { select = { "Position", "Health" },
              within = { component = "Position", axes = { "y", "x" }, center = { 2, 1 }, radius = 0 } }
            for entity, position, health in query(spec):each() do
              local doc = get(entity, "Doc")
              local copy = doc.json
              copy.made = list()
              for _, value in ipairs { position, health } do
                for name, field in pairs(value) do copy[name] = field end
              end
              doc.json = copy
            end""")
        self.assertEqual(self.w.get(1)["Doc"]["json"],
                         {"list": [], "object": {}, "made": [], "x": 1, "y": 2, "value": 3})

    def test_relations_joins_and_nearness(self):
        self.load("""local ship = spawn { Name = "ship", Position = { x = 3, y = 4 } }
            local crew = spawn { Position = {}, Frozen = true }
            spawn { Position = { x = 3, y = 9.5 } }
            link(crew, "ChildOf", "ship") link(crew, "Likes", ship) link(crew, "Likes", crew)
            unlink(crew, "Likes", ship)
            assert(get(crew, "Likes").value[1] == crew and get(crew, "ChildOf").value == find "ship")
            assert(get(crew, "Frozen") == true and get(ship, "Frozen") == nil and not find(99))
            get(crew, "Likes").value = {}
            local near = {}
            for entity in query("+Position"):near(get(ship, "Position"), 5) do near[#near + 1] = entity end
            local q = query "mut Position, ?Frozen, ?Note, ChildOf -> (Position, Name)"
            for entity, position, frozen, note, parents in q:each() do
              position.x = parents[1].Position.x + parents[1].entity
              set(entity, { Note = ("%s %s %s %d %d"):format(parents[1].Name.value, frozen, note,
                                                             q:count(), #near) })
            end""")
        self.assertEqual(self.w.get(2), {"Position": at(4), "Frozen": True, "ChildOf": 1,
                                         "Note": "ship true nil 1 2"})

    def test_it_hears_events_once_and_answers_a_player(self):
        avatar = self.w.spawn()
        token = self.w.call("auth.issue", entity=avatar, emit=["ask"], listen=["told"])["token"]
        mirror = Mirror(self.connect(token), events=["told"])
        self.load('on("ask", function(data, from) emit("told", data + 1, { from }) emit("told", 0, {}) end)')
        mirror.client.call("event.emit", name="ask", data=41)
        self.w.step(3)
        mirror.drain()
        self.assertEqual(mirror.events, [{"name": "told", "data": 42, "tick": 1, "from": None}])

    def test_misuse_is_named_with_its_line(self):
        self.w.spawn(Position={}, Health=1)
        for line, saying in {
                "get(1, 'Position').z = 1": 'has no field "z"', "local _ = get(1, 'Health').hp": ".value",
                "get(1, 'Health').value = 0.5": "Health: i32 holds whole numbers",
                "get(1, 'Health').value = 1 << 31": "i32 holds", "get(1, 'Helth')": "did you mean",
                "get(1, 'Position').x = '1'": "Position.x: expected a number",
                "spawn { Position = { x = 1e39 } }": "Position.x: 1e39 is too large",
                "for _, p in query('Position'):each() do p.x = 1 end": "read-only",
                "local p = get(1, 'Position') despawn(1) print(p.x)": "was despawned",
                "local p = get(1, 'Position') remove(1, 'Position') p.x = 1": "no longer has",
                "local t = {} t.t = t emit('a', t)": "holds itself", "emit('a', print)": "not data",
                "emit('a', { 1, a = 2 })": "string keys", "spawn { Note = '\\255' }": "not UTF-8",
                "emit('_connected')": "daemon's own", "query '*'": "cannot select *",
                "define { name = 'A', world = 'other' }": "its own world", "error()": "type nil",
                "local _ = get(1, 'Health') < 3": "use its .value", "local _ = get(1, 'Health') + 1": "use its .value",
                "print('hp ' .. get(1, 'Health'))": "use its .value", "math.abs(get(1, 'Health'))": "use its .value",
                "get(nil, 'Health')": "an entity's id or name expected, got nil",
                "emit('a', {}, 1)": "to: expected a list", "set(1, 'Health', 5)": "components: expected an object",
                "define { name = 'A', fields = { x = 'number' } }": "fields.x: ",
                "worldd.procedure('p', { 'n' }, print)": 'such as { count = "u32" }',
                "setmetatable({}, { __gc = print })": "__gc", "x = = 1": "unexpected symbol"}.items():
            with self.subTest(line), self.refused("InvalidParams", saying, path="source"):
                try:
                    self.load("set(1, { Health = 2 })\n" + line)
                except Exception as error:
                    self.assertRegex(error.message, "^s:2: ")
                    raise
        self.assertEqual((self.w.rows(), self.errors()), ({1: {"Position": at(0), "Health": 1}}, {}))

    def test_a_declaration_in_a_tick_is_told_where_it_belongs(self):
        for call in ("query('Health')", "on('a', print)", "worldd.procedure('p', {}, print)", "worldd.admit(print)",
                     "worldd.input({})", "worldd.rewind('Health', 1)"):
            self.load(f"function tick() {call} end")
            self.w.step()
            self.assertIn(f"s:1: call {call.partition('(')[0]} at the script's top level", self.errors()["s"])

    def test_it_has_no_way_out(self):
        self.load("""for _, name in ipairs { "io", "os", "require", "package", "debug", "load",
                "loadfile", "dofile", "coroutine", "xpcall", "collectgarbage" } do
              assert(_G[name] == nil, name)
            end
            assert(not string.dump and not getmetatable(query "Health"))
            assert(not getmetatable(resource "Health"))""")
        with self.refused("InvalidParams", "binary chunk"):
            self.load("\x1bLua")

    def test_an_error_undoes_its_tick_and_stops_that_system_alone(self):
        entity = self.w.spawn(Position={})
        self.load("""function tick(_, number)
              get(1, "Position").y = number
              if number == 2 then spawn() emit("half") error("boom") end
            end""", "bad")
        self.load(MOVE % 1, "good")
        listener = Mirror(self.connect(), events=["half"])
        self.w.step(3)
        self.assertEqual((self.w.rows(), listener.drain()), ({entity: {"Position": at(3, 1)}}, []))
        self.assertEqual(self.errors(), {"bad": "bad:3: boom", "good": None})
        self.assertIn('"bad" in world "main" stopped: bad:3: boom', self.daemon.log())

    def test_no_loop_outlasts_its_time(self):
        self.w = self.world("--max-script-ms", 50)
        self.w.spawn(Position={})
        for loop in ["while true do end", "while true do pcall(function() while true do end end) end",
                     "('a'):rep(99):find(('a*'):rep(40) .. 'b')", "table.move({}, 1, 1 << 60, 2)",
                     "while true do pcall(string.find, ('a'):rep(99), ('a*'):rep(40) .. 'b') end",
                     "while true do despawn(spawn()) end",
                     "local _ <close> = setmetatable({}, { __close = function() repeat until false end }) error()"]:
            self.load(f"function tick()\nget(1, 'Position').x = 1;\n{loop}\nend")
            self.w.step()
            self.assertRegex(self.errors()["s"], "^s:3: it ran for more than 50 ms", loop)
        self.assertEqual(self.w.rows(), {1: {"Position": at(0)}})

    def test_no_script_outgrows_its_memory_but_garbage_is_free(self):
        self.w = self.world("--max-script-memory", "4M", "--max-script-ms", 60000)
        self.w.call("batch.spawn", count=2, components={"Health": 0})
        for loop in ["local t = {} for i = 1, 1e12 do t[i] = { i } end", "local _ = ('a'):rep(1e9)",
                     "local t = {} for i = 1, 2e4 do t['k' .. i] = t end emit('a', t)",
                     "local s = 'a' while true do pcall(function() s = s .. s end) end",
                     "while true do get(1, 'Health').value = 1 get(2, 'Health').value = 1 end"]:
            with self.refused("LimitExceeded", "s:1: it needs more than 4194304 bytes"):
                self.load(loop)
        self.load("for i = 1, 200 do local _ = ('a'):rep(200000) .. i end")

    def test_a_weak_table_may_lose_entries_while_it_is_read(self):
        listener = Mirror(self.connect(), events=["weak"])
        # Reading the first entry makes enough garbage for the others to be collected.
        self.load("""local weak, large = setmetatable({}, { __mode = "v" }), { [("a"):rep(1e5)] = 0 }
            local first = { large, large, large, large, large, large, large, large, large, large }
            for number = 10, 99 do weak[number .. ("k"):rep(99)] = {} end
            weak["0"] = first
            emit("weak", weak)""")
        self.w.step()
        data = listener.next()["events"][0]["data"]
        self.assertEqual(len(data.pop("0")), 10)
        self.assertLessEqual(set(data), {f"{number}{'k' * 99}" for number in range(10, 100)})

    def test_its_queries_and_references_outlive_a_migration(self):
        entity = self.w.spawn(Position=at(1, 5))
        self.load("local kept = get(1, 'Position')\n" + (MOVE % 1).replace("+ 1", "+ kept.y"))
        self.w.call("component.alter", name="Position", add={"label": "string"})
        self.w.step()
        self.assertEqual(self.w.get(entity)["Position"], {"x": 6, "y": 5, "label": ""})
        self.w.call("component.drop", name="Position")
        self.w.call("component.define", name="Heir", fields={"x": "f32", "y": "f32"})
        self.w.step()
        self.assertEqual(self.errors(), {"s": 's: the component "Position", which it uses, was dropped'})

    def test_a_script_from_the_wire_and_what_it_writes_are_stored(self):
        entity = self.w.spawn(Position={})
        self.load(MOVE % 100, "removed")
        self.load(MOVE % 1)
        self.w.call("system.remove", name="removed")
        self.w.step()
        self.daemon.kill()
        self.w = self.world("--data", "data")
        self.w.step()
        self.assertEqual((self.w.get(entity), self.errors()), ({"Position": at(2)}, {"s": None}))

    def test_an_edit_just_after_the_start_is_not_missed(self):
        for _ in range(5):
            daemon = self.start("--script", self.write("rules.lua", "function tick() end"))
            self.write("rules.lua", "function tick(dt) end")
            eventually(lambda: "reloaded rules.lua" in daemon.log())
            daemon.stop()

    def test_a_file_reloads_and_a_broken_one_leaves_the_old_running(self):
        def save(text):
            self.write("draft", text)
            (self.folder / "draft").rename(self.folder / "my rules.lua")

        def stride():
            before = self.w.get(1)["Position"]["x"]
            self.w.step()
            return self.w.get(1)["Position"]["x"] - before

        save(("define { name = 'Position', fields = { x = 'f32', y = 'f32' } }\r\n" +
              MOVE % 1).encode("utf-8-sig"))
        self.w = self.world("--script", "my rules.lua")
        self.w.spawn(Position={})
        mirror = Mirror(self.connect(), "Position")
        save("function tick(\n")
        self.assertIn("my_rules:2:", eventually(lambda: self.errors()["my_rules"]))
        self.assertEqual(stride(), 1)
        save(MOVE % 10)
        eventually(lambda: stride() == 10)
        mirror.drain()
        self.assertEqual((mirror.rows, mirror.resets), (self.w.rows(), 1))
        self.assertEqual(self.errors(), {"my_rules": None})
        with self.refused("NameTaken"):
            self.load("", "my_rules")
        self.assertIn("bad:1: oh", self.fail_to_start("--script", self.write("bad.lua", "error 'oh'")))
