"""Tokens and roles. What a player can learn is the simulation's to test."""

import json
import re
import signal

from case import Case, at
from wire import Mirror, Refused, eventually, request

TOKENS = {"tokens": [{"token": "viewer", "role": "read"}, {"token": "editor", "role": "write"},
                     {"token": "narrow", "role": "write", "worlds": ["main"],
                      "components": ["Position"]}]}


class Access(Case):
    def setUp(self):
        super().setUp()
        self.admin = self.world("--tokens", self.write("tokens.json", json.dumps(TOKENS)),
                                "--log-level", "debug", token="root-secret")
        self.entity = self.admin.spawn(Position=at(1), Health=7, Name="spy")

    def player(self, **terms):
        return self.admin.call("auth.issue", entity=self.entity, **terms)["token"]

    def test_a_stranger_gets_only_ping_health_and_the_page(self):
        stranger = self.connect()
        stranger.call("server.ping")
        for method in "world.list", "rpc.discover", "no.such":
            with self.refused("Unauthorized"):
                stranger.call(method)
        with self.refused("Unauthorized"):
            stranger.call("auth.login", token="wrong-secret")
        self.assertEqual([self.daemon.http(path)[0] for path in ("/", "/healthz", "/metrics")],
                         [200, 200, 401])
        self.assertNotIn("secret", self.daemon.log())

    def test_http_takes_a_bearer_token(self):
        reply = self.daemon.http("/rpc", request("query.count", query="*"),
                                 Authorization="Bearer viewer")[1]
        self.assertEqual(json.loads(reply)["result"], {"count": 1})

    def test_each_role_stops_where_the_next_begins(self):
        viewer, editor = self.connect("viewer"), self.connect("editor")
        editor.set("spy", Health=8)
        self.assertEqual(viewer.get("spy")["Health"], 8)
        for client, method, params in [
                (viewer, "entity.spawn", {}), (viewer, "event.emit", {"name": "a"}),
                (editor, "world.step", {}), (editor, "component.define", {"name": "A"}),
                (editor, "system.list", {}), (editor, "auth.issue", {"entity": self.entity}),
                (editor, "stream.subscribe", {"query": "*", "lossless": True})]:
            with self.refused("Forbidden"):
                client.call(method, **params)

    def test_a_component_outside_the_list_cannot_be_learnt(self):
        narrow, seen = self.connect("narrow"), {self.entity: {"Position": at(1)}}
        self.admin.call("resource.set", name="Health", value=1)
        self.assertEqual((narrow.rows("*"), Mirror(narrow, "*").rows), (seen, seen))
        for method in "world.dump", "component.list", "resource.list":
            self.assertNotRegex(json.dumps(narrow.call(method)), "Health|spy")
        for query in "!Health", "Health > 1", "Position | Health", "ChildOf -> (Position)":
            with self.refused("UnknownComponent"):
                narrow.rows(query)
        self.assertEqual(self.daemon.http("/metrics", Authorization="Bearer narrow")[0], 403)
        self.admin.call("world.create", world="other")
        self.assertEqual([world["name"] for world in narrow.call("world.list")["worlds"]], ["main"])
        for method, params in [("world.info", {"world": "other"}), ("entity.get", {"entity": "spy"}),
                               ("query.run", {"query": "Position, exclusive"})]:
            with self.refused("Forbidden"):
                narrow.call(method, **params)

    def test_a_broken_tokens_file_is_refused_without_quoting_it(self):
        for text in '{"secret": 1}', '{"tokens": [{"token": "secret", "role": "boss"}]}', "{secret":
            self.assertNotIn("secret", self.fail_to_start("--tokens", self.write("bad.json", text)))

    def hang_up(self, text):
        """What the daemon logs when it is told to read this as its tokens."""
        self.write("tokens.json", text)
        start = len(self.daemon.log())
        self.daemon.process.send_signal(signal.SIGHUP)
        eventually(lambda: "SIGHUP" in self.daemon.log()[start:])
        return self.daemon.log()[start:]

    def test_a_hangup_ends_the_tokens_that_are_gone_or_changed_and_no_others(self):
        viewer, editor, narrow = (self.connect(entry["token"]) for entry in TOKENS["tokens"])
        player = self.connect(self.player())
        Mirror(narrow, "*")
        self.hang_up(json.dumps({"tokens": [
            {"token": "viewer", "role": "read"}, {"token": "new", "role": "admin"},
            {**TOKENS["tokens"][2], "components": ["Health"]}]}))
        self.assertEqual((editor.farewell(), narrow.farewell()), ("revoked", "revoked"))
        with self.refused("Unauthorized"):
            self.connect().call("auth.login", token="editor")
        self.assertEqual(self.connect("narrow").rows(), {self.entity: {"Health": 7}})
        for client in viewer, player, self.admin, self.connect("new"), self.connect("root-secret"):
            self.assertEqual(client.call("query.count", query="*"), {"count": 1})

    def test_a_hangup_gives_the_past_and_takes_it_away(self):
        for past, kind in (True, "NotRetained"), (False, "Forbidden"):
            self.hang_up(json.dumps({"tokens": [{"token": "viewer", "role": "read", "past": past}]}))
            with self.refused(kind):
                self.connect("viewer").call("query.count", query="*", at=0)

    def test_a_hangup_with_a_bad_file_keeps_all_tokens_and_says_why(self):
        editor, new = self.connect("editor"), {"token": "new", "role": "read"}
        for entries, reason in [([new, {"token": "b", "role": "boss"}], "a role is read"),
                                ([new, new], "given twice"), ([], "at least one"),
                                ([new, {"token": "root-secret", "role": "read"}], "given twice")]:
            self.assertIn(reason, self.hang_up(json.dumps({"tokens": entries})))
            with self.refused("Unauthorized"):
                self.connect().call("auth.login", token="new")
        self.assertEqual(editor.get("spy"), self.connect("viewer").get("spy"))

    def test_a_hangup_without_a_file_of_tokens_only_says_so(self):
        client = self.world()
        self.assertIn("nothing to read", self.hang_up(""))
        self.assertEqual(client.step(), 1)

    def test_a_players_connections_are_announced(self):
        listener = Mirror(self.connect("viewer"), events=["_connected", "_disconnected"])
        self.connect(self.player()).close()
        eventually(lambda: self.admin.step() and listener.drain() and len(listener.events) == 2)
        self.assertEqual([(event["name"], event["from"]) for event in listener.events],
                         [("_connected", self.entity), ("_disconnected", self.entity)])

    def test_a_players_token_ends_when_it_is_revoked_or_expires(self):
        token = self.player()
        player = self.connect(token)
        self.admin.call("auth.revoke", token=token)
        self.assertEqual(player.farewell(), "revoked")
        with self.refused("Unauthorized"):
            self.connect().call("auth.login", token=self.player(ttl=1e-9))

    def test_a_player_has_its_own_limits(self):
        player = self.connect(self.player(read=["Position"]))
        for _ in range(16):
            player.call("stream.subscribe", query="Position")
        with self.refused("LimitExceeded", "16"):
            player.call("stream.subscribe", query="Position")
        player.send(request("server.ping") * 5000)
        self.assertIn("240 requests", str([player.reply() for _ in range(5000)]))
        reply = player.send(request("server.ping", padding="x" * 70000)).reply()
        self.assertEqual(Refused(reply["error"]).kind, "LimitExceeded")

    def test_a_players_large_message_costs_many_requests(self):
        player = self.connect(self.player(emit=["chat"]))
        player.send(request("event.emit", name="chat", data=[[]] * 20000) * 100)
        taken = ["result" in player.reply() for _ in range(100)]
        self.assertEqual((taken[0], sum(taken) < 50), (True, True))

    def test_only_so_many_of_a_players_streams_are_kept_for_resuming(self):
        token, mirrors = self.player(read=["Health"]), []
        for number in range(33):
            mirrors.append(Mirror(self.connect(token), f"Health > {number}"))
            mirrors[-1].client.close()
            eventually(lambda: not self.admin.call("world.info")["streams"])
        self.admin.spawn()
        self.assertEqual(["reset" in mirror.subscribe(self.connect(token)) for mirror in mirrors[-2:]], [False, True])


class Exposed(Case):
    def test_beyond_loopback_it_makes_a_token_and_prints_it_once(self):
        self.start("--listen", "0.0.0.0:0", "--log-level", "error")
        token, = re.findall(r"admin token is (\w+)", self.daemon.log())
        with self.refused("Unauthorized"):
            self.connect().call("world.list")
        self.assertEqual(self.connect().call("auth.login", token=token), {"role": "admin"})
