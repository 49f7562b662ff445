import pytest
from harness import wait_until
from pasts import five_ticks, tick, with_a_hider
from puppet import Failure


@pytest.fixture
def hero(daemon, relay, client):
    client.connect(relay.address)
    return five_ticks(daemon)


def test_an_option_that_a_seek_or_a_history_lacks_is_named(client, hero):
    client.subscribe("Health")
    with pytest.raises(Failure, match='at and speed, not "tick"'):
        client.seek(tick=1)
    with pytest.raises(Failure, match='page_size, not "limit"'):
        client.history(hero, None, limit=1)


def test_a_seek_outlasts_a_lost_reply_and_a_lost_frame(daemon, relay, client, hero):
    daemon.call("batch.spawn", count=2000, components={"Health": 1})
    daemon.call("world.step")
    client.subscribe("Health", at=1, speed=0, window=None)
    relay.replies_to_lose = 1
    assert client.seek(at=2) == 2
    relay.cut(after_bytes=2000)
    client.start("seek", {"at": None})
    wait_until(lambda: relay.is_cut, client.work)
    relay.restore()
    assert (client.outcomes(1), len(client.mirror()), client.past()) == ([{}], 2001, None)


def test_a_seek_that_waits_for_the_connection_fails_when_the_stream_ends(relay, client, hero):
    client.subscribe("Health")
    relay.cut()
    client.start("seek", {"at": 1})
    wait_until(lambda: client.statuses, client.work)
    client.unsubscribe()
    assert client.outcomes(1) == ["UnknownStream"]


def test_with_progress_a_stream_tells_that_it_has_gone_live(client, hero):
    client.subscribe("Name", at=3, speed=0, progress=True)
    client.seek(speed=1)
    wait_until(lambda: client.past() is None, client.work)
    assert client.seek(speed=1) == 5


def test_rankings_and_groups_follow_a_seek(daemon, client, hero):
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


def test_a_page_may_begin_where_the_entity_goes_out_of_sight(client, tmp_path):
    with with_a_hider(tmp_path) as (daemon, token, hider):
        client.connect(daemon.address, token=token)
        changes = client.history(hider, None, page_size=1)
    assert [change["components"]["Health"] for change in changes] == [1, None, 3]
