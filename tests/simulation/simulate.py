"""Usage: simulate.py PUPPET [FIRST_SEED [COUNT]]

Drives a hub through random writes, procedures, transactions, retries, ttls, events, ticks, alters, stalls,
moves, lost connections, resumes and crashes, with plain, ranked and aggregate streams of every option, and holds
every reply and every frame against a naive model. A third of the seeds do it all through a replica.
Indexes are automatic, off, forced on, or switched in mid-run. A failure prints its seed.
"""

import sys
from collections import Counter

import generate_values
import generate_writes
from answers import check_answers, question, reword
from driver import WRITER, Driver, run_seeds, seen
from generate_queries import LIFECYCLE, Queries, trimmed
from model import World
from model_order import sort_keys
from model_queries import rows
from schema import COMPONENTS, DEFINITIONS, Json
from transactions import FAILING, Transaction
from viewer import Viewer, viewer_for
from wording import can_be_asked

STEADY, PEERS = 1, 5  # The steady peer never stalls, and has the lifecycle streams.


class Simulation(Driver):
    def __init__(self, puppet: str, seed: int) -> None:
        super().__init__(puppet, seed)
        self.world, self.tick, self.emitted = World(), 0, 0
        self.is_large = self.population > 100
        self.boundaries: dict[int, World] = {}
        self.ids: set[int] = set()
        self.viewers: dict[int, list[Viewer]] = {peer: [] for peer in range(PEERS)}
        self.registered: list[tuple[Json, int]] = []  # The writer's queries, with their ids.
        self.done: list[Transaction] = []  # With a `once` key.
        self.adapts = seed % 2 == 0
        self.stalled: set[int] = set()
        self.unacknowledged: Counter[Viewer] = Counter()

    def receive(self, peer: int, message: Json, size: int) -> None:
        if "id" in message:
            self.reply = message
            for viewer in self.viewers[peer]:
                assert viewer.stream or "result" in message, (viewer.worded, message)
                viewer.stream = viewer.stream or message["result"]["stream"]
            return
        assert message.get("method") == "stream.frame", message
        part = message["params"]
        viewer = next(each for each in self.viewers[peer] if each.stream == part["stream"])
        resumed, last_tick = viewer.first and viewer.cursor, viewer.tick
        if viewer.options.get("lossless") and not viewer.first and not viewer.parts and not part.get("reset"):
            viewer.expect_no_tick_merged(part["tick"], self.boundaries)
        frame = viewer.take_part(part, self.boundaries)
        items = [item for key in ("added", "changed", "groups") for item in part.get(key, [])]
        assert size <= 64000 or sum(len(item.get("entities", "1")) for item in items) == 1
        if not frame:
            return
        self.unacknowledged[viewer] += 1
        assert self.unacknowledged[viewer] <= viewer.most_window
        if frame.get("reset") and (resumed or viewer.must_not_reset):
            was_altered = viewer.may_reset_until >= last_tick
            assert self.short_history or was_altered or not viewer.must_not_reset, ("a needless reset", viewer.worded)
            seen["resets"] += 1
        viewer.must_not_reset = True
        seen.update({f"{viewer.kind} frames": 1, f"{viewer.kind} resumes": bool(resumed and not frame.get("reset")),
                     f"{viewer.kind} catch-ups": "skipped" in frame, "frames in parts": frame["parts"] > 1,
                     "events": len(frame["events"]), "lossless frames": "lossless" in viewer.options})

    def attempt(self, method: str, params: Json, peer: int = WRITER) -> Json:
        if super().attempt(method, params, peer) is None:
            self.release_lossless()
        return self.reply

    def release_lossless(self) -> None:
        """Gives room to the streams that may be holding the world back."""
        seen["ticks held back"] += 1
        for peer, viewers in self.viewers.items():
            for viewer in [each for each in viewers if "lossless" in each.options]:
                if peer in self.stalled:
                    self.command("drain", peer)
                    self.stalled.remove(peer)
                self.acknowledge(peer, viewer)
        self.command("commit")

    def acknowledge(self, peer: int, viewer: Viewer) -> None:
        self.unacknowledged[viewer] = 0
        self.send(peer, "stream.ack", {"stream": viewer.stream, "cursor": viewer.cursor})

    def note_ids(self, made: list[int]) -> None:
        assert self.ids.isdisjoint(made) and len(set(made)) == len(made), "an id was given twice"
        self.ids.update(made)

    def write(self) -> None:
        """One write, or a transaction of several."""
        transaction = Transaction(self.world)
        count = 1 if self.chance.random() < 0.75 else self.chance.randint(2, 8)
        for _ in range(count):
            transaction.add(lambda known: generate_writes.any_write(self.chance, known, self.population))
        if count > 1 and self.chance.random() < 0.5:
            transaction.add(lambda _: FAILING)
        # A key that has not succeeded is free for other params.
        once = f"key {len(self.done)}" if self.chance.random() < 0.2 else None
        self.note_ids(transaction.run(self, once))
        if once and not transaction.refusal:
            self.done.append(transaction)

    def retry(self) -> None:
        """It changes nothing, as the next frames will show."""
        for transaction in self.chance.sample(self.done, min(1, len(self.done))):
            assert self.attempt(*transaction.request) == transaction.reply
            seen["retries"] += 1

    def query_in_transaction(self) -> None:
        """After writes to what it looks at, which are mostly rolled back. Then the same query outside."""
        transaction, query = Transaction(self.world), Queries(self.chance, self.world).indexed()
        name = query["within"]["component"] if "within" in query else query["where"][0][0].partition(".")[0]
        for _ in range(self.chance.randint(1, 2)):
            for _ in range(self.chance.randint(1, 5)):
                transaction.add(lambda known: generate_writes.write_to(self.chance, known, name))
            transaction.add_probe(query)
        if self.chance.random() < 0.8:
            transaction.add(lambda _: FAILING)
        self.note_ids(transaction.run(self))
        if can_be_asked(query, self.world):
            check_answers(self.chance, self.call, self.world, {"query": query}, {"query": query}, self.indexes)
            seen["queries after a rollback"] += bool(transaction.refusal)

    def unseat_leaders(self) -> None:
        """The first of a ranking of all take the value of one far behind, so that others must be found."""
        ranked = [viewer for viewer in self.viewers[STEADY]
                  if "order" in viewer.asked and viewer.asked["query"] == {"select": {}}]
        if not ranked:
            asked = {"query": {"select": {}}, "limit": 5, "order": [[self.chance.choice(
                ["Position.x", "Stats.title", {"distance": {"component": "Position", "center": [0, 0]}}]), "asc"]]}
            return self.subscribe(STEADY, viewer_for(asked, asked, {}, self.emitted))
        asked = self.chance.choice(ranked).asked
        key = asked["order"][0][0]
        name = key.partition(".")[0] if isinstance(key, str) else key["distance"]["component"]
        values = self.world.wire_column(name)
        keys = sort_keys(self.world, values, asked["order"])
        sequence, transaction = sorted(keys, key=keys.__getitem__), Transaction(self.world)
        for entity in sequence[:self.chance.choice([30, 65, 67])]:
            behind = values[self.chance.choice(sequence[-3:])]
            transaction.add(lambda _: generate_writes.set_one(entity, {name: behind}))
        if sequence:
            transaction.run(self)

    def churn(self) -> None:
        """Much that comes and goes, which uses up history and generations. An index may see it meanwhile."""
        count, query = self.chance.choice([3, 3000]), Queries(self.chance, self.world).indexed()
        components = {name: generate_values.component(self.chance, name, [])
                      for name in self.chance.sample(["Position", "Place", "Health"], self.chance.randrange(4))}
        made = self.call("batch.spawn", count=count, components=components)["entities"]
        self.note_ids(made)
        with_one = self.world.copy()
        generate_writes.spawn(components).effect(with_one, {"entity": made[0]})
        matches = rows(with_one, query)
        expected = len(matches) + (count - 1) * (made[0] in matches)
        assert self.call("query.count", query=query) == {"count": expected}, query
        self.call("batch.despawn", entities=made)

    def check_query(self) -> None:
        queries = Queries(self.chance, self.world, for_text=self.chance.random() < 0.4)
        asked = question(queries, queries.query(LIFECYCLE))
        worded = reword(self.chance, asked, queries.for_text, self.world)
        if self.chance.random() < 0.1:
            self.registered.append((asked["query"], self.call("query.register", query=worded["query"])["query"]))
        elif self.registered and self.chance.random() < 0.15:
            # The values and the entities that it names have changed since, or gone.
            query, number = self.chance.choice(self.registered[-5:])
            asked, worded = {**asked, "query": query}, {**worded, "query": number}
            seen["registered queries"] += 1
        if self.short_history and (error := self.attempt("query.count", {"query": worded["query"]}).get("error")):
            assert error["data"]["kind"] == "LimitExceeded", (worded, error)
            return
        check_answers(self.chance, self.call, self.world, asked, worded, self.indexes)

    def subscribe(self, peer: int, viewer: Viewer) -> None:
        viewer.start(self.world)
        self.unacknowledged[viewer] = 0
        cursor = {"cursor": viewer.cursor} if viewer.cursor else {}
        self.viewers[peer].append(viewer)
        self.call("stream.subscribe", peer, **viewer.worded, **viewer.options, **cursor, adapt=self.adapts)

    def add_viewer(self, peer: int) -> None:
        chance = self.chance
        twins = [viewer for viewers in self.viewers.values() for viewer in viewers if not viewer.filters]
        options = {key: value for key, value in [
            ("format", "columns"), ("decimals", 1), ("every", chance.randint(2, 3)), ("resources", ["Health"]),
            ("window", chance.choice([1, 2, "auto"])), ("events", ["count"]), ("lossless", True)]
            if chance.random() < 0.25}
        queries = Queries(chance, self.world, for_text=chance.random() < 0.25)
        asked = question(queries, queries.query())
        if peer == STEADY and chance.random() < 0.4:
            asked = {"query": {**asked["query"], chance.choice(["added", "changed"]): [chance.choice(COMPONENTS)]}}
            options.pop("window", None)
        elif twins and chance.random() < 0.4 and can_be_asked((twin := chance.choice(twins)).asked, self.world):
            # The same stream, or one that is nearly the same and must not get its frames.
            if chance.random() < 0.5:
                return self.subscribe(peer, viewer_for(twin.asked, twin.worded, twin.options, self.emitted))
            asked = chance.choice([question(queries, twin.asked["query"]), *[trimmed(chance, twin.asked)] * 3])
            queries.for_text, options = False, twin.options
        if "decimals" in options:  # 0 would show a key that was rounded, and 1 leaves every row as it is.
            options = {**options, "decimals": chance.randrange(2) if "aggregate" in asked else 1}
        self.subscribe(peer, viewer_for(asked, reword(chance, asked, queries.for_text), options, self.emitted))

    def reconnect(self, peer: int, crashed: bool = False) -> None:
        viewers, self.viewers[peer] = self.viewers[peer], []
        seen["frames cut short"] += peer in self.stalled
        self.stalled.discard(peer)
        self.command("close", peer)
        self.command("open", peer)
        for viewer in viewers:
            if viewer.moves:
                query = {**viewer.asked["query"], "within": viewer.moves[-1][1]}
                viewer.asked = viewer.worded = {**viewer.asked, "query": query}
            viewer.must_not_reset = not (crashed or viewer.moves)
            viewer.may_lose |= crashed
            if not viewer.filters and can_be_asked(viewer.asked, self.world):
                self.subscribe(peer, viewer)

    def crash(self) -> None:
        """All that was acknowledged must survive. The last spawn's id is seen, but never stored."""
        self.command("commit")
        self.send(WRITER, "entity.spawn", {"components": {"Name": "lost"}})
        self.note_ids([self.call("entity.resolve", STEADY, entity="lost")["entity"]])
        self.command("restart")
        self.registered = []
        self.world.window = (self.world.clock, self.world.clock)
        for peer in range(PEERS):
            self.reconnect(peer, crashed=True)
        assert self.call("world.info")["tick"] == self.tick
        seen["crashes"] += 1

    def act_as_viewer(self, peer: int) -> None:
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
        elif viewer and roll < 0.75 and "within" in viewer.asked["query"]:
            viewer.moves.append((self.tick + 1, Queries(self.chance, self.world).region()))
            self.send(peer, "stream.move", {"stream": viewer.stream, "within": viewer.moves[-1][1]})
            seen[f"{viewer.kind} moves"] += 1
        elif viewer and "window" in viewer.options:
            self.acknowledge(peer, viewer)

    def emit(self) -> None:
        self.call("event.emit", name="count", data=self.emitted)
        self.emitted += 1

    def alter(self) -> None:
        """Just after a tick, while frames may be under way. Only streams that adapt may name the component."""
        for viewers in self.viewers.values():
            for viewer in viewers:
                viewer.may_reset_until, viewer.may_lose = self.tick, self.mode == "replica"
        self.call("component.alter", name="Spare", add={f"f{self.tick}": "u8"})
        if self.adapts:
            self.call("component.alter", name="Note", change={"value": {"type": "string", "default": f"{self.tick}"}})
            self.call("component.alter", name="Cell", change={"value": self.chance.choice(["i16[3]", "i32[3]"])})
        if self.mode == "replica":
            self.world.window = (self.world.clock, self.world.clock)
        elif self.adapts:
            for name in "Note", "Cell":
                for entity in self.world.wire_column(name):
                    self.world.note(self.world.written, entity, name)
        seen["alters"] += 1

    def step(self) -> None:
        self.tick += 1
        seen["ttls"] += sum(ticks == 1 for ticks in self.world.lives.values())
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

    def play(self) -> None:
        self.choose_indexes()
        for peer in range(PEERS):
            self.command("open", peer)
        for definition in [*DEFINITIONS, {"name": "Spare", "fields": {"f": "u8"}}]:
            self.call("component.define", **definition)
        while len(self.world.entities) < self.population * 0.8:
            self.write()
        actions = {self.write: 50, self.check_query: 14, self.query_in_transaction: 3, self.choose_indexes: 2,
                   self.churn: 1 + 2 * self.short_history, self.crash: 0.5 * (self.mode == "stored"), self.emit: 6,
                   self.retry: 2,
                   self.unseat_leaders: 6 if self.is_large else 0.3,
                   lambda: self.act_as_viewer(self.chance.randrange(STEADY, PEERS)): 35}
        for _ in range(20 if self.is_large else 55):  # The model is slow in a large world.
            for action in self.chance.choices(list(actions), list(actions.values()),
                                              k=self.chance.randrange(28)):
                action()
            self.step()
            if self.chance.random() < 0.05:
                self.alter()


if __name__ == "__main__":
    run_seeds(Simulation, 36, *sys.argv[1:])
