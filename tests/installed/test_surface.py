"""Every public name, against surface.txt. A line there is a promise: add, but never take away.

After adding to the surface, run this with RECORD=1.
"""

import ast
import contextlib
import os
import pathlib
import re
import tempfile
import unittest

from installed import PREFIX, ROOT, shell
from wire import Client, Daemon, free_port

RECORD = pathlib.Path(__file__).with_name("surface.txt")
ROUTES = "/ /canvas /healthz /metrics /query /rpc /stream /worldd.js /worldd/netcode.js /ws".split()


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


def worldctl_surface(*words):
    """A command with its flags, and then those under it."""
    text = shell(f"worldctl {' '.join(words)} --help")
    yield " ".join(["worldctl", *words, *sorted(set(re.findall(r"--[\w-]+", text)))])
    if "\nCommands\n" in text:
        for word in shell(f"worldctl __complete {' '.join(words)} ''").split()[1:]:
            yield from worldctl_surface(*words, word)


def command_surface():
    yield from (f"worldd {flag}" for flag in re.findall(r"^  (--[\w-]+)", shell("worldd --help"), re.M))
    yield from worldctl_surface()


def schema_names(schema, path=""):
    """The paths of a JSON Schema's keys, and the words of its enums."""
    yield from (f"{path}={word}" for word in schema.get("enum", []))
    for key, value in schema.get("properties", {}).items():
        yield f"{path}.{key}"
        yield from schema_names(value, f"{path}.{key}")
    for keyword in "items", "additionalProperties", "anyOf", "oneOf":
        inner = schema.get(keyword)
        for each in inner if isinstance(inner, list) else [inner]:
            if isinstance(each, dict):
                yield from schema_names(each, path)


def wire_surface(document):
    schemas = {}
    for method in document["methods"]:
        yield " ".join(["method", method["name"], *(
            param["name"] + "?" * (not param.get("required")) for param in method["params"])])
        schemas |= {f"param {method['name']} {param['name']}": param["schema"] for param in method["params"]}
        schemas[f"result {method['name']}"] = method["result"]["schema"]
    schemas |= {f"notification {each['name']}": each["schema"] for each in document["x-notifications"]}
    schemas |= {f"type {name}": schema for name, schema in document["components"]["schemas"].items()}
    for label, schema in schemas.items():
        names = dict.fromkeys(schema_names(schema))
        if names or label.startswith("notification"):
            yield " ".join([label, *names])


def daemon_surface(folder):
    flags = "--data", folder, "--publish", f"nats://127.0.0.1:{free_port()}"
    with contextlib.closing(Daemon(*flags)) as daemon, contextlib.closing(Client(daemon.port)) as client:
        yield from wire_surface(client.call("rpc.discover"))
        yield from (f"route {path}" for path in ROUTES if daemon.http(path)[0] != 404)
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

    def base_names(node):
        return [ast.unparse(base) for base in getattr(node, "bases", [])]

    def members(node):
        for member in node.body if isinstance(node, ast.ClassDef) else [node]:
            if hasattr(member, "args") and is_public(member.name):
                yield f"{member.name}({ast.unparse(member.args)})"
        if isinstance(node, ast.ClassDef):
            yield from re.findall(r"^(?:    | +self\.)([a-z]\w*): ", ast.unparse(node), re.M)

    package = ROOT / "clients/python/src/worldd"
    modules = [ast.parse(path.read_text()).body for path in sorted(package.glob("*.py"))]
    exported = {name for body in modules for node in body if ast.unparse(node).startswith("__all__ =")
                for name in ast.literal_eval(node.value)}
    yield from (f"python {name}" for name in sorted(exported))
    nodes = [node for body in modules for node in body if hasattr(node, "name")]
    yield from (f"python errors.{node.name}" for node in nodes if "WorlddError" in base_names(node))
    for node in (node for node in nodes if node.name in exported):
        yield from (f"python {node.name}: {member}" for member in members(node))
        for base in (base for base in nodes if base.name in base_names(node)):
            yield from (f"python {node.name}: {member}" for member in members(base) if not member.startswith("_"))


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
    for label, name in ("js", "worldd"), ("js netcode", "netcode"), ("js react", "react"):
        yield from (f"{label} {each}" for each in statements((ROOT / f"clients/js/{name}.d.ts").read_text()))
    for name in "client", "world":  # The rest of that folder is private.
        interfaces = re.findall(r"^export interface (?:Typed(?:Client|Stream|Mirror|Groups)|WorldTypes)\b.*?^}",
                                (ROOT / f"clients/js/types/{name}.d.ts").read_text(), re.S | re.M)
        yield from (f"js typed {each}" for interface in interfaces for each in statements(interface))
    for script in sorted((ROOT / "clients/godot/addons/worldd").glob("*.gd")):
        if name := re.search(r"^class_name (\w+)", script.read_text(), re.M):
            members = re.findall(r"^(?:export(?:\(.*?\))? |static )?(?:func|signal|var) [a-z]\w*(?:\(.*\))?"
                                 r"|^const [A-Z][A-Z_]+\b", script.read_text(), re.M)
            yield from (f"godot {name[1]} {member}" for member in members)
    for path in "server/store/database.c", "protocol/replication/update.h", "protocol/cluster/format.h":
        yield " ".join(re.search(r"(\w+_(?:VERSION|FORMAT)) (?:= )?(\d+)", (ROOT / path).read_text()).groups())


class Surface(unittest.TestCase):
    maxDiff = None

    def test_it_is_as_recorded(self):
        folder = self.enterContext(tempfile.TemporaryDirectory())
        lines = [*c_surface(), *command_surface(), *daemon_surface(folder), *python_surface(), *csharp_surface(),
                 *other_surface()]
        if os.environ.get("RECORD"):
            RECORD.write_text("\n".join(lines) + "\n")
        self.assertEqual(RECORD.read_text().splitlines(), lines)
