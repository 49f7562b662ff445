"""What the Godot add-on and the C# client do alike. The C# tests have a link to this file."""

import pytest
from harness import FLOOD, wait_until
from lobby import SECRET
from pasts import five_ticks, with_a_gap
from puppet import Failure

PAY = "procedure", "pay", {}, {"once": True}


@pytest.fixture
def client(relay, client):
    client.connect(relay.address)
    return client


def test_a_stream_resumes_once_its_world_is_available_again(daemon, relay, client):
    client.subscribe("Health")
    relay.reconnect_to_an_unavailable_world()
    entity = daemon.spawn(Health=1)
    daemon.call("world.step")
    wait_until(lambda: entity in client.mirror())
    assert (relay.replies_to_spoil, client.end_error) == (0, None)


def test_each_event_comes_once_though_a_frame_is_cut_and_a_flood_is_counted(daemon, relay, client):
    client.subscribe(None, events=["hit"])
    daemon.emit("hit", ["0"])
    wait_until(lambda: client.events, client.work)
    relay.cut(after_bytes=90_000)
    daemon.emit("hit", [f"{number:1000}" for number in range(1, 200)])
    wait_until(lambda: relay.is_cut, client.work)
    daemon.emit("hit", ["200"])
    relay.restore()
    wait_until(lambda: client.events[-1][1] == "200", client.work)
    assert [int(data) for _, data, _ in client.events] == list(range(201))
    client.events.clear()
    relay.cut()
    daemon.emit("hit", range(FLOOD))
    relay.restore()
    wait_until(lambda: client.events, client.work)
    lost = FLOOD + 1 - len(client.events)
    assert client.events == [["events_lost", lost], *(["event", data, None] for data in range(lost, FLOOD))]


def test_a_seek_completes_when_the_mirror_shows_its_tick_or_a_later_seek_s(daemon, client):
    five_ticks(daemon)
    client.subscribe("Health", at=2, speed=0, window=1)
    assert [client.seek(at=at) for at in (4, 4, client.past(), None)] == [4, 4, 2, 5]
    for at in 1, None, 99, 4:
        client.start("seek", {"at": at})
    assert client.seek(at=3) == 3
    assert len(client.outcomes()) == 4
    assert [outcome for outcome in client.outcomes() if isinstance(outcome, str)] == ["NotRetained"]


def test_a_history_takes_a_name_and_a_range(daemon, client):
    five_ticks(daemon)
    changes = client.history("hero", ["Health"], since=2, until=4, page_size=2)
    assert [(change["tick"], change["components"]) for change in changes] == [(n, {"Health": n}) for n in (2, 3, 4)]
    with pytest.raises(Failure, match="by its id"):
        client.history("nobody", None)


def test_a_history_tells_its_gaps_and_what_was_lost_in_them(client, tmp_path):
    with with_a_gap(tmp_path) as (daemon, hero):
        client.connect(daemon.address)
        history = client.do("history", hero, None, {"page_size": 1})
    assert history["gaps"] == [{"since": 2, "until": 2}]
    assert history["changes"][1]["components"] == {"Health": 3, "Position": None}


@pytest.mark.lobby
def test_a_first_join_outlasts_a_world_that_is_unavailable(relay, client):
    relay.spoils_only, relay.replies_to_spoil = b'"result":{"role"', 2
    client.join(world="match", guest=SECRET)
    assert (relay.replies_to_spoil, client.procedure("pay", {})) == (0, "match")


@pytest.mark.lobby
def test_no_retry_follows_the_client_to_another_entity_or_world(daemon, relay, client):
    first = client.join(guest=SECRET)
    statuses = client.statuses
    relay.cut(after_bytes=1)
    client.start(*PAY)
    wait_until(lambda: client.statuses != statuses, client.work)
    daemon.call("entity.despawn", entity=first)
    relay.restore()
    assert client.outcomes(1) == ["Disconnected"]
    second = client.do("entity")
    assert second != first and daemon.player(second)["Paid"] == 0
    relay.cut()
    client.start(*PAY)
    client.start("join", {"world": "match"})
    relay.restore()
    _, failure, third = client.outcomes(3)
    assert (failure, third, daemon.player(third, "match")["Paid"]) == ("Disconnected", client.do("entity"), 0)


@pytest.mark.lobby
@pytest.mark.parametrize("waits_for_the_drop", [False, True])
def test_a_client_moves_on_from_a_world_that_is_dropped(client, waits_for_the_drop):
    client.join(world="match", guest=SECRET)
    client.subscribe("Name")
    client.start("procedure", "finish", {}, {})
    if waits_for_the_drop:
        wait_until(lambda: client.close_error, client.work)
        assert client.close_error.reason == "dropped"
    client.join(world="main")
    assert client.procedure("pay", {}) == "main"
