"""Worlds side by side."""

import time

from stage import Stage, compare, cpu_ns
from wire import request

SPIN = "function tick() local sum = 0 for step = 1, %d do sum = sum + step %% 7 end end"


def add_busy_world(stage, name, steps, rate):
    stage.world.call("world.create", world=name, rate=rate)
    stage.world.call("system.load", world=name, name="spin", source=SPIN % steps)


def neighbour():
    with Stage() as stage:
        entity, waits = stage.fill(100)[0], []
        add_busy_world(stage, "busy", 8000000, 30)
        for _ in range(1000):
            asked = time.perf_counter()
            stage.world.get(entity)
            waits.append(time.perf_counter() - asked)
            time.sleep(0.002)
        tick_ms = stage.world.call("world.info", world="busy")["tick_ms"]
    compare("a read beside a busy world, 99th percentile", sorted(waits)[989] * 1e6, "µs",
            "that world's tick", tick_ms * 1e3, 0.05)


def cores():
    def attempt():
        start, start_cpu_ns = time.perf_counter(), cpu_ns(stage.pid)
        for name, client in clients.items():
            client.send(request("world.step", world=name, count=20))
        assert all("result" in client.reply() for client in clients.values())
        return (time.perf_counter() - start) * 1e3, (cpu_ns(stage.pid) - start_cpu_ns) / 1e6

    with Stage("--threads", 2) as stage:
        clients = {f"busy{number}": stage.connect() for number in range(8)}
        for name in clients:
            add_busy_world(stage, name, 500000, 0)
        clock_ms, cpu_ms = min(attempt() for _ in range(5))
    compare("eight busy worlds on two workers", clock_ms, "ms by the clock", "CPU time", cpu_ms, 0.6)
