"""Talks to the puppet, and runs a simulation for each seed."""

import functools
import json
import random
import subprocess
import sys
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from description import MOST_BYTES, Description
from schema import Json

WRITER = 0
AUTOMATIC, NEVER, ALWAYS = range(3)  # When the puppet's worlds have indexes.
EVERY_WAY = [AUTOMATIC, NEVER, ALWAYS]
INDEXES = [[ALWAYS], [NEVER], [ALWAYS], EVERY_WAY, [AUTOMATIC], [AUTOMATIC], EVERY_WAY]  # What each seed may use.
seen: Counter[str] = Counter()  # How often each thing that should be tested has happened.


@functools.cache
def description(puppet: str) -> Description:
    commands = 'open 0\nsend 0 {"jsonrpc": "2.0", "id": 1, "method": "rpc.discover"}\n'
    lines = subprocess.check_output([puppet, "0", "1", "plain"], encoding="utf-8", input=commands).splitlines()
    return Description(json.loads(lines[1].split(" ", 1)[1])["result"])


class Driver:
    """The seed also decides whether there is a store or a replica, how long the history is, and about indexes."""

    def __init__(self, puppet: str, seed: int, *limits: str) -> None:
        self.puppet, self.seed, self.chance = puppet, seed, random.Random(seed)
        self.mode, self.short_history = ["stored", "replica", "plain"][seed % 3], seed % 4 == 1
        self.population = 150 if seed % 10 == 2 else 25
        history = "1" if self.short_history else "100000"
        self.process = subprocess.Popen([puppet, str(seed), history, self.mode, *limits], encoding="utf-8",
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.reply: Json = None
        self.is_checked = seed % 4 == 0  # Against rpc.discover, which takes as long as the rest.
        self.indexes, self.index_choices = AUTOMATIC, INDEXES[seed % len(INDEXES)]

    def play(self) -> None:
        raise NotImplementedError

    def receive(self, peer: int, message: Json, size: int) -> None:
        """Puts a reply in `self.reply`."""
        raise NotImplementedError

    def command(self, word: str, number: int = 0, text: str = "") -> None:
        assert self.process.stdin and self.process.stdout
        self.process.stdin.write(f"{word} {number} {text}\n")
        self.process.stdin.flush()
        while (line := self.process.stdout.readline()) != ".\n":
            assert line, f"the puppet ended at: {word} {number} {text[:2000]}"
            peer, text = line.split(" ", 1)
            message = json.loads(text)
            if self.is_checked and "method" in message and len(text) < MOST_BYTES:
                description(self.puppet).check_notification(message)
            self.receive(int(peer), message, len(text.encode()))

    def send(self, peer: int, method: str, params: Json, **envelope: Json) -> None:
        message = {"jsonrpc": "2.0", "method": method, "params": params, **envelope}
        self.command("send", peer, json.dumps(message))

    def attempt(self, method: str, params: Json, peer: int = WRITER) -> Json:
        self.reply = None
        self.send(peer, method, params, id=1)
        if self.reply is None:
            self.command("commit")
        if self.is_checked and self.reply:
            description(self.puppet).check_call(method, json.loads(json.dumps(params)), self.reply)
        return self.reply

    def call(self, method: str, peer: int = WRITER, **params: Json) -> Json:
        reply = self.attempt(method, params, peer)
        assert "result" in reply, (method, params, reply)
        return reply["result"]

    def set_template(self, name: str) -> None:
        """From the Lua file of that name, beside this one."""
        self.command("template", 0, json.dumps([name, Path(__file__).with_name(f"{name}.lua").read_text()]))

    def choose_indexes(self) -> None:
        """To be called at the start, and now and then."""
        indexes = self.chance.choice(self.index_choices)
        if indexes != self.indexes:
            self.indexes = indexes
            self.command("indexes", indexes)


def run_seeds(kind: Callable[[str, int], Driver], kinds_of_event: int, puppet: str, first: str = "0",
              count: str = "24") -> None:
    for seed in range(int(first), int(first) + int(count)):
        simulation = kind(puppet, seed)
        try:
            simulation.play()
            simulation.process.communicate()
            assert simulation.process.returncode == 0
        except BaseException:
            print(f"failed with the seed {seed}: {sys.argv[0]} {puppet} {seed} 1", file=sys.stderr)
            simulation.process.kill()
            raise
    print(", ".join(f"{number} {what}" for what, number in sorted(seen.items())))
    assert int(count) < 12 or len(+seen) == kinds_of_event, "something never happened"
    print(f"{sys.argv[0]}: {count} passed, 0 failed")
