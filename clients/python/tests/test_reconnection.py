import json
import time

import pytest
from harness import Daemon, wait_until

from worldd import errors
from worldd._listeners import Listeners
from worldd._session import Session
from worldd._subscription import Subscription

REFUSAL = {"error": {"data": {"kind": "MethodNotFound"}}}


def test_a_silent_daemon_is_noticed_and_the_stream_resumed(connect, daemon, relay):
    entity = daemon.spawn(Health=1)
    world = connect(relay.address, timeout=1)
    stream = world.subscribe("Health")
    relay.mute()
    daemon.call("entity.set", entity=entity, components={"Health": 2})
    daemon.call("world.step")
    frame = stream.wait(30)
    assert (frame.changed, frame.reset) == ([entity], False)
    assert stream.mirror[entity] == {"Health": 2}


def test_a_stream_resumes_once_its_world_is_available_again(connect, daemon, relay):
    stream = connect(relay.address).subscribe("Health")
    relay.reconnect_to_an_unavailable_world()
    entity = daemon.spawn(Health=1)
    daemon.call("world.step")
    assert (stream.wait(30).added, relay.replies_to_spoil) == ([entity], 0)


def test_a_call_under_way_fails_and_is_not_repeated(connect, daemon, relay):
    world = connect(relay.address)
    relay.cut(after_bytes=1)
    with pytest.raises(errors.Disconnected, match="may or may not have happened"):
        world.call("entity.spawn")
    assert not world.connected
    relay.restore()
    assert world.call("world.info")["entities"] == 1


def test_a_call_that_waited_in_vain_is_never_sent(connect, daemon, relay):
    world = connect(relay.address, timeout=1)
    relay.cut()
    wait_until(lambda: not world.connected, lambda: world.run(0.01))
    with pytest.raises(errors.Disconnected, match="cannot reach"):
        world.call("entity.spawn")
    relay.restore()
    wait_until(lambda: world.connected, lambda: world.run(0.01))
    assert world.call("world.info")["entities"] == 0


def test_a_restarted_daemon_brings_just_the_differences(connect, tmp_path):
    def save(**healths):
        path.write_text(json.dumps({
            "components": [{"name": "Health", "type": "i32"}],
            "entities": [{"components": {"Name": name, "Health": healths[name]}}
                         for name in healths],
        }))

    path = tmp_path / "world.json"
    save(same=1, hurt=2, gone=3)
    with Daemon(tmp_path, flags=["--load", str(path)]) as daemon:
        stream = connect(daemon.address).subscribe("Name, Health")
        ids = {data["Name"]: entity for entity, data in stream.mirror.items()}
        daemon.stop()
        save(same=1, hurt=1)
        daemon.start()
        frame = stream.wait(30)
    assert frame.reset
    assert (frame.added, frame.changed, frame.removed) == ([], [ids["hurt"]], [ids["gone"]])


def test_a_token_that_stopped_working_closes_the_client(connect, tmp_path):
    with Daemon(tmp_path, flags=["--token", "old"]) as daemon:
        world = connect(daemon.address, token="old")
        stream = world.subscribe("Name")
        daemon.stop()
        daemon.flags[-1] = "new"
        daemon.start()
        with pytest.raises(errors.Unauthorized):
            world.run()
        with pytest.raises(errors.Unauthorized):
            world.call("server.ping")
        assert stream.error.kind == "Unauthorized"


class TestTimers:
    """The session alone, on a clock that the test sets. At first its daemon has no heartbeats."""

    @pytest.fixture(autouse=True)
    def session_that_is_up(self, monkeypatch):
        self.now = 100
        monkeypatch.setattr(time, "monotonic", lambda: self.now)
        self.session = Session("127.0.0.1:1", "main", None, timeout=10)
        self.advance_and_check()
        self.come_up()

    def come_up(self, keepalive=REFUSAL):
        self.session.opened()
        return self.answer(keepalive, {"result": {}})

    def answer(self, *replies):
        """Returns the requests that it answered."""
        requests = list(map(json.loads, self.session.output.splitlines()))
        self.session.output.clear()
        for request, reply in zip(requests, replies):
            self.session.receive(json.dumps({"id": request["id"], **reply}).encode() + b"\n")
        return requests

    def advance_and_check(self):
        seconds = max(0, self.session.deadline - self.now)
        self.now = max(self.now, self.session.deadline)
        self.session.check(self.now)
        return seconds

    def test_pauses_double_up_to_a_bound_and_start_over(self):
        for longest in 0.1, 0.2, 0.4, 0.8, 1.6, 3.2, 5, 5:
            self.session.lost(ConnectionRefusedError())
            assert longest / 2 <= self.advance_and_check() <= longest
        self.come_up()
        self.session.lost(ConnectionResetError())
        assert self.advance_and_check() <= 0.1

    def test_silence_brings_a_ping_and_its_answer_keeps_the_connection(self):
        for _ in range(3):
            assert self.advance_and_check() == 5
            assert self.answer({"result": {}})[0]["method"] == "server.ping"
        self.advance_and_check()
        with pytest.raises(errors.Disconnected, match="no answer for 10 s"):
            self.advance_and_check()

    def test_with_heartbeats_any_byte_is_life_and_a_pending_step_is_not(self):
        self.session.lost(ConnectionResetError())
        self.advance_and_check()
        assert self.come_up({"result": {"key": "k"}})[0]["params"] == {"interval": 10 / 3}
        self.session.call("world.step", {"count": 1000}, lambda result, error: None)
        self.now += 9
        self.session.receive(b"{")
        assert self.session.deadline == self.now + 10
        with pytest.raises(errors.Disconnected, match="no answer for 10 s"):
            self.advance_and_check()

    def test_a_key_is_kept_through_attempts_that_fail(self):
        for reply in {"result": {"key": "k"}}, None, REFUSAL:
            self.session.lost(ConnectionResetError())
            self.advance_and_check()
            self.session.opened()
            requests = self.answer(*([reply] if reply else []))
        assert requests[0]["params"]["replaces"] == "k"

    def test_the_default_window_is_one_that_the_daemon_knows(self):
        Subscription(self.session, "Health", Listeners(*[None] * 9), {})
        assert self.answer()[-1]["params"]["window"] == 8
        self.session.liveness.answered({"key": "k"})
        Subscription(self.session, "Health", Listeners(*[None] * 9), {})
        assert self.answer()[-1]["params"]["window"] == "auto"

    def test_a_long_step_is_not_taken_for_death(self):
        self.session.call("world.step", {"count": 1000}, lambda result, error: None)
        self.advance_and_check()
        assert self.session.deadline - self.now == 110
