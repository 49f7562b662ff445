"""worldctl over links that are slow, or go silent."""

import subprocess

from harness import PATIENCE_S, Case, Reader


class Links(Case):
    def test_watch_resumes_after_a_silent_loss(self):
        self.spawn(Health=1)
        relay = self.relay()
        watch = self.launch(self.command("watch", "Health", "--timeout", 1, "--server", relay.address),
                            stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
        output = Reader(watch.stdout.fileno())
        output.until("+ 1  Health=1\n")
        relay.mute()
        self.ctl("set", 1, "Health=2")
        self.ctl("step")
        output.until("no answer in time; trying again")
        output.until("~ 1  Health=2\n")
        self.assertEqual(len(self.call("world.info")["streams"]), 1)

    def test_an_upload_may_take_longer_than_the_timeout(self):
        relay = self.relay()
        relay.bytes_a_second = 200_000
        world = '{"entities": [{"components": {"Note": "%s"}}]}' % ("x" * 300_000)
        self.assertEqual(self.ctl("load", "-", "--timeout", 1, "--server", relay.address, stdin=world),
                         "loaded 1 entity\n")

    def test_top_says_when_its_screen_is_out_of_date_and_still_quits(self):
        relay = self.relay()
        process, screen = self.on_terminal(
            self.command("top", "--interval", 0.05, "--server", relay.address))
        screen.until("q quits")
        relay.mute()
        screen.until("no answer for")
        screen.type("q")
        self.assertEqual(process.wait(PATIENCE_S), 0)

    def test_top_learns_to_wait_for_a_long_answer_on_a_slow_link(self):
        self.server = self.mock({
            "server.ping": {}, "server.workers": {"worlds": [{"name": "main", "state": "idle"}]},
            "world.info": {"name": "main", "tick": 7}}, slow_method="world.info")
        self.assertIn("world main  tick 7", self.ctl("top", "--samples", 2, "--interval", 0.01))
