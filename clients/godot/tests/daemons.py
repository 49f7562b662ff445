"""Fixtures for the tests of the Godot add-on and of the C# client. Each suite adds a `client`."""

import pytest
from harness import Backend, Daemon
from lobby import Issuer, Lobby
from pasts import ADMIN
from relay import Relay
from scenario_runner import SHARED


def pytest_configure(config):
    config.addinivalue_line("markers", "lobby: the daemon is that of lobby.py")
    config.addinivalue_line("markers", "shop: the daemon has a token, a store and the shop of harness.py")


@pytest.fixture(scope="session")
def issuer(tmp_path_factory):
    return Issuer(tmp_path_factory.mktemp("keys"))


@pytest.fixture
def daemon(request, tmp_path):
    if request.node.get_closest_marker("lobby"):
        daemon = Lobby(tmp_path, request.getfixturevalue("issuer"))
    elif request.node.get_closest_marker("shop"):
        daemon = Daemon(tmp_path, ADMIN, flags=["--data", str(tmp_path / "data")])
        daemon.open_shop()
    else:
        daemon = Daemon(tmp_path, components=SHARED["components"])
    with daemon:
        yield daemon


@pytest.fixture
def relay(daemon):
    with Relay(daemon.port) as relay:
        yield relay


@pytest.fixture
def backend(daemon):
    return Backend(daemon)
