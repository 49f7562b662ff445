"""What replicas cost the writer, and their clients."""

import os
import pathlib
import statistics
import tempfile
import time

from nats import Nats
from stage import Stage, best_ns, chance, pass_frame
from wire import eventually


def median_ms(work):
    times = []
    for _ in range(200):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return statistics.median(times) * 1000


def pin(pid, cores):
    for thread in os.listdir(f"/proc/{pid}/task"):
        os.sched_setaffinity(int(thread), cores)


def measure(url, writers_core):
    with Stage("--publish", url) as stage:
        pin(stage.pid, {writers_core})
        entities = stage.fill(10000)

        def add_replica():
            replica = stage.start("--replica-of", url)
            eventually(lambda: replica.http("/healthz")[0] == 200)
            stage.view(daemon=replica)
            return replica

        def change():
            stage.move(chance.sample(entities, 100))
            stage.tick()

        stage.view()
        direct = median_ms(change)
        stage.viewers.pop().close()
        forwarding = stage.connect(add_replica())
        print(f"from a write of 100 to its frame: {direct:.2f} ms at the writer, "
              f"{median_ms(change):.2f} at a replica")
        print(f"a write and its reply: {median_ms(lambda: stage.world.set(1, Velocity={})):.2f} ms at the "
              f"writer, {median_ms(lambda: forwarding.set(1, Velocity={})):.2f} through a replica")

        def ticks():
            for _ in range(20):
                time.sleep(-time.monotonic() % (1 / 30))  # The same pace, however many there are.
                stage.move_all()
                stage.world.step()
                for viewer in stage.viewers:
                    pass_frame(viewer)

        for count in 1, 2, 4, 8:
            while len(stage.viewers) < count:
                add_replica()
            print(f"the writer's CPU while 10,000 change, with {count} replicas: "
                  f"{best_ns(stage.pid, ticks, rounds=4) / 20e3:,.0f} µs a tick")


def replicas():
    """The writer has a core to itself, as it would have a machine, or the rest would empty its caches."""
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, cores - {min(cores)} or cores)
    with tempfile.TemporaryDirectory() as folder:
        nats = Nats(pathlib.Path(folder))
        try:
            measure(nats.url, min(cores))
        finally:
            nats.kill()
            os.sched_setaffinity(0, cores)
