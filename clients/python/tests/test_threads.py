"""Threads that share a blocking client, and signals that interrupt it."""

import signal
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import PATIENCE_SECONDS, wait_until

import worldd
from worldd._session import Session
from worldd._table import Table


@pytest.fixture
def world(relay):
    # A shell starts a background job with SIGINT ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    with worldd.connect(relay.address) as world:
        yield world
    signal.signal(signal.SIGINT, before)


def test_threads_call_while_another_runs_and_one_of_them_closes(world, relay):
    def spawn_and_read(health):
        entity = world.call("entity.spawn", components={"Health": health})["entity"]
        return world.call("entity.get", entity=entity)["components"]["Health"]

    seen = []
    world.subscribe("Health", added=lambda entity, data: seen.append(data["Health"]))
    with ThreadPoolExecutor(9) as pool:
        running = pool.submit(world.run)
        try:
            assert list(pool.map(spawn_and_read, range(400))) == list(range(400))
            world.step()
            assert sorted(seen) == list(range(400))
        finally:
            world.close()
        assert running.result(PATIENCE_SECONDS) is None
    assert relay.connections == 1


def interrupt_after(monkeypatch, owner, name, interrupt):
    """Interrupts once, at the worst moment: when a function's work is done but not yet noted."""
    def interrupted(*arguments):
        monkeypatch.undo()
        result = original(*arguments)
        interrupt()
        return result

    original = getattr(owner, name)
    monkeypatch.setattr(owner, name, interrupted)


def time_out():
    raise TimeoutError("as a handler of SIGALRM might")


@pytest.mark.parametrize("owner, name", [
    (socket.socket, "send"), (Session, "_handle"), (Table, "_place"),
])
def test_ctrl_c_loses_nothing_and_repeats_nothing(world, daemon, relay, monkeypatch, owner, name):
    seen = []
    stream = world.subscribe("Health", added=lambda *row: seen.append(row), window=1)
    entity = daemon.spawn(Health=1)
    world.call("server.ping")
    interrupt_after(monkeypatch, owner, name, lambda: signal.raise_signal(signal.SIGINT))
    with pytest.raises(KeyboardInterrupt):
        world.step()
    later = world.call("entity.spawn", components={"Health": 2})["entity"]
    assert world.step() == 2
    assert seen == list(stream.mirror.items()) == [(entity, {"Health": 1}), (later, {"Health": 2})]
    assert relay.connections == 1


def test_another_signals_error_costs_the_connection_but_repeats_no_call(world, daemon, monkeypatch):
    interrupt_after(monkeypatch, socket.socket, "send", time_out)
    with pytest.raises(TimeoutError):
        world.call("world.step")
    wait_until(lambda: daemon.call("world.info")["tick"])
    assert world.step() == 2


def test_a_half_applied_frame_ends_its_stream(world, daemon, monkeypatch):
    stream = world.subscribe("Health")
    daemon.spawn(Health=1)
    interrupt_after(monkeypatch, Table, "_place", time_out)
    with pytest.raises(TimeoutError):
        world.step()
    with pytest.raises(worldd.errors.Disconnected, match="half applied"):
        stream.wait()
