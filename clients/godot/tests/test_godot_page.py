"""docs/godot.md, in a new project."""

import json
import re
import shutil
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from threading import Thread

from engine import PROJECT, Godot
from page import DEFAULT_ADDRESS, Page, promised

PAGE = Page("godot.md")
LABEL_SCENE = """[gd_scene load_steps=2 format=2]
[ext_resource path="res://villager.gd" type="Script" id=1]
[node name="Villager" type="Label"]
script = ExtResource( 1 )
"""


@contextmanager
def login_service(token):
    """Gives its URL."""
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            self.send_response(200)
            self.send_header("Content-Length", len(token))
            self.end_headers()
            self.wfile.write(token.encode())

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        Thread(target=server.handle_request, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}"


def install(project):
    """Copies the add-on, and registers its classes as the editor would."""
    shutil.copytree(PROJECT / "addons", project / "addons")
    classes = [
        {"class": found[1], "base": found[2], "language": "GDScript", "path": f"res://{path.relative_to(project)}"}
        for path in project.rglob("*.gd")
        if (found := re.search(r"^class_name (\w+)\nextends (\w+)", path.read_text(), re.MULTILINE))
    ]
    (project / "project.godot").write_text(f"config_version=4\n_global_script_classes={json.dumps(classes)}\n")


def test_the_first_scene_shows_the_villagers_and_each_example_prints_what_it_says(tmp_path):
    villager, first, head, *examples = PAGE.blocks("gdscript")
    project = tmp_path / "game"
    install(project)
    shutil.copy(PROJECT / "tests/page_runner.gd", project)
    (project / "villager.gd").write_text(villager)
    (project / "villager.tscn").write_text(LABEL_SCENE)
    with PAGE.village(tmp_path) as daemon, login_service(daemon.call("auth.issue", entity="ann")["token"]) as url:
        (project / "first.gd").write_text(first.replace(DEFAULT_ADDRESS, daemon.address))
        for number, example in enumerate(examples):
            body = example.replace("https://example.com", url).replace("print(", 'lines_left -= 1; print("> ", ')
            (project / f"example_{number}.gd").write_text(f"{head}var lines_left = {len(promised(example))}\n{body}")
        variables = {"ADDRESS": daemon.address, "EXAMPLES": str(len(examples))}
        output = Godot(tmp_path, "--script", "page_runner.gd", project=project, **variables).finish()
    labels = ["ann at y = 40", "bob at y = 80", "cat at y = 120"]
    assert re.findall("^> (.*)", output, re.MULTILINE) == labels + promised("".join(examples))
