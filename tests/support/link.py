"""A network link on loopback that can fail."""

import contextlib
import socket
import threading


def hang_up(*ends):
    for end in ends:
        with contextlib.suppress(OSError):
            end.shutdown(socket.SHUT_RDWR)


class Link:
    """Relays a port of its own to another, until it is closed.

    While `is_cut`, it ends its connections and refuses new ones. While `is_silent`, it is as if every packet
    were dropped: nothing gets through and nobody is told, and afterwards TCP delivers it all, late.
    `edit` changes what goes to the target, and is given whole lines.
    """

    def __init__(self, port, edit=None):
        self.target, self.edit = port, edit
        self.ends, self.lock, self.flowing = set(), threading.Lock(), threading.Event()
        self.is_silent = self.is_cut = False
        self.listener = socket.create_server(("127.0.0.1", 0))
        self.port = self.listener.getsockname()[1]
        self.url = f"nats://127.0.0.1:{self.port}"
        threading.Thread(target=self.accept, daemon=True).start()

    @property
    def is_cut(self):
        return self.refuses

    @is_cut.setter
    def is_cut(self, is_cut):
        with self.lock:
            self.refuses = is_cut
            if is_cut:
                hang_up(*self.ends)

    @property
    def is_silent(self):
        return not self.flowing.is_set()

    @is_silent.setter
    def is_silent(self, is_silent):
        (self.flowing.clear if is_silent else self.flowing.set)()

    def close(self):
        hang_up(self.listener)
        self.is_cut, self.is_silent = True, False

    def accept(self):
        with self.listener, contextlib.suppress(OSError):
            while True:
                threading.Thread(target=self.relay, args=[self.listener.accept()[0]], daemon=True).start()

    def relay(self, near):
        self.flowing.wait()
        with near, contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", self.target)) as far:
            with self.lock:
                if self.is_cut:
                    return
                self.ends |= {near, far}
            back = threading.Thread(target=self.carry, args=[far, near], daemon=True)
            back.start()
            self.carry(near, far, self.edit)
            back.join()
            with self.lock:
                self.ends -= {near, far}

    def carry(self, source, sink, edit=None):
        unfinished = b""
        with contextlib.suppress(OSError):
            sink.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while data := source.recv(1 << 16):
                if edit:
                    lines, end, unfinished = (unfinished + data).rpartition(b"\n")
                    data = edit(lines + end)
                self.flowing.wait()
                sink.sendall(data)
        self.flowing.wait()
        hang_up(source, sink)
