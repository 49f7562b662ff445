// The rules, the flock and the login service, a tick at a time.

import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { SIGHT } from "../page/streams.mjs";
import { GAME, openClient, startGame, until } from "./support.js";

const run = (file, ...args) => promisify(execFile)(process.execPath, [join(GAME, file), ...args]);

async function addPlayer(t, game, name, Position) {
  const { entity, token } = await (await game.logIn(name.padEnd(16, "-"))).json();
  const world = await openClient(t, game.address, { token });
  await game.step();
  await game.set(entity, { Position });
  return {
    entity,
    world,
    steer: (Steering) => world.call("entity.set", { entity, components: { Steering } }),
    dash: (data) => world.call("event.emit", { name: "dash", data }),
  };
}

test("a_hostile_player_neither_stops_the_rules_nor_outruns_them", async (t) => {
  const game = await startGame(t, { rate: 0, creatures: 0 });
  const { entity, world, steer, dash } = await addPlayer(t, game, "eve", { x: 500, y: 500 });
  for (const x of [NaN, Infinity, -Infinity]) {
    await steer({ x, y: 1 });
    await game.step(2);
  }
  const odd = [undefined, null, true, 7, "x", [], [1, 2], {}, { x: 1 }, { x: "1", y: "1" }];
  for (const data of [...odd, { x: {}, y: [] }, { x: 1e308, y: 1e308 }, { x: NaN, y: NaN }]) {
    await game.set(entity, { Body: { dashed: 10 } });
    await dash(data);
    await game.step();
  }
  await game.admin.call("event.emit", { name: "dash", data: { x: 1, y: 0 } });
  await game.step();
  assert.deepEqual((await game.get(entity)).Position, { x: 500, y: 500 });

  await game.set(entity, { Body: { dashed: 10 } });
  await steer({ x: 3e38, y: 0 });
  for (let tick = 0; tick < 30; tick++) {
    await dash({ x: 2 ** 32, y: 0 });
    await game.step();
  }
  const { x } = (await game.get(entity)).Position;
  assert.ok(x > 800 && x < 900, `a second of swimming and one dash, not ${x - 500}`);

  const cheat = world.call("entity.set", { entity, components: { Diver: { score: 99 } } });
  await assert.rejects(cheat, { kind: "Forbidden" });
  const { systems } = await game.admin.call("system.list");
  assert.deepEqual(
    systems.map(({ name, error }) => [name, error]),
    ["populate", "flock", "rules"].map((name) => [name, null]),
  );
});

test("a_player_sees_only_what_is_near", async (t) => {
  const game = await startGame(t, { rate: 0, creatures: 5000 });
  const { world } = await addPlayer(t, game, "ann", { x: 1000, y: 1000 });
  const { rows } = await world.call("query.run", { query: "Position" });
  assert.equal(rows.length, await game.count(`within(Position, 1000, 1000, ${SIGHT})`));
  assert.ok(rows.length > 100 && rows.length < 2000);
});

test("a_round_ends_with_a_winner_and_the_absent_leave", async (t) => {
  const game = await startGame(t, { rate: 0, creatures: 0 });
  const ann = await addPlayer(t, game, "ann", { x: 100, y: 100 });
  const bob = await addPlayer(t, game, "bob", { x: 900, y: 900 });
  const winners = [];
  const event = ({ data }) => winners.push(data.entity);
  await ann.world.subscribe(null, { events: ["won"], event }).ready;
  await game.set(bob.entity, { Diver: { score: 1000 } });
  await game.step(61 * 30);
  await until(() => winners.length > 0);
  assert.deepEqual(winners, [bob.entity]);
  assert.equal(await game.count("Diver.score >= 1000"), 0);

  await ann.steer({ x: 0, y: 0 });
  await game.step(61 * 30);
  const { rows } = await game.admin.call("query.run", { query: "+Diver" });
  assert.deepEqual(rows, [{ entity: ann.entity, data: {} }]);
});

test("editing_the_rules_changes_the_running_game", async (t) => {
  const game = await startGame(t);
  assert.equal(await game.count("Coin == 50"), 0);
  const { entity } = await addPlayer(t, game, "ann", { x: 0, y: 0 });
  writeFileSync(game.rules, readFileSync(game.rules, "utf8").replace("and 5 or 1", "and 50 or 50"));
  await until(async () => {
    await game.admin.call("batch.despawn", { query: "Coin < 50" });
    return (await game.count("Coin == 50")) > 0;
  });
  assert.ok((await game.get(entity)).Diver);
});

test("each_world_has_its_own_flock_which_schools", async (t) => {
  const game = await startGame(t, { rate: 0, creatures: 2000 });
  const resize = (value) =>
    game.admin.call("resource.set", { world: "pond", name: "Arena", value });
  await game.admin.call("world.create", { world: "pond" });
  for (const value of [
    { creatures: 50, size: 500 },
    { creatures: 20, size: NaN },
    { creatures: 30, size: -1 },
  ]) {
    await resize(value);
    await game.admin.call("world.step", { world: "pond", count: 3 });
    assert.equal(await game.count("Creature", "pond"), value.creatures);
  }

  await game.step(300);
  const { rows } = await game.admin.call("query.run", { query: "Position, Velocity" });
  assert.equal(rows.length, 2000);
  const squares = new Map();
  for (const { Position, Velocity } of rows.map(({ data }) => data)) {
    const square = `${Math.floor(Position.x / 100)} ${Math.floor(Position.y / 100)}`;
    const [x, y] = squares.get(square) ?? [0, 0];
    const speed = Math.hypot(Velocity.x, Velocity.y);
    squares.set(square, [x + Velocity.x / speed, y + Velocity.y / speed]);
  }
  const alignment = [...squares.values()].reduce((sum, way) => sum + Math.hypot(...way), 0) / 2000;
  assert.ok(alignment > 0.7, `neighbours head the same way, not ${alignment}`);
});

test("the_login_refuses_a_short_key_and_a_newcomer_to_a_full_game", async (t) => {
  const game = await startGame(t, { rate: 0 });
  assert.equal((await game.logIn("short")).status, 400);
  assert.equal((await fetch(`${game.url}login.mjs`)).status, 404);
  const { entity } = await (await game.logIn("the-first-player")).json();
  const names = Array.from({ length: 999 }, (_, index) => `extra-${index}`);
  await game.admin.call("batch.set", { entities: names, components: { Diver: {} }, create: true });
  assert.equal(await (await game.logIn("one-player-too-many")).text(), "the game is full");
  assert.equal((await (await game.logIn("the-first-player")).json()).entity, entity);
});

test("a_bot_collects_coins", async (t) => {
  const game = await startGame(t, { bots: 1 });
  await until(async () => (await game.count("Diver.score > 0, Steering.x != 0")) === 1);
});

test("the_benchmark_reports_each_system_and_refuses_a_bad_flag", async () => {
  const { stdout } = await run("bench.mjs", "--players=3", "--creatures=100", "--seconds=1");
  assert.match(stdout, /3 players, 6 streams.*mean tick +\d.*flock +\d.*rules +\d/s);
  await assert.rejects(run("bench.mjs", "--players=many"), { stderr: /--players must be/ });
});
