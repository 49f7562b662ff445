from harness import FLOOD, Daemon, wait_until
from puppet import Puppet
from relay import Relay


def test_each_event_comes_once_across_a_cut_in_the_middle_of_a_frame(tmp_path):
    with Daemon(tmp_path) as daemon, Relay(daemon.port) as relay, Puppet(tmp_path) as client:
        client.connect(relay.address)
        client.subscribe(None, events=["hit"])
        daemon.emit("hit", [[0]])
        wait_until(lambda: client.events, client.work)
        relay.cut(after_bytes=100_000)
        daemon.emit("hit", [[number, "x" * 2000] for number in range(1, 100)])
        wait_until(lambda: relay.is_cut, client.work)
        daemon.emit("hit", [[100]])
        relay.restore()
        wait_until(lambda: client.events[-1][1] == [100], client.work)
        assert [data[0] for _, data, _ in client.events] == list(range(101))


def test_events_that_overflowed_the_backlog_are_counted(tmp_path):
    with Daemon(tmp_path) as daemon, Relay(daemon.port) as relay, Puppet(tmp_path) as client:
        client.connect(relay.address)
        client.subscribe(None, events=["hit"])
        relay.cut()
        daemon.emit("hit", range(FLOOD))
        relay.restore()
        wait_until(lambda: client.events, client.work)
        (signal, lost), *heard = client.events
        assert signal == "events_lost"
        assert [data for _, data, _ in heard] == list(range(lost, FLOOD))


def test_a_player_s_event_names_its_entity_and_a_revoked_token_ends_its_stream(tmp_path):
    tokens = [{"token": "secret", "role": "admin"}]
    with Daemon(tmp_path, tokens) as daemon, Puppet(tmp_path) as client:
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
