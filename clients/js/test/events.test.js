import assert from "node:assert/strict";
import { test } from "node:test";
import { openClient, startDaemon, startRelay, until } from "./harness.js";

test("events_come_in_order_and_once_across_a_cut", async (t) => {
  const { address, control } = await startDaemon(t);
  const relay = await startRelay(t, address);
  const client = await openClient(t, relay.address);
  const heard = [];
  await client.subscribe(null, {
    events: ["hit"],
    event: ({ name, data, from }) => heard.push([name, data, from]),
    eventsLost: assert.fail,
  }).ready;
  async function emit(...numbers) {
    for (const data of numbers) await control.call("event.emit", { name: "hit", data });
    await control.call("event.emit", { name: "miss" });
    await control.call("world.step");
  }

  await emit(1, 2);
  await until(() => heard.length === 2);
  relay.cut();
  await until(() => client.status === "reconnecting");
  await emit(3);
  await emit(4);
  relay.restore();
  await until(() => heard.length >= 4);
  await emit(5);
  await client.call("server.ping");
  assert.deepEqual(
    heard,
    [1, 2, 3, 4, 5].map((data) => ["hit", data, null]),
  );
});

test("an_event_is_heard_once_its_frame_is_in_the_mirror", async (t) => {
  const { control } = await startDaemon(t);
  const log = [];
  const { mirror, ready } = control.subscribe("Position", {
    events: ["born"],
    added: () => log.push("added"),
    event: ({ data }) => log.push(mirror.get(data)),
  });
  await ready;
  const { entity } = await control.call("entity.spawn", { components: { Position: { x: 4 } } });
  await control.call("event.emit", { name: "born", data: entity });
  await control.call("world.step");
  assert.deepEqual(log, ["added", { Position: { x: 4, y: 0 } }]);
});

test("events_that_overflow_the_backlog_are_counted", async (t) => {
  const { address, control } = await startDaemon(t);
  const relay = await startRelay(t, address);
  const client = await openClient(t, relay.address);
  const heard = [];
  let lost = 0;
  await client.subscribe(null, {
    events: ["hit"],
    event: ({ data }) => heard.push(data),
    eventsLost: (count) => (lost += count),
  }).ready;

  relay.cut();
  await until(() => client.status === "reconnecting");
  const [ROUNDS, EACH] = [10, 10000];
  for (let round = 0; round < ROUNDS; round++) {
    const ops = Array.from({ length: EACH }, (_, at) => ({
      method: "event.emit",
      params: { name: "hit", data: round * EACH + at },
    }));
    await control.call("batch.apply", { ops });
    await control.call("world.step");
  }
  relay.restore();
  await until(() => heard.at(-1) === ROUNDS * EACH - 1);
  assert.ok(lost > 0);
  assert.deepEqual(
    heard,
    Array.from({ length: ROUNDS * EACH - lost }, (_, at) => lost + at),
  );
});

test("a_player_emits_as_its_entity_until_its_token_is_revoked", async (t) => {
  const tokens = [{ token: "the-admin-token", role: "admin" }];
  const { address, control } = await startDaemon(t, { tokens });
  const admin = await openClient(t, address, { world: "main", token: tokens[0].token });
  const { entity } = await admin.call("entity.spawn", { components: { Position: {} } });
  const rights = { read: ["Position"], emit: ["wave"], listen: ["wave"] };
  const { token } = await admin.call("auth.issue", { entity, ...rights });

  const player = await openClient(t, address, { token });
  const senders = [];
  let end;
  await player.subscribe("Position", {
    events: ["wave"],
    event: ({ from }) => senders.push(from),
    ended: (error) => (end = error),
  }).ready;
  await player.call("event.emit", { name: "wave" });
  await control.call("world.step");
  await until(() => senders.length > 0);
  assert.deepEqual(senders, [entity]);

  await admin.call("auth.revoke", { token });
  await until(() => end);
  assert.deepEqual([end.kind, player.status], ["Unauthorized", "closed"]);
});
