"""Usage: players.py PUPPET [FIRST_SEED [COUNT]]

A player makes random requests while the world changes. Every answer must be that of a world which
holds only what the player may know: its components, of the entities in its scope.
"""

import json
import re
import sys

import generate
from model import COMPONENTS, DEFINITIONS
from simulate import WRITER, Simulation, run_seeds, seen
from viewer import rows_of

PLAYER, ROUNDS = 1, 40


def mentions(value, key=None):
    """The components and the entities that a query names."""
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from mentions(inner)
            yield from [item] if key == "related" or inner == "around" else mentions(item, inner)
    elif isinstance(value, list):
        yield from value[2:] if value[:1] == ["Aim.at"] else []
        for item in value:
            yield from mentions(item)
    elif isinstance(value, str) and value.partition(".")[0] in COMPONENTS:
        yield value.partition(".")[0]


class Game(Simulation):
    def known(self):
        """The world as the player may know it."""
        world = self.world.copy()
        world.entities = {
            entity: {name: value for name, value in values.items() if name in self.readable}
            for entity, values in world.entities.items() if self.world.inside(values, self.scope)}
        return world

    def receive(self, peer, message, size):
        if "id" in message:
            self.reply = message
            return
        part = message["params"]
        held = self.streams.setdefault(part["stream"], {"rows": {}})["rows"]
        if part.get("reset"):
            held.clear()
        for entity in part.get("removed", []):
            del held[entity]
        for entity, data in rows_of(part.get("added", []) + part.get("changed", []), False):
            held[entity] = {**held.get(entity, {}), **data}
        for entity in part.get("despawned", []):
            assert self.last_values[entity] and entity not in self.world.entities
            assert self.world.inside(self.last_values[entity], self.scope), "it went out of sight"
            seen["despawns seen"] += 1
        if "cursor" in part:
            digits = (part["stream"], part["cursor"][:8]), (part["stream"], part["cursor"][-8:])
            assert self.cursors.isdisjoint(digits), "cursors that look alike tell of what is hidden"
            self.cursors.update(digits)

    def ask(self, method, **params):
        self.command("wait", 10)
        return self.attempt(method, params, PLAYER)

    def expect_refusal(self, reply, *kinds):
        assert reply.get("error", {}).get("data", {}).get("kind") in kinds, reply
        suggested = re.findall(r'did you mean "(.*?)"', reply["error"]["message"])
        assert set(suggested) <= self.readable, reply
        seen["refusals"] += 1

    def check_query(self):
        known = self.known()
        subscribing = len(self.streams) < 12 and self.chance.random() < 0.3
        query = generate.query(self.chance, self.chance.choice([known, self.world]),
                               () if subscribing else ("added", "changed", "removed"))
        reply = self.ask("query.run", query=query)
        if "exclusive" in json.dumps(query) or not set(mentions(query)) <= {*self.readable, *known.entities}:
            return self.expect_refusal(reply, "UnknownComponent", "MissingEntity", "Forbidden")
        rows = reply["result"]["rows"]
        assert rows_of(rows, False) == sorted(known.rows(query).items()), query
        assert self.ask("query.count", query=query)["result"] == {"count": len(rows)}
        seen["rows"] += len(rows)
        if subscribing:
            self.streams[self.ask("stream.subscribe", query=query)["result"]["stream"]]["query"] = query

    def check_entity(self):
        known, entity = self.known().entities, self.chance.choice([*self.world.entities, 99999])
        name = self.world.entities.get(entity, {}).get("Name", "nobody")
        if entity in known:
            assert self.ask("entity.get", entity=entity)["result"]["components"] == known[entity]
            return
        for method in "entity.get", "entity.resolve":
            for hidden, absent in (entity, 99999), (name, "nobody"):
                told, of_nothing = self.ask(method, entity=hidden), self.ask(method, entity=absent)
                self.expect_refusal(told, "MissingEntity", "Forbidden")
                assert told["error"]["message"] == of_nothing["error"]["message"].replace(str(absent), str(hidden))

    def try_to_write(self):
        method, params, effect = generate.write(self.chance, self.world, self.population)
        if len(json.dumps(params)) > 65000:
            return  # It would close the connection.
        reply = self.ask(method, **params)
        if "result" in reply:
            assert (method, params["entity"], list(params["components"])) == ("entity.set", self.avatar, ["Health"])
            effect(self.world, None)
        else:
            self.expect_refusal(reply, "Forbidden", "MissingEntity")

    def write(self):
        self.last_values.update(self.world.copy().entities)
        method, params, effect = generate.write(self.chance, self.world, self.population)
        reply = self.attempt(method, params)
        if "result" in reply:
            effect(self.world, reply["result"])

    def step(self):
        self.world.pass_boundary()
        self.call("world.step")
        known = self.known()
        for stream in self.streams.values():
            rows = stream["rows"]
            if stream["query"]["select"] == "*":
                rows = {entity: {name: value for name, value in data.items() if value is not None}
                        for entity, data in rows.items()}
            assert rows == known.rows(stream["query"]), stream["query"]

    def play(self):
        self.streams, self.cursors, self.last_values = {}, set(), {}
        for peer in WRITER, PLAYER:
            self.command("open", peer)
        self.call("world.load", data={"components": DEFINITIONS})
        self.avatar = self.call("entity.spawn", components={"Position": {}})["entity"]
        self.world.entities[self.avatar] = {}
        self.world.set(self.avatar, "Position", {})
        self.readable = {"Position", *self.chance.sample(COMPONENTS, 7)}
        self.scope = {"component": "Position", "radius": 10,
                      **self.chance.choice([{"around": self.avatar}, {"center": [0, 0]}])}
        token = self.call("auth.issue", entity=self.avatar, read=list(self.readable), write=["Health"],
                          scope=self.scope)["token"]
        self.call("auth.login", PLAYER, token=token)
        actions = [self.write] * 5 + [self.check_query] * 3 + [self.check_entity, self.try_to_write]
        for _ in range(ROUNDS):
            for action in self.chance.choices(actions, k=30):
                action()
            self.step()


if __name__ == "__main__":
    run_seeds(Game, 3, *sys.argv[1:])
