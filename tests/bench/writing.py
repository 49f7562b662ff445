"""What writes, memory, storage and scripts cost."""

import contextlib
import statistics
import subprocess
import tempfile
import threading
import time

from nats import is_open
from stage import Stage, best_ns, chance, compare, scatter
from wire import Client, eventually, free_port, request

COUNT = 100000


def pipelined_ns(pid, client, messages, good, rounds=3):
    def work():
        sender = threading.Thread(target=client.send, args=[b"".join(messages)])
        sender.start()
        assert all(good in client.lines.readline() for _ in messages)
        sender.join()

    return best_ns(pid, work, rounds=rounds) / len(messages)


def redis_message(words):
    return b"*%d\r\n" % len(words) + "".join(f"${len(str(word))}\r\n{word}\r\n" for word in words).encode()


def redis_ns(commands, first=(), flags=()):
    port = free_port()
    with contextlib.ExitStack() as exits:
        redis = exits.enter_context(subprocess.Popen(
            ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", "", *flags],
            stdout=subprocess.DEVNULL,
            executable="redis-check-rdb"))  # The same program, from a package that starts no service.
        exits.callback(redis.kill)
        eventually(lambda: is_open(port))
        client = exits.enter_context(contextlib.closing(Client(port)))
        if first:
            pipelined_ns(redis.pid, client, list(map(redis_message, first)), b":")
        return pipelined_ns(redis.pid, client, list(map(redis_message, commands)), b":")


def writes():
    points = scatter(COUNT)
    with Stage() as stage:
        entities = stage.fill(COUNT)
        rows = list(zip(chance.sample(entities, COUNT), *points.values()))
        single = pipelined_ns(stage.pid, stage.world, [
            request("entity.set", entity=entity, components={"Position": dict(zip("xyz", point))})
            for entity, *point in rows], b"result")
        batched = best_ns(stage.pid, lambda: stage.move(entities, points)) / COUNT
    redis = redis_ns([("HSET", entity, "x", x, "y", y, "z", z) for entity, x, y, z in rows])
    compare("pipelined entity.set", single, "ns each", "Redis's HSET", redis, 1)
    compare("batch.set", batched, "ns an entity", "Redis's HSET", redis, 0.25)


def memory():
    with Stage() as stage:
        stage.view("Position, Velocity")
        before = stage.daemon.resident_bytes()
        for _ in range(100):
            stage.fill(10000, Velocity={})
            stage.tick()
        compare("1,000,000 with 24 B and a subscriber", (stage.daemon.resident_bytes() - before) / 1e6,
                "B each", "allowed", 68, 1)


def acknowledged_per_second(stage, count):
    clients = [stage.connect() for _ in range(count)]
    message = request("entity.set", entity=1, components={"Position": {}})
    start, done = time.perf_counter(), 0
    for client in clients:
        client.send(message)
    while time.perf_counter() - start < 3:
        for client in clients:
            assert b"result" in client.lines.readline()
            client.send(message)
        done += count
    return done / (time.perf_counter() - start)


def longest_delay_ms(*flags):
    """How much later than 1/30 s after the one before a tick's frame comes: the median and the worst."""
    with Stage(*flags) as stage:
        stage.fill(COUNT)
        stage.world.call("resource.set", name="Velocity", value={})
        clock = stage.connect()
        clock.call("stream.subscribe", resources=["Velocity"])
        clock.read()
        stage.world.call("world.configure", rate=30)
        times = []
        for _ in range(150):
            stage.world.send(request("batch.set", query="Position", components={"Position": {"z": 1}}) +
                             request("resource.set", name="Velocity", value={}))
            times.append((clock.read()["params"]["tick"], time.perf_counter()))
    offsets = [at - tick / 30 for tick, at in times]
    delays = [(offset - min(offsets)) * 1000 for offset in offsets]
    return f"median {statistics.median(delays):.1f} ms, worst {max(delays):.1f}"


def storage():
    with tempfile.TemporaryDirectory() as folder:
        with Stage("--data", f"{folder}/large") as stage:
            stage.fill(1000000, Velocity={})
            for count in 1, 100:
                print(f"acknowledged writes from {count}: {acknowledged_per_second(stage, count):,.0f} a second")
        start = time.perf_counter()
        with Stage("--data", f"{folder}/large") as stage:
            print(f"opening 1,000,000 entities: {time.perf_counter() - start:.2f} s, target 2")
        print(f"a tick's delay while 100,000 change in each: {longest_delay_ms('--data', folder)}; "
              f"without storage {longest_delay_ms()}")


def lua():
    body = " ".join(f"position.{axis} = position.{axis} + velocity.{axis} * dt" for axis in "xy")
    scripts = {
        "chunks": """local moving = query "mut Position, Velocity"
            function tick(dt) for entities, position, velocity in moving:chunks() do
              local x, y, vx, vy = position.x, position.y, velocity.x, velocity.y
              for i = 1, #entities do x[i] = x[i] + vx[i] * dt y[i] = y[i] + vy[i] * dt end
            end end""",
        "references": f"""local moving = query "mut Position, Velocity"
            function tick(dt) for _, position, velocity in moving:each() do {body} end end""",
        "tables": f"""local all = {{}}
            for i = 1, {COUNT} do
              all[i] = {{ position = {{ x = 0.0, y = 0.0, z = 0.0 }}, velocity = {{ x = 1.0, y = 1.0, z = 1.0 }} }}
            end
            function tick(dt) for _, each in ipairs(all) do
              local position, velocity = each.position, each.velocity {body}
            end end"""}
    with Stage() as stage:
        stage.fill(COUNT, Velocity={"x": 1, "y": 1})
        for name, source in scripts.items():
            stage.world.call("system.load", name=name, source=source)
        rounds = [[system["last_ms"] for system in stage.world.call("system.list")["systems"]]
                  for _ in range(20) if stage.world.step()]
    chunks, references, plain = (min(times) * 1e6 / COUNT for times in zip(*rounds))
    compare("a Lua system that moves 100,000 by chunks", chunks, "ns an entity", "plain tables", plain, 1.7)
    print(f"by references: {references:.0f} ns an entity, {references / plain:.1f} times plain tables")
