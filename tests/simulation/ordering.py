"""Usage: ordering.py PUPPET [FIRST_SEED [COUNT]]

Connections pipeline requests to several worlds, while the seed picks whose turn comes next and how
many turns pass before the next request. Whatever it picks, replies come in order, a request sees
the earlier ones of its connection and all that were answered, and no reply overtakes a frame.
"""

import json
import sys
from collections import Counter, deque

from driver import Driver, run_seeds, seen

WORLDS, PEERS, PLAYER = ["main", "b", "c"], range(5), 5


class Ordering(Driver):
    def __init__(self, puppet, seed):
        super().__init__(puppet, seed)
        self.waiting = {peer: deque() for peer in [*PEERS, PLAYER]}  # Ids, and what checks each reply.
        self.last_id, self.token = 0, None
        # By peer and world.
        self.written, self.answered, self.framed, self.heard = Counter(), Counter(), Counter(), Counter()
        self.stepped, self.spawned, self.logins = Counter(), Counter(), 0

    def receive(self, peer, message, size):
        for reply in message if isinstance(message, list) else [message]:
            if "id" in reply:
                expected_id, check = self.waiting[peer].popleft()
                assert reply["id"] == expected_id and "result" in reply, (expected_id, reply)
                check(reply["result"])
                continue
            frame = reply["params"]
            key = peer, WORLDS[frame["stream"] - 1]
            assert frame["tick"] > self.framed[key] or frame.get("reset"), frame
            self.framed[key] = frame["tick"]
            self.heard[key] += len(frame.get("events", []))

    def request(self, peer, method, check=lambda result: None, **params):
        self.last_id += 1
        self.waiting[peer].append((self.last_id, check))
        return {"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}

    def post(self, peer, requests):
        messages = [requests] if self.chance.random() < 0.2 else requests
        for message in messages:
            self.command("post", peer, json.dumps(message))

    def finish(self):
        for _ in range(100):
            if not any(self.waiting.values()):
                return
            self.command("commit")
        raise AssertionError(f"some were never answered: {self.waiting}")

    def call(self, method, peer=0, **params):
        results = []
        self.command("post", peer, json.dumps(self.request(peer, method, results.append, **params)))
        self.finish()
        return results[0]

    def write(self, peer, world):
        self.written[peer, world] += 1
        value = self.written[peer, world]

        def check(_):
            self.answered[peer, world] = value

        return [self.request(peer, "entity.set", check, world=world, entity=peer + 1, components={"N": value})]

    def read(self, peer, world):
        least = [(self.written if other == peer else self.answered)[other, world] for other in PEERS]

        def check(result):
            values = {row["entity"] - 1: row["data"]["N"] for row in result["rows"]}
            assert all(values[other] >= least[other] for other in PEERS) and values[peer] == least[peer]
            seen["reads of writes not yet answered"] += any(values[other] > least[other] for other in PEERS)

        return [self.request(peer, "query.run", check, world=world, query="N")]

    def spawn(self, peer, _):
        """In a world of its own, which it sometimes makes anew. So the ids are known."""
        world, requests = f"own{peer}", []
        if self.chance.random() < 0.2:
            requests = [self.request(peer, method, world=world) for method in ("world.drop", "world.create")]
            self.spawned[peer] = 0
            seen["worlds made anew"] += 1
        self.spawned[peer] += 1
        entity = self.spawned[peer]

        def check(result):
            assert result["entity"] == entity

        return [*requests, self.request(peer, "entity.spawn", check, world=world)]

    def step(self, peer, world):
        """The first peer alone steps, and after a write, so that each tick has a frame."""
        if peer != 0:
            return self.ping(peer, world)
        logins = self.logins * (world == "main")

        def check(result):
            self.stepped[world] = result["tick"]
            assert self.framed[peer, world] >= result["tick"] and self.heard[peer, world] >= logins

        return [*self.write(peer, world), self.request(peer, "world.step", check, world=world)]

    def ping(self, peer, _):
        stepped = self.stepped.copy()

        def check(_):
            assert all(self.framed[peer, world] >= tick for world, tick in stepped.items())
            seen["pings"] += 1

        return [self.request(peer, "server.ping", check)]

    def log_in(self):
        def check(_):
            self.logins += 1
            seen["logins"] += 1

        if not self.waiting[PLAYER]:
            self.command("close", PLAYER)
            self.command("open", PLAYER)
            self.post(PLAYER, [self.request(PLAYER, "auth.login", check, token=self.token)])

    def play(self):
        for peer in self.waiting:
            self.command("open", peer)
        for world in WORLDS[1:] + [f"own{peer}" for peer in PEERS]:
            self.call("world.create", world=world)
        for world in WORLDS:
            self.call("component.define", world=world, name="N", type="i32")
            self.call("batch.spawn", world=world, count=len(PEERS), components={"N": 0})
            for peer in PEERS:
                self.call("stream.subscribe", peer, world=world, query="N", events=["_connected"])
        self.token = self.call("auth.issue", entity=1)["token"]
        for _ in range(600):
            peer, world = self.chance.choice(PEERS), self.chance.choice(WORLDS)
            action = self.chance.choice([self.write, self.read, self.spawn, self.step, self.step])
            self.post(peer, action(peer, world))
            self.command("run", self.chance.choice([0, 0, 1, 1, 2, 3, 8, 30]))
            if self.chance.random() < 0.3:
                self.command("write")
            if self.chance.random() < 0.02:
                self.log_in()
        self.finish()


if __name__ == "__main__":
    run_seeds(Ordering, 4, *sys.argv[1:])
