"""A real daemon, and a bare connection to it."""

import json
import os
import socket
import subprocess
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
WORLDD = os.environ.get("WORLDD", str(ROOT / "build/worldd"))
PATIENCE_SECONDS = 30
FLOOD = 70_000  # More events than a world keeps.
ENVIRONMENT = {name: value for name, value in os.environ.items() if not name.startswith("WORLDD_")}
SHOP = """
    worldd.define { name = "Gold", type = "i32" }
    worldd.procedure("pay", { once = { type = "u8", default = 1 } }, function(args, from)
      local gold = get(from, "Gold")
      if gold.value < args.once then worldd.refuse("not enough gold", { has = gold.value }) end
      gold.value = gold.value - args.once
      return gold.value
    end)
    worldd.procedure("rest", {}, function() end)
    worldd.procedure("crash", {}, function() error("oops") end)
"""


def wait_until(condition, work=lambda: time.sleep(0.005)):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        work()


class Daemon:
    """A daemon at rate 0 unless it `ticks`, with a connection that shares no code with the clients."""

    def __init__(self, folder, tokens=None, components=(), flags=(), ticks=False):
        self.flags = [*([] if ticks else ["--rate", "0"]), *flags]
        self.tokens = tokens
        if tokens:
            (folder / "tokens.json").write_text(json.dumps({"tokens": tokens}))
            self.flags += ["--tokens", str(folder / "tokens.json")]
        self.port = 0
        self.start()
        for definition in components:
            self.call("component.define", **definition)

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.stop()

    def start(self):
        command = [WORLDD, "--listen", f"127.0.0.1:{self.port}", *self.flags]
        self.process = subprocess.Popen(command, stdout=subprocess.PIPE, env=ENVIRONMENT, text=True)
        self.address = self.process.stdout.readline().split()[-1]
        self.port = int(self.address.rpartition(":")[2])
        self.socket = socket.create_connection(("127.0.0.1", self.port), PATIENCE_SECONDS)
        self.lines = self.socket.makefile("rb")
        if self.tokens:
            self.call("auth.login", token=self.tokens[0]["token"])

    def stop(self):
        self.lines.close()
        self.socket.close()
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def call(self, method, /, **params):
        request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
        self.socket.sendall(json.dumps(request).encode() + b"\n")
        reply = json.loads(self.lines.readline())
        assert "error" not in reply, reply["error"]
        return reply["result"]

    def spawn(self, **components):
        return self.call("entity.spawn", components=components)["entity"]

    def open_shop(self, world="main"):
        """Loads SHOP, one of whose arguments is named like an option, and gives ann 10 gold."""
        self.call("system.load", world=world, name="shop", source=SHOP)
        ann = {"Name": "ann", "Gold": 10}
        return self.call("entity.spawn", world=world, components=ann)["entity"]

    def emit(self, name, values):
        """Emits an event with each of the values, all in one tick."""
        ops = [{"method": "event.emit", "params": {"name": name, "data": data}} for data in values]
        self.call("batch.apply", ops=ops)
        self.call("world.step")

    def rows(self, query):
        return {row["entity"]: row["data"] for row in self.call("query.run", query=query)["rows"]}


class Backend:
    """A token function for ann. Its first answers, errors or tokens, may be planned."""

    def __init__(self, daemon):
        self.daemon = daemon
        self.asked = 0
        self.plan = []
        self.rights = {"entity": "ann", "read": ["Gold"], "call": ["pay"]}

    def __call__(self):
        self.asked += 1
        answer = self.plan.pop(0) if self.plan else self.issue()
        if isinstance(answer, Exception):
            raise answer
        return answer

    def issue(self, **rights):
        return self.daemon.call("auth.issue", **self.rights, **rights)["token"]
