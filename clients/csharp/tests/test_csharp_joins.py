"""Joining as a player, moving between worlds, and inputs."""

import pytest
from harness import wait_until
from lobby import SECRET
from puppet import Failure

pytestmark = pytest.mark.lobby


@pytest.fixture
def client(relay, client):
    client.connect(relay.address, leaves_it_to_a_join=True)
    return client


def go_offline(relay, client):
    relay.cut()
    wait_until(lambda: client.statuses[-1][0] == "Reconnecting", client.work)


def test_a_connect_with_a_join_outlasts_an_unavailable_world_but_not_its_timeout(relay, client):
    relay.spoils_only, relay.replies_to_spoil = b'"result":{"role"', 2
    client.connect(relay.address, guest=SECRET)
    assert (relay.replies_to_spoil, client.procedure("pay", {})) == (0, "main")
    relay.replies_to_spoil = 1000
    with pytest.raises(Failure, match="no writer"):
        client.connect(relay.address, guest=SECRET, timeout=1)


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
