"""Procedures, time, deploys, and connections that the daemon ends."""

import json
import subprocess

from harness import PATIENCE_S, WORLDCTL, Case, Reader

RULES = r'''
worldd.procedure("hurt", { by = { type = "u8", default = 1 } }, function(args, from)
  local health = get(from, "Health")
  if health.value < args.by then worldd.refuse("too weak\27", { has = health.value, by = "\27" }) end
  health.value = health.value - args.by
  return health.value
end)
worldd.procedure("echo", { big = "i64", text = "string", who = "entity",
                           mood = { type = "enum", values = { "idle", "run" }, default = "idle" } },
                 function(args) return args end)
worldd.procedure("rest", {}, function() end)
worldd.on("boom", function() error("bang") end, { isolate = true })
'''


class Game(Case):
    def setUp(self):
        super().setUp()
        self.spawn(Name="ann", Health=10, Position={"x": 1})
        self.ctl("system", "load", self.write("rules.lua", RULES))

    def watch(self, *words):
        process = self.launch(self.command("watch", *words), stdout=subprocess.PIPE,
                              stderr=subprocess.STDOUT)
        output = Reader(process.stdout.fileno())
        output.until("+ 1")
        return process, output

    def test_procedures_are_listed_with_types_and_defaults(self):
        self.assertEqual(sorted(self.ctl("procedure", "list").splitlines()), [
            "echo  big:i64 mood:idle,run=idle text:string who:entity", "hurt  by:u8=1",
            "name  arguments", "rest"])

    def test_arguments_are_read_by_their_types(self):
        output = self.ctl("procedure", "call", "echo", "big=9007199254740993", "text=12", "who=ann")
        self.assertEqual(json.loads(output),
                         {"big": "9007199254740993", "text": "12", "who": 1, "mood": "idle"})
        self.assertEqual(self.ctl("procedure", "call", "hurt", '{"by": 3}', "--from", "ann"), "7\n")
        self.assertEqual(self.ctl("procedure", "call", "rest"), "")
        self.assertEqual(self.ctl("procedure", "call", "rest", "--json"), '{"value":null}\n')

    def test_mistakes_in_a_call_are_named(self):
        for words, status, message in [(["hurt", "3"], 2, 'expected ARG=VALUE, not "3"'),
                                       (["hurt", "by=1", "by=2"], 2, "by is given twice"),
                                       (["hurt", "--once="], 2, "--once needs a key"),
                                       (["hurt", "by=x"], 1, "(at args.by)"),
                                       (["hurd", "by=1"], 1, 'did you mean "hurt"?')]:
            self.assertIn(message, self.ctl("procedure", "call", *words, status=status))

    def test_a_refusal_is_printed_as_text_with_its_detail(self):
        message, detail = self.ctl("procedure", "call", "hurt", "by=11", "--from", "ann",
                                   status=1).splitlines()
        self.assertEqual(message, r"error: too weak\x1b")
        self.assertEqual(json.loads(detail.removeprefix("detail: ")), {"has": 10, "by": "\x1b"})

    def test_a_call_with_a_key_happens_once(self):
        self.assertEqual([self.ctl("procedure", "call", "hurt", "--from", 1, "--once", key)
                          for key in "aab"], ["9\n", "9\n", "8\n"])

    def test_procedures_complete_from_the_daemon_in_the_environment(self):
        for words, answer in [(["h"], "hurt"), (["echo", ""], "big= mood= text= who="),
                              (["--from", "ann", "echo", "big=1", "mood=r"], "mood=run"),
                              (["echo", "who="], "who=ann"), (["hurt", "--from", ""], "ann")]:
            output = subprocess.check_output([WORLDCTL, "__complete", "procedure", "call", *words],
                                             env={**self.env, "WORLDD_SERVER": self.server}, text=True)
            self.assertEqual(output.split(), ["words", *answer.split()])

    def test_step_and_the_list_of_systems_show_errors(self):
        self.ctl("emit", "boom")
        self.ctl("procedure", "call", "hurt", status=1)
        done = subprocess.run(self.command("step"), capture_output=True, text=True, check=True,
                              env=self.env)
        self.assertEqual((done.stdout, done.stderr),
                         ("tick 1\n", "error in system rules: rules:12: bang\n"))
        self.assertRegex(self.ctl("system", "list"),
                         r"running .* 1 +1  rules:12: bang\n +in a call: rules:3: ")

    def test_a_ttl_runs_on_the_worlds_time_and_can_be_cleared(self):
        self.call("world.configure", dt=1)
        self.ctl("spawn", "Name=brief", "--ttl", 1.5)
        self.ctl("spawn", "Name=spared", "--ttl", 1.5)
        self.ctl("set", "spared", "--ttl", "never")
        self.ctl("set", "ann", "Health=1", "--ttl", "2s")
        self.ctl("step")
        self.assertEqual(len(self.world()), 3)
        self.ctl("step")
        self.assertEqual(self.world(), [{"Name": "spared"}])
        self.assertRegex(self.ctl("info"), r"\ntime +2.000 s\n")
        self.assertIn("--ttl takes seconds", self.ctl("spawn", "--ttl", "soon", status=2))
        self.assertIn("usage", self.ctl("set", "spared", status=2))

    def test_watch_goes_on_when_a_script_comes_with_alters(self):
        _, output = self.watch("Position")
        alters = ["--alter", '{"name": "Position", "remove": ["y"]}',
                  "--alter", '{"name": "Position", "rename": {"x": "east"}}']
        self.ctl("system", "load", "-", "rules", *alters, stdin="broken(", status=1)
        self.ctl("system", "load", "rules.lua", *alters)
        self.ctl("step")
        output.until("~ 1  Position.east=1\n")

    def test_watch_says_why_the_daemon_closed_the_connection(self):
        token = self.call("auth.issue", entity="ann", read=["Health"])["token"]
        kicked, kicked_output = self.watch("Health", "--token", token)
        _, output = self.watch("Health")
        self.call("auth.revoke", entity="ann")
        kicked_output.until("error: the connection ends: its token was revoked")
        self.assertEqual(kicked.wait(PATIENCE_S), 1)
        self.daemon.terminate()
        output.until("the daemon is stopping; trying again")

    def test_a_command_that_the_daemon_cuts_off_says_why(self):
        self.ctl("system", "load", "-", "slow", stdin="function tick() for i = 1, 1e5 do end end")
        step = self.launch(self.command("step", 1_000_000), stderr=subprocess.PIPE, text=True)
        while not self.call("world.info")["tick"]:
            self.assertIsNone(step.poll())
        self.daemon.terminate()
        self.assertIn("the daemon is stopping", step.communicate(timeout=PATIENCE_S)[1])
        self.assertEqual(step.returncode, 3)
