"""Order, groups and explanations, once and live."""

import json
import subprocess

from harness import PATIENCE_S, Case, Reader


class Asking(Case):
    def spawn_crew(self) -> None:
        self.spawn(Name="anna", Health=70, Position={"x": 1}, Stats={"mood": "run", "max_gold": "9"})
        self.spawn(Name="bert", Health=90, Position={"x": 9}, Stats={"mood": "run", "max_gold": "10"})
        self.spawn(Name="cleo", Health=11, Position={"x": 5}, Stats={"max_gold": "-3"})
        self.spawn(Name="dora", Health=10)

    def names(self, *words: object) -> str:
        rows = json.loads(self.ctl("--json", "query", "Name", *words))["rows"]
        return " ".join(row["data"]["Name"] for row in rows)

    def watch(self, *words: object) -> Reader:
        process = self.launch(self.command("watch", *words), stdout=subprocess.PIPE)
        return Reader(process.stdout.fileno())

    def write_and_step(self, *words: str) -> None:
        self.ctl("set", *words)
        self.ctl("step")

    def completions(self, *words: str) -> list[str]:
        done = subprocess.run([self.command()[0], "__complete", "--server", self.server, *words],
                              capture_output=True, text=True, check=True)
        return done.stdout.splitlines()[1:]

    def test_rows_are_sorted_by_distance_on_the_plane_and_on_the_globe(self) -> None:
        self.spawn_crew()
        self.assertEqual(self.names("--nearest", "Position=6,-0.5"), "cleo bert anna dora")
        self.assertEqual(self.names("--nearest", "Position=bert", "--offset", 1, "--limit", 1), "cleo")
        self.assertEqual(self.names("--order", "Stats.mood:desc", "--nearest", "Position=2"),
                         "bert anna cleo dora")
        self.ctl("set", "anna", "Position.x=-179")
        self.assertEqual(self.names("--nearest-geo", "Position=179,0", "--axes", "x,y", "--limit", 2),
                         "anna bert")

    def test_a_table_has_only_the_fields_that_were_asked_for(self) -> None:
        self.spawn_crew()
        self.assertEqual(self.ctl("query", "Name, ?Stats.mood, ?Stats.awake", "--offset", 2).splitlines(), [
            "entity  Name  Stats.mood  Stats.awake",
            "     3  cleo  idle        false",
            "     4  dora"])

    def test_groups_are_shown_to_people_programs_and_spreadsheets(self) -> None:
        self.spawn_crew()
        self.assertEqual(self.ctl("query", "--by", "Stats.mood", "--count", "--max", "Stats.max_gold",
                                  "--sum", "hp=Health").splitlines(), [
            "Stats.mood  count  max(Stats.max_gold)   hp",
            "idle            1                   -3   11",
            "run             2                   10  160",
            "(none)          1                        10"])
        words = "query", "+Stats", "--avg", "Stats.max_gold", "--count-of", "n=Health"
        self.assertEqual(self.ctl(*words).splitlines()[1].split(), ["5.33333", "3"])
        self.assertEqual(self.ctl(*words, "--csv"), f"\ufeffavg(Stats.max_gold),n\r\n{16 / 3},3\r\n")
        self.assertEqual(json.loads(self.ctl("--json", *words)), {"tick": 0, "groups": [
            {"key": [], "values": {"avg(Stats.max_gold)": 16 / 3, "n": 3}}]})

    def test_a_table_leaves_out_the_noise_in_a_sum(self) -> None:
        self.call("batch.spawn", count=2, columns={"Position": {"x": [0.1, 0.2], "y": [123456.5, 0]}})
        self.assertEqual(self.ctl("query", "--sum", "Position.x", "--avg", "Position.y").split()[2:],
                         ["0.3", "61728.25"])

    def test_groups_are_sorted_by_the_type_of_a_column(self) -> None:
        self.spawn_crew()
        self.ctl("define", "Size", "small,large")
        self.ctl("set", "anna", "Size=large")
        self.ctl("set", "bert", "Size=small")
        for words, keys in [
            (["--by", "Size"], ["small", "large", None]),
            (["--by", "Stats.max_gold", "--order", "Stats.max_gold:desc"], ["10", "9", "-3", None]),
            (["--by", "Name", "--min", "x=Position.x", "--order", "x", "--offset", 1], ["cleo", "bert", "dora"]),
            (["--by", "Stats.mood", "--order", "count:desc", "--limit", 2], ["run", "idle"]),
            (["--by", "Name", "--offset", 9], []),
        ]:
            groups = json.loads(self.ctl("--json", "query", *words))["groups"]
            self.assertEqual([group["key"][0] for group in groups], keys)

    def test_options_that_do_not_go_together_are_named(self) -> None:
        for words, cause in [
            (["query", "--nearest", "Position"], "COMPONENT=X,Y or COMPONENT=ENTITY"),
            (["explain", "--nearest-geo", "=1,2"], "COMPONENT=LON,LAT"),
            (["query", "--axes", "a,b"], "goes with --nearest"),
            (["query", "--order", "Health:down"], "FIELD:desc"),
            (["query", "--by", "Name", "--order", "Health"], "only Name, count"),
            (["query", "--count", "--nearest", "Position=1,2"], "groups have no place"),
            (["query", "--max", "Health", "--max", "Health"], "max(Health) is given twice"),
            (["query", "--max", "=Health"], "needs a name"),
            (["watch", "--order", "Health"], "needs --limit"),
            (["watch", "--json", "--by", "Name", "--limit", 1], "cannot rank groups"),
        ]:
            self.assertIn(cause, self.ctl(*words, status=2))
        self.assertIn("Helth", self.ctl("watch", "--sum", "Helth", status=1))
        self.assertIn("10000 (in --limit)", self.ctl("watch", "--limit", 10001, status=1))

    def test_a_pipe_gets_the_whole_ranking_with_what_moved(self) -> None:
        self.spawn_crew()
        output = self.watch("Name, Health", "--order", "Health:desc", "--limit", 3)
        output.until("tick 0  3 rows\n"
                     "     rank  entity  Name  Health\n"
                     "        1       2  bert      90\n")
        self.ctl("set", "dora", "Health=60")
        self.write_and_step("anna", "Health=95")
        output.until("tick 1  3 rows\n"
                     "     rank  entity  Name  Health\n"
                     "↑1      1       1  anna      95\n"
                     "↓1      2       2  bert      90\n"
                     "+       3       4  dora      60\n"
                     "-               3  cleo      11\n")
        self.write_and_step("bert", "Health=91")
        output.until("~       2       2  bert      91\n")

    def test_a_pipe_gets_the_groups_that_differ_or_the_top_ones_when_they_do(self) -> None:
        self.spawn_crew()
        output = self.watch("--by", "Stats.mood")
        top = self.watch("--by", "Name", "--sum", "hp=Health", "--order", "hp:desc", "--limit", 1)
        output.until("(none)          1\n")
        top.until("tick 0  1 of 4 groups\nName  hp\nbert  90\n")
        self.write_and_step("cleo", "Stats.mood=run", "Health=12")
        self.assertEqual(output.until("run             3\n").splitlines(), [
            "tick 1  2 groups, 1 new or changed, 1 gone",
            "     Stats.mood  count",
            "-    idle",
            "     run             3"])
        self.write_and_step("cleo", "Health=99")
        self.assertEqual(top.until("99\n"), "tick 2  1 of 4 groups\nName  hp\ncleo  99\n")
        frame = json.loads(self.ctl("--json", "watch", "--count", "--frames", 1))
        self.assertEqual(frame["groups"], [{"key": [], "values": {"count": 4}}])

    def test_a_terminal_gets_one_table_that_fits_it(self) -> None:
        self.call("batch.spawn", count=50, columns={"Health": list(range(50))})
        self.env["NO_COLOR"] = "1"
        for words, heading in [(["--order", "Health:desc", "--limit", 40], "27 of 40 rows"),
                               (["--by", "Health", "--order", "Health:desc"], "27 of 50 groups")]:
            process, screen = self.on_terminal(self.command("watch", "Health", *words))
            screen.until(heading)
            self.assertEqual(screen.until("q quits").count("\n"), 29)
            self.write_and_step("1", f"Health={process.pid}")
            screen.until(f" {process.pid}")
            screen.type("q")
            screen.until("\x1b[?1049l")
            self.assertEqual(process.wait(PATIENCE_S), 0)

    def test_a_stream_that_ends_gives_the_screen_back_and_says_why(self) -> None:
        process, screen = self.on_terminal(self.command("watch", "--sum", "Health"))
        screen.until("q quits")
        self.call("component.drop", name="Health")
        screen.until("\x1b[?1049l")
        screen.until("error: ")
        self.assertEqual(process.wait(PATIENCE_S), 1)

    def test_explain_tells_what_the_daemon_did(self) -> None:
        self.spawn_crew()
        self.assertEqual(self.ctl("explain", "Health > 10", "--order", "Health", "--limit", 2).splitlines(), [
            "Answered by a scan of every entity that has the components.", "Looked at 4 rows to give 2."])
        self.assertIn("from which components", self.ctl("explain", "Position"))
        self.assertEqual(json.loads(self.ctl("--json", "explain", "Position"))["matched"], 3)

    def test_indexes_are_named_by_explain_and_listed_by_info(self) -> None:
        region = {"kind": "region", "component": "Position", "fields": ["x", "y"], "bytes": 1500}
        value = {"kind": "value", "component": "Health", "bytes": 20}
        self.server = self.mock({
            "server.ping": {}, "server.info": {}, "world.info": {"indexes": [region, value]},
            "query.explain": {"method": "index", "indexes": [region, {"kind": "name"}], "wanted": [value],
                              "rows": 5000, "examined": 1, "matched": 0}})
        self.assertEqual(self.ctl("explain").splitlines(), [
            "Answered by looking up a region index on Position.x, Position.y and the entity's name.",
            "Looked at 1 row of 5000 to give 0.",
            "If such queries recur, the daemon builds a value index on Health."])
        self.assertEqual(self.ctl("info").splitlines(), [
            "indexes            2", "",
            "index   on                       bytes",
            "region  Position.x, Position.y  1.5 kB",
            "value   Health                    20 B"])

    def test_options_and_query_terms_are_completed(self) -> None:
        self.spawn(Name="big ship")
        for words, expected in [
            (["expl"], ["explain"]), (["explain", "--ne"], ["--nearest", "--nearest-geo"]),
            (["query", "--nearest", "Po"], ["Position="]),
            (["query", "--nearest", "Position=b"], ["Position=big ship"]),
            (["watch", "--max", "top=Hea"], ["top=Health"]),
            (["query", "Frozen | within_"], ["Frozen | within_geo("]),
            (["query", "Name", "c"], ["contains "]), (["query", "Name,", "c"], ["changed("]),
            (["query", "mut He"], ["mut Health"]), (["query", '@"b'], ['@"big ship"']),
            (["query", "Health < $self.H"], ["Health < $self.Health"]),
            (["query", 'Health < @"big ship".H'], ['Health < @"big ship".Health']),
        ]:
            self.assertEqual(self.completions(*words), expected)
        _, screen = self.on_terminal(self.command())
        screen.until("main> ")
        screen.type('query Name sta\t"b\t\n')
        screen.until("1 row at tick 0")
