"""Writes and transactions, which must leave the model's world or no trace."""

from collections.abc import Callable

import generate_writes
from driver import Driver, seen
from generate_writes import Write
from model import Refused, World
from schema import Json
from wording import can_be_asked

FAILING = Write("entity.despawn", {"entity": "nobody"}, lambda model, _: model.require(0))


class Transaction:
    """Each write is tried on a copy of the model, which says whether it must fail."""

    def __init__(self, world: World) -> None:
        self.world, self.trial = world, world.copy()
        self.writes: list[Write] = []
        self.refusal: str | None = None

    def known(self) -> World:
        """The trial's world without what it has spawned, whose ids nobody knows yet."""
        known = World()
        known.lives = self.trial.lives
        known.entities = {entity: values for entity, values in self.trial.entities.items() if entity > 0}
        return known

    def add(self, make: Callable[[World], Write]) -> None:
        """Nothing is added after a write that must fail."""
        if self.refusal:
            return
        self.writes.append(make(self.known()))
        try:
            self.writes[-1].effect(self.trial, None)
        except Refused as refused:
            self.refusal = str(refused)

    def add_probe(self, query: Json) -> None:
        """Marks what a query finds at this point. Preconditions check that, since a failure gives no results."""
        if not can_be_asked(query, self.trial):
            return
        self.add(lambda _: generate_writes.set_matches(query, {"Boss": True}))
        for entity, values in list(self.known().entities.items())[-30:]:
            params = {"entity": entity, "query": "+Boss" if "Boss" in values else "!Boss"}
            self.add(lambda _: Write("entity.resolve", params, lambda model, _: None))

    def run(self, driver: Driver, once: str | None = None) -> list[int]:
        """The ids that it spawned."""
        ops = [{"method": write.method, "params": write.params} for write in self.writes]
        before = self.refusal and driver.call("query.run", query="*")
        method, params = ("batch.apply", {"ops": ops}) if len(ops) > 1 else ops[0].values()
        self.request = method, {**params, "once": once} if once else params
        reply = self.reply = driver.attempt(*self.request)
        if self.refusal:
            assert "error" in reply and driver.call("query.run", query="*") == before, (ops, reply)
            error = reply["error"]["data"]
            assert len(ops) == 1 or error["path"].startswith(f"ops[{len(ops) - 1}]"), (ops, reply)
            seen["failed transactions"] += len(ops) > 1
            return []
        assert "result" in reply, (ops, reply)
        results = list(zip(self.writes, reply["result"].get("results", [reply["result"]]), strict=True))
        for write, result in results:
            write.effect(self.world, result)
        return [result["entity"] for write, result in results if write.method == "entity.spawn"]
