"""A relay that is slow, goes silent or loses connections on demand. worldctl's tests use it too."""

import re
import selectors
import socket
import threading
import time

PATIENCE_SECONDS = 30
REPLY = re.compile(rb'^(\{"jsonrpc":"2.0","id":\d+),.*', re.MULTILINE)
UNAVAILABLE = rb'\1,"error":{"message":"no writer","data":{"kind":"Unavailable"}}}'


class Relay:
    """Passes bytes between clients and a daemon, on a thread of its own."""

    def __init__(self, port):
        self._port = port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.address = f"127.0.0.1:{self._listener.getsockname()[1]}"
        self._selector = selectors.DefaultSelector()
        self._selector.register(self._listener, selectors.EVENT_READ)
        self._peers = {}
        self._muted = set()
        self._bytes_left = None  # From the daemon, before the cut.
        self.bytes_a_second = None
        self.replies_to_lose = 0  # Each takes its connection with it.
        self.replies_to_spoil = 0  # Each becomes Unavailable, as at a replica that lost its writer.
        self.spoils_only = b""  # Those in which this follows the id.
        self.sent = bytearray()  # By the clients.
        self.connections = 0  # How many it has passed on.
        self._rests_until = {}  # For each end of a slow connection.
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
            ready = [key for key, _ in self._selector.select(0.01)]
            due = [key for key in ready if self._rests_until.get(key.fileobj, 0) < time.monotonic()]
            if ready and not due:
                time.sleep(0.005)
            for key in due:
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
        self.connections += 1
        self._peers |= {client: daemon, daemon: client}
        for end in client, daemon:
            end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            end.settimeout(PATIENCE_SECONDS)
            self._selector.register(end, selectors.EVENT_READ, end is daemon)

    def _pass(self, source, from_daemon):
        try:
            data = source.recv(8192 if self.bytes_a_second else 65536)
            if self.bytes_a_second:
                self._rests_until[source] = time.monotonic() + len(data) / self.bytes_a_second
            if from_daemon:
                data = self._tamper(data)
            else:
                self.sent += data
            if from_daemon and self._bytes_left is not None:
                data = data[:self._bytes_left]
                self._bytes_left -= len(data)
            if source not in self._muted:
                self._peers[source].sendall(data)
        except OSError:
            data = b""
        if not data and source in self._muted:  # The other end is not told.
            self._selector.unregister(source)
        elif not data or self.is_cut:
            self._drop(source, self._peers[source])

    def _tamper(self, data):
        if self.replies_to_lose and REPLY.search(data):
            self.replies_to_lose -= 1
            return b""
        return REPLY.sub(self._spoil, data) if self.replies_to_spoil else data

    def _spoil(self, reply):
        if not self.replies_to_spoil or not reply[0].startswith(reply[1] + b"," + self.spoils_only):
            return reply[0]
        self.replies_to_spoil -= 1
        return reply.expand(UNAVAILABLE)

    def reconnect_to_an_unavailable_world(self):
        """Drops the connections, and spoils the next reply to stream.subscribe."""
        self.spoils_only, self.replies_to_spoil = b'"result":{"stream"', 1
        with self._lock:
            self._drop(*self._peers)

    def _drop(self, *ends):
        for end in ends:
            del self._peers[end]
            if end in self._selector.get_map():
                self._selector.unregister(end)
            end.close()
