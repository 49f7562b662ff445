"""Ranked and aggregate streams, beyond the shared scenarios."""

import pickle

import pytest
from harness import wait_until

STRONGEST = [("Health", "desc")]
BY_IMAGE = {"by": ["Sprite.image"], "values": {"n": ["count"], "top": ["max", "Health"]}}


def spawn(daemon, **columns):
    return daemon.call("batch.spawn", count=len(columns["Health"]), columns=columns)["entities"]


def test_columns_are_in_rank_order(world, daemon):
    a, b, c = spawn(daemon, Health=[1, 3, 2])
    daemon.call("entity.set", entity=a, components={"Position": {"y": 7}})
    frames = []
    stream = world.subscribe("Health, ?Position.y", order=STRONGEST, limit=3, frame=frames.append)
    mirror = stream.mirror
    assert mirror.column("Position", "y").tolist() == [None, None, 7]
    for health in 4, 5:
        world.call("entity.set", entity=a, components={"Health": health})
        world.step()
    assert [frame.reordered for frame in frames] == [True, True, False]
    assert mirror.entities().tolist() == pickle.loads(pickle.dumps(mirror)).order == [a, b, c]
    assert mirror.column("Health").tolist() == [5, 3, 2]
    assert mirror.column("Position", "y").tolist() == [7, None, None]
    assert mirror.column("Position", "y").dtype == "float32"
    with pytest.raises(KeyError, match="brings only y"):
        mirror.column("Position", "x")


def test_an_order_and_groups_in_parts_are_applied_whole(world, daemon):
    count = 10_000
    daemon.call("batch.spawn", count=100_000)  # With longer ids, the order alone overflows a part.
    entities = spawn(daemon, Health=list(range(count)))
    orders = []
    world.subscribe("Health", order=STRONGEST, limit=count, reordered=orders.append)
    groups = world.subscribe("Health", aggregate={"by": ["Health"]}).groups
    world.call("batch.set", entities=entities, columns={"Health": [-n for n in range(count)]})
    world.step()
    wait_until(lambda: len(orders) == 2 and -1 in groups, lambda: world.run(0.005))
    assert orders == [entities[::-1], entities]
    assert groups == {(-n,): {} for n in range(count)}


def test_groups_are_a_mapping_from_tuples(world, daemon):
    cat, dog = spawn(daemon, Health=[1, 2], Sprite={"image": ["cat", "dog"]})
    daemon.spawn(Health=3)
    frames = []
    stream = world.subscribe("Health", aggregate=BY_IMAGE, frame=frames.append)
    groups = stream.groups
    assert set(groups) == {("cat",), ("dog",), (None,)}
    assert groups["cat",] == groups[["cat"]] == groups["cat"] == {"n": 1, "top": 1}
    assert None in groups and "eel" not in groups and not stream.mirror
    world.call("entity.despawn", entity=cat)
    world.call("entity.set", entity=dog, components={"Health": 2})
    world.step()
    assert frames[-1].changed_groups == [("cat",)]
    assert frames[-1].groups is groups and len(groups) == 2


def test_a_text_query_moved_to_a_polygon_tells_only_differences_after_a_cut(connect, daemon, relay):
    first, b, c, d = spawn(
        daemon, Health=[9, 3, 2, 1], Position={"x": [0, 10, 11, 12]}, Sprite={"image": [*"abcc"]}
    )
    daemon.spawn(Health=8, Position={})  # Where each stream starts, before it moves.
    world = connect(relay.address)
    query = f"Health, within(Position, {first}, 1)"
    rankings, groupings = [], []
    ranked = world.subscribe(query, order=STRONGEST, limit=5, frame=rankings.append)
    grouped = world.subscribe(query, aggregate=BY_IMAGE, frame=groupings.append)
    for stream in ranked, grouped:
        stream.move({"component": "Position", "polygon": [[(9, -1), (13, -1), (11, 5)]]})
    world.step()
    assert ranked.mirror.order == [b, c, d]
    rankings.clear()
    groupings.clear()

    relay.cut()
    wait_until(lambda: not world.connected, lambda: world.run(0.005))
    daemon.call("entity.set", entity=d, components={"Health": 7})
    daemon.call("entity.despawn", entity=first)
    relay.restore()
    wait_until(lambda: rankings and groupings, world.step)
    assert [(each.added, each.changed, each.removed) for each in rankings] == [([], [d], [])]
    assert ranked.mirror.order == [d, b, c]
    assert [each.changed_groups for each in groupings] == [[("c",)]]
    assert grouped.groups == {("b",): {"n": 1, "top": 3}, ("c",): {"n": 2, "top": 7}}
