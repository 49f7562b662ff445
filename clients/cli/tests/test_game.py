"""Events and systems."""

import json
import subprocess

from harness import PATIENCE_S, WORLDCTL, Case, Reader

MOVE = '''local q = query "mut Position"
function tick(dt) for e, p in q:each() do p.x = p.x + %s end end
'''


class Events(Case):
    def watch(self, *words):
        """A watch of two frames, the first of which has come."""
        process = self.launch(self.command("watch", "--frames", 2, *words), stdout=subprocess.PIPE,
                              bufsize=0)
        Reader(process.stdout.fileno()).until("\n")
        return process

    def second_frame(self, process):
        self.ctl("step")
        output = process.communicate(timeout=PATIENCE_S)[0]
        self.assertEqual(process.returncode, 0)
        return output.decode().splitlines()

    def test_watch_shows_the_events_that_it_names(self):
        watch = self.watch("--events", "chat,boom")
        self.spawn(Health=1)
        for words in [["chat", "hi \x1b[2J\x9b"], ["other"], ["boom", '{"x": 0.1}'], ["boom"]]:
            self.assertEqual(self.ctl("emit", *words), "")
        self.assertEqual(self.second_frame(watch), [
            "tick 1  3 events", r'! chat  "hi \u001b[2J\u009b"', '! boom  {"x":0.1}', "! boom"])

    def test_events_come_with_rows_and_say_which_player_sent_them(self):
        watch = self.watch("Health", "--events", "chat")
        token = self.call("auth.issue", entity=self.spawn(Health=1), emit=["chat"])["token"]
        self.ctl("--token", token, "emit", "chat", 7)
        self.assertEqual(self.second_frame(watch), [
            "tick 1  1 added, 0 changed, 0 removed, 1 event", "+ 1  Health=1", "! chat  from 1  7"])

    def test_an_event_for_some_players_reaches_only_them(self):
        token = self.call("auth.issue", entity=self.spawn(Name="ann"), listen=["chat"])["token"]
        self.spawn(Name="bob")
        watch = self.watch("--token", token, "--json", "--events", "chat")
        self.ctl("emit", "chat", "secret", "--to", "bob")
        self.ctl("emit", "chat", "open", "--to", "bob", "--to", "ann")
        line, = self.second_frame(watch)
        self.assertEqual([event["data"] for event in json.loads(line)["events"]], ["open"])


class Systems(Case):
    def x_after_a_step(self):
        self.ctl("step")
        return self.world()[0]["Position"]["x"]

    def test_a_script_is_loaded_replaced_and_removed(self):
        self.spawn(Position={})
        self.write("move.lua", (MOVE % 1).replace("\n", "\r\n").encode("utf-16"))
        self.ctl("system", "load", "./move.lua")
        self.assertEqual(self.x_after_a_step(), 1)
        self.ctl("system", "load", "-", "move", stdin=MOVE % 10)
        self.assertEqual(self.x_after_a_step(), 11)
        self.write("move.lua", MOVE % "+")
        self.assertIn("move:2:", self.ctl("system", "load", "move.lua", status=1))
        self.assertEqual(self.x_after_a_step(), 21)
        self.assertRegex(self.ctl("system", "list"),
                         r"^name +origin +state +last_ms +total_ms +error\n"
                         r"move +wire +running +[\d.]+ +[\d.]+\n$")
        self.ctl("system", "remove", "move")
        self.assertEqual(self.x_after_a_step(), 21)
        self.assertIn("move", self.ctl("system", "remove", "move", status=1))

    def test_a_stopped_system_shows_its_error_as_text(self):
        self.ctl("system", "load", self.write("bad.lua", 'function tick() error("\\27[2J") end'))
        self.ctl("step")
        self.assertRegex(self.ctl("system", "list"), r"bad +wire +stopped +[\d.]+ +[\d.]+  bad:1: \\x1b\[2J")

    def test_actions_and_the_names_of_systems_complete(self):
        self.ctl("system", "load", "-", "move", stdin=MOVE % 1)
        for words, answer in [(["l"], "words list load"), (["remove", "m"], "words move"),
                              (["load", ""], "files")]:
            output = subprocess.check_output(
                [WORLDCTL, "__complete", "--server", self.server, "system", *words],
                env=self.env, text=True)
            self.assertEqual(output.split(), answer.split())
