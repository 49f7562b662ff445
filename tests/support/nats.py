"""NATS servers on loopback, and links to them that can be cut."""

import contextlib
import http.client
import json
import pathlib
import selectors
import socket
import subprocess
import threading

from wire import Client, eventually, free_port

SERVERS = pathlib.Path(__file__).resolve().parents[2] / "build/servers"
CURRENT, OLD = SERVERS / "usr/sbin/nats-server", SERVERS / "old/usr/sbin/nats-server"


def is_open(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


class Nats:
    def __init__(self, folder, *flags, settings="", program=OLD):
        self.port, self.monitor = free_port(), free_port()
        self.url = f"nats://127.0.0.1:{self.port}"
        self.store = folder / f"nats-{self.port}"
        self.configuration = self.store.with_suffix(".conf")
        self.command = [program, "-js", "-a", "127.0.0.1", "-p", self.port, "-n", self.store.name,
                        "-sd", self.store, "-m", self.monitor, "-c", self.configuration, *flags]
        self.configuration.write_text(settings or "debug: false")  # It must not be empty.
        self.start()

    def start(self):
        self.process = subprocess.Popen(map(str, self.command), stderr=subprocess.DEVNULL)
        eventually(lambda: is_open(self.port) and is_open(self.monitor))

    def is_current(self):
        """Whether it has caught up with its cluster."""
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.monitor)) as monitor:
            monitor.request("GET", "/healthz")
            return monitor.getresponse().status == 200

    def ask(self, subject, **request):
        """Calls JetStream's API."""
        body = json.dumps(request).encode() if request else b""
        with contextlib.closing(Client(self.port)) as client:
            client.send(b'CONNECT {"verbose":false}\r\nSUB done 1\r\nPUB $JS.API.%s done %d\r\n%s\r\n'
                        % (subject.encode(), len(body), body))
            reply = json.loads(next(line for line in client.lines if line.startswith(b"{")))
        assert "error" not in reply, reply
        return reply

    def restart(self, settings):
        self.process.terminate()
        self.process.wait()
        self.configuration.write_text(settings)
        self.start()

    def kill(self):
        self.process.kill()
        self.process.wait()


class Link:
    """Relays a port of its own to another. Cutting it ends its connections and refuses new ones."""

    def __init__(self, port):
        self.target, self.is_cut, self.is_open = port, False, True
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.thread = threading.Thread(target=self.relay, daemon=True)
        self.thread.start()

    def close(self):
        self.is_open = False
        self.thread.join()

    def accept(self, selector):
        near = self.listener.accept()[0]
        try:
            far = socket.create_connection(("127.0.0.1", self.target))
        except OSError:
            return near.close()
        for one, other in (near, far), (far, near):
            one.settimeout(5)
            one.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            selector.register(one, selectors.EVENT_READ, other)

    def carry(self, key):
        """False once the connection is to end."""
        try:
            data = not self.is_cut and key.fileobj.recv(1 << 16)
            return data and not key.data.sendall(data)
        except OSError:
            return False

    def relay(self):
        with selectors.DefaultSelector() as selector, self.listener:
            selector.register(self.listener, selectors.EVENT_READ)
            while self.is_open:
                for key, _ in selector.select(0.05):
                    if key.fileobj is self.listener:
                        self.accept(selector)
                    elif key.fileobj.fileno() >= 0 and not self.carry(key):
                        for end in key.fileobj, key.data:
                            selector.unregister(end)
                            end.close()
            for key in selector.get_map().values():
                key.fileobj.close()
