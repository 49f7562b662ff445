"""Joining as a player, moving between worlds, and inputs."""

import pytest
from engine import Godot, cases_in
from harness import wait_until
from lobby import SECRET
from puppet import Failure

pytestmark = pytest.mark.lobby


@pytest.fixture
def client(relay, client):
    client.connect(relay.address)
    return client


@pytest.mark.parametrize("case", cases_in("join_cases.gd"))
def test_case(case, daemon, tmp_path):
    godot = Godot(tmp_path, "--script", "tests/join_cases.gd", CASE=case, ADDRESS=daemon.address)
    assert "finished" in godot.finish()


def test_a_client_joins_again_and_its_streams_resume(daemon, relay, issuer, client):
    answers = [issuer.sign("ann"), None, issuer.sign("ann"), issuer.sign("ann")]
    entity = client.join(world="match", jwt=lambda: answers.pop(0))
    client.subscribe("Name, Paid")
    relay.replies_to_lose = 1
    assert client.procedure("pay", {}, once=True) == "match"
    daemon.call("world.step", world="match")
    wait_until(lambda: client.mirror() == {entity: {"Name": "user:ann", "Paid": 1}})
    assert [event[0] for event in client.events] == ["added", "changed"]
    assert (daemon.player(client.join(world="main"))["Name"], answers) == ("user:ann", [])
    assert client.end_error.reason == "joined"


def test_a_refused_move_goes_back_and_a_kick_is_final(daemon, relay, client):
    entity = client.join(guest=SECRET, data="brief")
    wait_until(lambda: client.statuses == [["Unauthorized", "expired"], "connected"], client.work)
    relay.replies_to_lose = 1
    with pytest.raises(Failure, match="not you"):
        client.join(world="match", data="rude")
    assert (client.procedure("pay", {}), client.do("entity")) == ("main", entity)
    daemon.call("auth.revoke", entity=entity)
    wait_until(lambda: client.close_error, client.work)
    assert client.close_error.reason == "revoked"


def test_inputs_are_numbered_for_life_and_dropped_while_offline(daemon, relay, client):
    def apply_inputs(seq):
        client.call("world.clock")  # The inputs before it have arrived.
        daemon.call("world.step", count=2)
        wait_until(lambda: client.do("input") == seq)
        return client.mirror()[entity]

    entity = client.join(guest=SECRET)
    client.subscribe("Steps, Seen", inputs=True)
    assert client.do("input") == 0
    daemon.call("world.step", count=3)
    assert client.do("send_input", {"steps": 1}, 1) == 1
    assert client.do("send_input", {"steps": 2}, 1.5) == 2
    assert apply_inputs(2) == {"Steps": 3, "Seen": 1.5}
    relay.cut()
    wait_until(lambda: client.statuses, client.work)
    assert client.do("send_input", {"steps": 100}, None) == 3
    relay.restore()
    wait_until(lambda: "connected" in client.statuses, client.work)
    assert client.do("send_input", {"steps": 4}, None) == 4
    assert apply_inputs(4)["Steps"] == 7
