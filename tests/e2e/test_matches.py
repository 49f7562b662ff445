"""Worlds from templates, which scripts make, message and drop."""

import json
import shutil
import signal
import threading

from match_case import BOB, MATCH, MatchCase, inbox, invoke, names
from store_case import DATA, StoreCase
from wire import Mirror, Refused, eventually, request


def match(**options):
    return {"template": "match", **options}


def last_frames(player):
    """Those that come before its stream or its connection ends."""
    frames = []
    while (notice := player.notice())["method"] == "stream.frame":
        frames.append(notice["params"])
    return frames


class Templates(MatchCase):
    def published_match(self, *flags):
        """An admin of a writer that has the match "m"."""
        self.start_nats()
        admin = self.lobby(*flags, "--publish", self.nats.url)
        admin.call("world.create", world="m", template="match")
        return admin

    def players_of_every_pace(self):
        """Three with streams of "m" at the writer, then three at a new replica."""
        wishes = {"every": 7}, {"window": 1}, {}
        players = [self.join(world="m") for _ in wishes]
        self.start_replica("--token", "root", token="root")
        players += [self.join(BOB, world="m") for _ in wishes]
        for player, wish in zip(players, wishes * 2, strict=True):
            player.call("stream.subscribe", query="Place", events=["over"], **wish)
        return players

    def test_a_world_knows_its_name_args_and_seed_after_a_restart_and_in_a_fork(self):
        admin = self.lobby(*DATA)
        admin.call("world.create", world="m", **match(args={"map": [1]}, idle=1000))
        info = admin.call("world.info", world="m")
        admin.call("world.create", world="twin", **match(args={"map": [1]}, seed=info["seed"]))
        admin.call("world.create", world="copy", fork={"world": "m"})
        _, args, number = invoke(admin, "about", "m")
        self.assertEqual([invoke(admin, "about", each) for each in ("twin", "copy")],
                         [["twin", args, number], ["copy", {"map": [1]}, number]])
        admin.call("world.configure", world="m", idle=2000)
        self.daemon.kill()
        admin = self.lobby(*DATA)
        self.assertEqual(invoke(admin, "about", "m"), ["m", args, number])
        self.assertEqual([admin.call("world.info", world=each)["idle"] for each in ("m", "copy")], [2000, None])
        self.assertEqual(admin.call("template.list"), {"templates": [{"name": "match"}]})

    def test_a_template_that_fails_makes_no_world_and_says_why(self):
        admin = self.lobby(*DATA, "--max-script-ms", 100, "--max-worlds", 3)
        with self.refused("ScriptFailed", "match:4: these args will not do"):
            admin.call("world.create", world="m", **match(args={"broken": True}))
        with self.refused("UnknownTemplate", 'did you mean "match"'):
            admin.call("world.create", world="m", template="matsch")
        for options, saying in (match(args={"broken": True}), "these args will not do"), \
                (match(args={"spins": True}), "match:5: it ran for"), (match(args={"nests": True}), "its first tick"), \
                (match(world="main"), "already"), (match(world="a b"), "1 to 64"), (match(idle=0), "above 0"), \
                (match(sead=1), 'did you mean "seed"'), ({"template": "none"}, "no template"), ({}, "template"):
            with self.refused("ScriptFailed", saying):
                invoke(admin, "make", options=options)
        with self.refused("Refused", "second thoughts"):
            invoke(admin, "make", options=match(world="m"), fail=True)
        self.assertEqual(names(admin), {"main"})
        admin.call("world.create", world="m", **match(args={"nests": True}))
        with self.refused("ScriptFailed", "--max-worlds"):
            invoke(admin, "make", options=match())
        made = names(admin)
        self.daemon.kill()
        self.assertEqual((names(self.lobby(*DATA)) >= made, len(made)), (True, 3))

    def test_a_reload_reaches_every_world_and_a_typo_stops_none(self):
        admin = self.lobby(*DATA)
        worlds = [invoke(admin, "make", options=match()) for _ in range(3)]
        self.write("match.lua", MATCH.replace("return 1", "return 22"))
        eventually(lambda: [invoke(admin, "version", each) for each in worlds] == [22] * 3)
        self.write("match.lua", "function (")
        eventually(lambda: admin.call("system.list", world=worlds[0])["systems"][0]["error"])
        self.assertEqual(invoke(admin, "version", worlds[0]), 22)
        eventually(lambda: "cannot use match.lua: match:1:" in self.daemon.log())
        admin.call("world.create", world="m", template="match")
        self.assertEqual(invoke(admin, "version", "m"), 22)
        self.daemon.stop()
        self.start("--template", "match.lua")
        with self.refused("ScriptFailed", "match:1:"):
            self.connect().call("world.create", world="m", template="match")
        self.start(*DATA)
        [system] = self.connect().call("system.list", world=worlds[0])["systems"]
        self.assertEqual((system["running"], "no such --template" in system["error"]), (False, True))
        self.daemon.stop()
        self.assertEqual(invoke(self.lobby(*DATA), "version", worlds[0]), 1)

    def test_a_world_with_a_player_is_not_idle(self):
        admin = self.lobby()
        admin.call("world.create", world="m", template="match")
        ann = self.join(world="m")
        admin.call("world.configure", world="m", idle=0.05)
        admin.call("world.create", world="empty", idle=0.2)
        eventually(lambda: names(admin) == {"main", "m"})
        self.assertEqual(admin.call("world.list")["worlds"][1]["players"], 1)
        self.assertIn('worldd_players{world="m"} 1\n', self.daemon.http("/metrics", Authorization="Bearer root")[1])
        self.join(client=ann, world="main")
        eventually(lambda: names(admin) == {"main"})

    def test_a_world_that_sleeps_ticks_only_for_players_and_for_news(self):
        def clock():
            return admin.call("world.clock", world="m")

        def await_sleep():
            """Its tick, once it has missed ten."""
            return eventually(lambda: (now := clock())["elapsed_ms"] > 100 and now)["tick"]

        admin = self.lobby(*DATA)
        invoke(admin, "make", options=match(world="m", rate=100, sleep=True))
        self.assertEqual(self.await_inbox(admin, 1), [["first", "m"]])
        before = await_sleep()
        admin.call("entity.spawn", world="m")
        eventually(lambda: clock()["tick"] > before)
        self.assertEqual(await_sleep(), before + 1)
        admin.call("event.emit", world="m", name="count", data=3)
        self.assertEqual(self.await_inbox(admin, 2)[1], [0, "m"])
        ann = self.join(world="m")
        eventually(lambda: clock()["tick"] > before + 10)
        ann.close()
        await_sleep()
        self.daemon.kill()
        admin = self.lobby(*DATA)
        before = await_sleep()
        admin.call("world.configure", world="m", sleep=False)
        eventually(lambda: clock()["tick"] > before + 10)

    def test_a_world_that_is_not_stored_leaves_nothing_on_the_disk(self):
        admin = self.lobby(*DATA)
        admin.call("world.create", world="fleeting", **match(stored=False, retain=1000))
        self.join(world="fleeting")
        admin.call("world.step", world="fleeting", count=3)
        self.assertEqual(len(admin.rows("Place", world="fleeting", at=1)), 1)
        self.daemon.stop()
        files = [path for path in self.folder.glob("data/**/*") if path.is_file()]
        self.assertEqual([path.name for path in files], ["worldd.db"])
        self.assertNotIn(b"fleeting", files[0].read_bytes())

    def test_a_world_is_dropped_after_its_frames_or_its_reply(self):
        admin = self.lobby(*DATA)
        for name in "a", "b":
            admin.call("world.create", world=name, template="match")
        events = Mirror(self.connect("root"), events=["over"], world="a")
        admin.call("event.emit", world="a", name="whistle")
        admin.call("world.step", world="a")
        self.assertEqual(events.next()["events"][0]["name"], "over")
        with self.refused("UnknownWorld"):
            events.next()
        ann, bob = self.join(world="b"), self.join(BOB, world="b")
        self.assertEqual((invoke(ann, "finish"), ann.farewell(), bob.farewell()), ("over", "dropped", "dropped"))
        self.assertEqual(names(admin), {"main"})

    def test_the_last_tick_reaches_streams_that_had_no_room_or_were_not_due(self):
        admin = self.published_match()
        players = self.players_of_every_pace()
        admin.call("event.emit", world="m", name="whistle", data=20000)
        admin.call("world.step", world="m")
        for player in players:
            frames = last_frames(player)
            added = {row["entity"] for frame in frames for row in frame.get("added", [])}
            self.assertEqual((len(added), frames[-1]["events"][0]["name"]), (20002, "over"))

    def test_what_the_procedure_that_ends_a_match_does_reaches_every_stream(self):
        self.published_match(*DATA)
        players = self.players_of_every_pace()
        invoke(players[2], "finish", says=7)
        for player in players:
            events = last_frames(player)[-1].get("events", [])
            self.assertEqual([(event["name"], event["data"]) for event in events], [("over", 7)])

    def test_the_last_tick_reaches_a_player_that_has_spent_its_share(self):
        admin = self.lobby("--max-player-visits", 1000)
        admin.call("world.create", world="m", template="match", rate=100)
        # Not by a join, which is charged by the clock: at this share, a millisecond is 100 s of debt.
        entity = admin.call("entity.spawn", world="m", components={"Place": {}})["entity"]
        token = admin.call("auth.issue", world="m", entity=entity, read=["Place"], listen=["over"])["token"]
        player = self.connect(token)
        player.call("stream.subscribe", query="Place", events=["over"])
        player.notice()
        admin.call("batch.spawn", world="m", count=20000, components={"Place": {}})
        player.notice()
        admin.call("event.emit", world="m", name="whistle")
        self.assertEqual(last_frames(player)[-1]["events"][0]["name"], "over")

    def test_the_last_tick_reaches_the_players_of_a_replica_that_a_recorder_holds_back(self):
        admin = self.published_match()
        self.start_replica("--token", "root", token="root")
        player, recorder, onlooker = self.join(world="m"), self.connect("root"), self.connect("root")
        player.call("stream.subscribe", query="Place", events=["over"])
        recorder.call("stream.subscribe", world="m", query="Place", lossless=True, window=1)
        admin.call("event.emit", world="m", name="whistle")
        admin.call("world.step", world="m")
        admin.call("world.create", world="later")
        eventually(lambda: "later" in names(onlooker))
        self.assertRaisesRegex(Refused, "its world was dropped", player.rows, "Place")

        admin.call("world.create", world="m", template="match")
        entity = admin.call("entity.spawn", world="m", components={"Place": {"x": 5}})["entity"]
        heir = self.connect(admin.call("auth.issue", world="m", entity=entity, read=["Place"])["token"])
        self.assertRaisesRegex(Refused, "does not have the player's world yet", heir.rows, "Place")
        recorder.close()
        self.assertEqual(last_frames(player)[-1]["events"][0]["name"], "over")
        self.assertEqual(heir.call("entity.get", entity=entity)["components"]["Place"]["x"], 5)

    def test_the_last_tick_reaches_a_replica_though_the_feed_had_no_room(self):
        admin = self.published_match()
        self.start_replica("--token", "root", token="root")
        player = self.join(world="m")
        player.call("stream.subscribe", query="Place", events=["over"])
        self.nats.process.send_signal(signal.SIGSTOP)
        admin.call("world.step", world="m", count=5000)  # More updates than may wait for NATS.
        invoke(admin, "finish", "m", says=7)
        eventually(lambda: "m" not in names(admin))
        self.nats.process.send_signal(signal.SIGCONT)
        self.assertEqual(last_frames(player)[-1]["events"][0]["data"], 7)

    def test_a_batch_that_ends_a_match_is_answered_as_far_as_it_came(self):
        self.start_nats()
        admin = self.lobby(*DATA, "--publish", self.nats.url)
        players = {"here": self.connect()}
        self.start_replica("--token", "root", token="root")
        players["there"] = self.connect()
        batch = [request("server.ping", 1), request("procedure.call", 2, name="finish"), request("entity.get", 3)]
        for world, player in players.items():
            admin.call("world.create", world=world, template="match")
            self.join(client=player, world=world)
            replies = player.send(json.dumps([json.loads(call) for call in batch]).encode() + b"\n").read()
            self.assertEqual([reply["id"] for reply in replies if "result" in reply], [1, 2])
            self.assertEqual((replies[1]["result"]["value"], player.farewell()), ("over", "dropped"))

    def test_scripts_of_many_worlds_race_for_the_same_names(self):
        def race(maker):
            client = self.connect("root")
            for turn in range(60):
                try:
                    name = invoke(client, "make", maker, options=match(world=f"m{turn % 2}"))
                    invoke(client, "finish", name)
                    finished.append(name)
                except Refused as error:
                    refusals.add("already" in error.message)

        admin = self.lobby(*DATA, "--template", "lobby.lua", "--threads", 4)
        finished, refusals = [], set()
        for maker in "abc":
            admin.call("world.create", world=maker, template="lobby")
        threads = [threading.Thread(target=race, args=[maker]) for maker in "abc"]
        for each in *(thread.start for thread in threads), *(thread.join for thread in threads):
            each()
        self.assertLessEqual(refusals, {True})
        self.assertEqual(sorted(sender for _, sender in self.await_inbox(admin, len(finished))), sorted(finished))


class Messages(MatchCase, StoreCase):
    def test_they_come_in_order_though_the_sender_has_gone_and_its_name_is_used_again(self):
        admin = self.lobby(*DATA)
        admin.send(b"".join(request("world.create", world="m", template="match") +
                            request("procedure.call", world="m", name="finish", args={"notes": 3}) for _ in range(4)))
        self.assertEqual([reply for _ in range(8) if "error" in (reply := admin.reply())], [])
        self.assertEqual(self.await_inbox(admin, 12), [[1, "m"], [2, "m"], [3, "m"]] * 4)

    def test_one_is_dropped_with_its_world_and_refused_if_it_is_the_daemons_own(self):
        admin = self.lobby()
        invoke(admin, "make", options=match(world="m"))
        admin.call("world.drop", world="m")
        self.assertFalse(invoke(admin, "send", to="m", name="hello", data="lost"))
        admin.call("world.create", world="m", template="match")
        self.assertTrue(invoke(admin, "send", to="m", name="hello", data="second"))
        admin.call("world.step", world="m")
        self.assertEqual(self.await_inbox(admin, 1), [["second", "m"]])
        for name, data, saying in ("_connected", 1, "daemon's own"), ("a b", 1, "name"), ("x", "x" * 70000, "65536"):
            with self.refused("ScriptFailed", saying):
                invoke(admin, "send", to="m", name=name, data=data)

    def test_a_step_sees_those_of_every_call_that_was_answered(self):
        admin = self.lobby(*DATA)
        for stored in True, False:
            admin.call("world.create", world=f"m{stored}", **match(stored=stored))
        for number in range(40):
            invoke(admin, "send", to=f"m{number % 2 == 0}", name="hello", data=number)
            admin.call("world.step", world=f"m{number % 2 == 0}")
            admin.step()
            self.assertEqual(inbox(admin)[-1][0], number)

    def test_they_wait_while_a_script_has_stopped(self):
        admin = self.lobby()
        admin.call("system.load", name="broken", source="function tick() error('no') end")
        admin.step()
        invoke(admin, "send", to="main", name="note", data=1)
        admin.step(2)
        self.assertEqual(inbox(admin), [])
        admin.call("system.remove", name="broken")
        self.assertEqual(self.await_inbox(admin, 1), [[1, "main"]])

    def test_a_tick_that_fails_leaves_them_for_that_script_alone(self):
        teller = '''on("note", function(data) emit("told", data) assert(data ~= "bad") end)
                    function tick() assert(not find("bug")) end'''
        admin = self.lobby(*DATA)
        admin.call("system.load", name="teller", source=teller)
        bug = admin.spawn(Name="bug")
        for data in 1, 2:
            invoke(admin, "send", to="main", name="note", data=data)
        self.assertEqual(len(admin.call("world.step")["errors"]), 1)
        admin.call("entity.despawn", entity=bug)
        self.daemon.kill()
        admin = self.lobby(*DATA)
        told = Mirror(self.connect("root"), events=["told"])
        for data in "bad", 3:
            invoke(admin, "send", to="main", name="note", data=data)
        admin.step()
        admin.call("system.load", name="teller", source=teller)
        admin.step()
        self.assertEqual([event["data"] for event in told.next()["events"]], [1, 2, 3])
        self.assertEqual([data for data, _ in inbox(admin)], [1, 2, "bad", 3])

    def test_a_script_that_spends_its_budget_and_does_not_load_again_gets_the_rest_later(self):
        teller = 'on("note", function(data) while data == "spin" do end emit("told", data) end, { isolate = true })'
        admin = self.lobby()
        admin.call("system.load", name="teller", source=teller + ' spawn { Name = "only once" }')
        told = Mirror(self.connect("root"), events=["told"])
        for data in 1, "spin", 2, 3:
            invoke(admin, "send", to="main", name="note", data=data)
        admin.step()
        self.assertEqual([event["data"] for event in told.next()["events"]], [1])
        admin.call("system.load", name="teller", source=teller)
        invoke(admin, "send", to="main", name="note", data=4)
        admin.step()
        self.assertEqual([event["data"] for event in told.next()["events"]], [2, 3, 4])
        self.assertEqual([data for data, _ in inbox(admin)], [1, "spin", 2, 3, 4])

    def test_a_backlog_is_spread_over_ticks(self):
        admin = self.lobby()
        admin.call("system.load", name="lobby2", source='''
            worldd.procedure("flood", {}, function() for n = 1, 1500 do worldd.send("main", "pay", n) end end)''')
        paid = Mirror(self.connect("root"), events=["pay"])
        invoke(admin, "flood")
        admin.step(2)
        self.assertEqual([[event["data"] for event in paid.next()["events"]] for _ in "ab"],
                         [[*range(1, 1025)], [*range(1025, 1501)]])

    def test_dropped_worlds_whose_messages_wait_count_towards_the_limit(self):
        admin = self.lobby("--max-worlds", 3)
        with self.refused("LimitExceeded", "--max-worlds"):
            for number in range(20):
                admin.call("world.create", world=f"m{number}", template="match")
                invoke(admin, "finish", f"m{number}", notes=16000)
                admin.call("world.info")

    def test_a_fork_touches_no_other_world(self):
        admin = self.lobby()
        admin.call("world.create", world="copy", fork={"world": "main"})
        self.assertRegex(invoke(admin, "make", "copy", options=match()), "^match-[0-9a-f]{16}$")
        self.assertFalse(invoke(admin, "send", "copy", to="main", name="note", data=1))
        admin.step()
        self.assertEqual((names(admin), inbox(admin)), ({"main", "copy"}, []))

    def test_a_script_from_the_wire_reaches_what_its_token_could_also_after_a_restart(self):
        flags = *DATA, "--tokens", self.write(
            "tokens", '{"tokens": [{"token": "tenant", "role": "admin", "worlds": ["mine", "spare"]}]}')
        self.lobby(*flags)
        tenant = self.connect("tenant")
        tenant.call("world.create", world="mine")
        tenant.call("system.load", world="mine", name="lobby", source=(self.folder / "lobby.lua").read_text())
        for _ in range(2):
            with self.refused("ScriptFailed", 'not for the world "main"'):
                invoke(tenant, "send", "mine", to="main", name="note", data=1)
            with self.refused("ScriptFailed", "not for the world"):
                invoke(tenant, "make", "mine", options=match())
            tenant.call("world.drop", world=invoke(tenant, "make", "mine", options=match(world="spare")))
            self.daemon.kill()
            self.lobby(*flags)
            tenant = self.connect("tenant")

    def crash_during(self, written, method, **params):
        """Whether that was answered before the disk's end."""
        admin = self.lobby(*DATA, env=self.faulty())
        self.write("fatal", " " * written)
        try:
            admin.call(method, **params)
            admin.call("world.step", count=3)
            return True
        except ConnectionError:
            return False
        finally:
            self.daemon.kill()
            (self.folder / "fatal").unlink()

    def at_each_crash(self, step, method, **params):
        self.daemon.stop()
        shutil.copytree(self.folder / "data", self.folder / "before")
        for written in range(0, 100 * step, step):
            shutil.copytree(self.folder / "before", self.folder / "data", dirs_exist_ok=True)
            was_answered = self.crash_during(written, method, **params)
            yield self.lobby(*DATA), was_answered
            self.daemon.kill()
            shutil.rmtree(self.folder / "data")
            if was_answered:
                return self.assertGreater(written, 0)
        self.fail("it was never answered")

    def test_a_crash_at_any_write_pays_out_once_or_leaves_the_match(self):
        self.lobby(*DATA).call("world.create", world="m", template="match")
        for admin, was_answered in self.at_each_crash(4200, "procedure.call", world="m", name="finish"):
            if "m" in names(admin):
                self.assertFalse(was_answered)
                invoke(admin, "finish", "m")
            self.assertEqual(self.await_inbox(admin, 1), [[1, "m"]])
            admin.call("world.create", world="m")

    def test_a_crash_at_any_write_keeps_a_large_world_with_the_transaction_that_made_it(self):
        self.lobby(*DATA)
        ops = [{"method": "entity.spawn", "params": {"components": {"Name": "paid"}}},
               {"method": "procedure.call", "params": {
                   "name": "make", "args": {"options": match(world="m", args={"ballast": 2500000})}}}]
        for admin, was_answered in self.at_each_crash(500000, "batch.apply", ops=ops):
            is_paid = bool(admin.rows("Name"))
            self.assertEqual(("m" in names(admin), is_paid or not was_answered), (is_paid, True))
            if is_paid:
                eventually(lambda: admin.call("world.step", world="m") and admin.step() and inbox(admin))
                self.assertEqual(inbox(admin), [["first", "m"]])

    def test_a_join_that_the_disk_does_not_take_leaves_the_connection_where_it_was(self):
        admin = self.lobby(*DATA, env=self.faulty())
        admin.call("world.create", world="m", template="match")
        ann = self.join()
        Mirror(ann, "Wins")
        self.write("full", "")
        with self.refused("StorageFailed"):
            self.join(client=ann, world="m")
        self.assertEqual((ann.call("auth.info")["world"], list(ann.notices)), ("main", []))
        (self.folder / "full").unlink()

    def test_nothing_leaves_while_the_disk_is_full(self):
        admin = self.lobby(*DATA, env=self.faulty())
        admin.call("world.create", world="m", template="match")
        admin.call("world.create", world="fleeting", **match(stored=False))
        self.write("full", "")
        with self.refused("StorageFailed"):
            invoke(admin, "finish", "m")
        with self.refused("StorageFailed"):
            self.join()
        self.assertEqual(invoke(admin, "version", self.join(world="fleeting").call("auth.info")["world"]), 1)
        (self.folder / "full").unlink()
        eventually(lambda: self.daemon.http("/healthz")[0] == 200)
        self.assertEqual(self.await_inbox(admin, 1), [[1, "m"]])
