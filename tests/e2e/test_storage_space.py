"""The store's files shrink by themselves, and a backup holds only what is needed."""

import base64
import contextlib
import os
import pathlib
import shutil
import signal
import sqlite3
import subprocess
import unittest

from case import SANITIZED, at
from store_case import DATA, StoreCase
from wire import PATIENCE_S, WORLDD, environment, eventually

SMALL = 300000


def fill(client, world, megabytes, text="n"):
    if world != "main":
        client.call("world.create", world=world)
        client.call("component.define", world=world, name="Note", type="string")
    client.call("batch.spawn", world=world, count=10 * megabytes, components={"Note": text.ljust(100000)})
    client.call("world.step", world=world)  # The snapshot that is now due comes with this.


def back_up(client):
    parts = [client.call("server.backup", part=0)]
    while parts[-1]["more"]:
        parts.append(client.call("server.backup", part=len(parts)))
    return b"".join(base64.b64decode(part["data"]) for part in parts)


class Shrinking(StoreCase):
    def stored_bytes(self):
        return sum(path.stat().st_size for path in (self.folder / "data").iterdir())

    def execute(self, sql):
        with contextlib.closing(sqlite3.connect(self.folder / "data/worldd.db")) as store:
            store.executescript(sql)

    def assert_notes(self, world, count):
        self.assertEqual(world.call("query.count", query="Note")["count"], count)

    def test_the_store_shrinks_after_despawns_and_drops(self):
        world = self.world(*DATA)
        kept = world.spawn(Name="kept")
        world.call("batch.spawn", count=100000, components={"Position": at(1)})
        fill(world, "main", 3)
        fill(world, "other", 3)
        self.assertGreater(self.stored_bytes(), 7000000)
        world.call("batch.despawn", query="Position")
        world.call("component.drop", name="Note")
        world.call("world.drop", world="other")
        eventually(lambda: self.stored_bytes() < SMALL)
        self.daemon.kill()
        self.assertEqual(self.reopen().rows("Name"), {kept: {"Name": "kept"}})

    def test_it_shrinks_while_writes_go_on(self):
        world = self.world(*DATA)
        fill(world, "gone", 8)
        fill(world, "main", 1)
        world.call("world.drop", world="gone")
        while (self.folder / "data/worldd.db").stat().st_size > 3000000:
            world.call("resource.set", name="Health", value=1)
        self.daemon.kill()
        self.assert_notes(self.reopen(), 10)

    def test_a_crash_while_a_large_world_is_deleted_leaves_none_of_it(self):
        world = self.world(*DATA)
        fill(world, "gone", 20)
        fill(world, "main", 1)
        world.call("world.drop", world="gone")
        self.daemon.kill()
        self.assertEqual([each["name"] for each in self.reopen().call("world.list")["worlds"]], ["main"])
        eventually(lambda: self.stored_bytes() < 1000000 + SMALL)

    def test_a_stop_leaves_no_row_of_a_dropped_world(self):
        world = self.world(*DATA)
        fill(world, "gone", 30)
        world.call("world.drop", world="gone")
        self.daemon.stop()
        with contextlib.closing(sqlite3.connect(self.folder / "data/worldd.db")) as store:
            self.assertEqual(store.execute("SELECT DISTINCT world FROM pieces").fetchall(), [("main",)])
            self.assertEqual(store.execute("SELECT name FROM sqlite_master").fetchall(), [("pieces",)])

    def drop_what_lies_in_front(self):
        """With the daemon stopped, so that the next has to move the 50 notes of "main"."""
        world = self.world(*DATA)
        fill(world, "gone", 8)
        fill(world, "main", 5)
        self.daemon.stop()
        self.execute("DELETE FROM pieces WHERE world = 'gone'")

    def test_a_crash_while_it_shrinks_loses_nothing(self):
        self.drop_what_lies_in_front()
        for written in 300000, 2000000:
            self.write("fatal", " " * written)
            self.assertEqual(self.run_until_it_dies(), -signal.SIGKILL)
        self.assert_notes(self.reopen(), 50)
        eventually(lambda: self.stored_bytes() < 5000000 + SMALL)

    def run_until_it_dies(self):
        return subprocess.run([WORLDD, "--listen", "127.0.0.1:0", "--rate", "0", *DATA], cwd=self.folder,
                              env=environment(**self.faulty()), capture_output=True,
                              timeout=PATIENCE_S).returncode

    def test_shrinking_goes_on_after_a_full_disk(self):
        self.drop_what_lies_in_front()
        self.write("tight", "")
        world = self.reopen(env=self.faulty())
        eventually(lambda: (self.folder / "ran-out").exists())
        self.assert_notes(world, 50)
        (self.folder / "tight").unlink()
        eventually(lambda: self.stored_bytes() < 5000000 + SMALL)
        self.daemon.kill()
        self.assert_notes(self.reopen(), 50)

    def make_store_of_release_0_1(self):
        """It holds 20 notes, and free pages that it cannot give back."""
        fill(self.world(*DATA), "main", 2)
        self.daemon.stop()
        self.execute("PRAGMA auto_vacuum = NONE; VACUUM;"
                     "CREATE TABLE gone AS SELECT zeroblob(5000000); DROP TABLE gone")

    def test_a_store_of_release_0_1_shrinks_from_its_first_opening_on(self):
        self.make_store_of_release_0_1()
        world = self.reopen()
        self.assertLess(self.stored_bytes(), 2000000 + SMALL)
        world.call("batch.despawn", query="Note")
        eventually(lambda: self.stored_bytes() < SMALL)

    def test_rewriting_a_store_of_release_0_1_survives_a_crash_and_a_full_disk(self):
        self.make_store_of_release_0_1()
        shutil.copytree(self.folder / "data", self.folder / "old")
        self.write("tight", "")
        self.assert_notes(self.reopen(env=self.faulty()), 20)
        self.assertIn("cannot be rewritten", self.daemon.log())
        self.daemon.kill()
        (self.folder / "tight").unlink()
        self.assert_notes(self.reopen(), 20)
        self.daemon.kill()
        for written in range(50000, 4000000, 750000):
            shutil.rmtree(self.folder / "data")
            shutil.copytree(self.folder / "old", self.folder / "data")
            self.write("fatal", " " * written)
            self.assertEqual(self.run_until_it_dies(), -signal.SIGKILL)
            self.assert_notes(self.reopen(), 20)
            self.daemon.stop()
            self.assertEqual(os.listdir(self.folder / "data"), ["worldd.db"])
            self.assertLess(self.stored_bytes(), 2000000 + SMALL)


class Backups(StoreCase):
    def open_copies(self):
        """The folders of the copies that the daemon has open."""
        paths = []
        for link in pathlib.Path(f"/proc/{self.daemon.pid}/fd").iterdir():
            with contextlib.suppress(FileNotFoundError):
                paths.append(link.readlink())
        return [path.parent.name for path in paths if "copying" in path.name]

    def restore(self, copy):
        (self.folder / "restored").mkdir()
        self.write("restored/worldd.db", copy)
        return self.connect(daemon=self.start("--data", "restored"))

    def test_it_holds_nothing_that_was_dropped_despawned_or_overwritten(self):
        world = self.world(*DATA)
        fill(world, "gone", 8, "secret")
        world.call("component.define", name="Diary", type="string")
        kept = world.spawn(Diary="secret")
        world.call("component.drop", name="Diary")
        world.set(kept, Note="secret")
        world.set(kept, Note="public")
        world.call("entity.despawn", entity=world.spawn(Note="secret"))
        world.call("world.drop", world="gone")
        copy = back_up(world)
        self.assertEqual((b"secret" in copy, len(copy)), (False, 3 * 4096))
        self.assertEqual(self.restore(copy).rows(), {kept: {"Note": "public"}})

    @unittest.skipIf(SANITIZED, "the sanitizer's allocator keeps what is freed")
    def test_one_that_is_under_way_takes_neither_memory_nor_the_room_of_dumps(self):
        world = self.world(*DATA, "--max-file", "1M")
        fill(world, "large", 40)
        before = self.daemon.resident_bytes()
        self.assertGreater(world.call("server.backup", part=0)["size"], 40000000)
        self.assertLess(self.daemon.resident_bytes() - before, 15000000)
        self.assertFalse(self.connect().call("world.dump", part=0)["more"])

    def test_its_file_has_no_name_and_goes_with_its_client(self):
        world = self.world(*DATA)
        fill(world, "main", 1)
        world.call("server.backup", part=0)
        self.assertEqual(self.open_copies(), ["data"])
        self.assertEqual(sorted(os.listdir(self.folder / "data")), ["worldd.db", "worldd.db-wal"])
        world.close()
        eventually(lambda: not self.open_copies())
        self.daemon.kill()
        self.write("data/worldd.db-copying-a1b2c3", "")  # As a crash could leave it.
        self.reopen()
        self.assertEqual(sorted(os.listdir(self.folder / "data")), ["worldd.db", "worldd.db-wal"])

    def test_it_is_made_in_the_temporary_folder_when_the_disk_is_nearly_full(self):
        world = self.world(*DATA, env={**self.faulty(), "TMPDIR": str(self.folder / "spare")})
        fill(world, "main", 1)
        self.write("crowded", "")
        with self.refused("StorageFailed", "free bytes in data"):
            world.call("server.backup", part=0)
        (self.folder / "spare").mkdir()
        world.call("server.backup", part=0)
        self.assertEqual(self.open_copies(), ["spare"])
        self.assertEqual(len(self.restore(back_up(world)).rows()), 10)

    def test_one_that_cannot_be_written_fails_and_leaves_nothing(self):
        world = self.world(*DATA, env=self.faulty())
        world.spawn(Note="kept")
        self.write("full", "")
        with self.refused("StorageFailed", "cannot be copied"):
            world.call("server.backup", part=0)
        self.assertEqual(self.open_copies(), [])
        (self.folder / "full").unlink()
        self.assertEqual(self.restore(back_up(world)).rows(), {1: {"Note": "kept"}})
