"""The past on a disk that fails, and across crashes, backups and replicas."""

import contextlib
import random
import re
import select
import shutil

from past_case import PastCase
from replicated import Replicated
from store_case import DATA
from wire import Mirror, Refused, eventually, request

COUNT = """local q = query "mut Health"
function tick() for _, health in q:each() do health.value = health.value + 1 end end"""


class OnDisk(PastCase):
    def counting(self, *flags, **options):
        """Of 300 entities, whose Health after each tick is that tick."""
        world = self.world(*DATA, "--retain", 1e6, *flags, **options)
        world.call("batch.spawn", count=300, components={"Health": 0})
        world.call("system.load", name="count", source=COUNT)
        return world

    def files(self):
        return sorted((self.folder / "data/past").glob("*"))

    def figure(self, name):
        return float(re.search(f'worldd_past_{name}{{world="main"}} (.*)', self.daemon.http("/metrics")[1])[1])

    def kept(self, world, ticks):
        """Those of the ticks that are kept, which must be right."""
        kept = []
        for tick in ticks:
            try:
                self.assertEqual(world.call("query.count", query=f"Health == {tick}", at=tick), {"count": 300})
                kept.append(tick)
            except Refused as refusal:
                self.assertEqual(refusal.kind, "NotRetained")
        return kept

    def test_a_restart_keeps_it_and_erasing_deletes_the_files(self):
        self.counting().step(500)
        self.daemon.stop()
        world = self.reopen()
        world.step(10)
        self.assertEqual(self.kept(world, range(1, 511)), list(range(1, 511)))
        mirror = Mirror(self.connect(), "Health", at=499, speed=100, lossless=True)
        self.assertEqual([mirror.next().get("reset") for _ in range(3)], [None, True, None])
        world.call("world.create", world="other", fork={"world": "main"}, retain=60)
        world.call("world.step", world="other")
        eventually(lambda: self.files()[-1].suffix == ".other")
        world.call("world.configure", retain=0)
        self.assertEqual([file.suffix for file in self.files()], [".other"])
        world.call("world.drop", world="other")
        self.assertEqual(self.files(), [])

    def test_its_files_are_read_and_written_while_connections_come_and_go(self):
        world = self.counting()
        for _ in range(30):
            tick = world.step(20)
            passers = [self.connect() for _ in range(3)]
            for passer in passers:
                passer.call("world.info")
            for passer in passers:
                passer.close()
            self.assertEqual(self.kept(world, [tick // 2, tick]), [tick // 2, tick])

    def test_after_kills_the_past_and_the_world_agree(self):
        world = self.counting()
        for _ in range(5):
            world.send(request("world.step", count=100000))
            other, wanted = self.connect(), random.randrange(300, 900)
            start = other.call("world.info")["tick"]
            eventually(lambda: other.call("world.info")["tick"] > start + wanted)
            self.daemon.kill()
            world = self.reopen()
            info = world.call("world.info")
            self.assertLessEqual(info["past"]["newest"] or 0, info["tick"])
            self.assertEqual(self.kept(world, [info["tick"] + 1]), [])
            self.kept(world, range(1, info["tick"], 97))

    def test_a_backup_with_a_later_past_is_cut_back(self):
        self.counting().step(200)
        self.daemon.stop()
        shutil.copy(self.folder / "data/worldd.db", self.folder / "backup.db")
        self.reopen().step(400)
        self.daemon.stop()
        shutil.copy(self.folder / "backup.db", self.folder / "data/worldd.db")
        self.write("data/past/notes.txt", "mine")
        shutil.copy(self.files()[0], self.folder / "data/past/000000000900.gone")
        world = self.reopen()
        self.assertEqual(world.call("world.info")["past"]["newest"], 200)
        self.assertEqual({file.suffix for file in self.files()}, {".main", ".txt"})
        world.call("system.remove", name="count")
        world.step(5)
        self.daemon.stop()
        self.assertEqual(self.reopen().call("query.count", query="Health == 200", at=205), {"count": 300})

    def test_it_stops_cleanly_while_a_writer_of_the_past_is_waking_a_worker(self):
        scribbling = {"MALLOC_PERTURB_": "255", "GLIBC_TUNABLES": "glibc.malloc.tcache_count=0"}
        self.start("--threads", 1, "--rate", 10, "--retain", 60, env={**self.faulty(), **scribbling})
        self.write("past-write", "")
        waking = self.folder / "waking"

        def catch_it_waking():  # There is no need to when the worker happens to be awake.
            world = self.connect()
            world.call("world.configure", retain=60)
            world.send(request("world.configure", retain=0))
            eventually(lambda: waking.exists() or select.select([world.socket], [], [], 0)[0])
            return waking.exists()

        eventually(catch_it_waking)
        self.daemon.stop()

    def test_a_full_disk_costs_ticks_and_no_write(self):
        world = self.counting(env=self.faulty())
        world.step(10)
        eventually(self.files)
        for fault in "past-full", "past-crowded":
            self.write(fault, "")
            lost, faults = world.step(), self.figure("errors_total")
            eventually(lambda: self.figure("errors_total") > faults)
            world.spawn(Name=fault)
            (self.folder / fault).unlink()
            last = self.files()[-1]
            eventually(lambda: self.kept(world, [world.step()]))
            self.assertEqual(self.kept(world, [10, lost]), [10])
            eventually(lambda: self.files()[-1] > last and self.files()[-1].stat().st_size)
        self.assertIn("cannot write ticks 11 to 11, so they are not retained: No space left on device",
                      self.daemon.log())
        self.assertGreaterEqual(self.figure("lost_ticks_total"), 2)
        history = world.call("entity.history", entity=1, components=["Health"])
        self.assertEqual((history["gaps"][0]["since"], len(history["gaps"])), (11, 2))
        self.assertTrue(all(change["components"] == {"Health": change["tick"]} for change in history["changes"]))
        self.daemon.kill()
        self.assertEqual(len(self.reopen().rows("Name")), 2)

    def test_damage_anywhere_gives_no_wrong_answer(self):
        self.counting().step(700)
        self.daemon.stop()
        file = self.files()[1]
        whole = file.read_bytes()
        spoilt = [whole[:len(whole) // 2], bytes(len(whole)), *(
            whole[:place] + bytes([whole[place] ^ 4]) + whole[place + 1:] for place in (20, 120, len(whole) // 2,
                                                                                        len(whole) - 2))]
        for content in spoilt:
            file.write_bytes(content)
            world = self.reopen()
            kept = self.kept(world, range(1, 701, 7))
            self.assertTrue(kept[0] == 1 and kept[-1] == 694 and len(kept) < 100, kept)
            self.assertRegex(self.daemon.log(), "not retained")
            self.assertEqual(self.figure("errors_total"), 1)
            mirror = Mirror(self.connect(), "Health", at=1, speed=1e6, lossless=True, every=20)
            while mirror.next()["tick"] < 700:
                self.assertEqual(mirror.rows[300], {"Health": mirror.tick})
            self.daemon.stop()


class OnReplicas(Replicated, PastCase):
    def test_calls_go_to_the_writer_and_streams_say_why_they_cannot(self):
        self.start_nats()
        tokens = self.write("tokens.json", '{"tokens": [{"token": "plain", "role": "read"}, '
                            '{"token": "analyst", "role": "read", "past": true}]}')
        writer = self.start_writer("--retain", 60, token="root")
        entity = self.walk(writer, 2)
        replica = self.start_replica("--tokens", tokens, "--token", "root", token="root")
        self.catch_up(replica, writer)
        for client in self.connect("analyst"), self.play_as(writer, entity, past=5, read=["Health"]):
            self.assertEqual(client.rows("Health", at=1), {entity: {"Health": 1}})
            self.assertEqual(self.changes(client, entity, "Health", since=2), [(2, {"Health": 2})])
            with self.refused("Unavailable", "only at the writer"):
                Mirror(client, "Health", at=1)
        with self.refused("Forbidden"), contextlib.closing(self.connect("plain")) as plain:
            plain.rows(at=1)
        replica.call("world.create", world="copy", fork={"world": "main", "at": 1})
        self.assertEqual(replica.rows("Health", world="copy"), {entity: {"Health": 1}})
        self.assertEqual((replica.call("world.info")["retain"], replica.call("world.info", world="copy")["fork"]),
                         (60, True))
