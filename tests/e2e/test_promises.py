"""Corners of what the manual promises."""

import json
import re

from case import SANITIZED, Case, at
from wire import Mirror, eventually, request


def ball(x, radius=10):
    return {"component": "Position", "center": [x, 0], "radius": radius}


class Promises(Case):
    def player(self, world, entity, **rights):
        return self.connect(world.call("auth.issue", entity=entity, **rights)["token"])

    def test_events_go_on_when_the_connection_is_lost_between_a_move_and_its_frame(self):
        world = self.world()
        mirror = Mirror(self.connect(), {"select": ["Position"], "within": ball(0)}, events=["chat"])
        for x in 1, 2:
            mirror.client.call("stream.move", stream=mirror.stream, within=ball(x))
            world.call("event.emit", name="chat", data=x)
            world.step()
        mirror.client.close()
        eventually(lambda: not world.call("world.info")["streams"])
        mirror.params["query"]["within"] = ball(2)
        frame = mirror.subscribe(self.connect())
        self.assertEqual(([event["data"] for event in frame["events"]], frame["reset"]), ([1, 2], True))
        self.assertNotIn("events_lost", frame)

    def test_a_stream_that_cannot_know_what_events_it_missed_says_so(self):
        self.world("--data", "data")
        mirror = Mirror(self.connect(), events=["chat"])
        self.assertNotIn("events_lost", mirror.first)
        self.daemon.stop()
        self.assertEqual(mirror.subscribe(self.world("--data", "data"))["events_lost"], 1)

    def test_a_players_rows_come_by_id_whichever_slots_they_have(self):
        world = self.world()
        made = [world.spawn(Position=at(x), **({"Health": x} if x % 3 else {})) for x in range(9)]
        for rights in {}, {"scope": ball(0)}:
            player = self.player(world, made[0], read=["Position", "Health"], **rights)
            self.assertEqual([row["entity"] for row in Mirror(player, "Position, ?Health").first["added"]], made)

    def test_nan_sorts_with_what_is_missing(self):
        world = self.world()
        nan, none, low, high = (world.spawn(Health=1, **more) for more in (
            {"Position": at("NaN")}, {}, {"Position": at(100)}, {"Position": at(40000)}))
        for direction, first in ("asc", [low, high]), ("desc", [high, low]):
            self.assertEqual(list(world.rows("Health", order=[["Position.x", direction]])), [*first, nan, none])

    def test_around_ignores_height_unless_it_is_an_axis(self):
        world = self.world()
        world.call("component.define", name="Place", fields=dict.fromkeys("xyz", "f32"))
        ground, sky = world.spawn(Place={}), world.spawn(Place={"z": 99})
        region = {"component": "Place", "around": ground, "radius": 5}
        self.assertEqual(list(world.rows({"within": region})), [ground, sky])
        self.assertEqual(list(world.rows({"within": {**region, "axes": ["x", "y", "z"]}})), [ground])

    def test_a_loop_that_a_script_keeps_outlives_changes_of_the_layout(self):
        world = self.world()
        world.call("batch.spawn", count=3, components={"Position": {}})
        world.call("system.load", name="slow", source="""
            local next_row = query("mut Position"):each()
            function tick(_, tick) select(2, next_row()).x = tick end""")
        world.step()
        with self.refused("MissingEntity"):
            world.call("batch.apply", ops=[{"method": "entity.spawn", "params": {"components": {"Frozen": True}}},
                                           {"method": "entity.despawn", "params": {"entity": "nobody"}}])
        world.step()
        world.call("component.alter", name="Position", remove=["y"])
        world.step()
        self.assertEqual([data["Position"] for data in world.rows().values()], [{"x": 1}, {"x": 2}, {"x": 3}])

    def test_a_stored_script_starts_again_after_its_component_was_altered(self):
        world = self.world("--data", "data")
        source = 'define {name = "Clock", fields = {ticks = "u32"}} ' \
                 'function tick(_, tick) resource("Clock").ticks = tick end'
        world.call("system.load", name="clock", source=source)
        world.call("component.alter", name="Clock", add={"day": "u8"})
        self.daemon.stop()
        world = self.world("--data", "data")
        world.step()
        self.assertEqual(world.call("resource.get", name="Clock")["value"], {"ticks": 1, "day": 0})
        with self.refused("InvalidParams", "already defined"):
            world.call("system.load", name="other", source=source)

    def test_the_health_check_tells_of_a_stopped_script(self):
        world = self.world()
        world.call("system.load", name="broken", source="function tick() error('no') end")
        self.assertEqual(self.daemon.http("/healthz")[:2], (200, "ok\n"))
        world.step()
        self.assertEqual(self.daemon.http("/healthz")[:2], (200, "ok\nfailed_systems 1\n"))

    def test_a_message_that_quotes_u0000_is_whole(self):
        file = {"entities": [{"components": {"Na\0me": 1}}]}
        saying = 'no component "Na\\u0000me" in world "main"'
        self.assertIn(saying, self.fail_to_start("--load", self.write("world.json", json.dumps(file))))
        with self.refused("UnknownComponent", saying):
            self.world().call("world.load", data=file)

    def test_reading_a_resource_is_a_precondition(self):
        world = self.world()
        ops = [{"method": "resource.get", "params": {"name": "Health"}},
               {"method": "resource.set", "params": {"name": "Health", "value": 2}}]
        with self.refused("MissingResource"):
            world.call("batch.apply", ops=ops)
        world.call("resource.set", name="Health", value=1)
        self.assertEqual(world.call("batch.apply", ops=ops)["results"], [{"value": 1}, {}])

    def test_dt_follows_the_rate_again_after_null(self):
        world = self.world()
        for params, expected in ({"dt": 0.5}, (0.5, True)), ({"rate": 4}, (0.5, True)), ({"dt": None}, (0.25, False)):
            world.call("world.configure", **params)
            info = world.call("world.info")
            self.assertEqual((info["dt"], info["fixed_dt"]), expected)

    def test_the_gauge_of_unsent_frames_names_their_reader_and_comes_down_again(self):
        def gauges():
            metric = re.search(r"^worldd_unsent_frame_bytes (\d+)", self.daemon.http("/metrics")[1], re.M)[1]
            infos = map(world.call, ["server.info", "world.info"])
            return {int(metric), *(info["unsent_frame_bytes"] for info in infos)}

        world = self.world()
        world.call("batch.spawn", count=200, components={"Note": "n" * 100000})
        deaf = self.connect().send(request("stream.subscribe", query="Note"))
        eventually(lambda: len(figures := gauges()) == 1 and min(figures) > 10000000)
        self.assertEqual(world.call("world.info")["streams"][0]["peer"], "%s:%d" % deaf.socket.getsockname())
        deaf.close()
        eventually(lambda: gauges() == {0})

    def test_the_memory_of_despawned_entities_goes_back_to_the_system(self):
        if SANITIZED:
            self.skipTest("the sanitizers keep what is freed")
        world = self.world()
        before = self.daemon.resident_bytes()
        for _ in range(10):
            world.call("batch.spawn", count=40000, components={"Position": {}, "Note": "n" * 200})
        full = self.daemon.resident_bytes()
        world.call("batch.despawn", query="Note")
        world.step(3)
        eventually(lambda: self.daemon.resident_bytes() - before < (full - before) / 4)
