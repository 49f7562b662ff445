import pytest

pytest.register_assert_rewrite("engine", "harness", "scenario_runner")
pytest_plugins = ["daemons"]

from puppet import Puppet  # noqa: E402


@pytest.fixture
def client(tmp_path):
    with Puppet(tmp_path) as client:
        yield client
