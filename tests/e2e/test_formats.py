"""A store of every format opens whole, and a crash during its migration loses nothing.

Each sample in `stores` was written by a daemon of its format, and must never be written again. NAME.db is its
worldd.db, NAME.db-wal what a kill left beside that, and NAME.past its folder `past`. NAME.json lists calls, each with
some keys of its result or the kind of its error. Tokens and `once` keys were written by a clock in the year 2200, so
that they have not expired.

cluster-N.json is a cluster's stream, as a node of that format left it: its settings, each message with its sequence
and subject, the source of the template that it ran, and calls as above.
"""

import base64
import contextlib
import itertools
import json
import re
import shutil
import sqlite3
import subprocess

from case import ROOT
from clustered import Clustered, persist
from store_case import StoreCase
from wire import WORLDD, environment

SAMPLES = sorted((ROOT / "tests/e2e/stores").glob("*.db"))
NEWEST = int(re.search(r"FORMAT_VERSION (\d+)", (ROOT / "server/store/database.c").read_text())[1])


def format_of(sample):
    return int(sample.stem.split("-")[1])


def assert_answers(case, client, calls, sample):
    for call in calls:
        if "error" in call:
            with case.refused(call["error"]):
                client.call(call["method"], **call["params"])
        else:
            result = client.call(call["method"], **call["params"])
            case.assertEqual({key: result[key] for key in call["result"]}, call["result"], sample)


class Formats(StoreCase):
    def unpack(self, sample):
        folder = self.folder / "data"
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir()
        for file in sample.parent.glob(f"{sample.name}*"):
            shutil.copy(file, folder / f"worldd{file.suffix}")
        if sample.with_suffix(".past").exists():
            shutil.copytree(sample.with_suffix(".past"), folder / "past")

    def stored(self):
        """The store's format and rows. They are read from a copy, since reading recovers from a crash."""
        copy = self.folder / "copy"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(self.folder / "data", copy)
        with contextlib.closing(sqlite3.connect(copy / "worldd.db")) as database:
            database.execute("PRAGMA synchronous = OFF")
            return (database.execute("PRAGMA user_version").fetchone()[0],
                    database.execute("SELECT * FROM pieces").fetchall())

    def assert_opens_whole(self, sample):
        client = self.reopen()
        assert_answers(self, client, json.loads(sample.with_suffix(".json").read_text()), sample.name)
        self.daemon.stop()
        self.assertEqual(self.stored()[0], NEWEST)

    def survives_until_it_listens(self, written):
        """It is killed once it has written that many bytes, or else when it listens."""
        self.write("fatal", " " * written)
        with subprocess.Popen([WORLDD, "--listen", "127.0.0.1:0", "--rate", "0", "--data", "data"], cwd=self.folder,
                              stdout=subprocess.PIPE, stderr=subprocess.DEVNULL,
                              env=environment(**self.faulty())) as daemon:
            listens = bool(daemon.stdout.readline())
            daemon.kill()
        return listens

    def test_a_store_of_every_format_opens_whole(self):
        self.assertEqual(set(map(format_of, SAMPLES)), set(range(1, NEWEST + 1)))
        for sample in SAMPLES:
            self.unpack(sample)
            self.assertEqual(self.stored()[0], format_of(sample))
            self.assert_opens_whole(sample)

    def test_a_crash_at_any_page_of_a_migration_leaves_the_old_store_or_the_new(self):
        for sample in (sample for sample in SAMPLES if format_of(sample) < NEWEST):
            self.unpack(sample)
            before = self.stored()
            for written in itertools.count(0, 4000):
                self.assertLess(written, 200000, f"with {sample.name} it never listens")
                self.unpack(sample)
                listens = self.survives_until_it_listens(written)
                if (after := self.stored())[0] != NEWEST:
                    self.assertEqual((after, listens), (before, False), sample.name)
                self.assert_opens_whole(sample)
                if listens:
                    break
            self.assertGreater(written, 0)


class ClusterFormats(Clustered):
    def fill_stream(self, sample):
        """Its messages get the sequences that they had, since they refer to each other by those."""
        name, filler = sample["stream"]["name"], "worldd.main.world.filler.record"
        messages = {sequence: (subject, base64.b64decode(data)) for sequence, subject, data in sample["messages"]}
        self.nats.ask(f"STREAM.CREATE.{name}", **sample["stream"])
        for sequence in range(1, max(messages) + 1):
            self.assertEqual(self.nats.request(*messages.get(sequence, (filler, b"")))["seq"], sequence)
        self.nats.ask(f"STREAM.PURGE.{name}", filter=filler)
        return name

    def test_a_stream_of_every_format_opens_whole(self):
        newest = int(re.search(r"CLUSTER_FORMAT = (\d+)", (ROOT / "protocol/cluster/format.h").read_text())[1])
        for path in (ROOT / f"tests/e2e/stores/cluster-{number}.json" for number in range(1, newest + 1)):
            sample = json.loads(path.read_text())
            name = self.fill_stream(sample)
            client = self.node("b", "--template", self.write("duel.lua", sample["template"]))
            persist(lambda: client.call("input.describe", world="m"))
            assert_answers(self, client, sample["calls"], path.name)
            self.daemon.kill()
            self.nats.ask(f"STREAM.DELETE.{name}")
