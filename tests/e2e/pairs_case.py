"""What the tests of features in combination start from."""

from replicated import Replicated
from wire import Mirror

GAME = """
define { name = "Score", extend = true,
         fields = { points = "i32", team = { type = "enum", values = { "red", "blue" } } } }
local scores = query "Score"
worldd.admit(function(join)
  return { entity = join.entity or spawn { Score = { team = join.data } }, read = { "Score" },
           sees = "Score.team == $self.Score.team", call = { "score", "win" }, past = 60 }
end)
worldd.procedure("score", { points = "i32" }, function(args, from)
  local score = get(from, "Score")
  score.points = score.points + args.points
  local standing = { total = scores:aggregate { values = { n = { "sum", "Score.points" } } }[1].values.n }
  for entity in scores:ranked { order = { { "Score.points", "desc" } }, limit = 1 } do standing.leader = entity end
  if args.points > 50 then worldd.refuse("too many", standing) end
  return standing
end)
worldd.procedure("win", {}, function(_, from)
  get(from, "Score").points = 100
  worldd.drop_world()
end)
worldd.procedure("kick", { player = "entity" }, function(args) worldd.kick(args.player) end)
worldd.procedure("version", {}, function() return 1 end)
"""
TOP = {"order": [["Score.points", "desc"]], "limit": 2}
TOTALS = {"by": ["Score.team"], "values": {"points": ["sum", "Score.points"]}}


class Ranking(Mirror):
    order = []

    def __init__(self, client, **options):
        super().__init__(client, "Score", **{"world": "game", **TOP, **options})

    def next(self):
        frame = super().next()
        self.order = frame.get("order", self.order if self.rows else [])
        return frame

    def shown(self):
        self.drain()
        return self.order


class Totals(Mirror):
    points = {}

    def __init__(self, client, **options):
        super().__init__(client, "Score", **{"world": "game", "aggregate": TOTALS, **options})

    def next(self):
        frame = super().next()
        told = {group["key"][0]: group["values"] for group in frame.get("groups", [])}
        kept = {} if frame.get("reset") else {team: self.points[team] for team in self.points.keys() - told.keys()}
        self.points = {**kept, **{team: values["points"] for team, values in told.items() if values}}
        return frame

    def shown(self):
        self.drain()
        return self.points


def shown(streams):
    return [stream.shown() for stream in streams]


def step(client, world="game"):
    return client.call("world.step", world=world)["tick"]


def score(client, player, points, world="game"):
    params = {"world": world, "name": "score", "args": {"points": points}, "from": player}
    return client.call("procedure.call", **params)["value"]


def totals(client, world="game", **params):
    groups = client.call("query.aggregate", world=world, query="Score", **TOTALS, **params)["groups"]
    return {group["key"][0]: group["values"]["points"] for group in groups}


class PairsCase(Replicated):
    def template(self, source=GAME):
        """Saves it in one step, so that no daemon reloads half of it."""
        (self.folder / self.write("draft", source)).rename(self.folder / "game.lua")
        return "--template", "game.lua"

    def admin(self, *flags):
        """A client of a new daemon that has the template."""
        self.start(*self.template(), *flags)
        return self.connect()

    def player(self, name, team="red", daemon=None):
        client = self.connect(daemon=daemon)
        client.entity = client.call("auth.join", world="game", guest=name * 16, data=team)["entity"]
        return client

    def begin(self, admin):
        """Makes "game". At tick 1, Ann has 1 point and Bob 2, for red, and Eve has 4 for blue."""
        admin.call("world.create", world="game", template="game", retain=60)
        self.ann, self.bob, self.eve = (self.player(name, team).entity
                                        for name, team in [("ann", "red"), ("bob", "red"), ("eve", "blue")])
        for player, points in (self.ann, 1), (self.bob, 2), (self.eve, 4):
            score(admin, player, points)
        step(admin)
        return admin

    def watch(self, daemon=None, **options):
        """An admin's ranking and totals."""
        return [kind(self.connect(daemon=daemon), **options) for kind in (Ranking, Totals)]

    def watch_as(self, name, daemon=None, **options):
        return [kind(self.player(name, daemon=daemon), **options) for kind in (Ranking, Totals)]

    def play_a_match(self, admin):
        """With an alter, a look back and a fork. Its players and streams are at the daemon that started last."""
        self.begin(admin)
        ann, streams = self.player("ann"), self.watch(adapt=True) + self.watch_as("ann", adapt=True)
        ann.call("procedure.call", name="score", args={"points": 7})
        admin.call("component.alter", world="game", name="Score", change={"points": "f64"})
        step(admin)
        self.assertEqual(shown(streams), [[self.ann, self.eve], {"red": 10, "blue": 4}, [self.ann, self.bob],
                                          {"red": 10}])
        self.assertEqual((list(ann.rows("Score", **TOP, at=1)), totals(ann, at=1)), ([self.bob, self.ann], {"red": 3}))

        admin.call("world.create", world="what-if", fork={"world": "game", "at": 1})
        forked = self.watch(world="what-if")
        self.assertEqual(score(admin, self.bob, 3, "what-if"), {"leader": self.bob, "total": 10})
        step(admin, "what-if")
        self.assertEqual(shown(forked), [[self.bob, self.eve], {"red": 6, "blue": 4}])

        self.player("bob").call("procedure.call", name="win")
        for stream in streams:
            with self.refused("UnknownWorld", "dropped"):
                while True:
                    stream.next()
        self.assertEqual([streams[0].order, streams[1].points, streams[2].order, streams[3].points],
                         [[self.bob, self.ann], {"red": 108, "blue": 4}, [self.bob, self.ann], {"red": 108}])
        self.assertEqual(totals(admin, "what-if"), {"red": 6, "blue": 4})
