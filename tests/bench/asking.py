"""What indexes, rankings and aggregates cost."""

import math

from stage import Stage, best_ns, chance, compare
from wire import request
from writing import pipelined_ns, redis_ns

LARGE, SMALL = 1000000, 10000


def repeated_us(stage, work, times):
    return best_ns(stage.pid, lambda: [work() for _ in range(times)]) / times / 1e3


def lookup_us(count):
    """A region of about 30, a value held by 10, and the 5 nearest, at the same density in any world."""
    with Stage() as stage:
        side = (10 * count) ** 0.5
        stage.world.call("component.define", name="Owner", type="i32")
        for first in range(0, count, 10000):
            stage.world.call("batch.spawn", count=10000, columns={
                "Owner": [number // 10 for number in range(first, first + 10000)],
                "Position": {axis: [round(chance.uniform(0, side), 1) for _ in range(10000)] for axis in "xy"}})

        def spot():
            return [chance.uniform(0, side), chance.uniform(0, side)]

        return [repeated_us(stage, work, 50) for work in (
            lambda: stage.world.call("query.count", query="within(Position, {}, {}, 10)".format(*spot())),
            lambda: stage.world.call("query.count", query=f"Owner == {chance.randrange(count // 10)}"),
            lambda: stage.world.rows("Position", limit=5, order=[
                [{"distance": {"component": "Position", "center": spot()}}, "asc"]]))]


def lookup():
    for what, large, small in zip(("a region", "a value", "the five nearest"), lookup_us(LARGE), lookup_us(SMALL)):
        compare(f"find {what} among 1,000,000", large, "µs", "among 10,000", small, 2)


def live_us(count):
    """100 random changes a tick, under a top ten, and under sums and maxima of 100 groups."""
    with Stage() as stage:
        stage.world.call("component.define", name="Team", type="i32")
        entities = stage.fill(count)
        for team in range(100):
            stage.world.call("batch.set", entities=entities[team::100], components={"Team": team})
        for options in ({"order": [["Position.x", "desc"]], "limit": 10}, {"aggregate": {
                "by": ["Team"], "values": {"sum": ["sum", "Position.x"], "max": ["max", "Position.y"]}}}):
            stream = stage.world.call("stream.subscribe", query="Position", **options)["stream"]
            yield repeated_us(stage, lambda: (stage.move(chance.sample(entities, 100)), stage.world.step()), 50)
            stage.world.call("stream.unsubscribe", stream=stream)
            stage.world.notices.clear()


def live():
    for what, large, small in zip(("a top ten", "aggregates"), list(live_us(LARGE)), list(live_us(SMALL))):
        compare(f"a tick under {what} among 1,000,000", large, "µs", "among 10,000", small, 3)


def owner_us(count):
    """Each stream asks for its own 100 units, and all units move."""
    with Stage() as stage:
        stage.world.call("component.define", name="Owner", type="i32")
        stage.world.call("batch.spawn", count=100 * count, components={"Position": {}},
                         columns={"Owner": list(range(count)) * 100})
        for owner in range(count):
            stage.view(f"Position, Owner == {owner}")
        return best_ns(stage.pid, lambda: (stage.move_all(), stage.tick())) / count / 1e3


def owners():
    compare("each of 1,000 streams Owner == k", owner_us(1000), "µs", "each of 100", owner_us(100), 2)


def near_us(count):
    """A hundredth of the entities look for their neighbours, some 30 each, in space."""
    with Stage() as stage:
        stage.world.call("batch.spawn", count=count, columns={
            "Position": {axis: [round(chance.uniform(0, 1000), 2) for _ in range(count)] for axis in "xyz"}})
        stage.world.call("batch.set", entities=list(range(1, count, 100)), components={"Velocity": {}})
        stage.world.call("system.load", name="seek", source=f"""
            local all, seekers = query "Position", query "Position, +Velocity"
            function tick()
              for _, place in seekers:each() do for _ in all:near(place, {2000 / count ** (1 / 3)}) do end end
            end""")
        return best_ns(stage.pid, stage.world.step) / (count // 100) / 1e3


def near():
    compare("Lua's near among 50,000", near_us(50000), "µs", "among 5,000", near_us(5000), 2)


def clustered_places(count):
    """Around 150 towns of very different sizes, as airports are."""
    towns = [(chance.uniform(-170, 170), math.degrees(math.asin(chance.uniform(-0.7, 0.9)))) for _ in range(150)]
    return [(round(lon + chance.gauss(0, 3), 6), round(lat + chance.gauss(0, 3), 6))
            for lon, lat in chance.choices(towns, [1 / (rank + 5) for rank in range(150)], k=count)]


def geo():
    places = clustered_places(7700)
    asked = chance.choices(places, k=5000)
    theirs = redis_ns(
        [("GEOSEARCHSTORE", "found", "places", "FROMLONLAT", *center, "BYRADIUS", 200, "km", "ASC", "COUNT", 5)
         for center in asked],
        first=[("GEOADD", "places", *place, number) for number, place in enumerate(places)])
    with Stage() as stage:
        stage.world.call("component.define", name="Place", fields={"lon": "f64", "lat": "f64"})
        stage.world.call("batch.spawn", count=len(places), columns={"Place": dict(zip(("lon", "lat"), zip(*places)))})
        keys = [{"component": "Place", "center": center, "geo": True} for center in asked]
        ours = pipelined_ns(stage.pid, stage.world, [
            request("query.run", query={"within": {**key, "radius": 200000}}, limit=5,
                    order=[[{"distance": key}, "asc"]]) for key in keys], b"rows")
    compare("the five nearest of 7,700 places within 200 km", ours / 1e3, "µs",
            "Redis's GEOSEARCHSTORE", theirs / 1e3, 0.5)
