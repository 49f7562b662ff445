"""Ranked and aggregate streams beside procedures, players and the past."""

from pairs_case import PairsCase, score, shown, step


class Streams(PairsCase):
    def setUp(self):
        super().setUp()
        self.w = self.begin(self.admin())

    def test_a_procedure_ranks_and_sums_its_own_writes_and_a_refusal_shows_nowhere(self):
        streams = self.watch()
        with self.refused("Refused", detail={"leader": self.ann, "total": 67}):
            score(self.w, self.ann, 60)
        tick = step(self.w)
        self.assertEqual([stream.drain() for stream in streams], [[], []])
        self.assertEqual(self.w.call("entity.history", world="game", entity=self.ann, since=1)["changes"][1:], [])
        self.assertEqual(score(self.w, self.ann, 5), {"leader": self.ann, "total": 12})
        step(self.w)
        self.assertEqual(shown(streams), [[self.ann, self.eve], {"red": 8, "blue": 4}])
        self.assertEqual(shown(self.watch(at=tick, speed=0)), [[self.eve, self.bob], {"red": 3, "blue": 4}])

    def test_a_player_plays_the_rankings_and_totals_of_the_team_that_it_was_in(self):
        self.w.call("entity.set", world="game", entity=self.ann, components={"Score": {"team": "blue"}})
        step(self.w)
        streams = self.watch_as("ann", at=1, speed=0)
        self.assertEqual(shown(streams), [[self.bob, self.ann], {"red": 3}])
        for stream in streams:
            stream.client.call("stream.seek", stream=stream.stream, speed=1000)
            self.assertEqual(stream.next()["tick"], 2)
        self.assertEqual(shown(streams), [[self.eve, self.ann], {"blue": 5}])

    def test_a_renewal_takes_what_is_hidden_out_of_rankings_and_totals(self):
        streams = self.watch_as("ann")
        for stream in streams:
            token = self.w.call("auth.issue", world="game", entity=self.ann, read=["Score"], sees="Score.points > 2")
            stream.client.call("auth.login", **token)
        step(self.w)
        self.assertEqual(shown(streams), [[self.eve, self.ann], {"red": 1, "blue": 4}])

    def test_the_end_of_a_match_ends_the_streams_of_its_past_where_they_stand(self):
        streams = self.watch(at=1, speed=0) + self.watch_as("ann", at=1, speed=0)
        self.player("bob").call("procedure.call", name="win")
        for stream in streams:
            with self.refused("UnknownWorld", "dropped"):
                stream.next()
        self.assertEqual(streams[-1].client.farewell(), "dropped")

    def test_each_stream_of_the_past_is_ended_once_before_its_player_is_cut_off(self):
        """They end on other threads than the one that cuts, so it takes many matches to meet in every order."""
        for match in range(30):
            players = [self.player(f"{match}-{seat}") for seat in range(3)]
            streams = [[player.call("stream.subscribe", query="Score", at=1, speed=0)["stream"] for _ in range(4)]
                       for player in players]
            self.w.call("world.drop", world="game")
            for player, ids in zip(players, streams):
                ended = []
                while (notice := player.notice())["method"] != "connection.end":
                    ended += [notice["params"]["stream"]] if notice["method"] == "stream.end" else []
                self.assertCountEqual(ended, ids)
            self.w.call("world.create", world="game", template="game", retain=60)
            step(self.w)
