"""Bad input gets its kind and its cause, and changes nothing."""

import json

from case import Case


def within(**region):
    return {"query": {"within": {"component": "Position", **region}}}


def field(**definition):
    return {"name": "New", "fields": {"a": definition}}


REFUSALS = {
    "InvalidParams": [
        ("component.define", field(type="enum", values=[]), "enum"),
        ("component.define", field(type="enum", values=["a", "a"]), '"a"'),
        ("component.define", field(type="u8", values=["a"]), "only an enum"),
        ("component.define", {"name": "New", "fields": {"a b": "u8"}}, "a b"),
        ("component.alter", {"name": "Health", "add": {"a": "u8"}}, "only a record"),
        ("component.alter", {"name": "Position", "remove": ["x", "y"]}, "keep a field"),
        ("component.drop", {"name": "Name"}, "built in"),
        ("resource.set", {"name": "Frozen", "value": True}, "cannot be a resource"),
        ("entity.link", {"entity": 1, "relation": "Health", "target": 1}, "relation"),
        ("entity.get", {}, '"entity" is missing'), ("entity.get", {"entity": 1.5}, "not an entity"),
        ("world.create", {"world": "a b"}, "1 to 64"), ("world.configure", {"rate": -1}, "negative"),
        ("world.configure", {"rate": 1e-320}, "too small"),
        ("world.configure", {"fork": {}}, 'takes no "fork"; it takes rate, dt'),
        ("world.configure", {"dt": 0}, "above 0"), ("world.step", {"count": -1}, "whole number"),
        ("query.run", {"query": "*", "order": [["Health", "up"]]}, "desc"),
        ("stream.subscribe", {}, '"query" is missing'),
        ("stream.subscribe", {"query": "*", "format": "table"}, "rows"),
        ("stream.subscribe", {"query": "*", "window": 0}, "from 1 to 1024"),
        ("event.emit", {"name": "a b"}, "1 to 64"), ("auth.issue", {"entity": 1, "ttl": 0}, "ttl"),
        ("system.load", {"name": "a b", "source": ""}, "1 to 64"),
        ("system.load", {"name": "a", "source": "\0"}, "U+0000"),
        ("system.remove", {"name": "idel"}, 'did you mean "idle"')],
    "InvalidQuery": [
        ("query.run", within(center=[0, 0], radius=-1), "negative"),
        ("query.run", within(min=[1, 1], max=[0, 0]), "above its max"),
        ("query.run", within(center=[0, 0], radius=1, axes=["x"]), "ax"),
        ("query.run", within(center=[0, 0, 0], radius=1), 'no field "z"'),
        ("query.run", {"query": "Position, ?Position"}, "two slots"),
        ("query.run", {"query": "Position < 1"}, "Position"), ("query.run", {"query": "Health = 1"}, "=="),
        ("query.run", {"query": "Frozen || Health > 3"}, "a single |"),
        ("query.run", {"query": "Position.x > Health"}, "not another field"),
        ("query.run", {"query": {"where": [["Health", "~", 1]]}}, "no comparison"),
        ("stream.subscribe", {"query": "removed(Health)"}, "not for streams"),
        ("stream.subscribe", {"query": "Likes -> (changed(Health))"}, "inside a streamed join")],
    "InvalidValue": [
        ("entity.spawn", {"components": {"Name": "#1"}}, "#"),
        ("entity.spawn", {"components": {"Frozen": False}}, "marker"),
        ("batch.spawn", {"count": 2, "columns": {"Health": [1]}}, "2")],
    "MissingEntity": [("entity.get", {"entity": "$ship"}, "no earlier op"),
                      ("world.load", {"data": {"entities": [{"components": {"ChildOf": 7}}]}}, "label 7")],
    "MissingResource": [("resource.get", {"name": "Health"}, "not set")],
    "UnknownStream": [("stream.ack", {"stream": 9, "cursor": ""}, "no stream 9")],
    "WorldExists": [("world.create", {"world": "main"}, "already")],
    "Unavailable": [("server.backup", {"part": 0}, "--data")],
}


class Refusals(Case):
    def test_each_names_its_cause(self):
        world = self.world()
        world.spawn(Health=1)
        world.call("system.load", name="idle", source="")
        before = world.call("world.dump"), world.call("world.list")
        for kind, cases in REFUSALS.items():
            for method, params, saying in cases:
                with self.subTest(method=method, params=params), self.refused(kind, saying):
                    world.call(method, **params)
        self.assertEqual((world.call("world.dump"), world.call("world.list")), before)

    def test_an_oversized_request_gets_one_error_at_any_route(self):
        self.start()
        for start in b"POST /rpc", b"GET /query?query=*", b"GET /stream?query=*", b"GET /ws":
            response = self.connect().send(start + b" HTTP/1.1\r\nHost: localhost\r\nContent-Length: 99999999\r\n\r\n")
            head, body = response.lines.read().split(b"\r\n\r\n")
            self.assertIn(b" 413 ", head)
            self.assertEqual(json.loads(body)["error"]["data"]["kind"], "LimitExceeded")

    def test_broken_http_is_answered_and_closed(self):
        self.start()
        for text, status in [(b"GET / HTTP/9\r\n\r\n", b" 400 "),
                             (b"GET / HTTP/1.1\r\nHost: " + b"a" * 70000 + b"\r\n\r\n", b" 431 ")]:
            self.assertIn(status, self.connect().send(text).lines.read()[:20])
