"""`make lint-csharp`: the analyzers, the formatter, the API that the library uses, and the Unity package."""

import json
import re
import shutil

import pytest
from harness import ROOT
from toolchain import CLIENT, LIBRARY, MONO, QUIET, SDK, compile_for, need_sdk, run

PACKAGE = CLIENT / "package"


@pytest.fixture
def dotnet(tmp_path):
    """Runs the SDK with no source of packages, and a home of its own."""
    need_sdk()
    (tmp_path / "nuget.config").write_text("<configuration><packageSources><clear/></packageSources></configuration>")
    framework = max(SDK.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*")).name
    environment = QUIET | {"DOTNET_CLI_HOME": str(tmp_path), "WorlddFramework": framework}
    return lambda *words: run(SDK / "dotnet", *words, cwd=tmp_path, env=environment)


def test_a_new_project_builds_with_a_reference_to_the_library(dotnet, tmp_path):
    shutil.copytree(CLIENT, tmp_path / "worldd", ignore=shutil.ignore_patterns("bin", "obj"))
    dotnet("new", "console", "--output", "crowd", "--no-restore", "--no-update-check")
    shutil.copy(ROOT / "docs/examples/csharp/console/Program.cs", tmp_path / "crowd")
    dotnet("add", "crowd", "reference", "worldd/Worldd.csproj")
    dotnet("build", "crowd", "-warnaserror", "--disable-build-servers")
    assert dotnet("msbuild", "worldd", "-p:Configuration=ExportRelease", "-getProperty:Optimize") == "true\n"


def test_the_analyzers_find_nothing(tmp_path):
    need_sdk()
    folder = max(SDK.glob("sdk/*/Sdks/Microsoft.NET.Sdk/analyzers"))
    analyzers = (f"-analyzer:{path}" for path in folder.glob("*.dll") if "VisualBasic" not in path.name)
    configs = folder / "build/config/analysislevel_10_recommended.globalconfig", CLIENT / ".editorconfig"
    flags = *analyzers, *(f"-analyzerconfig:{path}" for path in configs)
    sources = *LIBRARY, *CLIENT.glob("tests/program/*.cs")
    compile_for("dotnet", tmp_path / "tests.exe", *sources, *flags, "-nowarn:CA1016")  # It has no version.


@pytest.mark.parametrize("folder", [CLIENT, ROOT / "docs/examples/csharp"])
def test_the_code_is_formatted(dotnet, folder):
    dotnet("format", "whitespace", folder, "--folder", "--verify-no-changes", "--exclude", "bin", "obj")


def test_the_library_uses_only_types_of_net_standard_2_1_and_no_reflection(tmp_path):
    """Mono's facade lists the standard's types. A member must exist in Mono and in .NET to compile for both."""
    facade = run("ikdasm", MONO / "Facades/netstandard.dll")
    assert ".ver 2:1:0:0" in facade
    standard = set(re.findall(r"^\.class extern forwarder (\S+)", facade, re.MULTILINE))
    compile_for("mono", tmp_path / "Worldd.dll", *LIBRARY)
    used = set(re.findall(r"\[(?:mscorlib|System[\w.]*)\]([\w.`]+)", run("ikdasm", tmp_path / "Worldd.dll")))
    assert "System.Net.WebSockets.ClientWebSocket" in used and used - standard == set()
    dynamic = re.compile(r"System\.(Reflection\.(?!\w+Attribute)|Activator|Linq\.Expressions|Dynamic)")
    assert not list(filter(dynamic.match, used))


def test_in_a_webgl_build_the_client_says_that_it_cannot_work(tmp_path):
    (tmp_path / "Game.cs").write_text(
        "try { _ = new Worldd.WorlddClient(); }\n"
        "catch (System.PlatformNotSupportedException error) { System.Console.Write(error.Message); }\n")
    game = compile_for("mono", tmp_path / "Game.exe", "-define:UNITY_WEBGL", *LIBRARY, tmp_path / "Game.cs")
    assert "WebGL" in run(*game)


def test_every_asset_of_the_unity_package_has_a_meta_file_of_its_own():
    metas = set(PACKAGE.rglob("*.meta"))
    assets = set(PACKAGE.rglob("*")) - metas
    assert metas == {path.with_name(f"{path.name}.meta") for path in assets}, "run clients/csharp/metas.sh"
    guids = {re.search(r"^guid: ([0-9a-f]{32})$", path.read_text(), re.MULTILINE)[1] for path in metas}
    assert len(guids) == len(metas)


def test_the_package_and_the_project_have_the_daemon_s_version():
    version = re.search(r'define WD_VERSION "(.*)"', (ROOT / "core/include/worldd/world.h").read_text())[1]
    assert json.loads((PACKAGE / "package.json").read_text())["version"] == version
    assert f"<Version>{version}</Version>" in (CLIENT / "Worldd.csproj").read_text()
