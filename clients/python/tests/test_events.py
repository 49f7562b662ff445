import pytest
from harness import FLOOD, Daemon, wait_until
from scenario_runner import SHARED

from worldd import Event, errors


def test_events_come_in_order_between_the_rows_and_the_frame(world, daemon):
    log = []
    world.subscribe(
        "Health", events=["hit", "miss"], event=log.append,
        added=lambda *row: log.append("added"), frame=lambda frame: log.append("frame"),
    )
    log.clear()
    world.call("event.emit", name="miss")
    world.call("event.emit", name="other")
    world.call("event.emit", name="hit", data={"damage": 3})
    daemon.spawn(Health=1)
    world.step()
    tick = log[1].tick
    assert tick in (0, 1)
    assert log == [
        "added", Event("miss", None, tick, None), Event("hit", {"damage": 3}, tick, None), "frame",
    ]


def test_each_event_comes_once_across_a_cut_in_the_middle_of_a_frame(connect, daemon, relay):
    heard = []
    world = connect(relay.address)
    world.subscribe(events=["hit"], event=lambda event: heard.append(event.data[0]))
    daemon.emit("hit", [[0]])
    wait_until(lambda: heard, lambda: world.run(0.005))
    relay.cut(after_bytes=100_000)
    daemon.emit("hit", [[number, "x" * 2000] for number in range(1, 100)])
    wait_until(lambda: not world.connected, lambda: world.run(0.005))
    assert heard == [0]
    daemon.emit("hit", [[100]])
    relay.restore()
    wait_until(lambda: 100 in heard, lambda: world.run(0.005))
    assert heard == list(range(101))


def test_events_that_overflowed_the_backlog_are_counted_or_logged(connect, daemon, relay, caplog):
    log, unwarned = [], []
    world = connect(relay.address)
    world.subscribe(events=["hit"], event=log.append, events_lost=log.append)
    world.subscribe(events=["hit"], frame=unwarned.append)
    relay.cut()
    daemon.emit("hit", range(FLOOD))
    relay.restore()
    wait_until(lambda: log and len(unwarned) > 1, lambda: world.run(0.005))
    lost, *heard = log
    assert [event.data for event in heard] == list(range(lost, FLOOD))
    assert f"a stream lost {lost} events" in caplog.text


def test_an_event_callback_needs_names_and_names_are_no_callback(world):
    with pytest.raises(TypeError, match="needs events="):
        world.subscribe("Health", event=print)
    with pytest.raises(TypeError, match="event must be a function, not"):
        world.subscribe(event=["hit"])


def test_a_player_plays_until_its_token_is_revoked(connect, tmp_path):
    tokens = [{"token": "secret", "role": "admin"}]
    with Daemon(tmp_path, tokens, SHARED["components"]) as daemon:
        avatar = daemon.spawn(Position={}, Health=5)
        token = daemon.call(
            "auth.issue", entity=avatar,
            read=["Position"], write=["Position"], emit=["chat"], listen=["chat"],
        )["token"]
        heard = []
        player = connect(daemon.address, token=token)
        stream = player.subscribe("Position", events=["chat"], event=heard.append)
        player.call("entity.set", entity=avatar, components={"Position": {"x": 2}})
        player.call("event.emit", name="chat", data="hello")
        daemon.call("world.step")
        player.call("server.ping")
        assert [(event.data, event.from_) for event in heard] == [("hello", avatar)]
        assert stream.mirror.column("Position", "x").tolist() == [2]
        daemon.call("auth.revoke", token=token)
        with pytest.raises(errors.Unauthorized):
            player.run()
