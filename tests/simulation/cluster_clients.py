"""The clients of cluster.py: what they ask, and what they may be answered."""

import json
import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from driver import seen
from schema import Json

if TYPE_CHECKING:
    from cluster import Simulation

BANKS = ["a", "b", "c"]  # These are never dropped.
CONTENDED, MADE = ["x", "y"], ["m", "n"]  # Names for world.create, and for scripts.


def kind_of(reply: Json) -> str | None:
    return reply["error"]["data"]["kind"] if "error" in reply else None


@dataclass
class Write:
    """It is `done` if acknowledged, `refused` if it cannot have happened, and otherwise `unknown`."""

    op: int
    kind: str
    method: str
    params: Json
    begun: float
    ended: float = math.inf
    outcome: str = "unknown"
    entity: int = 0
    author: "Client | None" = None
    despawn: "Write | None" = None

    @property
    def world(self) -> str:
        return str(self.params["world"])


class Client:
    """An admin's connection to one node."""

    def __init__(self, simulation: "Simulation", peer: int, node: int) -> None:
        self.simulation, self.chance, self.peer, self.node = simulation, simulation.chance, peer, node
        self.owed: dict[int, tuple[Json, Callable[[Json], None]]] = {}  # Oldest first.
        self.mirrors: dict[int, tuple[str, dict[int, Json]]] = {}
        self.queries: dict[str, int] = {}
        self.acknowledged: set[int] = set()  # The ops of the writes that were, on this connection.
        self.is_open = True
        simulation.command("open", peer, node)

    def post(self, method: str, params: Json, take: Callable[[Json], None], *excuses: str) -> None:
        def check(reply: Json) -> None:
            assert kind_of(reply) in (None, "Unavailable", *excuses), (self.node, method, params, reply)
            take(reply)

        number = next(self.simulation.numbers)
        request = {"jsonrpc": "2.0", "id": number, "method": method, "params": params}
        self.owed[number] = (request, check)
        self.simulation.command("post", self.peer, 0, json.dumps(request))

    def receive(self, message: Json) -> None:
        if "closed" in message:
            self.check_cut(message["closed"])
            self.close()
        elif message.get("method") == "stream.frame":
            self.take_frame(message["params"])
        elif message.get("method") != "connection.end":
            assert message.get("id") == next(iter(self.owed), "none"), (self.node, message)
            self.owed.pop(message["id"])[1](message)

    def check_cut(self, reason: str) -> None:
        assert any(write.author is self and write.kind == "ephemeral" for write in self.simulation.writes), reason
        seen["owners of ephemeral entities cut off"] += 1

    def close(self) -> None:
        self.is_open = False
        self.simulation.command("close", self.peer)
        del self.simulation.clients[self.peer]

    def take_frame(self, frame: Json) -> None:
        rows = self.mirrors[frame["stream"]][1]
        if frame.get("reset"):
            seen["resets"] += bool(rows)
            rows.clear()
        for entity in frame.get("removed", []):
            del rows[entity]
        for row in frame.get("added", []):
            assert row["entity"] not in rows, frame
        rows.update((row["entity"], row["data"]["Mark"]) for row in frame.get("added", []) + frame.get("changed", []))

    # Writes.

    def write(self, kind: str, method: str, params: Callable[[int], Json], *refusals: str) -> Write:
        op = next(self.simulation.numbers)
        write = Write(op, kind, method, params(op), op, author=self)
        self.simulation.writes.append(write)
        self.attempt(write, *refusals)
        return write

    def attempt(self, write: Write, *refusals: str, is_retry: bool = False) -> None:
        def take(reply: Json) -> None:
            if "result" in reply:
                result = reply["result"]
                entity = result.get("entity") or result.get("value") or 0
                assert write.entity in (0, entity), (write, reply)
                write.outcome, write.entity = "done", entity
                self.acknowledged.add(write.op)
                write.ended = min(write.ended, next(self.simulation.numbers))
                seen["acknowledged retries" if is_retry else f"acknowledged: {write.kind}"] += 1
            elif "once" not in write.params and (kind_of(reply) in refusals or "did nothing" in str(reply)):
                write.outcome, write.ended = "refused", next(self.simulation.numbers)

        self.post(write.method, write.params, take, *refusals)

    def once(self, op: int) -> Json:
        return {"once": str(op)} if self.chance.random() < 0.6 else {}

    def call(self, name: str, world: str, **args: Json) -> Write:
        return self.write(name, "procedure.call",
                          lambda op: {"world": world, "name": name, "args": {"op": op, **args}, **self.once(op)})

    def bank(self) -> str:
        return self.chance.choice(BANKS)

    def transfer(self) -> None:
        world = self.bank()
        writes = [self.call("transfer", world, amount=self.chance.randrange(100))
                  for _ in range(self.chance.choice([1, 1, 4]))]
        if self.chance.random() < 0.5:
            self.read_back(writes[-1])

    def retry(self) -> None:
        writes = [write for write in self.simulation.writes[-60:]
                  if "once" in write.params and type(write.author) is Client]
        unknown = [write for write in writes if write.outcome == "unknown"]
        if writes:
            self.attempt(self.chance.choice(unknown or writes), is_retry=True)

    def spawn(self, kind: str = "spawn") -> None:
        self.read_back(self.write(kind, "entity.spawn", lambda op: {
            "world": self.bank(), "components": {"Mark": {"kind": kind, "op": op}},
            **({"ephemeral": True} if kind == "ephemeral" else self.once(op))}))

    def spawn_ephemeral(self) -> None:
        self.spawn("ephemeral")

    def despawn(self) -> None:
        spawns = [write for write in self.simulation.writes
                  if write.kind == "spawn" and write.entity and not write.despawn]
        if spawns:
            spawn = self.chance.choice(spawns)
            spawn.despawn = self.write("despawn", "entity.despawn",
                                       lambda _: {"world": spawn.world, "entity": spawn.entity})

    def add_ballast(self) -> None:
        """So that snapshots replace the differences."""
        self.post("resource.set", {"world": self.bank(), "name": "Ballast", "value": "." * 30000}, lambda _: None)

    def ring(self) -> None:
        self.call("ring", self.bank(), seconds=self.chance.uniform(0, 3))

    def tell(self) -> None:
        self.call("tell", self.bank(), to=self.bank())

    def make(self) -> Write:
        name = self.chance.choice(["", *MADE])
        life = -1 if not name and self.chance.random() < 0.3 else self.chance.choice([0, 0.5, 2])
        return self.write("make", "procedure.call", lambda op: {
            "world": self.bank(), "name": "make", "args": {"op": op, "name": name, "life": life}}, "Refused")

    def create(self) -> Write:
        kind = self.chance.choice(["create", "create", "create in memory", "fork"])
        source = {"fork": {"world": self.bank()}} if kind == "fork" else {"template": "bank"}
        return self.write(kind, "world.create", lambda op: {
            "world": self.chance.choice(CONTENDED), "args": {"op": op}, "rate": 0,
            "stored": kind != "create in memory", **source}, "WorldExists")

    def drop(self) -> Write:
        return self.write("drop", "world.drop", lambda _: {"world": self.chance.choice(CONTENDED)}, "UnknownWorld")

    def meddle(self) -> None:
        """Makes worlds and sends messages whose other end may go at any time."""
        worlds = self.chance.sample([self.bank(), *CONTENDED], 2)
        self.post("procedure.call", {"world": worlds[0], "name": "meddle", "args": {"with": worlds[1]}},
                  lambda _: None, "UnknownWorld", "Refused")

    def issue(self) -> None:
        def take(reply: Json) -> None:
            if "result" in reply:
                self.simulation.tokens.append((world, reply["result"]["token"]))

        world = self.bank()
        self.post("auth.issue", {"world": world, "entity": "holder", "read": ["Mark"], "call": ["transfer"],
                                 "stored": True}, take)

    # Reads.

    def read_back(self, write: Write) -> None:
        """Without waiting for the write's answer, which comes first."""
        def check(reply: Json) -> None:
            if "result" in reply and write.op in self.acknowledged and not write.despawn:
                found = [row["entity"] for row in reply["result"]["rows"]]
                assert write.entity in found or write.kind == "ephemeral", f"n{self.node} does not see its {write}"
                seen["own writes read"] += 1

        query = self.queries.get(write.world) if self.chance.random() < 0.1 else None
        self.post("query.run", {"world": write.world, "query": query or f"Mark.op == {write.op}"}, check)

    def register(self) -> None:
        def take(reply: Json) -> None:
            if "result" in reply:
                self.queries[world] = reply["result"]["query"]

        world = self.bank()
        self.post("query.register", {"world": world, "query": "Mark"}, take)

    def subscribe(self, world: str = "") -> None:
        def take(reply: Json) -> None:
            if "result" in reply:
                self.mirrors[reply["result"]["stream"]] = (params["world"], {})

        params = {"world": world or self.bank(), "query": "Mark"}
        if len(self.mirrors) < 2:
            self.post("stream.subscribe", params, take)

    def look(self) -> None:
        """At a world that comes and goes."""
        def take(reply: Json) -> None:
            if "result" in reply and name in CONTENDED:
                self.simulation.sightings.add(reply["result"]["args"]["op"])

        name = self.chance.choice(CONTENDED + MADE)
        self.post("world.info", {"world": name}, take, "UnknownWorld")
        self.post("query.run", {"world": name, "query": {}, "limit": 1}, lambda _: None, "UnknownWorld")

    def list_worlds(self) -> None:
        def check(reply: Json) -> None:
            if "result" in reply:
                names = [world["name"] for world in reply["result"]["worlds"]]
                assert len(set(names)) == len(names), reply

        self.post("world.list", {}, check)

    def act(self) -> None:
        actions: dict[Callable[[], object], float] = {
            self.transfer: 6, self.retry: 3, self.spawn: 3, self.spawn_ephemeral: 0.4, self.despawn: 2, self.ring: 1,
            self.tell: 4, self.make: 2, self.create: 2, self.drop: 1.5, self.issue: 0.3, self.register: 0.3,
            self.subscribe: 0.6, self.look: 1, self.list_worlds: 0.3, self.add_ballast: 2, self.meddle: 1.5}
        self.chance.choices(list(actions), list(actions.values()))[0]()


class Player(Client):
    """It logs in with a stored token, or joins as a guest."""

    def __init__(self, simulation: "Simulation", peer: int, node: int) -> None:
        super().__init__(simulation, peer, node)
        self.is_in, self.is_guest = False, not simulation.tokens or self.chance.random() < 0.5
        self.world, token = (self.bank(), "") if self.is_guest else self.chance.choice(simulation.tokens)
        if self.is_guest:
            self.post("auth.join", {"world": self.world, "guest": f"the secret of guest {peer}"}, self.enter)
        else:
            self.post("auth.login", {"token": token}, self.enter)

    def enter(self, reply: Json) -> None:
        self.is_in = "result" in reply
        seen["guests" if self.is_guest else "logins"] += self.is_in
        if not self.is_in:
            self.close()

    def check_cut(self, reason: str) -> None:
        """An owner lets a guest's token go once it has not heard of its connection for long."""
        assert self.is_guest and "no longer knows its token" in reason, f"a player was cut off: {reason}"

    def post(self, method: str, params: Json, take: Callable[[Json], None], *excuses: str) -> None:
        """A call may reach that owner before the cut."""
        super().post(method, params, take, *excuses, *["Unauthorized"] * (self.is_guest and self.is_in))

    def bank(self) -> str:
        return self.world if self.is_in else super().bank()

    def act(self) -> None:
        if self.is_in:
            self.chance.choice([self.transfer, self.transfer, self.subscribe])()
