"""Keeping the past, asking about it, and forking it."""

import datetime
import json

from case import at
from past_case import PastCase
from wire import Mirror, eventually

SHOP = """define { name = "Health", type = "i32" }
worldd.after(1, "bell")
local q = query "mut Health"
function tick(dt) for _, health in q:each() do health.value = health.value + 1 end end
on("bell", function() spawn { Note = "rang at " .. math.floor(worldd.time() * 10 + 0.5) } end)"""


class Asking(PastCase):
    def test_it_starts_with_the_next_tick_and_says_what_it_has(self):
        world = self.world()
        world.step(2)
        self.assertEqual(world.call("world.info")["past"], {"oldest": None, "newest": None, "bytes": 0})
        with self.refused("NotRetained", '"retain"', path="at"):
            world.rows(at=2)
        world.call("world.configure", retain=60)
        world.step(3)
        info = world.call("world.info")
        self.assertEqual((info["retain"], info["past"]["oldest"], info["past"]["newest"]), (60, 3, 5))
        for tick in 0, 2, 6:
            with self.refused("NotRetained", "ticks 3 to 5"):
                world.rows(at=tick)

    def test_every_read_answers_as_it_did_then(self):
        world = self.world("--retain", 60)
        first = world.spawn(Name="a", Position=at(1), Health=3)
        self.connect().call("entity.spawn", components={"Name": "guest", "Likes": [first]}, ephemeral=True)
        world.call("resource.set", name="Health", value=7)
        registered = world.call("query.register", query="Likes -> (Name)")["query"]
        handle = world.call("entity.resolve", entity=first)["handle"]
        world.step()
        calls = [("query.run", {"query": registered}), ("query.count", {"query": "Position.x == 1"}),
                 ("query.at", {"query": "Name", "index": 1}), ("query.single", {"query": "Health"}),
                 ("query.aggregate", {"query": "Health", "values": {"sum": ["sum", "Health"]}}),
                 ("entity.get", {"entity": handle}), ("resource.get", {"name": "Health"}), ("resource.list", {}),
                 ("component.list", {}), ("world.dump", {}), ("world.dump", {"part": 0})]
        then = [world.call(method, **params) for method, params in calls]
        world.call("batch.despawn", query={})
        world.call("component.drop", name="Health")
        world.call("component.alter", name="Position", rename={"x": "east"})
        world.step()
        self.assertEqual([world.call(method, **params, at=1) for method, params in calls], then)
        self.assertEqual(world.rows(at=None), {})

    def test_a_long_dump_comes_in_parts_of_one_tick(self):
        world = self.world("--retain", 60, "--max-reply", "4K")
        world.call("batch.spawn", count=100, components={"Note": "n" * 100})
        world.step()
        parts = [world.call("world.dump", at=1, part=0)]
        world.call("world.configure", retain=0)
        while parts[-1]["more"]:
            parts.append(world.call("world.dump", at=1, part=len(parts)))
        self.assertEqual(len(json.loads("".join(part["text"] for part in parts))["entities"]), 100)

    def test_times_are_read_in_any_offset_and_others_are_refused(self):
        world = self.world("--retain", 60)
        entity = self.walk(world, 3)
        for change in world.call("entity.history", entity=entity)["changes"]:
            time = datetime.datetime.fromisoformat(change["time"])
            elsewhere = time.astimezone(datetime.timezone(-datetime.timedelta(hours=9, minutes=30))).isoformat()
            for text in change["time"], elsewhere, elsewhere.replace("T", " "), change["time"].lower()[:-1] + "999z":
                self.assertEqual(world.call("query.run", query="Health", at=text)["tick"], change["tick"])
            before = (time - datetime.timedelta(microseconds=1)).isoformat()
            if change["tick"] > 1:
                self.assertEqual(world.call("query.run", query="Health", at=before)["tick"], change["tick"] - 1)
        self.assertEqual(world.call("query.run", query="Health", at="9999-12-31T23:59:60Z")["tick"], 3)
        with self.refused("NotRetained", 'ticks 1 to 3 of world "main", from 20'):
            world.rows(at="1969-01-01T00:00:00Z")
        for wrong in "", "3", "-10m", "2026-01-01", "2026-01-01T00:00:00", "2026-02-30T00:00:00Z", -1, 1.5, True, []:
            with self.refused("InvalidParams", path="at"):
                world.rows(at=wrong)

    def test_what_cannot_go_with_at_is_refused(self):
        world = self.world("--retain", 60)
        entity = self.walk(world, 1)
        with self.refused("InvalidQuery", "history"):
            world.rows("Likes -> (changed(Health))", at=1)
        with self.refused("InvalidParams", "present"):
            world.call("batch.apply", ops=[{"method": "entity.get", "params": {"entity": entity, "at": 1}}])
        for wrong in b"-1", b"1e999":
            reply = world.send(b'{"jsonrpc":"2.0","id":1,"method":"world.configure","params":{"rate":5,"retain":%s}}\n'
                               % wrong).reply()
            self.assertEqual(reply["error"]["data"]["kind"], "InvalidParams")
        self.assertEqual(world.call("world.info")["rate"], 0)

    def test_ticks_go_between_once_and_twice_their_age(self):
        world = self.world("--retain", 10)
        world.call("world.configure", dt=1)
        for _ in range(45):
            tick = world.step()
            self.assertIn(world.call("world.info")["past"]["oldest"], range(max(1, tick - 19), max(1, tick - 10) + 1))
        world.call("world.configure", retain=1000)
        tick = world.step(500)
        world.call("world.configure", retain=2)
        self.assertEqual(world.call("world.info")["past"]["oldest"], tick - 3)

    def test_the_oldest_ticks_of_any_world_make_room(self):
        world = self.world("--retain", 1e6, "--max-past", "200K")
        world.call("world.create", world="old")
        world.call("batch.spawn", world="old", count=10)
        world.call("world.step", world="old", count=5000)
        world.call("batch.spawn", count=200, components={"Health": 0})
        world.call("system.load", name="noise", source='local q = query "mut Health" function tick() '
                   "for _, health in q:each() do health.value = math.random(1 << 30) end end")
        world.step(2000)
        past, other = (world.call("world.info", world=name)["past"] for name in ("main", "old"))
        self.assertTrue(1700 < past["oldest"] < 1950 and past["newest"] == 2000, past)
        self.assertTrue(other["oldest"] > 4000 and past["bytes"] + other["bytes"] <= 200 << 10, other)
        self.assertEqual(len(world.rows(at=past["newest"] - 50)), 200)

    def test_a_world_too_large_for_the_limit_goes_on_without_a_past(self):
        world = self.world("--retain", "1m", "--max-past", "4K")
        world.call("world.create", world="small")
        world.call("world.step", world="small", count=3)
        world.call("batch.spawn", count=5000,
                   columns={"Health": [number * 2654435761 % 2 ** 31 for number in range(5000)]})
        world.step(3)
        eventually(lambda: world.call("world.info")["past"]["oldest"] is None)
        self.assertIn("--max-past", self.daemon.log())
        self.assertEqual((world.step(), world.rows(world="small", at=3)), (4, {}))

    def test_copies_of_the_world_are_bounded(self):
        world = self.world("--retain", 60, "--max-replay-memory", "1M")
        self.walk(world, 2)
        viewers = [self.connect() for _ in range(8)]
        with self.refused("LimitExceeded", "--max-replay-memory"):
            for viewer in viewers:
                Mirror(viewer, "Health", at=1, speed=0)
        for viewer in viewers:
            viewer.close()
        eventually(lambda: "\nworldd_replay_bytes 0\n" in self.daemon.http("/metrics")[1])
        self.assertEqual(len(world.rows(at=1)), 1)

    def test_a_copy_gives_way_to_its_successor_and_ends_when_it_outgrows_its_room(self):
        world = self.world("--retain", 60, "--max-replay-memory", "3M")
        world.step()
        early = [Mirror(self.connect(), "Name", at=1, speed=0) for _ in range(2)]
        world.call("batch.spawn", count=60000, components={"Position": at(1)})
        world.step(3)
        with self.refused("LimitExceeded", "--max-replay-memory"):
            early[1].client.call("stream.seek", stream=early[1].stream, speed=1000)
            early[1].next()
        early[0].client.call("stream.unsubscribe", stream=early[0].stream)
        eventually(lambda: "\nworldd_replay_bytes 0\n" in self.daemon.http("/metrics")[1])
        self.assertEqual(world.call("query.count", query="Position", at=2), {"count": 60000})
        mirror = Mirror(self.connect(), "Name", at=2, speed=0)
        mirror.client.call("stream.seek", stream=mirror.stream, at=3)
        self.assertEqual(mirror.next()["tick"], 3)


class Rights(PastCase):
    def test_a_token_needs_past_and_keeps_its_lists(self):
        tokens = [{"token": "admin", "role": "admin"}, {"token": "writer", "role": "write"},
                  {"token": "analyst", "role": "read", "past": True, "components": ["Health"]},
                  {"token": "partial", "role": "admin", "components": ["Health"]}]
        world = self.world("--retain", 60, "--tokens", self.write("tokens.json", json.dumps({"tokens": tokens})),
                           token="root")
        entity = self.walk(world, 2)
        writer, analyst, partial = map(self.connect, ("writer", "analyst", "partial"))
        stream = Mirror(writer, "Health").stream
        for method, params in [("query.run", {"query": "*", "at": 1}), ("entity.history", {"entity": entity}),
                               ("stream.subscribe", {"query": "*", "at": 1}), ("stream.seek",
                                                                               {"stream": stream, "at": 1}),
                               ("stream.subscribe", {"query": "*", "cursor": "0" * 32 + "@1"})]:
            with self.refused("Forbidden", "deleted"):
                writer.call(method, **params)
        self.assertEqual(analyst.rows(at=1), {entity: {"Health": 1}})
        self.assertEqual(self.changes(analyst, entity), [(1, {"Health": 1}), (2, {"Health": 2})])
        with self.refused("UnknownComponent"):
            self.changes(analyst, entity, "Name")
        for method, params in ("world.create", {"world": "copy", "fork": {"world": "main"}}), ("world.configure",
                                                                                               {"retain": 0}):
            with self.refused("Forbidden", "some components"):
                partial.call(method, **params)

    def test_a_player_has_its_seconds_and_its_sight_of_then(self):
        world = self.world("--retain", 600)
        world.call("world.configure", dt=1)
        me, other = world.spawn(Position=at(0), Health=1), world.spawn(Position=at(50), Health=2)
        player = self.play_as(world, me, past=3, read=["Position"], read_where={"Health": "Health > 2"},
                              sees="within(Position, $self, 10)")
        for change in {}, {"Position": at(5)}, {"Health": 3}, {"Position": at(60)}:
            world.set(other, **change)
            world.step()
        self.assertEqual([player.rows(at=tick).get(other) for tick in (1, 2, 3, 4)],
                         [None, {"Position": at(5)}, {"Position": at(5), "Health": 3}, None])
        world.call("entity.despawn", entity=other)
        world.step()
        self.assertEqual(self.changes(player, other), [(2, {"Position": at(5)}), (3, {"Health": 3}),
                                                       (4, {"Position": None, "Health": None})])
        self.assertEqual(self.changes(player, other, since=4), [(4, {"Position": None, "Health": None})])
        with self.refused("NotRetained", "this player may ask for ticks 2 to 5"):
            player.rows(at=1)


class Histories(PastCase):
    def test_it_tells_writes_losses_and_the_end_in_pages(self):
        world = self.world("--retain", 60)
        world.call("batch.spawn", count=700)
        world.step()
        entity = world.spawn(Health=1, Frozen=True, Note="a", Likes=[3])
        for change in {}, {"Health": 1}, {}, {"Frozen": True, "Note": "b"}:
            world.set(entity, **change)
            world.step()
        world.call("entity.despawn", entity=3)
        world.step()
        world.call("entity.despawn", entity=entity)
        world.spawn(Health=9)  # At the same index.
        world.step(2)
        expected = [(2, {"Health": 1, "Note": "a", "Frozen": True, "Likes": [3]}), (3, {"Health": 1}),
                    (5, {"Note": "b", "Frozen": True}), (6, {"Likes": None}), (7, "despawned")]
        self.assertEqual(self.changes(world, entity), expected)
        self.assertEqual(self.changes(world, entity, "Note", since=4, until=6),
                         [(4, {"Note": "a"}), (5, {"Note": "b"})])
        self.assertEqual(world.call("entity.history", entity=entity, limit=4)["next"], 7)
        self.assertEqual(self.changes(world, entity, since=7), [(7, "despawned")])
        self.assertEqual(self.changes(world, entity, since=8), [])

    def test_it_follows_alters_and_dropped_components(self):
        world = self.world("--retain", 60)
        entity = world.spawn(Position=at(1), Health=5, Note="a")
        world.step()
        world.call("component.alter", name="Position", rename={"x": "east"})
        world.call("component.drop", name="Health")
        world.step()
        self.assertEqual(self.changes(world, entity, "Position", "Health", "Note")[1:],
                         [(2, {"Position": {"east": 1, "y": 0}, "Health": None})])
        self.assertEqual(self.changes(world, entity, "Health", "Note", since=world.step(2)), [(4, {"Note": "a"})])
        with self.refused("UnknownComponent", 'did you mean "Position"'):
            self.changes(world, entity, "Positon")
        with self.refused("MissingEntity", "by its id"):
            self.changes(world, "nobody")
        with self.refused("InvalidParams", "before"):
            self.changes(world, entity, since=2, until=1)


class Forks(PastCase):
    def test_a_fork_has_the_timers_and_scripts_of_then_and_outlives_a_restart(self):
        world = self.world("--retain", 60, "--data", "data", "--script", self.write("shop.lua", SHOP))
        world.call("world.configure", dt=0.1)
        hero = world.spawn(Health=0)
        world.call("entity.spawn", components={"Name": "spark"}, ttl=0.7)
        guest = self.connect().call("entity.spawn", ephemeral=True)["entity"]
        world.spawn(ChildOf=guest)
        world.step(5)
        world.call("system.load", name="later", source="function tick() spawn {} end")
        world.step(10)
        world.call("world.create", world="what-if", fork={"world": "main", "at": 5})
        info = world.call("world.info", world="what-if")
        self.assertEqual((info["tick"], info["dt"], info["rate"], info["entities"], info["fork"],
                          info["past"]["oldest"]),
                         (5, 0.1, 0, 2, True, None))
        world.call("world.step", world="what-if", count=10)
        rows = world.rows(world="what-if")
        self.assertEqual((rows.pop(hero), sorted(row["Note"] for row in rows.values())),
                         ({"Health": 15}, ["rang at 10", "rang at 15"]))  # Its top level ran again.
        self.daemon.kill()
        self.start("--data", "data")
        world = self.connect()
        world.call("world.step", world="what-if")
        self.assertEqual((world.rows("Health", world="what-if"), world.call("world.info", world="what-if")["fork"]),
                         ({hero: {"Health": 16}}, True))

    def test_the_present_is_forked_without_a_past_or_its_keys(self):
        world = self.world()
        world.call("world.configure", rate=0.001)
        entity = world.call("entity.spawn", components={"Health": 1}, once="key")["entity"]
        world.call("world.create", world="copy", fork={"world": "main"}, retain=5)
        self.assertEqual(world.rows(world="copy"), {entity: {"Health": 1}})
        self.assertNotEqual(world.call("entity.spawn", world="copy", once="key")["entity"], entity)
        info = world.call("world.info", world="copy")
        self.assertEqual((info["dt"], info["retain"], len(world.rows())), (1000, 5, 1))

    def test_a_fork_that_fails_makes_no_world(self):
        world = self.world("--max-worlds", 2)
        for kind, fork in [("UnknownWorld", {"world": "mian"}), ("UnknownWorld", {"world": "copy"}),
                           ("InvalidParams", {}),
                           ("NotRetained", {"world": "main", "at": 1}), ("InvalidParams",
                                                                         {"world": "main", "tick": 1})]:
            with self.refused(kind):
                world.call("world.create", world="copy", fork=fork)
        with self.refused("WorldExists"):
            world.call("world.create", world="main", fork={"world": "main"})
        world.call("world.create", world="copy", fork={"world": "main"})
        with self.refused("LimitExceeded"):
            world.call("world.create", world="third", fork={"world": "copy"})
        self.assertEqual(len(world.call("world.list")["worlds"]), 2)
