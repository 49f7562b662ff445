"""A seeded schedule of faults, and what carries it out."""

import contextlib
import random
import time
from typing import NamedTuple

from checker import write_to
from deployment import until
from workload import WORLDS

WAYS = "kill", "stop", "pause", "cut", "silence"


class Fault(NamedTuple):
    way: str
    target: str  # A key of Nemesis.targets.


class Round(NamedTuple):
    """Faults that begin `gap_s` apart, and end together. "owner" is that of `world`."""

    faults: list
    world: str
    seconds: float = None  # By default they last until another node has taken a write for the world.
    gap_s: float = 0

    def __str__(self):
        faults = f", then after {self.gap_s} s ".join(f"{way} {target}" for way, target in self.faults)
        return f"{self.world}: {faults}, {'until a takeover' if self.seconds is None else f'for {self.seconds} s'}"


def schedule(seed, is_brief):
    chance = random.Random(seed)

    def takeover(*ways):
        return Round([Fault(chance.choice(ways), "owner")], chance.choice(WORLDS))

    def timed(*targets, ways=WAYS):
        faults = [Fault(chance.choice(ways), target) for target in chance.sample(targets, len(targets))]
        # Around the time after which a node is taken for dead.
        return Round(faults, chance.choice(WORLDS), round(chance.uniform(0.3, 4), 1), round(chance.uniform(0, 1), 2))

    rounds = [takeover("pause", "silence", "cut"), takeover("kill", "stop"), takeover("mute")]
    if not is_brief:
        rounds += [timed(chance.choice(["owner", "leader"])),
                   timed("owner", chance.choice(["leader", "follower", "another node"])),
                   timed(chance.choice(["two servers", "every server", "every node"])),
                   timed("every node", "every server", ways=["kill"])._replace(seconds=0.1)]
    chance.shuffle(rounds)
    return rounds


class Nemesis:
    def __init__(self, deployment, history):
        self.deployment, self.history, self.nodes = deployment, history, deployment.nodes

    def targets(self, owner):
        """For each name, the processes, each with the links that cut it off."""
        nats, leader = self.deployment.nats, self.deployment.leader()
        nodes = [(node, node.links) for node in sorted(self.nodes, key=lambda node: node is not owner)]
        servers = [(nats.servers[index % 3], nats.routes_of(index % 3)) for index in range(leader, leader + 3)]
        return {"owner": nodes[:1], "another node": nodes[1:2], "every node": nodes, "leader": servers[:1],
                "follower": servers[1:2], "two servers": servers[:2], "every server": servers}

    def inflict(self, way, process, links, repairs):
        self.history.note(f"  {way} {process.name}")
        if state := {"cut": "is_cut", "silence": "is_silent", "mute": "is_muted"}.get(way):
            for part in [process] if way == "mute" else links:
                setattr(part, state, True)
                repairs.callback(setattr, part, state, False)
        else:
            getattr(process, way)()
            repairs.callback(process.resume if way == "pause" else process.start)

    def wait_for_write(self, node, world):
        def write():
            with contextlib.closing(node.connect(timeout_s=5)) as client:
                return write_to(client, world)

        until(f"a write to {world} at {node.name}", write)

    def recover(self):
        """Until every node takes a write for every world."""
        self.deployment.wait_for_nodes()
        for node in self.nodes:
            for world in WORLDS:
                self.wait_for_write(node, world)
        for node in self.nodes:
            node.count_takeovers()

    def play(self, round):
        self.history.note(round)
        owner = self.deployment.owner(round.world)
        targets, name = self.targets(owner), owner.call("server.info")["node"]
        with contextlib.ExitStack() as repairs:
            for index, (way, target) in enumerate(round.faults):
                time.sleep(round.gap_s if index else 0)
                for process, links in targets[target]:
                    self.inflict(way, process, links, repairs)
            if round.seconds is None:
                other = targets["another node"][0][0]
                until("a takeover", lambda: other.call("world.info", world=round.world)["node"] != name)
                self.wait_for_write(other, round.world)
                self.history.note("  taken over")
                self.history.counts["takeovers awaited"] += 1
            time.sleep(0.5 if round.seconds is None else round.seconds)
            self.history.note("  repairing")
        self.recover()
        self.history.note("  recovered")
