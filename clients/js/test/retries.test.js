// Procedures, and writes with `once`.

import assert from "node:assert/strict";
import { test } from "node:test";
import { connect } from "../worldd.js";
import { openClient, startDaemon, startProxy, startRelay, until } from "./harness.js";

const spawn = (client, Name, once = true) =>
  client.call("entity.spawn", { components: { Name }, once });

async function names(control) {
  const { rows } = await control.call("query.run", { query: "Name" });
  return rows.map(({ data }) => data.Name);
}

async function startCutOff(t, options) {
  const { address, control } = await startDaemon(t);
  const relay = await startRelay(t, address);
  const client = await openClient(t, relay.address, options);
  relay.cut();
  await until(() => client.status === "reconnecting");
  return { control, relay, client };
}

test("a_procedure_takes_a_world_a_player_and_a_key", async (t) => {
  const { address, control } = await startDaemon(t);
  await control.call("world.create", { world: "shop" });
  const source = `
    local calls = 0
    worldd.procedure("who", {}, function(_, from) calls = calls + 1 return { from, calls } end)
    worldd.procedure("quiet", {}, function() end)
    worldd.procedure("broken", {}, function() error("oops") end)`;
  const client = await openClient(t, address, { world: "shop" });
  await client.call("system.load", { name: "rules", source });
  const { entity } = await spawn(client, "ann", false);

  const options = { world: "shop", from: "ann", once: "order-1" };
  assert.deepEqual(await control.procedure("who", {}, options), [entity, 1]);
  assert.deepEqual(await control.procedure("who", {}, options), [entity, 1]);
  assert.deepEqual(await client.procedure("who", {}, { from: entity, once: true }), [entity, 2]);
  assert.equal(await client.procedure("quiet"), null);
  await assert.rejects(client.procedure("broken", {}, { once: true }), { kind: "ScriptFailed" });
});

test("mistakes_with_once_are_named", async (t) => {
  const { address, control } = await startDaemon(t);
  await assert.rejects(control.procedure("buy", {}, { onse: true }), /no option "onse"/);
  await assert.rejects(spawn(control, "a", 7), { kind: "InvalidParams", path: "once" });
  await assert.rejects(spawn(control, "a", "k".repeat(129)), /at most 128 bytes/);
  await assert.rejects(control.call("event.emit", { name: "hit", once: true }), { path: "once" });
  await assert.rejects(connect(address, { retryTimeoutMs: 3600000 }), /from 1 to 1800000/);
});

test("writes_wait_for_the_connection_and_keep_their_order_and_their_params", async (t) => {
  const { control, relay, client } = await startCutOff(t);
  const components = { Name: "a" };
  const writes = [client.call("entity.spawn", { components, once: true })];
  components.Name = "changed";
  writes.push(spawn(client, "b", "own-key"), spawn(client, "c"));
  await assert.rejects(spawn(client, "unsafe", false), { kind: "Disconnected" });
  relay.restore();
  await Promise.all(writes);
  assert.deepEqual(await names(control), ["a", "b", "c"]);
});

test("unavailable_is_retried_with_the_same_key_and_holds_later_writes_back", async (t) => {
  const { address, control } = await startDaemon(t);
  let refusals = 4;
  const proxy = await startProxy(t, address, {
    refuse: ({ method }) => method === "entity.spawn" && refusals-- > 0 && "Unavailable",
  });
  const client = await openClient(t, proxy.address);
  const writes = [spawn(client, "a"), spawn(client, "b")];
  await assert.rejects(spawn(client, "unsafe", false), { kind: "Unavailable" });
  await Promise.all([...writes, spawn(client, "c")]);

  assert.deepEqual(await names(control), ["a", "b", "c"]);
  const keys = proxy.requests.flatMap(({ params }) => params?.once ?? []);
  assert.deepEqual([keys.length, new Set(keys).size], [6, 3]);
});

test("a_write_gives_up_in_time_and_lets_the_next_go", async (t) => {
  const { address, control } = await startDaemon(t);
  const proxy = await startProxy(t, address, {
    refuse: ({ params }) => params?.once === "a" && "Unavailable",
  });
  const client = await openClient(t, proxy.address, { retryTimeoutMs: 500 });
  await assert.rejects(spawn(client, "a", "a"), {
    kind: "Disconnected",
    message: /entity.spawn, which may have happened: 500 ms have passed/,
  });
  await spawn(client, "b");
  assert.deepEqual(await names(control), ["b"]);
});

test("a_write_is_not_sent_after_a_sleep_past_its_deadline", async (t) => {
  const { control, relay, client } = await startCutOff(t);
  const write = spawn(client, "a");
  const now = Date.now;
  t.mock.method(Date, "now", () => now() + 7200000);
  relay.restore();
  await assert.rejects(write, { kind: "Disconnected", message: /never sent/ });
  assert.deepEqual(await names(control), []);
});

test("closing_rejects_the_writes_that_wait_and_those_made_later", async (t) => {
  const { client } = await startCutOff(t);
  const write = spawn(client, "a");
  client.close();
  await assert.rejects(write, { kind: "Disconnected", message: /never sent: .* is closed/ });
  await assert.rejects(spawn(client, "b"), { kind: "Disconnected", message: /is closed/ });
});

test("a_write_too_large_for_the_daemon_fails_alone", async (t) => {
  const { address, control } = await startDaemon(t, { flags: ["--max-message", "64K"] });
  const client = await openClient(t, address);
  const [before, large, after] = ["a", "x".repeat(100000), "b"].map((name) => spawn(client, name));
  await assert.rejects(large, { kind: "LimitExceeded" });
  await Promise.all([before, after]);
  assert.deepEqual(await names(control), ["a", "b"]);
});

test("a_stream_resumes_once_its_world_is_available_again_but_a_new_one_is_refused", async (t) => {
  const { address, control } = await startDaemon(t);
  let refusals = 1;
  const refuse = ({ method }) => method === "stream.subscribe" && refusals-- > 0 && "Unavailable";
  const relay = await startRelay(t, (await startProxy(t, address, { refuse })).address);
  const client = await openClient(t, relay.address);
  await assert.rejects(client.subscribe("Name").ready, { kind: "Unavailable" });
  const stream = client.subscribe("Name");
  await stream.ready;
  refusals = 1;
  relay.cut();
  await until(() => client.status === "reconnecting");
  const { entity } = await spawn(control, "ann");
  await control.call("world.step");
  relay.restore();
  await until(() => stream.mirror.has(entity));
  assert.equal(refusals, -1);
});
