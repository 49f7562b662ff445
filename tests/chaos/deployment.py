"""Three NATS servers and three nodes, with a link between each node and each server."""

import contextlib
import pathlib
import re
import signal
import subprocess
import time

from link import Link
from nats import NatsCluster
from wire import Client, Daemon, Refused

HERE = pathlib.Path(__file__).resolve().parent
SCRIPTS = "--script", HERE / "lobby.lua", "--template", HERE / "bank.lua", "--template", HERE / "room.lua"
FEED, STREAM, HEARTBEAT = "chaos", "worldd-chaos_worlds", b"PUB worldd.chaos.nodes "
FENCE = b"Nats-Expected-Last-Subject-Sequence"  # The other header's name begins with it too.
RECOVERY_S = 60  # Far beyond what is promised, which the benchmark measures, since a test may be starved.


class Halt(Exception):
    """The run cannot go on. It is given the kind of problem, and what that is."""


def until(what, work):
    """The first result but None or False. Until then it may be refused as Unavailable, or find no daemon."""
    deadline, last = time.monotonic() + RECOVERY_S, "no error"
    while time.monotonic() < deadline:
        try:
            if (result := work()) is not None and result is not False:
                return result
        except (OSError, Refused) as error:
            if isinstance(error, Refused) and error.kind != "Unavailable":
                raise
            if isinstance(error, Refused) and "did not open" in error.message:
                raise Halt("world lost", error.message)
            last = error
        time.sleep(0.1)
    raise Halt("stuck", f"waited {RECOVERY_S} s for {what}: {last}")


class Node:
    """`daemon` is None from just before it is stopped on purpose."""

    def __init__(self, name, flags, servers, folder, history):
        self.name, self.flags, self.history, self.log = name, flags, history, folder / f"{name}.log"
        self.daemon, self.takeovers, self.is_muted, self.is_fenced = None, {}, False, True
        self.links = [Link(server.port, self.edit) for server in servers]

    def close(self):
        self.kill()
        for link in self.links:
            link.close()

    def edit(self, data):
        """What it tells NATS. Without its heartbeats it is taken for dead, and only the fence stops its writes."""
        if self.is_muted:
            data = data.replace(HEARTBEAT, b"PUB nobody ")
        # A node tries the fence whenever it connects, and would refuse to go on without it.
        return data if self.is_fenced or b"~probe" in data else data.replace(FENCE, b"X" * len(FENCE))

    def start(self):
        self.daemon = Daemon("--cluster", ",".join(link.url for link in self.links), "--feed", FEED, *self.flags,
                             *SCRIPTS, "--rate", 10, "--threads", 2)

    def connect(self, timeout_s):
        """A client, which knows its `daemon`."""
        if not (daemon := self.daemon):
            raise ConnectionRefusedError(f"{self.name} is down")
        client = Client(daemon.port)
        client.socket.settimeout(timeout_s)
        client.daemon = daemon
        return client

    def call(self, method, **params):
        with contextlib.closing(self.connect(timeout_s=5)) as client:
            return client.call(method, **params)

    def count_takeovers(self):
        metrics = self.daemon.http("/metrics")[1]
        self.takeovers[self.daemon] = int(re.search(r"^worldd_takeovers_total (\d+)", metrics, re.M)[1])

    def pause(self):
        self.daemon.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.daemon.process.send_signal(signal.SIGCONT)

    def kill(self):
        self.end(signal.SIGKILL, -signal.SIGKILL)

    def stop(self):
        self.end(signal.SIGTERM, 0)

    def end(self, how, expected):
        if not (daemon := self.daemon):
            return
        self.daemon, had_ended = None, daemon.process.poll() is not None
        daemon.process.send_signal(how)
        with contextlib.suppress(subprocess.TimeoutExpired):
            daemon.process.wait(RECOVERY_S)
        status = daemon.process.returncode
        daemon.kill()
        with daemon.errors, self.log.open("a") as log:
            log.write(f"{(text := daemon.log())}--- {how.name}, status {status}\n")
        if had_ended or status != expected:
            self.history.report("crash", f"{self.name} had the status {status} "
                                         f"{'before' if had_ended else 'after'} {how.name}")
        if "Sanitizer" in text or "runtime error" in text:
            self.history.report("crash", f"a sanitizer has a report in {self.log.name}")
        for line in re.findall("cannot open the world .*", text):
            self.history.report("world lost", f"{self.name} logged: {line}")


class Deployment(contextlib.ExitStack):
    def __init__(self, folder, history, has_names):
        """With `has_names` a node is the same one after a restart."""
        super().__init__()
        self.nats, self.nodes = self.enter_context(NatsCluster(folder)), []
        for name in "node0", "node1", "node2":
            self.nodes.append(Node(name, has_names * ["--node", name], self.nats.servers, folder, history))
            self.callback(self.nodes[-1].close)

    def wait_for_nodes(self):
        for node in self.nodes:
            until(f"{node.name} to be ready", lambda: node.daemon.http("/healthz")[0] == 200)

    def owner(self, world):
        def find():
            name = self.nodes[0].call("world.info", world=world)["node"]
            return next((node for node in self.nodes if node.call("server.info")["node"] == name), None)

        return until(f"an owner of {world}", find)

    def leader(self):
        """The index of the server that leads the worlds' stream."""
        def find():
            return next((index for index, server in enumerate(self.nats.servers)
                         for account in server.look("/jsz?streams=true").get("account_details", [])
                         for stream in account.get("stream_detail", [])
                         if (stream["name"], stream["cluster"].get("leader")) == (STREAM, server.name)), None)

        return until("a leader of the stream", find)
