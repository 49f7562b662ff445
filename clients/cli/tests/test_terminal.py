import os
import signal

from harness import CLI, PATIENCE_S, WORLDCTL, Case


class Terminal(Case):
    def test_lines_from_a_pipe_run_until_one_fails(self):
        script = """
            # Quotes work as in a shell, but JSON and queries are typed as they are.
            spawn Name="big ship" Position={"x": 1, "y": 2}
            count Name == "big ship", Position.x > 0
            call world.create {"world": "arena"}
            use arena
            count --json
            count
        """
        self.assertEqual(self.ctl(stdin=script), '1\n1\n{}\n{"count":0}\n0\n')
        self.assertIn("Helth", self.ctl(stdin="spawn Helth=1\nspawn\n", status=1))
        self.assertIn("not closed", self.ctl(stdin="spawn Name='a\n", status=2))
        self.assertEqual(len(self.world()), 1)

    def test_the_prompt_completes_and_remembers(self):
        self.spawn(Name="big ship", Health=3)
        process, screen = self.on_terminal(self.command())
        screen.until("main> ")
        screen.type("se\tbi\tHea\t41 Stats.mo\tr\t\n")
        screen.until("main> ")
        self.assertEqual(self.world()[0]["Stats"]["mood"], "run")
        screen.type("query !Frozen, Hea\t\n")
        self.assertIn("41", screen.until("1 row at tick 0"))
        screen.until("main> ")
        screen.type("\x04")
        self.assertEqual(process.wait(PATIENCE_S), 0)

        process, screen = self.on_terminal(self.command())
        screen.until("main> ")
        screen.type("\x10\n")
        screen.until("1 row at tick 0")

    def test_control_c_ends_a_watch_but_not_the_prompt(self):
        process, screen = self.on_terminal(self.command())
        screen.until("main> ")
        screen.type("watch Health\n")
        screen.until("0 removed")
        process.send_signal(signal.SIGINT)
        screen.until("main> ")
        screen.type("step 7\n")
        screen.until("tick 7")
        screen.until("main> ")
        self.assertEqual(self.call("world.info")["streams"], [])
        screen.type("exit\n")
        self.assertEqual(process.wait(PATIENCE_S), 0)

    def test_top_follows_the_world_and_restores_the_screen(self):
        process, screen = self.on_terminal(self.command("top", "--interval", 0.05))
        screen.until("q quits")
        self.call("batch.spawn", count=1234)
        screen.until("entities           1234")
        screen.type("q")
        screen.until("\x1b[?1049l")
        self.assertEqual(process.wait(PATIENCE_S), 0)

    def test_top_shows_the_workers_and_the_busiest_worlds(self):
        self.call("world.create", world="busy", rate=1000)
        self.call("system.load", world="busy", name="spin", source="function tick() for _ = 1, 1e6 do end end")
        last = self.ctl("top", "--samples", 2, "--interval", 0.2).split("world main")[-1]
        self.assertRegex(last, r"workers +\d+% busy")
        self.assertRegex(last, r"world +state +queued +busy +waited\nbusy +\w+ +0 +[1-9]\d*% +\d+%\nmain ")

    def test_top_does_not_wait_for_a_world_that_is_stuck(self):
        world = {"name": "main", "state": "waiting", "state_ms": 3200, "queued": 5, "busy_ms": 0, "waited_ms": 0}
        self.server = self.mock({"server.ping": {}, "server.workers": {"workers": 2, "busy": 2, "worlds": [world]}})
        self.assertRegex(self.ctl("top", "--samples", 1), r"world main  has been waiting for a worker for 3.2 s\n"
                                                          r"2 of 2 workers are busy\n\n.*\nmain +waiting +5")

    def test_top_stays_alive_when_its_world_gets_stuck(self):
        self.start("--max-script-ms", 600000)
        self.call("system.load", name="spin", source="function tick() while true do end end")
        process, screen = self.on_terminal(self.command("top", "--interval", 0.05))
        screen.until("q quits")
        self.call("world.configure", rate=10)
        screen.until("has been running for")
        screen.type("q")
        self.assertEqual(process.wait(PATIENCE_S), 0)
        self.daemon.kill()
        self.daemon.wait()

    def test_bash_completes_names_as_text(self):
        name = "big $(touch gotcha) 'ship'"
        self.spawn(Name=name)
        (self.folder / "worldctl").symlink_to(WORLDCTL)
        self.env.update(PS1="ready> ", PATH=f"{self.folder}{os.pathsep}{self.env['PATH']}")
        _, screen = self.on_terminal(["bash", "--norc"])
        screen.type(f"source '{CLI}/completion/worldctl.bash'; echo $((6 * 7))\n")
        screen.until("42")
        for keys in ["se\tbi\tHea\t5 Stats.mood=r\t", "set 'bi\tNote=a", 'set "bi\tFro\t']:
            screen.until("ready> ")
            screen.type(f"worldctl --ser\t{self.server} {keys}; echo status $?\n")
            screen.until("status 0")
        entity, = self.world()
        self.assertEqual((entity["Health"], entity["Stats"]["mood"], entity["Note"],
                          entity["Frozen"]), (5, "run", "a", True))
        self.assertFalse((self.folder / "gotcha").exists())
