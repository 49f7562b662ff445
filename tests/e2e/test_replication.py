"""A writer and its replicas on one NATS server."""

import glob
import json
import shutil
import signal
import time

from case import SANITIZED, at
from replicated import Replicated, status
from wire import PATIENCE_S, Mirror, Refused, eventually, request


class Replication(Replicated):
    def setUp(self):
        super().setUp()
        self.start_nats()

    def test_a_replica_has_the_same_ids_handles_ticks_and_definitions(self):
        writer = self.start_writer()
        writer.call("entity.despawn", entity=writer.spawn())
        entity = writer.spawn(Name="ship", Note="n" * 3000000)
        writer.step(7)
        replica = self.start_replica()
        self.catch_up(replica, writer)
        for method, params in [("entity.resolve", {"entity": entity}), ("component.list", {})]:
            self.assertEqual(replica.call(method, **params), writer.call(method, **params))
        self.assertEqual((status(writer)["role"], status(replica)["role"]), ("writer", "replica"))
        self.assertRegex(self.replica.http("/healthz")[1], r"role replica\nconnected true\nlag_ms \d+")

    def test_a_write_by_a_registered_query_waits_for_the_writes_before_it(self):
        _, replica = self.start_writer(), self.start_replica()
        boss, other = replica.spawn(Name="boss"), replica.spawn()
        fan = replica.spawn(Likes=[other])
        query = replica.call("query.register", query='Likes("boss")')["query"]
        replica.send(request("entity.set", entity=boss, components={"Name": "old"}) +
                     request("entity.set", entity=other, components={"Name": "boss"}) +
                     request("batch.despawn", query=query))
        self.assertEqual([replica.reply() for _ in range(3)][2]["error"]["data"]["kind"], "UnknownQuery")
        self.assertIn(fan, replica.rows())

    def test_an_open_replica_refuses_a_url_with_an_unknown_players_token(self):
        self.start_writer(), self.start_replica()
        self.assertEqual(self.replica.http("/query?query=Health&token=player-00")[0], 401)

    def test_writes_are_forwarded_and_the_next_read_sees_them(self):
        writer, replica = self.start_writer("--data", "data"), self.start_replica()
        entity = replica.spawn(Health=0, Note="n" * 2000000)
        healthy = replica.call("query.register", query="Health")["query"]
        for number in range(30):
            write = {"method": "batch.set", "params": {"query": healthy, "components": {"Health": number}}}
            replica.send(request("batch.apply", ops=[write]) + request("query.single", query=healthy))
            self.assertEqual([replica.reply()["result"] for _ in range(2)][1]["data"], {"Health": number})
        with self.refused("InvalidValue", path="components.Health"):
            replica.set(entity, Health="much")
        batch = b"[%s,%s]" % (request("world.create", world="new"), request("world.info", world="new"))
        self.assertEqual(json.loads(self.replica.http("/rpc", batch)[1])[1]["result"]["name"], "new")
        replica.call("world.drop", world="new")
        self.assertEqual(replica.call("world.list"), writer.call("world.list"))

    def test_only_the_writer_runs_systems_and_every_tick_comes_through(self):
        writer, replica = self.start_writer(), self.start_replica()
        replica.call("system.load", name="count", source="""local health = get(spawn { Health = 0 }, "Health")
            function tick() health.value = health.value + 1 emit("beat", health.value) end""")
        mirror = Mirror(self.connect(), "Health", events=["beat"], lossless=True, window=1)
        writer.step(20)
        for tick in range(1, 21):
            mirror.client.call("stream.ack", stream=mirror.stream, cursor=mirror.cursor)
            self.assertEqual(mirror.next()["events"], [{"name": "beat", "data": tick, "tick": tick, "from": None}])
            self.assertEqual((mirror.tick, mirror.rows), (tick, {1: {"Health": tick}}))

    def test_a_migration_ends_the_streams_that_name_it_and_resets_the_rest(self):
        self.start_writer()
        replica = self.start_replica()
        replica.spawn(Position=at(1), Health=2)
        named, other = Mirror(self.connect(), "Position"), Mirror(self.connect(), "Health > 1, *")
        replica.call("component.alter", name="Position", remove=["y"])
        with self.refused("SchemaConflict"):
            named.next()
        other.next()
        self.assertEqual(other.rows, {1: {"Position": {"x": 1}, "Health": 2}})

    def test_callers_keep_their_rights_and_their_ephemeral_entities(self):
        writer = self.start_writer(token="root")
        tokens = {"tokens": [{"token": "narrow", "role": "write", "components": ["Position"]}]}
        narrow = self.start_replica("--tokens", self.write("tokens.json", json.dumps(tokens)), token="narrow")
        with self.refused("UnknownComponent"):
            narrow.spawn(Health=1)
        with self.refused("Forbidden"):
            narrow.step()
        narrow.call("entity.spawn", ephemeral=True)
        self.assertEqual(len(writer.rows()), 1)
        narrow.close()
        eventually(lambda: not writer.rows())

    def test_a_connection_that_replaces_another_can_take_its_names(self):
        self.start_writer()
        self.start_replica()
        key, entities = "unknown", set()
        for _ in range(5):
            client = self.connect()
            key = client.call("server.keepalive", interval=3600, replaces=key)["key"]
            entities.add(client.call("entity.spawn", components={"Name": "me"}, ephemeral=True)["entity"])
        self.assertEqual((len(entities), len(client.rows())), (5, 1))

    def test_a_player_plays_at_a_replica(self):
        writer = self.start_writer()
        self.start_replica()
        avatar, _ = writer.spawn(Position={}, Health=1), writer.spawn(Position=at(50))
        heard = Mirror(self.connect(daemon=self.writer), events=["_connected", "fire", "_disconnected"])
        token = writer.call("auth.issue", entity=avatar, read=["Position"], write=["Position"], emit=["fire"],
                            scope={"component": "Position", "around": avatar, "radius": 9})["token"]
        player = self.connect(token)
        player.set(avatar, Position=at(2))
        player.call("event.emit", name="fire")
        self.assertEqual(player.rows(), {avatar: {"Position": at(2)}})
        with self.refused("Forbidden"):
            player.set(avatar, Health=99)
        writer.call("auth.revoke", token=token)
        self.assertEqual(player.farewell(), "revoked")
        writer.step()
        self.assertEqual([(event["name"], event["from"]) for event in heard.next()["events"]],
                         [("_connected", avatar), ("fire", avatar), ("_disconnected", avatar)])

    def test_without_a_writer_it_serves_reads_and_with_the_next_it_resets(self):
        writer = self.start_writer("--data", "data")
        entity = writer.spawn(Health=1)
        replica = self.start_replica()
        self.catch_up(replica, writer)
        mirror, owner = Mirror(self.connect(), "Health"), self.connect()
        token = writer.call("auth.issue", entity=entity, ttl=1)["token"]
        owner.call("entity.spawn", ephemeral=True)
        self.writer.kill()
        eventually(lambda: not status(replica)["connected"])
        with self.refused("Unavailable"):
            replica.spawn()
        self.assertEqual(self.start_replica().rows("Health"), {entity: {"Health": 1}})
        with self.assertRaises(Refused, msg="it expired while the writer was missed"):
            self.connect(token)
        self.start_writer("--data", "data")
        self.assertEqual(owner.farewell(), "restarted", "its ephemeral entity went with the writer")
        self.assertTrue(mirror.next()["reset"])
        replica.set(entity, Health=2)
        self.assertEqual(replica.get(entity), {"Health": 2})

    def test_subscribers_of_a_world_that_ended_with_its_writer_are_cut_off(self):
        self.start_writer()
        self.start_replica().step()
        mirror = Mirror(self.connect(), "*")
        self.writer.stop()
        self.start_writer()
        self.assertEqual(mirror.client.farewell(), "restarted")

    def test_a_second_writer_is_refused_unless_it_has_a_feed_of_its_own(self):
        self.start_writer()
        self.assertIn("has a writer already", self.fail_to_start("--publish", self.nats.url))
        self.start_writer("--feed", "other").spawn()
        self.assertEqual(self.start_replica().rows(), {})

    def test_a_second_writer_waits_for_a_first_that_is_reconnecting(self):
        link, url = self.link()
        writer = self.start_writer(url=url)
        self.start_replica().spawn()
        link.is_cut = True
        eventually(lambda: not status(writer)["connected"])
        second = self.start("--publish", self.nats.url)
        link.is_cut = False
        self.assertEqual(second.process.wait(PATIENCE_S), 1)
        self.assertEqual(self.connect(daemon=self.replica).rows(), {1: {}})

    def test_a_registered_query_that_now_means_others_is_not_forwarded(self):
        self.start_writer()
        replica = self.start_replica()
        ship = replica.spawn(Name="ship")
        crew = replica.call("query.register", query='ChildOf("ship")')["query"]
        replica.set(ship, Name="wreck")
        replica.spawn(ChildOf=replica.spawn(Name="ship"))
        with self.refused("UnknownQuery", "renamed"):
            replica.call("batch.despawn", query=crew)

    def test_a_player_at_a_replica_learns_only_of_despawns_in_its_scope(self):
        writer = self.start_writer()
        self.start_replica()
        near, fled = writer.spawn(Position={}), writer.spawn(Position={})
        scope = {"component": "Position", "center": [0, 0], "radius": 9}
        token = writer.call("auth.issue", entity=near, read=["Position"], scope=scope)["token"]
        mirror = Mirror(self.connect(token), "Position")
        writer.call("batch.apply", ops=[
            {"method": "entity.set", "params": {"entity": fled, "components": {"Position": at(50)}}},
            {"method": "batch.despawn", "params": {"entities": [near, fled]}}])
        writer.step()
        self.assertEqual((mirror.next()["despawned"], mirror.rows), ([near], {}))

    def test_a_feed_that_was_purged_gets_a_snapshot_for_new_replicas(self):
        self.start_writer()
        self.start_replica().spawn()
        self.nats.ask("STREAM.PURGE.worldd-main")
        self.assertEqual(self.start_replica().rows(), {1: {}})

    def test_a_feed_that_was_deleted_is_written_anew(self):
        writer, replica = self.start_writer(), self.start_replica()
        replica.spawn()
        self.nats.ask("STREAM.DELETE.worldd-main")
        writer.spawn()
        self.catch_up(replica, writer)
        self.assertEqual(self.start_replica().rows(), {1: {}, 2: {}})

    def test_a_replica_refuses_a_players_token_only_if_the_writer_was_asked(self):
        writer = self.start_writer()
        token = writer.call("auth.issue", entity=writer.spawn())["token"]
        unknown = token[:-1] + ("1" if token.endswith("0") else "0")
        self.catch_up(self.start_replica(), writer)
        with self.refused("Unauthorized"):
            self.connect(unknown)
        self.writer.kill()
        with self.refused("Unavailable"):
            self.connect(unknown)
        self.connect(token)

    def test_a_token_ends_on_time_whatever_the_clock_of_a_replica_says(self):
        def start_replica(offset):
            library, = glob.glob("/usr/lib/*/faketime/libfaketimeMT.so.1")
            self.start_replica("--token", "root", env={
                "LD_PRELOAD": library, "FAKETIME": offset, "DONT_FAKE_MONOTONIC": "1"})
            return self.replica

        def issue(ttl):
            return writer.call("auth.issue", entity=writer.spawn(), ttl=ttl)["token"]

        def logs_in(replica, token):
            reply = replica.http("/rpc", request("query.count", query="*"), Authorization=f"Bearer {token}")
            return "result" in json.loads(reply[1])

        if SANITIZED:
            self.skipTest("libfaketime and the sanitizers replace the same functions")
        writer, replicas = self.start_writer(), [start_replica("+900"), start_replica("-900")]
        lasting, brief = issue(600), issue(1)
        ended = time.monotonic() + 1
        for replica in replicas:
            self.catch_up(self.connect("root", replica), writer)
        self.writer.kill()  # So that the feed never says that the brief one has ended.
        time.sleep(max(ended + 0.5 - time.monotonic(), 0))
        replicas += start_replica("+900"), start_replica("-900")
        self.assertEqual([logs_in(replica, lasting) for replica in replicas], 4 * [True])
        self.assertEqual([logs_in(replica, brief) for replica in replicas[2:]], 2 * [False])

    def test_a_batch_that_names_a_long_query_too_often_is_not_forwarded(self):
        self.start_writer()
        replica = self.start_replica("--max-message", "100K")
        replica.spawn(Note="")
        query = replica.call("query.register", query=f'Note == "{"n" * 50000}"')["query"]
        with self.refused("LimitExceeded", "forwards at most 204800 bytes"):
            replica.call("batch.apply", ops=5 * [{"method": "batch.despawn", "params": {"query": query}}])

    def test_a_writer_that_was_replaced_while_cut_off_stops(self):
        link, url = self.link()
        writer, old = self.start_writer(url=url), self.writer
        link.is_cut = True
        eventually(lambda: not status(writer)["connected"])
        writer.spawn(Name="old")
        new = self.start_writer()
        new.spawn(Name="new")
        replica = self.start_replica()
        self.catch_up(replica, new)
        link.is_cut = False
        self.assertEqual(old.process.wait(PATIENCE_S), 1)
        self.assertIn("another writer has taken", old.log())
        self.catch_up(replica, new)

    def test_the_writer_ticks_on_while_nats_is_frozen_and_the_feed_catches_up(self):
        writer, replica = self.start_writer(), self.start_replica()
        replica.call("system.load", name="fill", source="""local note = get(spawn { Note = "" }, "Note")
            function tick(_, number) note.value = ("n"):rep(1000000) .. number end""")
        mirror = Mirror(self.connect(), "Note", window=1)
        self.nats.process.send_signal(signal.SIGSTOP)
        for tick in range(1, 151):  # Over twice the bytes that may wait for NATS.
            self.assertEqual(writer.step(), tick)
        self.assertGreater(status(writer)["lag_ms"], 0)
        self.nats.process.send_signal(signal.SIGCONT)
        self.catch_up(replica, writer)
        mirror.client.call("stream.ack", stream=mirror.stream, cursor=mirror.cursor)
        self.assertLess(mirror.next()["skipped"], 100, "most of those ticks came as one update")

    def test_the_feed_stays_bounded_and_a_gap_is_mended_by_a_snapshot(self):
        writer, (link, url) = self.start_writer("--feed-history", "100K"), self.link()
        steady = Mirror(self.start_replica(), "*")
        cut_off = Mirror(self.start_replica(url=url), "*", events=["any"])
        link.is_cut = True
        entity = writer.spawn()
        for number in range(300):
            writer.set(entity, Note=f"{number:20000}")
            writer.step()
            while steady.tick <= number:
                steady.next()
        link.is_cut = False
        while cut_off.rows != steady.rows:
            cut_off.next()
        self.assertEqual((steady.resets, cut_off.resets > 1), (1, True))
        self.assertLess(sum(path.stat().st_size for path in self.nats.store.rglob("*.blk")), 2 << 20)

    def test_a_feed_that_nats_lost_is_written_anew(self):
        writer, replica = self.start_writer(), self.start_replica()
        replica.step(50)
        self.nats.kill()
        shutil.rmtree(self.nats.store)
        writer.spawn(Health=1)
        self.nats.start()
        self.catch_up(replica, writer)

    def test_either_may_start_before_nats(self):
        self.nats.kill()
        writer, replica = self.start_writer(), self.connect(daemon=self.start("--replica-of", self.nats.url))
        writer.spawn(Health=1)
        self.assertEqual(self.daemon.http("/healthz")[0], 503)
        with self.assertRaises(Refused) as caught:
            replica.rows()
        self.assertEqual(caught.exception.kind, "Unavailable")
        self.nats.start()
        eventually(lambda: self.daemon.http("/healthz")[0] == 200)
        self.catch_up(replica, writer)
