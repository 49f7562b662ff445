"""Streams that play the past."""

import threading

from case import at
from past_case import PastCase
from wire import Mirror, eventually, request

BEAT = """local q = query "mut Health"
function tick() for _, health in q:each() do health.value = health.value + 1 emit("beat", health.value) end end"""


def seek(mirror, **params):
    """The frame that follows, if there is to be one."""
    mirror.client.call("stream.seek", stream=mirror.stream, **params)
    while mirror.client.notices:
        mirror.next()
    return mirror.next() if "at" in params else None


class Playing(PastCase):
    def setUp(self):
        super().setUp()
        self.w = self.world("--retain", 600, "--threads", 3)

    def test_it_goes_live_in_a_running_world_without_a_reset_or_a_lost_event(self):
        self.w.spawn(Health=0)
        self.w.call("system.load", name="beat", source=BEAT)
        self.w.step(300)
        self.w.call("world.configure", rate=200)
        for options in {}, {"every": 3}, {"lossless": True}, {"limit": 1}, {"progress": True}, {"window": 1}:
            mirror = Mirror(self.connect(), "Health, Health > 0", events=["beat"], at=6, speed=50, **options)
            frames = [mirror.first]
            while sum("past" not in frame for frame in frames) < 3:
                mirror.client.call("stream.ack", stream=mirror.stream, cursor=mirror.cursor)
                frames.append(mirror.next())
                self.assertEqual(list(mirror.rows.values()), [{"Health": mirror.tick}])
            self.assertEqual((mirror.resets, [event["data"] for event in mirror.events]),
                             (1, list(range(7, mirror.tick + 1))))
            if "lossless" in options:
                self.assertEqual([frame["tick"] for frame in frames], list(range(6, mirror.tick + 1)))
            mirror.client.close()

    def test_it_stands_still_at_the_newest_tick_and_in_the_present(self):
        entity = self.walk(self.w, 2)
        past, present = Mirror(self.connect(), "Health", at=2, speed=0), Mirror(self.connect(), "Health", lossless=True)
        seek(present, speed=0)
        for health in 3, 4:
            self.w.set(entity, Health=health)
            self.w.step()
        for mirror in past, present:
            self.assertEqual(mirror.drain(), [])
            seek(mirror, speed=1000)
            while mirror.tick < 3:
                mirror.next()
            self.assertEqual((mirror.tick, mirror.rows), (3, {entity: {"Health": 3}}))

    def test_a_pause_needs_no_past(self):
        self.w.call("world.configure", retain=0)
        entity = self.walk(self.w, 1)
        mirror = Mirror(self.connect(), "Health", speed=0)
        self.w.set(entity, Health=5)
        self.w.step(2)
        self.assertEqual(mirror.drain(), [])
        seek(mirror, speed=1)
        self.assertEqual((mirror.next()["tick"], mirror.rows, mirror.resets), (3, {entity: {"Health": 5}}, 1))

    def test_a_pause_ends_in_the_present_if_its_tick_cannot_be_played(self):
        self.w.step()
        self.w.call("component.define", name="Late", type="u8")
        mirror = Mirror(self.connect(), "Late", speed=0)
        entity = self.w.spawn(Late=1)
        self.w.step()
        seek(mirror, speed=1)
        self.assertEqual((mirror.next()["tick"], mirror.rows), (2, {entity: {"Late": 1}}))

    def test_a_seek_that_fails_leaves_the_stream_as_it_was(self):
        self.w.step()
        self.w.call("component.define", name="Late", type="u8")
        entity = self.w.spawn(Late=1)
        self.w.step()
        mirror = Mirror(self.connect(), "Late")
        for kind, params in [("UnknownComponent", {"at": 1, "speed": 0}), ("NotRetained", {"at": 3, "speed": 0}),
                             ("InvalidParams", {"at": 2, "speed": -1}), ("InvalidParams", {"at": "noon"})]:
            with self.refused(kind):
                seek(mirror, **params)
        self.w.set(entity, Late=2)
        self.w.step()
        self.assertEqual((mirror.next()["tick"], mirror.resets), (3, 1))

    def test_an_alter_ends_it_unless_it_adapts_or_seeks_across(self):
        entity = self.w.spawn(Position=at(1))
        self.w.step()
        self.w.call("component.alter", name="Position", remove=["y"])
        self.w.step()
        plain = Mirror(self.connect(), "Position", at=1, speed=0)
        self.assertEqual((seek(plain, at=2)["reset"], plain.rows), (True, {entity: {"Position": {"x": 1}}}))
        seek(plain, at=1)
        with self.refused("SchemaConflict", "altered"):
            seek(plain, speed=100)
            plain.next()
        adapting = Mirror(self.connect(), "Position", at=1, speed=100, adapt=True)
        self.assertEqual((adapting.next()["reset"], adapting.rows), (True, {entity: {"Position": {"x": 1}}}))

    def test_names_are_resolved_once_and_a_move_shows_in_a_pause(self):
        bystander = self.w.spawn(Position=at(1))
        self.w.step()
        first = self.w.spawn(Name="me", Position=at(0))
        self.w.step()
        self.w.call("entity.despawn", entity=first)
        self.w.spawn(Name="me", Position=at(2))
        self.w.step()
        mirror = Mirror(self.connect(), 'Position, within(Position, "me", 5)', at=2, speed=0)
        self.assertEqual(set(mirror.rows), {bystander, first})
        for tick in 1, 3, None:
            self.assertEqual((seek(mirror, at=tick)["tick"], mirror.rows), (tick or 3, {}))
        seek(mirror, at=1)
        mirror.client.call("stream.move", stream=mirror.stream,
                           within={"component": "Position", "center": [0, 0], "radius": 2})
        self.assertEqual((mirror.next()["tick"], set(mirror.rows)), (1, {bystander}))

    def test_a_cursor_of_the_past_resumes_there(self):
        entity = self.walk(self.w, 3)
        mirror = Mirror(self.connect(), "Health", speed=0, events=["beat"])
        seek(mirror, at=2)
        self.assertEqual(mirror.subscribe(self.connect()).keys() & {"past", "events_lost"}, {"past"})
        self.assertEqual(mirror.rows, {entity: {"Health": 2}})
        self.w.call("world.configure", retain=0)
        self.assertEqual(mirror.subscribe(self.connect()).keys() & {"past", "events_lost"}, {"events_lost"})

    def test_progress_tells_of_quiet_ticks_and_of_going_live(self):
        self.w.step(3)
        mirror = Mirror(self.connect(), "Health", at=1, speed=1000, progress=True)
        frames = [mirror.next() for _ in range(3)]
        self.w.step()
        self.assertEqual([(frame["tick"], "past" in frame, "reset" in frame) for frame in (*frames, mirror.next())],
                         [(2, True, False), (3, True, False), (3, False, False), (4, False, False)])

    def test_it_ends_with_its_world_and_goes_live_when_the_past_is_erased(self):
        entity = self.walk(self.w, 3)
        erased, dropped = (Mirror(self.connect(), "Health", at=1, speed=0, events=["beat"]) for _ in range(2))
        self.w.call("world.configure", retain=0)
        seek(erased, speed=1)
        frame = erased.next()
        self.assertEqual((frame["reset"], frame["events_lost"], erased.rows), (True, 1, {entity: {"Health": 3}}))
        self.w.call("world.drop", world="main")
        with self.refused("UnknownWorld", "dropped"):
            dropped.next()

    def test_a_player_has_four_and_renewing_its_token_applies_to_them(self):
        me = self.walk(self.w, 2)
        player = self.play_as(self.w, me, past=60, read=["Health"])
        mirror = Mirror(player, "*", at=1, speed=0)
        player.call("auth.login", **self.w.call("auth.issue", entity=me, past=60, read=["Name"], sees="Health"))
        self.assertEqual((mirror.next()["tick"], mirror.rows), (1, {me: {"Name": "walker"}}))
        token = self.w.call("auth.issue", entity=me, past=60)["token"]
        others = [self.connect(token).send(request("stream.subscribe", query="*", at=1, speed=0)) for _ in range(12)]
        refusals = [reply["error"]["message"] for other in others if "error" in (reply := other.reply())]
        self.assertTrue(len(refusals) in range(8, 12) and all("4 streams" in each for each in refusals), refusals)
        player.call("auth.login", **self.w.call("auth.issue", entity=me, read=["Name"]))
        with self.refused("Forbidden"):
            mirror.next()

    def test_streams_that_seek_land_renew_and_close_at_once_leave_nothing_behind(self):
        me = self.w.spawn(Health=0, Position=at(0))
        self.w.call("system.load", name="beat", source=BEAT)
        self.w.call("world.configure", rate=500)
        self.w.step(5)
        tokens = [self.w.call("auth.issue", entity=me, past=600, read=["Health"], sees=f"Health > {-count}")["token"]
                  for count in range(8)]
        problems = []

        def churn(own):
            for turn in range(12):
                client = self.connect(own[0])
                client.send(request("stream.subscribe", query="Health", at="2999-01-01T00:00:00Z",
                                    speed=1000) + b"".join(
                    request("stream.seek", stream=1, at=[3, None, "2999-01-01T00:00:00Z"][step % 3]) +
                    request("auth.login", token=own[step % 2]) for step in range(turn)))
                problems.extend(reply for _ in range(turn) if "error" in (reply := client.reply()))
                client.close()

        threads = [threading.Thread(target=churn, args=[tokens[start:start + 2]]) for start in range(0, 8, 2)]
        [thread.start() for thread in threads]
        [thread.join() for thread in threads]
        self.assertEqual([each for each in problems if each["error"]["data"]["kind"] != "LimitExceeded"], [])
        eventually(lambda: {"worldd_replay_bytes 0", 'worldd_streams{world="main"} 0'} <=
                   set(self.daemon.http("/metrics")[1].splitlines()))
