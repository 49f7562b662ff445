"""What the tests of a writer and its replicas start from."""

from case import Case
from link import Link
from nats import Nats
from wire import eventually


def status(client):
    return client.call("server.info")["replication"]


class Replicated(Case):
    def start_nats(self, *flags, settings=""):
        self.nats = Nats(self.folder, *flags, settings=settings)
        self.addCleanup(self.nats.kill)
        return self.nats

    def link(self):
        link = Link(self.nats.port)
        self.addCleanup(link.close)
        return link, link.url

    def start_writer(self, *flags, url=None, **options):
        client = self.world("--publish", url or self.nats.url, *flags, **options)
        self.writer = self.daemon
        return client

    def start_replica(self, *flags, url=None, token=None, **options):
        self.replica = self.start("--replica-of", url or self.nats.url, *flags, **options)
        eventually(lambda: self.replica.http("/healthz")[0] == 200)
        return self.connect(token)

    def catch_up(self, replica, writer):
        eventually(lambda: replica.call("world.list") == writer.call("world.list") and
                   replica.rows() == writer.rows())
