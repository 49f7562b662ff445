"""Streams, alters, forks and the past at a replica and on the nodes of a cluster."""

from clustered import Clustered, owner
from match_case import invoke
from pairs_case import PairsCase, Ranking, score, shown, step, totals
from store_case import DATA
from wire import eventually, persist


class AtAReplica(PairsCase):
    def start_publisher(self, *flags):
        self.writer = self.start(*self.template(), *DATA, "--publish", self.nats.url, *flags)

    def start_both(self, *flags):
        self.start_nats()
        self.start_publisher(*flags)
        return self.start_replica(*flags)

    def test_a_match_is_played_there_with_one_thread_each(self):
        self.play_a_match(self.start_both("--threads", 1))

    def test_the_rankings_and_totals_of_a_fork_go_on_when_the_writer_restarts(self):
        admin = self.begin(self.start_both())
        admin.call("world.create", world="what-if", fork={"world": "game"})
        streams = self.watch(world="what-if")
        admin.call("entity.despawn", world="what-if", entity=self.eve)
        self.writer.kill()
        self.start_publisher()
        persist(lambda: admin.call("procedure.list", world="what-if"))
        score(admin, self.ann, 5, "what-if")
        step(admin, "what-if")
        self.assertEqual(shown(streams), [[self.ann, self.bob], {"red": 8}])

    def test_a_registered_query_asks_the_past_there_by_id_and_as_a_player_though_it_is_invalid_now(self):
        admin = self.begin(self.start_both())
        ann = self.player("ann")
        queries = [(client, client.call("query.register", world="game", query=f"Score.points > {whose}.Score.points"))
                   for client, whose in [(admin, f"@{self.bob}"), (ann, "$self")]]
        admin.call("entity.despawn", world="game", entity=self.bob)
        admin.call("component.alter", world="game", name="Score", rename={"points": "goals"})
        self.assertEqual([list(client.rows(**query, world="game", at=1)) for client, query in queries],
                         [[self.eve], [self.bob]])

    def test_a_restart_of_the_writer_drops_no_idle_world_that_has_a_player_there(self):
        admin = self.start_both()
        admin.call("world.create", world="brief")
        entity = admin.call("entity.spawn", world="brief")["entity"]
        self.connect(admin.call("auth.issue", world="brief", entity=entity, stored=True)["token"])
        eventually(lambda: admin.call("world.info", world="brief")["players"])
        admin.call("world.configure", world="brief", idle=0.01)
        self.writer.stop()
        self.start_publisher()
        writer = self.connect()
        eventually(lambda: writer.call("world.info", world="brief")["players"])

    def test_a_stream_pauses_there_and_goes_on_in_the_present(self):
        admin = self.begin(self.start_both())
        streams = self.watch(speed=0)
        for _ in range(2):
            score(admin, self.ann, 5)
            step(admin)
        self.assertEqual(shown(streams), [[self.eve, self.bob], {"red": 3, "blue": 4}])
        for stream in streams:
            stream.client.call("stream.seek", stream=stream.stream, speed=1)
            self.assertEqual(stream.next()["tick"], 3)
        self.assertEqual(shown(streams), [[self.ann, self.eve], {"red": 13, "blue": 4}])


class InACluster(Clustered, PairsCase):
    def setUp(self):
        super().setUp()
        self.a, self.b = self.pair(*self.template(), "--threads", 1)

    def await_draining(self, *names):
        """Until both nodes have heard that these drain, and that all others are ready."""
        def not_ready(client):
            return {node["name"] for node in client.call("node.list")["nodes"] if node["state"] != "ready"}
        eventually(lambda: not_ready(self.a) == not_ready(self.b) == set(names))

    def move(self, world):
        """To the other node, whose client it gives."""
        self.await_draining()
        self.move_off(self.a, owner(self.a, world))
        for client in self.a, self.b:
            persist(lambda: client.call("procedure.list", world=world))
        return {"a": self.a, "b": self.b}[owner(self.a, world)]

    def test_a_match_is_played_at_a_node_that_owns_neither_it_nor_its_fork(self):
        self.a.call("node.drain", node="b")
        self.await_draining("b")
        self.play_a_match(self.b)
        self.assertEqual(owner(self.b, "what-if"), "a")

    def test_streams_follow_an_alter_and_a_move_at_both_nodes(self):
        self.begin(self.b)
        streams = [stream for node in self.nodes.values()
                   for stream in self.watch(node, adapt=True) + self.watch_as("ann", node, adapt=True)]
        rigid = Ranking(self.connect(daemon=self.nodes["a"]))
        self.a.call("component.alter", world="game", name="Score", add={"fouls": "u8"})
        with self.refused("SchemaConflict", '"Score" was altered'):
            rigid.next()
        self.a.call("entity.despawn", world="game", entity=self.eve)
        client = self.move("game")
        score(client, self.ann, 5)
        step(client)
        eventually(lambda: shown(streams) == [[self.ann, self.bob], {"red": 8}] * 4)
        self.assertEqual(streams[0].rows[self.ann], {"Score": {"points": 6, "team": "red", "fouls": 0}})

    def test_the_past_starts_anew_after_a_move_and_is_played_at_the_new_owner(self):
        self.begin(self.b)
        ranking = Ranking(self.player("ann", daemon=self.nodes["a"]))
        client = self.move("game")
        for _ in range(2):
            score(client, self.ann, 5)
            step(client)
        self.assertEqual((owner(client, "game"), totals(self.b, at=2)), ("a", {"red": 8, "blue": 4}))
        ranking.client.call("stream.seek", stream=ranking.stream, at=2, speed=0)
        eventually(lambda: ranking.shown() and ranking.rows[self.ann]["Score"]["points"] == 6 and ranking.tick == 2)

    def test_a_fork_moves_with_its_scripts_to_a_node_that_lacks_the_template_and_stays_a_fork(self):
        self.begin(self.b)
        plain = self.node("plain")
        self.await_draining()
        plain.call("node.drain", node="plain")
        self.await_draining("plain")
        plain.call("world.create", world="what-if", fork={"world": "game", "at": 1})
        self.assertIn(plain.call("world.info", world="what-if")["node"], ["a", "b"])
        plain.call("node.resume", node="plain")
        self.await_draining()
        for name in "ab":
            self.a.call("node.drain", node=name)
        self.assertEqual(persist(lambda: invoke(plain, "version", "what-if")), 1)
        info = plain.call("world.info", world="what-if")
        self.assertEqual((info["node"], info["fork"], totals(plain, "what-if")), ("plain", True, {"red": 3, "blue": 4}))
