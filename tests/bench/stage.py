"""What the measures share: a daemon full of points, and the CPU clock of a process."""

import contextlib
import random
import time

from wire import Client, Daemon

ROUNDS = 7
COMPACT = {"format": "columns", "decimals": 2}
chance = random.Random(1)


def cpu_ns(pid):
    return time.clock_gettime_ns(~pid << 3 | 2)  # The id that clock_getcpuclockid gives on Linux.


def best_ns(pid, work, before=lambda: None, rounds=ROUNDS):
    costs = []
    for _ in range(rounds):
        before()
        start = cpu_ns(pid)
        work()
        costs.append(cpu_ns(pid) - start)
    return min(costs)


def compare(what, ours, unit, peer, theirs, target):
    print(f"{what}: {ours:,.1f} {unit}; {peer} {theirs:,.1f}; ratio {ours / theirs:.2f}, "
          f"target {target}{'' if ours <= target * theirs else ' MISSED'}")


def scatter(count):
    return {axis: [chance.randrange(100000) / 100 for _ in range(count)] for axis in "xyz"}


def pass_frame(client):
    """Reads a frame without parsing it, and returns its size."""
    size = 0
    for line in client.lines:
        size += len(line)
        if b'"cursor"' in line[-64:]:
            return size
    raise ConnectionError


class Stage(contextlib.ExitStack):
    def __init__(self, *flags):
        super().__init__()
        self.daemon = self.start(*flags)
        self.pid, self.world, self.viewers = self.daemon.pid, self.connect(), []
        for name in "Position", "Velocity":
            self.world.call("component.define", name=name, fields=dict.fromkeys("xyz", "f32"))

    def start(self, *flags):
        return self.enter_context(contextlib.closing(Daemon(*flags)))

    def connect(self, daemon=None):
        return self.enter_context(contextlib.closing(Client((daemon or self.daemon).port)))

    def fill(self, count, **components):
        batch = min(count, 10000)
        points = {"Position": scatter(batch)}
        return [entity for _ in range(count // batch) for entity in self.world.call(
            "batch.spawn", count=batch, columns=points, components=components)["entities"]]

    def view(self, query="Position", daemon=None):
        self.viewers.append(self.connect(daemon))
        self.viewers[-1].call("stream.subscribe", query=query, **COMPACT)
        pass_frame(self.viewers[-1])

    def move(self, entities, points=None):
        self.world.call("batch.set", entities=entities, columns={"Position": points or scatter(len(entities))})

    def move_all(self):
        self.world.call("batch.set", query="Position", components={"Position": {"z": chance.uniform(100, 999)}})

    def tick(self):
        """Returns the size of each viewer's frame."""
        self.world.step()
        return [pass_frame(viewer) for viewer in self.viewers]
