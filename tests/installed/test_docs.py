"""The manual's examples do what it says."""

import contextlib
import pathlib
import re
import tempfile
import unittest

from installed import ROOT, shell
from wire import Daemon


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

    def test_the_consoles_of_the_tutorial_and_the_pages_that_have_one(self):
        for page in "tutorial", "queries", "rankings", "aggregates", "indexes", "procedures", "past", "http":
            daemon = self.enterContext(contextlib.closing(Daemon()))
            text = (ROOT / f"docs/{page}.md").read_text()
            for name, content in re.findall("^Save this as `([^`]*)`:\n\n```\\w+\n(.*?)```", text, re.S | re.M):
                pathlib.Path(self.folder, name).write_text(content)
            blocks = re.findall("```console\n(.*?)```", text, re.S)
            steps = re.findall(r"^\$ ((?:.*\\\n)*.*)\n((?:[^$].*\n)*)", "".join(blocks), re.M)
            self.assertGreater(len(steps), 5)
            for command, output in steps:
                command = f"export WORLDD_SERVER=127.0.0.1:7373; {command}"
                self.assertEqual(shell(command.replace("7373", str(daemon.port)), self.folder), output, command)

    def test_every_link_leads_somewhere(self):
        for page in ROOT / "README.md", *(ROOT / "docs").glob("*.md"):
            for path, anchor in re.findall(r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", page.read_text()):
                target = page.parent / path if path else page
                self.assertTrue(target.exists(), (page.name, path))
                if anchor:
                    headings = re.findall("^#+ (.*)", target.read_text().lower(), re.M)
                    self.assertIn(anchor, [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings],
                                  (page.name, path))
