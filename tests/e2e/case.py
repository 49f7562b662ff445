"""What every end-to-end test starts from."""

import contextlib
import functools
import json
import pathlib
import subprocess
import tempfile
import unittest

from description import MOST_BYTES, Description
from wire import PATIENCE_S, WORLDD, Client, Daemon, Refused, environment

ROOT = pathlib.Path(__file__).resolve().parents[2]
SANITIZED = any(name in pathlib.Path(WORLDD).read_bytes() for name in (b"__asan_init", b"__tsan_init"))
COMPONENTS = [
    {"name": "Position", "fields": {"x": "f32", "y": "f32"}},
    {"name": "Health", "type": "i32"},
    {"name": "Note", "type": "string"},
    {"name": "Frozen"},
    {"name": "Likes", "relation": {"many": True}},
]


def at(x, y=0):
    return {"x": x, "y": y}


@functools.cache
def description():
    with contextlib.closing(Daemon()) as daemon, contextlib.closing(Client(daemon.port)) as client:
        return Description(client.call("rpc.discover"))


class CheckedClient(Client):
    """Every call and notification must be as rpc.discover describes it."""

    def read(self):
        message = super().read()
        if "method" in message and self.last_bytes < MOST_BYTES:
            description().check_notification(message)
        return message

    def exchange(self, method, params):
        reply = super().exchange(method, params)
        if self.last_bytes < MOST_BYTES and len(sent := json.dumps(params)) < MOST_BYTES:
            description().check_call(method, json.loads(sent), reply)
        return reply


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = pathlib.Path(self.enterContext(tempfile.TemporaryDirectory()))

    def start(self, *flags, **options):
        self.daemon = Daemon(*flags, cwd=self.folder, **options)
        self.addCleanup(self.daemon.close)
        return self.daemon

    def connect(self, token=None, daemon=None):
        client = CheckedClient((daemon or self.daemon).port, token)
        self.addCleanup(client.close)
        return client

    def world(self, *flags, token=None, **options):
        """A client of a new daemon that has the usual components."""
        self.start(*flags, *(["--token", token] if token else []), **options)
        client = self.connect(token)
        client.call("world.load", data={"components": COMPONENTS})
        return client

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def fail_to_start(self, *flags, status=1, **variables):
        """The one line that it leaves."""
        done = subprocess.run([WORLDD, "--listen", "127.0.0.1:0", *map(str, flags)], text=True,
                              capture_output=True, cwd=self.folder, timeout=PATIENCE_S,
                              env=environment(**variables))
        self.assertEqual((done.returncode, done.stdout, done.stderr.count("\n")), (status, "", 1),
                         done.stderr)
        return done.stderr

    @contextlib.contextmanager
    def refused(self, kind, saying="", **data):
        with self.assertRaises(Refused) as caught:
            yield
        error = caught.exception
        self.assertEqual(error.data, {**error.data, "kind": kind, **data}, error.message)
        self.assertIn(saying, error.message)
