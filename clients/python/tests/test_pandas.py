"""Mirrors, results and histories as DataFrames."""

import math
import subprocess
import sys

import numpy
import pandas
import pytest
from harness import ROOT
from pandas.testing import assert_frame_equal
from pasts import five_ticks, tick

from worldd.errors import InvalidParams

BIG = 2**64 - 1
FIELDS = {
    "id": "u64", "debt": "i64", "size": "u8", "mass": "f32", "on": "bool", "note": "string",
    "mode": {"type": "enum", "values": ["walk", "fly"]}, "at": "f64[2]", "owner": "entity",
    "extra": "json",
}
THING = {
    "id": str(BIG), "debt": str(-2**53 - 1), "size": 3, "mass": "-Infinity", "on": True,
    "note": "NaN", "mode": "fly", "at": [1, "NaN"], "extra": {"tags": ["a"]},
}


@pytest.fixture
def things(daemon):
    daemon.call("component.define", name="Thing", fields=FIELDS)
    daemon.call("component.define", name="Rare")
    full = daemon.spawn(Name="full", Health=1, Thing=THING, Rare=True)
    return full, daemon.spawn(Name="bare", Health=2, ChildOf=full)


@pytest.fixture
def table(world):
    """Makes the table from a query's result and from a mirror, which must agree."""
    def table(query, **options):
        asked = world.to_pandas(query, **options)
        speed = 0 if "at" in options else None
        assert_frame_equal(asked, world.subscribe(query, speed=speed, **options).to_pandas())
        return asked

    return table


def dtypes(table):
    return {name: str(dtype) for name, dtype in table.dtypes.items()}


def test_each_field_is_a_column_of_its_type(table, things):
    rows = table("Thing, Rare, Health < 5")
    assert (rows.index.name, list(rows.index), rows.attrs) == ("entity", [things[0]], {"tick": 0})
    assert list(rows.columns) == [f"Thing.{field}" for field in FIELDS]
    assert list(dtypes(rows).values()) == [
        "uint64", "int64", "uint8", "float32", "bool", "string", "category", "object", "Int64",
        "object",
    ]
    row = {name: column.iloc[0] for name, column in rows.items()}
    assert (row["Thing.mass"], row["Thing.note"]) == (-math.inf, "NaN")
    assert row["Thing.extra"] == {"tags": ["a"]}
    assert list(rows["Thing.mode"].cat.categories) == ["walk", "fly"]
    numpy.testing.assert_array_equal(numpy.stack(rows["Thing.at"]), [[1, math.nan]])


@pytest.mark.parametrize("query", ["Name, ?Thing, ?Rare, ?ChildOf", "*"])
def test_missing_values_round_no_integer(table, things, query):
    rows = table(query)
    assert rows["Thing.id"].tolist() == [BIG, pandas.NA]
    assert rows["Thing.debt"].tolist() == [-2**53 - 1, pandas.NA]
    assert rows["Rare"].tolist() == [True, False]
    assert rows["ChildOf"].tolist() == [pandas.NA, things[0]]
    assert rows.filter(like="Thing.").loc[things[1]].isna().all()


@pytest.mark.parametrize("query", [
    "Name, ?Thing, ?Rare, ChildOf <- (Health)", "mut Thing.size, mut Thing.on, +Name",
])
def test_an_empty_result_has_the_columns_of_a_full_one(table, things, query):
    empty = table(f"{query}, Health > 9")
    assert empty.empty and empty.index.dtype == "int64"
    assert dtypes(empty) == dtypes(table(query)) != {}


def test_a_spec_s_slots_name_the_columns(table, things):
    select = {"t": {"optional": "Thing", "fields": ["size"]}, "hp": {"read": "Health"}}
    assert dtypes(table({"select": select})) == {"t.size": "UInt8", "hp": "int32"}
    assert dtypes(table({"select": ["Health"]})) == {"Health": "int32"}
    assert table({}).shape == (2, 0)


def test_a_join_s_cell_lists_flat_rows(table, things):
    full, bare = things
    assert table("?ChildOf -> (Thing.id, Thing.mass, ChildOf <- (Name))")["ChildOf"].tolist() == [
        [],
        [{"entity": full, "Thing.id": BIG, "Thing.mass": -math.inf,
          "ChildOf": [{"entity": bare, "Name": "bare"}]}],
    ]


def test_a_ranking_keeps_its_order(table, things):
    assert list(table("Name", order=[("Health", "desc")], limit=2)["Name"]) == ["bare", "full"]


def test_a_table_shares_nothing_with_its_mirror(world, things):
    stream = world.subscribe("Thing")
    stream.mirror.to_pandas()["Thing.extra"].iloc[0]["tags"].clear()
    assert stream.mirror[things[0]]["Thing"]["extra"] == {"tags": ["a"]}


@pytest.mark.parametrize("by", [[], ["Thing.id"], ["Thing.mode", "Thing.id"]])
def test_groups_are_indexed_by_their_keys(table, things, by):
    values = {"n": ["count"], "mass": ["sum", "Thing.mass"], "top": ["max", "Thing.id"]}
    groups = table("Name", aggregate={"by": by, "values": values})
    assert dtypes(groups) == {"n": "int64", "mass": "float64", "top": "UInt64"}
    assert (groups["mass"].iloc[0], groups["top"].iloc[0]) == (-math.inf, BIG)
    if by:
        assert groups.index.names == by
        assert groups.reset_index()["Thing.id"].tolist() == [BIG, pandas.NA]
    none = table("Health > 9", aggregate={"by": by, "values": values})
    assert (len(none), dtypes(none)) == (0 if by else 1, dtypes(groups))


def test_a_table_of_the_past_has_the_definitions_of_then(table, daemon):
    five_ticks(daemon)
    daemon.call("component.drop", name="Health")
    rows = table("Health", at=2)
    assert (rows["Health"].tolist(), dtypes(rows)) == ([2], {"Health": "int32"})


@pytest.mark.parametrize("page_size", [1, None])
def test_a_history_s_row_is_the_state_after_its_tick(world, daemon, things, page_size):
    full = things[0]
    daemon.call("world.configure", retain=60)
    for written in {}, {"Health": 7}, {"Thing": None, "Rare": None}, {"Health": 8}:
        tick(daemon, full, **written)
    daemon.call("entity.despawn", entity=full)
    daemon.call("world.step")
    names = ["Health", "Thing", "Rare"]
    states = world.history(full, names, page_size=page_size).to_pandas()
    assert (states.index.name, list(states.index)) == ("tick", [1, 2, 3, 4, 5])
    assert dtypes(states)["time"] == "datetime64[ns, UTC]"
    assert states["Health"].tolist() == [1, 7, 7, 8, pandas.NA]
    assert states["Thing.id"].tolist() == [BIG, BIG, pandas.NA, pandas.NA, pandas.NA]
    assert states["Rare"].tolist() == [True, True, False, False, False]
    assert states["despawned"].tolist() == [False, False, False, False, True]
    for at in states.index[1], states["time"][2]:
        assert world.to_pandas("Health", at=at)["Health"][full] == 7
    empty = world.history(999, names).to_pandas()
    assert empty.empty and dtypes(empty) == dtypes(states)


def test_a_history_keeps_values_from_before_an_alter_or_a_drop(world, daemon):
    daemon.call("world.configure", retain=60)
    daemon.call("component.define", name="Stats", fields={"hp": "f64", "xp": "u64"})
    daemon.call("component.define", name="time", type="i64")
    hero = daemon.spawn()
    tick(daemon, hero, Stats={"hp": 1.5, "xp": str(BIG)}, time=4)
    tick(daemon, hero, Stats={"hp": 2})
    daemon.call("component.alter", name="Stats", change={"hp": "u8"}, remove=["xp"])
    daemon.call("component.drop", name="time")
    daemon.call("world.step")
    states = world.history(hero).to_pandas()
    assert states["Stats.hp"].tolist() == [1.5, 2, 2]
    assert states["Stats.xp"].tolist() == [BIG, BIG, pandas.NA]
    assert states["time.value"].tolist() == [4, 4, pandas.NA]


def test_no_column_has_the_name_of_the_index(world, daemon):
    hero = five_ticks(daemon)
    for name in "tick", "entity":
        daemon.call("component.define", name=name, type="i32")
    tick(daemon, hero, tick=77)
    daemon.call("entity.set", entity=hero, components={"entity": 88})
    states = world.history(hero, ["tick"], since=6).to_pandas().reset_index()
    assert states[["tick", "tick.value"]].values.tolist() == [[6, 77]]
    for rows in world.to_pandas("entity"), world.subscribe("entity").to_pandas():
        assert rows.reset_index().to_dict("records") == [{"entity": hero, "entity.value": 88}]
    groups = world.to_pandas("tick", aggregate={"by": ["tick"], "values": {"tick": ["count"]}})
    assert groups.reset_index().to_dict("records") == [{"tick": 77, "tick.value": 1}]


@pytest.mark.parametrize("moment", [pandas.NaT, pandas.NA, numpy.datetime64("NaT", "s"), math.nan])
def test_a_missing_time_is_not_taken_for_the_present(world, daemon, moment):
    hero = five_ticks(daemon)
    stream = world.subscribe("Health", at=2, speed=0)
    for path, ask in [
        ("at", lambda: stream.seek(moment)),
        ("at", lambda: world.subscribe("Health", at=moment)),
        ("at", lambda: world.to_pandas("Health", at=moment)),
        ("at", lambda: world.call("query.count", query="Health", at=moment)),
        ("since", lambda: world.history(hero, since=moment)),
        ("until", lambda: world.history(hero, until=moment)),
        ("fork.at", lambda: world.call("world.create", world="copy",
                                       fork={"world": "main", "at": moment})),
    ]:
        with pytest.raises(InvalidParams, match=f"^{path} takes a tick or a time"):
            ask()
    stream.seek(speed=0)
    assert stream.tick == 2


def test_only_to_pandas_needs_pandas(daemon):
    hero = five_ticks(daemon)
    program = f"""if True:
        import sys
        sys.modules["pandas"] = sys.modules["numpy"] = None
        import worldd
        print(len(history := worldd.connect({daemon.address!r}).history({hero})))
        history.to_pandas()
    """
    run = subprocess.run([sys.executable, "-B", "-c", program], cwd=ROOT / "clients/python/src",
                         capture_output=True, text=True)
    assert run.stdout == "5\n"
    assert "ImportError: to_pandas needs pandas" in run.stderr
