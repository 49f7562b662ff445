"""The shared scenarios, and the cases that are written in C#, on both runtimes."""

import re

import pytest
import scenario_runner
from csharp_puppet import Relay
from toolchain import CLIENT, RUNTIMES

pytestmark = pytest.mark.parametrize("runtime", RUNTIMES)
CASES = [
    pytest.param(path.stem, name, bool(parameter), id=name)
    for path in sorted(CLIENT.glob("tests/program/*Cases.cs"))
    for name, parameter in re.findall(r"public static void (\w+)\((.*?)\)", path.read_text())
]


@scenario_runner.each_scenario
def test_scenario(scenario, client, tmp_path, monkeypatch):
    monkeypatch.setattr(scenario_runner, "Relay", Relay)
    scenario_runner.run_scenario(scenario, client, tmp_path)


@pytest.mark.parametrize("cases, name, needs_daemon", CASES)
def test_case(cases, name, needs_daemon, client, request):
    client.do("case", cases, name, request.getfixturevalue("daemon").address if needs_daemon else "")
