"""Streams that seek and play, and histories."""

import asyncio
import pickle
from datetime import datetime, timedelta, timezone

import pytest
from harness import wait_until
from pasts import five_ticks, tick, with_a_gap, with_a_hider

import worldd.aio
from worldd import errors


@pytest.fixture
def hero(daemon):
    return five_ticks(daemon)


def reconnect(world, relay):
    relay.cut()
    wait_until(lambda: not world.connected, lambda: world.run(0.005))
    relay.restore()


@pytest.mark.parametrize("window", ["auto", 1, None])
def test_the_mirror_shows_the_tick_when_a_seek_returns(world, hero, window):
    stream = world.subscribe("Health", speed=0, window=window)
    for at in 3, 1, 1, 4:
        stream.seek(at)
        assert (stream.tick, stream.mirror[hero]) == (at, {"Health": at})
        assert stream.past.tzinfo == timezone.utc
    stream.seek(None)
    assert (stream.tick, stream.past) == (5, None)


def test_a_time_names_a_tick_only_with_its_zone(world, hero):
    frames = []
    stream = world.subscribe("Health", at=2, speed=0, frame=frames.append)
    time = frames[0].past.astimezone(timezone(timedelta(hours=-7)))
    assert world.subscribe("Health", at=time, speed=0).tick == 2
    assert world.call("entity.get", entity=hero, at=time)["components"]["Health"] == 2
    assert [change["tick"] for change in world.history(hero, until=time)] == [1, 2]
    for at in time, time.isoformat():
        stream.seek(4)
        stream.seek(at)
        assert (stream.tick, stream.past) == (2, time)
    for ask in stream.seek, lambda at: world.subscribe("Health", at=at):
        with pytest.raises(errors.InvalidParams, match="with its offset"):
            ask(datetime.now())


def test_with_progress_each_tick_brings_a_frame_and_so_does_going_live(world, hero):
    frames = []
    world.subscribe("Name", at=3, progress=True, window=None, frame=frames.append)
    wait_until(lambda: frames[-1].past is None, lambda: world.run(0.005))
    assert [frame.tick for frame in frames] == [3, 4, 5, 5]


def test_rankings_and_groups_follow_a_seek(world, daemon, hero):
    rival = daemon.spawn(Health=6)
    tick(daemon, hero, Health=5)
    tick(daemon, hero, Health=7)
    heard = []
    top = world.subscribe("Health", order=[("Health", "desc")], limit=2, speed=0,
                          reordered=heard.append)
    for at in 6, 2, 1:
        top.seek(at)
    assert heard == [[hero, rival], [rival, hero], [hero]]
    counts = world.subscribe("Health", aggregate={"by": ["Health"], "values": {"n": ["count"]}})
    counts.seek(6, speed=0)
    assert counts.groups == {(5,): {"n": 1}, (6,): {"n": 1}}


@pytest.mark.parametrize("query", ["Stats", "*"])
def test_columns_have_the_types_of_the_tick_that_they_show(world, daemon, hero, query):
    daemon.call("component.define", name="Stats", fields={"hp": "u8"})
    tick(daemon, hero, Stats={"hp": 9})
    daemon.call("component.alter", name="Stats", change={"hp": "f64"}, rename={"hp": "life"})
    daemon.call("world.step")
    stream = world.subscribe(query, at=6, speed=0)
    for at, field, dtype in (None, "life", "f8"), (6, "hp", "u1"), (7, "life", "f8"):
        stream.seek(at)
        assert stream.mirror[hero]["Stats"] == {field: 9}
        assert stream.mirror.column("Stats", field).dtype == dtype


def test_a_stream_of_another_world_seeks(connect, daemon, hero):
    daemon.call("world.create", world="copy", fork={"world": "main", "at": 2}, retain=60)
    world = connect(daemon.address, world="copy")
    world.step(2)
    stream = world.subscribe("Health")
    stream.seek(3, speed=0)
    assert stream.mirror[hero] == world.history("hero", ["Health"])[0]["components"] == {"Health": 2}


def test_a_seek_while_the_link_is_down_waits_and_the_speed_outlasts_it(connect, relay, hero):
    world = connect(relay.address)
    stream = world.subscribe("Health", at=1, speed=1e-9)
    stream.seek(speed=0)
    reconnect(world, relay)
    relay.sent.clear()
    stream.seek(3)
    assert stream.tick == 3
    subscribe = next(line for line in relay.sent.splitlines() if b"stream.subscribe" in line)
    assert b'"speed":0' in subscribe and b'"cursor"' in subscribe and b'"at"' not in subscribe


@pytest.mark.parametrize("start, at", [(None, 6), (1, None)])
def test_a_seek_whose_frame_is_lost_raises_and_yet_holds(connect, daemon, relay, hero, start, at):
    daemon.call("batch.spawn", count=20_000, components={"Health": 1})
    daemon.call("world.step")
    world = connect(relay.address)
    stream = world.subscribe("Health", at=start, speed=0)
    relay.cut(after_bytes=10_000)
    with pytest.raises(errors.Disconnected, match="resume there"):
        stream.seek(at)
    relay.restore()
    assert stream.wait(30).tick == 6
    assert (stream.past is None) == (at is None)


def test_a_text_query_in_a_box_resumes_in_the_past(connect, daemon, relay, hero):
    tick(daemon, hero, Position={"x": 50})
    tick(daemon, hero, Position={"x": 99})
    world = connect(relay.address)
    stream = world.subscribe("Health, within(Position, 0, 0, 1)", at=7, speed=0)
    stream.move({"component": "Position", "min": [40, -1], "max": [60, 1]})
    stream.seek(6)
    assert list(stream.mirror) == [hero]
    reconnect(world, relay)
    frame = stream.wait(30)
    assert (frame.tick, frame.removed, list(stream.mirror)) == (6, [], [hero])


def test_a_blocking_callback_may_seek(daemon, hero):
    with worldd.connect(daemon.address) as world:
        stream = world.subscribe("Health", at=5, speed=0, changed=lambda entity, data: (
            stream.seek(data["Health"] - 1) if data["Health"] > 1 else None
        ))
        stream.seek(4)
        wait_until(lambda: stream.tick == 1, world.poll)


def test_seeks_that_overtake_each_other_or_lose_their_stream_all_return(daemon, hero):
    async def main():
        async with await worldd.aio.connect(daemon.address) as world:
            stream = await world.subscribe("Health", speed=0, window=1)
            await asyncio.gather(*(stream.seek(at) for at in (1, 4, None, 2)))
            assert stream.mirror[hero] == {"Health": 2}
            seeking = asyncio.create_task(stream.seek(3))
            await asyncio.sleep(0)
            stream.unsubscribe()
            with pytest.raises(errors.UnknownStream):
                await seeking

    asyncio.run(asyncio.wait_for(main(), 30))


def test_a_history_takes_a_name_and_a_range_and_can_be_pickled(world, hero):
    history = pickle.loads(pickle.dumps(world.history("hero", ["Health"], since=2, until=4, page_size=2)))
    assert [change["components"] for change in history] == [{"Health": each} for each in (2, 3, 4)]
    assert history.gaps == []
    with pytest.raises(errors.MissingEntity, match="by its id"):
        world.history("nobody")
    with pytest.raises(errors.NotRetained):
        world.history(hero, since=99)
    with pytest.raises(TypeError, match="list of names"):
        world.history(hero, "Health")


@pytest.mark.parametrize("page_size", [1, None])
def test_a_history_tells_its_gaps_and_carries_nothing_past_them(connect, tmp_path, page_size):
    with with_a_gap(tmp_path) as (daemon, hero):
        history = connect(daemon.address).history(hero, page_size=page_size)
    table = history.to_pandas()
    assert history.gaps == table.attrs["gaps"] == [{"since": 2, "until": 2}]
    assert table["Position.x"].isna().to_dict() == {1: False, 3: True}


def test_a_page_may_begin_where_the_entity_goes_out_of_sight(connect, tmp_path):
    with with_a_hider(tmp_path) as (daemon, token, hider):
        history = connect(daemon.address, token=token).history(hider, page_size=1)
    assert [change["components"]["Health"] for change in history] == [1, None, 3]
