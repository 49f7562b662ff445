"""What a cluster costs, and how soon it gets over the loss of a node."""

import contextlib
import pathlib
import signal
import statistics
import tempfile
import time

from link import Link
from nats import CURRENT, DURABLE, Nats, NatsCluster, require_current
from stage import Stage, cpu_ns, scatter
from wire import Client, Daemon, eventually, persist, request

WRITE = {"entity": "point", "create": True, "components": {}}
COUNTER = 'define { name = "N", type = "u32" } local n = resource "N" function tick() n.value = n.value + 1 end'


class Cluster(contextlib.ExitStack):
    """NATS, and nodes by name."""

    def __init__(self, servers=3, nodes=3, has_links=False):
        super().__init__()
        require_current()
        self.folder = pathlib.Path(self.enter_context(tempfile.TemporaryDirectory()))
        (self.folder / "counter.lua").write_text(COUNTER)
        if servers == 3:
            self.servers = self.enter_context(NatsCluster(self.folder, is_direct=True)).servers
        else:
            self.servers = [Nats(self.folder, settings=DURABLE, program=CURRENT)]
            self.callback(self.servers[0].kill)
        self.nodes, self.links = {}, {}
        for name in "abc"[:nodes]:
            self.links[name] = [self.enter_context(contextlib.closing(Link(server.port)))
                                for server in self.servers] if has_links else self.servers
            self.start(name)

    def start(self, name):
        node = self.nodes[name] = Daemon("--cluster", ",".join(link.url for link in self.links[name]), "--node", name,
                                         "--template", self.folder / "counter.lua", "--max-worlds", 100000)
        self.callback(node.errors.close)
        self.callback(node.kill)
        eventually(lambda: node.http("/healthz")[0] == 200)
        client = self.connect(name)
        persist(lambda: client.call("entity.set", **WRITE))

    def connect(self, name):
        return self.enter_context(contextlib.closing(Client(self.nodes[name].port)))

    def stored_bytes(self):
        """On one server."""
        return self.servers[0].look("/jsz")["storage"]


def longest_gap_s(cluster, fault):
    """Between the acknowledged writes of a caller at another node, from the fault until the world has moved."""
    owner = persist(lambda: cluster.connect("a").call("world.info"))["node"]
    node, client = cluster.nodes[owner], cluster.connect(next(name for name in cluster.nodes if name != owner))
    persist(lambda: client.call("entity.set", **WRITE))
    times = [time.perf_counter()]
    if fault:
        node.process.send_signal(fault)
    for link in cluster.links[owner]:
        link.is_silent = not fault
    while len(times) == 1 or persist(lambda: client.call("world.info"))["node"] == owner:
        persist(lambda: client.call("entity.set", **WRITE))
        times.append(time.perf_counter())
    persist(lambda: client.call("entity.set", **WRITE))
    times.append(time.perf_counter())
    node.kill()
    for link in cluster.links[owner]:
        link.is_silent = False
    cluster.start(owner)
    if not fault:  # The links now pass on the dead node's last heartbeats, so for a while it seems alive.
        time.sleep(3)
    return max(after - before for before, after in zip(times, times[1:]))


def takeover():
    with Cluster(has_links=True) as cluster:
        for what, fault in [("kill -9", signal.SIGKILL), ("SIGSTOP", signal.SIGSTOP), ("being cut off", None),
                            ("SIGTERM", signal.SIGTERM)]:
            gaps = [longest_gap_s(cluster, fault) for _ in range(5)]
            print(f"the longest wait for a write after an owner's {what}: median {statistics.median(gaps):.2f} s, "
                  f"worst {max(gaps):.2f}, target 5{'' if max(gaps) <= 5 else ' MISSED'}")


def per_second(port, callers, depth, message, seconds=3):
    """Answers, while each caller keeps `depth` requests under way. `message` is given a number of its own."""
    with contextlib.ExitStack() as exits:
        clients = [exits.enter_context(contextlib.closing(Client(port))) for _ in range(callers)] * depth
        start, done = time.perf_counter(), 0
        for number, client in enumerate(clients):
            client.send(message(number))
        while clients:
            is_last = time.perf_counter() - start > seconds
            for client in clients:
                assert b'"result"' in (line := client.lines.readline()), line
                if not is_last:
                    client.send(message(done + len(clients)))
                done += 1
            if is_last:
                return done / (time.perf_counter() - start)


def commits():
    callers = {"one caller": (1, 1), "one caller with 100 under way": (1, 100), "100 callers": (100, 1)}
    message = request("entity.set", entity="point", components={"Position": {"x": 1}})

    def measure(daemon):
        with contextlib.closing(Client(daemon.port)) as client:
            client.call("component.define", name="Position", fields=dict.fromkeys("xyz", "f32"))
            client.call("entity.set", **WRITE)
        return {who: per_second(daemon.port, *shape, lambda _: message) for who, shape in callers.items()}

    with tempfile.TemporaryDirectory() as folder, Stage("--data", folder) as stage:
        alone = measure(stage.daemon)
    print("acknowledged writes a second with --data alone:",
          "; ".join(f"{rate:,.0f} from {who}" for who, rate in alone.items()))
    for servers in 1, 3:
        with Cluster(servers, nodes=2) as cluster:
            owner = cluster.connect("a").call("world.info")["node"]
            for name, node in cluster.nodes.items():
                print(f"on {servers} of NATS, at {'the owner' if name == owner else 'another node'}:", "; ".join(
                    f"{rate:,.0f} from {who}, ratio {rate / alone[who]:.2f}" for who, rate in measure(node).items()))


def bystander():
    with Cluster(servers=1) as cluster:
        client, made = cluster.connect("a"), 0
        client.call("node.drain", node="c")
        for count in 0, 100, 1000:
            for made in range(made, count):
                persist(lambda: client.call("world.create", world=f"w{made}", template="counter", rate=2))
            made = count
            time.sleep(3)
            assert not next(node for node in client.call("node.list")["nodes"] if node["name"] == "c")["worlds"]
            before = {name: cpu_ns(node.pid) for name, node in cluster.nodes.items()}
            time.sleep(10)
            cost = {name: (cpu_ns(node.pid) - before[name]) / 10e6 for name, node in cluster.nodes.items()}
            print(f"CPU with {count:,} worlds that write in each of 2 ticks a second: {cost['c']:.2f} ms a second "
                  f"at a node that owns none, {cost['a'] + cost['b']:.2f} at the two owners together")


def footprint():
    with Cluster(servers=1) as cluster:
        client, worlds = cluster.connect("a"), [f"w{number}" for number in range(10)]
        for world in worlds:
            client.call("world.create", world=world, rate=0)
            client.call("component.define", world=world, name="Position", fields=dict.fromkeys("xyz", "f32"))
            client.call("batch.spawn", world=world, count=10000, columns={"Position": scatter(10000)})
        first, sizes, start = cluster.stored_bytes(), [], time.perf_counter()
        while time.perf_counter() - start < 20:
            for world in worlds:
                client.call("batch.set", world=world, query="Position", components={"Position": {"z": len(sizes)}})
            sizes.append(cluster.stored_bytes())
        held = sum(client.call("world.info", world=world)["bytes"] for world in worlds)
        print(f"JetStream's bytes for 10 worlds of 10,000 entities, which take {held:,} of memory: {first:,} at first; "
              f"at most {max(sizes):,} while each was rewritten {len(sizes):,} times, ratio {max(sizes) / held:.2f}")
        for world in worlds:
            client.call("world.drop", world=world)
        time.sleep(10)
        print(f"10 s after dropping them: {cluster.stored_bytes():,}")


def creation():
    def measure(daemon):
        return "; ".join(f"{per_second(daemon.port, callers, 1, make(callers), seconds=2):,.0f} by {callers}"
                         for callers in (1, 20))

    def make(prefix):
        return lambda number: request("world.create", world=f"w{prefix}-{number}", template="counter", rate=0)

    with Cluster() as cluster:
        with Stage("--data", cluster.folder / "data", "--template", cluster.folder / "counter.lua",
                   "--max-worlds", 100000) as stage:
            alone = measure(stage.daemon)
        print(f"worlds made a second, by so many callers: {measure(cluster.nodes['a'])}. With --data alone: {alone}")
