"""Forks of worlds that have templates, players and alters."""

from match_case import invoke, names
from pairs_case import GAME, PairsCase, score, step, totals
from store_case import DATA, StoreCase
from wire import eventually


class Forks(PairsCase):
    def setUp(self):
        super().setUp()
        self.w = self.begin(self.admin(*DATA))

    def fork(self, name, source="game", at=None, **options):
        self.w.call("world.create", world=name, fork={"world": source, "at": at}, **options)

    def reload(self, version):
        self.template(GAME.replace("return 1", f"return {version}"))
        eventually(lambda: invoke(self.w, "version", "game") == version)

    def test_a_fork_keeps_the_template_of_its_tick_through_reloads_and_restarts(self):
        self.reload(22)
        step(self.w)
        self.fork("early", at=1)
        self.fork("late")
        self.reload(333)
        self.daemon.stop()
        self.start(*DATA)
        self.w = self.connect()
        self.fork("afterwards", at=2)
        self.assertEqual([invoke(self.w, "version", world) for world in ("early", "late", "afterwards")], [1, 22, 22])
        self.assertIsNone(self.w.call("world.info", world="late")["template"])
        self.w.call("system.load", world="late", name="game", source=GAME)
        self.assertEqual(invoke(self.w, "version", "late"), 1)

    def test_an_alter_stays_on_its_side_and_a_fork_from_before_one_has_the_old_fields(self):
        self.fork("trial")
        self.w.call("component.alter", world="trial", name="Score", add={"fouls": "u8"})
        self.w.call("component.alter", world="game", name="Score", rename={"team": "side"})
        step(self.w)
        self.fork("before", at=1)
        self.fork("after", at=2)
        self.assertEqual([list(self.w.rows("Score", world=world)[self.ann]["Score"])
                          for world in ("trial", "before", "after")],
                         [["points", "team", "fouls"], ["points", "team"], ["points", "side"]])
        self.assertEqual(score(self.w, self.ann, 5, "after"), {"leader": self.ann, "total": 12})

    def test_a_fork_has_players_of_its_own_and_they_touch_none_of_the_originals(self):
        ann = self.player("ann")
        self.fork("what-if")
        with self.refused("Forbidden", 'not for the world "what-if"'):
            totals(ann, "what-if")
        token = self.w.call("auth.issue", world="what-if", entity=self.ann, read=["Score"], call=["score"])["token"]
        double = self.connect(token)
        invoke(double, "score", points=5)
        self.assertEqual(totals(double, "what-if"), {"red": 8, "blue": 4})
        invoke(self.w, "kick", "what-if", player=self.ann)
        self.assertEqual((double.farewell(), totals(ann)), ("revoked", {"red": 3}))

    def test_a_fork_has_none_of_the_options_and_messages_of_a_match(self):
        self.w.call("world.create", world="match", template="game", stored=False, idle=1000, sleep=True)
        self.w.call("system.load", world="match", name="echo", source="""
            worldd.procedure("send", {}, function() worldd.send(worldd.world, "echo") end)
            on("echo", function() spawn {} end)""")
        invoke(self.w, "send", "match")
        self.fork("stored", "match")
        self.fork("fleeting", "match", stored=False)
        info = self.w.call("world.info", world="stored")
        self.assertEqual((info["idle"], info["sleep"]), (None, False))
        self.assertEqual([step(self.w, world) and len(self.w.rows(world=world)) for world in ("match", "stored")],
                         [1, 0])
        self.daemon.kill()
        self.assertEqual(names(self.admin(*DATA)), {"main", "game", "stored"})

    def test_a_fork_is_made_though_a_script_fails_to_load_in_it(self):
        self.w.call("system.load", world="game", name="once", source='spawn { Name = "boss" }')
        self.fork("what-if")
        self.assertEqual([(system["name"], system["running"], system["error"])
                          for system in self.w.call("system.list", world="what-if")["systems"]],
                         [("game", True, None), ("once", False, 'once:1: entity 4 has the name "boss"')])

    def test_a_fork_that_takes_its_originals_name_is_still_a_fork(self):
        self.fork("kept", at=1)
        self.w.call("world.drop", world="game")
        self.fork("game", "kept")
        self.assertEqual(totals(self.w), {"red": 3, "blue": 4})
        with self.refused("Unauthorized"):
            self.player("ann")

    def test_a_dump_of_the_past_takes_a_world_back_and_players_join_it_as_new_ones(self):
        score(self.w, self.ann, 5)
        dump = self.w.call("world.dump", world="game", at=1)
        self.w.call("world.drop", world="game")
        self.w.call("world.create", world="game", template="game")
        self.w.call("world.load", world="game", **dump)
        ann = self.player("ann")
        self.assertEqual((totals(ann), ann.get(ann.entity)["Score"]["points"]), ({"red": 3}, 0))


class OnAFullDisk(StoreCase):
    def test_a_fork_is_told_whether_it_was_made(self):
        world = self.world(*DATA, env=self.faulty())
        self.addCleanup((self.folder / self.write("full", "")).unlink)
        with self.refused("StorageFailed", "may not survive a restart"):
            world.call("world.create", world="first", fork={"world": "main"})
        for stored in True, False:
            with self.refused("StorageFailed", "this attempt did nothing"):
                world.call("world.create", world="second", fork={"world": "main"}, stored=stored)
        self.assertEqual(names(world), {"main", "first"})
