import json
import resource
import signal
import time

from harness import PATIENCE_S, Case


class Files(Case):
    def fill(self):
        """More than one part, with cuts that fall among wide characters."""
        self.call("batch.spawn", count=3000, components={
            "Note": "雪\"" * 200, "Position": {"x": 0.1 + 0.2, "y": 5e-324}})

    def test_a_world_round_trips_in_parts(self):
        self.fill()
        self.assertIn("MB to a.json", self.ctl("dump", "a.json"))
        self.start()
        self.assertEqual(self.ctl("load", "a.json"), "loaded 3000 entities\n")
        self.assertEqual(self.ctl("dump"), (self.folder / "a.json").read_text("utf-8"))
        line, = self.ctl("--json", "dump").splitlines()
        self.assertEqual(json.loads(line)["entities"][-1]["components"]["Position"],
                         {"x": 0.30000000000000004, "y": 5e-324})

    def test_a_terminal_gets_a_progress_bar(self):
        self.fill()
        for words, label, end in [(["dump", "a.json"], "receiving", "wrote"),
                                  (["load", "a.json"], "sending", "loaded")]:
            process, screen = self.on_terminal(self.command(*words))
            self.assertRegex(screen.until(end), label + r" +█+░+ +\d+% of [\d.]+ MB")
            self.assertEqual(process.wait(PATIENCE_S), 0)

    def test_a_world_file_loads_however_it_was_saved(self):
        text = '{\r\n"entities": [{"components": {"Name": "café"}}]\r\n}'
        for encoding in ["utf-8-sig", "utf-16", "utf-16-be", "utf-16-le", "utf-32", "cp1252"]:
            self.write("a.json", text.encode(encoding))
            if encoding == "cp1252":
                self.assertIn("line 2, column 42: this is not UTF-8",
                              self.ctl("load", "a.json", status=1))
            self.ctl("load", "a.json", "--encoding", "windows-1252")
            self.assertEqual(self.world(), [{"Name": "café"}])
            self.empty_world()

    def test_a_broken_world_file_gets_its_line_and_column(self):
        start = '{"entities": [\r{"components": {"Name": "a"}},\r\n'
        for content, cause in [
            (start + '{"components": {"Health": "x"}}]}', "a.json, line 3, column 27: "),
            (start + "{]}", "a.json, line 3, column 2: "),
            (start + "\0", "a.json, line 3, column 1: a NUL"),
            (" \n", "a.json is empty"), (b"PK\3\4", "workbook"),
        ]:
            self.assertIn(cause, self.ctl("load", self.write("a.json", content), status=1))
        self.assertIn("No such file", self.ctl("load", "none.json", status=1))
        self.assertEqual(self.world(), [])

    def test_a_backup_restores_the_world(self):
        self.start("--data", "store")
        self.ctl("define", "Note", "string")
        self.call("batch.spawn", count=3000, components={"Note": "x" * 1000})
        before = self.ctl("dump")
        (self.folder / "restored").mkdir()
        self.ctl("backup", "restored/worldd.db")
        self.start("--data", "restored")
        self.assertEqual(self.ctl("dump"), before)

    def assert_only_the_old_file(self):
        self.assertEqual({path.name: path.read_text() for path in self.folder.glob("copy*")},
                         {"copy": "old"})

    def test_a_failed_copy_leaves_the_old_file(self):
        def limit_files():
            resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))

        self.write("copy", "old")
        self.assertIn("--data", self.ctl("backup", "copy", status=1))
        self.assert_only_the_old_file()
        self.assertIn("File too large", self.ctl("dump", "copy", status=1, preexec_fn=limit_files))
        self.assert_only_the_old_file()
        self.start("--data", "store")
        self.ctl("backup", "copy", status=1, preexec_fn=limit_files)
        self.assert_only_the_old_file()

    def test_a_stopped_copy_leaves_the_old_file(self):
        self.write("copy", "old")
        self.daemon.send_signal(signal.SIGSTOP)
        process = self.launch(self.command("backup", "copy"))
        for _ in range(PATIENCE_S * 100):
            if list(self.folder.glob("copy.partial-*")):
                break
            time.sleep(0.01)
        process.terminate()
        self.assertEqual(process.wait(PATIENCE_S), -signal.SIGTERM)
        self.assert_only_the_old_file()
