"""A daemon for each test, and worldctl run against it as a script or on a terminal."""

import fcntl
import json
import os
import pathlib
import pty
import runpy
import select
import signal
import socketserver
import struct
import subprocess
import tempfile
import termios
import threading
import time
import unittest

WORLDD = os.path.abspath(os.environ.get("WORLDD", "build/worldd"))
WORLDCTL = os.path.abspath(os.environ.get("WORLDCTL", "build/worldctl"))
CLI = pathlib.Path(__file__).resolve().parent.parent
PATIENCE_S = 60
Relay = runpy.run_path(str(CLI.parent / "python/tests/relay.py"))["Relay"]

# A shell starts a background job with SIGINT ignored, which every child would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)

COMPONENTS = [
    {"name": "Position", "fields": {"x": "f64", "y": "f64"}},
    {"name": "Health", "type": "i32"},
    {"name": "Note", "type": "string"},
    {"name": "Frozen"},
    {"name": "Likes", "relation": {"many": True}},
    {"name": "Stats", "fields": {"max_gold": "i64", "awake": "bool", "tint": "f32[3]",
                                 "mood": {"type": "enum", "values": ["idle", "run"]}}},
]


class Reader:
    """What a running program writes."""

    def __init__(self, fd):
        self.fd = fd
        self.unread = b""

    def until(self, text):
        while text.encode() not in self.unread:
            ready = select.select([self.fd], [], [], PATIENCE_S)[0]
            data = os.read(self.fd, 65536) if ready else b""
            assert data, f"expected {text!r} after {self.unread!r}"
            self.unread += data
        before, _, self.unread = self.unread.partition(text.encode())
        return before.decode() + text

    def type(self, keys):
        os.write(self.fd, keys.encode())


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = pathlib.Path(folder.name)
        self.env = {"PATH": os.environ["PATH"], "HOME": folder.name, "TERM": "xterm"}
        self.start_afresh()

    def start_afresh(self):
        """A new daemon, whose ids rise in the order of spawning, with the usual components."""
        self.start()
        self.ctl("load", "-", stdin=json.dumps({"components": COMPONENTS}))

    def launch(self, command, **options):
        process = subprocess.Popen(list(map(str, command)), cwd=self.folder, env=self.env,
                                   **options)
        self.addCleanup(process.__exit__, None, None, None)
        self.addCleanup(process.kill)
        return process

    def start(self, *flags, listen="127.0.0.1:0"):
        self.daemon = self.launch([WORLDD, "--listen", listen, "--rate", 0, "--log-level", "error",
                                   *flags], stdout=subprocess.PIPE)
        self.server = self.daemon.stdout.readline().split()[-1].decode()

    def relay(self):
        relay = Relay(int(self.server.rpartition(":")[2]))
        self.addCleanup(relay.__exit__)
        return relay

    def mock(self, results, slow_method=None, requests=None):
        """The address of a server that answers each method with its item of `results`, or refuses it."""
        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                for request in map(json.loads, self.rfile):
                    if requests is not None:
                        requests.append(request)
                    reply = {"id": request["id"], "error": {"data": {"kind": "MethodNotFound"}}}
                    if request["method"] in results:
                        reply = {"id": request["id"], "result": results[request["method"]]}
                    if request["method"] == slow_method:
                        time.sleep(1.1)
                    self.wfile.write(json.dumps(reply).encode() + b"\n")

        server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        self.addCleanup(server.server_close)
        self.addCleanup(server.shutdown)
        return f"127.0.0.1:{server.server_address[1]}"

    def command(self, *words):
        return [WORLDCTL, "--server", self.server, *map(str, words)]

    def ctl(self, *words, status=0, stdin="", **options):
        """Returns standard output or, if a failure is expected, standard error, which is `notes`."""
        done = subprocess.run(self.command(*words), input=stdin.encode(), capture_output=True,
                              cwd=self.folder, env=self.env, timeout=PATIENCE_S, **options)
        self.assertEqual(done.returncode, status, done.stderr)
        self.assertNotIn(b"Sanitizer", done.stderr)
        self.assertNotIn(b"runtime error", done.stderr)
        self.notes = done.stderr.decode()
        return (done.stderr if status else done.stdout).decode()

    def call(self, method, **params):
        return json.loads(self.ctl("--json", "call", method, json.dumps(params)))

    def spawn(self, **components):
        return self.call("entity.spawn", components=components)["entity"]

    def world(self):
        """Every entity's components, in the order of their ids."""
        rows = self.call("query.run", query="*")["rows"]
        return [row["data"] for row in sorted(rows, key=lambda row: row["entity"])]

    def empty_world(self):
        self.call("batch.despawn", query={})

    def write(self, name, content):
        (self.folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    def on_terminal(self, command):
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 30, 200, 0, 0))
        process = self.launch(command, stdin=theirs, stdout=theirs, stderr=theirs,
                              start_new_session=True,
                              preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))
        os.close(theirs)
        return process, Reader(ours)
