"""Godot's own parser and type checker, with its warnings as errors."""

import pytest
from engine import PROJECT, Godot, install_example


@pytest.mark.parametrize("script", sorted(PROJECT.rglob("*.gd")), ids=lambda path: path.name)
def test_a_script_has_no_warning(script, tmp_path):
    Godot(tmp_path, "--check-only", "--script", script.relative_to(PROJECT)).finish()


def test_the_example_has_no_warning(tmp_path):
    project = install_example(tmp_path)
    with (project / "project.godot").open("a") as settings:
        settings.write("[debug]\ngdscript/warnings/treat_warnings_as_errors=true\n")
    for script in project.glob("*.gd"):
        Godot(tmp_path, "--check-only", "--script", script.name, project=project).finish()
