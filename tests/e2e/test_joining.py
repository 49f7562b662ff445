"""Joining as a guest, and moving between worlds."""

import hashlib

from match_case import ANN, BOB, MatchCase, invoke
from store_case import DATA
from websocket_wire import FINAL, TEXT, frame, read_message, upgrade
from wire import Mirror, Refused, eventually, request


class Joining(MatchCase):
    def test_an_identity_finds_its_entity_again_while_that_lives_and_after_a_crash(self):
        admin = self.lobby(*DATA)
        events = Mirror(self.connect("root"), events=["joined"])
        ann = self.join().entity
        admin.step()
        self.assertEqual(events.next()["events"][0]["data"],
                         {"identity": "guest:" + hashlib.sha256(ANN.encode()).hexdigest()})
        self.assertNotEqual(self.join(BOB).entity, ann)
        self.daemon.kill()
        self.assertNotIn(ANN.encode(), b"".join(path.read_bytes() for path in self.folder.glob("data/worldd*")))
        admin = self.lobby(*DATA)
        self.assertEqual(self.join().entity, ann)
        admin.call("entity.despawn", entity=ann)
        self.assertNotEqual(self.join().entity, ann)

    def test_a_stranger_cannot_tell_which_worlds_there_are_but_the_log_says(self):
        admin = self.lobby()
        admin.call("world.create", world="plain")
        admin.call("world.create", world="copy", fork={"world": "main"})
        messages = set()
        for params in {"world": "none", "guest": ANN}, {"world": "plain", "guest": ANN}, \
                {"world": "copy", "guest": ANN}, {"world": "no such!", "guest": ANN}, {"jwt": "a.b.c"}:
            with self.assertRaises(Refused) as caught:
                self.connect().call("auth.join", **params)
            messages.add((caught.exception.kind, caught.exception.message, str(caught.exception.data)))
        self.assertEqual([kind for kind, *_ in messages], ["Unauthorized"])
        self.assertIn('a join to world "none" failed: there is no such world', self.daemon.log())
        for params in {}, {"guest": ANN, "jwt": "a.b.c"}, {"guest": "ä" * 15}:
            with self.refused("InvalidParams"):
                self.connect().call("auth.join", **params)

    def test_a_join_that_fails_changes_nothing(self):
        admin = self.lobby()
        ann = self.join()
        mirror = Mirror(ann, "Wins")
        with self.refused("Refused", "not you", detail={"until_level": 3}):
            self.join(BOB, ann, data="rude")
        for rights, saying in (None, "no table"), ({"read": ["Wins"]}, "entity"), \
                ({"entity": ann.entity, "read": ["Wims"]}, 'did you mean "Wins"'), \
                ({"entity": ann.entity, "read": "Wins"}, "returned, read: expected a list"), \
                ({"entity": ann.entity, "world": "other"}, "its own world"):
            with self.refused("ScriptFailed", "the daemon's log says why"):
                self.join(BOB, ann, data={"rights": rights})
            self.assertIn(saying, admin.call("system.list")["systems"][0]["call_error"])
        admin.set(ann.entity, Wins=2)
        admin.step()
        mirror.drain()
        self.assertEqual((mirror.rows, admin.rows()), ({ann.entity: {"Wins": 2}},) * 2)

    def test_moving_ends_the_old_streams_and_queries_before_the_reply(self):
        admin = self.lobby("--retain", 60)
        admin.call("world.create", world="m", template="match")
        events = Mirror(self.connect("root"), events=["_connected", "_disconnected"])
        me = self.join().entity
        ann = self.join(data={"rights": {"entity": me, "read": ["Wins"], "past": 60}})
        admin.step(2)
        streams = {Mirror(ann, "Wins", **more).stream for more in ({}, {"at": 1, "speed": 0})}
        query = ann.call("query.register", query="Wins")["query"]
        self.join(client=ann, world="m")
        self.assertEqual({(each["method"], each["params"]["stream"], each["params"]["error"]["data"]["reason"])
                          for each in ann.notices}, {("stream.end", stream, "joined") for stream in streams})
        self.assertEqual((list(ann.rows("Place")), ann.call("auth.info")["world"]), ([ann.entity], "m"))
        with self.refused("UnknownQuery"):
            ann.rows(query)
        with self.refused("Forbidden"):
            ann.rows("Wins", world="main")
        self.join(client=ann)
        admin.step()
        events.drain()
        self.assertEqual([event["name"] for event in events.events], ["_connected"] * 2 + ["_disconnected"])
        self.assertEqual([admin.call("world.info", world=world)["players"] for world in ("main", "m")], [1, 1])

    def test_an_admin_that_joins_is_a_player_from_then_on(self):
        admin = self.lobby()
        Mirror(admin, "*")
        self.join(client=admin)
        self.assertEqual([each["method"] for each in admin.notices], ["stream.end"])
        with self.refused("Forbidden"):
            admin.step()

    def test_limits_count_by_the_entity(self):
        self.lobby("--max-joins", 1000)
        connections = [self.join() for _ in range(16)]
        with self.refused("LimitExceeded", "16 connections"):
            self.join()
        for each in connections:
            Mirror(each, "Wins")
        self.join(client=connections[0]).notices.clear()
        Mirror(connections[0], "Wins")
        with self.refused("LimitExceeded", "16 streams"):
            Mirror(connections[0], "Wins")
        with self.refused("LimitExceeded", "requests a second"):
            for _ in range(3000):  # Twenty at once, so that a slow machine reaches the limit too.
                for reply in connections[1].send(b"[%s]\n" % b",".join([request("server.ping")[:-1]] * 20)).reply():
                    if "error" in reply:
                        raise Refused(reply["error"])
                self.join(client=connections[1])

    def test_a_script_kicks_earlier_connections_as_it_admits(self):
        admin = self.lobby()
        first = self.join()
        second = self.join(data="alone")
        self.assertEqual((first.farewell(), list(second.rows("Wins"))), ("revoked", [first.entity]))
        self.assertEqual(list(self.join(client=second, data="alone").rows("Wins")), [first.entity])
        admin.call("auth.revoke", entity=second.entity)
        self.assertEqual(second.farewell(), "revoked")

    def count_joins(self, client, secrets):
        client.send(b"".join(request("auth.join", guest=secret, world="none") for secret in secrets))
        return sum(client.reply()["error"]["data"]["kind"] != "LimitExceeded" for _ in secrets)

    def test_one_that_joins_in_a_loop_leaves_room_for_others_at_its_address(self):
        self.lobby("--max-joins", 1)
        self.assertIn(self.count_joins(self.connect(), [ANN] * 100), range(20, 28))
        self.join(BOB)
        self.assertLess(self.count_joins(self.connect(), [f"{number:016}" for number in range(200)]), 100)

    def test_behind_a_proxy_each_address_has_its_own_limit(self):
        def joins(forwarded):
            client = upgrade(self.connect(), headers=f"\r\nX-Forwarded-For: {forwarded}")
            for number in range(20):
                client.send(frame(FINAL | TEXT, request("auth.join", guest=f"{forwarded:->16}{number}")))
            return all("result" in read_message(client) for _ in range(20))

        self.lobby("--max-joins", 1, "--behind-proxy")
        self.assertEqual([joins(each) for each in ("192.0.2.1", "192.0.2.7, 192.0.2.1", "192.0.2.2",
                                                   "2001:db8::1", "2001:db8::2", "2001:db8:1::1")],
                         [True, False, True, True, False, True])
        self.lobby("--max-joins", 1)
        self.assertEqual([joins("192.0.2.1"), joins("192.0.2.2")], [True, False])

    def test_a_player_joins_plays_and_finishes_at_a_replica(self):
        self.start_nats()
        admin = self.lobby("--publish", self.nats.url, *DATA)
        viewer = self.start_replica("--token", "root", token="root")
        with self.refused("Refused", "not you"):
            self.join(data="rude")
        ann = self.join()
        me, lobby = self.join(client=ann, data="alone").entity, Mirror(ann, "Wins")
        match = invoke(ann, "make", options={"template": "match", "args": {"map": 2}})
        self.join(client=ann, world=match)
        self.assertEqual(ann.notice()["params"]["stream"], lobby.stream)
        self.assertEqual(list(ann.rows("Place")), [ann.entity])
        eventually(lambda: viewer.call("world.info", world=match)["players"] == 1)
        info = viewer.call("world.info", world=match)
        self.assertEqual((info["template"], info["args"], info["stored"]), ("match", {"map": 2}, True))
        self.assertEqual((invoke(ann, "finish"), ann.farewell()), ("over", "dropped"))
        self.assertEqual(self.await_inbox(admin, 1), [[1, match]])
        self.assertEqual(self.join().entity, me)
