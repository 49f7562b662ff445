"""A client inside Godot that a test drives, through puppet.gd."""

import json
import socket

from engine import Godot
from harness import PATIENCE_SECONDS, wait_until


class Failure(Exception):
    def __init__(self, kind, path, message, detail, reason):
        super().__init__(message)
        self.kind = kind
        self.path = path
        self.detail = detail
        self.reason = reason


class Puppet:
    """The scenario runner's adapter for a client inside Godot."""

    def __init__(self, folder, **variables):
        self.events = []
        self.end_error = None
        self.close_error = None
        self.statuses = []
        with socket.create_server(("127.0.0.1", 0)) as server:
            port = str(server.getsockname()[1])
            self.godot = Godot(folder, "--script", "tests/puppet.gd", RUNNER_PORT=port, **variables)
            server.settimeout(PATIENCE_SECONDS)
            with server.accept()[0] as connection:
                connection.settimeout(PATIENCE_SECONDS)
                self.lines = connection.makefile("rwb")

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.close()

    def send(self, command, *arguments):
        self.lines.write(json.dumps([command, arguments], ensure_ascii=False).encode() + b"\n")
        self.lines.flush()

    def do(self, command, *arguments):
        self.send(command, *arguments)
        while "wants_token" in (answer := json.loads(self.lines.readline())):
            self.send("give_token", self.token_function())
        self.statuses = answer["statuses"]
        self.close_error = answer["close_error"] and Failure(**answer["close_error"])
        self.events += answer["events"]
        self.end_error = answer["end_error"] and Failure(**answer["end_error"])
        if answer["error"]:
            raise Failure(**answer["error"])
        return answer["result"]

    def start(self, command, *arguments):
        """Does not wait for the outcome."""
        self.do("start", command, arguments)

    def outcomes(self, count=0):
        """The results or error kinds of what was started, once there are that many."""
        def heard():
            return [event[1] for event in self.events if event[0] == "completed"]

        wait_until(lambda: len(heard()) >= count, self.work)
        return heard()

    def connect(self, address, **options):
        if callable(options.get("token")):
            self.token_function = options.pop("token")
            options["has_token_function"] = True
        self.do("connect", address, options)

    def call(self, method, /, **params):
        return self.do("call", method, params)

    def join(self, **options) -> int:
        if callable(options.get("jwt")):
            self.token_function = options.pop("jwt")
            options["has_jwt_function"] = True
        return self.do("join", options)

    def procedure(self, name, args, **options):
        return self.do("procedure", name, args, options)

    def subscribe(self, query, **options):
        self.do("subscribe", query, options)

    def move(self, within):
        self.do("move", within)

    def seek(self, **options) -> int:
        """Returns the tick that the stream showed when the reply came."""
        return self.do("seek", options)

    def history(self, entity, components, **options) -> list[dict]:
        return self.do("history", entity, components, options)["changes"]

    def past(self) -> str | None:
        return self.do("past")

    def unsubscribe(self):
        self.do("unsubscribe")

    def work(self):
        self.do("work")

    def mirror(self):
        return {int(entity): data for entity, data in self.do("mirror").items()}

    def order(self) -> list[int]:
        return self.do("order")

    def groups(self) -> list[dict]:
        return self.do("groups")

    def close(self):
        self.lines.close()
        self.godot.finish()
