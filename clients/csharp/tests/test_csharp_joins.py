"""Joining as a player, moving between worlds, and inputs."""

import pytest
from harness import wait_until
from lobby import SECRET, Issuer, Lobby
from puppet import Failure

PAY = "pay", {}, {"once": True}


@pytest.fixture(scope="module")
def issuer(tmp_path_factory):
    return Issuer(tmp_path_factory.mktemp("keys"))


@pytest.fixture
def daemon(tmp_path, issuer):
    with Lobby(tmp_path, issuer) as daemon:
        yield daemon


@pytest.fixture
def client(relay, client):
    client.connect(relay.address, leaves_it_to_a_join=True)
    return client


def go_offline(relay, client):
    relay.cut()
    wait_until(lambda: client.statuses[-1][0] == "Reconnecting", client.work)


def test_a_jwt_function_is_asked_at_each_join_and_streams_resume(daemon, relay, issuer, client):
    answers = [issuer.sign("ann"), {"throw": "no network"}, issuer.sign("ann"), issuer.sign("ann")]
    entity = client.join(world="match", jwt=lambda: answers.pop(0))
    client.subscribe("Paid")
    relay.replies_to_lose = 1
    assert client.procedure("pay", {}, once=True) == "match"
    daemon.call("world.step", world="match")
    wait_until(lambda: client.mirror() == {entity: {"Paid": 1}})
    assert daemon.player(client.join(world="main"))["Name"] == "user:ann"
    assert (answers, client.end_error.reason) == ([], "joined")
    assert client.do("warnings") == ["worldd: the JWT function failed: no network"]


def test_a_write_that_was_sent_is_not_repeated_as_another_entity(daemon, relay, client):
    first = client.join(guest=SECRET)
    relay.cut(after_bytes=1)
    client.start("procedure", *PAY)
    wait_until(lambda: relay.is_cut, client.work)
    daemon.call("entity.despawn", entity=first)
    relay.restore()
    wait_until(client.has_reconnected, client.work)
    assert (client.outcomes(), daemon.player(client.do("entity"))["Paid"]) == (["Disconnected"], 0)


def test_a_write_that_waits_does_not_follow_a_move(daemon, relay, client):
    client.join(guest=SECRET)
    go_offline(relay, client)
    client.start("procedure", *PAY)
    client.start("join", {"world": "match"})
    relay.restore()
    wait_until(lambda: len(client.outcomes()) == 2, client.work)
    failure, entity = client.outcomes()
    assert (failure, daemon.player(entity, "match")["Paid"]) == ("Disconnected", 0)


@pytest.mark.parametrize("waits_for_the_drop", [False, True])
def test_a_client_moves_on_from_a_world_that_is_dropped(client, waits_for_the_drop):
    client.join(world="match", guest=SECRET)
    client.start("procedure", "finish")
    if waits_for_the_drop:
        wait_until(lambda: client.close_error, client.work)
        assert client.close_error.reason == "dropped"
    client.join(world="main")
    assert client.procedure("pay", {}) == "main"


def test_a_refused_move_changes_nothing_an_expiry_is_outlasted_and_a_kick_is_final(daemon, client):
    entity = client.join(guest=SECRET, data="brief")
    wait_until(client.has_reconnected, client.work)
    assert client.statuses[1] == ["Reconnecting", "expired"]
    with pytest.raises(Failure, match="not you") as caught:
        client.join(world="match", data="rude")
    assert caught.value.detail == {"why": "rude"}
    assert (client.procedure("pay", {}), client.do("entity")) == ("main", entity)
    daemon.call("auth.revoke", entity=entity)
    wait_until(lambda: client.statuses[-1] == ["Closed", "revoked"], client.work)


def test_a_client_that_began_with_a_token_can_join_and_a_join_gives_up_in_time(relay, client):
    client.connect(relay.address, token="secret", retry_timeout=0.2)
    client.subscribe("Name")
    entity = client.join(world="match", guest=SECRET)
    assert (client.call("auth.info")["entity"], client.end_error.reason) == (entity, "joined")
    go_offline(relay, client)
    with pytest.raises(Failure, match="cannot connect"):
        client.join(world="main")
    relay.restore()
    wait_until(client.has_reconnected, client.work)
    assert client.procedure("pay", {}) == "match"


def test_inputs_are_numbered_for_life_and_dropped_while_offline(daemon, relay, client):
    entity = client.join(guest=SECRET)
    client.subscribe("Steps, Seen", inputs=True)
    daemon.call("world.step", count=2)
    go_offline(relay, client)
    assert client.do("send_input", {"steps": 100}) == 1
    relay.restore()
    wait_until(client.has_reconnected, client.work)
    assert (client.do("input"), client.do("send_input", {"steps": 4}, 1.5)) == (0, 2)
    wait_until(lambda: client.do("input") == 2, lambda: daemon.call("world.step"))
    assert client.mirror() == {entity: {"Steps": 4, "Seen": 1.5}}
