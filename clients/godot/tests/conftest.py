import pytest

pytest.register_assert_rewrite("engine", "harness", "scenario_runner")
