"""A daemon, a plain client of it and a mirror, for the end-to-end tests and the benchmarks."""

import collections
import contextlib
import http.client
import json
import os
import random
import socket
import subprocess
import tempfile
import time

WORLDD = os.path.abspath(os.environ.get("WORLDD", "build/worldd"))
PATIENCE_S = 150
unused_ports = random.sample(range(20000, 32000), 1000)


def eventually(condition):
    """Returns the condition's first true result."""
    deadline = time.monotonic() + PATIENCE_S
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result


def free_port():
    """Below those that the system hands out, so that nothing takes it while its server is down."""
    while True:
        with contextlib.suppress(OSError), socket.create_server(("127.0.0.1", unused_ports.pop())) as probe:
            return probe.getsockname()[1]


def request(method, id=1, **params):
    message = {"jsonrpc": "2.0", "id": id, "method": method, "params": params}
    return json.dumps(message, separators=(",", ":")).encode() + b"\n"


def environment(**variables):
    kept = {name: value for name, value in os.environ.items() if not name.startswith("WORLDD_")}
    return {**kept, **variables}


class Refused(Exception):
    def __init__(self, error):
        super().__init__(error)
        self.message, self.data, self.kind = error["message"], error["data"], error["data"]["kind"]


def persist(work):
    """The result of the first try that does not get Unavailable."""
    def attempt():
        try:
            return [work()]
        except Refused as error:
            if error.kind != "Unavailable":
                raise

    return eventually(attempt)[0]


class Daemon:
    def __init__(self, *flags, env=None, **options):
        self.errors = tempfile.TemporaryFile("ab+")
        self.process = subprocess.Popen(
            [WORLDD, "--listen", "127.0.0.1:0", "--rate", "0", *map(str, flags)],
            stdout=subprocess.PIPE, stderr=self.errors, env=environment(**env or {}), **options)
        with self.process.stdout as output:
            line = output.readline()
        assert line.startswith(b"listening on "), self.log()
        self.port, self.pid = int(line.split(b":")[-1]), self.process.pid

    def log(self):
        return os.pread(self.errors.fileno(), 1 << 24, 0).decode()

    def stop(self):
        """With SIGTERM, which also has the sanitizers look for leaks."""
        self.process.terminate()
        assert self.process.wait(PATIENCE_S) == 0, self.log()

    def kill(self):
        self.process.kill()
        self.process.wait()

    def close(self):
        try:
            if self.process.returncode is None:
                self.stop()
            assert "Sanitizer" not in self.log(), self.log()
        finally:
            self.kill()
            self.errors.close()

    def http(self, path, body=None, method=None, **headers):
        """The status, the text and the headers."""
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        try:
            connection.request(method or ("POST" if body else "GET"), path, body, headers)
            response = connection.getresponse()
            return response.status, response.read().decode(), response.headers
        finally:
            connection.close()

    def resident_bytes(self):
        with open(f"/proc/{self.pid}/statm") as file:
            return int(file.read().split()[1]) * os.sysconf("SC_PAGE_SIZE")


class Client:
    def __init__(self, address, token=None):
        """`address` is a port, or a socket that is connected already."""
        self.socket = (socket.create_connection(("127.0.0.1", address))
                       if isinstance(address, int) else address)
        self.socket.settimeout(PATIENCE_S)
        self.lines = self.socket.makefile("rb")
        self.notices = collections.deque()
        if token:
            self.call("auth.login", token=token)

    def close(self):
        self.lines.close()
        self.socket.close()

    def read(self):
        line = self.lines.readline()
        if not line.endswith(b"\n"):
            raise ConnectionError("the daemon closed the connection")
        self.last_bytes = len(line)
        return json.loads(line)

    def reply(self):
        while "method" in (message := self.read()):
            self.notices.append(message)
        return message

    def send(self, data):
        self.socket.sendall(data)
        return self

    def exchange(self, method, params):
        return self.send(request(method, **params)).reply()

    def call(self, method, **params):
        reply = self.exchange(method, params)
        if "error" in reply:
            raise Refused(reply["error"])
        return reply["result"]

    def notice(self):
        return self.notices.popleft() if self.notices else self.read()

    def farewell(self):
        """The reason in `connection.end`, which is the last thing that comes."""
        while (notice := self.notice())["method"] == "server.heartbeat":
            pass
        assert (notice["method"], self.lines.read()) == ("connection.end", b""), notice
        return notice["params"]["error"]["data"]["reason"]

    def spawn(self, **components):
        return self.call("entity.spawn", components=components)["entity"]

    def set(self, entity, **components):
        self.call("entity.set", entity=entity, components=components)

    def get(self, entity):
        return self.call("entity.get", entity=entity)["components"]

    def step(self, count=1):
        return self.call("world.step", count=count)["tick"]

    def rows(self, query="*", **params):
        rows = self.call("query.run", query=query, **params)["rows"]
        return {row["entity"]: row["data"] for row in rows}


class Mirror:
    """The only stream of its client, in rows."""

    def __init__(self, client, query=None, **options):
        self.params = {**options, **({"query": query} if query else {})}
        self.rows, self.events, self.resets, self.cursor = {}, [], 0, None
        self.first = self.subscribe(client)

    def subscribe(self, client):
        """Resumes, if it has been subscribed before."""
        self.client = client
        cursor = {"cursor": self.cursor} if self.cursor else {}
        self.stream = client.call("stream.subscribe", **self.params, **cursor)["stream"]
        return self.next()

    def next(self):
        frame = {}
        while "cursor" not in frame:
            notice = self.client.notice()
            if notice["method"] == "stream.end":
                raise Refused(notice["params"]["error"])
            for key, value in notice["params"].items():
                frame[key] = frame.get(key, []) + value if isinstance(value, list) else value
        if frame.get("reset"):
            self.rows.clear()
            self.resets += 1
        for entity in frame.get("removed", []):
            del self.rows[entity]
        for row in frame.get("added", []):
            assert row["entity"] not in self.rows
            self.rows[row["entity"]] = row["data"]
        for row in frame.get("changed", []):
            data = {**self.rows[row["entity"]], **row["data"]}
            self.rows[row["entity"]] = {slot: value for slot, value in data.items()
                                        if value is not None or self.params["query"] != "*"}
        self.events += frame.get("events", [])
        self.cursor, self.tick = frame["cursor"], frame["tick"]
        return frame

    def drain(self):
        """Applies the frames that have begun so far, and returns them."""
        self.client.call("server.ping")
        frames = []
        while self.client.notices:
            frames.append(self.next())
        return frames
