"""Missing values, times, and the types of NumPy and pandas in what is sent."""

import asyncio
import io
import math
from datetime import date, datetime, timedelta, timezone

import numpy
import pandas
import pytest

import worldd.aio
from worldd import errors, to_column

GAPS = {
    "list": [7, None],
    "masked": numpy.ma.masked_array([7, 8], [False, True]),
    "objects": numpy.array([7, pandas.NA], object),
    "Int64": pandas.Series([7, None], dtype="Int64"),
    "Float64": pandas.array([7, None], dtype="Float64"),
    "NaT": [7, pandas.NaT],
}


def spawn(world, **columns):
    """Spawns two entities with these fields of Mixed, and returns what the fields then hold."""
    made = world.call("batch.spawn", count=2, columns={"Mixed": columns})["entities"]
    rows = [world.call("entity.get", entity=entity)["components"]["Mixed"] for entity in made]
    return {name: [row[name] for row in rows] for name in columns}


@pytest.fixture
def world(daemon):
    with worldd.connect(daemon.address) as world:
        yield world


@pytest.mark.parametrize("values", GAPS.values(), ids=GAPS)
def test_a_missing_value_is_null_or_what_the_user_says_or_an_error_with_its_row(world, values):
    with pytest.raises(errors.InvalidValue, match=r"^columns\.Mixed\.real\[1\]: .*to_column"):
        spawn(world, real=values)
    assert world.call("query.count", query={}) == {"count": 0}
    assert spawn(
        world, extra=values, real=to_column(values, missing=math.nan),
        big=to_column(values, missing=-1),
    ) == {"extra": [7, None], "real": [7, "NaN"], "big": ["7", "-1"]}


def test_large_integers_stay_exact_beside_missing_ones(world):
    big = 2**53 + 1
    for values in pandas.array([big, None]), numpy.ma.masked_array([big, 0], [False, True]):
        assert spawn(world, extra=values, big=to_column(values, missing=0)) == {
            "extra": [str(big), None], "big": [str(big), "0"],
        }
    for values in pandas.array([None, None], "Int64"), numpy.ma.masked_all(2, int):
        assert spawn(world, extra=values) == {"extra": [None, None]}


def test_a_masked_column_of_the_mirror_can_be_written_back(world, daemon):
    target = daemon.spawn(Mixed={})
    daemon.spawn(Mixed={"target": target})
    column = world.subscribe("Mixed").mirror.column("Mixed", "target")
    assert spawn(world, target=column) == {"target": [None, target]}
    tints = numpy.ma.masked_array([[1, 2, 3], [4, 5, 6]], [[0, 0, 0], [0, 1, 0]])
    assert spawn(world, tint=to_column(tints, missing=0)) == {"tint": [[1, 2, 3], [4, 0, 6]]}


def test_nan_is_a_number_but_never_becomes_text(connect, daemon):
    world = connect(daemon.address)
    table = pandas.read_csv(io.StringIO("some,none,real\na,,\n,,1.5\n"))
    for name, row in ("some", 1), ("none", 0):
        with pytest.raises(errors.InvalidValue, match="not NaN.*to_column") as caught:
            spawn(world, text=table[name], real=table.real)
        assert caught.value.path == f"columns.Mixed.text[{row}]"
    op = {"method": "entity.spawn", "params": {"components": {"Name": table.some[1]}}}
    with pytest.raises(errors.InvalidValue, match=r"^ops\[0\]\.params\.components\.Name: "):
        world.call("batch.apply", ops=[op])
    with pytest.raises(errors.InvalidValue, match=r"^value\.text: "):
        world.call("resource.set", name="Mixed", value={"text": math.nan})
    assert daemon.rows({}) == {}
    assert spawn(world, text=to_column(table.some, missing=""), real=table.real) == {
        "text": ["a", ""], "real": ["NaN", 1.5],
    }
    assert spawn(world, text=["NaN", "b"]) == {"text": ["NaN", "b"]}


def test_a_call_with_nan_keeps_its_turn(daemon):
    async def main():
        async with await worldd.aio.connect(daemon.address) as world:
            await asyncio.gather(*(
                world.call("entity.set", entity=entity, components={"Position": {"x": x}})
                for x in (math.nan, 5)
            ))

    entity = daemon.spawn()
    asyncio.run(main())
    assert daemon.rows("Position")[entity]["Position"]["x"] == 5


def test_a_data_frame_is_the_columns_of_a_record(world, daemon):
    table = pandas.DataFrame({"x": [1.5, 2], "y": [3, 4]}, index=["a", "b"])
    world.call("batch.set", entities=table.index, create=True, columns={"Position": table})
    assert list(daemon.rows("Name, Position").values()) == [
        {"Name": "a", "Position": {"x": 1.5, "y": 3}}, {"Name": "b", "Position": {"x": 2, "y": 4}},
    ]


@pytest.mark.parametrize("values, text, milliseconds", [
    ([datetime(2024, 5, 1, 12), None], "2024-05-01T12:00:00", 1714564800000),
    ([datetime(2024, 5, 1, 14, tzinfo=timezone(timedelta(hours=2))), None],
     "2024-05-01T14:00:00+02:00", 1714564800000),
    ([date(1969, 12, 31), None], "1969-12-31", -86400000),
    (numpy.array(["1500-01-01", "NaT"], "M8[D]"), "1500-01-01", -14831769600000),
    (numpy.array(["2024-05-01T12:00:00.25", "NaT"], "M8[ns]"),
     "2024-05-01T12:00:00.250000000", 1714564800250),
    (pandas.Series(pandas.to_datetime(["2024-05-01 14:00", None])).dt.tz_localize("Europe/Oslo"),
     "2024-05-01T14:00:00+02:00", 1714564800000),
])
def test_a_timestamp_is_text_unless_a_unit_is_chosen(world, values, text, milliseconds):
    assert spawn(world, extra=values, big=to_column(values, time="ms", missing=0)) == {
        "extra": [text, None], "big": [str(milliseconds), "0"],
    }
    with pytest.raises(errors.InvalidValue, match=r"^columns\.Mixed\.real\[0\]: "):
        spawn(world, real=values)


def test_a_time_is_never_rounded_to_fit_an_integer(world):
    times = pandas.to_datetime(["2024-05-01 12:00:00.0", "2024-05-01 12:00:00.000000001"])
    assert spawn(world, big=to_column(times, time="ns")) == {
        "big": ["1714564800000000000", "1714564800000000001"],
    }
    durations = [timedelta(minutes=1), pandas.Timedelta("1.5s")]
    assert spawn(world, real=to_column(durations, time="s")) == {"real": [60, 1.5]}
    for values in times, durations:
        with pytest.raises(errors.InvalidValue, match=r"^columns\.Mixed\.big\[1\]: "):
            spawn(world, big=to_column(values, time="s"))


def test_what_cannot_be_sent_is_named_with_its_place(world):
    with pytest.raises(TypeError, match=r"^columns\.Mixed\.real\[1\]: a timedelta .*to_column"):
        spawn(world, real=[1, timedelta(1)])
    for unit in "ns", "s":  # NumPy makes a bare number of the one, and a timedelta of the other.
        with pytest.raises(TypeError, match=r"^columns\.Mixed\.real\[0\]: a timedelta64 .*to_column"):
            spawn(world, real=numpy.array([1, 2], f"m8[{unit}]"))
    with pytest.raises(ValueError, match="s, ms, us, ns, not 'days'"):
        to_column([], time="days")
    with pytest.raises(TypeError, match="a DataFrame is not one column"):
        to_column(pandas.DataFrame({"x": [1]}))
