"""Usage: past.py PUPPET [FIRST_SEED [COUNT]]

A world keeps its past through random writes, alters, crashes, expiry, a full disk and damaged files. An admin and a
player ask about random ticks, read histories, fork, and play streams that seek and go live. Every answer must be what
was seen at that tick, or NotRetained where the tick may be gone.
"""

import sys
from typing import NamedTuple

import generate_writes
from answers import check_answers, question, reword
from driver import WRITER, Driver, run_seeds, seen
from generate_queries import Queries
from model import World
from model_history import check_history
from rights import Rights, choose_rights
from schema import COMPONENTS, DEFINITIONS, Json
from transactions import FAILING, Transaction
from viewer import Viewer, viewer_for
from wording import can_be_asked, leaves

WATCHER, PLAYER, AVATAR, PLAYER_TICKS, RATE = 1, 2, 1, 12, 30
READS = "world.dump", "component.list", "resource.list"


class Moment(NamedTuple):
    """What was seen right after a tick."""

    world: World
    results: list[Json]  # Of READS.
    emitted: int


class NotRetained(Exception):
    pass


class Remembering(Driver):
    def __init__(self, puppet: str, seed: int) -> None:
        self.is_cramped = seed % 5 == 4
        super().__init__(puppet, seed, "5000000", "40000" if self.is_cramped else "1000000000")
        self.world, self.tick, self.emitted = World(), 0, 0
        self.moments: dict[int, Moment] = {}
        self.worlds: dict[int, World] = {}  # Of those.
        self.retained_ticks = 0
        self.gone, self.doubtful = set[int](), set[int]()  # Ticks that must not be kept, and that need not be.
        self.erased, self.unwritten = set[int](), set[int]()
        self.snapshots: set[int] = set()  # Ticks that may not say what they wrote.
        self.disk_is_full = self.is_damaged = False
        self.viewers: list[Viewer] = []
        self.speeds: dict[Viewer, float] = {}
        self.seeking: tuple[Viewer, int | None, float] | None = None
        self.in_past: set[Viewer] = set()
        self.rights: Rights

    def receive(self, peer: int, message: Json, size: int) -> None:
        if "id" in message:
            self.reply = message
            if self.seeking and "result" in message:
                self.arrive(*self.seeking, message["result"])
            return
        part = message["params"]
        viewer = next(each for each in self.viewers if each.stream == part["stream"])
        assert message["method"] == "stream.frame", message
        is_first, last_tick = viewer.first, viewer.tick
        between = set(range(last_tick, part["tick"] + 1))
        viewer.may_lose = bool(between & (self.gone | self.doubtful))
        if is_first and "past" in part:
            assert viewer.first is self.worlds[part["tick"]]
        elif "past" not in part and viewer in self.in_past and part.get("reset") and viewer.may_lose:
            viewer.first = self.world.copy()  # It has come to the end of what is kept.
        if not (frame := viewer.take_part(part, self.worlds)):
            return
        if not is_first:
            assert self.speeds[viewer] and frame["tick"] >= last_tick
            assert not frame.get("reset") or viewer.may_lose or self.short_history or between & self.snapshots, frame
            seen["landings"] += viewer in self.in_past and "past" not in frame and not frame.get("reset")
            seen["frames of the past"] += "past" in frame
            seen["events of the past"] += "past" in frame and len(frame["events"])
        (self.in_past.add if "past" in frame else self.in_past.discard)(viewer)

    def arrive(self, viewer: Viewer, tick: int | None, speed: float, result: Json) -> None:
        self.speeds[viewer] = speed
        viewer.stream = viewer.stream or result["stream"]
        viewer.first = self.worlds[tick] if tick else self.world.copy()
        viewer.next_event = self.moments[tick].emitted if tick else self.emitted
        self.seeking = None

    def ask(self, method: str, peer: int, **params: Json) -> Json:
        if peer == PLAYER:
            self.command("wait", 30)
        reply = self.attempt(method, params, peer)
        if reply.get("error", {}).get("data", {}).get("kind") == "NotRetained":
            raise NotRetained
        assert "result" in reply, (method, params, reply)
        return reply["result"]

    # The present.

    def write(self) -> None:
        transaction = Transaction(self.world)
        for _ in range(self.chance.choice([1, 1, 1, 5])):
            transaction.add(lambda known: generate_writes.any_write(self.chance, known, self.population))
        if self.chance.random() < 0.05:
            transaction.add(lambda _: FAILING)
        transaction.run(self)

    def emit(self) -> None:
        self.call("event.emit", name="count", data=self.emitted)
        self.emitted += 1

    def spread(self) -> None:
        """Uses up indexes, so that later entities lie in other buckets."""
        made = self.call("batch.spawn", count=self.chance.randrange(600))["entities"]
        self.call("batch.despawn", entities=self.chance.sample(made, len(made)))

    def expire(self) -> None:
        self.gone |= {tick for tick in self.moments if self.tick - tick >= 2 * self.retained_ticks}
        self.doubtful |= {tick for tick in self.moments if self.tick - tick > self.retained_ticks or self.is_cramped}

    def step(self) -> None:
        self.tick += 1
        self.world.pass_boundary()
        self.worlds[self.tick] = self.world.copy()
        self.moments[self.tick] = Moment(self.worlds[self.tick], [], self.emitted)
        self.unwritten.add(self.tick)
        if self.disk_is_full or self.is_damaged:
            self.doubtful.add(self.tick)
        self.expire()
        assert self.call("world.step") == {"tick": self.tick}
        self.moments[self.tick].results.extend(self.call(method) for method in READS)

    def wait(self) -> None:
        milliseconds = self.chance.choice([10, 40, 40, 200, 800])
        self.command("wait", milliseconds)
        if milliseconds == 800:
            self.unwritten = set()

    def configure(self) -> None:
        self.retained_ticks = self.chance.choice([0, 4, 10, 10, 1000, 1000, 1000])
        self.snapshots.add(self.tick + 1)
        self.erased = self.erased if self.retained_ticks else set(self.moments)
        self.expire()
        self.call("world.configure", retain=self.retained_ticks / RATE)

    def alter(self) -> None:
        self.snapshots.add(self.tick + 1)
        self.call("component.alter", name="Spare", add={f"f{self.chance.getrandbits(40)}": "u8"})
        self.call("component.alter", name="Cell", change={"value": self.chance.choice(["i16[3]", "i32[3]"])})
        for entity in self.world.wire_column("Cell"):
            self.world.note(self.world.written, entity, "Cell")
        self.step()
        seen["alters"] += 1

    # Faults.

    def crash(self) -> None:
        """The past may have ticks that the store lacks, and those numbers are then used again."""
        self.command("commit")
        self.wait()
        self.command("close", WATCHER)
        self.viewers = []
        if self.chance.random() < 0.5:
            self.send(WRITER, "entity.spawn", {"components": {"Name": "lost"}})
            self.send(WRITER, "world.step", {"count": 3})
            self.command("wait", 800)
            self.doubtful |= {tick for tick in self.moments if self.tick + 3 - tick > self.retained_ticks}
            seen["ticks run twice"] += 1
        self.command("restart")
        # What was only hidden when `retain` went down may be back, if that has gone up since.
        self.doubtful |= self.unwritten | self.gone
        self.gone = set(self.erased)
        self.expire()
        self.connect()
        self.emitted = self.moments[self.tick].emitted if self.tick else 0
        self.snapshots.add(self.tick + 1)
        info = self.call("world.info")
        assert info["tick"] == self.tick >= (info["past"]["newest"] or 0), info

    def fill_disk(self) -> None:
        self.disk_is_full = not self.disk_is_full
        self.doubtful |= self.unwritten
        self.command("fill", int(self.disk_is_full))
        self.command("wait", 0 if self.disk_is_full else 1100)
        self.snapshots.add(self.tick + 1)

    def damage(self) -> None:
        """It may be found at any later time, and costs the rest of its segment then."""
        self.is_damaged = True
        self.doubtful |= set(self.moments)
        self.command("damage", self.chance.getrandbits(30))

    # The past.

    def some_tick(self) -> int:
        return max(1, self.tick - self.chance.choice([0, 1, self.chance.randrange(8), self.chance.randrange(50)]))

    def known(self, tick: int, peer: int) -> World:
        return self.rights.known(self.worlds[tick], AVATAR) if peer == PLAYER else self.worlds[tick]

    def expecting(self, tick: int, peer: int, check: Json) -> None:
        is_gone = tick in self.gone or peer == PLAYER and self.tick - tick > PLAYER_TICKS
        try:
            check()
            assert not is_gone, tick
        except NotRetained:
            assert is_gone or tick in self.doubtful, tick
            seen["ticks that have gone" if is_gone else "ticks that may have gone"] += 1

    def check_reads(self, tick: int, peer: int) -> None:
        assert [self.ask(method, WRITER, at=tick) for method in READS] == self.moments[tick].results
        seen["dumps"] += 1

    def check_query(self, tick: int, peer: int) -> None:
        world = self.known(tick, peer)
        queries = Queries(self.chance, world, for_text=self.chance.random() < 0.4)
        asked = question(queries, queries.query())
        words = {leaf.partition(".")[0] for leaf in leaves(asked) if isinstance(leaf, str)}
        self.ask("resource.list", peer, at=tick)
        if peer == PLAYER and words & ({"exclusive", *COMPONENTS} - self.rights.readable) or not can_be_asked(asked,
                                                                                                              world):
            return
        worded = reword(self.chance, asked, queries.for_text, world)
        check_answers(self.chance, lambda method, **params: self.ask(method, peer, at=tick, **params), world, asked,
                      worded)
        seen["a player's questions" if peer == PLAYER else "questions"] += 1

    def check_history(self, tick: int, peer: int) -> None:
        entity = self.chance.choice([*self.worlds[self.some_tick()].entities, 99999])
        names = self.chance.sample(sorted(self.rights.readable), 6)
        until = min(self.tick, tick + self.chance.randrange(15))
        self.ask("resource.list", peer, at=tick)
        try:
            result = self.ask("entity.history", peer, entity=entity, components=names, since=tick, until=until)
        except NotRetained:
            assert {tick, until} & (self.gone | self.doubtful)
            return
        missing = {each for gap in result.get("gaps", []) for each in range(gap["since"], gap["until"] + 1)}
        assert missing <= self.gone | self.doubtful
        worlds = {each: self.known(each, peer) for each in range(tick, until + 1) if each not in missing}
        vague = set(worlds) if self.short_history else self.snapshots | self.doubtful
        check_history(result["changes"], worlds, entity, names, vague)
        seen.update({"changes": len(result["changes"]), "gaps": bool(missing)})

    def check_fork(self, tick: int, peer: int) -> None:
        self.ask("world.create", WRITER, world="fork", fork={"world": "main", "at": tick})
        assert [self.call(method, world="fork") for method in READS] == self.moments[tick].results
        later = self.worlds[tick].copy()
        for _ in range(3):
            later.pass_boundary()  # Its ttls run on.
        assert self.call("world.step", world="fork", count=3) == {"tick": tick + 3}
        assert self.call("query.count", world="fork", query={}) == {"count": len(later.entities)}
        self.call("world.drop", world="fork")
        seen["forks"] += 1

    def check_subscribe(self, tick: int, peer: int) -> None:
        if len(self.viewers) == 4:
            self.call("stream.unsubscribe", WATCHER, stream=self.viewers[0].stream)
            del self.viewers[0]
        queries = Queries(self.chance, self.worlds[tick])
        asked = question(queries, queries.query())
        options = {"events": ["count"],
                   **self.chance.choice([{}, {}, {"every": 2}, {"lossless": True}, {"format": "columns"}])}
        viewer = viewer_for(asked, asked, options)
        viewer.start(self.worlds[tick])
        self.seek(viewer, tick, "stream.subscribe", **asked, **options, adapt=True)

    def check_seek(self, tick: int, peer: int) -> None:
        self.ask("resource.list", WRITER, at=tick)
        for viewer in self.viewers[:1]:
            self.seek(viewer, self.chance.choice([tick, tick, None]), "stream.seek", stream=viewer.stream)
            seen["seeks"] += 1

    def seek(self, viewer: Viewer, tick: int | None, method: str, **params: Json) -> None:
        speed = self.chance.choice([0, 0.5, 1, 3, 1000])
        self.seeking, viewers = (viewer, tick, speed), self.viewers
        self.viewers = [each for each in viewers if each is not viewer] + [viewer]
        try:
            self.ask(method, WATCHER, at=tick, speed=speed, **params)
        except NotRetained:
            self.seeking, self.viewers = None, viewers
            raise
        assert viewer.first is None, "no frame followed"

    def connect(self) -> None:
        for peer in WRITER, WATCHER, PLAYER:
            self.command("open", peer)

    def play(self) -> None:
        self.choose_indexes()
        self.connect()
        for definition in [*DEFINITIONS, {"name": "Spare", "fields": {"f": "u8"}}]:
            self.call("component.define", **definition)
        avatar = generate_writes.spawn({"Position": {}, "Place": {}, "Stats": {}, "Health": 1})
        avatar.effect(self.world, self.call(avatar.method, **avatar.params))
        self.rights = choose_rights(self.chance, self.world, self.seed)
        if self.seed % 4 == 0:
            self.rights = Rights(self.rights.readable, None, None, {})
        token = self.call("auth.issue", entity=AVATAR, past=PLAYER_TICKS / RATE, stored=True, **self.rights.params())
        self.retained_ticks = 1000
        self.call("world.configure", retain=1000 / RATE)
        self.step()
        is_stored, has_streams = self.mode == "stored", self.mode != "replica"
        actions = {self.write: 50, self.emit: 8, self.wait: 8, self.spread: 0.5, self.alter: 0.6, self.configure: 0.5,
                   self.crash: 0.8 * is_stored, self.fill_disk: 0.5 * is_stored, self.damage: 0.15 * is_stored}
        checks = {self.check_reads: 3, self.check_query: 6, self.check_history: 6, self.check_fork: 1,
                  self.check_subscribe: has_streams, self.check_seek: 2 * has_streams}
        for _ in range(20 if self.population > 100 else 60):
            for action in self.chance.choices(list(actions), list(actions.values()), k=self.chance.randrange(14)):
                action()
            self.step()
            self.call("auth.login", PLAYER, **token)
            for check in self.chance.choices(list(checks), list(checks.values()), k=4):
                tick = self.some_tick()
                peer = self.chance.choice([WRITER, PLAYER]) if check in (self.check_query,
                                                                         self.check_history) else WRITER
                self.expecting(tick, peer, lambda: check(tick, peer))
        del seen["sums after 1e30"]  # Too rare here to be counted on.
        for _ in range(10):
            self.command("wait", 1000)
        for viewer in self.viewers:
            if self.speeds[viewer] and "every" not in viewer.options:
                viewer.expect_nothing_missed(self.tick, self.worlds[self.tick])


if __name__ == "__main__":
    run_seeds(Remembering, 22, *sys.argv[1:])
