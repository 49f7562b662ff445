"""NATS servers on loopback, alone or in a cluster."""

import contextlib
import functools
import http.client
import itertools
import json
import os
import pathlib
import re
import signal
import socket
import subprocess
import unittest

from link import Link
from wire import Client, eventually, free_port

SERVERS = pathlib.Path(__file__).resolve().parents[2] / "build/servers"
CURRENT, OLD = SERVERS / "usr/sbin/nats-server", SERVERS / "old/usr/sbin/nats-server"
DURABLE = "jetstream { sync_interval: always }\n"


@functools.cache
def can_fence(program):
    """Whether this server runs here, and is new enough for --cluster."""
    said = program.exists() and subprocess.run([program, "--version"], capture_output=True, text=True).stdout
    version = re.search(r"(\d+)\.(\d+)", said or "")
    return bool(version) and tuple(map(int, version.groups())) >= (2, 11)


def require_current():
    if not can_fence(CURRENT):
        why = "there is no current nats-server, which `make deps` takes from Debian"
        raise AssertionError(why) if os.environ.get("CI") else unittest.SkipTest(why)


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Nats:
    def __init__(self, folder, *flags, settings="", program=OLD):
        self.port, self.monitor = free_port(), free_port()
        self.url, self.name = f"nats://127.0.0.1:{self.port}", f"nats-{self.port}"
        self.store = folder / self.name
        self.configuration, self.log = self.store.with_suffix(".conf"), self.store.with_suffix(".log")
        self.command = [program, "-js", "-a", "127.0.0.1", "-p", self.port, "-n", self.name,
                        "-sd", self.store, "-m", self.monitor, "-c", self.configuration, *flags]
        self.configuration.write_text(settings or "debug: false")  # It must not be empty.
        self.start()

    def start(self):
        def listens():
            assert self.process.poll() is None, self.log.read_text()
            return is_open(self.port) and is_open(self.monitor)

        with self.log.open("ab") as log:
            self.process = subprocess.Popen(map(str, self.command), stderr=log)
        eventually(listens)

    def look(self, path):
        """A page of its monitoring."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.monitor, timeout=30)) as monitor:
            monitor.request("GET", path)
            return json.load(monitor.getresponse())

    def is_current(self):
        """Whether it has caught up with its cluster."""
        return self.look("/healthz")["status"] == "ok"

    def ask(self, subject, **request):
        """Calls JetStream's API."""
        return self.request(f"$JS.API.{subject}", json.dumps(request).encode() if request else b"")

    def request(self, subject, body):
        with contextlib.closing(Client(self.port)) as client:
            client.send(b'CONNECT {"verbose":false}\r\nSUB done 1\r\nPUB %s done %d\r\n%s\r\n'
                        % (subject.encode(), len(body), body))
            reply = json.loads(next(line for line in client.lines if line.startswith(b"{")))
        assert "error" not in reply, reply
        return reply

    def pause(self):
        self.process.send_signal(signal.SIGSTOP)

    def resume(self):
        self.process.send_signal(signal.SIGCONT)

    def stop(self):
        self.process.terminate()
        self.process.wait()

    def restart(self, settings):
        self.stop()
        self.configuration.write_text(settings)
        self.start()

    def kill(self):
        self.process.kill()
        self.process.wait()


def wait_for_cluster(servers):
    """Until all have caught up, and the leader can give a stream a copy on each."""
    def followers(server):
        group = server.look("/jsz").get("meta_cluster", {})
        return group.get("replicas", []) if group.get("leader") == server.name else []

    eventually(lambda: any(sum(peer["current"] for peer in followers(server)) == len(servers) - 1
                           for server in servers) and all(server.is_current() for server in servers))


class NatsCluster(contextlib.ExitStack):
    """Three servers, which have a leader by the time this returns.

    Unless `is_direct`, each reaches each other through a link of its own. They tell clients no addresses, and
    each other only one that refuses connections, so that nothing goes round a link.
    """

    def __init__(self, folder, program=CURRENT, settings=DURABLE, is_direct=False):
        super().__init__()
        ports, self.servers = [free_port() for _ in range(3)], []
        with contextlib.ExitStack() as exits:
            self.routes = {(source, target): exits.enter_context(contextlib.closing(Link(ports[target])))
                           for source, target in itertools.permutations(range(3), 2) if not is_direct}
            dead_end = exits.enter_context(socket.socket())
            dead_end.bind(("127.0.0.1", 0))
            for source, port in enumerate(ports):
                urls = [self.routes[source, target].url if (source, target) in self.routes
                        else f"nats://127.0.0.1:{ports[target]}" for target in range(3)]
                self.servers.append(Nats(
                    folder, "--cluster_name", "test", "--cluster", f"nats://127.0.0.1:{port}", "--no_advertise",
                    "--cluster_advertise", f"127.0.0.1:{dead_end.getsockname()[1]}", "--routes", ",".join(urls),
                    settings=settings, program=program))
                exits.callback(self.servers[-1].kill)
            wait_for_cluster(self.servers)
            self.push(exits.pop_all())
        self.url = ",".join(server.url for server in self.servers)

    def routes_of(self, index):
        """The links between this server and the others."""
        return [link for ends, link in self.routes.items() if index in ends]
