"""`worldctl types`. What type checkers make of its output is tested in types/."""

import json
import re

from harness import CLI, Case

WORLD = CLI / "tests/types/world.json"
ROOT = CLI.parent.parent
FILE_NOTE = "From a world file, which cannot tell the procedures, the input, or what scripts define."


class Types(Case):
    def start_afresh(self):
        self.start()
        self.ctl("load", WORLD)

    def languages(self):
        return self.ctl("types", "cobol", status=2).partition("there are ")[2].strip().split(", ")

    def test_a_file_as_typed_and_its_dump_give_the_same_ascii_without_a_daemon(self):
        self.ctl("dump", "dump.json")
        self.daemon.kill()
        for language in self.languages():
            source = self.ctl("types", language, WORLD)
            self.assertEqual(source, self.ctl("types", language, "dump.json"))
            self.assertIn(FILE_NOTE, source)
            self.assertRegex(source, r"\A[ -~\n]+\Z")

    def test_a_daemon_gives_what_its_file_does_and_the_procedures_and_the_input(self):
        self.ctl("system", "load", WORLD.with_name("rules.lua"))
        from_daemon, from_file = self.ctl("types", "python"), self.ctl("types", "python", WORLD)
        components = re.compile(r"^import worldd.*^ComponentName.*?$", re.S | re.M)
        self.assertEqual(components.search(from_daemon)[0], components.search(from_file)[0])
        self.assertIn('"y": float,  # f32, default 0.12345679\n', from_file)
        self.assertNotIn(FILE_NOTE, from_daemon)
        for text in '"item": BuyItem', '"fire": bool':
            self.assertIn(text, from_daemon)
            self.assertNotIn(text, from_file)

    def test_the_order_of_definitions_and_the_name_of_the_world_change_nothing(self):
        world = json.loads(WORLD.read_text())
        world["components"].reverse()
        self.ctl("create", "other")
        self.ctl("--world", "other", "load", "-", stdin=json.dumps(world))
        for name, order in ("main", "ab"), ("other", "ba"):
            self.call("system.load", world=name, name="rules",
                      source="".join(f'worldd.procedure("{each}", {{}}, print) ' for each in order))
        for language in self.languages():
            self.assertEqual(self.ctl("types", language), self.ctl("--world", "other", "types", language))

    def test_a_player_gets_only_what_it_may_see(self):
        self.ctl("system", "load", WORLD.with_name("rules.lua"))
        token = self.call("auth.issue", entity="ann", read=["Position"], call=["rest"])["token"]
        source = self.ctl("--token", token, "types", "python")
        self.assertIn('ComponentName = Literal["Position"]\n', source)
        self.assertEqual(set(re.findall(r'procedure\(self, name: Literal\["(.*?)"', source)), {"rest"})
        self.assertNotIn("Score", source)

    def test_a_file_as_windows_saves_it_gives_the_same(self):
        text = WORLD.read_text().replace("\n", "\r\n")
        for encoding in "utf-8-sig", "utf-16":
            self.assertEqual(self.ctl("types", "lua", self.write("saved.json", text.encode(encoding))),
                             self.ctl("types", "lua", WORLD))

    def test_a_definition_that_the_daemon_refuses_is_refused_with_its_place(self):
        for definition, complaint in [
            ({"name": "A*/"}, 'components: "A*/" is no name'),
            ({"name": "_A"}, "_A: names that start with _ are reserved"),
            ({"type": "u8"}, 'components: each is an object with a "name"'),
            ({"name": "A", "feilds": {}}, 'A: unknown key "feilds"'),
            ({"name": "A", "fields": {"1x": "u8"}}, 'A: "1x" is no name'),
            ({"name": "A", "fields": {"x": "float"}}, 'A.x: no type "float"'),
            ({"name": "A", "fields": {"x": 3}}, "A.x: expected the name of a type"),
            ({"name": "A", "fields": ["x"]}, "A: expected an object of types"),
            ({"name": "A", "type": "string[2]"}, "A: a list is of 1 to 4096 bools or numbers"),
            ({"name": "A", "type": "json"}, "A: a single value cannot be json"),
            ({"name": "A", "type": "enum"}, 'A: an enum, and only an enum, lists its "values"'),
            ({"name": "A", "type": "enum", "values": ["a", "a"]}, 'A: the value "a" is listed twice'),
            ({"name": "A", "type": "enum", "values": ["\0"]}, "A: an enum's values are strings"),
            ({"name": "A", "type": "enum", "values": ["a"], "default": "b"}, "A: the default does not fit"),
            ({"name": "A", "type": "u8", "default": 256}, "A: the default does not fit"),
            ({"name": "A", "type": "i32", "default": 1.5}, "A: the default does not fit"),
            ({"name": "A", "type": "u64", "default": "-1"}, "A: the default does not fit"),
            ({"name": "A", "type": "f32", "default": 1e39}, "A: the default does not fit"),
            ({"name": "A", "type": "f32[2]", "default": [1]}, "A: the default does not fit"),
            ({"name": "A", "type": "u8", "relation": {}}, "A: give only one of"),
            ({"name": "A", "default": 1}, 'A: "values" and "default" stand beside'),
            ({"name": "A", "relation": {"many": 1}}, 'A: "many" is true or false'),
            ({"name": "Name", "type": "u8"}, "Name: this is already defined differently"),
        ]:
            self.write("bad.json", json.dumps({"components": [definition]}))
            self.ctl("load", "bad.json", status=1)
            self.assertIn(f"error: bad.json: {complaint}", self.ctl("types", "lua", "bad.json", status=1))

    def test_what_is_no_world_file_is_refused(self):
        for text, complaint in [
            ("", "is empty"),
            ("name,x\nann,1\n", "is not a world file: it is not JSON in line 1"),
            ('{"entities": [\r\n{}\r\n],\r\n"components": [,]}', "it is not JSON in line 4"),
            ('{"components": [],\n"entities": [{}', "it is not JSON in line 2"),
            ("[]", "not a world file: expected an object"),
            ('{"type": "FeatureCollection"}', 'not a world file: unknown key "type"'),
            ('{"worldd": 2}', "only world files of version 1"),
            ('{"components": {}}', "components: expected a list"),
        ]:
            self.assertIn(complaint, self.ctl("types", "python", self.write("bad.json", text), status=1))

    def test_a_name_from_a_server_cannot_bring_code(self):
        self.server = self.mock({"server.ping": {}, "component.list": {}, "resource.list": {}, "input.describe": {},
                                 "procedure.list": {"procedures": [{"name": 'a"); exit("'}]}})
        self.assertIn("is no name", self.ctl("types", "python", status=1))

    def test_the_python_client_s_types_name_every_method(self):
        stub = (ROOT / "clients/python/src/worldd/typed.pyi").read_text()
        named = re.findall(r'"([a-z]+\.[a-z]+)"', stub + self.ctl("types", "python"))
        self.assertEqual(set(named), {method["name"] for method in self.call("rpc.discover")["methods"]})


class LuaInterface(Case):
    """The annotations against what a script finds. Where it cannot list keys, it tries the daemon's words."""

    def setUp(self):
        super().setUp()
        self.source = self.ctl("types", "lua")
        code = "".join(path.read_text() for folder in ("server/lua", "protocol/codec", "protocol/methods")
                       for path in (ROOT / folder).glob("*.c"))
        self.words = sorted({*re.findall(r'"([a-z_]+)"', code), *re.findall(r"\w+", self.source)})

    def fields(self, name):
        return set(re.findall(r"@field (\w+)", re.search(rf"^---@class {name}\n.*?\n\n", self.source, re.S | re.M)[0]))

    def found(self, test, keys="pairs(words)"):
        """The keys for which a Lua expression of `key` holds."""
        self.call("system.load", name="probe", source=f"""
            local words = {{ {", ".join(f'["{word}"] = 1' for word in self.words)} }}
            local found, moving = list(), query "Name"
            local function takes(call, ...) return not tostring(select(2, pcall(call, ...))):find("unknown") end
            for key in {keys} do if {test} then found[#found + 1] = key end end
            worldd.procedure("found", {{}}, function() return found end)""")
        return set(self.call("procedure.call", name="found")["value"])

    def test_the_annotations_have_every_function_and_no_other(self):
        lua = set("""_G _VERSION assert error getmetatable ipairs math next pairs pcall print rawequal rawget rawlen
            rawset select setmetatable string table tonumber tostring type utf8""".split())
        self.assertEqual(self.found("true", "pairs(_G)") - lua, set(re.findall(r"^(\w+) = ", self.source, re.M)))
        self.assertEqual(self.found("moving[key]"), set(re.findall(r"^function Query:(\w+)", self.source, re.M)))
        self.assertEqual(self.found("true", "pairs(worldd)") | {"args"},  # That one is nil in this world.
                         set(re.findall(r"^function worldd\.(\w+)", self.source, re.M)) | self.fields("worldd"))

    def test_the_annotations_have_every_option_and_no_other(self):
        for name, call in [
            ("NewWorld", "worldd.create_world, { [key] = {} }"),
            ("Region", "moving.within, moving, { [key] = {} }"),
            ("Ranking", "moving.ranked, moving, { [key] = {} }"),
            ("Aggregate", "moving.aggregate, moving, { [key] = {} }"),
            ("Field", 'define, { name = "A", type = { [key] = {} } }'),
        ]:
            self.assertEqual(self.found(f"takes({call})"), self.fields(f"worldd.{name}"), name)
        params = {method["name"]: {param["name"] for param in method["params"]} - {"world"}
                  for method in self.call("rpc.discover")["methods"]}
        self.assertEqual(self.fields("worldd.Definition"), params["component.define"])
        self.assertEqual(self.fields("worldd.Rights"), params["auth.issue"])

    def test_the_annotations_have_the_keys_of_a_group_and_of_a_join(self):
        self.assertEqual(self.found("true", 'pairs(moving:aggregate { values = { n = { "count" } } }[1])'),
                         self.fields("worldd.Group"))
        self.call("system.load", name="door", source="""worldd.admit(function(join)
            if join.entity then worldd.refuse("again", join) end
            return { entity = spawn() } end)""")
        join = "--guest", "a secret of 16 or more", "--join-data", "1", "components"
        self.ctl(*join)
        keys = json.loads(self.ctl(*join, status=1).partition("detail: ")[2])
        self.assertEqual({*keys, "claims"}, self.fields("worldd.Join"))  # A guest has no claims.
