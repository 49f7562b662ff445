import asyncio
import inspect

import pytest

import worldd
import worldd.aio

pytest.register_assert_rewrite("harness", "scenario_runner")

from harness import Daemon  # noqa: E402
from relay import Relay  # noqa: E402
from scenario_runner import SHARED  # noqa: E402


class Awaited:
    """Makes an asyncio `Client` or `Stream` look blocking, so that one test covers both."""

    def __init__(self, target, loop):
        self._target = target
        self._loop = loop

    def __getattr__(self, name):
        member = getattr(self._target, name)
        if not inspect.iscoroutinefunction(member):
            return member

        def run(*arguments, **keywords):
            result = self._loop.run_until_complete(member(*arguments, **keywords))
            return Awaited(result, self._loop) if isinstance(result, worldd.aio.Stream) else result

        return run


@pytest.fixture(autouse=True)
def no_token_from_outside(monkeypatch):
    monkeypatch.delenv("WORLDD_TOKEN", raising=False)


@pytest.fixture(params=["blocking", "asyncio"])
def connect(request):
    """Either client's `connect`. What it opens is closed after the test."""
    loop = asyncio.new_event_loop()
    worlds = []

    def connect(address, **options):
        if request.param == "blocking":
            worlds.append(worldd.connect(address, **options))
        else:
            world = loop.run_until_complete(worldd.aio.connect(address, **options))
            worlds.append(Awaited(world, loop))
        return worlds[-1]

    yield connect
    for world in worlds:
        world.close()
    loop.close()


@pytest.fixture
def daemon(tmp_path):
    with Daemon(tmp_path, components=SHARED["components"]) as daemon:
        yield daemon


@pytest.fixture
def relay(daemon):
    with Relay(daemon.port) as relay:
        yield relay


@pytest.fixture
def world(connect, daemon):
    return connect(daemon.address)
