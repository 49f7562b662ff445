import pytest

pytest.register_assert_rewrite("harness", "scenario_runner", "toolchain")
pytest_plugins = ["daemons"]

from csharp_puppet import Game, Puppet, Relay  # noqa: E402
from toolchain import compile_tests  # noqa: E402


@pytest.fixture(scope="session")
def program(tmp_path_factory):
    """Gives the command of the test program for a runtime. It holds the library too."""
    commands = {}

    def program(runtime):
        if runtime not in commands:
            commands[runtime] = compile_tests(runtime, tmp_path_factory.mktemp(runtime))
        return commands[runtime]

    return program


@pytest.fixture(scope="session")
def games():
    running = {}
    yield running
    for game in running.values():
        game.stop()


@pytest.fixture
def runtime():
    """A test that depends on the runtime is parametrized with both."""
    return "dotnet"


@pytest.fixture
def client(program, games, runtime):
    game = games.pop(runtime, None) or Game(program(runtime))
    try:
        with Puppet(game) as puppet:
            yield puppet
    except BaseException:
        game.stop()  # It has crashed or hangs, so the next test gets another.
        raise
    games[runtime] = game


@pytest.fixture
def relay(daemon):
    with Relay(daemon.port) as relay:
        yield relay
