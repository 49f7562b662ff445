"""What a user compiles against the library: the page's examples, and the output of `worldctl types`."""

import json
import os
import re
import subprocess
from contextlib import contextmanager
from threading import Timer

import pytest
from harness import PATIENCE_SECONDS, ROOT, Daemon
from toolchain import CLIENT, QUIET, compile_for, run

WORLDCTL = os.environ.get("WORLDCTL", ROOT / "build/worldctl")
EXAMPLES = ROOT / "docs/examples/csharp"
PAGE = (ROOT / "docs/csharp.md").read_text()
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
def user(program, typed_daemon, tmp_path_factory):
    """The command of the programs in user/. The page's other snippets are compiled with them."""
    folder = tmp_path_factory.mktemp("user")
    (folder / "WorldTypes.cs").write_text(run(WORLDCTL, "--server", typed_daemon.address, "types", "csharp"))
    for engine in "Unity", "Godot":  # Both examples have the same name.
        source = (EXAMPLES / engine.lower() / "Crowd.cs").read_text()
        (folder / f"{engine}Crowd.cs").write_text(f"namespace In{engine} {{\n{source}}}\n")
    head, body = (EXAMPLES / "console/Program.cs").read_text().split("\n\n", 1)
    (folder / "Console.cs").write_text(
        f"{head}\nclass InConsole {{ public static void Run(params string[] args) {{\n{body}}} }}\n")
    whole = [path.read_text() for path in EXAMPLES.rglob("*.cs")]
    snippets = [each for each in re.findall(r"```csharp\n(.*?)```", PAGE, re.DOTALL) if each not in whole]
    methods = (
        f"async Task Snippet{number}(WorlddClient client, long entity) {{\n{each}await Task.Yield(); }}\n"
        for number, each in enumerate(snippets)
    )
    usings = "using System; using System.Threading.Tasks; using Worldd; using WorldTypes;"
    (folder / "Snippets.cs").write_text(f"{usings}\nclass Snippets {{\n{''.join(methods)}}}\n")
    sources = [*folder.glob("*.cs"), *CLIENT.glob("tests/user/*.cs"), CLIENT / "tests/program/Check.cs"]
    library = program("dotnet")[-1]
    (folder / "Worldd.dll").symlink_to(library)
    return compile_for("dotnet", folder / "user.exe", f"-reference:{library}", *sources)


@contextmanager
def lines_of(*command):
    """Gives the lines that a program prints. They end if the test waits too long."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=QUIET) as process:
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


def test_the_console_example_follows_a_recording(user, daemon, tmp_path):
    (tmp_path / "crowd.txt").write_text("0 7 1 2\n10 7 1 2\n")
    replay = "node", ROOT / "docs/examples/replay.mjs", tmp_path / "crowd.txt", "--loop", "--step"
    with lines_of(*replay, "--server", daemon.address) as told:
        assert "replaying 1 entities over 2 frames" in told
        with lines_of(*user, "console", daemon.address) as printed:
            assert "walker-7 came" in printed and "1 walkers; walker-7 is at 1.00 2.00" in printed


def test_the_page_shows_each_example_as_it_is():
    assert [path.read_text() in PAGE for path in EXAMPLES.rglob("*.cs")] == [True] * 3
