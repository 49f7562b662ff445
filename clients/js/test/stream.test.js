import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { test } from "node:test";
import { promisify } from "node:util";
import { openClient, POSITION, startDaemon, startRelay, until } from "./harness.js";
import { seeded } from "./random.js";

const HEALTH = { name: "Health", type: "i32" };

async function spawn(control, components) {
  return (await control.call("entity.spawn", { components })).entity;
}

/** Subscribes, and logs the callbacks. */
async function watch(client, query, options) {
  const log = [];
  const stream = client.subscribe(query, {
    added: (entity) => log.push(["added", entity]),
    changed: (entity) => log.push(["changed", entity]),
    removed: (entity, despawned) => log.push([despawned ? "despawned" : "removed", entity]),
    ...options,
  });
  await stream.ready;
  log.length = 0;
  return { stream, mirror: stream.mirror, log };
}

test("mirrors_equal_their_queries_through_random_writes_and_cuts", async (t) => {
  const seed = Number(process.env.SEED ?? 1);
  t.diagnostic(`SEED=${seed}`);
  const random = seeded(seed);
  const note = { name: "Note", fields: { text: "string", extra: "json" } };
  const components = [POSITION, HEALTH, note, { name: "Frozen" }];
  const { address, control } = await startDaemon(t, { components });
  const relay = await startRelay(t, address);
  const client = await openClient(t, relay.address);

  const queries = ["*", "Position, ?Health, ?Note, ?Frozen", "Health, Health < 50, !Frozen", {}];
  const watchers = queries.map((query) => {
    const drawn = new Map();
    const draw = (known) => (entity, data) => {
      assert.equal(drawn.has(entity), known);
      drawn.set(entity, data);
    };
    const removed = (entity) => assert.ok(drawn.delete(entity));
    const { mirror } = client.subscribe(query, {
      added: draw(false),
      changed: draw(true),
      removed,
    });
    return { query, drawn, mirror };
  });

  const coordinate = () => (random(200) === 0 ? "Infinity" : (random(20000) - 10000) / 8);
  const values = {
    Position: () => ({ x: coordinate(), y: coordinate() }),
    Health: () => random(100),
    Note: () => ({ text: `n${random(9)}`, extra: [null, 5, "5", { a: [1] }][random(4)] }),
    Frozen: () => true,
  };
  const names = () => Object.keys(values).filter(() => random(2));
  const some = () => Object.fromEntries(names().map((name) => [name, values[name]()]));
  const alive = [];
  function write() {
    const place = random(alive.length);
    const entity = alive[place];
    const choice = alive.length < 5 ? 0 : random(10);
    if (choice < 3) return spawn(control, some()).then((id) => alive.push(id));
    if (choice < 7) return control.call("entity.set", { entity, components: some() });
    if (choice < 9) return control.call("entity.remove", { entity, components: names() });
    alive.splice(place, 1);
    return control.call("entity.despawn", { entity });
  }

  for (let round = 0; round < 24; round++) {
    if (round % 8 === 7) relay.cut();
    await Promise.all(Array.from({ length: random(300) }, write));
    await control.call("world.step");
    if (relay.isCut) await until(() => client.status === "reconnecting");
    relay.restore();
    await until(() => client.status === "connected");
    await client.call("server.ping");
    await client.call("server.ping");
    for (const { query, drawn, mirror } of watchers) {
      const { rows } = await control.call("query.run", { query });
      const expected = new Map(rows.map(({ entity, data }) => [entity, data]));
      assert.deepEqual(new Map(mirror), expected);
      assert.deepEqual(drawn, expected);
      const xs = [...mirror.entities].map((id) => Number(expected.get(id).Position?.x));
      assert.deepEqual([...mirror.column("Position", "x")], xs);
    }
  }
});

test("columns_line_up_with_entities_after_a_removal", async (t) => {
  const { control } = await startDaemon(t, { components: [POSITION, HEALTH] });
  const columns = { Position: { x: [1, 2, 3], y: [4, 5, 6] } };
  const {
    entities: [a, b, c],
  } = await control.call("batch.spawn", { count: 3, columns });
  const { mirror, log } = await watch(control, "Position, ?Health");

  await control.call("entity.despawn", { entity: a });
  await control.call("entity.set", { entity: c, components: { Health: 9 } });
  await control.call("world.step");
  assert.deepEqual(log, [
    ["despawned", a],
    ["changed", c],
  ]);
  assert.deepEqual([...mirror.entities], [c, b]);
  assert.deepEqual([...mirror.column("Position", "y")], [6, 5]);
  assert.deepEqual([...mirror.column("Health")], [9, NaN]);
  assert.deepEqual([...mirror.column("Position", "z")], [NaN, NaN]);
  assert.deepEqual(
    [a, b, c].map((entity) => mirror.indexOf(entity)),
    [-1, 1, 0],
  );
});

test("resources_and_decimals_reach_the_subscriber", async (t) => {
  const { control } = await startDaemon(t, { components: [POSITION, HEALTH] });
  const entity = await spawn(control, { Position: { x: 1.2345, y: 2 } });
  await control.call("resource.set", { name: "Health", value: 3 });
  const rounded = await watch(control, "Position", { decimals: 2 });
  const { stream } = await watch(control, null, { resources: ["Health", "Position"] });
  assert.deepEqual(rounded.mirror.get(entity), { Position: { x: 1.23, y: 2 } });
  assert.deepEqual(stream.resources, { Health: 3 });

  await control.call("resource.remove", { name: "Health" });
  await control.call("resource.set", { name: "Position", value: { x: 7 } });
  await control.call("world.step");
  assert.deepEqual(stream.resources, { Position: { x: 7, y: 0 } });
});

test("a_lifecycle_stream_adds_an_entity_before_it_changes_it", async (t) => {
  const { control } = await startDaemon(t, { components: [POSITION, HEALTH] });
  const entities = [await spawn(control, { Health: 1 }), await spawn(control, { Health: 1 })];
  await control.call("world.step");
  const { log } = await watch(control, "Position, Health, changed(Health)");
  await control.call("batch.set", { entities, components: { Position: {} } });
  await control.call("world.step");
  assert.deepEqual(log, []);

  await control.call("entity.set", { entity: entities[0], components: { Health: 2 } });
  await control.call("entity.despawn", { entity: entities[1] });
  await control.call("world.step");
  assert.deepEqual(log, [["added", entities[0]]]);
});

test("under_star_an_altered_component_takes_its_new_shape", async (t) => {
  const { control } = await startDaemon(t);
  const entity = await spawn(control, { Position: { x: 1, y: 2 } });
  const { mirror } = await watch(control, "*");
  await control.call("component.alter", { name: "Position", remove: ["x"], add: { z: "f32" } });
  await control.call("world.step");
  assert.deepEqual(mirror.get(entity), { Position: { y: 2, z: 0 } });
});

test("a_slot_or_field_named_proto_is_plain_data", async (t) => {
  const components = [{ name: "Odd", fields: { ["__proto__"]: "json" } }];
  const { control } = await startDaemon(t, { components });
  const entity = await spawn(control, { Odd: { ["__proto__"]: { a: 1 } } });
  const { mirror } = await watch(control, { select: { ["__proto__"]: { read: "Odd" } } });
  assert.equal(JSON.stringify(mirror.get(entity)), '{"__proto__":{"__proto__":{"a":1}}}');
});

test("a_text_query_moved_to_a_box_never_shows_its_first_region_again", async (t) => {
  const { address, control } = await startDaemon(t);
  await spawn(control, { Position: { x: 0 } });
  const east = await spawn(control, { Position: { x: 10 } });
  const relay = await startRelay(t, address);
  const client = await openClient(t, relay.address);
  const { stream, log } = await watch(client, "Position, within(Position, 0, 0, 1)");
  await stream.move({ component: "Position", min: [9, -1], max: [12, 1] });
  await client.call("world.step");
  log.length = 0;

  relay.cut();
  await until(() => client.status === "reconnecting");
  await control.call("entity.set", { entity: east, components: { Position: { x: 11 } } });
  relay.restore();
  await until(async () => (await control.call("world.step")) && log.length > 0);
  assert.deepEqual(log, [["changed", east]]);
});

test("a_move_works_before_the_first_frame_and_while_offline", async (t) => {
  const { address, control } = await startDaemon(t);
  const columns = { Position: { x: [0, 10, 20] } };
  const { entities } = await control.call("batch.spawn", { count: 3, columns });
  const relay = await startRelay(t, address);
  const client = await openClient(t, relay.address);
  const around = (x) => ({ component: "Position", center: [x, 0], radius: 1 });

  const stream = client.subscribe({ select: ["Position"], within: around(0) });
  await stream.move(around(10));
  await assert.rejects(stream.move({ ...around(0), component: "Positon" }), /Position/);
  await client.call("world.step");
  assert.deepEqual([...stream.mirror.keys()], [entities[1]]);

  relay.cut();
  await until(() => client.status === "reconnecting");
  await stream.move(around(20));
  relay.restore();
  await until(() => stream.mirror.has(entities[2]));
  assert.equal(stream.mirror.size, 1);
});

test("a_wrong_move_made_offline_ends_the_stream_and_never_enters_its_text", async (t) => {
  const { address } = await startDaemon(t);
  const relay = await startRelay(t, address);
  const client = await openClient(t, relay.address);
  const regions = [
    { component: "Position, 0, 0, 1) | within(Position", center: [0, 0], radius: 1 },
    { component: "Position", center: [0, "0, 1) | within(Position, 0, 0"], radius: 1 },
    { component: "Position", center: [1], radius: 1 },
  ];
  const errors = [];
  const ended = (error) => errors.push(error);
  const streams = regions.map(() => client.subscribe("within(Position, 0, 0, 1)", { ended }));
  streams.push(client.subscribe("within(Position, 0, 0, 1), within(Position, 1, 0, 1)", { ended }));
  regions.push({ component: "Position", center: [0, 0], radius: 1 });
  await client.call("entity.spawn", { components: { Position: {} } });

  relay.cut();
  await until(() => client.status === "reconnecting");
  await Promise.all(streams.map((stream, index) => stream.move(regions[index])));
  relay.restore();
  await until(() => errors.length === regions.length);
  for (const { path } of errors.slice(0, -1)) assert.match(path, /^within/);
  assert.match(errors.at(-1).message, /one "within"/);
});

test("a_reply_is_awaited_before_the_callbacks_of_a_later_frame", async (t) => {
  const { control } = await startDaemon(t);
  const { log } = await watch(control, "Position");
  const spawned = spawn(control, { Position: {} }).then((entity) => log.push(["spawned", entity]));
  await Promise.all([spawned, control.call("world.step")]);
  assert.deepEqual(
    log.map(([what]) => what),
    ["spawned", "added"],
  );
});

test("unsubscribing_stops_callbacks_at_once_and_frees_the_stream", async (t) => {
  const { control } = await startDaemon(t);
  await control.call("batch.spawn", { count: 3, components: { Position: {} } });
  let calls = 0;
  const inCallback = control.subscribe("Position", {
    added: () => ++calls && inCallback.unsubscribe(),
  });
  control.subscribe("Position", { added: () => ++calls }).unsubscribe();
  await inCallback.ready;
  await until(async () => (await control.call("world.info")).streams.length === 0);
  assert.equal(calls, 1);
});

test("a_callback_that_throws_is_reported_and_the_others_still_run", async (t) => {
  const { address, control } = await startDaemon(t);
  await control.call("batch.spawn", { count: 3, components: { Position: {} } });
  const program = `
    import { connect } from "${new URL("../worldd.js", import.meta.url)}";
    process.on("uncaughtException", (error) => console.log(error.message));
    const world = await connect("${address}");
    let calls = 0;
    await world.subscribe("Position", { added() { throw new Error("oops " + ++calls); } }).ready;
    await world.call("server.ping");
    console.log(calls);
    world.close();`;
  const { stdout } = await promisify(execFile)(process.execPath, [
    "--input-type=module",
    "-e",
    program,
  ]);
  assert.equal(stdout, "oops 1\n3\n");
});

test("mistakes_in_subscribe_are_named", async (t) => {
  const { control } = await startDaemon(t);
  assert.throws(() => control.subscribe("Position", { change() {} }), /no option "change"/);
  assert.throws(() => control.subscribe(1), /text or spec/);
  assert.throws(() => control.subscribe(null, { event() {} }), /needs the option "events"/);
  assert.throws(() => control.subscribe("Position", { group() {} }), /the option "aggregate"/);
  assert.throws(() => control.subscribe("Position", { reordered() {} }), /the option "limit"/);
  const error = await control.subscribe("Position, )").ready.catch((cause) => cause);
  assert.deepEqual([error.kind, error.data.column], ["InvalidQuery", 11]);
});
