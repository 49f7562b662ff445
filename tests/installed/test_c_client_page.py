"""docs/c-client.md, followed to the letter."""

import contextlib
import pathlib
import re
import shlex
import tempfile
import unittest

from installed import PREFIX, ROOT, shell
from wire import Client, Daemon

PAGE = (ROOT / "docs/c-client.md").read_text()
START, BUILD, WINDOW = re.findall("```sh\n(.*?)```", PAGE, re.S)
FIRST, *PARTS = re.findall("```c\n(.*?)```", PAGE, re.S)


def program_of(parts):
    """Each part gets a connection of its own, as if it followed the first program's connect."""
    connect = re.search(r"^int main.*\n((?:.*\n)*?.*wd_client_connect.*\n)", FIRST, re.M)[1]
    functions, blocks = [], []
    for part in parts:
        function, statements = re.fullmatch(r"(static .*?\n}\n)?(.*)", part, re.S).groups("")
        functions.append(function)
        blocks.append(f"{{\n{connect}{statements}wd_client_close(client);\n}}\n")
    includes = FIRST.partition("\n\n")[0]
    return f"{includes}\n{''.join(functions)}int main(int argc, char **argv) {{\n{''.join(blocks)}}}\n"


class Page(unittest.TestCase):
    maxDiff = None

    @classmethod
    def setUpClass(cls):
        cls.folder = pathlib.Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        (cls.folder / "docs").symlink_to(ROOT / "docs")
        flags = shlex.split(START.splitlines()[-1])[1:]
        daemon = cls.enterClassContext(contextlib.closing(Daemon("--rate", 30, *flags, cwd=ROOT)))
        cls.address = f"127.0.0.1:{daemon.port}"
        with contextlib.closing(Client(daemon.port)) as client:
            client.call("world.step", count=20)

    def test_the_first_program_follows_the_villagers(self):
        (self.folder / "first.c").write_text(FIRST)
        commands = BUILD.replace("$HOME/.local", str(PREFIX)).replace("./first", "stdbuf -oL ./first")
        output = shell(f"{commands.rstrip()} {self.address} | head -n 6", self.folder)
        places = re.findall(r"^(\d) is at x = ([\d.]+)$", output, re.M)
        self.assertEqual(sorted(entity for entity, _ in places), list("112233"), output)
        self.assertEqual(len({x for _, x in places}), 2)

    def test_the_other_examples_print_what_they_say(self):
        (self.folder / "parts.c").write_text(program_of(PARTS))
        output = shell("cc -Wall -Werror parts.c -o parts $(pkg-config --cflags --libs worldd-client) && "
                       f"./parts {self.address}", self.folder)
        self.assertEqual(output.splitlines(), re.findall("// prints: (.*)", "".join(PARTS)))

    def test_the_window_builds_with_the_installed_library(self):
        self.assertEqual(shell(f"{WINDOW.splitlines()[0]} && echo built", self.folder), "built\n")
