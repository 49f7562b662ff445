import math
import sys

import numpy
import pytest

import worldd
from worldd import _arrays


@pytest.fixture
def world(daemon):
    with worldd.connect(daemon.address) as world:
        yield world


def by_entity(mirror, path):
    return dict(zip(mirror.entities().tolist(), mirror.column(*path.split(".")).tolist()))


def test_columns_have_their_field_s_type(world, daemon):
    entity = daemon.spawn(Health=7, Mixed={
        "flag": True, "big": "9007199254740993", "real": "-Infinity", "text": "雪", "mood": "run",
        "extra": [1, 2], "tint": [0.5, "Infinity", 2],
    })
    query = {"select": {"m": {"read": "Mixed"}, "hp": {"read": "Health"}}}
    mirror = world.subscribe(query).mirror
    for path, dtype, value in [
        ("hp", "int32", 7), ("m.flag", "bool", True), ("m.big", "int64", 2**53 + 1),
        ("m.real", "float64", -math.inf), ("m.text", "object", "雪"), ("m.mood", "object", "run"),
        ("m.extra", "object", [1, 2]), ("m.tint", "float32", [0.5, math.inf, 2]),
        ("m.target", "int64", None),
    ]:
        assert mirror.column(*path.split(".")).dtype == dtype
        assert by_entity(mirror, path) == {entity: value}


def test_columns_stay_aligned_as_entities_come_and_go(world):
    columns = {"Position": {"x": numpy.arange(6)}}
    ids = world.call("batch.spawn", count=6, columns=columns)["entities"]
    mirror = world.subscribe("Position").mirror
    before = mirror.column("Position", "x")
    world.call("batch.despawn", entities=[ids[0], ids[3], ids[5]])
    world.call("batch.set", entities=[ids[4], ids[1]], columns={"Position": {"x": [40, 10]}})
    world.step()
    assert by_entity(mirror, "Position.x") == {ids[1]: 10, ids[2]: 2, ids[4]: 40}
    assert sorted(before) == [0, 1, 2, 3, 4, 5]


def test_missing_values_are_masked(world, daemon):
    bare, full = daemon.spawn(Health=1), daemon.spawn(Health=2, Mixed={"tint": [1, 2, 3]})
    mirror = world.subscribe("Health, ?Mixed, ?Position").mirror
    assert by_entity(mirror, "Mixed.tint") == {bare: [None] * 3, full: [1, 2, 3]}
    assert by_entity(mirror, "Position.x") == {bare: None, full: None}
    world.call("entity.remove", entity=full, components=["Mixed"])
    world.step()
    assert mirror.column("Mixed", "tint").mask.all()


def test_an_empty_mirror_has_empty_columns_of_the_right_shape(world):
    column = world.subscribe("Mixed").mirror.column("Mixed", "tint")
    assert (column.shape, column.dtype) == ((0, 3), "float32")


def test_a_relation_is_a_column_of_ids_and_a_join_one_of_rows(world, daemon):
    parent = daemon.spawn(Health=3)
    child = daemon.spawn(ChildOf=parent)
    mirror = world.subscribe("ChildOf").mirror
    assert (mirror.column("ChildOf").dtype, by_entity(mirror, "ChildOf")) == (int, {child: parent})
    mirror = world.subscribe("ChildOf -> (Health)").mirror
    assert by_entity(mirror, "ChildOf") == {child: [{"entity": parent, "data": {"Health": 3}}]}


def test_under_star_a_component_defined_later_has_its_type_at_once(world, daemon):
    columns = []
    world.subscribe("*", frame=lambda frame: columns.extend(
        frame.mirror.column("Fuel") for _ in frame.added
    ))
    daemon.call("component.define", name="Fuel", type="u64")
    daemon.spawn(Fuel=str(2**64 - 1))
    world.step()
    assert [(column.dtype, column.tolist()) for column in columns] == [("uint64", [2**64 - 1])]


def test_a_wrong_path_names_the_right_ones(world, daemon):
    daemon.spawn(Position={}, Health=1)
    mirror = world.subscribe("Position, Health").mirror
    for path, message in [
        ("Positon.x", "the query has Position, Health"),
        ("Position.z", "name a field of Position: x, y"),
        ("Position", "name a field of Position: x, y"),
        ("Health.hp", "Health has no fields"),
    ]:
        with pytest.raises(KeyError, match=message):
            mirror.column(*path.split("."))


def test_without_numpy_columns_are_lists(world, daemon, monkeypatch):
    monkeypatch.setitem(sys.modules, "numpy", None)
    monkeypatch.setattr(_arrays, "_numpy", _arrays._numpy.__wrapped__)
    entity = daemon.spawn(Position={"x": 1.5})
    mirror = world.subscribe("Position, ?Health").mirror
    assert (mirror.entities(), mirror.column("Position", "x")) == ([entity], [1.5])
    assert mirror.column("Health") == [None]
