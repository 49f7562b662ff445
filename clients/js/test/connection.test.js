import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../worldd.js";
import { openClient, startDaemon, startProxy, startRelay, until } from "./harness.js";

test("connecting_to_a_daemon_that_is_gone_names_the_address", async (t) => {
  const { address, control, stop } = await startDaemon(t);
  control.close();
  await stop();
  await assert.rejects(connect(address), { kind: "Disconnected", message: new RegExp(address) });
});

test("the_world_is_added_to_just_the_methods_that_take_one", async (t) => {
  const { address, control } = await startDaemon(t);
  const client = await openClient(t, address, { world: "missing" });
  const { methods } = await control.call("rpc.discover");
  for (const { name, params } of methods) {
    if (name === "world.create" || name === "world.drop") continue; // These must name theirs.
    if (name === "auth.join") continue; // It tells nobody which worlds there are.
    const error = await client.call(name, name === "auth.revoke" ? { entity: 1 } : undefined).then(
      () => undefined,
      (cause) => cause,
    );
    if (!params.some((param) => param.name === "world")) {
      assert.notEqual(error?.path, "world", name);
    } else if (!params.some((param) => param.required && param.name !== "world")) {
      assert.equal(error?.kind, "UnknownWorld", name);
    }
  }
});

test("calls_fail_while_the_connection_is_down_and_are_not_sent_later", async (t) => {
  const { address, control } = await startDaemon(t);
  const relay = await startRelay(t, address);
  const statuses = [];
  const client = await openClient(t, relay.address, {
    onStatus: (status) => statuses.push(status),
  });

  relay.cut();
  await assert.rejects(client.call("entity.spawn"), { kind: "Disconnected" });
  await assert.rejects(client.call("entity.spawn"), { kind: "Disconnected" });
  const late = client.subscribe("Position");
  relay.restore();
  await late.ready;
  assert.equal((await control.call("world.info")).entities, 0);

  client.close();
  assert.deepEqual(statuses, ["reconnecting", "connected", "closed"]);
  await assert.rejects(client.call("server.ping"), /the connection is closed/);
  await assert.rejects(client.subscribe("Position").ready, /the connection is closed/);
});

test("retries_back_off_and_end_on_close", async (t) => {
  const { address } = await startDaemon(t);
  const relay = await startRelay(t, address);
  const client = await openClient(t, relay.address);
  relay.cut();
  const cutMs = performance.now();
  await until(() => relay.attempts >= 4);
  assert.ok(performance.now() - cutMs > 300, "three retries wait at least 50, 100 and 200 ms");

  client.close();
  const { attempts } = relay;
  relay.restore();
  await sleep(900);
  assert.deepEqual([client.status, relay.attempts], ["closed", attempts]);
});

test("a_frozen_daemon_is_noticed_and_found_again", async (t) => {
  const { address, child } = await startDaemon(t);
  const client = await openClient(t, address, { timeoutMs: 500 });
  child.kill("SIGSTOP");
  await assert.rejects(client.call("world.info"), /stopped answering/);
  assert.equal(client.status, "reconnecting");
  child.kill("SIGCONT");
  await until(() => client.status === "connected");
});

test("a_slow_call_to_a_healthy_daemon_is_waited_for", async (t) => {
  const { address, control } = await startDaemon(t);
  await control.call("entity.spawn", { components: { Position: {} } });

  // A lossless stream that acknowledges nothing holds the step back for as long as it lives.
  const query = "Position";
  const { stream } = await control.call("stream.subscribe", { query, lossless: true, window: 1 });
  const client = await openClient(t, address, { timeoutMs: 500 });
  const step = client.call("world.step");
  await sleep(1300);
  await control.call("stream.unsubscribe", { stream });
  assert.deepEqual(await step, { tick: 1 });
});

test("a_request_that_the_daemon_cannot_read_gets_its_own_error", async (t) => {
  const { control } = await startDaemon(t);
  const unreadable = control.call("entity.spawn", { components: { Name: "half \ud800" } });
  const next = control.call("query.count", { query: {} });
  await assert.rejects(unreadable, { name: "WorlddError" });
  assert.deepEqual(await next, { count: 0 });
});

test("a_reply_may_be_larger_than_ws_takes_by_default", async (t) => {
  const rewrite = (text) => text.replace('"count":0', (count) => count.padEnd(101 * 2 ** 20));
  const proxy = await startProxy(t, (await startDaemon(t)).address, { rewrite });
  const client = await openClient(t, proxy.address);
  assert.deepEqual(await client.call("query.count", { query: {} }), { count: 0 });
});

test("a_token_refused_after_a_restart_closes_the_connection", async (t) => {
  const first = await startDaemon(t, { tokens: [{ token: "old-secret", role: "admin" }] });
  const second = await startDaemon(t, { tokens: [{ token: "new-secret", role: "admin" }] });
  const relay = await startRelay(t, first.address);
  process.env.WORLDD_TOKEN = "old-secret";
  const client = await openClient(t, relay.address).finally(() => delete process.env.WORLDD_TOKEN);
  let end;
  await client.subscribe("Position", { ended: (error) => (end = error) }).ready;

  relay.target = second.address;
  await first.stop();
  await until(() => end);
  assert.deepEqual([end.kind, client.status], ["Unauthorized", "closed"]);
});

test("the_clients_world_is_not_added_to_a_node_method", async (t) => {
  const client = await openClient(t, (await startDaemon(t)).address, { world: "main" });
  await assert.rejects(client.call("node.list"), /in no cluster/);
});
