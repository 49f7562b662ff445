"""A hundred ordinary players, beside five that do the worst they can."""

import contextlib
import multiprocessing
import selectors
import time

from stage import COMPACT, Stage, chance, cpu_ns
from wire import Client, request

SECONDS, RATE, ORDINARY, GREEDY = 5, 30, 100, 5
DRIFT = """local moving = query "mut Position, Velocity"
function tick(dt, tick) for _, at in moving:each() do at.x = at.x + tick % 2 * 2 - 1 end end"""
NEVER = ", ".join(["Position.x > -1"] * 240)


def subscriptions(query, **options):
    return [request("stream.subscribe", query=query(number), **options) for number in range(16)]


def slots(slot, number):
    return {f"slot{index}": slot for index in range(250 - number)}


# What each sends once, what it then sends again and again, and whether it reads.
GREED = {
    "nothing": ([], [], True),
    "wide streams": (subscriptions(lambda number: {"select": slots({"read": "Position"}, number)}), [], True),
    "the same unread": (subscriptions(lambda number: {"select": slots({"read": "Position"}, number)}), [], False),
    "cross joins": (subscriptions(lambda number: {"select": slots({"cross": {}}, number + 1),
                                                  "where": [["Position.x", "<", -1]]}), [], True),
    "nested joins": ([], [request("query.count", query=f"ChildOf -> (ChildOf <- ({NEVER}, Position.y < 0))")], True),
    "joins to the hidden": ([], [request("query.count", query={"select": slots(
        {"join": "ChildOf", "reverse": True, "query": "Position.y < 0", "optional": True}, 0)})], True),
    "new streams": ([], [message for number in range(1, 200) for message in (
        request("stream.subscribe", query=f"Position, within(Position, 500, 500, {1.1 ** number})"),
        request("stream.unsubscribe", stream=number))], True),
    "junk": ([], [b"[" + b"1," * 32000 + b"1]\n"], True),
}


def be_greedy(port, token, first, again, reads):
    link, until = Client(port, token).socket, time.monotonic() + SECONDS + 2
    link.sendall(b"".join(first))
    link.setblocking(False)
    unsent, ready = b"", selectors.DefaultSelector()
    if not reads:
        return time.sleep(SECONDS + 2)
    ready.register(link, selectors.EVENT_READ | (selectors.EVENT_WRITE if again else 0))
    while time.monotonic() < until:
        for _, events in ready.select(0.1):
            with contextlib.suppress(BlockingIOError):
                if events & selectors.EVENT_READ:
                    link.recv(1 << 20)
                if events & selectors.EVENT_WRITE:
                    unsent = unsent or b"".join(again)
                    unsent = unsent[link.send(unsent):]


def watch(players):
    """When each player got each frame."""
    ready, arrivals = selectors.DefaultSelector(), [[] for _ in players]
    for player, times in zip(players, arrivals):
        ready.register(player.socket, selectors.EVENT_READ, times)
    start = time.monotonic() + 1
    while time.monotonic() < start + SECONDS:
        for key, _ in ready.select(0.1):
            count, now = key.fileobj.recv(1 << 20).count(b'"cursor"'), time.monotonic()
            key.data.extend([now] * count if now > start else [])
    return arrivals


def play(first, again, reads):
    with Stage() as stage:
        world = stage.world
        stage.fill(10000, Velocity={})
        stage.fill(90000)
        hub = world.spawn(Position={"x": 500, "y": 500})
        world.call("batch.set", query="Position, Velocity", components={"ChildOf": hub})
        world.call("system.load", name="drift", source=DRIFT)

        def token(x, y):
            me = world.spawn(Position={"x": x, "y": y})
            return world.call("auth.issue", entity=me, read=["Position", "ChildOf"],
                              scope={"component": "Position", "around": me, "radius": 50})["token"]

        players = [stage.connect() for _ in range(ORDINARY)]
        for player in players:
            player.call("auth.login", token=token(chance.uniform(50, 950), chance.uniform(50, 950)))
            player.call("stream.subscribe", query="Position", **COMPACT)
        world.call("world.configure", rate=RATE)
        greedy = [multiprocessing.Process(target=be_greedy, args=(stage.daemon.port, token(500, 500), first, again,
                                                                  reads)) for _ in range(GREEDY)]
        start_ns, bytes_before = cpu_ns(stage.pid), stage.daemon.resident_bytes()
        for process in greedy:
            process.start()
        arrivals = watch(players)
        figures = {"frames a second": min(map(len, arrivals)) / SECONDS,
                   "longest gap, ms": max(b - a for times in arrivals for a, b in zip(times, times[1:])) * 1e3,
                   "CPU, %": (cpu_ns(stage.pid) - start_ns) / 1e7 / (SECONDS + 1),
                   "more memory, MiB": (stage.daemon.resident_bytes() - bytes_before) / 2 ** 20}
        for process in greedy:
            process.join()
    return figures


def shares():
    for name, greed in GREED.items():
        figures = play(*greed)
        print(f"beside five players that ask for {name}: "
              + "; ".join(f"{what} {figure:.1f}" for what, figure in figures.items())
              + ("" if figures["frames a second"] >= RATE - 0.5 else " MISSED"))
