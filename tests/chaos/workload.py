"""The clients: on each node, workers that write and mirrors that watch."""

import collections
import contextlib
import random
import threading
import time
import traceback

from deployment import RECOVERY_S, until
from history import now
from link import hang_up
from wire import Mirror, Refused, request

BANKS = "bank0", "bank1", "bank2"
WORLDS = "main", *BANKS
ACCOUNTS, GOLD = "abcde", 100
WEIGHTS = {"transfer": 45, "send": 20, "spawn": 20, "despawn": 12, "open": 3, "drop": 2}
GIVE_UP_S = 6  # So a call to a paused node is sometimes awaited, and sometimes sent to another too.


def take(queue):
    with contextlib.suppress(IndexError):
        return queue.popleft()


class Actor(threading.Thread):
    """Keeps a connection to one node, and makes another when it must."""

    def __init__(self, workload, node):
        super().__init__(daemon=True)
        self.workload, self.history, self.node, self.client = workload, workload.history, node, None

    def run(self):
        while not self.workload.is_over:
            self.client = None
            try:
                self.client = self.node.connect(self.timeout_s)
                self.act()
            except TimeoutError:
                self.history.counts["timeouts"] += 1
            except (OSError, Refused) as error:
                if self.client and self.client.daemon is self.node.daemon and not self.workload.is_over:
                    self.history.report("cut off", f"{self}, though the node was running: {error}")
            except Exception:
                self.history.report("bad answer", f"{self}: {traceback.format_exc()}")
            if self.client:
                self.client.close()
            time.sleep(0.1)


class Watcher(Actor, Mirror):
    timeout_s = None

    def __init__(self, workload, node, world):
        Actor.__init__(self, workload, node)
        self.world, self.params = world, {"query": "*", "world": world}
        self.rows, self.events, self.resets, self.cursor = {}, [], 0, None

    def __str__(self):
        return f"the mirror of {self.world} at {self.node.name}"

    def act(self):
        try:
            frame = self.subscribe(self.client)
        except Refused as error:
            if error.kind == "Unavailable":
                return
            raise
        while not self.workload.is_over:
            for row in frame.get("added", []) + frame.get("changed", []):
                self.history.see_id(self.world, row["entity"], self.rows[row["entity"]].get("Op"), str(self))
            frame = self.next()


class Worker(Actor):
    """Sends up to `depth` writes before it reads a reply."""

    timeout_s = GIVE_UP_S

    def __init__(self, workload, node, seed, depth, pause_s):
        super().__init__(workload, node)
        self.chance, self.depth, self.pause_s = random.Random(seed), depth, pause_s

    def __str__(self):
        return f"a worker at {self.node.name}"

    def invent(self):
        chance = self.chance
        kind = chance.choices(list(WEIGHTS), WEIGHTS.values())[0]
        undone = take(self.workload.undoable[kind]) if kind in self.workload.undoable else None
        if kind in self.workload.undoable and not undone:
            kind = "spawn"
        op = self.history.begin(kind, "main" if kind == "open" else chance.choice(BANKS))
        op.method, args = "procedure.call", {"op": op.number}
        op.params = {"name": kind, "args": args}
        if kind == "transfer":
            args.update(zip(("payer", "payee"), chance.sample(ACCOUNTS, 2)), amount=chance.randint(1, GOLD // 3))
        elif kind == "send":
            args.update(to=chance.choice([bank for bank in BANKS if bank != op.world]))
        elif kind == "spawn":
            op.method, op.params = "entity.spawn", {"components": {"Op": op.number}}
        elif kind == "despawn":
            op.method, op.params = "entity.despawn", {"entity": undone.result["entity"]}
            op.world, op.undoes = undone.world, undone.number
        elif kind == "drop":
            op.method, op.params, op.world, op.undoes = "world.drop", {}, undone.result["room"], undone.number
        if kind != "drop" and chance.random() < 0.8:
            op.params["once"] = f"op {op.number}"
        return op

    def act(self):
        while not self.workload.is_over:
            time.sleep(self.chance.uniform(0, 2 * self.pause_s))
            ops = [take(self.workload.retries) or self.workload.is_inventing and self.invent()
                   for _ in range(self.chance.randint(1, self.depth))]
            ops = [op for op in ops if op]
            try:
                self.perform(ops)
            finally:
                for op in ops:
                    self.workload.put_back(op)

    def perform(self, ops):
        reads = {op.number: op.kind != "drop" and self.chance.random() < 0.3 for op in ops}
        messages, turns = [], {}
        for op in ops:
            op.tries.append([now(), self.node.name])
            messages.append(request(op.method, op.number, world=op.world, **op.params))
            if reads[op.number]:
                messages.append(request("query.run", -op.number, world=op.world,
                                        query=f"Op == {op.undoes or op.number}"))
        self.client.send(b"".join(messages))
        for op in ops:
            self.conclude(op, self.reply(op.number))
            if reads[op.number]:
                self.check_read(op, self.reply(-op.number))
            if op.outcome == "done" and len(op.tries) == 1 and "turn" in op.result:
                if op.result["turn"] < turns.get(op.world, 0):
                    self.history.report("out of order", f"{op} overtook an earlier call of its connection")
                turns[op.world] = op.result["turn"]
        for op in ops:
            if op.kind == "open" and op.outcome == "done":
                self.client.send(request("query.run", -op.number, world=op.result["room"], query="*"))
                self.is_result(f"a read of the room of {op}", self.reply(-op.number))

    def reply(self, id):
        reply = self.client.reply()
        assert reply["id"] == id, reply
        return reply

    def is_result(self, what, reply, *expected):
        if "error" in reply and reply["error"]["data"]["kind"] not in ("Unavailable", *expected):
            self.history.report("bad answer", f"{what} at {self.node.name}: {reply['error']}")
        return "result" in reply

    def conclude(self, op, reply):
        op.tries[-1] += now(), reply.get("error", {}).get("message", "ok")
        # A node need not have heard yet of a room that was opened through another.
        refusals = {"transfer": ["Refused"], "drop": ["UnknownWorld"]}.get(op.kind, [])
        if self.is_result(op, reply, *refusals):
            op.outcome, op.result = "done", reply["result"].get("value", reply["result"])
            if not op.undoes:
                self.history.see_id(op.world, op.result["entity"], op.number, str(self))
        elif reply["error"]["data"]["kind"] != "Unavailable":
            op.params.pop("once", None)  # It has its answer, though an earlier try may yet succeed.
            op.outcome = "refused" if len(op.tries) == 1 and op.kind != "drop" else "unknown"

    def check_read(self, op, reply):
        if self.is_result(f"a read after {op}", reply) and op.outcome == "done":
            self.history.counts["reads"] += 1
            seen = [row["entity"] for row in reply["result"]["rows"]]
            if seen != ([] if op.undoes else [op.result["entity"]]):
                self.history.report("own write unseen", f"{self} was told {op.result} for {op}, and then read {seen}")


class Workload:
    """A write with `once` goes back into `retries` until it is answered, so any node may get the next try."""

    def __init__(self, nodes, history, seed, pause_s):
        self.nodes, self.history, self.is_inventing, self.is_over = nodes, history, True, False
        self.retries, self.undoable = collections.deque(), {"despawn": collections.deque(), "drop": collections.deque()}
        self.watchers = [Watcher(self, node, world) for node in nodes for world in WORLDS]
        self.workers = [Worker(self, node, f"{seed} {node.name} {index}", depth, pause_s * pace)
                        for node in nodes for index, (depth, pace) in enumerate([(1, 1), (1, 1), (24, 6)])]

    def start(self):
        def make(bank):
            try:
                return self.nodes[0].call("world.create", world=bank, template="bank", rate=10)
            except Refused as error:
                if error.kind != "WorldExists":  # From a try that got Unavailable.
                    raise
                return True

        for bank in BANKS:
            until(f"{bank} to be made", lambda: make(bank))
            for name in ACCOUNTS:
                until("an account", lambda: self.nodes[0].call(
                    "entity.spawn", world=bank, components={"Name": name, "Gold": GOLD}, once=name))
        for node in self.nodes:
            until(f"{node.name} to hear of the banks", lambda: len(node.call("world.list")["worlds"]) == len(WORLDS))
        for actor in self.watchers + self.workers:
            actor.start()

    def put_back(self, op):
        if op.outcome == "unknown" and "once" in op.params:
            self.retries.append(op)
        elif op.outcome == "done" and op.kind in ("spawn", "open"):
            self.undoable["despawn" if op.kind == "spawn" else "drop"].append(op)

    def wait_for_progress(self, after, count, kinds=()):
        """Until so many writes, and one of each kind, that began after that op are acknowledged."""
        def has_progressed():
            done = [op.kind for op in list(self.history.ops.values()) if op.number > after and op.outcome == "done"]
            return len(done) >= count and set(kinds) <= set(done)

        until(f"{count} writes by the workers", has_progressed)

    def finish(self):
        """Lets the workers begin nothing new, and see through what has a key."""
        self.is_inventing = False
        until("every write with a key to be answered", lambda: not any(
            op.outcome == "unknown" and "once" in (op.params or {}) for op in list(self.history.ops.values())))

    def close(self):
        self.is_over = True
        for actor in self.watchers + self.workers:
            if client := actor.client:
                hang_up(client.socket)
        for actor in self.watchers + self.workers:
            if actor.is_alive():
                actor.join(RECOVERY_S)
