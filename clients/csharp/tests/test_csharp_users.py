"""What a user compiles against the library: the page's examples, and the output of `worldctl types`."""

import json
import os
import re
import socket
import subprocess
from contextlib import contextmanager
from threading import Timer

import pytest
from harness import PATIENCE_SECONDS, ROOT, Daemon
from page import Page, promised
from toolchain import CLIENT, QUIET, compile_for, run

WORLDCTL = os.environ.get("WORLDCTL", ROOT / "build/worldctl")
EXAMPLES = ROOT / "docs/examples/csharp"
PAGE = Page("csharp.md")
PROGRAMS = [path.read_text() for path in EXAMPLES.rglob("*.cs")]
SNIPPETS = [block for block in PAGE.blocks("csharp") if block not in PROGRAMS]
WORLD = ROOT / "clients/cli/tests/types"
# Names that the output uses itself, beside those of WORLD.
CLASHES = """
    define { name = "Task", fields = { wire = "u8", task = "u8", to_string = "u8", default = "u8", _ = "u8" } }
    define { name = "To", fields = { string = { type = "enum", values = { "a" } }, finalize = "u8" } }
    define { name = "System", type = "bool[2]" }
    define { name = "Value", type = "string" }
    define { name = "Target", relation = {} }
    define { name = "Index", fields = {
      of = { type = "enum", values = { "1", "a", "A", "value__", "_", "to_string" } },
    } }
    worldd.procedure("join", {
      item = { type = "f32[2]", optional = true }, options = { type = "enum", values = { "a", "b" }, optional = true },
      client = { type = "string", optional = true }, _ = { type = "json", optional = true },
    }, function(args) return args end)
"""


@pytest.fixture(scope="module")
def typed_daemon(tmp_path_factory):
    with Daemon(tmp_path_factory.mktemp("typed")) as daemon:
        daemon.call("world.load", data=json.loads((WORLD / "world.json").read_text()))
        rules = (WORLD / "rules.lua").read_text()
        daemon.call("system.load", name="rules", source=rules[:rules.index("local moving")] + CLASHES)
        yield daemon


@pytest.fixture(scope="module")
def village(tmp_path_factory):
    with PAGE.village(tmp_path_factory.mktemp("village")) as daemon:
        yield daemon


def types_of(daemon):
    return run(WORLDCTL, "--server", daemon.address, "types", "csharp")


@pytest.fixture(scope="module")
def user(program, typed_daemon, village, tmp_path_factory):
    """The command of the programs in user/, and of the page's examples."""
    folder = tmp_path_factory.mktemp("user")
    (folder / "WorldTypes.cs").write_text(types_of(typed_daemon))
    (folder / "VillageTypes.cs").write_text(types_of(village).replace("WorldTypes", "VillageTypes"))
    for engine in "Unity", "Godot":  # Both examples have the same name.
        source = (EXAMPLES / engine.lower() / "Crowd.cs").read_text()
        (folder / f"{engine}Crowd.cs").write_text(f"namespace In{engine} {{\n{source}}}\n")
    head, body = (EXAMPLES / "console/Program.cs").read_text().split("\n\n", 1)
    (folder / "Console.cs").write_text(
        f"{head}\nclass InConsole {{ public static void Run(params string[] args) {{\n{body}}} }}\n")
    snippets = "".join(f"async client => {{\n{each}}},\n" for each in SNIPPETS)
    (folder / "Snippets.cs").write_text(
        "using System; using System.Threading.Tasks; using Worldd; using VillageTypes;\n"
        f"class Snippets {{ public static Func<WorlddClient, Task>[] All = {{\n{snippets}}}; }}\n")
    sources = [*folder.glob("*.cs"), *CLIENT.glob("tests/user/*.cs"), CLIENT / "tests/program/Check.cs"]
    library = program("dotnet")[-1]
    (folder / "Worldd.dll").symlink_to(library)
    return compile_for("dotnet", folder / "user.exe", f"-reference:{library}", *sources)


@contextmanager
def lines_of(*command, **variables):
    """Gives the lines that a program prints. They end if the test waits too long."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=QUIET | variables) as process:
        deadline = Timer(PATIENCE_SECONDS, process.kill)
        deadline.start()
        try:
            yield (line.strip() for line in process.stdout)
        finally:
            deadline.cancel()
            process.kill()


def test_generated_types_read_and_write_every_kind_of_component_whatever_its_name(user, typed_daemon):
    assert run(*user, "types", typed_daemon.address) == "finished\n"


def test_the_engines_examples_keep_their_scenes_in_step_with_the_world(user, daemon):
    first = daemon.spawn(Position={"x": 1, "y": 2})
    with lines_of(*user, "engines", daemon.address) as scenes:
        assert "(1, 2) | (40, 80)" in scenes
        daemon.call("entity.despawn", entity=first)
        daemon.spawn(Position={"x": 3})
        daemon.call("world.step")
        assert "(3, 0) | (120, 0)" in scenes


def test_the_first_program_shows_the_villagers_though_a_proxy_is_set(user, village):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        proxy = f"http://127.0.0.1:{deaf.getsockname()[1]}"
        with lines_of(*user, "console", village.address, http_proxy=proxy, no_proxy="") as printed:
            assert any(re.fullmatch(r"bob is at \d+\.\d\d 2\.00", line) for line in printed)


def test_the_other_examples_print_what_they_say(user, village, tmp_path):
    printed = run(*user, "snippets", village.address, cwd=tmp_path, timeout=PATIENCE_SECONDS)
    assert printed.splitlines() == promised("".join(SNIPPETS))


def test_the_page_shows_each_program_as_it_is():
    assert [program in PAGE.blocks("csharp") for program in PROGRAMS] == [True] * 3
