// Ranked and aggregate streams, beyond the shared scenarios.

import assert from "node:assert/strict";
import { test } from "node:test";
import { openClient, POSITION, startDaemon, startRelay, until } from "./harness.js";
import { seeded } from "./random.js";

const components = [POSITION, { name: "Health", type: "i32" }, { name: "Team", type: "string" }];
const STRONGEST = [["Health", "desc"]];
const BY_TEAM = { by: ["Team"], values: { n: ["count"], top: ["max", "Health"] } };

async function assertRanked(control, mirror, params) {
  const { rows } = await control.call("query.run", params);
  const order = rows.map(({ entity }) => entity);
  assert.deepEqual(
    [...mirror],
    rows.map(({ entity, data }) => [entity, data]),
  );
  assert.deepEqual([mirror.order, [...mirror.entities]], [order, order]);
  assert.deepEqual(
    [...mirror.column("Health")],
    rows.map(({ data }) => data.Health ?? NaN),
  );
}

async function assertGrouped(control, groups, params) {
  const expected = (await control.call("query.aggregate", params)).groups;
  assert.equal(groups.size, expected.length);
  for (const { key, values } of expected) assert.deepEqual(groups.get(key), values);
}

test("rankings_and_groups_equal_their_queries_through_random_writes_and_cuts", async (t) => {
  const seed = Number(process.env.SEED ?? 1);
  t.diagnostic(`SEED=${seed}`);
  const random = seeded(seed);
  const { address, control } = await startDaemon(t, { components });
  const relay = await startRelay(t, address);
  const client = await openClient(t, relay.address);
  const { entities } = await control.call("batch.spawn", { count: 100 });

  const watchers = [
    { query: "*", order: STRONGEST, limit: 80 },
    { query: "Health, ?Team, ?Position.y", order: [["Team", "asc"]], limit: 7, offset: 3 },
    { query: "Health", limit: 5 },
  ].map(({ query, ...options }) => {
    const drawn = new Map();
    const draw = (entity, data) => drawn.set(entity, data);
    const callbacks = { added: draw, changed: draw, removed: (entity) => drawn.delete(entity) };
    const { mirror } = client.subscribe(query, { ...options, ...callbacks });
    return { params: { query, ...options }, mirror, drawn };
  });
  const { groups } = client.subscribe("Health", { aggregate: BY_TEAM });

  function write() {
    const entity = entities[random(entities.length)];
    const values = { Health: random(50), Team: `t${random(30)}`, Position: { y: random(9) } };
    const name = Object.keys(values)[random(3)];
    if (random(3))
      return control.call("entity.set", { entity, components: { [name]: values[name] } });
    return control.call("entity.remove", { entity, components: [name] });
  }

  for (let round = 0; round < 18; round++) {
    if (round % 6 === 5) relay.cut();
    await Promise.all(Array.from({ length: random(100) }, write));
    await control.call("world.step");
    if (relay.isCut) await until(() => client.status === "reconnecting");
    relay.restore();
    await until(() => client.status === "connected");
    await client.call("server.ping");
    await client.call("server.ping");
    for (const { params, mirror, drawn } of watchers) {
      await assertRanked(control, mirror, params);
      assert.deepEqual(drawn, new Map(mirror));
    }
    await assertGrouped(control, groups, { query: "Health", ...BY_TEAM });
  }
});

test("an_order_and_groups_in_parts_are_applied_whole", async (t) => {
  const { control } = await startDaemon(t, { components });
  const count = 10000;
  // The second spawn has longer ids, so that the order alone overflows a part.
  await control.call("batch.spawn", { count: 100000 });
  const Health = Array.from({ length: count }, (_, index) => index);
  const { entities } = await control.call("batch.spawn", { count, columns: { Health } });
  const orders = [];
  const ranking = { order: STRONGEST, limit: count };
  const aggregate = { by: ["Health"], values: { n: ["count"] } };
  const ranked = control.subscribe("Health", { ...ranking, reordered: (ids) => orders.push(ids) });
  const grouped = control.subscribe("Health", { aggregate });
  await Promise.all([ranked.ready, grouped.ready]);

  await control.call("batch.set", { entities, columns: { Health: Health.map((hp) => -hp) } });
  await control.call("world.step");
  await until(() => orders.length === 2 && grouped.groups.has(-1));
  assert.deepEqual(orders, [[...entities].reverse(), entities]);
  await assertRanked(control, ranked.mirror, { query: "Health", ...ranking });
  await assertGrouped(control, grouped.groups, { query: "Health", ...aggregate });
});

test("groups_read_as_a_map_whose_keys_compare_by_content", async (t) => {
  const { control } = await startDaemon(t, { components });
  await control.call("entity.spawn", { components: { Health: 3, Team: "__proto__" } });
  await control.call("entity.spawn", { components: { Health: 5 } });
  const { groups, mirror, ready } = control.subscribe("Health", { aggregate: BY_TEAM });
  await ready;
  assert.deepEqual(groups.get(["__proto__"]), { n: 1, top: 3 });
  assert.deepEqual(groups.get(null), { n: 1, top: 5 });
  assert.deepEqual([groups.has("__proto__"), groups.has("null")], [true, false]);
  assert.deepEqual([...groups.keys()].sort(), [[null], ["__proto__"]]);
  assert.deepEqual([...groups.values()].map(({ top }) => top).sort(), [3, 5]);
  assert.deepEqual([mirror.size, mirror.order], [0, []]);
});

test("a_text_query_moved_to_a_polygon_tells_only_differences_after_a_cut", async (t) => {
  const { address, control } = await startDaemon(t, { components });
  const columns = { Position: { x: [0, 10, 11, 12] }, Health: [9, 3, 2, 1], Team: [..."abcc"] };
  const { entities } = await control.call("batch.spawn", { count: 4, columns });
  const [first, b, c, d] = entities;
  // Where each stream starts, before it moves.
  await control.call("entity.spawn", { components: { Position: {}, Health: 8 } });
  const relay = await startRelay(t, address);
  const client = await openClient(t, relay.address);
  const log = [];
  const hear = (...heard) => log.push(heard);
  const query = `Health, within(Position, ${first}, 1)`;
  const ranked = client.subscribe(query, { order: STRONGEST, limit: 5, reordered: hear });
  const grouped = client.subscribe(query, { aggregate: BY_TEAM, group: hear });
  const ring = [9, 13, 11].map((x, corner) => [x, corner < 2 ? -1 : 5]);
  for (const stream of [ranked, grouped])
    await stream.move({ component: "Position", polygon: [ring] });
  await client.call("world.step");
  assert.deepEqual(ranked.mirror.order, [b, c, d]);
  log.length = 0;

  relay.cut();
  await until(() => client.status === "reconnecting");
  await control.call("entity.set", { entity: d, components: { Health: 7 } });
  await control.call("entity.despawn", { entity: first });
  relay.restore();
  await until(async () => (await control.call("world.step")) && log.length >= 2);
  assert.deepEqual(new Set(log), new Set([[[d, b, c]], [["c"], { n: 2, top: 7 }]]));
});
