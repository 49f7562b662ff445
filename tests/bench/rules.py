"""What procedures, timers and rules of sight cost."""

import contextlib
import hashlib
import selectors
import tempfile
import time

from stage import COMPACT, Stage, best_ns, chance, compare, pass_frame, scatter
from wire import Client, request
from writing import COUNT, pipelined_ns, redis_ns

BANK = """worldd.procedure("transfer", { payer = "entity", payee = "entity", amount = "i32" }, function(args)
  local payer, payee = get(args.payer, "Gold"), get(args.payee, "Gold")
  if payer.value < args.amount then worldd.refuse("not enough gold") end
  payer.value, payee.value = payer.value - args.amount, payee.value + args.amount
end)"""
REDIS_BANK = """if tonumber(redis.call("GET", KEYS[1])) < tonumber(ARGV[1]) then return -1 end
redis.call("DECRBY", KEYS[1], ARGV[1]) return redis.call("INCRBY", KEYS[2], ARGV[1])"""
CONNECTIONS, IN_FLIGHT, SECONDS = 50, 100, 5


def replies_per_second(stage, messages):
    """Each connection sends its next hundred when its last are answered."""
    batches = iter([b"".join(messages[start:start + IN_FLIGHT]) for start in range(0, len(messages), IN_FLIGHT)] * 100)
    with selectors.DefaultSelector() as selector:
        for _ in range(CONNECTIONS):
            selector.register(stage.connect().send(next(batches)).socket, selectors.EVENT_READ, [0])
        start, done = time.perf_counter(), 0
        while time.perf_counter() - start < SECONDS:
            for key, _ in selector.select():
                replies = key.fileobj.recv(1 << 16)
                assert replies and b"error" not in replies
                key.data[0] += replies.count(b"\n")
                if key.data[0] == IN_FLIGHT:
                    key.data[0], done = 0, done + IN_FLIGHT
                    key.fileobj.sendall(next(batches))
        return done / (time.perf_counter() - start)


def transfers():
    pairs = [chance.sample(range(1, COUNT + 1), 2) for _ in range(COUNT)]

    def calls(keys=False):
        return [request("procedure.call", name="transfer", args={"payer": payer, "payee": payee, "amount": 5},
                        **({"once": f"{chance.getrandbits(128):x}"} if keys else {})) for payer, payee in pairs]

    with tempfile.TemporaryDirectory() as folder:
        with Stage("--data", f"{folder}/store") as stage:
            stage.world.call("component.define", name="Gold", type="i32")
            stage.world.call("batch.spawn", count=COUNT, components={"Gold": 10 ** 7})
            stage.world.call("system.load", name="bank", source=BANK)
            ours = pipelined_ns(stage.pid, stage.connect(), calls(), b"result")
            keyed = min(pipelined_ns(stage.pid, stage.connect(), calls(keys=True), b"result", rounds=1)
                        for _ in range(3))
            rate = replies_per_second(stage, calls())
        redis = redis_ns([("EVALSHA", hashlib.sha1(REDIS_BANK.encode()).hexdigest(), 2, *pair, 5) for pair in pairs],
                         [("INCRBY", account, 10 ** 7) for account in range(1, COUNT + 1)] +
                         [("EVAL", REDIS_BANK, 2, 1, 2, 0)],
                         flags=["--dir", folder, "--appendonly", "yes", "--appendfsync", "always"])
    compare("a stored transfer", ours, "ns", "Redis's Lua", redis, 0.3)
    print(f"  with a once key: {keyed:,.0f} ns\n  from {CONNECTIONS} connections: {rate:,.0f} a second")


def timers():
    def tick_ns(count):
        with tempfile.TemporaryDirectory() as folder, Stage("--data", folder) as stage:
            for _ in range(count // 20000):
                stage.world.call("system.load", name="later",
                                 source='for i = 1, 10000 do worldd.after(1e6 + i, "due") end')
                stage.world.call("batch.spawn", count=10000, ttl=1e6)
            stage.world.call("system.load", name="later", source="")
            stage.world.step(100)
            return best_ns(stage.pid, lambda: stage.world.step(10000)) / 10000

    compare("a tick with 1,000,000 timers and ttls waiting", tick_ns(1000000), "ns", "with none", tick_ns(0), 1.2)


def teams():
    """In a world of 20,000 that all move, each of 500 players sees about 150."""
    def tick_ns(team_size=0, **rights):
        with Stage() as stage:
            stage.world.call("component.define", name="Team", type="u16")
            entities = stage.fill(20000)
            stage.world.call("batch.set", entities=entities[:10 * team_size],
                             columns={"Team": list(range(10)) * team_size})
            for player in entities[:500]:
                token = stage.world.call("auth.issue", entity=player, read=["Position"], **rights)["token"]
                stage.viewers.append(stage.enter_context(contextlib.closing(Client(stage.daemon.port, token))))
                stage.viewers[-1].call("stream.subscribe", query="Position", **COMPACT)
                pass_frame(stage.viewers[-1])
            places, sizes = scatter(20000), []

            def move():
                for column in places.values():
                    column[:] = [round(at + chance.choice([-1.5, 1.5]), 2) for at in column]
                stage.move(entities, places)

            move()
            stage.tick()
            return best_ns(stage.pid, lambda: sizes.extend(stage.tick()), before=move), sum(sizes) / len(sizes)

    scope, size = tick_ns(scope={"component": "Position", "around": "$self", "radius": 50})
    print(f"500 players with a scope: {scope / 1e3:,.0f} µs a tick, frames of {size:,.0f} B")
    cost, size = tick_ns(150, sees="Team == $self.Team")
    compare(f"in ten teams, with frames of {size:,.0f} B", cost / 1e3, "µs a tick", "with a scope", scope / 1e3, 1.25)
    cost, size = tick_ns(50, sees="Team == $self.Team | within(Position, $self, 40)")
    print(f"who see a team of 50 and what is near, with frames of {size:,.0f} B: {cost / 1e3:,.0f} µs a tick, "
          f"ratio {cost / scope:.2f}")
