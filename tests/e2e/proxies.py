"""What stands between a client and the daemon: Caddy, nginx, and a link that is slow or goes silent."""

import contextlib
import os
import queue
import socket
import ssl
import subprocess
import threading
import time

from case import ROOT
from wire import eventually, free_port


def run(case, command, port, **options):
    """A server that listens on this port until the test ends."""
    process = case.enterContext(subprocess.Popen(command, **options))
    case.addCleanup(process.terminate)

    def listens():
        assert process.poll() is None, f"{command[0]} has ended"
        with contextlib.suppress(OSError), secure(socket.create_connection(("127.0.0.1", port))):
            return port

    return eventually(listens)


def trusting():
    context = ssl.create_default_context()
    context.check_hostname, context.verify_mode = False, ssl.CERT_NONE
    return context


def secure(plain):
    return trusting().wrap_socket(plain, server_hostname="localhost")


def start_caddy(case):
    """With the shipped configuration, before the test's daemon. Returns its port."""
    port = free_port()
    env = {"PATH": os.environ["PATH"], "HOME": str(case.folder), "BIND": "127.0.0.1",
           "SITE": f"localhost:{port}", "UPSTREAMS": f"127.0.0.1:{case.daemon.port}"}
    return run(case, ["caddy", "run", "--config", ROOT / "docker/Caddyfile"], port, env=env,
               stderr=subprocess.DEVNULL)


def start_nginx(case, locations=""):
    """Likewise, with any further locations, and all its files in the test's folder."""
    port, folder = free_port(), case.folder
    subprocess.run(["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:prime256v1",
                    "-nodes", "-subj", "/CN=localhost", "-keyout", "key.pem", "-out", "certificate.pem"],
                   cwd=folder, check=True, capture_output=True)
    paths = "".join(f"{kind}_temp_path {folder};" for kind in ("client_body", "proxy", "fastcgi", "uwsgi", "scgi"))
    text = (ROOT / "docker/nginx.conf").read_text()
    for shipped, local in [("listen 443 ssl;", f"listen 127.0.0.1:{port} ssl; {locations}"),
                           (":7373;", f":{case.daemon.port};"), ("/etc/worldd/", f"{folder}/"),
                           ("connections 32768", "connections 256"),
                           ("\nhttp {", f"\nhttp {{ access_log off; {paths}")]:
        assert shipped in text
        text = text.replace(shipped, local)
    return run(case, ["nginx", "-e", folder / "nginx.log", "-c", folder / case.write("nginx.conf", text),
                      "-g", f"daemon off; master_process off; pid {folder}/nginx.pid;"], port)


class Relay:
    """One connection to a port, of which `socket` is the client's end.

    It takes all bytes at once, as a proxy with large buffers does, and hands them on at its pace. Once
    `is_silent` is set it drops them, and closes nothing.
    """

    def __init__(self, case, port, bytes_per_second=1e12):
        self.bytes_per_second, self.is_silent = bytes_per_second, False
        self.socket, near = socket.socketpair()
        far = socket.create_connection(("127.0.0.1", port))
        for source, sink in (near, far), (far, near):
            held = queue.SimpleQueue()
            threading.Thread(target=self.take, args=(source, held), daemon=True).start()
            threading.Thread(target=self.give, args=(held, sink), daemon=True).start()
            case.addCleanup(self.close, source)

    def take(self, source, held):
        with contextlib.suppress(OSError):
            while data := source.recv(32768):
                held.put(data)
        held.put(b"")

    def give(self, held, sink):
        with contextlib.suppress(OSError):
            while (data := held.get()) and not self.is_silent:
                sink.sendall(data)
                time.sleep(len(data) / self.bytes_per_second)
            if not self.is_silent:
                sink.shutdown(socket.SHUT_WR)

    def close(self, end):
        with end, contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)
