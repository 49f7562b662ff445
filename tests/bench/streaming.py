"""What frames cost."""

import json
import os
import subprocess
import threading
import time

from stage import ROUNDS, Stage, best_ns, chance, compare, scatter


def colyseus(**scene):
    return float(subprocess.check_output(["node", "clients/js/bench/encode.js"],
                                         input=json.dumps(scene).encode()))


def dense_tick_ns(count):
    with Stage() as stage:
        stage.fill(count)
        stage.view()
        return best_ns(stage.pid, lambda: (stage.move_all(), stage.tick()))


def sparse_tick_ns(count):
    with Stage() as stage:
        entities = stage.fill(count)
        stage.view()

        def ticks():
            for _ in range(100):
                stage.move(chance.sample(entities, 100))
                stage.tick()

        return best_ns(stage.pid, ticks) / 100


def fanout_tick_ns(count):
    """With the size of its frames."""
    with Stage() as stage:
        entities, sizes = stage.fill(20), []
        for _ in range(count):
            stage.view()

        def ticks():
            for _ in range(10):
                stage.move(entities)
                sizes[:] = stage.tick()

        return best_ns(stage.pid, ticks) / 10, sizes[0]


def frame():
    compare("change 100,000 and send the frame", dense_tick_ns(100000) / 1e5, "ns an entity",
            "Colyseus", colyseus(path=[scatter(100000)] * (ROUNDS + 1)) / 1e5, 0.1)


def sparse():
    compare("100 changes among 1,000,000", sparse_tick_ns(1000000) / 1e3, "µs a tick",
            "among 10,000", sparse_tick_ns(10000) / 1e3, 2)


def bare_write_ns(count, size):
    return float(subprocess.check_output([f"{os.environ['BUILD']}/tests/bare-writes", str(count), str(size)]))


def fanout():
    cost, size = fanout_tick_ns(1000)
    compare("1,000 subscribers of one query", cost / 1000, "ns each", "a bare write", bare_write_ns(1000, size), 1.5)


def regions():
    path = [scatter(20000)]
    for _ in range(ROUNDS):
        path.append({axis: [round(at + chance.choice([-1.5, -0.5, 0.5, 1.5]), 2) for at in column]
                     for axis, column in path[-1].items()})
    balls = [{"center": [chance.randrange(1000), chance.randrange(1000)], "radius": 50} for _ in range(200)]
    with Stage() as stage:
        entities, steps = stage.fill(20000), iter(path)
        stage.move(entities, next(steps))
        for ball in balls:
            stage.view({"select": ["Position"], "within": {"component": "Position", **ball}})
        cost = best_ns(stage.pid, stage.tick, before=lambda: stage.move(entities, next(steps)))
        stage.move(entities, path[-2])
        size = sum(stage.tick()) // len(balls)
    compare("200 regions over 20,000 that move", cost / 1e3, "µs a tick",
            "Colyseus's views", colyseus(path=path, balls=balls) / 1e3, 0.05)
    print(f"  bare writes of those frames, of {size:,} B: {bare_write_ns(200, size) / 5:,.1f} µs")


def stall():
    def attempt():
        viewer = threading.Thread(target=stage.view)
        start, waits = time.perf_counter(), []
        viewer.start()
        while viewer.is_alive():
            asked = time.perf_counter()
            stage.world.call("server.ping")
            waits.append(time.perf_counter() - asked)
            time.sleep(0.0005)
        return max(waits) * 1000, (time.perf_counter() - start) * 1000

    with Stage() as stage:
        stage.fill(1000000)
        wait, whole = min(attempt() for _ in range(3))
    compare("the longest wait behind a snapshot of 1,000,000", wait, "ms", "the snapshot", whole, 0.1)


def growth():
    from matplotlib.figure import Figure

    sizes, crowds = [1000, 10000, 100000, 1000000], [1, 10, 100, 1000, 5000]
    figure = Figure((9, 3.4), layout="constrained")
    left, right = figure.subplots(1, 2, sharey=True)
    for axes, label, counts, measure in [
            (left, "all change", sizes, dense_tick_ns), (left, "100 change", sizes, sparse_tick_ns),
            (right, "20 change", crowds, lambda count: fanout_tick_ns(count)[0])]:
        costs = [measure(count) / 1e6 for count in counts]
        axes.loglog(counts, costs, "o-", label=label)
        axes.grid(True, alpha=0.3)
        axes.legend()
        print(f"{label}, by {'entities' if axes is left else 'subscribers'}: " +
              ", ".join(f"{count:,}: {cost:.3f} ms" for count, cost in zip(counts, costs)))
    left.set(xlabel="entities, with one subscriber", ylabel="CPU ms a tick")
    right.set(xlabel="subscribers of one query")
    figure.savefig(f"{os.environ['BUILD']}/growth.png")
