"""What mypy and the Lua language server make of the output of `worldctl types`."""

import json
import os
import pathlib
import re
import shutil
import subprocess
import sys
import tempfile
import unittest

from harness import CLI, PATIENCE_S, Case

HERE = CLI / "tests/types"
ROOT = CLI.parent.parent
EXAMPLES = ROOT / "docs/examples"
LUA_SERVER = ROOT / "build/forge/lua-language-server/bin/lua-language-server"
PAGE = dict(re.findall("`([^`]*)`:\n\n```\\w+\n(.*?)```", (ROOT / "docs/types.md").read_text(), re.S))


def marked_lines(folder):
    return {(path.name, number) for path in folder.iterdir() if path.is_file()
            for number, line in enumerate(path.read_text().splitlines(), 1)
            if re.search("(#|--) (wrong$|Reported)", line)}


class Checkers(Case):
    def start_afresh(self):
        self.start()
        self.ctl("load", HERE / "world.json")
        self.ctl("system", "load", HERE / "rules.lua")

    def open_shop(self):
        """The world of the manual's examples."""
        procedures = (ROOT / "docs/procedures.md").read_text()
        self.ctl("create", "shop")
        self.ctl("--world", "shop", "system", "load",
                 self.write("shop.lua", re.search("```lua\n(.*?)```", procedures, re.S)[1]))
        return "--world", "shop"

    def run_tool(self, *command, **variables):
        return subprocess.run(command, cwd=self.folder, env={**self.env, **variables}, text=True,
                              stdout=subprocess.PIPE, stderr=subprocess.STDOUT, timeout=PATIENCE_S).stdout

    def test_mypy_reports_just_the_wrong_lines_and_the_right_programs_run(self):
        token = self.call("auth.issue", entity="ann")["token"]
        self.write("world_types.py", self.ctl("types", "python"))
        self.write("file_types.py", self.ctl("types", "python", HERE / "world.json"))
        self.write("player_types.py", self.ctl("--token", token, "types", "python"))
        self.write("shop_types.py", self.ctl(*self.open_shop(), "types", "python"))
        self.write("buy.py", PAGE["buy.py"].replace("127.0.0.1:7373", self.server).replace('"main"', '"shop"'))
        for name in "right.py", "wrong.py":
            shutil.copy(HERE / name, self.folder)
        client = str(ROOT / "clients/python/src")

        report = self.run_tool(sys.executable, "-m", "mypy", "--strict", "--cache-dir", os.devnull, ".",
                               MYPYPATH=client)
        errors = {(name, int(line)) for name, line in re.findall(r"^(\S+):(\d+): error", report, re.M)}
        self.assertEqual(errors, marked_lines(self.folder), report)

        self.assertEqual(self.run_tool(sys.executable, "-B", "right.py", self.server, PYTHONPATH=client), "done\n")
        self.write("buy.py", re.sub(".*# Reported.*\n", "", (self.folder / "buy.py").read_text()))
        self.assertEqual(self.run_tool(sys.executable, "-B", "buy.py", PYTHONPATH=client), "1\n")

    def check_lua(self, *world):
        """The places of all that the server has to say about the folder, with a world's types in it."""
        if not LUA_SERVER.exists() and "CI" not in os.environ:
            raise unittest.SkipTest("there is no lua-language-server; `make deps` installs it with micromamba")
        self.write("worldd.d.lua", self.ctl(*world, "types", "lua"))
        self.write(".luarc.json", PAGE[".luarc.json"])
        with tempfile.TemporaryDirectory() as home:  # It will not look into a home folder.
            self.run_tool(LUA_SERVER, "--check", self.folder, "--checklevel=Information", "--check_format=json",
                          "--logpath", home, "--metapath", home, HOME=home)
            found = json.loads(pathlib.Path(home, "check.json").read_text()) or {}
        return {(uri.rpartition("/")[2], each["range"]["start"]["line"] + 1) for uri in found for each in found[uri]}

    def test_the_lua_server_reports_just_the_wrong_lines(self):
        for name in "rules.lua", "wrong.lua":
            shutil.copy(HERE / name, self.folder)
        self.assertEqual(self.check_lua(), marked_lines(self.folder))
        self.assertNotIn("errors", self.call("world.step"))

    def test_the_lua_server_does_as_the_manual_says(self):
        self.write("tax.lua", PAGE["tax.lua"])
        self.assertEqual(self.check_lua(*self.open_shop()), marked_lines(self.folder))

    def test_the_lua_server_passes_the_example_scripts(self):
        scripts = sorted(EXAMPLES.glob("*/*.lua"))
        self.assertGreater(len(scripts), 3)
        for script in scripts:
            with self.subTest(script.name):
                module = ["--module", os.environ["GAME_FLOCK"]] if script.parent.name == "game" else []
                self.start("--template", script, *module)
                self.ctl("create", "example", "--template", script.stem, "--args", "[]")
                # The server cannot tell that there is no victim without a hit.
                text = script.read_text().replace('remove(hit, "Position")', 'remove(hit, "Position") -- wrong')
                self.write("example.lua", text + "spawn { Positon = {} } -- wrong\n")
                self.assertEqual(self.check_lua("--world", "example"), marked_lines(self.folder))
