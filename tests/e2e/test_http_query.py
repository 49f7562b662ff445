"""GET /query, and its CSV."""

import http.client
import json

from case import Case, at
from events_wire import url
from wire import PATIENCE_S

EVERY_TYPE = {"name": "All", "fields": {
    "b": "bool", "i": "i64", "u": "u64", "f": "f32", "d": "f64", "s": "string", "e": "entity", "j": "json",
    "a": "f32[2]", "m": {"type": "enum", "values": ["=on", "off"]}}}


class HttpQuery(Case):
    def get(self, path, **headers):
        status, text, _ = self.daemon.http(path, **headers)
        self.assertEqual(status, 200, text)
        return json.loads(text)

    def csv(self, query, **params):
        status, text, headers = self.daemon.http(url("/query", query=query, format="csv", **params))
        self.assertEqual((status, headers.get_content_type(), text[-2:]), (200, "text/csv", "\r\n"), text)
        return text.split("\r\n")[:-1]

    def fails(self, path, **headers):
        status, text, headers = self.daemon.http(path, **headers)
        error = json.loads(text)["error"]
        self.last_headers = headers
        return status, error["data"]["kind"], error["data"].get("path"), error["message"]

    def test_rows_are_those_of_the_method(self):
        world = self.world()
        for health in 3, 1, 2, 2:
            world.spawn(Health=health, Position=at(health), Note="a+b & é")
        nearest = [[{"distance": {"component": "Position", "center": [1.9, 0]}}, "asc"]]
        spec = {"select": {"hp": {"read": "Health"}}}
        for given, params in [
            ({"query": 'Health, Note == "a+b & é"'}, {}),
            ({"query": ""}, {}),
            ({"query": " " + json.dumps(spec)}, {"query": spec}),
            ({"query": "Health", "order": "Health:desc, Note", "offset": 1, "limit": 2},
             {"order": [["Health", "desc"], ["Note", "asc"]]}),
            ({"query": "Health", "order": [json.dumps(nearest), "[]", "Health"]},
             {"order": [*nearest, ["Health", "asc"]]}),
        ]:
            self.assertEqual(self.get(url("/query", **given)), world.call("query.run", **{**given, **params}))

    def test_groups_are_named_as_in_worldctl(self):
        world = self.world()
        for health, note in (1, "a"), (4, "a"), (2, "=b"):
            world.spawn(Health=health, Note=note)
        world.spawn(Note="c")
        self.assertEqual(self.get("/query?query=Health&by=Note")["groups"],
                         [{"key": ["=b"], "values": {"count": 1}}, {"key": ["a"], "values": {"count": 2}}])
        self.assertEqual(self.csv("Note", by="Note,Position.x", count=["", "Health"], avg="@mean=Health", max="Health"),
                         ["Note,Position.x,count,count(Health),\"'@mean\",max(Health)",
                          "\"'=b\",,1,1,2,2", "a,,2,2,2.5,4", "c,,1,0,,"])
        self.assertEqual(self.csv("Frozen", max="Health"), ["max(Health)", '""'])

    def test_the_past_is_asked_by_tick_or_by_time(self):
        world = self.world("--retain", 60)
        entity = world.spawn(Health=1)
        world.step()
        time = world.call("entity.history", entity=entity)["changes"][0]["time"]
        world.set(entity, Health=2)
        world.step()
        self.assertEqual(self.get("/query?query=Health&at=1&sum=Health")["groups"][0]["values"], {"sum(Health)": 1})
        self.assertEqual([self.csv("Health", at=moment)[1] for moment in (1, time, 2)], ["1,1", "1,1", "1,2"])

    def test_csv_has_a_cell_for_every_type(self):
        world = self.world()
        world.call("component.define", **EVERY_TYPE)
        first = world.spawn(All={})
        world.spawn(Frozen=True, ChildOf=first, Likes=[first], All={
            "b": True, "i": "-9223372036854775808", "u": "18446744073709551615", "f": 0.1, "d": "-Infinity",
            "s": 'say "hi",\nbye', "e": first, "j": "text", "a": [1, "NaN"], "m": "off"})
        self.assertEqual(self.csv("All, ?Frozen, ?ChildOf, ?Likes, ?Position.y"), [
            "entity,All.b,All.i,All.u,All.f,All.d,All.s,All.e,All.j,All.a,All.m,Frozen,ChildOf,Likes,Position.y",
            '1,false,0,0,0,0,"",null,null,"[0,0]","\'=on",,,,',
            '2,true,-9223372036854775808,18446744073709551615,0.1,-Infinity,"say ""hi"",\nbye",1,"""text""",'
            '"[1,""NaN""]",off,true,1,[1],'])
        self.assertEqual(self.csv("Position"), ["entity,Position.x,Position.y"])

    def test_text_that_a_spreadsheet_would_run_stays_text(self):
        world = self.world()
        cells = {"=1+1": "\"'=1+1\"", " @x": "\"' @x\"", "'-x": "\"''-x\"", "\tx": "\"'\tx\"", "＋1": "\"'＋1\"",
                 "-12": "-12", "a;b": '"a;b"', "x\u00a0": '"x\u00a0"', "it's": "it's"}
        world.call("batch.spawn", count=len(cells), columns={"Note": list(cells)})
        self.assertEqual([line.partition(",")[2] for line in self.csv("Note")[1:]], list(cells.values()))

    def test_joins_are_flattened_with_a_line_for_each_combination(self):
        world = self.world()
        ship, ann, bob = (world.spawn(Name=name) for name in ("ship", "ann", "bob"))
        world.set(ann, ChildOf=ship, Likes=[bob, ship])
        world.set(bob, ChildOf=ann, Health=7)
        self.assertEqual(self.csv("?Likes -> (Name, ?ChildOf -> (Name)), Name, ?ChildOf <- (*)"), [
            "entity,Likes.entity,Likes.Name,Likes.ChildOf.entity,Likes.ChildOf.Name,Name,"
            "ChildOf.entity,ChildOf.Name,ChildOf.ChildOf,ChildOf.Likes,ChildOf.Health",
            '1,,,,,ship,2,ann,1,"[3,1]",',
            "2,3,bob,2,ann,ann,3,bob,2,,7",
            "2,1,ship,,,ann,3,bob,2,,7",
            "3,,,,,bob,,,,,"])

    def test_joins_that_multiply_past_a_reply_are_refused(self):
        world = self.world(token="secret")
        entities = world.call("batch.spawn", count=30, components={"Health": 1})["entities"]
        token = world.call("auth.issue", entity=entities[0], read=["Health"])["token"]
        query = json.dumps({"select": {name: {"cross": "Health"} for name in "abcdefgh"}})
        self.assertEqual(self.fails(url("/query", query=query, format="csv", token=token))[:2], (422, "LimitExceeded"))

    def test_each_failure_has_its_status_and_names_its_cause(self):
        self.world("--retain", 60).step()
        for query, expected in [
            ("", (400, "InvalidParams", "query", '"query" is missing')),
            ("query=Helth", (400, "UnknownComponent", "query", 'did you mean "Health"')),
            ("query=Health,(", (400, "InvalidQuery", "query", "expected")),
            ("query={select", (400, "InvalidParams", "query", "not valid JSON")),
            ('query={},"world":"x"', (400, "InvalidParams", "query", "not valid JSON")),
            ("query=%FF", (400, "InvalidParams", "query", "UTF-8")),
            ("query=Health%00", (400, "InvalidParams", "query", "UTF-8")),
            ("query=Health&query=Note", (400, "InvalidParams", "query", "twice")),
            ("query=Health&limt=1", (400, "InvalidParams", None, 'did you mean "limit"')),
            ("query=Health&every=2", (400, "InvalidParams", None, '/query takes no "every"')),
            ("query=Health&limit=ten", (400, "InvalidParams", "limit", "a number")),
            ("query=Health&order=Health:down", (400, "InvalidParams", "order[0]", "desc")),
            ("query=Health&format=xml", (400, "InvalidParams", "format", '"json" or "csv"')),
            ("query=Health&count&limit=1", (400, "InvalidParams", "limit", 'no "limit"')),
            ("query=Health&count&limit=1&format=csv", (400, "InvalidParams", "limit", 'no "limit"')),
            ("query=Health&world=none", (404, "UnknownWorld", "world", "none")),
            ("query=@99", (404, "MissingEntity", "query", "99")),
            ("query=Health&at=99", (404, "NotRetained", "at", "99")),
        ]:
            with self.subTest(query):
                *got, message = self.fails("/query?" + query)
                self.assertEqual(tuple(got), expected[:3], message)
                self.assertIn(expected[3], message)
        self.assertEqual(self.daemon.http("/query", "{}")[0], 405)

    def test_rights_hold_with_a_token_in_the_header_or_in_the_url(self):
        tokens = [{"token": "admin", "role": "admin"}, {"token": "reader", "role": "read", "components": ["Health"]}]
        self.start("--tokens", self.write("tokens.json", json.dumps({"tokens": tokens})))
        world = self.connect("admin")
        world.call("component.define", name="Health", type="i32")
        mine, _ = world.spawn(Name="mine", Health=1), world.spawn(Name="other", Health=2)
        player = world.call("auth.issue", entity=mine, read=["Name"], read_where={"Health": "$self"})["token"]
        self.assertEqual(self.csv("*", token="reader"), ["entity,Health", "1,1", "2,2"])
        self.assertEqual(self.csv("*", token=player), ["entity,Name,Health", "1,mine,1", "2,other,"])
        self.assertEqual(len(self.get("/query?query=Health", Authorization="Bearer reader")["rows"]), 2)
        self.assertEqual(self.fails("/query?query=Name&token=reader")[0], 400)
        self.assertEqual(self.fails("/query?query=Health&token=reader&at=1")[:2], (403, "Forbidden"))
        self.assertEqual(self.fails("/query?query=Health&token=reader", Authorization="Bearer admin")[0], 400)
        for path in "/query?query=Health", "/query?query=Health&token=wrong":
            self.assertEqual((self.fails(path)[0], self.last_headers["WWW-Authenticate"]), (401, "Bearer"))
        self.assertEqual(self.daemon.http("/query?query=Health&token=admin", Origin="http://example.com")[0], 403)

    def test_a_player_that_asks_too_often_is_told_when_to_come_back(self):
        world = self.world(token="secret")
        token = world.call("auth.issue", entity=world.spawn(), read=["Note"])["token"]
        path = url("/query", query=f'Note == "{"x" * 30000}"', token=token)
        answers = (self.daemon.http(path) for _ in range(2000))
        status, text, headers = next(answer for answer in answers if answer[0] != 200)
        self.assertEqual((status, headers["Retry-After"], headers["Access-Control-Expose-Headers"]),
                         (429, "1", "Retry-After"))
        self.assertGreater(json.loads(text)["error"]["data"]["retry_ms"], 0)

    def test_one_connection_serves_answers_and_failures_in_turn(self):
        self.world().spawn(Health=1)
        connection = http.client.HTTPConnection("127.0.0.1", self.daemon.port, timeout=PATIENCE_S)
        self.addCleanup(connection.close)
        answers = []
        for method, query in [("GET", "query=Health&format=csv"), ("GET", "x"), ("HEAD", "query=Health"),
                              ("GET", "query=Frozen&&")]:
            connection.request(method, "/query?" + query)
            response = connection.getresponse()
            answers.append((response.status, response.will_close, response.read()[:21]))
        self.assertEqual(answers, [(200, False, b"entity,Health\r\n1,1\r\n"), (400, False, b'{"error":{"code":-326'),
                                   (200, False, b""), (200, False, b'{"tick":0,"rows":[]}\n')])
