"""Compiles C# with the SDK's Roslyn, as C# 9, and runs it on .NET or on Mono."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from harness import ENVIRONMENT, ROOT

SDK = Path(os.environ.get("DOTNET_ROOT", ROOT / "build/forge/dotnet-sdk/lib/dotnet"))
MONO = Path("/usr/lib/mono/4.5")
CLIENT = ROOT / "clients/csharp"
LIBRARY = sorted((CLIENT / "package/Runtime").rglob("*.cs"))
RUNTIMES = ["dotnet", "mono"]
# No telemetry, greeting or build server. Without ICU, every culture is the invariant one.
QUIET = ENVIRONMENT | {
    "DOTNET_ROOT": str(SDK), "DOTNET_CLI_TELEMETRY_OPTOUT": "1", "DOTNET_NOLOGO": "1",
    "DOTNET_CLI_WORKLOAD_UPDATE_NOTIFY_DISABLE": "1", "DOTNET_GENERATE_ASPNET_CERTIFICATE": "0",
    "DOTNET_SYSTEM_GLOBALIZATION_INVARIANT": "1", "DOTNET_TieredPGO": "0", "DOTNET_EnableDiagnostics": "0",
    "MSBUILDDISABLENODEREUSE": "1", "UseSharedCompilation": "false",
    "DOTNET_gcServer": "0", "DOTNET_gcConcurrent": "0",  # The compiler's default costs a tenth more.
}


def need_sdk() -> None:
    if not (SDK / "dotnet").exists():
        why = f"there is no .NET SDK in {SDK}; set DOTNET_ROOT, or install micromamba and run `make deps`"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(why)


def run(*command: object, **options) -> str:
    """Returns what the command printed, which must succeed."""
    options.setdefault("env", QUIET)
    done = subprocess.run([str(word) for word in command], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compile_for(runtime: str, output: Path, *sources_and_flags: object) -> list[str]:
    """Makes a .dll or an .exe, with warnings as errors, and returns the command that runs it."""
    need_sdk()
    if runtime == "mono":
        references = [MONO / f"{name}.dll" for name in ("mscorlib", "System", "System.Core", "System.Numerics")]
    else:
        references = sorted(max(SDK.glob("packs/Microsoft.NETCore.App.Ref/*/ref/*")).glob("System*.dll"))
        framework = {"name": "Microsoft.NETCore.App", "version": "8.0.0"}
        config = {"runtimeOptions": {"framework": framework, "rollForward": "LatestMajor"}}
        output.with_suffix(".runtimeconfig.json").write_text(json.dumps(config))
    run(
        SDK / "dotnet", max(SDK.glob("sdk/*/Roslyn/bincore/csc.dll")), "-nologo", "-nostdlib", "-langversion:9",
        "-optimize", "-warnaserror", f"-out:{output}", f"-target:{'exe' if output.suffix == '.exe' else 'library'}",
        *(f"-reference:{path}" for path in references), *sources_and_flags,
    )
    return ["mono" if runtime == "mono" else str(SDK / "dotnet"), str(output)]


def compile_tests(runtime: str, folder: Path) -> list[str]:
    """The library and the tests are one program, which spares a start of the compiler."""
    return compile_for(runtime, folder / "Worldd.exe", *LIBRARY, *(CLIENT / "tests/program").glob("*.cs"))
