"""A real daemon, a bare connection to it, and a relay that loses connections on demand."""

import json
import os
import selectors
import socket
import subprocess
import threading
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
WORLDD = os.environ.get("WORLDD", str(ROOT / "build/worldd"))
PATIENCE_SECONDS = 30
FLOOD = 70_000  # More events than a world keeps.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("WORLDD_")}


def wait_until(condition, work=lambda: time.sleep(0.005)):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        work()


class Daemon:
    """A daemon at rate 0, with a connection that shares no code with the clients under test."""

    def __init__(self, folder, tokens=None, components=(), flags=()):
        self.flags = ["--rate", "0", *flags]
        self.tokens = tokens
        if tokens:
            (folder / "tokens.json").write_text(json.dumps({"tokens": tokens}))
            self.flags += ["--tokens", str(folder / "tokens.json")]
        self.port = 0
        self.start()
        for definition in components:
            self.call("component.define", **definition)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        command = [WORLDD, "--listen", f"127.0.0.1:{self.port}", *self.flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, env=ENVIRONMENT, text=True)
        self.address = self.process.stdout.readline().split()[-1]
        self.port = int(self.address.rpartition(":")[2])
        self.socket = socket.create_connection(("127.0.0.1", self.port), PATIENCE_SECONDS)
        self.lines = self.socket.makefile("rb")
        if self.tokens:
            self.call("auth.login", token=self.tokens[0]["token"])

    def stop(self):
        self.lines.close()
        self.socket.close()
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def call(self, method, /, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.socket.sendall(json.dumps(request).encode() + b"\n")
        reply = json.loads(self.lines.readline())
        assert "error" not in reply, reply["error"]
        return reply["result"]

    def spawn(self, **components):
        return self.call("entity.spawn", components=components)["entity"]

    def emit(self, name, values):
        """Emits an event with each of the values, all in one tick."""
        ops = [{"method": "event.emit", "params": {"name": name, "data": data}} for data in values]
        self.call("batch.apply", ops=ops)
        self.call("world.step")

    def rows(self, query):
        return {row["entity"]: row["data"] for row in self.call("query.run", query=query)["rows"]}


class Relay:
    """Passes bytes between clients and a daemon, on a thread of its own."""

    def __init__(self, daemon):
        self._port = daemon.port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._listener, selectors.EVENT_READ)
        self._peers = {}
        self._muted = set()
        self._bytes_left = None  # From the daemon, before the cut.
        self._lock = threading.Lock()
        self._stopping = False
        self._thread = threading.Thread(target=self._serve, daemon=True)
        self._thread.start()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self._stopping = True
        self._thread.join()
        self._drop(*self._peers)
        self._listener.close()
        self._selector.close()

    @property
    def is_cut(self):
        return self._bytes_left == 0

    def cut(self, after_bytes=0):
        with self._lock:
            self._bytes_left = after_bytes
            if self.is_cut:
                self._drop(*self._peers)

    def restore(self):
        with self._lock:
            self._bytes_left = None

    def mute(self):
        """Makes the open connections swallow everything, as if the daemon's host had died."""
        with self._lock:
            self._muted |= self._peers.keys()

    def _serve(self):
        while not self._stopping:
            for key, _ in self._selector.select(0.01):
                with self._lock:
                    if key.fileobj is self._listener:
                        self._accept()
                    elif key.fileobj in self._peers:
                        self._pass(key.fileobj, from_daemon=key.data)

    def _accept(self):
        client, _ = self._listener.accept()
        if self.is_cut:
            client.close()
            return
        daemon = socket.create_connection(("127.0.0.1", self._port))
        self._peers |= {client: daemon, daemon: client}
        for end in client, daemon:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            end.settimeout(PATIENCE_SECONDS)
            self._selector.register(end, selectors.EVENT_READ, end is daemon)

    def _pass(self, source, from_daemon):
        try:
            data = source.recv(65536)
            if from_daemon and self._bytes_left is not None:
                data = data[:self._bytes_left]
                self._bytes_left -= len(data)
            if source not in self._muted:
                self._peers[source].sendall(data)
        except OSError:
            data = b""
        if not data or self.is_cut:
            self._drop(source, self._peers[source])

    def _drop(self, *ends):
        for end in ends:
            del self._peers[end]
            self._selector.unregister(end)
            end.close()
