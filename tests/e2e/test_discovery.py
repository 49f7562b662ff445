"""What rpc.discover says. The client of every other test also holds its messages against that."""

import re

from case import Case, at, description
from wire import free_port

SCRIPT = """
worldd.input { x = "f32" }
worldd.admit(function(join) return { entity = spawn {}, read = { "Position" } } end)
worldd.procedure("double", { n = { type = "i32", default = 1 } }, function(args) return 2 * args.n end)
"""
NEAR = {"component": "Position", "center": [0, 0], "radius": 9}
ANN = {"entity": "ann"}
LINK = {**ANN, "relation": "Likes", "target": "bob"}
CALLS = [
    ("server.ping", {}), ("server.info", {}), ("server.workers", {}), ("server.backup", {"part": 0}),
    ("rpc.discover", {}), ("auth.login", {"token": "secret"}), ("auth.info", {}),
    ("world.create", {"world": "other", "template": "match", "args": [1]}), ("template.list", {}),
    ("world.list", {}), ("world.drop", {"world": "other"}), ("world.configure", {"retain": 60, "dt": None}),
    ("system.load", {"name": "rules", "source": SCRIPT}), ("system.list", {}),
    ("component.define", {"name": "Mood", "fields": {"is": {"type": "enum", "values": ["up"]}}}),
    ("component.alter", {"name": "Mood", "add": {"since": "u64"}}), ("component.list", {}),
    ("component.drop", {"name": "Mood"}),
    ("resource.set", {"name": "Health", "value": 3}), ("resource.get", {"name": "Health"}), ("resource.list", {}),
    ("entity.spawn", {"components": {"Name": "ann", "Position": at(1)}}),
    ("world.load", {"data": {"entities": [{"components": {"Name": "bob", "Health": 1}}]}}),
    ("entity.set", {**ANN, "components": {"Health": 2}}), ("entity.link", LINK), ("entity.get", ANN),
    ("entity.resolve", {**ANN, "query": "Position"}),
    ("batch.spawn", {"count": 2, "columns": {"Note": ["a", "b"]}}),
    ("batch.set", {"query": "Note", "components": {"Frozen": True}}),
    ("batch.apply", {"ops": [{"method": "entity.spawn", "as": "new"}]}),
    ("query.register", {"query": {"select": {"hp": {"write": "Health"}}}}),
    ("query.update", {"query": 1, "rows": [{**ANN, "data": {"hp": 5}}]}), ("query.unregister", {"query": 1}),
    ("query.run", {"query": "Health, ?Position", "order": [["Health", "desc"]]}),
    ("query.aggregate", {"query": "Health", "by": ["Position.x"], "values": {"n": ["count"]}}),
    ("query.explain", {"query": 'Name == "ann"'}), ("query.count", {"query": "Health"}),
    ("query.csv", {"query": "Health"}),
    ("query.at", {"query": "Health", "index": 0}), ("query.single", {"query": "Health > 9", "optional": True}),
    ("stream.subscribe", {"query": {"select": ["Position"], "within": NEAR}, "events": ["hi"], "window": "auto"}),
    ("stream.subscribe", {"query": "Note", "resources": ["Health"], "format": "columns"}),
    ("event.emit", {"name": "hi"}), ("stream.move", {"stream": 1, "within": NEAR}), ("world.step", {"count": 2}),
    ("stream.ack", {"stream": 1, "cursor": "stale"}), ("stream.seek", {"stream": 1, "at": 1, "speed": 0}),
    ("world.info", {}), ("world.clock", {}), ("world.dump", {}), ("world.dump", {"part": 0}),
    ("stream.unsubscribe", {"stream": 1}), ("entity.history", ANN),
    ("input.describe", {}), ("input.send", {"seq": 1, "data": {"x": 1}, "from": "ann"}),
    ("procedure.list", {}), ("procedure.call", {"name": "double", "args": {"n": 2}}),
    ("auth.issue", {**ANN, "read": ["Health"], "scope": NEAR}), ("auth.revoke", ANN),
    ("entity.unlink", LINK), ("entity.remove", {**ANN, "components": ["Health"]}), ("entity.despawn", ANN),
    ("batch.despawn", {"query": "Note"}), ("resource.remove", {"name": "Health"}), ("component.drop", {"name": "Note"}),
    ("auth.join", {"guest": "the-secret-of-a-guest"}), ("server.keepalive", {"interval": 0.1, "timeout": 1}),
]


class Discovery(Case):
    def test_every_method_and_notification_is_as_described(self):
        client = self.world("--data", "store", "--template", self.write("match.lua", SCRIPT), token="secret")
        for method, params in CALLS:
            description().check("result", method, client.call(method, **params))
        heard = set()
        while "connection.end" not in heard:
            heard.add(client.notice()["method"])
        self.connect("secret").call("system.remove", name="rules")
        of_nodes = {"node.list", "node.drain", "node.resume", "node.adopt"}  # test_cluster.py calls these.
        self.assertEqual({method for method, _ in CALLS} | {"system.remove"} | of_nodes, set(description().methods))
        self.assertEqual(heard, set(description().notifications))

    def test_the_schemas_refuse_what_is_misspelt_missing_or_of_another_type(self):
        for part, method, value in [
            ("params", "query.run", {"query": {"selct": ["Position"]}}),
            ("params", "query.run", {"query": "Health", "order": [["Health", "down"]]}),
            ("params", "query.run", {"query": {"where": [["Health", "=", 1]]}}),
            ("params", "query.run", {"query": "Health", "limit": 1.5}),
            ("params", "stream.move", {"stream": 1, "within": {"component": "Position", "center": [0, 0]}}),
            ("result", "query.run", {"tick": 1, "rows": [{"entity": 1}]}),
            ("result", "query.count", {"count": "1"}),
            ("result", "server.ping", {"more": 1}),
            ("notification", "stream.frame", {"stream": 1, "tick": 1, "removed": [{"entity": 1}]}),
        ]:
            with self.subTest(value), self.assertRaisesRegex(AssertionError, "rpc.discover is wrong"):
                description().check(part, method, value)

    def test_a_replica_that_has_no_world_yet_fails_as_described(self):
        self.start("--replica-of", f"nats://127.0.0.1:{free_port()}")
        for method in "world.info", "world.clock", "resource.list":
            with self.refused("Unavailable"):
                self.connect().call(method)

    def test_each_kind_of_error_is_described_and_each_code_stands_once_in_a_method(self):
        kinds = description().components["errors"]
        self.assertEqual(set(kinds), set(re.findall(r'errors_total\{kind="(\w+)"', self.start().http("/metrics")[1])))
        listed = set()
        for method in description().methods.values():
            codes = [error["code"] for error in method["errors"]]
            self.assertEqual(len(codes), len(set(codes)), method["name"])
            listed |= {(kind, error["code"]) for error in method["errors"] for kind in error["data"]["kinds"]}
        self.assertEqual(listed, {(kind, error["code"]) for kind, error in kinds.items()})
