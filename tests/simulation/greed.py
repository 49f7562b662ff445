"""Usage: greed.py PUPPET [FIRST_SEED [COUNT]]

A player sends the costliest requests and streams that it may, floods inputs and joins anew, beside
one that behaves. That one must get a frame for every tick, and its input applied in it. Half of the
games are played twice, in worlds that differ only in what the greedy player cannot see, and it must
be told the very same in both, at the very same moments. The others have a store or a replica, whose
turns depend on all that is written.
"""

import cmath
import json
import random
import sys
from functools import cache

from driver import ALWAYS, AUTOMATIC, Driver, run_seeds, seen
from rights import OPEN_DOOR
from schema import DEFINITIONS, Json

ADMIN, ORDINARY, GREEDY = range(3)
ROUNDS, NEAR, FAR, PLAYER_VISITS = 40, 60, 400, 400000
READ = ["Position", "Frozen", "ChildOf", "Likes", "Health", "Place", "Stats"]
REFUSALS = [None, "LimitExceeded", "IndexOutOfRange", "UnknownStream"]  # All that it sends is valid.


@cache
def saw(size: int) -> Json:
    """A ring about the origin whose edges are all long."""
    corners = [cmath.rect(80 if index % 2 else 5, cmath.tau * index / size) for index in range(size)]
    return [[round(corner.real, 2), round(corner.imag, 2)] for corner in corners]


def costly_term(chance: random.Random) -> Json:
    """One that takes long for each row."""
    size = chance.choice([10, 300, 3000])
    needle = "SS" * chance.choice([1, 200]) + "!"
    return chance.choice([
        {"within": {"component": "Position", "polygon": [saw(size)]}},
        {"within": {"component": "Place", "geo": True, "polygon": [saw(size)]}},
        {"any": [{"within": {"component": "Place", "geo": True, "center": [90, 0], "radius": 1}}] * (size // 30 + 1)},
        {"any": [["Stats.title", "contains", needle]] * (size // 30 + 1)},
        ["Stats.gold", chance.choice(["in", "not in"]), list(range(size))]])


def costly_order(chance: random.Random) -> Json:
    """Every key but the last is a tie."""
    key = chance.choice(["Stats.title", {"distance": {"component": "Place", "geo": True, "center": [1, 2]}}])
    return {"order": [[key, "asc"]] * 15 + [["Position.y", "desc"]], "limit": chance.choice([3, 10000])}


def costly_aggregate(chance: random.Random) -> Json:
    """Mostly with a group for each entity."""
    by = ["Stats.gold", "Stats.title", "Position.x", "Position.y", "Place.lon", "Place.lat", "ChildOf", "Health"]
    functions = [["sum", "Position.y"], ["avg", "Stats.gold"], ["min", "Position.y"], ["max", "Stats.title"]]
    return {"by": chance.choice([by, by[:1], []]),
            "values": {f"value{index}": chance.choice(functions) for index in range(32)}}


def costly_query(chance: random.Random) -> Json:
    if chance.random() < 0.35:
        query = {"filter": costly_term(chance)}
        return chance.choice([query, query, {"select": {"all": {"cross": query, "optional": True}}}])
    size = chance.choice([1, 3, 20, 80, 240])
    conditions = {"where": [["Position.x", ">", -99]] * size + [["Position.y", "<", chance.randint(-9, 9)]]}
    inner = chance.choice([{}, {"with": ["Frozen"]}, {"select": ["Position"]}, {"where": [["Health", ">", 9]]}])
    reverse = {"join": chance.choice(["ChildOf", "Likes"]), "reverse": True, "optional": chance.random() < 0.5}

    def wide(slot):
        return {"select": {f"slot{index}": slot for index in range(min(size, 120))}}

    return chance.choice([
        conditions, wide({"read": "Position"}), wide({"cross": inner, "optional": chance.random() < 0.5}),
        wide({**reverse, "query": inner}), wide({"cross": {"select": {"again": {"cross": {}}}}}),
        {"select": {"up": {"join": "ChildOf", "query": {"select": {"down": {**reverse, "query": conditions}}}}}}])


def costly_request(chance: random.Random) -> tuple[str, Json]:
    query = {"query": costly_query(chance)}
    summed = chance.choice([query, {"query": {}}])
    return chance.choice([
        ("query.run", query), ("query.count", query), ("query.at", {**query, "index": 7}), ("query.explain", query),
        ("query.run", {**summed, **costly_order(chance)}), ("query.aggregate", {**summed, **costly_aggregate(chance)}),
        ("query.csv", query), ("stream.subscribe", query), ("stream.subscribe", query),
        ("stream.subscribe", {**summed, **costly_order(chance)}),
        ("stream.subscribe", {**summed, "aggregate": costly_aggregate(chance)}),
        *[("stream.unsubscribe", {"stream": chance.randint(1, 9)})] * 2])


class Play(Driver):
    def __init__(self, puppet, seed, is_crowded):
        super().__init__(puppet, seed, str(PLAYER_VISITS))
        self.is_crowded, self.secrets = is_crowded, random.Random(seed)
        self.told, self.moment, self.owed, self.framed = [], 0, 0, 0
        self.rights, self.greedy_seq, self.refusals = {}, 0, REFUSALS

    def receive(self, peer, message, size):
        if peer == GREEDY:
            message.get("params", {}).pop("cursor", None)
            self.told.append((self.moment, message))
            self.owed -= "id" in message
            assert message.get("error", {}).get("data", {}).get("kind") in self.refusals, message
            text = json.dumps(message)
            seen.update({"refusals": "id" in message and "too many rows" in text, "slowed frames": "skipped" in text,
                         "ended streams": "stream.end" in text and "joined" not in text, "joins": "joined" in text,
                         "orders": '"order"' in text,
                         "groups": '"groups"' in text, "explanations": '"matched"' in text})
        elif "id" in message:
            self.reply = message
        else:
            assert "skipped" not in message["params"], "an ordinary player was slowed"
            assert message["params"]["input"] == self.moment, "an ordinary player's input was late"
            self.framed = message["params"]["tick"]

    def set_all(self, entities, **components):
        self.call("batch.set", entities=entities, components=components)

    def change_secrets(self, near, far):
        """Both games make as many requests, so that their turns come in the same order."""
        some = self.secrets.sample(far, 300 if self.is_crowded else 0)
        self.set_all(some, Position={"x": self.secrets.randint(1000, 1100)}, **self.secrets.choice([
            {"Frozen": True}, {"ChildOf": near[0]}, {"Likes": near[:5]}, {"Health": 10}, {"Place": {}},
            {"Stats": {"title": "ß" * 300, "gold": self.secrets.randrange(NEAR)}}]))
        self.set_all(self.secrets.sample(near, 20 if self.is_crowded else 0) + far[:1], Note="unreadable")

    def join_request(self):
        return "auth.join", {"guest": "the secret of a greedy guest", "data": self.rights[GREEDY]}

    def ask(self):
        self.owed += 1
        others = [self.join_request(), ("world.clock", {}), ("input.describe", {})]
        request = self.chance.choice(others) if self.chance.random() < 0.1 else costly_request(self.chance)
        self.send(GREEDY, *request, id=self.moment)

    def flood(self, word=""):
        for self.greedy_seq in range(self.greedy_seq + 1, self.greedy_seq + 80):
            params = {"seq": self.greedy_seq, "data": {"word": word}, "seen": -1}
            self.command("post", GREEDY, json.dumps({"jsonrpc": "2.0", "method": "input.send", "params": params}))

    def expect_joins_to_gain_nothing(self):
        """Two floods stay within its requests a second, and four do not."""
        for _ in range(2):
            self.owed += 1
            self.send(GREEDY, *self.join_request(), id=0)
            self.command("commit")
            self.flood()
            self.flood()
        self.owed += 1
        self.send(GREEDY, "world.clock", {}, id=0)
        assert "requests a second" in json.dumps(self.told[-1]), self.told[-1]
        self.command("wait", 1000)

    def play(self):
        for peer in ADMIN, ORDINARY, GREEDY:
            self.command("open", peer)
        self.call("world.load", data={"components": DEFINITIONS})
        self.call("system.load", name="door", source=OPEN_DOOR)
        near = self.call("batch.spawn", count=NEAR, columns={"Stats": {"gold": list(range(NEAR))}},
                         components={"Position": {}, "Place": {}, "Health": 1})["entities"]
        far = self.call("batch.spawn", count=FAR)["entities"]
        self.set_all(near[1:], ChildOf=near[0], Likes=near[:2])
        self.set_all(near[::7], Frozen=True)
        self.set_all(near, Stats={"title": "ß" * 300})
        for peer in ORDINARY, GREEDY:
            self.rights[peer] = {"entity": near[peer], "read": READ,
                                 "scope": {"component": "Position", "center": [0, 0], "radius": 20}}
            token = self.call("auth.issue", **self.rights[peer])["token"]
            self.owed += peer == GREEDY
            self.send(peer, "auth.login", {"token": token}, id=0)
        if self.seed % 5 == 0:
            self.expect_joins_to_gain_nothing()
        self.call("stream.subscribe", ORDINARY, query="Position, ?Health", inputs=True)
        for self.moment in range(1, ROUNDS + 1):
            self.choose_indexes()
            self.change_secrets(near, far)
            self.set_all(self.chance.sample(near, 10), Position={"y": self.chance.randint(-9, 9)})
            for _ in range(2 if self.owed < 4 else 0):
                self.ask()
            if self.chance.random() < 0.05:
                self.flood("ß" * 100)
            self.send(ORDINARY, "input.send", {"seq": self.moment, "data": {}})
            self.command("wait", self.chance.choice([0, 30, 30, 900]))
            seen["waits"] += self.owed > 0
            assert self.call("world.step") == {"tick": self.framed}, "an ordinary player missed a tick"
        if self.mode == "replica":
            self.refusals = [*REFUSALS, "Unavailable"]  # After such leaps it takes its writer for lost.
        for _ in range(8):
            self.command("wait", 60000)
            self.command("commit")  # A join waits for the disk.
        assert not self.owed, "a request was never answered"


class Twins(Play):
    def __init__(self, puppet, seed):
        plain = 12 * seed + 2  # With the whole history, too: a reset may tell that much has changed.
        super().__init__(puppet, plain, True)
        self.twin = Play(puppet, plain, False)
        # A scope's index is what keeps hidden changes from costing its joins anything.
        self.index_choices = self.twin.index_choices = [[AUTOMATIC], [ALWAYS], [AUTOMATIC, ALWAYS]][seed % 3]

    def play(self):
        with self.twin.process:
            self.twin.play()
        super().play()
        for one, other in zip(self.told, self.twin.told, strict=True):
            assert one == other, (str(one)[:500], str(other)[:500])


def game(puppet, seed):
    return Twins(puppet, seed) if seed % 2 else Play(puppet, 3 * seed + seed // 2 % 2, True)


if __name__ == "__main__":
    run_seeds(game, 8, *sys.argv[1:])
