"""The manual's examples do what it says."""

import os
import re
import shlex
import shutil
import tempfile
import unittest

from console import Console, steady, steps
from installed import ROOT, shell
from nats import require_current


class Docs(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        self.folder = self.enterContext(tempfile.TemporaryDirectory())

    def test_the_c_examples_build_against_the_library_and_print_what_they_say(self):
        for name in "movement", "coins", "follow", "scores":
            source = ROOT / f"docs/examples/c/{name}.c"
            output = shell(f"cc {source} $(pkg-config --cflags --libs worldd) && ./a.out", self.folder)
            self.assertEqual(output.splitlines(), re.findall("// prints: (.*)", source.read_text()))

    def test_each_header_stands_alone_in_c_and_cpp(self):
        self.assertEqual(shell("for header in $(pkg-config --variable=prefix worldd)/include/worldd/*.h; do "
                               "for language in c c++; do cc -fsyntax-only -Wall -Wextra -x $language "
                               "$(pkg-config --cflags worldd) $header; done; done"), "")

    def test_every_link_leads_somewhere(self):
        for page in ROOT / "README.md", *(ROOT / "docs").glob("*.md"):
            for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), (page.name, path))
                if anchor:
                    headings = re.findall("^#+ (.*)", target.read_text().lower(), re.M)
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings],
                                  (page.name, path))


class Consoles(unittest.TestCase):
    maxDiff = None

    def follow(self, page, daemon="worldd --rate 0 &", data=None):
        """Runs a page's commands, after `daemon` and beside the files of `data`. Returns the console."""
        console = self.enterContext(Console())
        text = (ROOT / f"docs/{page}.md").read_text("utf-8")
        console.save_files(text)
        if data:
            shutil.copytree(data, console.folder, dirs_exist_ok=True)
        if daemon:
            self.assertIn("listening on", console.run(daemon))
        self.assertTrue(steps(text))
        for command, output in steps(text):
            self.assertEqual(steady(console.run(command)), steady(console.localize(output)), command)
        return console

    def test_the_pages_that_need_a_daemon_print_what_they_say(self):
        for page in ("tutorial", "procedures", "queries", "rankings", "aggregates", "indexes", "past", "http",
                     "proxies"):
            with self.subTest(page):
                self.follow(page).close()

    def test_the_pages_that_start_their_own_daemons_print_what_they_say(self):
        for page in "operating", "storage":
            with self.subTest(page):
                self.follow(page, daemon=None).close()

    def test_an_upgrade_starts_on_a_store_of_release_0_1(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        os.mkdir(f"{folder}/data")
        shutil.copy(ROOT / "tests/e2e/stores/format-1.db", f"{folder}/data/worldd.db")
        self.follow("upgrading", daemon=None, data=folder)

    def test_a_write_at_a_replica_is_read_there(self):
        require_current()
        self.follow("scaling", daemon=None)

    def test_a_cluster_fails_over_is_dumped_and_is_drained(self):
        require_current()
        self.follow("cluster", daemon=None)

    def test_the_imports_link_each_route_to_its_own_airports(self):
        console = self.follow("importing", data=ROOT / "docs/examples/flights/data")
        rows = console.run("worldctl query 'Route.origin, From -> (Airport.iata)' --csv").splitlines()[1:]
        self.assertEqual(len(rows), 260)
        codes = [(origin, iata) for _, origin, _, iata in (row.split(",") for row in rows)]
        self.assertEqual([(origin, iata) for origin, iata in codes if iata not in (origin, '""')], [])

    def test_worldctls_page_prints_what_it_says_at_the_prompt_too(self):
        console = self.follow("worldctl")
        session = re.search("```\n(main> .*?)```", (ROOT / "docs/worldctl.md").read_text("utf-8"), re.S)[1]
        typed = shlex.quote("\n".join(re.findall(r"^\w+> (.*)", session, re.M)))
        self.assertEqual(console.run(f"echo {typed} | WORLDD_GUEST= worldctl --server 127.0.0.1:7373"),
                         re.sub(r"^\w+> .*\n", "", session, flags=re.M))
