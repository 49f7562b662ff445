"""Players' sessions, rules of sight and procedures: across restarts, and at replicas."""

from case import at
from replicated import Replicated, status
from store_case import DATA
from test_procedures import BANK
from wire import Mirror, eventually

RIGHTS = {"read": ["Position"], "read_where": {"Health": "$self"}, "sees": "Note == $self.Note", "call": ["transfer"]}


class Sessions(Replicated):
    def populate(self, world):
        self.ann, self.bob, self.eve = (world.spawn(Position={}, Health=10, Note=team)
                                        for team in ("red", "red", "blue"))
        world.call("system.load", name="bank", source=BANK)
        self.gift = {"name": "transfer", "args": {"payer": "$self", "payee": self.bob, "amount": 3}, "once": "gift"}

    def issue(self, world, **more):
        return world.call("auth.issue", entity=self.ann, **{**RIGHTS, **more})["token"]

    def view(self, health):
        return {self.ann: {"Position": at(0), "Health": health}, self.bob: {"Position": at(0)}}

    def test_a_stored_token_keeps_its_rules_and_keys_but_the_store_has_neither_secret(self):
        world = self.world(*DATA, token="root")
        self.populate(world)
        kept, revoked, plain = self.issue(world, stored=True), self.issue(world, stored=True), self.issue(world)
        self.assertEqual(self.connect(plain).call("procedure.call", **self.gift), {"value": 1})
        world.call("auth.revoke", token=revoked)
        self.daemon.kill()
        stored = b"".join(path.read_bytes() for path in (self.folder / "data").iterdir())
        self.assertFalse(kept.encode() in stored or b"gift" in stored)
        self.start(*DATA, "--token", "root")
        player = self.connect(kept)
        self.assertEqual((player.call("procedure.call", **self.gift), player.rows()), ({"value": 1}, self.view(7)))
        for token in revoked, plain:
            with self.refused("Unauthorized"):
                self.connect(token)

    def test_a_renewal_with_fewer_rights_resets_or_ends_each_stream(self):
        world = self.world(token="root")
        self.populate(world)
        first = self.issue(world)
        player, other = self.connect(first), self.connect(first)
        mirrors = Mirror(player, "*"), Mirror(other, "Health")
        for client in player, other:
            client.call("auth.login", token=self.issue(world, read_where={}, sees="Frozen"))
        world.call("auth.revoke", token=first)
        world.step()
        self.assertEqual((mirrors[0].next()["reset"], mirrors[0].rows), (True, {self.ann: {"Position": at(0)}}))
        with self.refused("UnknownComponent"):
            mirrors[1].next()
        with self.refused("Unauthorized"):
            player.call("auth.login", token=world.call("auth.issue", entity=self.bob)["token"])

    def test_a_moved_stream_has_its_own_players_rules_whoever_shared_it(self):
        world = self.world(token="root")
        world.call("component.define", name="Home", fields={"x": "f32", "y": "f32"})
        homes = {world.spawn(Position={}, Home=at(x)): at(x) for x in (100, 200)}
        mirrors = {}
        for entity in homes:
            token = world.call("auth.issue", entity=entity, read=["Position"], read_where={"Home": "$self"})["token"]
            mirrors[entity] = Mirror(self.connect(token), "Position, within(Position, 0, 0, 50)")
        for owner, home in homes.items():
            for mirror in mirrors.values():
                mirror.client.call("stream.move", stream=mirror.stream,
                                   within={"component": "Home", "center": [home["x"], 0], "radius": 1})
            world.step()
            for entity, mirror in mirrors.items():
                mirror.drain()
                self.assertEqual(list(mirror.rows), [owner] * (entity == owner))

    def test_renewing_at_a_replica_and_then_revoking_the_old_token_disconnects_nobody(self):
        self.start_nats()
        writer = self.start_writer()
        self.populate(writer)
        heard = Mirror(self.connect(), events=["_connected", "_disconnected"])
        self.start_replica()
        player = self.connect(old := self.issue(writer))
        for _ in range(30):
            player.call("auth.login", token=(new := self.issue(writer)))
            writer.call("auth.revoke", token=old)
            old = new
        writer.step()
        self.assertEqual([event["name"] for event in heard.next()["events"]], ["_connected"])

    def test_a_player_has_all_of_it_at_a_replica(self):
        self.start_nats()
        writer = self.start_writer(*DATA)
        self.populate(writer)
        self.start_replica()
        kept, plain = self.connect(self.issue(writer, stored=True)), self.connect(self.issue(writer))
        mirror = Mirror(kept, "*", adapt=True)
        for player in kept, plain, self.connect(self.issue(writer), self.writer):
            self.assertEqual((player.call("procedure.call", **self.gift), player.rows()), ({"value": 1}, self.view(7)))
        kept.call("auth.login", token=self.issue(writer, stored=True))
        writer.call("entity.set", entity=self.eve, components={"Note": "red"}, ttl=0.05)
        writer.step()
        self.assertEqual(mirror.next()["added"], [{"entity": self.eve, "data": {"Position": at(0)}}])
        writer.step()
        self.assertEqual(mirror.next()["despawned"], [self.eve])

        self.writer.kill()
        writer = self.start_writer(*DATA)
        self.assertEqual(plain.farewell(), "restarted")
        eventually(lambda: status(self.connect(daemon=self.replica))["connected"])
        self.assertEqual(kept.call("procedure.call", **self.gift), {"value": 1})
        writer.call("component.alter", name="Health", change={"value": "i64"})
        eventually(lambda: writer.step() and mirror.drain() and mirror.rows[self.ann]["Health"] == "7")
        writer.call("system.load", name="kick", source=f"worldd.kick({self.ann})")
        eventually(lambda: kept.notice()["method"] == "connection.end")

    def test_a_replica_tells_its_players_that_their_world_was_dropped(self):
        self.start_nats()
        writer = self.start_writer()
        self.start_replica()
        writer.call("world.create", world="match")
        avatar = writer.call("entity.spawn", world="match")["entity"]
        player = self.connect(writer.call("auth.issue", world="match", entity=avatar)["token"])
        mirror = Mirror(player, "*", world="match")
        writer.call("world.drop", world="match")
        with self.refused("UnknownWorld"):
            mirror.next()
        self.assertEqual(player.farewell(), "dropped")
