import assert from "node:assert/strict";
import { test } from "node:test";
import { openClient, startProxy } from "./harness.js";
import { startPast } from "./past.js";

const brief = ({ changes }) => changes.map(({ tick, components }) => [tick, components]);

test("a_history_takes_a_range_in_ticks_times_or_dates_and_a_world", async (t) => {
  const { client, address, hero } = await startPast(t);
  const all = await client.history("hero");
  assert.deepEqual(brief(all)[0], [1, { Name: "hero", Health: 1, Position: { x: 1, y: 0 } }]);
  const range = { since: all.changes[3].time, until: new Date(), pageSize: 1 };
  assert.deepEqual(brief(await client.history("hero", ["Health"], range)), [
    [4, { Health: 4 }],
    [5, { Health: 5 }],
  ]);

  const elsewhere = await openClient(t, address, { world: "other" });
  await assert.rejects(elsewhere.history(hero), { kind: "UnknownWorld" });
  const options = { world: "main", until: 3, pageSize: 2 };
  assert.equal((await elsewhere.history("hero", null, options)).changes.length, 3);
});

test("a_history_refuses_bad_input", async (t) => {
  const { client, hero } = await startPast(t);
  await assert.rejects(client.history(hero, null, { limit: 1 }), /history has no option "limit"/);
  await assert.rejects(client.history(hero, null, { until: new Date(NaN) }), /"until" must be/);
  await assert.rejects(client.history(hero, null, { pageSize: 0 }), { kind: "InvalidParams" });
  await assert.rejects(client.history(hero, ["Helth"]), { kind: "UnknownComponent" });
});

test("a_loss_is_told_once_wherever_the_pages_break", async (t) => {
  const { client, control, hero, set, step } = await startPast(t, { ticks: 2 });
  for (const act of [
    () => control.call("entity.remove", { entity: hero, components: ["Health"] }),
    () => set({ Position: { x: 9 } }),
    () => control.call("entity.despawn", { entity: hero }),
  ]) {
    await act();
    await step();
  }
  for (const pageSize of [1, 2, 3, 4, 5]) {
    const { changes } = await client.history(hero, undefined, { pageSize });
    const health = changes.map(({ components }) => components.Health);
    assert.deepEqual(health, [1, 2, null, undefined, undefined]);
    assert.deepEqual([changes[4].despawned, changes[4].components], [true, {}]);
  }
});

test("a_history_gathers_the_gaps_of_every_page", async (t) => {
  const { address, hero } = await startPast(t);
  const rewrite = (text) => text.replace(/"next":(\d+)/, '$&,"gaps":[{"since":$1,"until":$1}]');
  const client = await openClient(t, (await startProxy(t, address, { rewrite })).address);
  assert.deepEqual((await client.history(hero, ["Health"], { pageSize: 2 })).gaps, [
    { since: 3, until: 3 },
    { since: 5, until: 5 },
  ]);
});

test("a_history_ends_though_its_entity_changes_faster_than_pages_come", async (t) => {
  const { address, hero, set, step } = await startPast(t, { ticks: 3 });
  const client = await openClient(t, address);
  const { call } = client;
  let pages = 0;
  client.call = async (method, params) => {
    if (method === "entity.history") {
      assert.ok(++pages < 20, "it never catches up");
      await set({ Health: 3 + pages });
      await step();
    }
    return call(method, params);
  };
  const { changes } = await client.history(hero, ["Health"], { pageSize: 1 });
  assert.deepEqual(
    changes.map(({ components }) => components.Health),
    [1, 2, 3, 4],
  );
});

test("a_history_stays_with_an_entity_that_loses_its_name_between_pages", async (t) => {
  const { client, hero, set } = await startPast(t);
  const { call } = client;
  client.call = async (method, params) => {
    if (params.since) await set({ Name: "another" }, hero);
    return call(method, params);
  };
  assert.equal((await client.history("hero", ["Health"], { pageSize: 2 })).changes.length, 5);
  await assert.rejects(client.history("hero"), { kind: "MissingEntity" });
});

test("a_player_with_the_right_fetches_its_own_history_in_pages", async (t) => {
  const tokens = [{ token: "the-admin-secret", role: "admin" }];
  const { address, control, hero } = await startPast(t, { tokens });
  const join = async (rights) => {
    const issued = await control.call("auth.issue", { entity: hero, read: ["Health"], ...rights });
    return openClient(t, address, { token: issued.token });
  };
  const { changes } = await (await join({ past: 60 })).history("$self", null, { pageSize: 2 });
  assert.equal(changes.length, 5);
  await assert.rejects((await join({})).history("$self"), { kind: "Forbidden" });
});
