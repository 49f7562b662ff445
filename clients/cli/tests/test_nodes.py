"""worldctl against the nodes of a cluster."""

import json
import subprocess
import sys

from harness import CLI, WORLDCTL, Case

sys.path.append(str(CLI.parents[1] / "tests/support"))
from nats import CURRENT, Nats, require_current  # noqa: E402
from wire import eventually  # noqa: E402


class Nodes(Case):
    """The node a owns "main", since it starts first."""

    def start_afresh(self):
        require_current()
        self.nats = Nats(self.folder, program=CURRENT)
        self.addCleanup(self.nats.kill)
        self.start_node("a")
        eventually(lambda: self.owned() == {"a": ["main"]})

    def start_node(self, name, *flags):
        """Later commands go to it."""
        self.start("--cluster", self.nats.url, "--node", name, *flags)
        eventually(lambda: name in self.owned())

    def owned(self):
        """The worlds of each node that is ready."""
        nodes = json.loads(self.ctl("--json", "nodes"))["nodes"]
        return {node["name"]: node["worlds"] for node in nodes if node["state"] == "ready"}

    def test_a_node_tells_of_the_worlds_that_another_owns(self):
        self.start_node("b")
        eventually(lambda: self.owned() == {"a": ["main"], "b": []})
        self.assertRegex(self.ctl("nodes", "--world", "main"),
                         r"^node +state +load +lag +connections +copies +takeovers +worlds\n"
                         r"a +ready +\d+% +\d+ ms +\d +0 +0 +1  main\nb +ready .* 0\n$")
        self.assertTrue(self.ctl("nodes", "a").endswith(" 1\n\nmain\n"))
        self.assertEqual(json.loads(self.ctl("--json", "nodes", "a"))["worlds"], ["main"])
        self.assertIn('no node "c"', self.ctl("nodes", "c", status=1))
        self.assertIn('no node "c"', self.ctl("node", "drain", "c", status=1))
        offered = subprocess.check_output([WORLDCTL, "__complete", "--server", self.server, "node", "drain", ""],
                                          text=True)
        self.assertEqual(offered.split(), ["words", "a", "b"])

        self.assertRegex(self.ctl("info"), r"(?s)\nowner +a\n.*\nrole +node b of a cluster\n")
        info = json.loads(self.ctl("--json", "info"))
        self.assertEqual((info["node"], info["replication"]["node"]), ("a", "b"))
        self.assertIn("  owner a\n", self.ctl("top", "--samples", 1))

    def test_a_drain_tells_what_moved_and_what_stayed(self):
        self.ctl("create", "scratch", "--no-store")
        self.start_node("b")
        eventually(lambda: self.owned() == {"a": ["main", "scratch"], "b": []})
        self.assertEqual(self.ctl("node", "drain", "a").splitlines()[:4], [
            "node a takes no worlds until it is resumed", "1 world moved: main", "1 world stayed: scratch",
            "  a world stays if it is kept in memory only, or if no other node can take it:"])
        eventually(lambda: self.owned() == {"b": ["main"]})
        self.assertEqual(json.loads(self.ctl("--json", "node", "drain", "a")), {"worlds": ["scratch"]})
        self.assertEqual(self.ctl("node", "resume", "a"), "node a takes worlds again\n1 world owned: scratch\n")
        eventually(lambda: "a" in self.owned())

    def test_a_node_with_other_code_adopts_a_world_that_has_no_owner(self):
        first = self.daemon
        self.start_node("b", "--script", self.write("rules.lua", "function tick() end"))
        first.terminate()
        first.wait()
        eventually(lambda: "1 world without an owner: main\n  no node has the modules" in self.ctl("nodes"))
        self.assertEqual(self.ctl("node", "adopt", "b"), "1 world adopted: main\n")
        self.assertEqual(self.owned(), {"b": ["main"]})


class WithoutNodes(Case):
    def test_a_lone_daemon_says_that_it_is_in_no_cluster(self):
        for words in ["nodes"], ["node", "drain", "a"]:
            self.assertIn("in no cluster", self.ctl(*words, status=1))

    def test_ten_thousand_worlds_take_a_few_lines_and_names_stay_text(self):
        names = [f"match-{number:04}" for number in range(10000)]
        node = {"name": "a\x1b[2J", "state": "ready", "load": 0.256, "lag_ms": 3.2, "connections": 7,
                "copies": 1, "takeovers": 2, "worlds": names[5000:]}
        unowned = [{"world": name, "reason": ["even", "odd"][at % 2]} for at, name in enumerate(names[:5000])]
        self.server = self.mock({"server.ping": {}, "node.list": {"nodes": [node], "unowned": unowned}})
        self.assertEqual(self.ctl("nodes").splitlines(), [
            "node      state  load   lag  connections  copies  takeovers  worlds",
            r"a\x1b[2J  ready   26%  3 ms            7       1          2    5000  "
            "match-5000, match-5001, match-5002 and 4997 more",
            "", "2500 worlds without an owner: match-0000, match-0002, match-0004 and 2497 more", "  even",
            "", "2500 worlds without an owner: match-0001, match-0003, match-0005 and 2497 more", "  odd"])
        self.assertEqual(self.ctl("nodes", node["name"]).splitlines()[3:], names[5000:])
