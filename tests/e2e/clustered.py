"""What the tests of a cluster's nodes start from."""

import contextlib

from case import Case
from link import Link
from nats import CURRENT, DURABLE, Nats, require_current
from wire import eventually, persist

__all__ = ["Clustered", "persist"]


class Clustered(Case):
    def setUp(self):
        super().setUp()
        require_current()
        self.nats = Nats(self.folder, settings=DURABLE, program=CURRENT)
        self.addCleanup(self.nats.kill)

    def link(self):
        """To NATS. Give a node its `url`."""
        return self.enterContext(contextlib.closing(Link(self.nats.port)))

    def start_node(self, *flags, url=None, **options):
        """Its daemon, once that can be given worlds."""
        node = self.start("--cluster", url or self.nats.url, *flags, **options)
        eventually(lambda: node.http("/healthz")[0] == 200)
        return node
