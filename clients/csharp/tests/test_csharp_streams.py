"""Events, moves and the past, where the scenarios end."""

import pytest
from harness import FLOOD, wait_until
from pasts import five_ticks, with_a_gap
from puppet import Failure


@pytest.fixture
def client(relay, client):
    client.connect(relay.address)
    return client


def test_each_event_comes_once_though_a_frame_is_cut_and_a_flood_is_counted(daemon, relay, client):
    client.subscribe(None, events=["hit"])
    relay.cut(after_bytes=90_000)
    daemon.emit("hit", [f"{number:1000}" for number in range(200)])
    wait_until(lambda: relay.is_cut, client.work)
    relay.restore()
    wait_until(lambda: client.events, client.work)
    assert [int(data) for _, data, _ in client.events] == list(range(200))
    client.events.clear()
    relay.cut()
    daemon.emit("hit", range(FLOOD))
    relay.restore()
    wait_until(lambda: client.events, client.work)
    lost = FLOOD + 1 - len(client.events)
    assert client.events == [["events_lost", lost], *(["event", data, None] for data in range(lost, FLOOD))]


def test_a_text_query_that_moves_to_a_box_while_offline_never_shows_another_region(daemon, relay, client):
    here, there = daemon.spawn(Position={"x": 1}), daemon.spawn(Position={"x": 10})
    daemon.spawn(Position={"x": 0})
    client.subscribe("Position.x, within(Position, 1, 0, 0.5)")
    relay.cut()
    client.move({"component": "Position", "min": [9, -1], "max": [11, 1]})
    relay.restore()
    wait_until(lambda: there in client.mirror(), lambda: daemon.call("world.step"))
    assert [event[:2] for event in client.events] == [["added", here], ["removed", here], ["added", there]]


def test_a_wrong_move_made_offline_ends_the_stream_and_never_enters_its_text(relay, client):
    client.subscribe("Position, within(Position, 0, 0, 1)")
    relay.cut()
    client.move({"component": "Position, 0, 0, 9), (Name", "center": [0, 0], "radius": 1})
    relay.restore()
    wait_until(lambda: client.end_error, client.work)
    assert client.end_error.kind == "UnknownComponent"


def test_a_seek_completes_when_the_mirror_shows_its_tick_or_a_later_seek_s(daemon, client):
    five_ticks(daemon)
    client.subscribe("Health", at=2, speed=0, window=1)
    assert [client.seek(at=at) for at in (4, 4, client.past(), None)] == [4, 4, 2, 5]
    for at in 1, 99, 4:
        client.start("seek", {"at": at})
    assert client.seek(at=3) == 3
    assert (len(client.outcomes()), client.outcomes().count("NotRetained")) == (3, 1)


def test_a_seek_whose_reply_is_lost_takes_effect_at_the_reconnect(daemon, relay, client):
    hero = five_ticks(daemon)
    client.subscribe("Health", at=1, speed=0, progress=True)
    relay.replies_to_lose = 1
    assert client.seek(at=3) == 1
    wait_until(lambda: client.mirror() == {hero: {"Health": 3}})
    client.seek(speed=1)
    wait_until(lambda: client.past() is None)


def test_a_history_takes_a_name_and_a_range(daemon, client):
    five_ticks(daemon)
    changes = client.history("hero", ["Health"], since=2, until=4, page_size=1)
    assert [(change["tick"], change["components"]) for change in changes] == [(n, {"Health": n}) for n in (2, 3, 4)]
    with pytest.raises(Failure, match="by its id"):
        client.history("nobody", None)


def test_a_history_tells_its_gaps_and_what_was_lost_in_them(client, tmp_path):
    with with_a_gap(tmp_path) as (daemon, hero):
        client.connect(daemon.address)
        history = client.do("history", hero, None, {"page_size": 1})
    assert (history["gaps"], history["changes"][1]["components"]) == ([[2, 2]], {"Health": 3, "Position": None})
