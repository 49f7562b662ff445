"""A writer and its replicas on one NATS server."""

import json
import os
import shutil
import signal
import subprocess
from unittest import mock

from case import ROOT, Case, at
from nats import Link, Nats
from wire import PATIENCE_S, Client, Mirror, Refused, eventually, request


def status(client):
    return client.call("server.info")["replication"]


class Replication(Case):
    def setUp(self):
        super().setUp()
        self.nats = self.start_nats()

    def start_nats(self, *flags):
        nats = Nats(self.folder, *flags)
        self.addCleanup(nats.kill)
        return nats

    def link(self):
        link = Link(self.nats.port)
        self.addCleanup(link.close)
        return link, f"nats://127.0.0.1:{link.port}"

    def start_writer(self, *flags, url=None, **options):
        client = self.world("--publish", url or self.nats.url, *flags, **options)
        self.writer = self.daemon
        return client

    def start_replica(self, *flags, url=None, token=None):
        self.replica = self.start("--replica-of", url or self.nats.url, *flags)
        eventually(lambda: self.replica.http("/healthz")[0] == 200)
        return self.connect(token)

    def catch_up(self, replica, writer):
        eventually(lambda: replica.call("world.list") == writer.call("world.list") and
                   replica.rows() == writer.rows())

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
        self.assertEqual(player.lines.read(), b"")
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
        self.assertEqual(owner.lines.read(), b"", "its ephemeral entity went with the writer")
        self.assertTrue(mirror.next()["reset"])
        replica.set(entity, Health=2)
        self.assertEqual(replica.get(entity), {"Health": 2})

    def test_subscribers_of_a_world_that_ended_with_its_writer_are_cut_off(self):
        self.start_writer()
        self.start_replica().step()
        mirror = Mirror(self.connect(), "*")
        self.writer.stop()
        self.start_writer()
        self.assertEqual(mirror.client.lines.read(), b"")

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
        nats = Client(self.nats.port).send(b'CONNECT {"verbose":false}\r\nSUB done 1\r\n'
                                           b"PUB $JS.API.STREAM.PURGE.worldd-main done 0\r\n\r\n")
        self.addCleanup(nats.close)
        self.assertTrue(any(b'"success":true' in line for line in nats.lines))
        self.assertEqual(self.start_replica().rows(), {1: {}})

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
        self.assertEqual(writer.step(400), 400)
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

    @mock.patch.dict(os.environ, TSAN_OPTIONS=f"suppressions='{ROOT}/tests/e2e/nats_tls.supp'")
    def test_a_password_and_mutual_tls_are_used_and_never_logged(self):
        subprocess.run("openssl req -x509 -newkey ed25519 -nodes -subj /CN=localhost -keyout key.pem "
                       "-out cert.pem -addext subjectAltName=DNS:localhost".split(),
                       cwd=self.folder, check=True, capture_output=True)
        cert, key = self.folder / "cert.pem", self.folder / "key.pem"
        nats = self.start_nats("--user", "me", "--pass", "secret", "--tlsverify", "--tlscert", cert,
                               "--tlskey", key, "--tlscacert", cert)
        url = f"tls://me:secret@localhost:{nats.port}"
        tls = "--nats-ca", cert, "--nats-cert", cert, "--nats-key", key
        self.start_writer(*tls, url=url)
        self.assertEqual(self.start_replica(*tls, url=url).step(), 1)
        for flags in [(url.replace("secret", "secrets"), *tls), (url, *tls[2:]),
                      (url, "--nats-ca", "none.pem"), (url, *tls, "--nats-credentials", "none.creds")]:
            line = self.fail_to_start("--replica-of", *flags)
            self.assertIn("cannot use NATS", line)
            self.assertNotIn("secret", line)
