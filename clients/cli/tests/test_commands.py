import json
import os
import re
import subprocess

from harness import PATIENCE_S, Case, Reader


class Commands(Case):
    def test_definitions_are_listed_as_they_were_typed(self):
        self.ctl("define", "Unit", "hp:i32=100", "mood:idle,run=run", "tag:string=a:b")
        self.ctl("define", "Column", "kind:f32,f64", "shift:09:00,17:00", "only:one,")
        self.ctl("define", "Speed", "f32=0.1")
        self.ctl("define", "Owner", "--cascade")
        self.ctl("define", '{"name": "Hidden"}')
        self.assertEqual(self.ctl("components").splitlines()[-5:], [
            "Unit      record    hp:i32=100 mood:idle,run=run tag:string=a:b",
            "Column    record    kind:f32,f64 shift:09:00,17:00 only:one,",
            "Speed     value     f32=0.1",
            "Owner     relation  cascade",
            "Hidden    marker"])

    def test_values_are_read_by_their_type(self):
        ship = int(self.ctl("spawn", "Name=42"))
        self.ctl("spawn", "Note=true", "Position.x=0.30000000000000004", "Frozen", 'ChildOf="42"',
                 "Stats.max_gold=9007199254740993", "Position.y=-Infinity", f"Likes={ship}")
        self.assertEqual(self.world()[1], {
            "Note": "true", "Position": {"x": 0.30000000000000004, "y": "-Infinity"},
            "Frozen": True, "ChildOf": ship, "Likes": [ship],
            "Stats": {"max_gold": "9007199254740993", "awake": False, "tint": [0, 0, 0],
                      "mood": "idle"}})
        self.assertIn(" 0.30000000000000004 ", self.ctl("query", "Position"))

    def test_a_word_that_is_nearly_a_number_is_text(self):
        self.ctl("define", "Box", "v:json")
        for word in "007", "1.", "-.5", "-0.5e1":
            self.ctl("spawn", f"Box.v={word}")
        self.assertEqual([data["Box"]["v"] for data in self.world()], ["007", "1.", "-.5", -5])
        self.assertIn("expected a number", self.ctl("spawn", "Health=007", status=1))

    def test_an_entity_is_set_shown_stripped_and_despawned(self):
        self.ctl("set", "hero", "--create", "Position.y=2", "Health=3")
        self.ctl("set", "hero", '{"Position": {"x": 1}}')
        self.ctl("remove", "hero", "Health")
        self.assertEqual(self.ctl("get", "hero", "Position", "Health"),
                         "entity      1\nPosition.x  1\nPosition.y  2\n")
        handle = re.search(r"#\S+", self.ctl("resolve", "hero"))[0]
        self.ctl("despawn", handle, "nobody", status=1)
        self.assertEqual(self.ctl("despawn", handle), "despawned 1 entity\n")
        self.assertEqual(self.ctl("count"), "0\n")

    def test_a_dry_run_counts_what_would_go_and_leaves_it(self):
        self.spawn(Name="ship")
        self.spawn(Name="deck", ChildOf="ship")
        self.spawn(ChildOf="deck")
        self.assertEqual(self.ctl("despawn", "ship", "--dry-run"), "would despawn 3 entities\n")
        self.assertEqual(self.ctl("despawn", "--query", "Name", "--dry-run"), "would despawn 3 entities\n")
        self.assertEqual(self.ctl("count"), "3\n")

    def test_info_and_top_say_whose_each_stream_is(self):
        self.start("--token", "open-sesame")
        self.env["WORLDD_TOKEN"] = "open-sesame"
        player = self.call("auth.issue", entity=self.spawn(), read=["Name"])["token"]
        watch = self.launch(self.command("watch", "Name", "--token", player), stdout=subprocess.PIPE)
        Reader(watch.stdout.fileno()).until("tick 0")
        for words in ["info"], ["top", "--samples", 1]:
            self.assertRegex(self.ctl(*words), r"connection +peer +role +entity +stream .*\n"
                                               r" +\d+ +127.0.0.1:\d+ +player +1 +1 ")

    def test_wrong_usage_is_named_and_changes_nothing(self):
        self.spawn(Name="hero")
        for words, cause in [
            (["qeury"], 'did you mean "query"'), (["get"], "usage: worldctl get ENTITY"),
            (["query", "--limt=1"], "no option --limt"), (["query", "--limit"], "--limit needs N"),
            (["step", "-1"], "whole number"), (["despawn", "--query", ""], "query is empty"),
            (["spawn", "Health"], "needs a value"), (["spawn", "Health=1", "Health=2"], "twice"),
            (["spawn", "Position={}", "Position.x=1"], "both whole"),
            (["spawn", 'Position={"x": 1}, "Frozen": {}'], "as JSON"),
            (["call", "world.step", "[]"], "JSON object"),
            (["system"], "usage: worldctl system list | load FILE"),
            (["system", "lod", "a.lua"], 'did you mean "system load"'),
            (["system", "load", "-"], "needs a NAME"), (["emit", "boom", "{x: 1}"], "as JSON"),
            (["watch", "--events", "a,,b"], "names between commas"),
            (["define", "Size", "x:f32,", "y:f32"], "comma after a type"),
            (["define", "Size", "x:u8[3],y:f32"], "comma after a type"),
            (["export"], '"query" with --csv'), (["drop", "main"], '"call world.drop"'),
        ]:
            self.assertIn(cause, self.ctl(*words, status=2))
        self.assertEqual(self.world(), [{"Name": "hero"}])

    def test_tables_align_wide_text_and_escape_control_characters(self):
        self.spawn(Name="雪山", Health=5)
        self.spawn(Name="\x1b[2J\n\x9b", Health=-120)
        self.assertEqual(self.ctl("query", "Name, Health", "--order", "Health:desc").splitlines(), [
            "entity  Name             Health",
            "     1  雪山                  5",
            r"     2  \x1b[2J\n\u009b    -120"])
        self.assertNotIn("\x9b", self.ctl("--json", "query"))
        self.assertNotIn("\x1b", self.ctl("get", "\x1b[2Jnobody", status=1))

    def test_u0000_in_json_is_shown_and_passed_on_by_every_command(self):
        value, text = {"k\0ey": "a\0b \\u0000"}, r'{"k\u0000ey":"a\u0000b \\u0000"}'
        self.call("component.define", name="Box", fields={
            "tree": {"type": "json", "default": value}, "leaf": "json"})
        self.ctl("spawn", r'Box.leaf="c\u0000d"')
        self.assertIn(text, self.ctl("components"))
        self.assertIn(r"Box.leaf  c\u0000d", self.ctl("get", 1))
        for words in (["get", 1], ["resolve", 1, "Box"], ["query"], ["watch", "--frames", 1], ["dump"],
                      ["call", "entity.get", '{"entity": 1}']):
            self.assertIn(text, self.ctl(*words), words)
        self.ctl("import", "-", "--ignore", "entity", stdin=self.ctl("query", "--csv"))
        self.assertEqual(self.world(), [{"Box": {"tree": value, "leaf": "c\0d"}}] * 2)

        watch = self.launch(self.command("watch", "--events", "box"), stdout=subprocess.PIPE)
        output = Reader(watch.stdout.fileno())
        output.until("tick 0")
        self.ctl("emit", "box", text)
        self.ctl("step")
        output.until(f"! box  {text}\n")
        self.server = self.mock({"server.ping": {}, "world.list": {"worlds": [{"name": "a\0b"}]}})
        self.assertIn(r"a\u0000b", self.ctl("worlds"))

    def test_joined_rows_take_a_line_each(self):
        self.spawn(Name="a", Health=1)
        self.spawn(Name="b")
        self.spawn(Name="fan", Likes=["a", "b"])
        self.assertEqual(self.ctl("query", "Name, Likes -> (Name, ?Health)").splitlines(), [
            "entity  Name  Likes  Likes.Name  Likes.Health",
            "     3  fan       1  a                      1",
            "                  2  b"])

    def test_a_caret_marks_a_query_error(self):
        for command in ["query", "count", "watch"]:
            lines = self.ctl(command, 'Name == "雪", Positon', status=1).splitlines()
            self.assertEqual(lines[1:], ['  Name == "雪", Positon', " " * 16 + "^"])

    def test_the_tree_shows_children_under_their_parents(self):
        self.spawn(Name="ship")
        self.spawn(Name="deck", ChildOf="ship")
        self.spawn(ChildOf="deck")
        self.spawn(Name="mast", ChildOf="ship")
        self.assertEqual(self.ctl("tree"), "ship (1)\n├─ deck (2)\n│  └─ (3)\n└─ mast (4)\n")
        self.assertEqual(self.ctl("tree", "ship", "--depth", 1),
                         "ship (1)\n├─ deck (2) +1\n└─ mast (4)\n")
        self.assertEqual(json.loads(self.ctl("--json", "tree", "deck"))["nodes"], [
            {"entity": 2, "depth": 0, "name": "deck"}, {"entity": 3, "depth": 1, "parent": 2}])

    def test_the_tree_ends_in_a_loop_and_in_a_long_chain(self):
        self.spawn(Name="a")
        self.spawn(Name="b", Likes=["a"])
        self.ctl("set", "a", "Likes=b")
        self.assertEqual(self.ctl("tree", "--relation", "Likes"),
                         "b (2)\n└─ a (1)\n   └─ b (2) +1\n")
        chain = [{"entity": n, "components": {"ChildOf": n - 1} if n > 1 else {}}
                 for n in range(1, 3001)]
        self.ctl("load", "-", stdin=json.dumps({"entities": chain}))
        self.assertIn("[depth 2999]", self.ctl("tree").splitlines()[-1])

    def test_watch_tells_changes_and_outlives_a_restart(self):
        self.spawn(Health=1)
        watch = self.launch(self.command("watch", "Health", "--frames", 3), stdout=subprocess.PIPE,
                            stderr=subprocess.STDOUT)
        output = Reader(watch.stdout.fileno())
        output.until("tick 0  1 added, 0 changed, 0 removed\n+ 1  Health=1\n")
        self.ctl("set", 1, "Health=2")
        self.assertEqual(self.ctl("step"), "tick 1\n")
        output.until("~ 1  Health=2\n")
        self.daemon.kill()
        self.daemon.wait()
        output.until("trying again")
        seed = self.write("seed.json", '{"components": [{"name": "Health", "type": "i32"}]}')
        self.start("--load", seed, listen=self.server)
        output.until("- 1  Health=2\n")
        self.assertEqual(watch.wait(PATIENCE_S), 0)

    def test_watch_in_json_prints_every_part_of_a_frame(self):
        self.call("batch.spawn", count=5000, components={"Health": 1})
        parts = list(map(json.loads, self.ctl("--json", "watch", "--frames", 1).splitlines()))
        self.assertGreater(len(parts), 1)
        self.assertEqual(sum(len(part.get("added", [])) for part in parts), 5000)

    def test_a_token_comes_from_the_option_or_the_environment(self):
        self.start("--token", "open-sesame")
        self.assertIn("WORLDD_TOKEN", self.ctl("worlds", status=1))
        self.env["WORLDD_TOKEN"] = "wrong-guess"
        self.assertNotIn("wrong-guess", self.ctl("worlds", status=1))
        self.assertIn("main", self.ctl("worlds", "--token", "open-sesame"))
        self.env["WORLDD_TOKEN"] = "open-sesame"
        self.assertIn("main", self.ctl("worlds"))

    def test_a_unix_socket_and_a_daemon_that_is_gone(self):
        self.start("--socket", "worldd.sock")
        self.server = "./worldd.sock"
        self.assertEqual(self.ctl("step", 2), "tick 2\n")
        self.daemon.kill()
        self.daemon.wait()
        self.assertIn("cannot connect to ./worldd.sock", self.ctl("worlds", status=3))

    def test_info_shows_a_replicas_role_and_lag(self):
        self.assertNotIn("role", self.ctl("info"))
        replication = {"role": "replica", "connected": True, "lag_ms": 12.25}
        self.server = self.mock({"server.ping": {}, "world.info": {"name": "main"},
                                 "server.info": {"replication": replication}})
        self.assertEqual(self.ctl("info").splitlines(),
                         ["name               main", "role               replica", "lag                12 ms"])
        replication["connected"] = False
        self.assertIn("role               replica, not connected\n", self.ctl("info"))
        self.assertEqual(json.loads(self.ctl("--json", "info")),
                         {"name": "main", "replication": replication})

    def test_the_sdl2_example_follows_the_world(self):
        self.spawn(Position={"x": 1})
        self.spawn(Position={"y": 2})
        self.env.update(SDL_VIDEODRIVER="dummy", SDL_RENDER_DRIVER="software",
                        SDL_FRAMEBUFFER_ACCELERATION="0")
        program = os.path.abspath(os.environ.get("WINDOW", "build/c-client/window"))
        window = self.launch([program, self.server], stdout=subprocess.PIPE)
        output = Reader(window.stdout.fileno())
        output.until("2 entities\n")
        self.empty_world()
        self.ctl("step")
        output.until("0 entities\n")
        window.terminate()
        self.assertEqual(window.wait(PATIENCE_S), 0)
