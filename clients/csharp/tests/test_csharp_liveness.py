"""A link is dead when nothing arrives, and only then. This depends on each runtime's WebSocket."""

import socket

import pytest
from harness import wait_until
from puppet import Failure
from toolchain import RUNTIMES

pytestmark = pytest.mark.parametrize("runtime", RUNTIMES)
TIMEOUT = 0.6


@pytest.fixture
def client(client, daemon, runtime):
    """Has its code compiled by the runtime already, so that a short timeout is no risk."""
    client.connect(daemon.address)
    return client


def test_a_silent_link_is_dead_though_a_call_is_pending_and_frees_its_names(relay, client):
    client.connect(relay.address, timeout=TIMEOUT)
    first = client.call("entity.spawn", components={"Name": "me"}, ephemeral=True)
    relay.mute()
    with pytest.raises(Failure, match="stopped answering"):
        client.call("world.info")
    wait_until(client.has_reconnected, client.work)
    assert client.call("entity.spawn", components={"Name": "me"}, ephemeral=True) != first


def test_a_row_that_takes_longer_than_the_timeout_comes_down(daemon, relay, client):
    image = "é😀" * 25_000
    entity = daemon.spawn(Sprite={"image": image})
    relay.bytes_a_second = 180_000
    client.connect(relay.address, timeout=TIMEOUT)
    client.subscribe("Sprite.image")
    assert (client.mirror(), relay.connections) == ({entity: {"Sprite": {"image": image}}}, 1)


def test_a_stalled_game_is_kept_alive_and_then_gets_a_few_merged_frames(daemon, relay, client):
    entity = daemon.spawn(Health=0)
    client.connect(relay.address, timeout=TIMEOUT)
    client.subscribe("Health", window=2)
    client.call("server.ping")
    sent = len(relay.sent)
    client.send("stall", 1.5 * TIMEOUT)
    wait_until(lambda: len(relay.sent) > sent)  # A ping, which is all that a stalled game sends.
    for health in range(1, 21):
        daemon.call("entity.set", entity=entity, components={"Health": health})
        daemon.call("world.step")
    client.lines.readline()
    wait_until(lambda: client.mirror() == {entity: {"Health": 20}})
    assert (client.statuses, relay.connections) == ([["Connected", None]], 1)
    assert len(client.events) < 20


def test_an_opening_that_is_refused_or_gets_no_answer_names_the_host(client):
    with socket.create_server(("127.0.0.1", 0)) as deaf:
        address = f"127.0.0.1:{deaf.getsockname()[1]}"
        with pytest.raises(Failure, match=f"cannot connect to {address}: no answer in 100 ms"):
            client.connect(address, timeout=0.1)
    with pytest.raises(Failure, match=f"cannot connect to {address}: Connection refused"):
        client.connect(address)
