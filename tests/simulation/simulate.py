"""Usage: simulate.py PUPPET [FIRST_SEED [COUNT]]

Drives a hub through random writes, transactions, events, ticks, alters, stalls, moves, lost
connections, resumes and crashes, with streams of every option, and holds every reply and every frame
against a naive model. A third of the seeds do it all through a replica. A failure prints its seed.
"""

import json
import random
import subprocess
import sys
from collections import Counter

import generate
from model import DEFINITIONS, Refused, World
from viewer import Viewer

WRITER, STEADY, PEERS = 0, 1, 5  # The steady peer never stalls, and has the lifecycle streams.
ROUNDS = 60
seen = Counter()


class Simulation:
    def __init__(self, puppet, seed, *limits):
        self.chance = random.Random(seed)
        self.stored, self.short_history = seed % 3 == 0, seed % 4 == 1
        self.population = 150 if seed % 10 == 2 else 25
        history = "1" if self.short_history else "100000"
        self.mode = "stored" if self.stored else "replica" if seed % 3 == 1 else "plain"
        self.process = subprocess.Popen([puppet, str(seed), history, self.mode, *limits], text=True,
                                        stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        self.world, self.tick, self.boundaries, self.ids = World(), 0, {}, set()
        self.viewers = {peer: [] for peer in range(PEERS)}
        self.stalled, self.unacknowledged, self.reply = set(), Counter(), None
        self.emitted = 0

    def command(self, word, number=0, text=""):
        self.process.stdin.write(f"{word} {number} {text}\n")
        self.process.stdin.flush()
        while (line := self.process.stdout.readline()) != ".\n":
            peer, message = line.split(" ", 1)
            self.receive(int(peer), json.loads(message), len(message.encode()))

    def receive(self, peer, message, size):
        if "id" in message:
            self.reply = message
            for viewer in self.viewers[peer]:
                viewer.stream = viewer.stream or message["result"]["stream"]
            return
        assert message.get("method") == "stream.frame", message
        part = message["params"]
        viewer = next(each for each in self.viewers[peer] if each.stream == part["stream"])
        resumed, last_tick = viewer.first and viewer.cursor, viewer.tick
        if viewer.options.get("lossless") and not viewer.first and not viewer.parts and not part.get("reset"):
            viewer.expect_no_tick_merged(part["tick"], self.boundaries)
        frame = viewer.take_part(part, self.boundaries)
        lists = [part.get(key, []) for key in ("added", "changed")]
        assert size <= 64000 or sum(len(item.get("entities", "1")) for item in sum(lists, [])) == 1
        if not frame:
            return
        self.unacknowledged[viewer] += 1
        assert self.unacknowledged[viewer] <= viewer.most_window
        if frame.get("reset") and (resumed or viewer.must_not_reset):
            was_altered = viewer.may_reset_until >= last_tick
            assert self.short_history or was_altered or not viewer.must_not_reset, "a reset without need"
            seen["resets"] += 1
        viewer.must_not_reset = True
        seen.update({"frames": 1, "resumes": bool(resumed and not frame.get("reset")),
                     "catch-ups": "skipped" in frame, "frames in parts": frame["parts"] > 1,
                     "events": len(frame["events"]), "lossless frames": "lossless" in viewer.options})

    def send(self, peer, method, params, **envelope):
        message = {"jsonrpc": "2.0", "method": method, "params": params, **envelope}
        self.command("send", peer, json.dumps(message))

    def attempt(self, method, params, peer=WRITER):
        self.reply = None
        self.send(peer, method, params, id=1)
        if self.reply is None:
            self.command("commit")
        if self.reply is None:
            self.release_lossless()
        return self.reply

    def release_lossless(self):
        """Gives room to the streams that may be holding the world back."""
        seen["ticks held back"] += 1
        for peer, viewers in self.viewers.items():
            for viewer in [each for each in viewers if "lossless" in each.options]:
                if peer in self.stalled:
                    self.command("drain", peer)
                    self.stalled.remove(peer)
                self.acknowledge(peer, viewer)
        self.command("commit")

    def acknowledge(self, peer, viewer):
        self.unacknowledged[viewer] = 0
        self.send(peer, "stream.ack", {"stream": viewer.stream, "cursor": viewer.cursor})

    def call(self, method, peer=WRITER, **params):
        reply = self.attempt(method, params, peer)
        assert "result" in reply, (method, params, reply)
        return reply["result"]

    def write(self):
        """One write, or a transaction of several. The model says whether it must fail."""
        trial, ops, effects, refusal = self.world.copy(), [], [], None
        count = 1 if self.chance.random() < 0.75 else self.chance.randint(2, 8)
        while len(ops) < count and not refusal:
            known = World()
            known.entities = {entity: values for entity, values in trial.entities.items()
                              if entity > 0}
            method, params, effect = generate.write(self.chance, known, self.population)
            ops.append({"method": method, "params": params})
            effects.append(effect)
            try:
                effect(trial, None)
            except Refused as refused:
                refusal = str(refused)
        if count > 1 and not refusal and self.chance.random() < 0.5:
            ops.append({"method": "entity.despawn", "params": {"entity": "nobody"}})
            refusal = "MissingEntity"
        before = refusal and self.call("query.run", query="*")
        reply = (self.attempt("batch.apply", {"ops": ops}) if count > 1 else
                 self.attempt(**ops[0]))
        if refusal:
            assert "error" in reply and self.call("query.run", query="*") == before, (ops, reply)
            seen["failed transactions"] += count > 1
            return
        assert "result" in reply, (ops, reply)
        for effect, result in zip(effects, reply["result"].get("results", [reply["result"]])):
            effect(self.world, result)
            if "entity" in result:
                assert result["entity"] not in self.ids, "an id was given twice"
                self.ids.add(result["entity"])

    def churn(self):
        """Much that comes and goes, which uses up history and generations."""
        made = self.call("batch.spawn", count=self.chance.choice([3, 3000]))["entities"]
        assert self.ids.isdisjoint(made), "an id was given twice"
        self.ids.update(made)
        self.call("batch.despawn", entities=made)

    def check_query(self):
        query = generate.query(self.chance, self.world, ("added", "changed", "removed"))
        reply = self.attempt("query.run", {"query": query})
        if self.short_history and "error" in reply:
            assert reply["error"]["data"]["kind"] == "LimitExceeded", reply
            return
        rows = reply["result"]["rows"]
        assert {row["entity"]: row["data"] for row in rows} == self.world.rows(query), query
        assert self.call("query.count", query=query)["count"] == len(rows)
        seen["queries"] += 1

    def subscribe(self, peer, viewer):
        viewer.start(self.world)
        self.unacknowledged[viewer] = 0
        cursor = {"cursor": viewer.cursor} if viewer.cursor else {}
        self.viewers[peer].append(viewer)
        self.call("stream.subscribe", peer, query=viewer.query, **viewer.options, **cursor)

    def add_viewer(self, peer):
        chance = self.chance
        twins = [viewer for viewers in self.viewers.values() for viewer in viewers
                 if not viewer.filters and self.is_askable(viewer.query)]
        options = {key: value for key, value in [
            ("format", "columns"), ("decimals", 1), ("every", chance.randint(2, 3)), ("resources", ["Health"]),
            ("window", chance.choice([1, 2, "auto"])), ("events", ["count"]), ("lossless", True)]
            if chance.random() < 0.25}
        query = generate.query(chance, self.world)
        if peer == STEADY and chance.random() < 0.5:
            query[chance.choice(["added", "changed"])] = [chance.choice(generate.COMPONENTS)]
            options.pop("window", None)
        elif twins and chance.random() < 0.4:
            twin = chance.choice(twins)
            query, options = twin.query, twin.options
        viewer = Viewer(query, options, self.emitted)
        viewer.must_not_reset = False
        self.subscribe(peer, viewer)

    def is_askable(self, query):
        reply = self.attempt("query.count", {"query": query})
        return "result" in reply

    def reconnect(self, peer, crashed=False):
        viewers, self.viewers[peer] = self.viewers[peer], []
        seen["frames cut short"] += peer in self.stalled
        self.stalled.discard(peer)
        self.command("close", peer)
        self.command("open", peer)
        for viewer in viewers:
            moved = bool(viewer.moves)
            viewer.query = {**viewer.query, "within": viewer.moves[-1][1]} if moved else viewer.query
            viewer.must_not_reset = not (crashed or moved)
            viewer.may_lose |= crashed
            if not viewer.filters and self.is_askable(viewer.query):
                self.subscribe(peer, viewer)

    def crash(self):
        """All that was acknowledged must survive. The last spawn's id is seen, but never stored."""
        self.command("commit")
        self.send(WRITER, "entity.spawn", {"components": {"Name": "lost"}})
        lost = self.call("entity.resolve", STEADY, entity="lost")["entity"]
        assert lost not in self.ids, "an id was given twice"
        self.ids.add(lost)
        self.command("restart")
        self.world.window = (self.world.clock, self.world.clock)
        for peer in range(PEERS):
            self.reconnect(peer, crashed=True)
        assert self.call("world.info")["tick"] == self.tick
        seen["crashes"] += 1

    def act_as_viewer(self, peer):
        roll, viewers = self.chance.random(), self.viewers[peer]
        viewer = self.chance.choice(viewers) if viewers else None
        if roll < 0.25 and peer not in self.stalled and len(viewers) < 5:
            self.add_viewer(peer)
        elif roll < 0.37 and peer != STEADY:
            self.command("drain" if peer in self.stalled else "stall", peer)
            self.stalled ^= {peer}
        elif roll < 0.45:
            self.reconnect(peer)
        elif viewer and roll < 0.5 and peer not in self.stalled:
            self.call("stream.unsubscribe", peer, stream=viewer.stream)
            viewers.remove(viewer)
        elif viewer and roll < 0.75 and "within" in viewer.query:
            viewer.moves.append((self.tick + 1, generate.region(self.chance, self.world)))
            self.send(peer, "stream.move", {"stream": viewer.stream, "within": viewer.moves[-1][1]})
            seen["moves"] += 1
        elif viewer and "window" in viewer.options:
            self.acknowledge(peer, viewer)

    def emit(self):
        self.call("event.emit", name="count", data=self.emitted)
        self.emitted += 1

    def alter(self):
        """A component that no stream names, just after a tick, while frames may be under way."""
        for viewers in self.viewers.values():
            for viewer in viewers:
                viewer.may_reset_until, viewer.may_lose = self.tick, self.mode == "replica"
        self.call("component.alter", name="Spare", add={f"f{self.tick}": "u8"})
        if self.mode == "replica":
            self.world.window = (self.world.clock, self.world.clock)
        seen["alters"] += 1

    def step(self):
        self.tick += 1
        self.world.pass_boundary()
        world = self.boundaries[self.tick] = self.world.copy()
        with_room = [viewer for peer, viewers in self.viewers.items() for viewer in viewers
                     if peer not in self.stalled and self.tick % viewer.options.get("every", 1) == 0
                     and self.unacknowledged[viewer] < viewer.least_window]
        assert self.call("world.step") == {"tick": self.tick}
        for viewer in with_room:
            viewer.expect_nothing_missed(self.tick, world)
            assert "events" not in viewer.options or viewer.next_event in (self.emitted, None)
        self.command("validate")

    def play(self):
        for peer in range(PEERS):
            self.command("open", peer)
        for definition in [*DEFINITIONS, {"name": "Spare", "fields": {"f": "u8"}}]:
            self.call("component.define", **definition)
        for _ in range(self.population):
            self.write()
        actions = {self.write: 50, self.check_query: 6, self.churn: 1 + 2 * self.short_history,
                   self.crash: 0.5 * self.stored, self.emit: 6,
                   lambda: self.act_as_viewer(self.chance.randrange(STEADY, PEERS)): 35}
        for _ in range(ROUNDS):
            for action in self.chance.choices(list(actions), list(actions.values()),
                                              k=self.chance.randrange(25)):
                action()
            self.step()
            if self.chance.random() < 0.05:
                self.alter()


def run_seeds(kind, kinds_of_event, puppet, first="0", count="24"):
    for seed in range(int(first), int(first) + int(count)):
        simulation = kind(puppet, seed)
        try:
            simulation.play()
            simulation.process.stdin.close()
            assert simulation.process.wait() == 0
        except BaseException:
            print(f"failed with the seed {seed}: {sys.argv[0]} {puppet} {seed} 1", file=sys.stderr)
            simulation.process.kill()
            raise
    print(", ".join(f"{number} {what}" for what, number in sorted(seen.items())))
    assert int(count) < 12 or len(+seen) == kinds_of_event, "something never happened"
    print(f"{sys.argv[0]}: {count} passed, 0 failed")


if __name__ == "__main__":
    run_seeds(Simulation, 14, *sys.argv[1:])
