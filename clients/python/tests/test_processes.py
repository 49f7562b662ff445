"""Forks, pools and event loops. Each program runs in a process of its own."""

import subprocess
import sys
import textwrap

import pytest
from harness import ENVIRONMENT, PATIENCE_SECONDS, ROOT

PRELUDE = """
import asyncio, ctypes, gc, logging, multiprocessing, os, pickle, sys, time
import worldd, worldd.aio
logging.disable()
ADDRESS = sys.argv[1]
HERO = {"components": {"Name": "hero"}, "ephemeral": True}

def join(child):
    assert os.waitpid(child, 0)[1] == 0
"""


@pytest.fixture
def run(daemon, tmp_path):
    daemon.call("batch.spawn", count=200, columns={"Health": list(range(1, 201))})

    def run(program):
        (tmp_path / "program.py").write_text(PRELUDE + textwrap.dedent(program))
        done = subprocess.run(
            [sys.executable, "-B", "-W", "ignore", tmp_path / "program.py", daemon.address],
            env={**ENVIRONMENT, "PYTHONPATH": ROOT / "clients/python/src"},
            capture_output=True, text=True, timeout=PATIENCE_SECONDS,
        )
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout.splitlines()

    return run


def test_forked_workers_get_their_own_replies(run):
    assert run("""
        def health(entity):
            return world.call("entity.get", entity=entity)["components"]["Health"]

        world = worldd.connect(ADDRESS)
        world.call("entity.spawn", **HERO)
        with multiprocessing.get_context("fork").Pool(4) as pool:
            print(pool.map(health, range(1, 201), 1) == list(range(1, 201)))
        print(world.call("query.count", query="Name"))
    """) == ["True", "{'count': 1}"]


@pytest.mark.parametrize("fork", ["os.fork", "ctypes.PyDLL(None).fork"])
def test_no_child_harms_its_parents_connection(run, fork):
    assert run(f"""
        world = worldd.connect(ADDRESS)
        world.call("entity.spawn", **HERO)
        stream = world.subscribe("Name", frame=lambda frame: print(frame.tick, flush=True))
        for deed in ("world.close()", "stream.unsubscribe()", "del world, stream",
                     "world.call('server.ping')"):
            if not (child := {fork}()):
                exec(deed)
                gc.collect()
                sys.exit()
            join(child)
        world.call("entity.set", entity="hero", components={{"Name": "still here"}})
        world.step()
    """) == ["0", "1"]


def test_a_stream_stays_with_the_parent_and_says_so(run):
    assert run("""
        world = worldd.connect(ADDRESS)
        stream = world.subscribe("Health", ended=print)
        if not (child := os.fork()):
            for wait in stream.wait, world.run:
                try:
                    wait()
                except worldd.errors.Disconnected as error:
                    print("stays with the parent" in str(error))
            print(len(stream.mirror), len(world.subscribe("Health").mirror), world.run(0))
            sys.exit()
        join(child)
        print(stream.error)
    """) == ["True", "True", "200 200 None", "None"]


def test_an_idle_child_does_not_keep_its_parents_ephemeral_entities(run):
    assert run("""
        world, other = worldd.connect(ADDRESS), worldd.connect(ADDRESS)
        world.call("entity.spawn", **HERO)
        with multiprocessing.get_context("fork").Pool(1):
            world.close()
            while other.call("query.count", query="Name")["count"]:
                time.sleep(0.01)
            print("gone")
    """) == ["gone"]


def test_workers_forked_from_a_running_loop_call_in_loops_of_their_own(run):
    assert run("""
        from concurrent.futures import ProcessPoolExecutor

        def health(entity):
            if entity == 20:
                return asyncio.run(world.close())
            return asyncio.run(world.call("entity.get", entity=entity))["components"]["Health"]

        async def main():
            global world
            world = await worldd.aio.connect(ADDRESS)
            await world.call("entity.spawn", **HERO)
            stream = await world.subscribe("Name")
            with ProcessPoolExecutor(2, multiprocessing.get_context("fork")) as pool:
                print(list(pool.map(health, range(1, 21))) == [*range(1, 20), None])
            await world.call("entity.set", entity="hero", components={"Name": "still here"})
            await world.step()
            print(*stream.mirror.values())

        asyncio.run(main())
    """) == ["True", "{'Name': 'still here'}"]


@pytest.mark.skipif(sys.version_info >= (3, 14), reason="there asyncio itself never lets it leave")
def test_a_child_that_leaves_through_its_parents_loop_does_no_harm(run):
    assert run("""
        async def main():
            async with await worldd.aio.connect(ADDRESS) as world:
                await world.call("entity.spawn", **HERO)
                if not (child := os.fork()):
                    sys.exit()
                join(child)
                print(await world.call("query.count", query="Name"))

        asyncio.run(main())
    """) == ["{'count': 1}"]


def test_a_client_a_mirror_and_an_error_travel_to_a_spawned_pool(run):
    assert run("""
        def work(world, mirror, entity):
            return world.call("entity.get", entity=entity)["components"], mirror.get(entity)

        if __name__ == "__main__":
            world = worldd.connect(ADDRESS)
            hero = world.call("entity.spawn", components={"Position": {"x": 1}}, ephemeral=True)
            stream = world.subscribe("Position")
            with multiprocessing.get_context("spawn").Pool(1) as pool:
                print(*pool.apply(work, (world, stream.mirror, hero["entity"])))
                try:
                    pool.apply(work, (world, stream.mirror, "nobody"))
                except worldd.errors.MissingEntity as error:
                    print(error.path)
            try:
                pickle.dumps(stream)
            except TypeError as error:
                print(error)
    """) == [
        "{'Position': {'x': 1, 'y': 0}} {'Position': {'x': 1, 'y': 0}}", "entity",
        "a stream stays in its process; pass its mirror, or subscribe there",
    ]


def test_uvloop_does_for_the_event_loop(run):
    assert run("""
        import uvloop
        asyncio.set_event_loop(loop := uvloop.new_event_loop())
        world = asyncio.run(worldd.aio.connect(ADDRESS))
        stream = loop.run_until_complete(world.subscribe("Health"))  # On a new connection.
        print(loop.run_until_complete(world.step()), len(stream.mirror))
        loop.run_until_complete(world.close())
    """) == ["1 200"]


def test_a_client_outlives_its_loop_but_is_never_shared_between_two(run):
    assert run("""
        async def in_a_notebook():
            return worldd.connect(ADDRESS).step()

        print(asyncio.run(in_a_notebook()))
        world = asyncio.run(worldd.aio.connect(ADDRESS))
        stream = asyncio.run(world.subscribe("Health"))
        asyncio.run(world.call("entity.despawn", entity=1))
        print(asyncio.run(world.step()), len(stream.mirror))
        loop = asyncio.new_event_loop()
        print(loop.run_until_complete(world.step()))
        try:
            asyncio.run(world.step())
        except RuntimeError as error:
            print(error)
    """) == ["1", "2 199", "3", "this client belongs to another event loop; connect in this one"]
