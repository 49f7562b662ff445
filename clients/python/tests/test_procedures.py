"""Procedures, and the retries of calls that have `once`."""

import asyncio
import json
import math
import time

import pytest
from harness import wait_until

import worldd.aio
from worldd import errors
from worldd._calls import Calls


def test_a_procedure_s_arguments_are_apart_from_its_options(world, daemon):
    daemon.call("world.create", world="arena")
    daemon.open_shop("arena")
    assert world.procedure("pay", {"once": 3}, once=True, from_="ann", world="arena") == 7
    assert world.procedure("rest", world="arena") is None
    assert world.call("procedure.call", name="pay", from_="ann", world="arena") == {"value": 6}


def test_each_failure_of_a_procedure_has_its_class(world, daemon):
    daemon.open_shop()
    with pytest.raises(errors.Refused, match="^not enough gold$") as caught:
        world.procedure("pay", {"once": 11}, from_="ann")
    assert caught.value.detail == {"has": 10}
    with pytest.raises(errors.ScriptFailed, match="oops"):
        world.procedure("crash")
    with pytest.raises(errors.UnknownProcedure):
        world.procedure("steal")


def test_bad_arguments_and_options_are_named(world, connect, daemon):
    with pytest.raises(TypeError, match="args are a mapping by name, not list"):
        world.procedure("pay", [1])
    with pytest.raises(TypeError, match="once must be True or a string, not int"):
        world.call("entity.spawn", once=1)
    for seconds in 0, 3600, math.nan:
        with pytest.raises(ValueError, match="retry_timeout"):
            connect(daemon.address, retry_timeout=seconds)


def test_a_key_of_one_s_own_holds_across_clients(connect, daemon):
    daemon.open_shop()
    for _ in range(2):
        assert connect(daemon.address).procedure("pay", once="order 7", from_="ann") == 9


def test_unavailable_is_retried_only_with_once(connect, daemon, relay):
    daemon.open_shop()
    world = connect(relay.address)
    relay.replies_to_spoil = 3
    with pytest.raises(errors.Unavailable):
        world.procedure("pay", from_="ann")
    assert world.procedure("pay", once=True, from_="ann") == 8
    assert relay.sent.count(b"procedure.call") == 4


def test_retries_end_with_their_cause(connect, relay):
    world = connect(relay.address, retry_timeout=0.2)
    relay.replies_to_spoil = 1000
    with pytest.raises(errors.Disconnected, match="unavailable: no writer.*may or may not"):
        world.call("entity.spawn", once=True)
    relay.cut(after_bytes=1)
    with pytest.raises(errors.Disconnected, match="cannot reach.*may or may not"):
        world.call("entity.spawn", once=True)


def test_a_request_that_is_too_large_is_not_retried(world):
    with pytest.raises(errors.LimitExceeded, match="a message is at most"):
        world.call("entity.spawn", components={"Name": "x" * (17 << 20)}, once=True)


def test_retried_calls_keep_their_order_and_a_cancelled_one_is_dropped(daemon, relay):
    async def main():
        async with await worldd.aio.connect(relay.address) as world:
            relay.mute()
            tasks = [
                asyncio.create_task(world.procedure("pay", once=True, from_="ann"))
                for _ in range(4)
            ]
            await asyncio.sleep(0)
            wait_until(lambda: relay.sent.count(b"procedure.call") == 4)
            tasks.pop(1).cancel()
            await asyncio.sleep(0)
            relay.cut()
            relay.restore()
            return await asyncio.gather(*tasks)

    daemon.open_shop()
    assert asyncio.run(main()) == [9, 8, 7]


class TestCalls:
    """The queue alone, on clocks that the test sets."""

    @pytest.fixture(autouse=True)
    def calls_that_are_up(self, monkeypatch):
        self.now = 100
        monkeypatch.setattr(time, "monotonic", lambda: self.now)
        self.output = bytearray()
        self.outcomes = []
        self.calls = Calls(self.output, "main", timeout=10, retry_timeout=60)
        self.calls.came_up(lambda: None)

    def add(self, once):
        self.calls.add("entity.spawn", {"once": once}, lambda _, error: self.outcomes.append(error))

    def sent(self):
        ids = [json.loads(line)["id"] for line in self.output.splitlines()]
        self.output.clear()
        return ids

    def advance(self):
        self.now = self.calls.deadline
        self.calls.check(self.now)

    def test_after_unavailable_only_the_first_is_tried_and_plain_calls_pass(self):
        self.add(True)
        self.add(True)
        for id in self.sent():
            self.calls.answer({"id": id, "error": {"data": {"kind": "Unavailable"}}})
        self.add(True)
        self.add(False)
        assert self.sent() == [4]
        self.advance()
        assert self.sent() == [1]
        self.calls.answer({"id": 1, "result": {}})
        assert self.sent() == [2, 3]

    def test_a_call_with_once_waits_longer_than_one_without(self):
        self.calls.lost(errors.Disconnected("lost"))
        self.add(True)
        self.add(False)
        self.advance()
        assert (self.now, len(self.outcomes)) == (110, 1)
        self.advance()
        assert (self.now, len(self.outcomes)) == (160, 2)

    def test_a_call_is_not_repeated_after_a_sleep_in_which_its_key_may_have_gone(self, monkeypatch):
        self.add(True)
        assert self.sent() == [1]
        self.calls.lost(errors.Disconnected("lost"))
        later = time.time() + 3600
        monkeypatch.setattr(time, "time", lambda: later)
        self.calls.came_up(lambda: None)
        assert (self.sent(), self.outcomes[0].kind) == ([], "Disconnected")

    def test_closing_for_good_leaves_a_retried_call_in_doubt(self):
        self.add(True)
        self.calls.close(errors.Unauthorized("revoked"))
        assert isinstance(self.outcomes[0], errors.Disconnected)
        assert "(revoked); the call may or may not" in str(self.outcomes[0])
