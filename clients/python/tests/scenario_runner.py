"""Runs the shared scenarios of tests/scenarios on any client, through an adapter.

An adapter has `connect`, `call`, `procedure`, `subscribe`, `move`, `seek`, `history`, `unsubscribe`
and `close`, which raise an error with `kind`, `path` and `detail`; `work`, which lets the client
run for a moment; `mirror()`; `past()`; `events`, a list of [callback, entity, data]; `end_error`;
and `close_error`. The token that `connect` takes may be a function. `subscribe`, `seek` and
`history` take their options as keywords.
`order()` is a list of ids, and `groups()` a list of {"key": […], "values": {…}}.
"""

import json
import time
from contextlib import closing

import pytest
from harness import ROOT, Daemon, wait_until
from relay import Relay

SHARED = json.loads((ROOT / "tests/scenarios/scenarios.json").read_text())
CALLBACKS = ("added", "changed", "removed")

each_scenario = pytest.mark.parametrize(
    "scenario", SHARED["scenarios"], ids=lambda scenario: scenario["name"]
)


def run_scenario(scenario, client, folder):
    with (
        Daemon(folder, scenario.get("tokens"), SHARED["components"]) as daemon,
        Relay(daemon.port) as relay,
        closing(client),
    ):
        runner = Runner(daemon, relay, client)
        for step in scenario["steps"]:
            print(step)  # Shown when the scenario fails.
            runner.run(step)
        assert not relay.replies_to_lose


class Runner:
    def __init__(self, daemon, relay, client):
        self.daemon = daemon
        self.relay = relay
        self.client = client
        self.labels = {}
        self.expiries = []  # Of each token that the token function gave.

    def run(self, step):
        action = getattr(self, "do_" + step["do"])
        if "error" not in step:
            action(step)
            return
        with pytest.raises(Exception) as caught:
            action(step)
        for key, value in step["error"].items():
            assert getattr(caught.value, key, None) == value, repr(caught.value)

    def do_call(self, step):
        result = self.daemon.call(step["method"], **step.get("params", {}))
        if "as" in step:
            self.labels[step["as"]] = result["entity"]

    def do_connect(self, step):
        options = {key: step[key] for key in ("world", "token") if key in step}
        if "player" in step:
            options["token"] = lambda: self.issue(step["player"])
        self.client.connect(self.relay.address, **options)

    def issue(self, rights):
        token = self.daemon.call("auth.issue", **rights)["token"]
        self.expiries.append(time.monotonic() + rights.get("ttl", 24 * 60 * 60))
        return token

    def do_client_call(self, step):
        once = {"once": True} if step.get("once") else {}
        result = self.client.call(step["method"], **step.get("params", {}), **once)
        for key, value in step.get("result", {}).items():
            assert result[key] == value

    def do_procedure(self, step):
        value = self.client.procedure(step["name"], step.get("args", {}), once="once" in step)
        assert value == step.get("value", value)

    def do_subscribe(self, step):
        self.client.subscribe(step["query"], **step.get("options", {}))

    def do_move(self, step):
        self.client.move(step["within"])

    def do_seek(self, step):
        self.client.seek(**{key: step[key] for key in ("at", "speed") if key in step})

    def do_history(self, step):
        changes = self.client.history(
            self.labels[step["entity"]], step["components"],
            since=step.get("since"), page_size=step.get("page"),
        )
        assert all(change.pop("time").endswith("Z") for change in changes)
        assert changes == step.get("changes", changes)

    def do_unsubscribe(self, step):
        self.client.unsubscribe()

    def do_cut(self, step):
        self.relay.cut(step.get("after_bytes", 0))

    def do_lose_reply(self, step):
        self.relay.replies_to_lose += 1

    def do_restore(self, step):
        wait_until(lambda: self.relay.is_cut, self.client.work)
        self.relay.restore()

    def do_expect(self, step):
        wanted = {name: step.get(name, []) for name in CALLBACKS}
        total = sum(each if isinstance(each, int) else len(each) for each in wanted.values())
        wait_until(lambda: len(self.client.events) >= total, self.client.work)
        wait_until(lambda: self.has_order_and_groups(step), self.client.work)
        self.client.call("server.ping")
        assert self.has_order_and_groups(step)
        events = self.client.events.copy()
        self.client.events.clear()
        for name, labels in wanted.items():
            entities = sorted(entity for callback, entity, _ in events if callback == name)
            if isinstance(labels, int):
                assert len(entities) == len(set(entities)) == labels, name
            else:
                assert entities == sorted(self.labels[label] for label in labels), name
        mirror = self.client.mirror()
        assert all(data == mirror.get(entity) for _, entity, data in events)
        if "mirror" in step:
            assert mirror == {self.labels[label]: data for label, data in step["mirror"].items()}
        if "past" in step:
            assert (self.client.past() is not None) == step["past"]
        if "same_as" in step:
            assert mirror == self.daemon.rows(step["same_as"])

    def has_order_and_groups(self, step):
        if "order" in step and self.client.order() != [self.labels[each] for each in step["order"]]:
            return False
        if "groups" not in step:
            return True
        groups = self.client.groups()
        return len(groups) == len(step["groups"]) and all(each in groups for each in step["groups"])

    def do_expect_end(self, step):
        wait_until(lambda: self.client.end_error, self.client.work)
        raise self.client.end_error

    def do_expect_renewal(self, step):
        wait_until(lambda: time.monotonic() > self.expiries[0], self.client.work)
        self.client.call("auth.info")
        assert (len(self.expiries) > 1, self.relay.connections) == (True, 1)

    def do_expect_closed(self, step):
        wait_until(lambda: self.client.close_error, self.client.work)
        assert len(self.expiries) <= 1
        raise self.client.close_error
