"""Worlds on disk: restarts, crashes, a failing disk, and stores that must be refused."""

import base64
import contextlib
import random
import resource
import shutil
import sqlite3
import threading
import unittest

from case import SANITIZED, at
from store_case import DATA, StoreCase
from wire import Mirror, Refused, eventually


def transfer(number):
    """Whole, it keeps the two accounts' sum at zero and leaves a receipt."""
    return [{"method": "entity.set", "params": {"entity": "a", "components": {"Health": number}}},
            {"method": "entity.spawn", "params": {"components": {"Note": f"{number:2000}"}}},
            {"method": "entity.set", "params": {"entity": "b", "components": {"Health": -number}}}]


class Storage(StoreCase):
    def bank(self, **options):
        world = self.world(*DATA, **options)
        world.spawn(Name="a", Health=0)
        world.spawn(Name="b", Health=0)
        return world

    def audit(self, world, acknowledged):
        """Returns the number of the last transfer."""
        last = world.get("a")["Health"]
        self.assertIn(last, (acknowledged, acknowledged + 1))
        self.assertEqual(world.get("b")["Health"], -last)
        self.assertEqual(world.call("query.count", query="Note")["count"], last)
        return last

    def transfer_until_it_dies(self, world, last):
        with contextlib.suppress(OSError):
            for number in range(last + 1, last + 1000000):
                world.call("batch.apply", ops=transfer(number))
                last = number
        return last

    def test_everything_survives_a_restart(self):
        world = self.world(*DATA)
        ship = world.spawn(Name="ship", Position=at(1, 2), Frozen=True)
        guest = world.call("entity.spawn", ephemeral=True)["entity"]
        world.spawn(ChildOf=ship, Likes=[guest, ship])
        world.call("component.alter", name="Position", rename={"y": "north"})
        world.call("component.drop", name="Note")
        world.call("resource.set", name="Health", value=3)
        world.call("world.create", world="slow", rate=0.001, dt=2)
        world.call("world.create", world="gone")
        world.call("world.drop", world="gone")
        world.step(5)
        handle = world.call("entity.resolve", entity=ship)["handle"]
        definitions, mirror = world.call("component.list"), Mirror(self.connect(), "*")
        self.daemon.kill()
        world = self.reopen()
        self.assertEqual(world.call("world.list")["worlds"], [
            {"name": "main", "tick": 5, "rate": 0, "entities": 2},
            {"name": "slow", "tick": 0, "rate": 0.001, "entities": 0}])
        self.assertEqual(world.call("world.info", world="slow")["dt"], 2)
        self.assertEqual(world.call("component.list"), definitions)
        self.assertEqual(world.call("resource.list"), {"resources": {"Health": 3}})
        self.assertEqual(world.get(handle), {"Name": "ship", "Frozen": True,
                                             "Position": {"x": 1, "north": 2}})
        self.assertEqual(world.get(3), {"ChildOf": ship, "Likes": [ship]})
        self.assertTrue(mirror.subscribe(self.connect())["reset"])

    def test_load_seeds_only_a_new_world(self):
        seed = ("--load", self.write("seed.json", '{"entities": [{}]}'))
        for _ in range(2):
            self.assertEqual(self.reopen(*seed).rows(), {1: {}})
            self.daemon.stop()

    def test_kill_9_at_random_moments_loses_no_acknowledged_write(self):
        world, last, chance = self.bank(), 0, random.Random(9)
        for _ in range(12):
            killer = threading.Timer(chance.uniform(0.01, 0.25), self.daemon.kill)
            killer.start()
            last = self.transfer_until_it_dies(world, last)
            killer.join()
            world = self.reopen()
            last = self.audit(world, last)
        self.assertGreater(last, 0)

    @unittest.skipIf(SANITIZED, "the sanitizer's allocator has its address space already")
    def test_a_failed_allocation_stops_the_daemon_and_loses_nothing(self):
        world = self.bank(preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)))
        world.call("batch.apply", ops=transfer(1))
        resource.prlimit(self.daemon.pid, resource.RLIMIT_AS, (1, 1))
        with self.assertRaises(ConnectionError):
            world.call("batch.apply", ops=[*transfer(2), {
                "method": "batch.spawn", "params": {"count": 5000000, "components": {"Note": ""}}}])
        self.daemon.process.wait()
        self.assertIn("out of memory", self.daemon.log())
        self.assertEqual(self.audit(self.reopen(), 1), 1)

    def stop_in_a_large_commit(self):
        world = self.bank(env=self.faulty())
        self.write("tight", "")
        with self.refused("StorageFailed"):
            world.call("batch.spawn", count=80, components={"Note": "n" * 100000})
        return world

    def test_a_crash_in_a_large_commit_leaves_none_of_it(self):
        self.stop_in_a_large_commit()
        self.daemon.kill()
        shutil.copytree(self.folder / "data", self.folder / "copy")
        with contextlib.closing(sqlite3.connect(self.folder / "copy/worldd.db")) as store:
            self.assertTrue(store.execute("SELECT 1 FROM pieces, unfinished WHERE id = first_id").fetchall())
        for last in 0, 1:
            world = self.reopen()
            self.assertEqual(self.audit(world, last), last)
            world.call("batch.apply", ops=transfer(last + 1))
            self.daemon.kill()

    def test_a_crash_in_a_large_commit_does_not_keep_it_from_starting_on_a_full_disk(self):
        self.stop_in_a_large_commit()
        self.daemon.kill()
        (self.folder / "tight").rename(self.folder / "full")
        world = self.reopen(env=self.faulty())
        self.assertEqual((self.audit(world, 0), self.daemon.http("/healthz")[0]), (0, 503))
        (self.folder / "full").unlink()
        eventually(lambda: self.daemon.http("/healthz")[0] == 200)
        world.call("batch.apply", ops=transfer(1))
        self.daemon.kill()
        self.assertEqual(self.audit(self.reopen(), 1), 1)

    def test_systems_give_out_no_id_until_the_opening_is_stored(self):
        world = self.world(*DATA)
        world.call("system.load", name="breed", source="function tick() spawn {Health = 1} end")
        world.call("world.configure", rate=100)
        world.call("world.create", world="clock", rate=100)
        self.daemon.kill()
        self.write("full", "")
        world = self.reopen(env=self.faulty())
        stored, start = world.rows(), world.call("world.info", world="clock")["tick"]
        eventually(lambda: world.call("world.info", world="clock")["tick"] > start + 20)
        self.assertEqual(world.rows(), stored)
        (self.folder / "full").unlink()
        eventually(lambda: len(world.rows()) > len(stored))

    def test_writes_stay_refused_while_only_pieces_of_a_failed_commit_fit(self):
        world = self.bank(env=self.faulty())
        self.write("full", "")
        with self.refused("StorageFailed"):
            world.call("batch.spawn", count=80, components={"Note": "n" * 100000})
        (self.folder / "full").rename(self.folder / "tight")
        eventually((self.folder / "ran-out").exists)
        self.assertNotIn("works again", self.daemon.log())
        (self.folder / "tight").unlink()
        eventually(lambda: "works again" in self.daemon.log())

    def test_a_large_commit_goes_on_where_the_disk_stopped_it(self):
        self.stop_in_a_large_commit()
        (self.folder / "tight").unlink()
        eventually(lambda: self.daemon.http("/healthz")[0] == 200)
        self.daemon.stop()
        with contextlib.closing(sqlite3.connect(self.folder / "data/worldd.db")) as store:
            self.assertEqual(store.execute("SELECT name FROM sqlite_master").fetchall(), [("pieces",)])
        self.assertEqual(self.reopen().call("query.count", query="Note")["count"], 80)

    def test_a_backup_among_large_and_small_commits_is_whole(self):
        world, other, done = self.bank(), self.connect(), threading.Event()
        other.call("world.create", world="large")
        other.call("component.define", world="large", name="Note", type="string")
        other.call("batch.spawn", world="large", count=40, components={"Note": ""})

        def write():
            for number in range(1, 1000):
                other.call("batch.set", world="large", query="Note", components={"Note": f"{number:100000}"})
                other.call("batch.apply", ops=transfer(number))
                if done.is_set():
                    break

        writer = threading.Thread(target=write)
        writer.start()
        for copy in "one", "two", "three":
            parts = [world.call("server.backup", part=0)]
            while parts[-1]["more"]:
                parts.append(world.call("server.backup", part=len(parts)))
            (self.folder / copy).mkdir()
            self.write(f"{copy}/worldd.db", b"".join(base64.b64decode(part["data"]) for part in parts))
        done.set()
        writer.join()
        for copy in "one", "two", "three":
            self.start("--data", copy)
            restored = self.connect()
            self.audit(restored, restored.get("a")["Health"])
            self.assertEqual(len({row["Note"] for row in restored.rows("Note", world="large").values()}), 1)

    def test_a_failing_disk_refuses_writes_until_it_works_again(self):
        world, last = self.bank(env=self.faulty()), 0
        for fault, crash in [(fault, crash) for fault in ("full", "torn", "sync") for crash in (0, 1)]:
            self.write(fault, "")
            for number in last + 1, last + 2:
                with self.refused("StorageFailed"):
                    world.call("batch.apply", ops=transfer(number))
            self.assertEqual(self.audit(world, last), last + 1)
            self.assertEqual(self.daemon.http("/healthz")[0], 503)
            if crash:
                self.daemon.kill()
            (self.folder / fault).unlink()
            if not crash:
                eventually(lambda: self.daemon.http("/healthz")[0] == 200)
                world.call("batch.apply", ops=transfer(last := last + 2))
                self.daemon.kill()
            world = self.reopen(env=self.faulty())
            last = self.audit(world, last)

    def test_a_file_at_its_size_limit_is_a_full_disk(self):
        world = self.bank(
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (300000, 300000)))
        with self.assertRaises(Refused) as caught:
            for number in range(1, 1000):
                world.call("batch.apply", ops=transfer(number))
        self.assertEqual(caught.exception.kind, "StorageFailed")
        self.daemon.kill()
        self.audit(self.reopen(), number - 1)

    def test_the_store_stays_near_the_size_of_the_world(self):
        world = self.world(*DATA)
        entity = world.spawn()
        for number in range(100):
            world.set(entity, Note=f"{number:200000}")
        self.daemon.stop()
        self.assertLess((self.folder / "data/worldd.db").stat().st_size, 4 << 20)

    def test_a_new_folder_is_private_and_every_new_name_is_synced(self):
        self.write("witness", "")
        self.start("--data", "new//data/", "--retain", 60, env=self.faulty(), umask=0o022)
        self.connect().step(100)
        self.assertEqual([(self.folder / name).stat().st_mode & 0o777 for name in ("new", "new/data")], [0o755, 0o700])
        self.assertEqual([(self.folder / name / "synced").exists() for name in (".", "new", "new/data")], [True] * 3)
        eventually((self.folder / "new/data/past/synced").exists)

    def test_a_backup_of_a_store_that_was_moved_away_leaves_the_folder_alone(self):
        client = self.reopen()
        (self.folder / "data/worldd.db").rename(self.folder / "data/moved.db")
        with self.refused("StorageFailed", "No such file"):
            client.call("server.backup", part=0)
        self.assertEqual(sorted(each.name for each in (self.folder / "data").iterdir()), ["moved.db", "worldd.db-wal"])

    def test_a_second_daemon_on_the_folder_is_refused(self):
        self.start(*DATA)
        self.assertIn("another daemon", self.fail_to_start(*DATA))

    def test_a_newer_damaged_or_foreign_store_is_refused_untouched(self):
        self.bank()
        self.daemon.stop()
        path = self.folder / "data/worldd.db"
        sound = path.read_bytes()

        def execute(sql):
            with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as database:
                database.execute(sql)

        for damage, saying in [
                (lambda: execute("PRAGMA user_version = 1000"), "a newer worldd"),
                (lambda: execute("PRAGMA application_id = 1"), "some other program"),
                (lambda: execute("DELETE FROM pieces WHERE id = 1"), "damaged"),
                (lambda: execute("DELETE FROM pieces WHERE id = 3"), "damaged"),
                (lambda: execute("UPDATE pieces SET more = 1"), "damaged"),
                (lambda: path.write_bytes(sound.replace(b"Health", b"Wealth")), "checksum"),
                (lambda: path.write_bytes(sound[:5000]), "damaged"),
                (lambda: path.write_bytes(b"text" * 2000), "damaged")]:
            path.write_bytes(sound)
            damage()
            before = path.read_bytes()
            self.assertIn(saying, self.fail_to_start(*DATA))
            self.assertEqual(path.read_bytes(), before)

    def test_a_backup_is_a_store_of_that_moment(self):
        world, copy = self.bank(), b""
        world.spawn(Name="large", Position=at(1), Likes=["a"])
        world.call("resource.set", name="Note", value="n" * 2000000)
        for part in range(100):
            piece = world.call("server.backup", part=part)
            world.call("batch.apply", ops=transfer(part + 1))
            copy += base64.b64decode(piece["data"])
            if not piece["more"]:
                break
        self.daemon.stop()
        shutil.rmtree(self.folder / "data")
        (self.folder / "data").mkdir()
        self.write("data/worldd.db", copy)
        world = self.reopen()
        self.assertEqual((part > 0, self.audit(world, 0), world.get("large")["Likes"]), (True, 0, [1]))

    def test_a_backup_that_cannot_read_the_disk_fails(self):
        world = self.world(*DATA, env=self.faulty())
        world.spawn(Note="n" * 4000000)  # More than SQLite keeps in memory.
        self.write("read", "")
        with self.refused("StorageFailed", "cannot be copied"):
            world.call("server.backup", part=0)
        (self.folder / "read").unlink()
