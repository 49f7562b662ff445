import re
import subprocess

from harness import CLI, WORLDD, Case

DAEMON_FLAGS = {"data", "listen", "max-message"}


def options_in(text):
    return set(re.findall(r"(?:--|Fl -)([a-z][a-z-]*)", text))


class Manuals(Case):
    def test_worldctls_manuals_name_every_command_and_option(self):
        overview = self.ctl("help")
        commands = re.findall(r"^  ([a-z]+(?: [a-z]+)?)", overview, re.M)
        self.assertIn("system load", commands)
        options = options_in(overview + "".join(self.ctl("help", *name.split())
                                                for name in commands))
        for page, start in [(CLI / "man/worldctl.1", ".It Cm "),
                            (CLI / "../../docs/worldctl.md", "| `")]:
            text = page.read_text("utf-8")
            if page.suffix == ".md":
                text += page.with_name("importing.md").read_text("utf-8")
            self.assertEqual(options_in(text) - DAEMON_FLAGS, options, page)
            self.assertEqual([name for name in commands if start + name not in text], [], page)

    def test_the_daemons_manual_page_names_every_flag(self):
        self.assertEqual(options_in((CLI / "man/worldd.1").read_text()),
                         options_in(subprocess.check_output([WORLDD, "--help"], text=True)))
