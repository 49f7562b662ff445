"""Token functions, and which ends of a connection are final."""

import asyncio
import signal

import pytest
from harness import Backend, Daemon, wait_until
from relay import Relay

import worldd.aio
from worldd import errors


@pytest.fixture
def daemon(tmp_path):
    tokens = [{"token": "secret", "role": "admin"}]
    with Daemon(tmp_path, tokens, flags=["--data", str(tmp_path / "data")]) as daemon:
        daemon.open_shop()
        yield daemon


@pytest.fixture
def backend(daemon):
    return Backend(daemon)


class Statuses(list):
    def __call__(self, status, error):
        self.append((status, error.kind, error.reason) if error else status)


def run_until(world, condition):
    wait_until(condition, lambda: world.run(0.01))


def test_a_purchase_whose_reply_a_crash_took_happens_once(connect, daemon, backend):
    def crash(status, error):
        if status == "reconnecting":
            daemon.stop()
            daemon.start()

    with Relay(daemon.port) as relay:
        world = connect(relay.address, token=backend, status=crash)
        stream = world.subscribe("Gold")
        relay.replies_to_lose = 1
        assert world.procedure("pay", once=True) == 9
        assert world.procedure("pay", once=True) == 8
        daemon.call("world.step")
        run_until(world, lambda: list(stream.mirror.values()) == [{"Gold": 8}])
    assert backend.asked == 2


def test_a_token_that_still_works_is_used_again(connect, relay, backend):
    world = connect(relay.address, token=backend)
    world.call("server.ping")
    relay.replies_to_lose = 1
    assert world.procedure("pay", once=True) == 9
    assert (backend.asked, relay.connections) == (1, 2)


def test_a_stop_is_told_with_its_reason_and_a_backend_that_is_down_is_asked_again(
    connect, daemon, backend
):
    statuses = Statuses()
    world = connect(daemon.address, token=backend, status=statuses)
    daemon.process.send_signal(signal.SIGTERM)
    daemon.process.wait()
    daemon.stop()
    daemon.start()
    backend.plan = [OSError("down"), None]
    run_until(world, lambda: len(statuses) == 2)
    assert statuses == [("reconnecting", "Unavailable", "stopping"), "connected"]
    assert (backend.asked, world.error) == (4, None)


def test_a_renewal_that_fails_leaves_the_connection_alone(connect, relay, backend):
    backend.plan = [backend.issue(ttl=600), OSError("down"), "unknown"]
    world = connect(relay.address, token=backend)
    world.call("server.ping")
    assert world._session.credentials.deadline > world._session._alarm + 300
    world._session.credentials.want_now()
    wait_until(lambda: world.call("auth.info")["ttl"] > 600)
    assert (backend.asked, relay.connections) == (4, 1)


def test_an_expired_token_is_replaced_by_a_function_and_final_without(connect, daemon, backend):
    statuses = Statuses()
    token = backend.issue(ttl=1)
    backend.plan = [token]
    asleep = connect(daemon.address, token=backend, status=statuses)
    fixed = connect(daemon.address, token=token)
    wait_until(lambda: daemon.call("server.info")["connections"] == 1)  # Neither client runs.
    with pytest.raises(errors.Unauthorized, match="expired"):
        fixed.run(30)
    run_until(asleep, lambda: len(statuses) == 2)
    assert statuses == [("reconnecting", "Unauthorized", "expired"), "connected"]


@pytest.mark.parametrize("answer, kind", [
    ("unknown", errors.Unauthorized), (errors.UnknownWorld("it is over"), errors.UnknownWorld),
])
def test_a_refused_fresh_token_or_the_backend_s_word_closes(connect, daemon, backend, answer, kind):
    statuses = Statuses()
    world = connect(daemon.address, token=backend, status=statuses)
    daemon.stop()
    daemon.start()
    backend.plan = [answer]
    with pytest.raises(kind):
        world.run(30)
    assert (type(world.error), backend.asked) == (kind, 2)
    assert statuses[1:] == [("closed", kind.__name__, None)]


def test_the_first_failure_of_a_token_function_is_raised(connect, daemon, backend):
    backend.plan = [OSError("down"), None, "", "unknown"]
    for cause in "OSError.*down", "must be a string, not NoneType", "must not be empty":
        with pytest.raises(errors.Disconnected, match=f"the token function failed.*{cause}"):
            connect(daemon.address, token=backend)
    with pytest.raises(errors.Unauthorized):
        connect(daemon.address, token=backend)
    with pytest.raises(TypeError, match="string or a function, not int"):
        connect(daemon.address, token=7)


def test_a_kick_is_heard_though_writes_fail_first(daemon, backend):
    async def main():
        async with await worldd.aio.connect(daemon.address, token=backend) as world:
            await world.call("server.ping")
            calls = asyncio.gather(*(world.call("auth.info") for _ in range(3)), return_exceptions=True)
            daemon.call("auth.revoke", entity="ann")
            wait_until(lambda: daemon.call("server.info")["connections"] == 1)
            return [error.reason for error in await calls]

    assert (asyncio.run(main()), backend.asked) == (["revoked"] * 3, 1)


def test_an_async_token_function_that_hangs_is_asked_again(daemon, backend):
    async def token():
        issued = backend()
        await asyncio.sleep(3600 if backend.asked == 2 else 0)
        return issued

    async def main():
        async with await worldd.aio.connect(daemon.address, token=token, timeout=1) as world:
            daemon.stop()
            daemon.start()
            return await world.procedure("pay", once=True)

    assert (asyncio.run(main()), backend.asked) == (9, 3)
    with pytest.raises(TypeError, match="worldd.aio takes an async one"):
        worldd.connect(daemon.address, token=token)
