import json
import socket

from engine import Godot
from harness import PATIENCE_SECONDS, Daemon, Relay, wait_until
from scenario_runner import SHARED, each_scenario, run_scenario


class Failure(Exception):
    def __init__(self, kind, path, message):
        super().__init__(message)
        self.kind = kind
        self.path = path


class Puppet:
    """The scenario runner's adapter for a client inside Godot."""

    def __init__(self, folder, **variables):
        self.events = []
        self.end_error = None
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

    def do(self, command, *arguments):
        self.lines.write(json.dumps([command, arguments], ensure_ascii=False).encode() + b"\n")
        self.lines.flush()
        answer = json.loads(self.lines.readline())
        self.events += answer["events"]
        self.end_error = answer["end_error"] and Failure(**answer["end_error"])
        if answer["error"]:
            raise Failure(**answer["error"])
        return answer["result"]

    def connect(self, address, **options):
        self.do("connect", address, options)

    def call(self, method, /, **params):
        return self.do("call", method, params)

    def subscribe(self, query):
        self.do("subscribe", query)

    def move(self, within):
        self.do("move", within)

    def unsubscribe(self):
        self.do("unsubscribe")

    def work(self):
        self.do("work")

    def mirror(self):
        return {int(entity): data for entity, data in self.do("mirror").items()}

    def close(self):
        self.lines.close()
        self.godot.finish()


@each_scenario
def test_scenario(scenario, tmp_path):
    run_scenario(scenario, Puppet(tmp_path), tmp_path)


def test_a_silent_daemon_is_noticed_and_the_stream_resumed(tmp_path):
    with (
        Daemon(tmp_path, components=SHARED["components"]) as daemon,
        Relay(daemon) as relay,
        Puppet(tmp_path) as client,
    ):
        entity = daemon.spawn(Health=1)
        client.connect(relay.address, timeout=1)
        client.subscribe("Health")
        relay.mute()
        daemon.call("entity.set", entity=entity, components={"Health": 1})  # A reset would hide it.
        daemon.call("world.step")
        wait_until(lambda: len(client.events) == 2, client.work)
        assert client.events[1] == ["changed", entity, {"Health": 1}]


def test_the_token_comes_from_the_environment_and_the_host_may_be_a_name(tmp_path):
    with (
        Daemon(tmp_path, tokens=[{"token": "secret", "role": "admin"}]) as daemon,
        Puppet(tmp_path, WORLDD_TOKEN="secret") as client,
    ):
        client.connect(f"localhost:{daemon.port}")
        assert client.call("world.info")["name"] == "main"
