"""Every public name, against surface.txt. A line there is a promise: add, but never take away.

After adding to the surface, run this with RECORD=1.
"""

import ast
import contextlib
import os
import pathlib
import re
import unittest

from installed import PREFIX, ROOT, shell
from wire import Client, Daemon, free_port

RECORD = pathlib.Path(__file__).with_name("surface.txt")


def statements(source):
    """Of C or TypeScript, without comments, one a line."""
    source = re.sub(r"//.*|/\*[\s\S]*?\*/|^#(?!define \w+\S* ).*", "", source, flags=re.M)
    return [" ".join(each.split()) for each in re.findall(r"#.*|[^;#]+;", source)]


def c_surface():
    for header in sorted((PREFIX / "include/worldd").iterdir()):
        yield from (f"{header.name} {each}" for each in statements(header.read_text()))
    for library in "libworldd", "libworldd-client":
        shared = shell(f"nm -D --defined-only -j {PREFIX}/lib/{library}.so").split()
        static = shell(f"nm -g --defined-only -j {PREFIX}/lib/{library}.a").split()
        yield from (f"{library} {name}" for name in sorted({*shared, *static}))


def command_surface():
    yield from (f"worldd {flag}" for flag in re.findall(r"^  (--[\w-]+)", shell("worldd --help"), re.M))
    for command in shell("worldctl __complete ''").split()[1:]:
        flags = sorted(set(re.findall(r"--[\w-]+", shell(f"worldctl {command} --help"))))
        yield " ".join(["worldctl", command, *flags])


def daemon_surface():
    flags = "--data", PREFIX / "data", "--publish", f"nats://127.0.0.1:{free_port()}"
    with contextlib.closing(Daemon(*flags)) as daemon, contextlib.closing(Client(daemon.port)) as client:
        for method in client.call("rpc.discover")["methods"]:
            yield " ".join(["method", method["name"], *(
                param["name"] + "?" * (not param.get("required")) for param in method["params"])])
        client.call("system.load", name="list", source="""
            for name in pairs(_G) do spawn { Name = name } end
            for name in pairs(worldd) do spawn { Name = "worldd." .. name } end
            for _, name in ipairs { "each", "chunks", "near", "nearest", "within", "ranked", "aggregate", "count" } do
              if query("Name")[name] then spawn { Name = "query:" .. name } end
            end""")
        yield from sorted(f"lua {row['Name']}" for row in client.rows("Name").values())
        metrics = re.findall("# TYPE (.*)", daemon.http("/metrics")[1])
        yield from metrics
    with contextlib.closing(Daemon("--cluster", f"nats://127.0.0.1:{free_port()}")) as node:
        yield from (name for name in re.findall("# TYPE (.*)", node.http("/metrics")[1]) if name not in metrics)


def python_surface():
    def is_public(name):
        return not name.startswith("_") or name.endswith("__")

    package = ROOT / "clients/python/src/worldd"
    modules = [ast.parse(path.read_text()).body for path in sorted(package.glob("*.py"))]
    exported = {name for body in modules for node in body if ast.unparse(node).startswith("__all__ =")
                for name in ast.literal_eval(node.value)}
    yield from (f"python {name}" for name in sorted(exported))
    for node in (node for body in modules for node in body if getattr(node, "name", "") in exported):
        for member in node.body if isinstance(node, ast.ClassDef) else [node]:
            if hasattr(member, "args") and is_public(member.name):
                yield f"python {node.name}: {member.name}({ast.unparse(member.args)})"


def csharp_surface():
    for path in sorted((ROOT / "clients/csharp/package").rglob("*.cs")):
        source = re.sub(r"//.*", "", path.read_text())
        for kind, name, body in re.findall(r"^    public [\w ]*?(class|struct|enum|interface) (\w+)(.*?)^    }",
                                           source, re.S | re.M):
            members = re.findall(r"^ {8}(\w+)" if kind == "enum" else r"^ {8}public (.*?)\s*(?:[{;]|=>| : )",
                                 body, re.S | re.M)
            yield from (f"csharp {name} {' '.join(member.split())}" for member in [kind, *members])


def other_surface():
    parameters = re.findall(r'{"(\w+)", FORM_', (ROOT / "server/transport/url_call.c").read_text())
    yield " ".join(["GET /query /stream", *parameters])
    for label, name in ("js", "worldd"), ("js netcode", "netcode"), ("js react", "react"), ("js typed", "types/client"):
        yield from (f"{label} {each}" for each in statements((ROOT / f"clients/js/{name}.d.ts").read_text()))
    for script in sorted((ROOT / "clients/godot/addons/worldd").glob("*.gd")):
        if name := re.search(r"^class_name (\w+)", script.read_text(), re.M):
            members = re.findall(r"^(?:export\S* |static )?(?:func|signal|var) [a-z]\w*(?:\(.*\))?",
                                 script.read_text(), re.M)
            yield from (f"godot {name[1]} {member}" for member in members)
    for path in "server/store/database.c", "protocol/replication/update.h":
        yield " ".join(re.search(r"(\w+_VERSION) (?:= )?(\d+)", (ROOT / path).read_text()).groups())


class Surface(unittest.TestCase):
    maxDiff = None

    def test_it_is_as_recorded(self):
        lines = [*c_surface(), *command_surface(), *daemon_surface(), *python_surface(), *csharp_surface(),
                 *other_surface()]
        if os.environ.get("RECORD"):
            RECORD.write_text("\n".join(lines) + "\n")
        self.assertEqual(RECORD.read_text().splitlines(), lines)
