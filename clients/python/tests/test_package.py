"""The package as pip installs it, and the examples run against that copy."""

import shutil
import subprocess
import sys

import numpy
import pytest
from harness import ENVIRONMENT, PATIENCE_SECONDS, ROOT, Daemon

EXAMPLES = ROOT / "docs/examples/python"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("package")
    leftovers = shutil.ignore_patterns("build", "*.egg-info")
    shutil.copytree(ROOT / "clients/python", folder / "source", ignore=leftovers)
    subprocess.run([
        sys.executable, "-m", "pip", "install", "--quiet", "--no-build-isolation", "--no-index",
        "--target", folder / "site", folder / "source",
    ], check=True)
    shutil.rmtree(folder / "source")
    return folder / "site"


def example(installed, name, *arguments):
    return subprocess.Popen(
        [sys.executable, "-u", EXAMPLES / name, *arguments],
        env={**ENVIRONMENT, "PYTHONPATH": installed}, stdout=subprocess.PIPE, text=True,
    )


def test_the_package_carries_its_types_and_the_daemon_s_version(installed, daemon):
    assert (installed / "worldd/py.typed").exists()
    assert (installed / f"worldd-{daemon.call('server.info')['version']}.dist-info").exists()


def test_the_lock_step_example_records_every_tick(installed, tmp_path):
    path = tmp_path / "balls.npz"
    with Daemon(tmp_path) as daemon:
        arguments = path, "--server", daemon.address, "--balls", "50", "--ticks", "40"
        with example(installed, "lockstep.py", *arguments) as process:
            assert process.wait(PATIENCE_SECONDS) == 0
        assert [world["name"] for world in daemon.call("world.list")["worlds"]] == ["main"]
    with numpy.load(path) as recording:
        assert recording["tick"].tolist() == list(range(41))
        assert recording["y"].shape == (41, 50)
        # No ball has reached the floor by then, so each is in free fall.
        fall = numpy.diff(recording["y"][:20], n=2, axis=0)
        assert numpy.allclose(fall, -9.81 / 60**2, atol=1e-5)


def test_the_watch_example_prints_the_world(installed, daemon):
    daemon.call("batch.spawn", count=2, columns={"Position": {"x": [1, 3], "y": [2, 6]}})
    with example(installed, "watch.py", daemon.address) as process:
        try:
            assert process.stdout.readline() == "tick 0: 2 entities around (2.00, 4.00)\n"
            daemon.spawn(Position={"x": 5, "y": 1})
            daemon.call("world.step")
            assert process.stdout.readline() == "tick 1: 3 entities around (3.00, 3.00)\n"
        finally:
            process.kill()
