"""A link is dead when nothing arrives, and only then."""

import socket
import threading
from contextlib import contextmanager, suppress

import pytest
from harness import Daemon, wait_until
from puppet import Failure, Puppet
from relay import Relay

COMPONENTS = [{"name": "Text", "type": "string"}]


@contextmanager
def tampering_relay(daemon, tamper):
    """Takes one connection, and passes what the client sends through `tamper`."""
    def pump(source, target, change):
        with suppress(OSError):
            while data := source.recv(65536):
                target.sendall(change(data))

    def serve():
        with listener.accept()[0] as client, socket.socket() as server:
            server.connect(("127.0.0.1", daemon.port))
            threading.Thread(target=pump, args=(server, client, bytes), daemon=True).start()
            pump(client, server, tamper)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        threading.Thread(target=serve, daemon=True).start()
        yield f"127.0.0.1:{listener.getsockname()[1]}"


def test_a_silent_link_is_dead_though_a_long_step_is_pending_and_frees_its_names(tmp_path):
    with Daemon(tmp_path) as daemon, Relay(daemon.port) as relay, Puppet(tmp_path) as client:
        client.connect(relay.address, timeout=1)
        first = client.call("entity.spawn", components={"Name": "me"}, ephemeral=True)
        relay.mute()
        with pytest.raises(Failure, match="no answer for 1 s"):
            client.call("world.step", count=1_000_000)
        assert client.call("entity.spawn", components={"Name": "me"}, ephemeral=True) != first


def test_a_row_that_takes_longer_than_the_timeout_goes_up_and_comes_down(tmp_path):
    with (
        Daemon(tmp_path, components=COMPONENTS) as daemon,
        Relay(daemon.port) as relay,
        Puppet(tmp_path) as client,
    ):
        row = {"Text": "x" * 170_000}
        relay.bytes_a_second = 100_000
        client.connect(relay.address, timeout=1)
        client.call("entity.spawn", components=row)
        client.subscribe("Text")
        assert (list(client.mirror().values()), relay.connections) == ([row], 1)


def test_a_daemon_without_keepalive_is_pinged_and_given_a_fixed_window(tmp_path):
    sent = bytearray()

    def as_if_to_release_0_1(data):
        sent.extend(data)
        return data.replace(b"server.keepalive", b"server.unknown").replace(b'"auto"', b'"what"')

    with (
        Daemon(tmp_path, components=COMPONENTS) as daemon,
        tampering_relay(daemon, as_if_to_release_0_1) as address,
        Puppet(tmp_path) as client,
    ):
        client.connect(address, timeout=1)
        client.subscribe("Text")
        wait_until(lambda: sent.count(b"server.ping") > 3, client.work)
        assert client.call("world.info")["streams"] != []
        assert sent.index(b'"window":"auto"') < sent.index(b'"window":2')
