"""Alters under streams, players' rules, retries, templates and the past."""

from match_case import invoke
from pairs_case import GAME, PairsCase, Ranking, Totals, score, shown, step, totals
from store_case import DATA
from wire import eventually


class Alters(PairsCase):
    def setUp(self):
        super().setUp()
        self.w = self.begin(self.admin(*DATA))

    def alter(self, **how):
        self.w.call("component.alter", world="game", name="Score", **how)

    def restart(self, source=GAME):
        self.daemon.stop()
        self.start(*self.template(source), *DATA)
        self.w = self.connect()

    def test_streams_that_adapt_sort_by_an_enum_as_it_is_declared_now(self):
        ranking = Ranking(self.connect(), order=[["Score.team", "asc"]], adapt=True)
        first = Totals(self.connect(), aggregate={"by": ["Score.points"], "values": {"points": ["min", "Score.team"]}},
                       adapt=True)
        self.w.call("entity.set", world="game", entity=self.eve, components={"Score": {"points": 1}})
        step(self.w)
        self.assertEqual(shown([ranking, first]), [[self.ann, self.bob], {1: "red", 2: "red"}])
        self.alter(change={"team": {"type": "enum", "values": ["blue", "red"]}})
        step(self.w)
        self.assertEqual(shown([ranking, first]), [[self.eve, self.ann], {1: "blue", 2: "red"}])

    def test_streams_of_the_past_meet_an_alter_only_when_they_come_to_it(self):
        streams = self.watch(at=1, speed=0, adapt=True)
        self.alter(rename={"points": "goals"})
        step(self.w)
        for stream in streams:
            with self.refused("InvalidQuery", 'no field "points"'):
                stream.client.call("stream.seek", stream=stream.stream, at=None)
        self.assertEqual(shown(streams), [[self.eve, self.bob], {"red": 3, "blue": 4}])
        for stream in streams:
            with self.refused("SchemaConflict", 'was altered: "Score" has no field "points"'):
                stream.client.call("stream.seek", stream=stream.stream, speed=1000)
                stream.next()

    def test_a_rule_of_sight_holds_at_the_ticks_at_which_it_is_valid_also_after_a_restart(self):
        token = self.w.call("auth.issue", world="game", entity=self.ann, read=["Score"], past=60, stored=True,
                            sees="Score.team == $self.Score.team")["token"]
        ranking = Ranking(self.connect(token), adapt=True)
        self.alter(rename={"team": "side"})
        step(self.w)
        self.assertEqual(ranking.shown(), [self.ann])
        self.restart(GAME.replace("team = {", "side = {"))
        ann = self.connect(token)
        self.assertEqual([list(ann.rows("Score", at=tick)) for tick in (1, 2, None)],
                         [[self.ann, self.bob], [self.ann], [self.ann]])
        self.alter(rename={"side": "team"})
        self.assertEqual(totals(ann), {"red": 3})

    def test_a_retry_gets_its_answer_though_an_alter_has_broken_its_procedure(self):
        ann, call = self.player("ann"), {"name": "score", "args": {"points": 5}}
        answer = ann.call("procedure.call", **call, once="goal")
        self.alter(rename={"points": "goals"})
        self.assertEqual(ann.call("procedure.call", **call, once="goal"), answer)
        with self.refused("ScriptFailed"):
            ann.call("procedure.call", **call)
        self.assertEqual(ann.get(self.ann), {"Score": {"goals": 6, "team": "red"}})

    def test_a_template_that_extends_a_component_as_it_reloads_is_an_alter_to_its_streams(self):
        adapting, others = self.watch_as("ann", adapt=True), self.watch()
        self.template(GAME.replace('"blue"', '"blue", "green"').replace("return 1", "return 22"))
        eventually(lambda: invoke(self.w, "version", "game") == 22)
        self.w.call("entity.set", world="game", entity=self.ann, components={"Score": {"team": "green"}})
        step(self.w)
        self.assertEqual(shown(adapting), [[self.ann], {"green": 1}])
        for stream in others:
            with self.refused("SchemaConflict", '"Score" was altered'):
                stream.next()

    def test_a_template_opens_an_altered_world_only_if_it_extends(self):
        self.alter(add={"fouls": "u8"})
        self.restart(GAME.replace("extend = true,", ""))
        with self.refused("UnknownProcedure", "has stopped, and system.list says why"):
            score(self.w, self.ann, 5)
        self.assertRegex(self.w.call("system.list", world="game")["systems"][0]["error"],
                         '"Score" is already defined.*extend = true')
        self.template(GAME.replace("return 1", "return 22"))
        eventually(lambda: self.w.call("system.list", world="game")["systems"][0]["running"])
        self.assertEqual(score(self.w, self.ann, 5), {"leader": self.ann, "total": 12})
        self.w.call("world.create", world="next", template="game")
        self.assertEqual([list(self.w.call("component.list", world=world)["components"][-1]["fields"])
                          for world in ("game", "next")], [["points", "team", "fouls"], ["points", "team"]])

    def test_a_script_that_does_not_extend_keeps_the_daemon_from_starting_after_an_alter_and_is_told_the_cure(self):
        self.w.call("component.define", name="Hero", fields={"level": "u8"})
        self.w.call("component.alter", name="Hero", add={"mana": "u8"})
        self.daemon.stop()
        script = self.write("rules.lua", 'define { name = "Hero", fields = { level = "u8" } }')
        self.assertIn("extend = true", self.fail_to_start(*DATA, *self.template(), "--script", script))
