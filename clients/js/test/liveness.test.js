// A link is dead when nothing arrives, and only then.

import assert from "node:assert/strict";
import { once } from "node:events";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { WebSocket, WebSocketServer } from "ws";
import { connect } from "../worldd.js";
import { Watchdog } from "../worldd/watchdog.js";
import { openClient, startDaemon, startRelay, until } from "./harness.js";

const timeoutMs = 1000;

test("a_silent_link_is_dead_though_a_call_is_pending_and_frees_its_names", async (t) => {
  const relay = await startRelay(t, (await startDaemon(t)).address);
  const client = await openClient(t, relay.address, { timeoutMs });
  const spawn = () => client.call("entity.spawn", { components: { Name: "me" }, ephemeral: true });
  const first = await spawn();

  relay.mute();
  await assert.rejects(client.call("world.info"), /stopped answering/);
  await until(() => client.status === "connected");
  assert.notEqual((await spawn()).entity, first.entity);
});

test("a_row_that_takes_longer_than_the_timeout_goes_up_and_comes_down", async (t) => {
  const { address } = await startDaemon(t, { components: [{ name: "Text", type: "string" }] });
  const relay = await startRelay(t, address, { bytesPerSecond: 100000 });
  const client = await openClient(t, relay.address, { timeoutMs });
  const Text = "x".repeat(170000);
  const { entity } = await client.call("entity.spawn", { components: { Text } });
  const stream = client.subscribe("Text");
  await until(() => stream.mirror.size > 0 || relay.attempts > 1);
  assert.deepEqual([stream.mirror.get(entity)?.Text === Text, relay.attempts], [true, 1]);
});

test("a_blocked_event_loop_ends_neither_a_link_nor_its_opening", async (t) => {
  const relay = await startRelay(t, (await startDaemon(t)).address);
  const block = () => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, timeoutMs + 100);
  const opening = openClient(t, relay.address, { timeoutMs });
  await new Promise(setImmediate);
  block();
  const client = await opening;
  const pending = client.call("server.ping");
  block();
  assert.deepEqual([await pending, relay.attempts], [{}, 1]);
});

test("a_sleep_or_a_throttled_timer_counts_as_one_interval", (t) => {
  let [nowMs, check, isDead] = [0, undefined, false];
  t.mock.method(performance, "now", () => nowMs);
  t.mock.method(globalThis, "setInterval", (callback) => (check = callback));
  const watchdog = new Watchdog(15000, () => (isDead = true));
  const afterAnHour = () => {
    nowMs += 3600000;
    check();
    return isDead;
  };
  assert.deepEqual([1, 2, 3].map(afterAnHour), [false, false, false]);
  watchdog.heard();
  assert.deepEqual([1, 2, 3, 4].map(afterAnHour), [false, false, false, true]);
});

async function startServer(t, onSocket) {
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 }).on("connection", onSocket);
  await once(server, "listening");
  t.after(() => server.close());
  return `127.0.0.1:${server.address().port}`;
}

test("an_opening_or_a_login_that_gets_no_answer_fails", async (t) => {
  const { address, child } = await startDaemon(t);
  child.kill("SIGSTOP");
  await assert.rejects(connect(address, { timeoutMs: 200 }), /no answer in 200 ms/);
  const deaf = await startServer(t, () => {});
  await assert.rejects(connect(deaf, { token: "secret", timeoutMs }), /stopped answering/);
});

test("a_daemon_without_keepalive_is_pinged_and_given_a_fixed_window", async (t) => {
  const { address } = await startDaemon(t);
  const windows = [];
  const old = await startServer(t, (client) => {
    const daemon = new WebSocket(`ws://${address}/ws`).on("error", () => {});
    const opened = once(daemon, "open");
    client.on("message", async (bytes) => {
      const { method, params } = JSON.parse(bytes);
      if (method === "stream.subscribe") windows.push(params.window);
      await opened;
      daemon.send(String(bytes).replace("server.keepalive", "server.unknown"));
    });
    daemon.on("message", (bytes) => client.send(String(bytes)));
  });
  const client = await openClient(t, old, { timeoutMs });
  await client.subscribe("Position").ready;
  await client.subscribe("Position", { window: 9 }).ready;
  await sleep(1.5 * timeoutMs);
  assert.deepEqual([client.status, windows], ["connected", [4, 9]]);
});

test("the_default_window_grows_to_span_a_long_round_trip", async (t) => {
  const { address, control } = await startDaemon(t);
  const relay = await startRelay(t, address, { delayMs: 100 });
  const { entity } = await control.call("entity.spawn", { components: { Position: {} } });
  await control.call("world.configure", { rate: 60 });
  const move = () => control.call("entity.set", { entity, components: { Position: { x: 1 } } });
  const client = await openClient(t, relay.address);
  // A round trip is twelve ticks, so with a fixed window of four every fourth frame is merged.
  let unmerged = 0;
  client.subscribe("Position", { frame: ({ skipped }) => (unmerged = skipped ? 0 : unmerged + 1) });
  await until(async () => (await move()) && unmerged >= 30);
});
