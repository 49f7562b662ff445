"""Streams with `adapt`, across changes of the schema."""

import pytest

from worldd import errors

ALTER = {"name": "Stats", "remove": ["old"], "change": {"hp": "f64"}, "rename": {"mp": "mana"},
         "add": {"xp": {"type": "u16", "default": 3}}}


@pytest.fixture
def hero(daemon):
    daemon.call("component.define", name="Stats", fields={"hp": "u8", "mp": "i32", "old": "bool"})
    daemon.spawn(Health=1)
    return daemon.spawn(Health=2, Stats={"hp": 5, "mp": 6})


@pytest.mark.parametrize("is_away", [False, True])
@pytest.mark.parametrize("query", ["Health, ?Stats", "*"])
def test_rows_and_columns_follow_an_alter(connect, daemon, relay, hero, query, is_away):
    stream = connect(relay.address).subscribe(query, adapt=True)
    assert stream.mirror.column("Stats", "hp").dtype == "uint8"
    if is_away:
        relay.cut()
    daemon.call("component.alter", **ALTER)
    daemon.call("world.step")
    relay.restore()
    frame = stream.wait(30)
    assert (frame.added, frame.changed, frame.removed) == ([], [hero], [])
    assert stream.mirror[hero]["Stats"] == {"hp": 5, "mana": 6, "xp": 3}
    types = [stream.mirror.column("Stats", field).dtype for field in ("hp", "mana", "xp")]
    assert types == ["float64", "int32", "uint16"]
    with pytest.raises(KeyError, match="hp, mana, xp"):
        stream.mirror.column("Stats", "old")


def test_each_frame_s_callback_sees_the_types_of_that_frame(world, daemon, hero):
    types = []
    world.subscribe(
        "Stats", adapt=True, frame=lambda frame: types.append(frame.mirror.column("Stats", "hp").dtype)
    )
    daemon.call("entity.set", entity=hero, components={"Stats": {"hp": 4}})
    daemon.call("world.step")
    daemon.call("component.alter", **ALTER)
    world.step()
    assert types == ["uint8", "uint8", "float64"]


def test_a_stream_ends_if_its_query_is_no_longer_valid(world, daemon, hero):
    world.subscribe("Stats.mp > 0", adapt=True)
    daemon.call("component.alter", **ALTER)
    daemon.call("world.step")
    with pytest.raises(errors.SchemaConflict):
        world.run(30)
