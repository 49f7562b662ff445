// Interpolation and the clock, in simulated time. A drawing comes every 16 ms.

import assert from "node:assert/strict";
import { test } from "node:test";
import { jitter, Simulation, steps } from "./netcode-simulation.js";

const SHIP = 2;

function assertBetween(numbers, least, most) {
  const [low, high] = [Math.min(...numbers), Math.max(...numbers)];
  assert.ok(low >= least && high <= most, `${low} to ${high} is not within ${least} to ${most}`);
}

/** A ship whose x is the tick, so at 30 ticks a second it moves 0.48 for each drawing. */
function sailing(t, options) {
  const world = new Simulation(t);
  world.set(SHIP, { Position: { x: 0 } });
  world.rule = () => world.set(SHIP, { Position: { x: world.tick } });
  const view = world.net.interpolate("Position", options);
  return { world, view, x: () => view.get(SHIP)?.Position.x };
}

test("motion_is_even_and_the_delay_follows_the_jitter_up_and_down", async (t) => {
  const { world, view, x } = sailing(t);
  await world.run(2000);
  assertBetween(steps(await world.run(2000, x)), 0.47, 0.49);
  assertBetween([view.delayMs], 43, 45);

  world.down = jitter(60, 160);
  await world.run(3000);
  assertBetween(steps(await world.run(10000, x)), 0.38, 0.58);
  assertBetween([view.delayMs], 115, 145);
  assert.equal(x(), view.tick);

  world.down = () => 60;
  await world.run(6000);
  assertBetween([view.delayMs], 43, 45);
  assertBetween([world.tick - view.tick], 2, 3.6);
});

test("a_fixed_delay_stays", async (t) => {
  const { world, view } = sailing(t, { delayMs: 240 });
  await world.run(4000);
  assert.equal(view.delayMs, 240);
  assertBetween([world.tick - view.tick], 7.9, 9.5);
});

for (const [name, options, rate, pace] of [
  ["a_stream_with_every", { every: 15 }, 30, 30],
  ["a_world_that_cannot_keep_its_rate", {}, 30, 18],
  ["a_world_that_is_stepped_once_a_second", {}, 0, 1],
]) {
  test(`${name}_moves_evenly`, async (t) => {
    const { world, x } = sailing(t, options);
    Object.assign(world, { rate, pace, down: jitter(60, 80) });
    await world.run(9000);
    const step = (pace * 16) / 1000;
    assertBetween(steps(await world.run(8000, x)), 0.85 * step, 1.15 * step);
  });
}

test("a_new_rate_and_a_pause_are_followed", async (t) => {
  const { world, x } = sailing(t);
  await world.run(2000);
  world.rate = world.pace = 10;
  assertBetween(steps(await world.run(3000, x)), 0, 0.6);
  assertBetween(steps(await world.run(1000, x)), 0.15, 0.17);
  world.rate = world.pace = 0;
  await world.run(3000);
  assert.deepEqual([x(), world.net.clock.tick], [world.tick, world.tick]);
  world.rate = world.pace = 60;
  await world.run(3000);
  assertBetween(steps(await world.run(1000, x)), 0.94, 0.98);
});

test("after_a_stall_the_view_catches_up_without_a_jump", async (t) => {
  const { world, view, x } = sailing(t);
  await world.run(2000);
  const delays = [360];
  world.down = () => delays.pop() ?? 60;
  assertBetween(steps(await world.run(8000, x)), 0, 0.61);
  assertBetween([world.tick - view.tick], 2, 3.6);
});

for (const every of [1, 3]) {
  test(`a_frame_merged_in_an_outage_is_not_played_again_with_every_${every}`, async (t) => {
    const { world, view } = sailing(t, { every });
    await world.run(2000);
    world.hasRoom = () => false;
    await world.run(4000);
    world.hasRoom = () => true;
    await world.run(200);
    assertBetween(await world.run(5000, () => world.tick - view.tick), 0, 8);
  });
}

test("an_entity_that_has_rested_starts_from_its_place_at_its_speed", async (t) => {
  const { world, view, x } = sailing(t);
  const moves = (tick) => tick <= 30 || tick > 300;
  const place = (tick) => Math.min(tick, 30) + Math.max(tick - 300, 0);
  world.rule = () => moves(world.tick) && world.set(SHIP, { Position: { x: place(world.tick) } });
  await world.run(2000);
  const looks = await world.run(10000, () => ({ x: x(), tick: view.tick }));
  for (const look of looks) assertBetween([look.x - place(look.tick)], -1e-9, 1e-9);
  assertBetween(steps(looks.map((look) => look.x)), 0, 0.5);
  assertBetween([world.tick - view.tick], 2, 3.6);
});

test("a_sensor_that_reports_once_a_second_glides_with_an_interval", async (t) => {
  const { world, x } = sailing(t, { intervalMs: 1000 });
  world.rule = () => {
    if (world.tick % 30 === 0) world.set(SHIP, { Position: { x: world.tick } });
    if (world.tick % 30 === 20) world.set(SHIP, { Battery: world.tick });
  };
  await world.run(6000);
  assertBetween(steps(await world.run(5000, x)), 0.46, 0.5);
});

test("angles_turn_the_short_way_and_other_values_change_at_their_tick", async (t) => {
  const world = new Simulation(t);
  const row = (tick) => ({
    Place: { lon: ((tick * 20 + 180) % 360) - 180, lat: tick, name: `tick ${tick}` },
    Aim: (tick * -2) % (2 * Math.PI),
    Color: [tick, 0, -tick],
    Fuel: tick,
  });
  world.set(SHIP, row(0));
  world.rule = () => world.set(SHIP, row(world.tick));
  const smoothing = { smooth: ["Place", "Color"], degrees: ["Place.lon"], radians: ["Aim"] };
  const view = world.net.interpolate("Place, Aim, Color, Fuel", smoothing);
  await world.run(500);
  await world.run(2000, () => {
    const { Place, Aim, Color, Fuel } = view.get(SHIP);
    const { tick } = view;
    const turns = [Aim + 2 * tick, ((Place.lon - 20 * tick) * Math.PI) / 180];
    assertBetween(turns.map(Math.cos), 1 - 1e-9, 1);
    assert.deepEqual([Place.lat, Color], [tick, [tick, 0, -tick]]);
    assert.deepEqual([Place.name, Fuel], [`tick ${Math.floor(tick)}`, Math.floor(tick)]);
    assert.ok(view.stream.mirror.get(SHIP).Color.every(Number.isInteger));
  });
});

test("a_teleport_is_never_shown_half_done", async (t) => {
  const { world, x } = sailing(t, { teleport: 50 });
  world.rule = () => world.set(SHIP, { Position: { x: world.tick + (world.tick > 45) * 1000 } });
  await world.run(1000);
  const jumps = steps(await world.run(2000, x)).filter((step) => step > 1);
  assert.deepEqual(jumps.map(Math.floor), [1001]);
});

test("callbacks_wait_for_their_tick", async (t) => {
  const heard = [];
  const hear = (what) => heard.push([what, Math.floor(view.tick), view.has(7)]);
  const { world, view } = sailing(t, {
    events: ["boom"],
    added: (entity) => entity === 7 && hear("added"),
    changed: (entity, data) => entity === 7 && hear(data.Position),
    removed: (_, despawned) => hear(despawned && "despawned"),
    event: ({ name }) => hear(name),
    delayMs: 300,
  });
  const script = {
    40: () => world.set(7, { Position: { x: 1 } }),
    43: () => world.set(7, { Position: null }),
    46: () => [world.emit("boom"), world.despawn(7)],
  };
  world.rule = () => script[world.tick]?.();
  await world.run(1500);
  assert.deepEqual([heard, view.stream.mirror.has(7)], [[], true]);
  await world.run(1000);
  assert.deepEqual(heard, [
    ["added", 40, true],
    [null, 43, true],
    ["despawned", 46, false],
    ["boom", 46, false],
  ]);
});

test("a_reset_to_an_earlier_tick_is_shown_at_once_and_motion_goes_on", async (t) => {
  const { world, view, x } = sailing(t);
  world.set(7, { Position: { x: 7 } });
  await world.run(5000);
  world.disconnect();
  world.tick = 20;
  world.rule();
  world.rows.delete(7);
  world.reconnect();
  await world.run(61);
  assert.deepEqual([x(), view.tick, [...view.keys()]], [20, 20, [SHIP]]);
  assertBetween(steps(await world.run(2000, x)), 0, 0.6);
  assertBetween([world.tick - view.tick], 2, 3.6);
});

test("a_hidden_tab_keeps_a_second_of_frames_and_comes_back_to_the_present", async (t) => {
  const { world, view } = sailing(t);
  await world.run(1000);
  world.isHidden = true;
  await world.run(20000);
  assertBetween([world.tick - view.tick], 30, 35);
  world.isHidden = false;
  await world.run(16);
  assertBetween([world.tick - view.tick], 2, 3.6);
});

test("the_clock_keeps_within_half_the_jitter_and_never_goes_back", async (t) => {
  const world = new Simulation(t);
  Object.assign(world, { up: jitter(50, 90, 5), down: jitter(50, 90, 6) });
  const { clock } = world.net;
  assert.equal(clock.tick, null);
  await world.run(3000);
  const looks = await world.run(20000, () => [clock.tick, (world.nowMs * 30) / 1000]);
  assertBetween(
    looks.map(([told, real]) => told - real),
    -0.6,
    0.6,
  );
  assertBetween(steps(looks.map(([told]) => told)), 0.43, 0.53);
  assertBetween([clock.roundTripMs], 110, 170);
  assert.deepEqual([clock.rate, clock.dt], [30, 1 / 30]);
});

test("bad_options_are_named", async (t) => {
  const world = new Simulation(t);
  const interpolate = (options) => () => world.net.interpolate("Position", options);
  assert.throws(interpolate({ smooth: "Position" }), /smooth must be a list of paths/);
  assert.throws(interpolate({ teleport: -1 }), /teleport must be above 0, not -1/);
  assert.throws(interpolate({ delayMs: NaN }), /delayMs must be a number from 0 up/);
  assert.throws(interpolate({ smoth: [] }), /no option "smoth"/);

  const warn = t.mock.method(console, "warn", () => {});
  world.set(SHIP, { Position: { x: 0 } });
  world.rule = () => world.set(SHIP, { Position: { x: world.tick } });
  interpolate({ smooth: ["Positon", "Position.z"] })();
  await world.run(500);
  const paths = warn.mock.calls.map((call) => /numbers at (\S+);/.exec(call.arguments[0])[1]);
  assert.deepEqual(paths, ["Positon", "Position.z"]);
});
