"""Ten minutes of spawning, despawning and reconnecting. The daemon's memory must level off."""

import collections
import tempfile
import time

from stage import Stage, chance
from wire import Client, Mirror

MINUTES = 10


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


with tempfile.TemporaryDirectory() as folder, Stage("--data", folder) as stage:
    generations, sizes = collections.deque(), []
    mirrors = collections.deque(Mirror(stage.connect(), random_query()) for _ in range(8))
    for minute in range(1, MINUTES + 1):
        end = time.monotonic() + 60
        while time.monotonic() < end:
            churn(stage, generations, mirrors)
        sizes.append(stage.daemon.resident_bytes() / 2 ** 20)
        print(f"minute {minute}, tick {stage.world.step(0)}: {sizes[-1]:.1f} MiB", flush=True)
    assert max(sizes[-3:]) < 1.1 * max(sizes[:-3]), "it is still growing"
