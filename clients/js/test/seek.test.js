import assert from "node:assert/strict";
import { test } from "node:test";
import { openClient, startProxy, until } from "./harness.js";
import { startPast } from "./past.js";

const TIME = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{6}Z$/;

/** Runs `offline` while the connection is down, and resolves once the streams have resumed. */
async function reconnect({ client, relay }, offline = () => {}) {
  relay.cut();
  await until(() => client.status === "reconnecting");
  await offline();
  relay.restore();
  await until(() => client.status === "connected");
  await client.call("server.ping");
}

test("after_a_seek_the_mirror_shows_that_tick", async (t) => {
  const { client, hero } = await startPast(t);
  const stream = client.subscribe("Health", { window: 1 });
  assert.deepEqual([stream.tick, stream.past], [null, null]);
  const shown = () => [stream.tick, stream.mirror.get(hero).Health];

  await stream.seek({ at: 2, speed: 0 });
  assert.deepEqual(shown(), [2, 2]);
  const time = stream.past;
  assert.match(time, TIME);
  await stream.seek({ at: new Date() });
  assert.deepEqual(shown(), [5, 5]);
  await stream.seek({ at: time });
  assert.deepEqual(shown(), [2, 2]);
  await stream.seek({ at: null });
  assert.deepEqual([...shown(), stream.past], [5, 5, null]);
});

test("a_stream_plays_each_tick_and_its_events_and_goes_on_live", async (t) => {
  const { client, control, step } = await startPast(t, { ticks: 2 });
  await control.call("event.emit", { name: "hit" });
  await step();
  const log = [];
  const stream = client.subscribe("Health", {
    ...{ at: 1, speed: 4, lossless: true, events: ["hit"] },
    changed: (_, { Health }) => log.push(Health),
    event: ({ name }) => log.push(name),
  });
  await until(() => stream.tick === 3);
  assert.deepEqual(log, [2, "hit"]);
  await until(async () => {
    await control.call("event.emit", { name: "hit" });
    await step();
    return stream.past === null;
  });
});

test("seeks_that_overtake_each_other_all_resolve_and_the_last_wins", async (t) => {
  const { client, hero } = await startPast(t);
  const stream = client.subscribe("Health", { at: 5, speed: 0, window: 1 });
  const seeks = [1, null, 4, 99, 2, 3].map((at) => stream.seek({ at }));
  const outcomes = await Promise.allSettled(seeks);
  assert.deepEqual(
    outcomes.map(({ reason }) => reason?.kind),
    [undefined, undefined, undefined, "NotRetained", undefined, undefined],
  );
  assert.deepEqual([stream.tick, stream.mirror.get(hero)], [3, { Health: 3 }]);
});

test("a_seek_in_a_ticking_world_waits_for_its_own_frame_of_many_parts", async (t) => {
  const { client, control, hero, step } = await startPast(t, { ticks: 1 });
  await control.call("batch.spawn", { count: 30000, components: { Position: { x: 0.1, y: 0.1 } } });
  await step();
  const stream = client.subscribe("Position", { window: 1 });
  await control.call("world.configure", { rate: 100 });
  for (let round = 0; round < 3; round++) {
    const overtaken = stream.seek({ at: 2, speed: 0 });
    await stream.seek({ at: 1 });
    assert.deepEqual([stream.tick, [...stream.mirror.keys()]], [1, [hero]]);
    await overtaken;
    await stream.seek({ at: null, speed: 1 });
    assert.deepEqual([stream.past, stream.mirror.size], [null, 30001]);
  }
});

test("rankings_groups_and_resources_follow_a_seek_across_an_alter", async (t) => {
  const { client, control, hero, spawn, step } = await startPast(t);
  const rival = await spawn({ Position: { x: 9, y: 0 } });
  await control.call("component.alter", { name: "Position", rename: { y: "z" } });
  await control.call("resource.set", { name: "Health", value: 7 });
  await step();
  const order = [["Position.x", "desc"]];
  const ranking = client.subscribe("Position", { order, limit: 2, resources: ["Health"] });
  const aggregate = { values: { sum: ["sum", "Position.x"] } };
  const totals = client.subscribe("Position", { aggregate });
  const look = async (at) => {
    await Promise.all([ranking, totals].map((stream) => stream.seek({ at, speed: 0 })));
    const { mirror, resources } = ranking;
    const column = [...mirror.column("Position", "z")];
    return [mirror.order, mirror.get(hero).Position, column, resources, totals.groups.get([])];
  };
  assert.deepEqual(await look(2), [[hero], { x: 2, y: 0 }, [NaN], {}, { sum: 2 }]);
  const present = [[rival, hero], { x: 5, z: 0 }, [0, 0], { Health: 7 }, { sum: 14 }];
  assert.deepEqual(await look(null), present);
});

test("a_refused_seek_changes_nothing_even_for_a_reconnect", async (t) => {
  const past = await startPast(t);
  let frames = 0;
  const stream = past.client.subscribe("Health", { at: 2, speed: 0, frame: () => frames++ });
  await assert.rejects(stream.seek({ at: 99, speed: 1 }), { kind: "NotRetained" });
  await assert.rejects(stream.seek({ speed: -1 }), { kind: "InvalidParams" });
  await assert.rejects(stream.seek({ at: NaN }), { kind: "InvalidParams" });
  await assert.rejects(stream.seek({ at: new Date(NaN) }), /"at" must be a tick/);
  await assert.rejects(stream.seek({ tick: 1 }), /seek has no option "tick"/);
  for (const bare of [3, null, new Date()])
    await assert.rejects(stream.seek(bare), /takes options/);
  assert.throws(() => past.client.subscribe("Health", { at: new Date(NaN) }), /"at" must be/);
  await reconnect(past);
  await until(() => frames === 2);
  assert.equal(stream.tick, 2);
});

test("a_reconnect_asks_for_a_tick_only_until_its_frame_has_come", async (t) => {
  const past = await startPast(t);
  const proxy = await startProxy(t, past.address, {});
  const { relay } = past;
  relay.target = proxy.address;
  const client = await openClient(t, relay.address);
  let frames = 0;
  const stream = client.subscribe("Health", { at: 1, speed: 0, frame: () => frames++ });
  await stream.ready;
  await reconnect({ client, relay }, () => stream.seek({ at: 3 }));
  await until(() => stream.tick === 3);
  await reconnect({ client, relay });
  await until(() => frames === 3);
  await reconnect({ client, relay }, () => stream.seek({ at: null, speed: 2 }));
  await until(() => stream.past === null);

  const asked = proxy.requests
    .filter(({ method }) => method === "stream.subscribe")
    .map(({ params: { at, speed, cursor } }) => [at, speed, cursor !== undefined]);
  const [none, hasCursor] = [undefined, true];
  assert.deepEqual(asked, [
    [1, 0, false],
    [3, 0, false],
    [none, 0, hasCursor],
    [none, 2, false],
  ]);
});

test("a_seek_whose_reply_is_lost_takes_effect_at_the_reconnect", async (t) => {
  const { client, relay } = await startPast(t);
  const stream = client.subscribe("Health");
  await stream.ready;
  relay.loseReply();
  await stream.seek({ at: 2, speed: 0 });
  await until(() => stream.tick === 2);
  assert.match(stream.past, TIME);
});

test("an_offline_seek_to_a_tick_that_is_not_kept_ends_the_stream", async (t) => {
  const past = await startPast(t);
  let end;
  const stream = past.client.subscribe("Health", { ended: (error) => (end = error) });
  await stream.ready;
  await reconnect(past, () => stream.seek({ at: 99 }));
  await until(() => end);
  assert.equal(end.kind, "NotRetained");
});

for (const [name, interrupt] of Object.entries({
  the_link_is_lost: ({ relay }) => relay.cut(),
  it_is_unsubscribed: (_, stream) => stream.unsubscribe(),
  the_client_closes: (_, __, client) => client.close(),
  its_world_is_dropped: ({ control }) => control.call("world.drop", { world: "main" }),
})) {
  test(`a_seek_stops_waiting_for_its_frame_when_${name}`, async (t) => {
    const past = await startPast(t);
    let wasHeld = false;
    const rewrite = (text) => (text.includes('"past"') ? ((wasHeld = true), "{}") : text);
    past.relay.target = (await startProxy(t, past.address, { rewrite })).address;
    const client = await openClient(t, past.relay.address);
    const stream = client.subscribe("Health", { ended() {} });
    await stream.ready;
    let isDone = false;
    stream.seek({ at: 1, speed: 0 }).then(() => (isDone = true));
    await until(() => wasHeld);
    await client.call("server.ping");
    assert.equal(isDone, false);
    await interrupt(past, stream, client);
    await until(() => isDone);
    assert.equal(stream.tick, 5);
  });
}

test("a_paused_stream_moved_to_a_box_keeps_its_tick_and_box_over_a_reconnect", async (t) => {
  const past = await startPast(t);
  const { client, hero } = past;
  let frames = 0;
  const options = { at: 2, speed: 0, frame: () => frames++ };
  const stream = client.subscribe("Health, within(Position, 50, 50, 1)", options);
  await stream.move({ component: "Position", min: [1.5, -1], max: [3.5, 1] });
  await until(() => stream.mirror.has(hero));
  frames = 0;
  await reconnect(past);
  await until(() => frames > 0);
  assert.deepEqual([stream.tick, stream.mirror.get(hero)], [2, { Health: 2 }]);
  await stream.seek({ at: 4 });
  assert.equal(stream.mirror.size, 0);

  frames = 0;
  await reconnect(past, () => stream.seek({ at: 1 }));
  await until(() => frames > 0);
  assert.deepEqual([stream.tick, stream.mirror.size], [1, 0]);
});

test("a_stream_paused_in_the_present_catches_up_once_at_a_reconnect", async (t) => {
  const past = await startPast(t);
  const { client, hero, set, step } = past;
  const stream = client.subscribe("Health");
  await stream.ready;
  await stream.seek({ speed: 0 });
  await set({ Health: 6 });
  await step();
  await client.call("server.ping");
  assert.equal(stream.tick, 5);
  await reconnect(past);
  await until(() => stream.tick === 6);
  await set({ Health: 7 });
  await step();
  await client.call("server.ping");
  assert.deepEqual(stream.mirror.get(hero), { Health: 6 });
  await stream.seek({ speed: 1 });
  await until(() => stream.mirror.get(hero).Health === 7);
});

test("with_progress_every_tick_brings_a_frame_and_so_does_going_live", async (t) => {
  const { client } = await startPast(t, { ticks: 3 });
  const frames = [];
  const stream = client.subscribe("Name", {
    ...{ at: 1, lossless: true, progress: true },
    frame: ({ tick }) => frames.push(stream.past ? tick : "live"),
  });
  await until(() => frames.includes("live"));
  assert.deepEqual(frames, [1, 2, 3, "live"]);
});

test("an_invalid_date_or_nan_is_no_moment", async (t) => {
  const { client, hero: entity } = await startPast(t);
  const refusal = { kind: "InvalidParams" };
  const stream = client.subscribe("Health");
  for (const bad of [new Date(NaN), NaN]) {
    const calls = [
      ["query.count", { query: "Health", at: bad }],
      ["entity.history", { entity, since: bad }],
      ["entity.history", { entity, until: bad }],
      ["world.create", { world: "copy", fork: { world: "main", at: bad } }],
    ];
    for (const [method, params] of calls)
      await assert.rejects(client.call(method, params), refusal);
    await assert.rejects(client.history(entity, null, { since: bad }), refusal);
    await assert.rejects(stream.seek({ at: bad }), refusal);
    await assert.rejects(async () => client.subscribe("Health", { at: bad }).ready, refusal);
  }
  assert.equal((await client.call("query.count", { query: "Health", at: new Date() })).count, 1);
});
