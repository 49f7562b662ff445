"""Moves and seeks, where the scenarios end."""

import pytest
from harness import wait_until
from pasts import five_ticks


@pytest.fixture
def client(relay, client):
    client.connect(relay.address)
    return client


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


def test_a_seek_whose_reply_is_lost_takes_effect_at_the_reconnect(daemon, relay, client):
    hero = five_ticks(daemon)
    client.subscribe("Health", at=1, speed=0, progress=True)
    relay.replies_to_lose = 1
    assert client.seek(at=3) == 1
    wait_until(lambda: client.mirror() == {hero: {"Health": 3}})
    client.seek(speed=1)
    wait_until(lambda: client.past() is None)
