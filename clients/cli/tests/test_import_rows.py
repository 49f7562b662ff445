"""Links, cells without a value, bad rows and updates."""

import json
import math
import re
import subprocess
import time

from harness import PATIENCE_S, Case

MANY = 100_000  # One more than a single update holds.


class Rows(Case):
    def named(self):
        """The components of each entity by its name, with links as names too."""
        rows = self.call("query.run", query="*")["rows"]
        names = {row["entity"]: row["data"].get("Name") for row in rows}
        for row in rows:
            for relation in {"ChildOf", "From"} & row["data"].keys():
                row["data"][relation] = names[row["data"][relation]]
        return {row["data"].pop("Name"): row["data"] for row in rows}

    def test_an_exports_ids_are_never_read_as_names(self):
        self.ctl("define", "From", "--relation")
        self.spawn(Name="2")
        self.spawn(Name="1")
        self.spawn(Name="route", From=1)
        for form in "csv", "jsonl":
            self.write("a", self.ctl("query", "Name, From", f"--{form}"))
            for options in ([], ["--key", "Name", "--map", "From=From"], ["--ignore", "entity"]):
                self.ctl("import", "a", "--update", *options)
                self.assertEqual(self.named()["route"], {"From": "2"})

    def test_without_ids_a_number_is_a_name_and_the_user_is_told(self):
        self.spawn(Name="2")
        self.spawn(Name="1")
        self.write("a.csv", "name,ChildOf\nc,1\n")
        self.ctl("import", "a.csv", "--update")
        self.assertIn('column "ChildOf": numbers were read as names', self.notes)
        self.assertEqual(self.named()["c"], {"ChildOf": "1"})
        self.ctl("import", "a.csv", "--update", "--link-by", "id")
        self.assertEqual((self.notes, self.named()["c"]), ("", {"ChildOf": "2"}))

    def test_ids_that_became_strings_are_still_ids(self):
        self.spawn(Name="2")
        self.spawn(Name="1")
        self.spawn(Name="c")
        for row, options, parent in [({"entity": "3"}, [], "2"), ({"entity": 3}, [], "1"),
                                     ({"Name": "c"}, ["--link-by", "id"], "2")]:
            self.ctl("import", "-", "--update", *options, stdin=json.dumps({**row, "ChildOf": "1"}))
            self.assertEqual("read as names" in self.notes, parent == "1")
            self.assertEqual(self.named()["c"], {"ChildOf": parent})

    def test_rejects_that_link_by_id_come_with_a_warning(self):
        self.ctl("import", "-", "--rejects", "r", stdin="entity,name,ChildOf,health\n7,a,,1\n8,b,7,x\n")
        self.assertIn("links in r are ids of this file", self.notes)

    def test_links_reach_a_world_with_other_ids(self):
        self.spawn(Name="7")
        self.spawn(Name="b", ChildOf=1)
        whole, joined = self.ctl("query", "--csv"), self.ctl("query", "Name, ChildOf -> (Name)", "--csv")
        for text, *options in [whole], [joined, "--key", "Name", "--map", "ChildOf.Name=ChildOf"]:
            self.start_afresh()
            self.spawn(Name="other")
            self.spawn(Name="7")
            self.ctl("import", "-", "--update", *options, stdin=text)
            self.assertEqual(self.named()["b"], {"ChildOf": "7"})

    def test_cells_without_a_value_are_counted_and_go_the_way_that_is_asked(self):
        self.write("a.csv", "name,x,y,health\nhalf,\\N,145.39,1\nfull,1,2,\nnone,,,3\n")
        for way, half, note in [
            ("default", {"x": 0, "y": 145.39}, "no value in 1 row; Position.x gets its default"),
            ("nan", {"x": "NaN", "y": 145.39}, "no value in 1 row; Position.x is NaN there"),
            ("x=omit", None, "no value in 2 rows; Position is not written there"),
        ]:
            self.empty_world()
            result = self.ctl("--json", "import", "a.csv", "--null", "\\N", "--missing", way)
            self.assertIn(f'a.csv, column "x": {note}', self.notes)
            self.assertEqual(json.loads(result)["missing"],
                             {"Position.x": 2, "Position.y": 1, "Health": 1})
            world = self.named()
            self.assertEqual((world["half"].get("Position"), world["none"]), (half, {"Health": 3}))
        self.assertIn('1 at line 3, column "health": there is no value',
                      self.ctl("import", "a.csv", "--update", "--null", "\\N", "--missing",
                               "health=reject", status=1))

    def test_bad_rows_are_counted_by_cause_and_can_be_mended_in_the_rejects(self):
        head, bad = "Staff\r\nname;health;ChildOf\r\n", [
            "b;x;\r\n", "c;3;b\r\n", '"d\nd";y;a\r\n', "e;1;nobody\r\n", "f;1\r\n", "g;1;c\r\n"]
        self.write("a.csv", f"{head}a;1;z\r\n{''.join(bad)}z;2;\r\nTotal;9;\r\n")
        error = self.ctl("import", "a.csv", "--skip-footer", 1, status=1)
        for line in ["6 of 8 rows are bad, so nothing was imported; --rejects FILE",
                     '2 like line 4, column "health": "x" is not a number',
                     '2 like line 5, column "ChildOf": "b" names no entity and no good row',
                     "1 at line 9: 2 cells", '1 at line 10, column "ChildOf": "c" is the key of a bad']:
            self.assertIn(line, error)
        self.assertEqual(self.world(), [])

        self.ctl("import", "a.csv", "--skip-footer", 1, "--rejects", "r.csv")
        self.assertIn("6 of 8 rows went to r.csv\n  2 like line 4", self.notes)
        self.assertEqual(self.named(), {"a": {"Health": 1, "ChildOf": "z"}, "z": {"Health": 2}})
        rejects = (self.folder / "r.csv").read_bytes().decode("utf-8-sig")
        self.assertEqual(rejects, head + "".join(bad) + "Total;9;\r\n")
        for old, new in (";x;", ";4;"), (";y;", ";5;"), ("nobody", "z"), ("f;1", "f;1;"):
            rejects = rejects.replace(old, new)
        self.ctl("import", self.write("r.csv", rejects), "--skip-footer", 1)
        self.assertEqual(len(self.world()), 8)

    def test_every_value_that_the_daemon_would_refuse_is_found_beforehand(self):
        self.ctl("define", "More", "small:u8", "ratio:f32", "extra:json", "owner:entity")
        self.spawn(Name="taken")
        rows = [{"small": 256}, {"small": -1}, {"small": 1.5}, {"ratio": 1e39}, {"mood": "sad"},
                {"max_gold": 2**63}, {"max_gold": 1e17}, {"tint": [1, 2]}, {"tint": [1, 2, None]},
                {"extra": [2**53 + 1]}, {"Note": "a\0"}, {"Name": "$a"}, {"Name": "taken"},
                {"owner": "#dead"}, {"Likes": ["taken", "nobody"]}, {"awake": 2}, {"entity": "x"}]
        text = "".join(json.dumps(row) + "\n" for row in rows) + '{"extra":{"a":1,"a":2}}\n{}\n'
        self.assertIn("18 of 19 rows are bad", self.ctl("import", "-", stdin=text, status=1))

    def test_a_loop_that_only_the_daemon_finds_is_passed_over_too(self):
        self.write("a.csv", "name,ChildOf\nok,\na,b\nb,a\n")
        for options in [], ["--update"]:
            self.empty_world()
            self.assertIn('column "ChildOf"', self.ctl("import", "a.csv", *options, status=1))
            self.ctl("import", "a.csv", "--rejects", "r.csv", *options)
            self.assertEqual(self.named(), {"ok": {}})

    def test_rejects_replace_no_file_unless_rows_were_imported(self):
        self.write("a.csv", "name,health\na,1\nb,x\n")
        self.assertIn("of its own", self.ctl("import", "a.csv", "--rejects", "./a.csv", status=2))
        self.assertIn("cannot write", self.ctl("import", "a.csv", "--rejects", "no/r", status=1))
        self.ctl("import", "-", "--rejects", self.write("r", "old"), stdin="health\nx\n", status=1)
        self.assertEqual(((self.folder / "r").read_text(), self.world()), ("old", []))

    def test_of_the_rows_with_one_key_the_last_wins(self):
        log = "name,x,health\na,1,1\nb,2,2\na,3,\na,4,\n"
        self.assertEqual(self.ctl("import", "-", "--update", stdin=log), "imported 2 entities\n")
        self.assertIn("2 rows had the key of an earlier one", self.notes)
        self.assertEqual(self.named()["a"], {"Position": {"x": 4, "y": 0}, "Health": 1})

    def test_an_update_fits_its_batches_to_a_lower_limit_on_messages(self):
        self.start("--max-message", "256K")
        self.ctl("define", "Note", "string")
        rows = "name,note\n" + "".join(f"n{number},{'x' * 1000}\n" for number in range(600))
        self.assertEqual(self.ctl("import", "-", "--update", stdin=rows), "imported 600 entities\n")
        self.assertEqual(self.ctl("count", "Note"), "600\n")
        self.assertIn("a message is at most 262144 bytes",
                      self.ctl("import", "-", "--update", stdin=f"name,note\na,{'x' * 2**18}", status=1))

    def write_many(self):
        rows = "".join(f"n{number},{number},\n" for number in range(1, MANY))
        return self.write("a.csv", f"name,health,ChildOf\nn0,0,n{MANY - 1}\n{rows}")

    def test_an_update_of_any_size_is_checked_whole_and_outlasts_a_lost_connection(self):
        text = (self.folder / self.write_many()).read_text()
        self.ctl("import", "-", "--update", stdin=text + "last,x,\n", status=1)
        self.assertEqual(self.ctl("count"), "0\n")
        relay = self.relay()
        relay.cut(after_bytes=60_000)
        process = self.launch([*self.command("import", "a.csv", "--update"), "--server", relay.address],
                              stdout=subprocess.PIPE, stderr=subprocess.PIPE)
        while not relay.is_cut and process.poll() is None:
            time.sleep(0.01)
        relay.restore()
        output, notes = process.communicate(timeout=PATIENCE_S)
        self.assertEqual((output, relay.connections), (b"imported 100000 entities\n", 2))
        self.assertNotIn(b"\r", notes)
        self.assertEqual(self.ctl("query", "--sum", "Health", "--jsonl"),
                         f'{{"sum(Health)":{math.comb(MANY, 2)}}}\n')
        self.assertEqual(self.ctl("count", f'@"n0", ChildOf("n{MANY - 1}")'), "1\n")

    def test_an_update_that_is_cut_short_says_what_was_applied(self):
        self.start("--max-entities", 30_000)
        self.ctl("define", "Health", "i32")
        process, screen = self.on_terminal(self.command("import", self.write_many(), "--update"))
        screen.until("checking ")
        screen.until("updating ")
        line = int(re.search(r"before line (\d+) were applied", screen.until("and no others"))[1])
        self.assertEqual(process.wait(PATIENCE_S), 1)
        self.assertEqual(self.ctl("query", "Health", "--count", "--max", "top=Health", "--jsonl"),
                         f'{{"count":{line - 2},"top":{line - 3}}}\n')
