import csv
import io

from harness import Case

CLEAN = 'name,x,y,health\nZoë,1234.5,-2,1200\n"Lee, ""Bo""",0.25,3,7\n'
WORLD = [{"Name": "Zoë", "Position": {"x": 1234.5, "y": -2}, "Health": 1200},
         {"Name": 'Lee, "Bo"', "Position": {"x": 0.25, "y": 3}, "Health": 7}]


class Import(Case):
    def imported(self, content, *options):
        self.start_afresh()
        self.ctl("import", self.write("a.csv", content), *options)
        return self.world()

    def test_files_as_people_save_them_give_the_same_world(self):
        bo = '"Lee, ""Bo"""'
        for content, *options in [
            [CLEAN], [CLEAN.replace("\n", "\r")], [CLEAN.rstrip()],
            [CLEAN.replace("\n", "\r\n").encode("utf-8-sig")], [CLEAN.encode("utf-16")],
            [CLEAN.encode("cp1252"), "--encoding", "windows-1252"],
            ["Units of May,,,\n# exported\n\n" + CLEAN.replace("\n", ",\n,,,\n  \n")],
            [f"NAME;Position X;position.y;Health \nZoë;1.234,5;−2;1.200\n{bo};0,25;3,0;7\n"],
            [f"sep=|\nname|x|y|health\n Zoë | 1\xa0234,5 |(2)|1200\n{bo}|2,5e-1|+3|007\n"],
            ['name\tx\ty\thealth\nZoë\t1,234.5\t-2\t1,200\nLee, "Bo"\t.25\t3\t7\n'],
            [CLEAN + "Total,1234.75,1,1207\n", "--skip-footer", 1],
            [CLEAN.replace("name,x,y", "Who,Lon,Lat"), "--key", "who", "--map", "lon=Position.x",
             "--map", "3=y", "--map", "health=Health"],
            [CLEAN.replace("name,x,y,health", "0,1,2,3"), "--key", 0, "--map", "1=x", "--map", "2=y",
             "--map", "3=Health"],
            [CLEAN, "--no-header", "--skip", 1, "--key", 1, "--map", "2=x", "--map", "3=y",
             "--map", "4=Health"],
        ]:
            with self.subTest(content=content):
                self.assertEqual(self.imported(content, *options), WORLD)

    def test_cells_are_read_by_type_and_empty_ones_are_left_out(self):
        first, second = self.imported(
            "Name,Max Gold,awake,mood,tint,Frozen,ChildOf,health,remark\n"
            '7,9007199254740993,YES,Run,"[1, 0.5, 0]",true,8,n/a,x\n8,,,,,no,,3,y\n',
            "--null", "n/a", "--ignore", "remark", "--with", "Note=new")
        self.assertEqual(first, {
            "Name": "7", "Frozen": True, "Note": "new",
            "ChildOf": self.call("entity.resolve", entity="8")["entity"],
            "Stats": {"max_gold": "9007199254740993", "awake": True, "mood": "run",
                      "tint": [1, 0.5, 0]}})
        self.assertEqual(second, {"Name": "8", "Health": 3, "Note": "new"})

    def test_space_around_text_stays_within_quotes_and_is_otherwise_counted(self):
        self.ctl("import", "-", stdin='note,health\n" a ", 1\n b,2\nc ,3\n')
        self.assertEqual(self.notes, 'standard input, column "note": space around the text was left '
                                     "out in 2 rows\n")
        self.assertEqual([data["Note"] for data in self.world()], [" a ", "b", "c"])

    def test_two_quotes_are_no_value_outside_an_export(self):
        self.spawn(Name="a", Note="kept")
        self.ctl("import", "-", "--update", stdin='name,note,health\n"a","",1\n')
        self.assertEqual(self.world(), [{"Name": "a", "Note": "kept", "Health": 1}])

    def test_an_ambiguous_number_is_not_guessed(self):
        self.write("a.csv", "name;x\na;1.234\n")
        self.assertIn('line 2, column "x": "1.234" is 1.234 with --decimal point and 1234 with',
                      self.ctl("import", "a.csv", status=1))
        for content, options, x in [("name;x\na;1.234\n", ["--decimal", "comma"], 1234),
                                    ("name;x\na;1.234\nb;0,5\n", [], 1234),
                                    ("name;x\na;1.234\nb;0.5\n", [], 1.234),
                                    ("name,x\na,1.234\n", [], 1.234)]:
            self.assertEqual(self.imported(content, *options)[0]["Position"]["x"], x)

    def test_a_bad_file_names_the_cause_and_imports_nothing(self):
        self.ctl("define", "Size", "width:f32")
        self.ctl("define", "Road", "width:f32")
        for content, cause, *options in [
            (CLEAN + "c,1,2,12 hp\n", 'line 4, column "health": "12 hp" is not a number'),
            (CLEAN + "c,1,2,3000000000\n", 'line 4, column "health": '),
            (CLEAN + "c,1,2,3000000000\n", 'line 4, column "health": ', "--update"),
            (CLEAN + 'c,"1,5",2,3\n', "needs a decimal comma, but line 2 has a point"),
            (CLEAN + "c,1,5,2,3\n", "line 4: 5 cells, where the first row has 4"),
            (CLEAN + "c,1\n", "line 4: 2 cells"),
            (CLEAN + '"c,1,2,3\nd,1,2,3\n', "line 4: a quote is opened and never closed"),
            (CLEAN + "Zoë,1,2,3\n", 'line 4: the key "Zoë" is also on line 2'),
            (CLEAN + ",1,2,3\n", "line 4: the key is empty", "--key", "name"),
            (CLEAN + "Total,1,2,3\n", "line 4 looks like a row of totals"),
            (CLEAN, 'no column "id"; line 1 has "name", "x"', "--key", "id"),
            (CLEAN, "--no-header", "--map", "1=Name"),
            ("1,a\n2,b\n", "--no-header", "--key", 1, "--ignore", 2),
            ("name,helth\na,1\n", 'no field "helth"'),
            ("name,width\na,1\n", "could be Size.width or Road.width"),
            ("name,ChildOf\na,\nb,nobody\n", 'line 3, column "ChildOf": '),
        ]:
            with self.subTest(cause=cause):
                self.assertIn(cause, self.ctl("import", self.write("a.csv", content), *options,
                                              status=1))
                self.assertEqual(self.world(), [])

    def test_only_update_writes_to_entities_that_exist(self):
        self.spawn(Name="a", Position={"x": 1, "y": 2})
        self.write("a.csv", "name,x,ChildOf\na,5,b\nb,6,\n")
        self.assertIn("--update", self.ctl("import", "a.csv", status=1))
        self.assertEqual(self.ctl("import", "a.csv", "--update"), "imported 2 entities\n")
        b = self.call("entity.resolve", entity="b")["entity"]
        self.ctl("import", "-", "--update", stdin=f"entity,y\n{b},9\n")
        self.assertEqual(self.world(), [{"Name": "a", "Position": {"x": 5, "y": 2}, "ChildOf": b},
                                        {"Name": "b", "Position": {"x": 6, "y": 9}}])

    def test_csv_holds_no_formula_and_reads_back_the_same(self):
        notes = ["=1+1", "+A1", "-A1", "@SUM(A1)", "\t=1", " =1", "'=1", "'tis", 'a,"b"\nc ', "-5"]
        for note in notes:
            self.spawn(Note=note, Position={"x": -0.1 - 0.2})
        self.spawn(ChildOf=1, Likes=[2, 3], Frozen=True, Stats={"max_gold": "-9007199254740993"})
        text = self.ctl("query", "--csv")
        rows = list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"), newline="")))
        self.assertEqual([row["Note"] for row in rows[:-1]],
                         ["'" + note for note in notes[:7]] + notes[7:])
        self.assertEqual(rows[0]["Position.x"], "-0.30000000000000004")
        before = self.world()
        self.assertEqual(self.imported(text), before)
