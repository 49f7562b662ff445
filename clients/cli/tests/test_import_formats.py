"""JSON Lines, GeoJSON, and components that are defined from a file."""

import json

from harness import Case


def feature(geometry, **properties):
    if isinstance(geometry, list):
        geometry = {"type": "Point", "coordinates": geometry}
    return {"type": "Feature", "geometry": geometry, "properties": properties}


def collection(*features, **more):
    return json.dumps({"type": "FeatureCollection", **more, "features": features}, indent=1)


LINE = {"type": "LineString", "coordinates": [[0, 0], [1, 1.5]]}


class Formats(Case):
    def imported(self, content, *options):
        self.empty_world()
        self.ctl("import", self.write("a", content), *options)
        return sorted(self.world(), key=lambda data: data["Name"])

    def test_json_in_its_usual_layouts_gives_the_same_world(self):
        rows = [{"name": "a\u00e9\U0001f600", "Position": {"x": 1.5, "y": -2}, "Note": "'=1"},
                {"name": "b", "Position": None, "stats": {"max gold": 2**63 - 1}, "none": None}]
        lines = "".join(json.dumps(row) + "\n" for row in rows)
        for content in [lines, lines.replace("\n", "\r\n\r\n").encode("utf-16"), lines.strip(),
                        json.dumps(rows), f"// saved today\n```json\n{json.dumps(rows, indent=2)}\n```",
                        "\n".join(json.dumps(row, indent=2, ensure_ascii=False) for row in rows)]:
            first, second = self.imported(content)
            self.assertEqual(first, {"Name": "aé😀", "Position": {"x": 1.5, "y": -2}, "Note": "'=1"})
            self.assertEqual((list(second), second["Stats"]["max_gold"]),
                             (["Name", "Stats"], str(2**63 - 1)))

    def test_nan_as_python_writes_it_goes_to_floats_and_not_to_json_fields(self):
        content = '{"name": "a", "x": NaN, "y": -Infinity, "tint": [Infinity, 0, 1]}'
        (data,) = self.imported(content)
        self.assertEqual((data["Position"], data["Stats"]["tint"]),
                         ({"x": "NaN", "y": "-Infinity"}, ["Infinity", 0, 1]))
        self.assertIn("a number that a json field would change",
                      self.ctl("import", "-", "--define", "T", "--type", "a=json",
                               stdin='{"a": [NaN]}', status=1))

    def test_points_become_coordinates_and_other_geometries_json(self):
        self.ctl("define", "Place", "lon:f64", "lat:f64", "altitude:f32")
        one = feature([10.5, 60, 7], name="a")
        for content in collection(one), json.dumps(one, indent=1), f"\x1e{json.dumps(one)}\n":
            self.assertEqual(self.imported(content),
                             [{"Name": "a", "Place": {"lon": 10.5, "lat": 60, "altitude": 7}}])
        mixed = collection(one, feature(LINE, name="b"), feature(None, name="c"))
        self.assertIn("not a Point goes to a json field", self.ctl("import", "-", stdin=mixed, status=1))
        self.ctl("define", "Shape", "geometry:json")
        self.assertEqual(self.imported(mixed)[1:],
                         [{"Name": "b", "Shape": {"geometry": LINE}}, {"Name": "c"}])
        self.assertEqual(self.imported(mixed, "--key", "name", "--map", "geometry=geometry")[0],
                         {"Name": "a", "Shape": {"geometry": one["geometry"]}})

    def test_a_property_never_hides_a_features_own_id_or_place(self):
        content = collection(feature([1, 2], lat="north", id=8) | {"id": "a"})
        self.assertEqual(self.imported(content, "--key", "id", "--define", "P"), [
            {"Name": "a", "P": {"lon": 1, "lat": 2, "properties_lat": "north", "properties_id": 8}}])

    def test_bad_json_names_the_line_and_the_cause(self):
        good = '{"name": "a"}\n'
        for content, cause in [
            (good + '{"name": "b",}\n', "line 2: this is not JSON at `}`"),
            (good + '{"name": \n' + good.replace('"a"', '"b"'), "1 of 3 rows is bad"),
            (good + '{"name": "\\ud800"}', "line 2: this is not JSON"),
            (good + '{"health": 007}', "line 2: this is not JSON at `07}`"),
            (good + '{"name": "b", "name": "c"}', 'line 2: a key is repeated: "name"'),
            (good + "[1]", "line 2: a row must be a JSON object"),
            (good + '{"health": "many"}', 'line 2, column "health": "many" is not a number'),
            (collection(feature(None))[:-5], "line 8: this is not JSON, or it is cut short"),
            (collection(crs={"properties": {"name": "EPSG:3857"}}), "convert it to WGS 84"),
            (collection(feature(None) | {"type": "feature"}), 'line 4: a feature needs "type"'),
            (json.dumps(LINE), "a bare geometry"),
            (self.ctl("dump"), "a world file"),
            ('{"name":{"0":"a","1":"b"},"x":{"0":1,"1":2}}', 'orient="records"'),
        ]:
            with self.subTest(cause=cause):
                self.assertIn(cause, self.ctl("import", "-", stdin=content, status=1))
        self.assertEqual(self.world(), [])

    def test_rejects_are_in_the_files_own_format(self):
        bad = [feature([60, 100], name="b"), feature([1], name="d")]
        content = collection(feature([1, 2], name="a"), bad[0], feature([3, 4], name="c"), bad[1],
                             name="towns")
        self.ctl("import", "-", "--key", "name", "--define", "P", "--rejects", "r", stdin=content)
        self.assertIn("the longitude and then the latitude", self.notes)
        self.assertEqual(json.loads((self.folder / "r").read_text()),
                         json.loads(collection(*bad, name="towns")))
        self.assertEqual(self.imported('{"name": "a"}\n{"name": \n{"health": 0.5}', "--rejects", "r"),
                         [{"Name": "a"}])
        self.assertEqual((self.folder / "r").read_text(), '{"name": \n{"health": 0.5}\n')

    def test_a_columns_type_holds_every_value_as_it_was_written(self):
        columns = [
            ("zip", "007", "12", "string", "007"), ("phone", "+4712", "1", "string", "+4712"),
            ("n", "-2147483648", "", "i32", -2**31), ("wide", "2147483648", "1", "i64", "2147483648"),
            ("huge", str(2**64 - 1), "1", "u64", str(2**64 - 1)),
            ("beyond", str(2**64), "1", "string", str(2**64)),
            ("signed", str(2**63), "-1", "string", str(2**63)),
            ("mixed", "1", "2.5", "f64", 1), ("odd", "NaN", "1e3", "f64", "NaN"),
            ("exact", str(2**53 + 1), "0.5", "string", str(2**53 + 1)),
            ("ip", "192.168.100.200", "172.217.168.110", "string", "192.168.100.200"),
            ("zero", "-0", "1", "f64", -0.0),
            ("on", "TRUE", "false", "bool", True), ("land", "no", "y", "string", "no"),
            ("who", "Nan", "Inf", "string", "Nan"), ("gap", "1", "n/a", "string", "1"),
        ]
        lines = [",".join(column[line] for column in columns) for line in range(3)]
        output = self.ctl("import", "-", "--define", "T", stdin="\n".join(lines))
        self.assertIn('column "gap" is text, since line 3 has "n/a"', self.notes)
        self.assertIn('column "zip" is text, since line 2 has "007"', self.notes)
        types = " ".join(f"{column[0]}:{column[3]}" for column in columns)
        self.assertEqual(output, f"defined T {types}\nimported 2 entities\n")
        self.assertEqual(self.world()[0]["T"], {column[0]: column[4] for column in columns})

    def test_a_number_that_a_new_field_holds_in_other_digits_is_told_of(self):
        self.ctl("import", "-", "--define", "T", stdin="phone,long,tiny,exact,numpy\n"
                 "555 123 456,12345678901234567.89,1e-400,0.30000000000000004,1.000000000000000056e-01")
        self.assertEqual([note.split(": ")[1].split(";")[0] for note in self.notes.splitlines()], [
            '"555 123 456" on line 2 is read as 555123456',
            '"12345678901234567.89" on line 2 is read as 12345678901234568',
            '"1e-400" on line 2 is read as 0'])

    def test_an_address_does_not_make_the_decimal_mark_a_comma(self):
        self.ctl("import", "-", "--define", "T", stdin="ip,load\n192.168.100.200,1.234\n")
        self.assertEqual(self.world(), [{"T": {"ip": "192.168.100.200", "load": 1.234}}])

    def test_deep_json_in_a_cell_never_becomes_text(self):
        self.ctl("define", "T", "deep:json")
        deep = "[" * 58 + "]" * 58
        self.assertEqual(self.imported(f"name,deep\na,{deep}\n")[0]["T"]["deep"], json.loads(deep))
        self.assertIn("nests too deeply",
                      self.ctl("import", "-", stdin=f"deep\n{'[' * 99}{']' * 99}\n", status=1))

    def test_a_single_row_with_coordinates_need_not_be_a_geometry(self):
        self.ctl("import", "-", "--define", "T", stdin='{"type": "tree", "coordinates": [1, 2]}')
        self.assertEqual(self.world(), [{"T": {"type": "tree", "coordinates": [1, 2]}}])

    def test_headings_become_names_and_a_second_file_uses_the_definition(self):
        content = "Max. speed (km/h);2024;Café;名前;a b;a-b;zip\n1,5;2;x;y;1;2;3\n"
        options = "import", "-", "--define", "T", "--type", "zip=string"
        self.assertEqual(self.ctl(*options, stdin=content),
                         "defined T Max_speed_km_h:f64 _2024:i32 Cafe:string column_4:string "
                         "a_b:i32 a_b_2:i32 zip:string\nimported 1 entity\n")
        self.assertEqual(self.ctl(*options, stdin=content), "imported 1 entity\n")
        self.assertEqual([data["T"]["Max_speed_km_h"] for data in self.world()], [1.5, 1.5])

    def test_json_keeps_its_own_types_in_a_definition(self):
        content = '{"id": "12", "n": 9007199254740993, "at": {"x": 1}, "tags": ["a"], "raw": {"b": 2}}'
        self.ctl("import", "-", "--define", "T", "--type", "raw=json", stdin=content)
        self.assertEqual(self.world(), [{"T": {"id": "12", "n": "9007199254740993", "at_x": 1,
                                               "tags": ["a"], "raw": {"b": 2}}}])

    def test_a_file_without_a_header_does_not_lose_its_first_row(self):
        content = "1,a\n2,b\n"
        self.assertIn("looks like data", self.ctl("import", "-", "--define", "T", stdin=content, status=1))
        self.assertEqual(self.ctl("import", "-", "--define", "T", "--no-header", stdin=content),
                         "defined T column_1:i32 column_2:string\nimported 2 entities\n")
        self.assertEqual(self.imported(content, "--columns", ",name"), [{"Name": "a"}, {"Name": "b"}])

    def test_a_failed_import_leaves_no_definition(self):
        before = self.ctl("components")
        for content in "id,n,ChildOf,Boss\na,1,,nobody\n", "id,n,ChildOf,Boss\na,1,a,a\n":
            for options in [], ["--update"]:
                self.ctl("import", "-", "--key", "id", "--define", "T", "--link", "ChildOf", "--link",
                         "Boss", *options, stdin=content, status=1)
                self.assertEqual((self.ctl("components"), self.world()), (before, []))
