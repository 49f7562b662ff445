"""Starting and stopping."""

import json
import signal
import socket
import subprocess

from case import ROOT, Case
from wire import WORLDD, environment, eventually, request

WORLD = json.dumps({"entities": [{"components": {"Name": "Zoë"}}]}, ensure_ascii=False, indent=1)


class Flags(Case):
    def test_a_bad_flag_gets_one_line(self):
        for flags, saying in [(["--rat", "1"], "did you mean --rate?"),
                              (["--rate", "1001"], "from 0 to 1000"), (["--rate", "1e-320"], "--rate"),
                              (["--data"], "needs a value"),
                              (["--max-reply", "1T"], "such as 64M"), (["world.json"], "only flags"),
                              (["--allow-origin", "example.com"], "an origin"),
                              (["--log-level", "loud"], "error, warn, info or debug"),
                              (["--no-auth", "--token", "t"], "cannot go with"),
                              (["--replica-of", "nats://x", "--data", "d"], "cannot go with"),
                              (["--nats-cert", "c"], "go together"), (["--feed", "a.b"], "letters")]:
            self.assertIn(saying, self.fail_to_start(*flags, status=2))
        self.assertIn("WORLDD_RATE", self.fail_to_start(status=2, WORLDD_RATE="fast"))
        self.assertNotIn("secret", self.fail_to_start("--tokn=secret", status=2))

    def test_a_port_in_use_gets_one_line(self):
        address = f"127.0.0.1:{self.start().port}"
        self.assertIn("in use", self.fail_to_start("--listen", address))

    def test_a_variable_stands_for_a_flag_and_the_flag_wins(self):
        self.start(env={"WORLDD_RATE": "5", "WORLDD_LOAD": self.write("w.json", WORLD)})
        info = self.connect().call("world.info")
        self.assertEqual((info["rate"], info["entities"]), (0, 1))

    def test_a_world_file_loads_however_it_was_saved(self):
        for encoding in "utf-8", "utf-8-sig", "utf-16", "utf-16-be":
            self.start("--load", self.write("w.json", WORLD.replace("\n", "\r\n").encode(encoding)))
            self.assertEqual(self.connect().rows(), {1: {"Name": "Zoë"}})

    def test_a_broken_world_file_names_the_place(self):
        self.assertIn("line 2, column 6",
                      self.fail_to_start("--load", self.write("w.json", '{\n"a": ]')))
        self.assertIn('line 1, column 31: no component "Nme"', self.fail_to_start(
            "--load", self.write("w.json", '{"entities": [{"components": {"Nme": "a"}}]}')))
        self.assertIn("No such file", self.fail_to_start("--load", "none.json"))

    def test_either_signal_closes_clients_and_exits_0(self):
        for number in signal.SIGINT, signal.SIGTERM:
            self.start()
            client = self.connect()
            client.call("server.ping")
            self.daemon.process.send_signal(number)
            self.assertEqual((client.farewell(), self.daemon.process.wait()), ("stopping", 0))

    def test_a_stop_does_not_reset_a_connection_whose_input_is_unread(self):
        self.start("--token", "secret")
        self.connect()  # An idle one, which never closes.
        client = self.connect()
        client.send(request("server.ping") + b"\n" * 60000).reply()  # So many blank lines pause the reading.
        client.send(request("server.ping"))
        self.daemon.stop()
        self.assertEqual(client.socket.getsockopt(socket.SOL_SOCKET, socket.SO_ERROR), 0)
        self.assertIn(b'"reason":"stopping"', client.lines.readlines()[-1])

    def test_signals_that_its_parent_had_blocked_still_arrive(self):
        world = self.world("--max-script-ms", 10,
                           preexec_fn=lambda: signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals()))
        with self.refused("LimitExceeded", "more than 10 ms"):
            world.call("system.load", name="s", source="while true do end")
        self.daemon.stop()

    def test_it_runs_with_its_standard_streams_closed(self):
        for closed in "<&-", ">&-", "2>&-", "<&- >&- 2>&-":
            with subprocess.Popen(["sh", "-c", f'exec "$0" --listen 127.0.0.1:0 --socket s {closed}', WORLDD],
                                  cwd=self.folder, env=environment()) as daemon:
                eventually((self.folder / "s").exists)
                daemon.terminate()
            self.assertEqual(daemon.returncode, 0, closed)

    def test_a_world_ticks_by_itself_until_it_is_paused(self):
        world = self.world("--rate", 1000)
        eventually(lambda: world.call("world.info")["tick"] > 20)
        world.call("world.configure", rate=0)
        paused = world.call("world.info")["tick"]
        self.assertEqual(world.step(), paused + 1)

    def test_the_manual_page_has_every_flag(self):
        flags = [word for word in subprocess.check_output([WORLDD, "--help"], text=True).split()
                 if word.startswith("--")]
        manual = (ROOT / "clients/cli/man/worldd.1").read_text().replace("\\-", "-")
        self.assertGreater(len(flags), 30)
        self.assertEqual([flag for flag in flags if flag[1:].rstrip(",") not in manual], [])
