// Netcode against a real daemon, with the examples of docs/netcode.md.

import assert from "node:assert/strict";
import { test } from "node:test";
import { reactive } from "@vue/reactivity";
import { connect, guestSecret } from "../worldd.js";
import { Netcode } from "../worldd/netcode.js";
import { openClient, startDaemon, startProxy, startRelay, until } from "./harness.js";
import { blocksOf } from "./manual.js";

const ADMISSION = `define { name = "Position", fields = { x = "f32", y = "f32" } }
  worldd.admit(function(join)
    return { entity = join.entity or spawn { Position = {} }, read = { "Position" } }
  end)`;
const RULES = [ADMISSION, ...blocksOf("docs/netcode.md", "lua"), "tick = walk"].join("\n");
const [, CONTROLS] = blocksOf("docs/netcode.md", "js");

function keepUpdating(t, net, look = () => {}) {
  const timer = setInterval(() => look(net.update()), 5);
  t.after(() => clearInterval(timer));
}

async function startWorld(t, source = RULES) {
  const daemon = await startDaemon(t, { components: [] });
  await daemon.control.call("system.load", { name: "rules", source });
  await daemon.control.call("world.configure", { rate: 60 });
  return daemon;
}

test("the_manuals_player_walks_without_a_correction_and_goes_on_after_a_reconnect", async (t) => {
  const { address, control } = await startWorld(t);
  const relay = await startRelay(t, address, { delayMs: 20 });
  const world = await openClient(t, relay.address, { join: { guest: guestSecret() } });
  const net = new Netcode(world);
  const view = net.interpolate("Position");
  const page = new Function("net", "onkeydown", "onkeyup", `${CONTROLS} return { keys, me };`);
  const { keys, me } = page(net);
  keepUpdating(t, net);
  const walkTo = async (x) => {
    Object.assign(keys, { ArrowRight: 1, ArrowDown: 0.3 });
    await until(() => me.state?.Position.x > x);
    Object.assign(keys, { ArrowRight: 0, ArrowDown: 0 });
    await until(async () => {
      const { Position } = (await control.call("entity.get", { entity: world.entity })).components;
      const shown = view.get(world.entity).Position;
      return (
        Math.fround(Position.y) === me.state.Position.y && Math.abs(shown.x - Position.x) < 0.1
      );
    });
  };
  await walkTo(60);
  assert.equal(me.corrections, 0);
  relay.cut();
  await until(() => world.status === "reconnecting");
  relay.restore();
  await walkTo(120);
});

test("a_move_ends_views_and_inputs_and_the_netcode_serves_the_next_world", async (t) => {
  const { address, control } = await startWorld(t);
  await control.call("world.create", { world: "next", rate: 20 });
  await control.call("system.load", { world: "next", name: "rules", source: RULES });
  const world = await openClient(t, address, { join: { guest: guestSecret() } });
  const net = reactive(new Netcode(world));
  keepUpdating(t, net);
  const reasons = [];
  const ended = ({ reason }) => reasons.push(reason);
  const view = reactive(net.interpolate("Position", { ended }));
  await net.sendInputs(() => ({ x: 1 }), { ended }).ready;
  await until(() => view.size === 1 && view.get(world.entity).Position.x > 0);

  await world.join({ world: "next" });
  assert.deepEqual(reasons, ["joined", "joined"]);
  const next = net.interpolate("Position");
  await net.sendInputs(() => ({ y: 1 })).ready;
  assert.equal(net.clock.rate, 20);
  await until(() => next.get(world.entity)?.Position.y > 0);
  assert.equal(next.get(world.entity).Position.x, 0);
  net.close();
});

test("inputs_that_cannot_be_sent_say_why", async (t) => {
  const { address, control } = await startWorld(t, ADMISSION);
  const player = await openClient(t, address, { join: { guest: guestSecret() } });
  const ready = (client) => new Netcode(client).sendInputs(() => ({}), { ended() {} }).ready;
  await assert.rejects(ready(player), /no script of this world calls worldd.input/);
  await assert.rejects(ready(control), /player/);
  assert.throws(() => new Netcode(connect), /takes a client/);
  assert.throws(() => new Netcode(player).predict("Position", { input() {} }), /step must be/);
});

test("a_view_plays_the_past_between_its_ticks_and_follows_a_seek", async (t) => {
  const source = `define { name = "Position", fields = { x = "f32" } }
    local ship = spawn { Position = {} }
    function tick(_, number) get(ship, "Position").x = number end`;
  const { control } = await startDaemon(t, { components: [] });
  await control.call("system.load", { name: "rules", source });
  await control.call("world.configure", { retain: 600 });
  await control.call("world.step", { count: 1000 });
  const net = new Netcode(control);
  const view = net.interpolate("Position", { at: 500, speed: 0.5 });
  const looks = [];
  keepUpdating(t, net, () => view.size && looks.push([view.tick, view.get(1).Position.x]));
  await until(() => looks.filter(([tick]) => !Number.isInteger(tick)).length > 20);
  await view.stream.seek({ at: 100, speed: 0 });
  assert.deepEqual([view.tick, view.get(1).Position.x], [100, 100]);
  for (const [tick, x] of looks) assert.ok(Math.abs(tick - x) < 1e-9, `${x} at tick ${tick}`);
});

test("a_replay_shows_where_the_player_was_and_not_where_it_is_predicted", async (t) => {
  const { address, control } = await startWorld(t, RULES.replace("read =", "past = 60, read ="));
  await control.call("world.configure", { retain: 60 });
  const world = await openClient(t, address, { join: { guest: guestSecret() } });
  const net = new Netcode(world);
  keepUpdating(t, net);
  await until(() => net.clock.tick > 3);
  const { tick: at } = await world.call("world.clock");
  const me = net.predict("Position", { input: () => ({ x: 1 }), step() {} });
  await until(() => me.shown?.Position.x > 0);
  const replay = net.interpolate("Position", { at, speed: 0 });
  await replay.ready;
  assert.equal(replay.get(world.entity).Position.x, 0);
});

test("inputs_outlast_a_passing_refusal_and_never_wait_for_a_closed_client", async (t) => {
  const { address } = await startWorld(t);
  const kinds = ["LimitExceeded"];
  const refuse = ({ method }) => method === "input.describe" && kinds.shift();
  const proxy = await startProxy(t, address, { refuse });
  const world = await openClient(t, proxy.address, { join: { guest: guestSecret() } });
  const net = new Netcode(world);
  await net.sendInputs(() => null).ready;
  assert.deepEqual(kinds, []);

  const { ready } = net.sendInputs(() => null);
  world.close();
  await ready;
});

test("a_move_out_of_a_dropped_world_ends_views_and_inputs_quietly", async (t) => {
  const { address, control } = await startWorld(t);
  await control.call("world.create", { world: "match", rate: 60 });
  await control.call("system.load", { world: "match", name: "rules", source: RULES });
  const world = await openClient(t, address, { join: { world: "match", guest: guestSecret() } });
  const net = new Netcode(world);
  await Promise.all([net.interpolate("Position").ready, net.sendInputs(() => null).ready]);
  const logged = t.mock.method(console, "error", () => {});
  await Promise.all([
    control.call("world.drop", { world: "match" }),
    world.join({ world: "main" }),
  ]);
  assert.equal(logged.mock.callCount(), 0);
});
