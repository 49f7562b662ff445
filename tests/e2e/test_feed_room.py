"""A JetStream that is small, full, or will not take the feed."""

import random

from replicated import Replicated, status
from wire import Mirror, eventually, free_port

SMALL_SERVER = "jetstream { max_file_store: 3MB }"
SMALL_ACCOUNT = """accounts { small { jetstream { max_file: 3MB }, users: [{user: anyone}] } }
                   no_auth_user: anyone"""


def noise(size, seed=0):
    return random.Random(seed).randbytes(size // 2).hex()


class FeedRoom(Replicated):
    def make_stream(self, **settings):
        self.start_nats().ask("STREAM.CREATE.worldd-main", name="worldd-main", subjects=["worldd.main.log"],
                              **settings)

    def rewrite_often(self):
        """Sends 6 MB, and returns how often a subscriber at a replica was reset."""
        writer, replica = self.start_writer(), self.start_replica()
        entity, mirror = replica.spawn(), Mirror(self.connect(), "Health")
        for number in range(60):
            replica.set(entity, Note=noise(100000, number), Health=number)
            writer.step()
        while mirror.rows != {entity: {"Health": 59}}:
            mirror.next()
        self.assertEqual(self.start_replica().rows(), writer.rows())
        self.assertNotIn("error", self.writer.log())
        return mirror.resets - 1

    def test_a_small_world_fits_a_small_server(self):
        self.start_nats(settings=SMALL_SERVER)
        self.assertEqual(self.rewrite_often(), 0)

    def test_a_small_world_fits_a_small_stream_of_small_messages(self):
        self.make_stream(max_bytes=3 << 20, max_msg_size=50000, discard="new")
        self.assertEqual(self.rewrite_often(), 0)
        self.assertNotIn("full", self.writer.log())

    def test_a_small_world_fits_a_small_cluster(self):
        routes = [f"nats://127.0.0.1:{free_port()}" for _ in range(3)]
        for route in routes:
            self.start_nats("--cluster_name", "test", "--cluster", route, "--routes", ",".join(routes),
                            settings=SMALL_SERVER)
        writer, replica = self.start_writer(), self.start_replica()
        entity = writer.spawn()
        for number in range(40):
            writer.set(entity, Note=noise(200000, number))
            writer.step()
        self.catch_up(replica, writer)
        self.assertIn("JetStream is full with", self.writer.log())
        self.assertEqual(self.start_replica().rows(), writer.rows())

    def test_a_writer_makes_room_in_a_store_that_it_finds_full(self):
        self.start_nats()
        self.start_writer()
        replica = self.start_replica()
        entity = replica.spawn()
        for number in range(8):
            replica.set(entity, Note=noise(500000, number))
        self.writer.stop()
        self.nats.restart(SMALL_SERVER)
        writer = self.start_writer()
        writer.spawn(Name="new")
        self.catch_up(replica, writer)

    def outgrow(self, cause):
        writer, replica = self.start_writer(), self.start_replica()
        entity = replica.spawn(Health=1)
        with self.refused("Unavailable"):
            replica.set(entity, Note=noise(4000000))
        for daemon, client in (self.writer, writer), (self.replica, replica):
            error = eventually(lambda: status(client).get("error"))
            self.assertRegex(error, r"the feed has stopped: the worlds take 400\d{4} bytes, which do not fit "
                                    f"in JetStream: .*{cause}")
            self.assertFalse(status(client)["connected"])
            self.assertGreater(status(client)["lag_ms"], 0)
            self.assertRegex(daemon.http("/healthz")[1], r"connected false\nlag_ms \d+\nerror the feed has stopped")
            self.assertRegex(daemon.http("/metrics")[1], r"worldd_replication_connected\S+ 0\n")
            self.assertEqual(daemon.log().count("do not fit"), 1)
        with self.refused("Unavailable", "do not fit in JetStream"):
            replica.set(entity, Health=2)
        self.assertEqual(replica.get(entity), {"Health": 1})

        writer.set(entity, Note="short")
        eventually(lambda: status(replica)["connected"] and status(writer)["connected"])
        replica.spawn()
        self.assertEqual(replica.get(entity), {"Health": 1, "Note": "short"})
        self.assertEqual(self.start_replica().rows(), writer.rows())

    def test_all_say_so_while_the_world_is_larger_than_the_account(self):
        self.start_nats(settings=SMALL_ACCOUNT)
        self.outgrow("limits exceeded for account")

    def test_all_say_so_while_the_world_is_larger_than_the_stream(self):
        self.make_stream(max_bytes=3 << 20)
        self.outgrow("own limits")

    def test_an_update_is_split_anew_for_a_server_that_came_back_with_a_small_max_payload(self):
        self.start_nats()
        writer, replica = self.start_writer(), self.start_replica()
        entity = replica.spawn()
        self.nats.process.terminate()
        writer.set(entity, Note=noise(100000))
        self.nats.restart("max_payload: 2048")
        self.catch_up(replica, writer)
        eventually(lambda: status(replica)["connected"])
        replica.set(entity, Note=noise(100000, 1))
        self.assertEqual(writer.get(entity), {"Note": noise(100000, 1)})

    def test_a_permission_that_is_refused_is_named(self):
        self.start_nats(settings="""authorization { users: [
            {user: writer, password: x, permissions: {publish: {deny: "worldd.main.log"}}}] }""")
        writer = self.start_writer(url=self.nats.url.replace("//", "//writer:x@"))
        self.assertIn('Violation for Publish to "worldd.main.log"', eventually(lambda: status(writer).get("error")))
