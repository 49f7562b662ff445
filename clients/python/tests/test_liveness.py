"""A connection is dead when no bytes arrive, and only then."""

import time

import pytest
from harness import Daemon

from worldd import errors

TIMEOUT = 1
HERO = {"components": {"Name": "hero"}, "ephemeral": True}


def test_a_call_on_a_silent_link_fails_and_its_ephemeral_name_is_free_at_once(connect, relay):
    world = connect(relay.address, timeout=TIMEOUT)
    first = world.call("entity.spawn", **HERO)["entity"]
    relay.mute()
    with pytest.raises(errors.Disconnected, match="no answer for 1 s.*may or may not"):
        world.call("world.step", count=10_000)
    assert world.call("entity.spawn", **HERO)["entity"] != first


def test_a_slow_link_carries_a_large_call_up_and_a_large_row_down(connect, daemon, relay):
    world = connect(relay.address, timeout=TIMEOUT)
    text = "x" * 300_000
    relay.bytes_a_second = 240_000
    entity = world.call("entity.spawn", components={"Mixed": {"text": text}})["entity"]
    assert world.subscribe("Mixed").mirror[entity]["Mixed"]["text"] == text
    assert relay.connections == 1


def test_a_program_that_pauses_keeps_its_connection(connect, daemon, relay):
    world = connect(relay.address, timeout=TIMEOUT)
    entity = world.call("entity.spawn", **HERO)["entity"]
    stream = world.subscribe("Name")
    time.sleep(1.2 * TIMEOUT)  # With asyncio, the loop stands still.
    assert stream.wait(0.05) is None
    assert world.call("entity.resolve", entity="hero")["entity"] == entity
    assert relay.connections == 1


def test_a_full_daemon_says_so(connect, tmp_path):
    with Daemon(tmp_path, flags=["--max-connections", "1"]) as daemon:
        with pytest.raises(errors.LimitExceeded, match="all the connections"):
            connect(daemon.address)
