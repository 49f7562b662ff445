"""Retries with `once`, token functions, and which ends of a connection are final."""

import signal

import pytest
from harness import wait_until
from puppet import Failure

pytestmark = pytest.mark.shop
PAY = ["procedure.call", {"name": "pay", "once": True}]


def test_purchases_whose_replies_a_crash_took_happen_once_and_in_order(daemon, relay, backend, client):
    client.connect(relay.address, token=backend)
    client.call("server.ping")
    relay.cut(after_bytes=1)
    client.do("start_calls", [PAY, ["auth.info", {}], PAY])
    assert client.outcomes(1) == ["Disconnected"]
    daemon.stop()
    daemon.start()
    client.do("start_calls", [PAY])
    relay.restore()
    assert client.outcomes(4)[1:] == [{"value": 9}, {"value": 8}, {"value": 7}]
    assert backend.asked == 2


def test_a_token_that_still_works_is_used_again(relay, backend, client):
    client.connect(relay.address, token=backend)
    client.call("server.ping")
    relay.replies_to_lose = 1
    assert client.procedure("pay", {}, once="order 7") == 9
    assert (backend.asked, relay.connections) == (1, 2)


def test_unavailable_is_retried_in_order_and_only_with_once(relay, backend, client):
    client.connect(relay.address, token=backend.issue())
    relay.replies_to_spoil = 4
    client.do("start_calls", [PAY, PAY, ["procedure.call", {"name": "pay", "once": False}]])
    assert client.outcomes(3) == ["Unavailable", {"value": 9}, {"value": 8}]
    assert relay.sent.count(b"procedure.call") == 6


def test_retries_end_with_their_cause(relay, client):
    client.connect(relay.address, token="secret", retry_timeout=0.2)
    relay.replies_to_spoil = 1000
    with pytest.raises(Failure, match="unavailable: no writer.*may or may not") as caught:
        client.call("entity.spawn", once=True)
    assert caught.value.kind == "Disconnected"
    relay.cut(after_bytes=1)
    with pytest.raises(Failure, match="cannot reach.*may or may not"):
        client.call("entity.spawn", once=True)


def test_a_stop_is_told_with_its_reason(daemon, backend, client):
    client.connect(daemon.address, token=backend)
    client.call("server.ping")
    daemon.process.send_signal(signal.SIGTERM)
    daemon.process.wait()
    daemon.stop()
    daemon.start()
    wait_until(lambda: "connected" in client.statuses, client.work)
    assert client.statuses == [["Unavailable", "stopping"], "connected"]


def test_a_renewal_that_fails_leaves_the_connection_alone(relay, backend, client):
    backend.plan = [backend.issue(ttl=600), None, "unknown"]
    client.connect(relay.address, token=backend)
    client.call("server.ping")
    client.do("renew_now")
    wait_until(lambda: client.call("auth.info")["ttl"] > 600)
    assert (backend.asked, relay.connections) == (4, 1)


def test_an_expired_token_is_replaced_by_a_function(daemon, backend, client):
    backend.plan = [backend.issue(ttl=1)]
    client.connect(daemon.address, token=backend)  # It is not answered again until `work`.
    wait_until(lambda: daemon.call("server.info")["connections"] == 1)
    wait_until(lambda: "connected" in client.statuses, client.work)
    assert client.statuses == [["Unauthorized", "expired"], "connected"]


def test_a_fixed_token_s_expiry_is_final(daemon, backend, client):
    client.connect(daemon.address, token=backend.issue(ttl=1))
    wait_until(lambda: client.close_error, client.work)
    assert (client.close_error.reason, client.statuses) == ("expired", [])


@pytest.mark.parametrize("answer, kind", [
    ("unknown", "Unauthorized"), ({"kind": "UnknownWorld"}, "UnknownWorld"),
])
def test_a_refused_fresh_token_or_the_backend_s_word_closes(daemon, backend, client, answer, kind):
    client.connect(daemon.address, token=backend)
    daemon.stop()
    daemon.start()
    backend.plan = [answer]
    wait_until(lambda: client.close_error, client.work)
    assert (client.close_error.kind, backend.asked) == (kind, 2)


def test_a_kick_is_heard_though_writes_fail_first(daemon, backend, client, tmp_path):
    client.connect(daemon.address, token=backend)
    client.do("call_in_a_burst_after", str(tmp_path / "kicked"))
    daemon.call("auth.revoke", entity="ann")
    wait_until(lambda: daemon.call("server.info")["connections"] == 1)
    (tmp_path / "kicked").touch()
    assert client.outcomes(3) == ["Unauthorized"] * 3
    assert (client.close_error.reason, backend.asked) == ("revoked", 1)


def test_an_alter_while_away_changes_only_the_rows_that_differ(daemon, relay, client):
    daemon.call("component.define", name="Stats", fields={"hp": "u8", "old": "bool"})
    hero = daemon.spawn(Gold=1, Stats={"hp": 5})
    client.connect(relay.address, token="secret")
    client.subscribe("Gold, ?Stats", adapt=True)
    client.events.clear()
    relay.cut()
    daemon.call("component.alter", name="Stats", remove=["old"], change={"hp": "i64"})
    relay.restore()
    wait_until(lambda: client.events, client.work)
    assert client.events == [["changed", hero, {"Gold": 1, "Stats": {"hp": "5"}}]]


def test_a_player_s_event_names_its_entity_and_a_revoked_token_ends_its_stream(daemon, client):
    avatar = daemon.spawn()
    token = daemon.call("auth.issue", entity=avatar, emit=["chat"], listen=["chat"])["token"]
    client.connect(daemon.address, token=token)
    client.subscribe(None, events=["chat"])
    client.call("event.emit", name="chat", data="hello")
    daemon.call("world.step")
    wait_until(lambda: client.events, client.work)
    assert client.events == [["event", "hello", avatar]]
    daemon.call("auth.revoke", token=token)
    wait_until(lambda: client.end_error, client.work)
    assert client.end_error.kind == client.close_error.kind == "Unauthorized"
