"""Players, lobbies and matches on the nodes of a cluster."""

import json

from clustered import Clustered, owner, persist
from match_case import BOB, MatchCase, inbox, invoke, names, notification
from wire import Mirror, eventually

DOOR = """
local inbox = resource "Inbox"
for _, name in ipairs { "_connected", "_disconnected" } do
  on(name, function()
    local all = inbox.notes or list()
    all[#all + 1] = name
    inbox.notes = all
  end)
end
"""


class ClusterMatches(Clustered):
    files, join, await_inbox = MatchCase.files, MatchCase.join, MatchCase.await_inbox

    def setUp(self):
        super().setUp()
        self.a, self.b = self.pair(*self.files(), token="root")

    def at(self, name, token=None):
        return self.connect(token, self.nodes[name])

    def make(self, client, **options):
        return invoke(client, "make", options={"template": "match", **options})

    def players(self, world="main"):
        return [client.call("world.info", world=world)["players"] for client in (self.a, self.b)]

    def test_a_player_goes_from_a_lobby_to_a_match_on_another_node_and_plays(self):
        for name in "ab":
            player = self.join(client=self.at(name))
            eventually(lambda: self.players() == [1, 1])
            match = self.make(player)
            self.join(client=player, world=match)
            self.assertEqual(owner(self.a, match), "b")
            eventually(lambda: self.players() == [0, 0] and self.players(match) == [1, 1])
            mirror = Mirror(player, "Place", inputs=True, events=["over"])
            player.send(notification("input.send", seq=1, data={"x": 2}))
            player.call("input.send", seq=2, data={"x": 3})
            self.a.call("world.step", world=match, count=2)
            while mirror.next().get("input") != 2:
                pass
            self.assertEqual(mirror.rows[player.entity]["Place"]["x"], 5)
            self.assertEqual(invoke(player, "finish", notes=2, says=7), "over")
            self.assertEqual(mirror.next()["events"][0]["data"], 7)
            self.assertEqual(player.notice()["method"], "stream.end")
            self.assertEqual(player.farewell(), "dropped")
            self.a.step()
            self.assertEqual(inbox(self.a)[-3:], [["first", match], [1, match], [2, match]])
            eventually(lambda: inbox(self.b) == inbox(self.a))
            self.assertEqual(names(self.a), {"main"})

    def test_a_world_is_made_only_if_its_transaction_stands_and_its_template_runs_once(self):
        with self.refused("Refused"):
            invoke(self.b, "make", options={"template": "match", "world": "m"}, fail=True)
        with self.refused("ScriptFailed", "these args will not do"):
            self.make(self.b, world="m", args={"broken": True})
        self.assertEqual(names(self.b), {"main"})
        self.assertFalse(invoke(self.b, "send", to="m", name="hello", data=0))
        self.make(self.b, world="m", args={"ballast": 1}, seed=5)
        self.b.call("world.create", world="twin", template="match", args={"ballast": 1}, seed=5)
        self.assertEqual(invoke(self.a, "about", "m")[1:], invoke(self.b, "about", "twin")[1:])
        self.assertEqual(len(self.a.rows(world="m")), 1)

    def test_messages_come_once_and_in_order_while_both_worlds_move(self):
        match = self.make(self.a, rate=100)
        for number in range(12):
            persist(lambda: self.b.call("procedure.call", name="send", once=str(number),
                                        args={"to": match, "name": "hello", "data": number}))
            if number % 4 == 1:
                self.move_off(self.a, "ab"[number // 4 % 2])
        self.assertEqual([note for note, _ in self.await_inbox(self.a, 13)], ["first", *range(12)])

    def test_a_token_works_at_a_node_that_has_no_copy_also_over_http(self):
        for way in "login", "header", "url":
            self.a.call("world.create", world=way, template="match")
            far = "a" if owner(self.a, way) == "b" else "b"
            entity = self.a.call("entity.spawn", world=way, components={"Place": {}})["entity"]
            token = self.a.call("auth.issue", world=way, entity=entity, read=["Place"])["token"]
            with self.refused("Unauthorized"):
                self.at(far, token.replace("player-", "player-0"))
            if way == "login":
                player = self.at(far, token)
                self.assertEqual(list(player.rows("Place")), [entity])
            elif way == "header":
                body = notification("query.count", query="Place").replace(b"{", b'{"id": 1, ', 1)
                reply = self.nodes[far].http("/rpc", body, Authorization=f"Bearer {token}")[1]
                self.assertEqual(json.loads(reply)["result"], {"count": 1})
            else:
                self.assertEqual(self.nodes[far].http(f"/query?query=Place&token={token}")[0], 200)
            {"a": self.a, "b": self.b}[far].call("auth.revoke", token=token)
            self.assertEqual(self.nodes[far].http(f"/query?query=Place&token={token}")[0], 401)
        self.assertEqual(player.farewell(), "revoked")

    def test_a_stranger_cannot_make_a_node_copy_a_world(self):
        self.a.call("system.load", name="big", source="for _ = 1, 100 do spawn {} end")
        with self.refused("Unauthorized"):
            self.at("b", "player-00.main")
        with self.refused("Refused"):
            self.join(client=self.at("b"), data="rude")
        self.assertEqual(self.b.call("server.workers")["worlds"], [])

    def test_joined_players_and_stored_tokens_come_along_and_scripts_notice_only_who_is_lost(self):
        self.a.call("system.load", name="door", source=DOOR)
        kept, lost = self.a.spawn(Wins=3), self.a.spawn(Wins=0)
        token = self.b.call("auth.issue", entity=kept, read=["Wins"], call=["make"], stored=True)["token"]
        players = [self.at(name, token) for name in "ab"] + [self.join(BOB, self.at(name)) for name in "ab"]
        mirrors = [Mirror(player, "Wins") for player in players]
        token = self.b.call("auth.issue", entity=lost)["token"]
        passing = [self.at(name, token) for name in "ab"]
        eventually(lambda: self.a.step() and inbox(self.a) == ["_connected"] * 6)
        for name in "ab":
            self.move_off(self.a, name)
            self.a.set(kept, Wins=ord(name))
            self.a.step()
            for mirror in mirrors:
                eventually(lambda: mirror.drain() is not None and mirror.rows[kept] == {"Wins": ord(name)})
                self.assertEqual(mirror.client.call("procedure.list")["procedures"][0]["name"], "make")
        self.assertEqual([player.farewell() for player in passing], ["restarted"] * 2)
        eventually(lambda: self.players() == [4, 4])
        self.a.step()
        self.assertEqual(inbox(self.a), ["_connected"] * 6 + ["_disconnected"] * 2)
        for entity in kept, players[-1].entity:
            self.b.call("auth.revoke", entity=entity)
        self.assertEqual([player.farewell() for player in players], ["revoked"] * 4)
