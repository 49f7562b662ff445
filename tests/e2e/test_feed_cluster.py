"""Three NATS servers, a writer and three replicas, all mistreated in turn under random writes."""

import random
import threading
import time
from contextlib import closing, suppress

from case import Case
from link import Link
from nats import OLD, NatsCluster
from wire import Client, Mirror, Refused, eventually

QUERIES = ["*", "Health > 4, ?Position, Likes -> (Health)", "Position, within(Position, 0, 0, 6)"]


class FeedCluster(Case):
    def start_daemon(self, index):
        """The first is the writer."""
        urls = ",".join(link.url for link in self.links[index])
        role = ["--replica-of", urls] if index else ["--publish", urls, "--data", "data"]
        self.daemons[index] = self.start(*role, "--feed-history", "200K", "--rate", 50)

    def write_at_random(self):
        chance = random.Random(8)
        for number in range(10 ** 6):
            if self.finished:
                return
            name, other = f"e{chance.randrange(40)}", f"e{chance.randrange(40)}"
            method, params = chance.choice([
                *3 * [("entity.set", {"create": True, "components": {
                    "Health": chance.randrange(9), "Position": {"x": chance.randrange(9)}}})],
                ("entity.link", {"relation": "Likes", "target": other}), ("entity.despawn", {}),
                ("entity.remove", {"components": ["Position"]})])
            port = chance.choice(list(self.daemons.values())).port
            with suppress(OSError, Refused), closing(Client(port)) as client:
                client.socket.settimeout(0.2)
                client.call(method, entity=name, **params)
                client.call("entity.set", entity=f"receipt {number}", create=True, components={})
                self.receipts.append(f"receipt {number}")
            time.sleep(0.01)

    def recover(self):
        """Until a write gets through every replica."""
        def takes_write(daemon):
            with suppress(Refused, TimeoutError), closing(Client(daemon.port)) as client:
                client.socket.settimeout(1)
                return client.spawn()

        for daemon in self.daemons.values():
            eventually(lambda: takes_write(daemon))
        for index, mirror in enumerate(self.mirrors, 1):
            try:
                mirror.drain()
            except OSError:
                mirror.subscribe(self.connect(daemon=self.daemons[index]))

    def mistreat(self):
        for index in self.daemons:
            self.daemons[index].kill()
            self.start_daemon(index)
            self.recover()
        for server in self.nats.servers:
            server.kill()
            self.recover()
            server.start()
            eventually(server.is_current)
        for links in *self.links, self.nats.routes.values():
            for is_cut in True, False:
                for link in links:
                    link.is_cut = is_cut
                time.sleep(0.5 * is_cut)
            self.recover()

    def test_every_replica_and_mirror_ends_up_equal_to_the_writer(self):
        self.nats = self.enterContext(NatsCluster(self.folder, program=OLD, settings=""))
        self.links = [[self.enterContext(closing(Link(server.port))) for server in self.nats.servers]
                      for _ in range(4)]
        self.world("--data", "data", "--rate", 50)
        self.daemon.stop()
        self.daemons, self.mirrors, self.receipts, self.finished = {}, [], [], False
        for index in range(4):
            self.start_daemon(index)
        self.recover()
        self.mirrors = [Mirror(self.connect(daemon=self.daemons[index]), query)
                        for index, query in enumerate(QUERIES, 1)]
        load = threading.Thread(target=self.write_at_random)
        load.start()
        try:
            self.mistreat()
        finally:
            self.finished = True
            load.join()

        writer = self.connect(daemon=self.daemons[0])
        writer.call("world.configure", rate=0)
        names = {row["Name"] for row in writer.rows("Name").values()}
        self.assertTrue(self.receipts and names.issuperset(self.receipts))
        for mirror, query in zip(self.mirrors, QUERIES):
            def agrees():
                tick, replica = writer.step(), mirror.client
                eventually(lambda: replica.call("world.info")["tick"] == tick)
                mirror.drain()
                return (replica.call("world.dump"), mirror.rows) == (writer.call("world.dump"),
                                                                     writer.rows(query))

            eventually(agrees)  # A write that its client gave up on may still be on its way.
