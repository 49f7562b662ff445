"""A C# client that a test drives, through program/Puppet.cs, and a relay for its WebSocket."""

import re
import socket
import subprocess

import puppet
import relay
from harness import PATIENCE_SECONDS
from toolchain import QUIET

REPLY = re.compile(rb'\x81([\x00-\x7d])(\{"jsonrpc":"2.0","id":\d+),')
ANY_REPLY = re.compile(rb'\{"jsonrpc":"2.0","id":\d+,')


class Game:
    """The puppet's process, which serves one test after another."""

    def __init__(self, command: list[str]) -> None:
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self.process = subprocess.Popen(command, stdin=theirs, stdout=theirs, env=QUIET)
            ours.settimeout(PATIENCE_SECONDS)
            self.lines = ours.makefile("rwb")

    def stop(self) -> None:
        self.process.kill()
        self.process.wait()


class Puppet(puppet.Puppet):
    """Speaks as the Godot add-on's puppet does."""

    def __init__(self, game: Game) -> None:
        self.lines = game.lines
        self.events = []
        self.statuses = []
        self.end_error = self.close_error = None

    def has_reconnected(self) -> bool:
        return len(self.statuses) > 1 and self.statuses[-1] == ["Connected", None]

    def close(self) -> None:
        self.token_function = lambda: None
        self.do("reset")


class Relay(relay.Relay):
    """Finds the daemon's replies in WebSocket frames. Only short ones can be spoilt."""

    def _tamper(self, data: bytes) -> bytes:
        if self.replies_to_lose and ANY_REPLY.search(data):
            self.replies_to_lose -= 1
            return b""
        at = 0
        while self.replies_to_spoil and (found := REPLY.search(data, at)):
            if not data.startswith(self.spoils_only, found.end()):
                at = found.end()
                continue
            self.replies_to_spoil -= 1
            spoilt = found[2] + relay.UNAVAILABLE.removeprefix(rb"\1")
            data = data[:found.start(1)] + bytes([len(spoilt)]) + spoilt + data[found.start(2) + found[1][0]:]
            at = found.end()
        return data
