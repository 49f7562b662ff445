"""Ten minutes of spawning, despawning, reconnecting and looking at a short past. Memory and disk must level off."""

import collections
import contextlib
import pathlib
import tempfile
import time

from stage import Stage, chance
from wire import Client, Mirror

MINUTES, RETAIN = 10, 20


def random_query():
    x, y = chance.randrange(1000), chance.randrange(1000)
    return chance.choice(["*", f"Position, Position.x < {x // 10}", "Position, ChildOf -> (Position)",
                          f"Position, within(Position, {x}, {y}, 100)"])


def churn(stage, generations, mirrors):
    born = stage.fill(100)
    stage.world.call("batch.set", entities=born[1:20], components={"ChildOf": born[0]})
    generations.append(born)
    if len(generations) > 50:
        stage.world.call("batch.despawn", entities=generations.popleft()[::-1])
    stage.move(chance.choice(generations))
    stage.world.call("event.emit", name="beat")
    stage.world.step()
    for mirror in mirrors:
        mirror.drain()
        mirror.events.clear()
    mirror = mirrors.popleft()
    assert mirror.rows == stage.world.rows(mirror.params["query"])
    mirror.client.close()
    client = Client(stage.daemon.port)
    if chance.random() < 0.1:
        mirror = Mirror(client, random_query(), events=["beat"])
    else:
        mirror.subscribe(client)
    mirrors.append(mirror)
    time.sleep(0.02)


def look_back(stage, player, entity):
    tick = max(1, stage.world.step(0) - chance.randrange(RETAIN * 30))
    stage.world.call("query.count", query=random_query(), at=tick)
    stage.world.call("entity.history", entity=entity, since=tick)
    player.client.call("stream.seek", stream=player.stream, at=tick, speed=chance.choice([0, 1, 100]))
    stage.world.call("world.create", world="fork", fork={"world": "main", "at": tick})
    stage.world.call("world.drop", world="fork")


def mebibytes(folder):
    with contextlib.suppress(FileNotFoundError):
        return sum(file.stat().st_size for file in pathlib.Path(folder).rglob("*")) / 2 ** 20
    return 0


with tempfile.TemporaryDirectory() as folder, Stage("--data", folder, "--retain", RETAIN) as stage:
    generations, sizes, disk_sizes = collections.deque(), [], []
    player = Mirror(stage.connect(), "Position, Position.x < 50")
    mirrors = collections.deque(Mirror(stage.connect(), random_query()) for _ in range(8))
    for minute in range(1, MINUTES + 1):
        end = time.monotonic() + 60
        disk_sizes.append(0)
        while time.monotonic() < end:
            churn(stage, generations, mirrors)
            player.drain()
            if chance.random() < 0.05:
                look_back(stage, player, chance.choice(chance.choice(generations)))
                disk_sizes[-1] = max(disk_sizes[-1], mebibytes(folder))
        sizes.append(stage.daemon.resident_bytes() / 2 ** 20)
        print(f"minute {minute}, tick {stage.world.step(0)}: {sizes[-1]:.1f} MiB, and {disk_sizes[-1]:.1f} on disk",
              flush=True)
    assert all(max(each[-3:]) < 1.1 * max(each[:-3]) for each in (sizes, disk_sizes)), "it is still growing"
