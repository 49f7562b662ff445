import pytest
from harness import Daemon, wait_until
from pasts import five_ticks, tick, with_a_gap, with_a_hider
from puppet import Failure, Puppet
from relay import Relay
from scenario_runner import SHARED


@pytest.fixture
def setting(tmp_path):
    with (
        Daemon(tmp_path, components=SHARED["components"]) as daemon,
        Relay(daemon.port) as relay,
        Puppet(tmp_path) as client,
    ):
        client.connect(relay.address)
        yield daemon, relay, client, five_ticks(daemon)


def outcomes(client):
    return [event[1] for event in client.events if event[0] == "completed"]


def test_a_seek_s_reply_comes_when_the_mirror_shows_its_tick_or_a_later_seek_s(setting):
    daemon, relay, client, hero = setting
    client.subscribe("Health", at=2, speed=0, window=1)
    time = client.past()
    assert [client.seek(at=at) for at in (4, 4, time, None)] == [4, 4, 2, 5]
    for at in 1, None, 99, 4:
        client.do("start_seek", {"at": at})
    assert client.seek(at=3) == 3
    assert sorted(map(str, outcomes(client))) == ["NotRetained", "{}", "{}", "{}"]
    with pytest.raises(Failure, match='at and speed, not "tick"'):
        client.seek(tick=1)


def test_a_seek_outlasts_a_lost_reply_and_a_lost_frame(setting):
    daemon, relay, client, hero = setting
    daemon.call("batch.spawn", count=2000, components={"Health": 1})
    daemon.call("world.step")
    client.subscribe("Health", at=1, speed=0, window=None)
    relay.replies_to_lose = 1
    assert client.seek(at=2) == 2
    relay.cut(after_bytes=2000)
    client.do("start_seek", {"at": None})
    wait_until(lambda: relay.is_cut, client.work)
    relay.restore()
    wait_until(lambda: outcomes(client), client.work)
    assert (outcomes(client), len(client.mirror()), client.past()) == ([{}], 2001, None)


def test_a_seek_that_waits_for_the_connection_fails_when_the_stream_ends(setting):
    daemon, relay, client, hero = setting
    client.subscribe("Health")
    relay.cut()
    client.do("start_seek", {"at": 1})
    wait_until(lambda: client.statuses, client.work)
    client.unsubscribe()
    wait_until(lambda: outcomes(client), client.work)
    assert outcomes(client) == ["UnknownStream"]


def test_with_progress_a_stream_tells_that_it_has_gone_live(setting):
    daemon, relay, client, hero = setting
    client.subscribe("Name", at=3, speed=0, progress=True)
    client.seek(speed=1)
    wait_until(lambda: client.past() is None, client.work)
    assert client.seek(speed=1) == 5


def test_rankings_and_groups_follow_a_seek(setting):
    daemon, relay, client, hero = setting
    rival = daemon.spawn(Health=6)
    tick(daemon, hero, Health=5)
    tick(daemon, hero, Health=7)
    client.subscribe("Health", order=[["Health", "desc"]], limit=2, speed=0)
    for at, order in (6, [rival, hero]), (2, [hero]), (None, [hero, rival]):
        client.seek(at=at)
        assert client.order() == order
    client.subscribe("Health", aggregate={"by": ["Health"], "values": {"n": ["count"]}})
    client.seek(at=2, speed=0)
    assert client.groups() == [{"key": [2], "values": {"n": 1}}]


def test_a_history_takes_a_name_and_a_range(setting):
    daemon, relay, client, hero = setting
    changes = client.history("hero", None, since=2, until=4, page_size=2)
    assert [change["components"]["Health"] for change in changes] == [2, 3, 4]
    with pytest.raises(Failure, match="by its id"):
        client.history("nobody", None)
    with pytest.raises(Failure, match='page_size, not "limit"'):
        client.history(hero, None, limit=1)


def test_a_history_tells_its_gaps(tmp_path):
    with with_a_gap(tmp_path) as (daemon, hero), Puppet(tmp_path) as client:
        client.connect(daemon.address)
        history = client.do("history", hero, None, {"page_size": 1})
    assert history["gaps"] == [{"since": 2, "until": 2}]
    assert history["changes"][1]["components"] == {"Health": 3, "Position": None}


def test_a_page_may_begin_where_the_entity_goes_out_of_sight(tmp_path):
    with with_a_hider(tmp_path) as (daemon, token, hider), Puppet(tmp_path) as client:
        client.connect(daemon.address, token=token)
        changes = client.history(hider, None, page_size=1)
    assert [change["components"]["Health"] for change in changes] == [1, None, 3]
