"""Retries with `once`, token functions, and which ends of a connection are final."""

import pytest
from harness import wait_until
from puppet import Failure

pytestmark = pytest.mark.shop


def pay(client, *keys):
    for once in keys:
        client.start("procedure", "pay", {}, {"once": once})


def test_writes_whose_replies_a_crash_took_happen_once_and_in_order(daemon, relay, backend, client):
    client.connect(relay.address, token=backend)
    relay.mute()
    pay(client, True, "order 7")
    client.start("call", "auth.info")
    relay.cut()
    assert client.outcomes(1) == ["Disconnected"]
    daemon.stop()
    daemon.start()
    pay(client, True, "order 7")
    relay.restore()
    assert (client.outcomes(5)[1:], backend.asked) == ([9, 8, 7, 8], 2)


def test_unavailable_is_retried_only_with_once_and_holds_later_writes_back(relay, backend, client):
    client.connect(relay.address, token=backend.issue())
    relay.replies_to_spoil = 1000
    pay(client, True, False)
    assert client.outcomes(1) == ["Unavailable"]
    pay(client, True)
    relay.replies_to_spoil = 0
    assert client.outcomes(3)[1:] == [9, 7]


def test_retries_end_with_their_cause(relay, client):
    client.connect(relay.address, token="secret", retry_timeout=0.3)
    relay.replies_to_spoil = 1000
    with pytest.raises(Failure, match="entity.spawn, which may have happened: 300 ms have passed"):
        client.call("entity.spawn", once=True)
    relay.cut()
    wait_until(lambda: len(client.statuses) > 1, client.work)
    with pytest.raises(Failure, match="which was never sent"):
        client.call("entity.spawn", once=True)


def test_a_stop_is_told_with_its_reason(daemon, client):
    client.connect(daemon.address, token="secret")
    daemon.process.terminate()
    daemon.process.wait()
    daemon.stop()
    daemon.start()
    wait_until(client.has_reconnected, client.work)
    assert client.statuses[1] == ["Reconnecting", "stopping"]


def test_a_renewal_that_fails_is_logged_and_tried_again(relay, backend, client):
    backend.plan = [backend.issue(ttl=2), {"throw": "busy"}]
    client.connect(relay.address, token=backend)
    wait_until(lambda: backend.asked == 3, client.work)
    assert client.do("warnings") == ["worldd: the token function failed: busy"]
    wait_until(lambda: client.call("auth.info")["ttl"] > 2)
    assert relay.connections == 1


@pytest.mark.parametrize("answer, reason", [("unknown", None), (None, "declined")])
def test_a_refused_fresh_token_or_the_backend_s_word_closes(daemon, backend, client, answer, reason):
    client.connect(daemon.address, token=backend)
    client.subscribe("Gold")
    daemon.stop()
    daemon.start()
    backend.plan = [answer]
    wait_until(lambda: client.end_error, client.work)
    assert (client.statuses[-1], client.end_error.kind, backend.asked) == (["Closed", reason], "Unauthorized", 2)


def test_the_first_connect_names_what_is_wrong_with_the_token_function(daemon, client):
    with pytest.raises(Failure, match="the token function failed: it must give a token or null"):
        client.connect(daemon.address, token=lambda: "")
