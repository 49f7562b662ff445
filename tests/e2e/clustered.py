"""What the tests of a cluster's nodes start from."""

import contextlib

from case import COMPONENTS, Case
from link import Link
from nats import CURRENT, DURABLE, Nats, require_current
from wire import eventually, persist

__all__ = ["Clustered", "owner", "persist"]


def owner(client, world="main"):
    """As far as that node knows."""
    return next((node["name"] for node in client.call("node.list")["nodes"] if world in node["worlds"]), None)


class Clustered(Case):
    def setUp(self):
        super().setUp()
        require_current()
        self.nats = Nats(self.folder, settings=DURABLE, program=CURRENT)
        self.addCleanup(self.nats.kill)
        self.nodes = {}

    def link(self):
        """To NATS. Give a node its `url`."""
        return self.enterContext(contextlib.closing(Link(self.nats.port)))

    def node(self, name, *flags, url=None, token=None, **options):
        """A client of a new node, once that can be given worlds. The first node owns "main"."""
        node = self.nodes[name] = self.start("--cluster", url or self.nats.url, "--node", name, *flags,
                                             *(["--token", token] if token else []), **options)
        eventually(lambda: node.http("/healthz")[0] == 200)
        client = self.connect(token)
        persist(lambda: client.call("input.describe"))
        return client

    def pair(self, *flags, **options):
        """Clients of "a", which owns a "main" with the usual components, and of "b"."""
        a = self.node("a", *flags, **options)
        a.call("world.load", data={"components": COMPONENTS})
        return a, self.node("b", *flags, **options)

    def move_off(self, client, name):
        """Has a node hand its worlds over, and take new ones again."""
        kept = client.call("node.drain", node=name)["worlds"]
        client.call("node.resume", node=name)
        return kept

    def stream_state(self):
        return self.nats.ask("STREAM.INFO.worldd-main_worlds")["state"]
