"""What the past costs to keep, to ask and to play."""

import collections
import contextlib
import gzip
import math
import os
import pathlib
import tempfile
import threading
import time

from stage import Stage, best_ns, chance, compare, pass_frame

DRIFT = 'local q = query "mut Position" function tick(dt) for _, p in q:each() do p.x = p.x + p.z * dt end end'
Frames = list[dict[str, tuple[float, float]]]


def recorded_crowd(path: str) -> Frames:
    frames = collections.defaultdict(dict)
    for line in pathlib.Path(path).read_text().splitlines():
        frame, person, x, y = map(float, line.split())
        frames[frame][f"person {person:.0f}"] = x, y
    return [frames[frame] for frame in sorted(frames)]


def made_up_crowd() -> Frames:
    frames: Frames = [{} for _ in range(540)]
    for person in range(430):
        x, y, heading = chance.uniform(0, 15), chance.uniform(0, 15), chance.uniform(0, math.tau)
        for frame in frames[(start := chance.randrange(540)):start + chance.randrange(20, 65)]:
            heading += chance.gauss(0, 0.2)
            x, y = frame[f"person {person}"] = x + 0.35 * math.cos(heading), y + 0.35 * math.sin(heading)
    return frames


def size() -> None:
    path = os.environ.get("CROWD")
    frames, lines, before = recorded_crowd(path) if path else made_up_crowd(), [], set()
    with tempfile.TemporaryDirectory() as folder:
        with Stage("--data", folder, "--retain", 3600) as stage:
            stage.world.call("component.define", name="Place", fields={"x": "f32", "y": "f32"})
            viewer = stage.connect()
            viewer.call("stream.subscribe", query="Name, Place")
            pass_frame(viewer)
            for frame in frames:
                stage.world.call("batch.despawn", entities=list(before - frame.keys()))
                stage.world.call("batch.set", entities=list(before := frame.keys()), create=True,
                                 columns={"Place": dict(zip("xy", zip(*frame.values())))})
                stage.world.step()
                lines.append(viewer.lines.readline())
        ours, changes = sum(file.stat().st_size
                            for file in pathlib.Path(folder, "past").iterdir()), sum(map(len, frames))
    compare(f"the past of {'the recorded' if path else 'a made-up'} crowd", ours / changes, "B a change",
            "its gzipped frames", len(gzip.compress(b"".join(lines))) / changes, 0.6)


@contextlib.contextmanager
def drifting(count: int, ticks: int, retain: float = 1e6):
    with tempfile.TemporaryDirectory() as folder, Stage("--data", folder, "--retain", retain) as stage:
        stage.fill(count)
        stage.world.call("system.load", name="drift", source=DRIFT)
        stage.world.step(ticks)
        yield stage


def keeping() -> None:
    with drifting(10000, 1) as kept, drifting(10000, 1, retain=0) as plain:
        costs = [[best_ns(stage.pid, lambda: stage.world.step(200), rounds=1) / 200 / 10000 for stage in (kept, plain)]
                 for _ in range(7)]
    ours, theirs = map(min, zip(*costs))
    compare("a tick that moves 10,000 entities in Lua, kept", ours, "ns an entity", "not kept", theirs, 1.4)


def seek() -> None:
    def cost_us(ticks: int) -> float:
        with drifting(1000, ticks) as stage:
            return best_ns(stage.pid, lambda: [stage.world.call(
                "query.count", query="Position.x < 500", at=chance.randint(1, ticks)) for _ in range(20)]) / 20e3

    compare("asking any of 30,000 ticks of 1,000 entities", cost_us(30000), "µs", "any of 3,000", cost_us(3000), 2)


def track() -> None:
    def cost_us(count: int) -> float:
        with drifting(count, 600) as stage:
            return best_ns(stage.pid, lambda: stage.world.call(
                "entity.history", entity=chance.randint(1, count), components=["Position"])) / 1e3

    compare("one entity's 600 ticks among 50,000", cost_us(50000), "µs", "among 2,000", cost_us(2000), 3)


def playing() -> None:
    def cost_us(count: int) -> float:
        with Stage("--retain", 1e6) as stage:
            movers = stage.fill(count)[:100]
            for _ in range(1400):
                stage.move(movers)
                stage.world.step()
            viewer = stage.connect()
            viewer.call("stream.subscribe", query="Position", at=1, speed=1e6, lossless=True, window=200)
            pass_frame(viewer)
            cursors = []

            def play() -> None:
                viewer.send(b"".join(cursors))
                lines = [viewer.lines.readline() for _ in range(199)]
                cursors[:] = [b'{"jsonrpc":"2.0","method":"stream.ack","params":{"stream":1,%s\n'
                              % lines[-1][lines[-1].rindex(b'"cursor"'):-1]]

            play()
            return best_ns(stage.pid, play, rounds=5) / 199e3

    compare("playing a tick with 100 changes among 200,000", cost_us(200000), "µs", "among 2,000", cost_us(2000), 2)


def stall() -> None:
    """The longest tick interval of a small world, with one worker, while a large one's past is asked about."""
    with tempfile.TemporaryDirectory() as folder, Stage("--data", folder, "--retain", 1e6, "--threads", 1) as stage:
        stage.fill(500000)
        for _ in range(30):
            stage.move_all()
            stage.world.step()
        stage.world.call("world.create", world="small", rate=100)
        stage.world.call("system.load", world="small", name="beat", source='function tick() emit "beat" end')
        viewer, took = stage.connect(), []

        def ask() -> None:
            for tick in range(30, 20, -1):
                start = time.perf_counter()
                stage.world.call("query.count", query="Position.x < 500", at=tick)
                took.append(time.perf_counter() - start)

        viewer.call("stream.subscribe", world="small", events=["beat"])
        asking, times = threading.Thread(target=ask), []
        asking.start()
        while asking.is_alive():
            viewer.lines.readline()
            times.append(time.perf_counter())
    print(f"seeks among 500,000 moving entities: at most {max(took) * 1e3:.0f} ms; a 100 Hz world's longest tick "
          f"interval meanwhile: {max(later - earlier for earlier, later in zip(times, times[1:])) * 1e3:.0f} ms")


def past() -> None:
    for measure in size, keeping, seek, track, playing, stall:
        measure()
