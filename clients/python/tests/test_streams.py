import asyncio
import random

import pytest
from harness import wait_until

import worldd
import worldd.aio
from worldd import errors


def test_a_frame_tells_what_happened_after_the_other_callbacks(world, daemon):
    kept, frozen, gone = (daemon.spawn(Health=health) for health in (1, 2, 3))
    log = []
    world.subscribe(
        "Health, !Frozen",
        added=lambda *row: log.append(("added", *row)),
        changed=lambda *row: log.append(("changed", *row)),
        removed=lambda entity: log.append("removed"),
        frame=log.append,
    )
    log.clear()
    daemon.call("entity.set", entity=kept, components={"Health": 10})
    daemon.call("entity.set", entity=frozen, components={"Frozen": True})
    daemon.call("entity.despawn", entity=gone)
    new = daemon.spawn(Health=4)
    assert world.step() == 1
    frame = log.pop()
    assert log == [
        "removed", "removed", ("added", new, {"Health": 4}), ("changed", kept, {"Health": 10}),
    ]
    assert (frame.tick, frame.added, frame.changed, frame.reset) == (1, [new], [kept], False)
    assert (sorted(frame.removed), frame.despawned) == ([frozen, gone], [gone])


def test_frames_are_acknowledged(world, daemon):
    entity = daemon.spawn(Health=0)
    seen = []
    world.subscribe("Health", changed=lambda _, data: seen.append(data["Health"]), window=1)
    for health in range(1, 6):
        world.call("entity.set", entity=entity, components={"Health": health})
        world.step()
    assert seen == [1, 2, 3, 4, 5]


def test_a_reader_that_lags_gets_one_frame_for_all_it_missed(world, daemon):
    entity = daemon.spawn(Health=0)
    frames = []
    stream = world.subscribe("Health", frame=frames.append, window=8)
    world.call("server.ping")
    for health in range(1, 31):
        daemon.call("entity.set", entity=entity, components={"Health": health})
        daemon.call("world.step")
    wait_until(lambda: stream.mirror[entity] == {"Health": 30}, lambda: stream.wait(0.1))
    assert [frame.tick for frame in frames] == [0, 1, 2, 3, 4, 5, 6, 7, 8, 30]
    assert frames[-1].skipped > 0


def test_after_a_step_the_mirror_shows_it_even_if_the_window_was_full(world, daemon):
    entity = daemon.spawn(Health=0)
    stream = world.subscribe("Health", window=1)
    for health in 1, 2, 3:
        daemon.call("entity.set", entity=entity, components={"Health": health})
        daemon.call("world.step")
    daemon.call("entity.set", entity=entity, components={"Health": 4})
    assert world.step() == 4
    assert (stream.tick, stream.mirror[entity]) == (4, {"Health": 4})


def test_a_lossless_stream_records_every_tick_of_another_s_steps(world, daemon):
    entity = daemon.spawn(Health=0)
    seen = []
    world.subscribe("Health", changed=lambda _, data: seen.append(data["Health"]), lossless=True)
    for health in range(1, 31):
        daemon.call("entity.set", entity=entity, components={"Health": health})
        daemon.call("world.step")
    world.call("server.ping")
    assert seen == list(range(1, 31))


def test_resources_are_mirrored_without_a_query(world):
    world.call("resource.set", name="Health", value=3)
    stream = world.subscribe(resources=["Health", "Position"])
    assert stream.resources == {"Health": 3}
    world.call("resource.remove", name="Health")
    world.call("resource.set", name="Position", value={"x": 1})
    world.step()
    assert stream.resources == {"Position": {"x": 1, "y": 0}}


def test_a_lifecycle_stream_adds_what_it_never_showed(world, daemon):
    written, gone = daemon.spawn(Health=1), daemon.spawn(Health=2)
    world.step(2)
    frames = []
    stream = world.subscribe("Health, changed(Health)", frame=frames.append)
    shown = set(stream.mirror)
    daemon.call("entity.set", entity=written, components={"Health": 5})
    daemon.call("entity.despawn", entity=gone)
    world.step()
    assert dict(stream.mirror) == {written: {"Health": 5}}
    assert set(frames[-1].added) == {written} - shown
    assert set(frames[-1].removed) == {gone} & shown


def test_an_end_that_no_callback_takes_is_raised_by_run_and_wait(world):
    stream = world.subscribe("Health")
    world.call("world.create", world="arena")
    other = world.subscribe("Name", world="arena")
    world.call("world.drop", world="arena")
    with pytest.raises(errors.UnknownWorld):
        world.run()
    with pytest.raises(errors.UnknownWorld):
        other.wait()
    assert stream.wait(0.01) is None and stream.error is None
    stream.unsubscribe()
    assert world.run() is None


def test_a_callback_that_raises_loses_no_other(world, daemon):
    seen = []

    def added(entity, data):
        seen.append(data["Health"])
        if len(seen) == 2:
            raise ZeroDivisionError

    world.subscribe("Health", added=added)
    daemon.call("batch.spawn", count=4, columns={"Health": [1, 2, 3, 4]})
    daemon.call("world.step")
    with pytest.raises(ZeroDivisionError):
        world.run()
    world.run(0)
    assert sorted(seen) == [1, 2, 3, 4]


def test_unsubscribing_in_a_callback_stops_the_rest(world, daemon):
    seen = []
    stream = world.subscribe("Health", added=lambda *row: (seen.append(row), stream.unsubscribe()))
    daemon.call("batch.spawn", count=4, components={"Health": 1})
    world.step()
    assert len(seen) == 1


def test_a_blocking_callback_may_call_and_its_frame_stays_put(daemon):
    entity = daemon.spawn(Health=0)
    seen = []

    def count_up(frame):
        if frame.tick < 3:
            world.call("entity.set", entity=entity, components={"Health": frame.tick + 1})
            world.step()
        seen.append(frame.mirror[entity]["Health"])

    with worldd.connect(daemon.address) as world:
        world.subscribe("Health", frame=count_up)
    assert seen == [0, 1, 2, 3]


def test_asyncio_reports_a_failed_callback_to_the_loop_when_nobody_runs(daemon):
    async def main():
        asyncio.get_running_loop().set_exception_handler(lambda _, context: heard.append(context))
        async with await worldd.aio.connect(daemon.address) as world:
            await world.subscribe("Health", frame=lambda frame: 1 / 0)

    heard = []
    asyncio.run(main())
    assert [type(context["exception"]) for context in heard] == [ZeroDivisionError]


def test_what_could_not_be_resumed_or_run_is_refused(world):
    async def coroutine(entity, data):
        pass

    with pytest.raises(TypeError, match="added must be a plain function"):
        world.subscribe("Health", added=coroutine)
    with pytest.raises(TypeError, match="a text or a spec"):
        world.subscribe(1)
    with pytest.raises(TypeError, match="sets format itself"):
        world.subscribe("Health", format="rows")
    with pytest.raises(errors.InvalidParams, match="decimal"):
        world.subscribe("Health", decimal=2)
    with pytest.raises(TypeError, match="reordered needs limit="):
        world.subscribe("Health", reordered=print)
    with pytest.raises(TypeError, match="group needs aggregate="):
        world.subscribe("Health", group=print)


def test_a_star_inside_a_string_or_a_join_is_not_the_query_s_own(world, daemon):
    daemon.spawn(Name="parent")
    child = daemon.spawn(Name="a, *, b", ChildOf="parent", Health=1)
    stream = world.subscribe('?Health, Name == "a, *, b", ChildOf -> (*)')
    world.call("entity.remove", entity=child, components=["Health"])
    world.step()
    assert stream.mirror[child]["Health"] is None


@pytest.mark.parametrize("query", ["*", "?Position, ?Health, !Frozen"])
def test_mirror_and_callbacks_follow_random_writes_and_cuts(connect, daemon, relay, query):
    def add(entity, data):
        assert entity not in scene
        scene[entity] = data

    def change(entity, data):
        assert entity in scene
        scene[entity] = data

    chance = random.Random(7)
    scene, alive = {}, []
    world = connect(relay.address)
    stream = world.subscribe(query, added=add, changed=change, removed=scene.pop)
    for tick in range(60):
        if tick % 20 == 10:
            relay.cut()
        for _ in range(chance.randrange(1, 15)):
            values = {"Position": {"x": tick}, "Health": tick, "Frozen": True}
            names = chance.sample(list(values), chance.randrange(3))
            components = {name: values[name] for name in names}
            action = chance.choice(["spawn", "spawn", "set", "set", "remove", "despawn"])
            if action == "spawn" or not alive:
                alive.append(daemon.spawn(**components))
            elif action == "despawn":
                daemon.call("entity.despawn", entity=alive.pop(chance.randrange(len(alive))))
            else:
                written = components if action == "set" else names
                daemon.call(f"entity.{action}", entity=chance.choice(alive), components=written)
        daemon.call("world.step")
        relay.restore()
        rows = daemon.rows(query)
        wait_until(lambda: dict(stream.mirror) == rows, lambda: stream.wait(0.1))
        assert scene == rows
