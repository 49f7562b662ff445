import csv
import io
import json
import sys

from harness import PATIENCE_S, Case

TEXTS = ["", " ", " a ", "\xa0a\xa0", "\ta", "007", "1.50", "1,234", "-5", "'-5", "true", "null", "\\N",
         "NaN", "=1+1", "'=1", "'", "-Infinity", '"', '""', 'a,"b";c|d', "a\nb", "a\r\nb\r", "\n",
         "#x", "Total", "[1]", '{"a": 1}', "\ufeffé😀\u2028", "\x1b[2J\x7f"]
F32 = [3.4028235e38, -3.4028235e38, 1e-45, 0.1, -0.0, "NaN", "Infinity", "-Infinity"]
F64 = [sys.float_info.max, 5e-324, 0.1 + 0.2, 1.234, 1e21, 2.0**63, -0.0, "NaN", "Infinity", "-Infinity"]
VALUES = {
    "bool": [True, False], "f32": F32, "f64": F64, "string": TEXTS,
    **{f"i{bits}": [-2**(bits - 1), 2**(bits - 1) - 1] for bits in (8, 16, 32)},
    **{f"u{bits}": [0, 2**bits - 1] for bits in (8, 16, 32)},
    "i64": [str(-2**63), str(2**63 - 1)], "u64": ["0", str(2**64 - 1)],
    "f32[8]": [F32], "u64[2]": [["0", str(2**64 - 1)]], "bool[1]": [[True]],
    "enum": ["run", "Run", "1", "=x"],
    "entity": [None, 1, 2],
    "json": [None, *TEXTS, "a\0b", 0, -0.0, -1.5, 1e21, 2.0**63, True, [], {}, [None, {"a": {}}],
             {"x": 1, "y": {"z": "\0"}, "a.b": None}],
}


def every_type():
    """A world file with each value in a record of its own, and as a single value."""
    components = [{"name": "Tag"}, {"name": "Likes", "relation": {"many": True}},
                  {"name": "Place", "fields": {"lon": "f64", "lat": "f64", "altitude": "f32",
                                               "geometry": "json"}}]
    entities = [{"Name": "2", "Tag": True}, {"Name": "1", "ChildOf": 1, "Likes": [3, 1]},
                {"Name": "null", "Likes": [3]}, {}, *({"Name": text} for text in TEXTS[1:11])]
    for number, (name, values) in enumerate(VALUES.items()):
        spec = {"type": name, **({"values": values} if name == "enum" else {})}
        if name in ("string", "json"):
            spec["default"] = "default"
        components.append({"name": f"R{number}", "fields": {"value": spec}})
        entities += [{f"R{number}": {"value": value}} for value in values]
        if name not in ("entity", "json"):
            components.append({"name": f"S{number}", **spec})
            entities += [{f"S{number}": value} for value in values]
    entities += [{"Place": place} for place in [
        {"lon": -180, "lat": -0.0, "altitude": 0.1}, {"lon": 1, "altitude": "NaN"}, {"lat": 91},
        {"lon": "NaN"}, {"lon": 5, "geometry": {"type": "LineString", "coordinates": [[0, 0], [1, 1]]}},
        {"geometry": {"type": "Point", "coordinates": [1, 2]}}, {"lat": 99, "geometry": {"a": 1}}]]
    return {"components": components,
            "entities": [{"entity": number, "components": each} for number, each in enumerate(entities, 1)]}


class Export(Case):
    def lines(self, query):
        text = self.ctl("query", query, "--csv").removeprefix("\ufeff")
        return [" ".join(cell or "-" for cell in row) for row in csv.reader(io.StringIO(text))]

    def test_export_and_import_change_no_value_of_any_type(self):
        world = every_type()
        self.start()
        self.ctl("load", "-", stdin=json.dumps(world))
        before = self.ctl("--json", "query")
        for form in "csv", "jsonl", "geojson":
            with self.subTest(form=form):
                self.write("a", self.ctl("query", f"--{form}"))
                self.ctl("import", "a", "--update")
                self.assertEqual((self.notes, self.ctl("--json", "query")), ("", before))
                self.ctl("create", form)
                self.ctl("--world", form, "load", "-", stdin=json.dumps({**world, "entities": []}))
                self.ctl("--world", form, "import", "a")
                self.assertEqual(self.ctl("--world", form, "--json", "query"), before)

    def test_a_json_string_keeps_its_quotes_under_any_slot_name(self):
        self.ctl("define", "Extra", "data:json")
        self.spawn(Extra={"data": "12"})
        self.assertEqual(self.lines('{"select": {"e": {"read": "Extra"}}}'), ["entity e.data", '1 "12"'])

    def test_joins_become_columns_and_a_line_for_each_combination(self):
        self.spawn(Name="a", Position={"x": 1})
        self.spawn(Name="b", ChildOf="a")
        self.spawn(Name="c", ChildOf="b", Likes=["b", "a"])
        self.spawn(Name="d", ChildOf="c")
        self.spawn(Name="e", ChildOf="c")
        self.assertEqual(self.lines('Name < "d", Name, ?ChildOf -> (Name, ?ChildOf -> (Position.x))'), [
            "entity Name ChildOf.entity ChildOf.Name ChildOf.ChildOf.entity ChildOf.ChildOf.Position.x",
            "1 a - - - -", "2 b 1 a - -", "3 c 2 b 1 1"])
        self.assertEqual(self.lines("Likes -> (Name), ChildOf <- (Name), Name"), [
            "entity Likes.entity Likes.Name ChildOf.entity ChildOf.Name Name",
            "3 2 b 4 d c", "3 2 b 5 e c", "3 1 a 4 d c", "3 1 a 5 e c"])
        self.assertEqual(json.loads(self.ctl("query", "Likes -> (Name)", "--jsonl")),
                         {"entity": 3, "Likes": [{"entity": 2, "Name": "b"}, {"entity": 1, "Name": "a"}]})

    def test_geojson_places_features_by_the_fields_that_it_is_given(self):
        self.spawn(Name="a", Position={"x": 10, "y": 60})
        self.spawn(Position={"x": 10, "y": 600})
        self.assertIn("--geometry", self.ctl("query", "--geojson", status=1))
        text = self.ctl("query", "--geojson", "--geometry", "Position.x,Position.y")
        self.assertIn("1 of 2 rows had no place", self.notes)
        self.assertEqual(json.loads(text)["features"], [
            {"type": "Feature", "id": 1, "geometry": {"type": "Point", "coordinates": [10, 60]},
             "properties": {"entity": 1, "Name": "a"}},
            {"type": "Feature", "id": 2, "geometry": None,
             "properties": {"entity": 2, "Position.x": 10, "Position.y": 600}}])
        self.assertEqual(json.loads(self.ctl("query", "Frozen", "--geojson"))["features"], [])

    def test_the_prompt_tells_a_file_from_a_comparison(self):
        self.spawn(Name="b", Health=7)
        self.write("kept.txt", "old")
        self.assertEqual(self.ctl(stdin="""
            query Health --csv > a
            query --csv Health > 'my b.csv'
            query Health, Health > 5 --jsonl >c
            count Health > 9 >> c
            count --json Health > 5
            count Name > "a.csv"
            count Health >= 7
        """), '{"count":1}\n1\n1\n')
        self.ctl(stdin="query Helth > kept.txt\n", status=1)
        table = "\ufeffentity,Health\n1,7\n"
        self.assertEqual({path.name: path.read_text("utf-8") for path in self.folder.iterdir()},
                         {"a": table, "my b.csv": table, "c": '{"entity":1,"Health":7}\n0\n',
                          "kept.txt": "old"})

    def test_a_wide_table_fits_a_terminal_and_names_what_it_leaves_out(self):
        self.env["NO_COLOR"] = "1"
        self.ctl("define", "W", "id:u64", *(f"f{number}:string" for number in range(12)))
        self.spawn(W={"id": str(2**64 - 1), **{f"f{number}": "word " * 9 for number in range(12)}})
        process, screen = self.on_terminal(self.command("query"))
        heading, row, note, _ = screen.until("1 row at tick 0").split("\r\n")
        self.assertEqual(process.wait(PATIENCE_S), 0)
        self.assertEqual((heading.split()[-1], len(row)), ("W.f8", 200))
        self.assertIn(str(2**64 - 1), row)
        self.assertEqual(note, "3 more columns (a pipe or a file gets all): W.f9, W.f10, W.f11")
        self.assertEqual(self.ctl("query").count("word"), 9 * 12)
