"""Usage: cluster.py CLUSTER_PUPPET [FIRST_SEED [COUNT]]

Clients use a cluster of three or four nodes, without waiting for answers, while nodes crash, pause,
leave, are cut off and get new code, and the log is slow, forgetful or down. Then the faults end,
and all must settle: see cluster_checks.py. With TRACE=1 it prints all that is said.
"""

import heapq
import itertools
import json
import os
import random
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import cluster_checks as checks
from cluster_clients import BANKS, CONTENDED, Client, Player, Write
from driver import seen
from schema import Json

MOVES = 300
ADMINS, PLAYERS, INSPECTORS = range(6), range(6, 10), range(10, 14)
KINDS_OF_EVENT = 24
IS_TRACED = "TRACE" in os.environ


class Simulation:
    def __init__(self, puppet: str, seed: int) -> None:
        self.chance, self.numbers = random.Random(seed), itertools.count(1)
        self.nodes = range(3 + seed % 2)
        most_bytes = self.chance.choice([0, 0, 8000, 1000])
        self.process = subprocess.Popen(
            [puppet, str(seed), str(most_bytes), Path(__file__).with_name("bank.lua").read_text()],
            encoding="utf-8", stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.now = 0.0
        self.clients: dict[int, Client] = {}
        self.writes: list[Write] = []
        self.tokens: list[tuple[str, str]] = []  # Stored ones, each with its world.
        self.sightings: set[int] = set()  # The ops of the contended worlds that were seen.
        self.down, self.paused, self.leaving = set(self.nodes), set[int](), set[int]()
        self.repairs: list[tuple[float, int, Callable[[], None]]] = []  # A heap.
        self.absent: list[int] = []  # Paused nodes that are to outlast the tombstones.
        self.census: list[Json] = []
        self.outdated = list(self.nodes)  # They have the first version of the template.

    def command(self, word: str, number: int = 0, value: int = 0, text: str = "") -> None:
        assert self.process.stdin and self.process.stdout
        if IS_TRACED and word != "wait":
            print(f"{self.now:.3f} > {word} {number} {value} {text[:240]}", file=sys.stderr)
        self.process.stdin.write(f"{word} {number} {value} {text}\n")
        if word not in ("wait", "census"):
            return
        self.process.stdin.flush()
        lines = list(itertools.takewhile(lambda line: line != ".\n", self.process.stdout))
        if not lines:
            raise EOFError("the puppet has ended")
        for line in lines:
            if IS_TRACED and '"now"' not in line:
                print(f"{self.now:.3f} < {line[:400].rstrip()}", file=sys.stderr)
            peer, text = line.split(" ", 1)
            if peer == "-1":
                self.take_news(json.loads(text))
            elif int(peer) in self.clients:
                self.clients[int(peer)].receive(json.loads(text))

    def take_news(self, news: Json) -> None:
        if "now" in news:
            self.now = news["now"]
        elif "down" in news:
            self.note_down(news["down"])
        elif "trapped" in news:
            seen["nodes stopped at an append"] += 1
            self.command("pause", news["trapped"], 0)
            faults = [self.crash, self.pause, self.cut_off, self.keep_busy, self.pause_for_long]
            self.chance.choices(faults, [4, 2, 2, 2, 1])[0](news["trapped"])
        else:
            self.census.append(news)

    def wait(self, seconds: float, step_ms: int = 20) -> None:
        self.command("wait", round(seconds * 1000), step_ms)

    # Faults. Each is repaired after a while.

    def later(self, repair: Callable[[], None]) -> None:
        seconds = self.chance.choice([0.1, 1, 3, 6, 12]) * self.chance.uniform(0.5, 1.5)
        heapq.heappush(self.repairs, (self.now + seconds, next(self.numbers), repair))

    def start(self, node: int) -> None:
        self.down.remove(node)
        self.command("start", node)

    def note_down(self, node: int) -> None:
        self.down.add(node)
        self.paused.discard(node)
        self.leaving.discard(node)
        for client in [client for client in self.clients.values() if client.node == node]:
            client.close()
        self.later(lambda: self.start(node))

    def crash(self, node: int) -> None:
        self.paused.add(node)  # Until the puppet says that it is down.
        self.command("crash", node)

    def leave(self, node: int) -> None:
        if node not in self.leaving:
            self.leaving.add(node)
            self.command("leave", node)

    def pause(self, node: int) -> None:
        def resume() -> None:
            self.paused.discard(node)
            self.command("pause", node, 0)

        self.paused.add(node)
        self.command("pause", node, 1)
        self.later(resume)

    def pause_for_long(self, node: int) -> None:
        self.pause(node)
        self.absent.append(node)

    def cut_off(self, node: int) -> None:
        self.command("cut", node, 1)
        self.later(lambda: self.command("cut", node, 0))

    def keep_busy(self, node: int) -> None:
        self.command("busy", node, 1)
        self.later(lambda: self.command("busy", node, 0))
        if self.chance.random() < 0.5:
            self.cut_off(node)

    def crash_all(self, _: int) -> None:
        for node in self.running():
            self.crash(node)

    def jump(self, node: int) -> None:
        self.command("jump", node, self.chance.choice([500, 3000, 40000]))

    def drain(self, node: int) -> None:
        self.ask_of_node("node.drain", node)
        self.later(lambda: self.ask_of_node("node.resume", node))

    def ask_of_node(self, method: str, node: int) -> None:
        if admin := self.pick_client(ADMINS):
            admin.post(method, {"node": f"n{node}"}, lambda _: None, "InvalidParams")

    def reload(self, node: int) -> None:
        """One node gets the second version, and may go at once. The others follow, one by one."""
        if node not in self.outdated:
            return
        self.outdated.remove(node)
        self.command("reload", node)
        if node in self.running() and self.chance.random() < 0.6:
            for _ in range(self.chance.choice([0, 1, 3, 10])):
                self.move()
            if node in self.running():
                self.chance.choice([self.drain, self.leave, self.crash, self.cut_off])(node)
        if self.outdated:
            self.later(lambda: self.reload(self.outdated[0]) if self.outdated else None)
        else:
            self.later(lambda: self.ask_of_node("node.adopt", node))

    def take_log_down(self, _: int) -> None:
        self.command("outage", 1)
        self.later(lambda: self.command("outage", 0))

    def change_weather(self, _: int) -> None:
        self.command("trouble", self.chance.choice([0, 1, 5, 20, 50, 120]))

    def set_trap(self, node: int) -> None:
        """For some step of making, dropping or moving a world."""
        admin = self.pick_client(ADMINS)
        write = admin and self.chance.choice([admin.make, admin.create, admin.drop, lambda: None])()
        self.command("trap", self.chance.randint(1, 6), 0, write.world if write else self.chance.choice(BANKS))
        if not write:
            self.chance.choice([self.drain, self.leave, self.crash])(node)

    def outlast_tombstones(self, node: int) -> None:
        """The others go on meanwhile, and mend."""
        word = self.chance.choice(["pause", "cut"])
        self.repair_all()
        if node in self.down:
            return
        self.paused.add(node)
        self.command(word, node, 1)
        for _ in range(20):
            self.move()
        self.wait(65, 200)
        self.paused.discard(node)
        self.command(word, node, 0)
        seen["absences longer than a tombstone"] += 1

    def do_harm(self) -> None:
        faults = {self.crash: 2, self.leave: 1, self.pause: 2, self.cut_off: 2, self.jump: 0.5, self.drain: 1,
                  self.take_log_down: 0.7, self.change_weather: 2, self.set_trap: 5, self.outlast_tombstones: 0.3,
                  self.keep_busy: 1.5, self.crash_all: 0.2, self.reload: 0.7}
        if running := self.running():
            self.chance.choices(list(faults), list(faults.values()))[0](self.chance.choice(running))

    def repair_all(self) -> None:
        while self.repairs:
            heapq.heappop(self.repairs)[2]()

    # The workload.

    def running(self) -> list[int]:
        return [node for node in self.nodes if node not in self.down | self.paused]

    def pick_client(self, peers: range) -> Client | None:
        peer = self.chance.choice(peers)
        if peer not in self.clients and self.running():
            self.clients[peer] = (Player if peer in PLAYERS else Client)(self, peer, self.chance.choice(self.running()))
        client = self.clients.get(peer)
        return client if client and client.node in self.running() and len(client.owed) < 16 else None

    def move(self) -> None:
        if client := self.pick_client(PLAYERS if self.chance.random() < 0.15 else ADMINS):
            client.close() if self.chance.random() < 0.02 else client.act()
        if self.chance.random() < 0.7:
            self.wait(self.chance.choice([0, 0.002, 0.01, 0.05, 0.2, 0.8]))

    def ask(self, client: Client, method: str, **params: Json) -> Json:
        replies: list[Json] = []
        client.post(method, params, replies.append)
        for _ in range(100):
            if not replies:
                self.wait(0.02)
        assert replies and "result" in replies[0], (client.node, method, params, replies)
        return replies[0]["result"]

    def open_banks(self) -> None:
        for node in self.nodes:
            self.start(node)
        self.wait(1)
        admin = self.clients[0] = Client(self, 0, 0)
        for world in BANKS:
            self.ask(admin, "world.create", world=world, template="bank", rate=10)
            self.ask(admin, "entity.spawn", world=world, components={"Name": "holder"})

    def end_faults(self) -> list[Client]:
        """Returns a new client of each node."""
        self.command("trap")
        self.command("trouble")
        self.repair_all()
        while self.leaving or self.repairs or self.paused:
            self.wait(1)
            self.repair_all()
        self.wait(15, 100)
        inspectors = [Client(self, INSPECTORS[node], node) for node in self.nodes]
        self.clients.update((client.peer, client) for client in inspectors)
        for client in inspectors:
            self.ask(client, "node.resume", node=f"n{client.node}")
        if not self.outdated:  # A world's last owner may have died with the first version.
            self.ask(inspectors[0], "node.adopt", node="n0")
        self.wait(15, 100)
        for client in self.clients.values():
            assert not client.owed, f"n{client.node} has not answered {next(iter(client.owed.values()))[0]}"
        return inspectors

    def take_census(self) -> list[Json]:
        self.census = []
        self.command("census")
        return self.census

    def read_marks(self, client: Client, world: str, query: Json = "Mark") -> dict[int, Json]:
        rows = self.ask(client, "query.run", world=world, query=query)["rows"]
        return {row["entity"]: row["data"]["Mark"] for row in rows}

    def check(self, inspectors: list[Client]) -> None:
        inspector = self.chance.choice(inspectors)
        names = [world["name"] for world in self.ask(inspector, "world.list")["worlds"]]
        checks.check_owners(self.take_census(), names, [self.ask(client, "node.list") for client in inspectors])
        assert {"main", *BANKS} <= set(names), names
        worlds = {name: self.ask(inspector, "world.info", world=name) for name in names}
        marks = {world: self.read_marks(inspector, world) for world in BANKS}
        checks.check_writes(self.writes, marks)
        checks.check_messages(marks, worlds)
        for name in CONTENDED:
            checks.check_name([write for write in self.writes if write.world == name], worlds.get(name), self.sightings)
        for world in BANKS:
            checks.check_books(marks, world, self.ask(inspector, "resource.get", world=world, name="Books")["value"])
            code = self.ask(inspector, "resource.get", world=world, name="Code")["value"]
            assert not code["setbacks"], f"{world} has gone back to older code"
            seen["worlds with new code"] += code["version"] == 2
            players = [each.peer for each in self.clients.values() if isinstance(each, Player) and each.world == world]
            assert worlds[world]["players"] == len(players), (world, worlds[world]["players"], players)
        for client in list(self.clients.values()):
            for world, rows in client.mirrors.values():
                assert rows == marks[world], f"peer {client.peer} has a wrong mirror of {world}"
                seen["mirrors"] += 1
            for world, query in client.queries.items():
                assert self.read_marks(client, world, query) == marks[world]
                seen["registered queries"] += 1
            if isinstance(client, Player):
                self.ask(client, "procedure.call", name="transfer", args={"op": 0, "amount": 0})
                marks[client.world] = self.read_marks(client, client.world)
                self.wait(0.3)

    def play(self) -> None:
        self.open_banks()
        harm = self.chance.choice([0.02, 0.05, 0.1, 0.25])
        for _ in range(MOVES):
            while self.repairs and self.repairs[0][0] <= self.now:
                heapq.heappop(self.repairs)[2]()
            if self.absent:
                self.outlast_tombstones(self.absent.pop())
            elif self.chance.random() < harm:
                self.do_harm()
            self.move()
        self.check(self.end_faults())
        for client in list(self.clients.values()):
            client.close()
        self.wait(65, 500)
        checks.check_remains(self.take_census())


def run(puppet: str, seed: int, is_fenced: bool = True) -> None:
    simulation = Simulation(puppet, seed)
    try:
        if not is_fenced:
            simulation.command("unfence")
        simulation.play()
        simulation.process.communicate()
        assert simulation.process.returncode == 0
    finally:
        simulation.process.kill()
        simulation.process.wait()


def check_that_it_fails_without_fencing(puppet: str) -> None:
    for seed in range(8):
        try:
            run(puppet, seed, is_fenced=False)
        except AssertionError as error:
            print(f"without fencing the seed {seed} fails, as it should: {str(error)[:100]}")
            return
    raise AssertionError("a log that fences nobody has done no harm")


def main(puppet: str, first: str = "0", count: str = "24") -> None:
    for seed in range(int(first), int(first) + int(count)):
        try:
            run(puppet, seed)
        except BaseException:
            print(f"failed with the seed {seed}: {sys.argv[0]} {puppet} {seed} 1", file=sys.stderr)
            raise
    print(", ".join(f"{number} {what}" for what, number in sorted(seen.items())))
    if int(count) >= 24:
        assert len(+seen) == KINDS_OF_EVENT, "something never happened"
        check_that_it_fails_without_fencing(puppet)
    print(f"{sys.argv[0]}: {count} passed, 0 failed")


if __name__ == "__main__":
    main(*sys.argv[1:])
