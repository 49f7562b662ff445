"""The table of refusals in docs/combinations.md is what daemons answer."""

import re

from case import ROOT
from clustered import Clustered, owner
from match_case import invoke
from pairs_case import TOP, PairsCase, Ranking, Totals, step, totals
from wire import Refused, persist

MISUSE = """
worldd.procedure("fork", {}, function() worldd.create_world { template = "game", fork = { world = "game" } } end)
worldd.procedure("alter", {}, function() define { name = "Score", fields = { fouls = "u8" }, extend = true } end)
"""
ALTER = {"name": "Score", "add": {"fouls": "u8"}}
FORK = {"world": "copy", "fork": {"world": "game"}}


def listed_refusals():
    """The error and a pattern of the message, by combination."""
    section = (ROOT / "docs/combinations.md").read_text().split("\n## ")[1]
    rows = re.findall(r"^\| (.*?) \| `?([\w ]+).*? \| `(.*?)` \|", section, re.M)
    assert len(rows) == section.count("\n| ") - 1, "a row has no message"
    return {combination: (error, re.escape(message).replace("…", ".+")) for combination, error, message in rows}


class Refusals(Clustered, PairsCase):
    def calls(self, client, *calls):
        return [lambda call=call: client.call(call[0], **{"world": "game", **call[1]}) for call in calls]

    def starts(self, *flag_lists):
        def start(flags):
            line = self.fail_to_start(*flags, status=2)
            raise Refused({"message": line.partition("error: ")[2].strip(), "data": {"kind": "exit status 2"}})

        return [lambda flags=flags: start(flags) for flags in flag_lists]

    def by_registered_name(self, client):
        client.call("entity.spawn", world="game", components={"Name": "boss"})
        query = client.call("query.register", world="game", query='@"boss"')["query"]
        return self.calls(client, ("query.run", {"query": query, "at": step(client)}))

    def at_one_daemon(self):
        admin = self.begin(self.admin("--publish", self.nats.url, "--feed", "replicas"))
        self.writer = self.daemon
        admin.call("system.load", world="game", name="misuse", source=MISUSE)
        admin.call("world.create", world="what-if", fork={"world": "game"})
        late, stranger = self.player("late"), self.connect()
        forgetful = self.connect(admin.call("auth.issue", world="game", entity=self.ann, read=["Score"])["token"])
        streams = Ranking(self.connect()), Totals(self.connect(), at=1, speed=1000)
        admin.call("component.alter", world="game", name="Score", change={"points": "i16"})
        step(admin)
        return {
            "a stream that is both ranked and an aggregate": [lambda: Totals(admin, **TOP)],
            "`added` or `changed` in a ranked or aggregate stream": self.calls(
                admin, ("stream.subscribe", {"query": "added(Score)", **TOP}),
                ("stream.subscribe", {"query": "changed(Score)", "aggregate": {}})),
            "`added`, `changed` or `removed` in a player's rights": self.calls(
                admin, ("auth.issue", {"entity": self.ann, "sees": "changed(Score)"}),
                ("auth.issue", {"entity": self.ann, "read_where": {"Score": "added(Score)"}})),
            "`added`, `changed` or `removed` in a call about the past": self.calls(
                admin, ("query.run", {"query": "removed(Score)", "at": 1})),
            "a procedure or a write in the past": self.calls(
                admin, ("procedure.call", {"name": "version", "at": 1}), ("entity.spawn", {"at": 1})),
            "the past in a transaction": self.calls(
                admin, ("batch.apply", {"ops": [{"method": "entity.get", "params": {"entity": self.ann, "at": 1}}]})),
            "the past, for a player without that right": [lambda: totals(forgetful, at=1),
                                                          lambda: Ranking(forgetful, at=1)],
            "`$self` at a tick before the player was spawned": self.calls(
                late, ("entity.get", {"entity": "$self", "at": 1}), ("stream.subscribe", {"query": "$self", "at": 1})),
            "a fork, an alter or a new world by a player": self.calls(
                late, ("world.create", FORK), ("component.alter", ALTER), ("world.create", {"template": "game"})),
            "joining a fork": self.calls(stranger, ("auth.join", {"world": "what-if", "guest": "g" * 16})),
            "a fork with a template": self.calls(admin, ("world.create", {**FORK, "template": "game"})),
            "a fork by a script": [lambda: invoke(admin, "fork", "game")],
            "an alter by a procedure": [lambda: invoke(admin, "alter", "game")],
            "an alter in a transaction": self.calls(
                admin, ("batch.apply", {"ops": [{"method": "component.alter", "params": ALTER}]})),
            "`once` with an alter, a fork or a new world": self.calls(
                admin, ("component.alter", {**ALTER, "once": "key"}), ("world.create", {**FORK, "once": "key"})),
            "an alter under a stream, or one that a stream plays across": [stream.next for stream in streams],
            "replacing the template in one world": self.calls(admin, ("system.load", {"name": "game", "source": ""})),
        }

    def at_a_replica(self):
        replica, flags = self.start_replica("--feed", "replicas"), ["--replica-of", self.nats.url]
        live = Ranking(self.connect())
        return {
            "a stream of the past at a replica": [lambda: Totals(replica, at=1),
                                                  lambda: live.client.call("stream.seek", stream=live.stream, at=1)],
            "storage, a past or templates of a replica's own": self.starts(
                [*flags, "--data", "data"], [*flags, "--retain", 60], [*flags, *self.template()]),
        }

    def in_a_cluster(self):
        a, b = self.pair(*self.template())
        self.begin(b)
        self.move_off(a, "b")
        persist(lambda: step(a))
        self.assertEqual(owner(a, "game"), "a")
        flags, replica = ["--cluster", self.nats.url], self.connect(daemon=self.replica)
        return {
            "`at` with a registered query that has an entity's name or handle, at a replica or another node":
                self.by_registered_name(replica) + self.by_registered_name(b),
            "a stream of the past at another node than the owner": [lambda: Ranking(b, at=2)],
            "the past from before a world moved to another node": self.calls(
                b, ("query.run", {"query": "Score", "at": 1}),
                ("world.create", {"world": "copy", "fork": {"world": "game", "at": 1}})),
            "a backup of a cluster": [lambda: a.call("server.backup", part=0)],
            "a cluster with `--data`, or with replicas": self.starts(
                [*flags, "--data", "data"], [*flags, "--publish", self.nats.url],
                [*flags, "--replica-of", self.nats.url]),
        }

    def test_each_has_the_error_and_the_message_that_the_manual_lists(self):
        attempts, listed = {**self.at_one_daemon(), **self.at_a_replica(), **self.in_a_cluster()}, listed_refusals()
        self.assertEqual(attempts.keys(), listed.keys())
        for combination, (error, message) in listed.items():
            for attempt in attempts[combination]:
                with self.assertRaises(Refused, msg=combination) as caught:
                    attempt()
                self.assertEqual(caught.exception.kind, error, combination)
                self.assertRegex(caught.exception.message, f"^{message}(; .*)?$", combination)
