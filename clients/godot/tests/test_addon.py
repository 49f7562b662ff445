import re
import shutil
import socket

import pytest
from engine import PROJECT, Godot, cases_in, install_example

CASES = cases_in("cases.gd")


@pytest.mark.parametrize("case", CASES)
def test_case(case, daemon, tmp_path):
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        godot = Godot(
            tmp_path, "--script", "tests/cases.gd",
            CASE=case, ADDRESS=daemon.address, DEAD_ADDRESS=f"127.0.0.1:{deaf.getsockname()[1]}",
        )
        assert "finished" in godot.finish()


def test_the_example_shows_a_walker_for_each_entity(daemon, tmp_path):
    daemon.call("batch.spawn", count=2, columns={"Position": {"x": [1, 3], "y": [2, 4]}})
    project = install_example(tmp_path)
    shutil.copy(PROJECT / "tests/example_probe.gd", project)
    godot = Godot(
        tmp_path, "--script", "example_probe.gd", f"--server={daemon.address}", project=project
    )
    assert sorted(re.findall("walker at (.*)", godot.finish())) == ["(120, -160)", "(40, -80)"]
