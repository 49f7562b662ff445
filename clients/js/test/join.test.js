// Joining, moving between worlds, and inputs.

import assert from "node:assert/strict";
import { generateKeyPairSync, sign } from "node:crypto";
import { writeFileSync } from "node:fs";
import { test } from "node:test";
import { connect, guestSecret } from "../worldd.js";
import * as harness from "./harness.js";

const { openClient, startDaemon, startProxy, startRelay, temporaryFolder, until } = harness;
const tokens = [{ token: "admin-secret", role: "admin" }];
const guest = "a-secret-of-some-length";
const source = `
define { name = "Steps", type = "i32" }
define { name = "Visitor", fields = { identity = "string", data = "json", seen = "f64" } }
worldd.input { steps = "i32" }

worldd.admit(function(join)
  if find("closed") then worldd.refuse("closed for the night", { opens = 9 }) end
  local entity = join.entity or spawn { Steps = 0 }
  set(entity, { Visitor = { identity = join.identity, data = join.data } })
  return { entity = entity, read = { "Steps", "Visitor" }, call = { "walk" } }
end)

worldd.procedure("walk", {}, function(_, from)
  local steps = get(from, "Steps")
  steps.value = steps.value + 1
end)

function tick()
  for player, input, seen in worldd.inputs() do
    set(player, { Steps = get(player, "Steps").value + input.steps, Visitor = { seen = seen } })
  end
end`;

/** A daemon behind a relay, whose worlds "main" and "match" admit anyone. */
async function startGame(t, flags = []) {
  const game = await startDaemon(t, { tokens, components: [], flags });
  const call = game.control.call;
  await call("world.create", { world: "match", rate: 0 });
  await call("batch.spawn", { world: "match", count: 5, components: {} }); // So that ids differ.
  for (const world of ["main", "match"]) await call("system.load", { world, name: "a", source });
  const logged = t.mock.method(console, "error", () => {});
  return Object.assign(game, {
    call,
    relay: await startRelay(t, game.address),
    statuses: [],
    logged: () => logged.mock.calls.map((entry) => entry.arguments[0]),
    get: async (world, entity) => (await call("entity.get", { world, entity })).components,
    close: (world) => call("entity.spawn", { world, components: { Name: "closed" } }),
    connect: (join, options) =>
      openClient(t, game.relay.address, {
        join,
        onStatus: (status, error) => game.statuses.push([status, error?.reason ?? error?.kind]),
        ...options,
      }),
    /** Runs `meanwhile` while the client is cut off. */
    async interrupt(client, meanwhile = () => {}) {
      game.relay.cut();
      await until(() => client.status === "reconnecting");
      await meanwhile();
      game.relay.restore();
      await until(() => client.status !== "reconnecting");
    },
    async proxy(options) {
      const proxy = await startProxy(t, game.address, options);
      game.relay.target = proxy.address;
      return proxy;
    },
  });
}

const worldOf = async (client) => (await client.call("auth.info")).world;

test("a_guest_joins_again_after_a_reconnect_and_its_streams_resume", async (t) => {
  const game = await startGame(t);
  const data = { nick: "ann" };
  const client = await game.connect({ world: "match", guest, data });
  const { entity } = client;
  data.nick = "changed since";
  const resets = [];
  const stream = client.subscribe("Steps", { frame: ({ reset }) => resets.push(reset) });
  await stream.ready;

  let walked;
  await game.interrupt(client, () => void (walked = client.procedure("walk", {}, { once: true })));
  await walked;
  await game.call("world.step", { world: "match" });
  await until(() => stream.mirror.get(entity).Steps === 1);
  assert.deepEqual(resets.slice(1).filter(Boolean), []);
  assert.equal(client.entity, entity);
  assert.deepEqual((await game.get("match", entity)).Visitor.data, { nick: "ann" });
  assert.equal(game.control.entity, null);
});

test("a_player_whose_entity_died_comes_back_as_another", async (t) => {
  const game = await startGame(t);
  const client = await game.connect({ guest });
  const first = client.entity;
  const { mirror, ready } = client.subscribe("$self, Steps");
  await ready;
  await game.interrupt(client, () => game.call("entity.despawn", { entity: first }));
  assert.notEqual(client.entity, first);
  await game.call("world.step");
  await until(() => mirror.has(client.entity) && !mirror.has(first));
});

test("a_move_keeps_the_credentials_and_ends_the_old_streams_quietly", async (t) => {
  const game = await startGame(t);
  const client = await game.connect({ guest, data: "for the lobby" });
  const { identity } = (await game.get("main", client.entity)).Visitor;
  const reasons = [];
  await client.subscribe("Steps", { ended: ({ reason }) => reasons.push(reason) }).ready;
  await client.subscribe("Steps").ready;

  const moved = client.join({ world: "match" });
  const late = client.subscribe("Steps");
  await moved;
  await late.ready;
  assert.deepEqual([reasons, game.logged(), game.statuses], [["joined"], [], []]);
  assert.deepEqual((await game.get("match", client.entity)).Visitor, {
    identity,
    data: null,
    seen: 0,
  });
  assert.equal(game.relay.attempts, 1);

  await game.interrupt(client);
  assert.equal(await worldOf(client), "match");
  await Promise.all([client.join({ world: "main" }), client.join({ guest: guestSecret() })]);
  assert.notEqual((await game.get("main", client.entity)).Visitor.identity, identity);
});

test("a_refused_move_leaves_the_client_where_it_was_even_offline", async (t) => {
  const game = await startGame(t);
  const client = await game.connect({ guest });
  const { entity } = client;
  const { mirror } = client.subscribe("Steps");
  await game.close("match");
  const refusal = { kind: "Refused", message: "closed for the night", detail: { opens: 9 } };
  await assert.rejects(client.join({ world: "match" }), refusal);
  await assert.rejects(client.join({ world: "nowhere" }), { kind: "Unauthorized" });
  await assert.rejects(client.join({ guest: "short" }), { kind: "InvalidParams" });
  await assert.rejects(game.connect({ world: "match", guest }), refusal);

  let refused;
  await game.interrupt(client, () => {
    refused = assert.rejects(client.join({ world: "match" }), refusal);
  });
  await refused;
  await client.procedure("walk");
  await game.call("world.step");
  await until(() => mirror.get(entity)?.Steps === 1);
  assert.equal(client.entity, entity);
});

test("a_client_moves_on_after_its_world_was_dropped_but_not_after_close", async (t) => {
  const game = await startGame(t);
  const client = await game.connect({ world: "match", guest });
  await game.call("world.drop", { world: "match" });
  await until(() => client.status === "closed");
  await assert.rejects(client.join({ world: "match" }), { kind: "Unauthorized" });
  await client.join({ world: "main" });
  await game.interrupt(client);
  assert.equal(await worldOf(client), "main");
  assert.deepEqual(game.statuses.slice(0, 2), [
    ["closed", "dropped"],
    ["connected", undefined],
  ]);

  client.close();
  await assert.rejects(client.join({ world: "main" }), { kind: "Disconnected" });
});

test("a_move_that_loses_the_race_with_a_drop_connects_again", async (t) => {
  const game = await startGame(t);
  const client = await game.connect({ world: "match", guest });
  await client.subscribe("Steps").ready;
  // The join is sent again and again, and never reaches the daemon, until the drop has come.
  const refuse = ({ method }) => method === "auth.join" && isRacing && "Unavailable";
  let isRacing = false;
  const { requests } = await game.proxy({ refuse });
  await game.interrupt(client);
  isRacing = true;
  const moved = client.join({ world: "main" });
  await until(() => requests.some(({ params }) => params?.world === "main"));
  await game.call("world.drop", { world: "match" });
  await until(() => client.status === "reconnecting");
  isRacing = false;
  await moved;
  assert.equal(await worldOf(client), "main");
  assert.deepEqual(game.statuses.slice(2), [
    ["reconnecting", "dropped"],
    ["connected", undefined],
  ]);
  assert.deepEqual(game.logged(), []);
});

test("nothing_that_was_meant_for_one_world_reaches_the_next", async (t) => {
  const game = await startGame(t);
  const client = await game.connect({ guest });
  const outcomes = [];
  await game.interrupt(client, () => {
    const queued = client.procedure("walk", {}, { once: true });
    outcomes.push(assert.rejects(queued, { message: /never sent: the client has joined "match"/ }));
    outcomes.push(client.join({ world: "match" }));
  });
  await Promise.all(outcomes);
  assert.equal((await game.get("match", client.entity)).Steps, 0);

  const moved = client.join({ world: "main" });
  await null; // The join is on its way now, and these follow it.
  client.sendInput({ steps: 1 });
  await assert.rejects(client.procedure("walk"), { name: "WorlddError" });
  await moved;
  await game.call("world.step");
  assert.equal((await game.get("main", client.entity)).Steps, 0);
});

test("a_history_stays_with_the_world_in_which_it_began", async (t) => {
  const game = await startGame(t);
  const client = await game.connect({ guest });
  const asked = [];
  t.mock.method(client, "call", async (method, { world }) => {
    asked.push(world);
    if (asked.length === 1) await client.join({ world: "match" });
    return { changes: [], tick: 9, next: asked.length === 1 ? 1 : undefined };
  });
  await client.history(client.entity);
  assert.deepEqual(asked, ["main", "main", "main"]);
});

test("a_join_after_a_reconnect_outlasts_a_limit_and_an_expiry_but_not_a_refusal", async (t) => {
  const game = await startGame(t);
  const kinds = [];
  await game.proxy({
    refuse: ({ method }) => method === "auth.join" && kinds.shift(),
    rewrite: (text) => text.replace('"revoked"', '"expired"'),
  });
  const client = await game.connect({ guest });
  kinds.push("LimitExceeded", "StorageFailed");
  await game.call("auth.revoke", { entity: client.entity });
  await until(() => game.statuses.length === 2);
  assert.deepEqual([kinds, client.status], [[], "connected"]);
  await game.interrupt(client, () => game.close("main"));
  assert.deepEqual(game.statuses.at(-1), ["closed", "Refused"]);
});

test("a_first_join_that_is_put_off_is_tried_again_until_the_timeout", async (t) => {
  const game = await startGame(t);
  const kinds = ["Unavailable", "LimitExceeded", "Refused", "Unavailable", "StorageFailed"];
  await game.proxy({ refuse: ({ method }) => method === "auth.join" && kinds.shift() });
  await assert.rejects(game.connect({ guest }), { kind: "Refused" });
  const client = await game.connect({ guest });
  assert.deepEqual([await worldOf(client), kinds, game.statuses], ["main", [], []]);

  kinds.push(...Array(100).fill("Unavailable"));
  await assert.rejects(game.connect({ guest }, { timeoutMs: 1000 }), { kind: "Unavailable" });
  client.close();
  game.relay.cut();
  const { attempts } = game.relay;
  await assert.rejects(game.connect({ guest }), { kind: "Disconnected" });
  assert.equal(game.relay.attempts, attempts + 1);
});

test("a_kicked_player_does_not_join_again", async (t) => {
  const game = await startGame(t);
  const client = await game.connect({ guest });
  await game.call("auth.revoke", { entity: client.entity });
  await until(() => game.statuses.length > 0);
  assert.deepEqual(game.statuses, [["closed", "revoked"]]);
});

test("a_move_gives_up_at_its_deadline_or_on_close", async (t) => {
  const game = await startGame(t);
  const hasty = await game.connect({ guest }, { retryTimeoutMs: 1 });
  const patient = await game.connect({ guest });
  game.relay.cut();
  await assert.rejects(hasty.join({ world: "match" }), { kind: "Disconnected" });
  const move = patient.join({ world: "match" });
  await until(() => patient.status === "reconnecting");
  patient.close();
  await assert.rejects(move, { kind: "Disconnected" });
  game.relay.restore();
  await until(() => hasty.status === "connected");
  assert.deepEqual([await worldOf(hasty), patient.status], ["main", "closed"]);
});

test("a_jwt_function_is_asked_at_each_join", async (t) => {
  const { publicKey, privateKey } = generateKeyPairSync("ec", { namedCurve: "P-256" });
  const keys = `${temporaryFolder(t)}/keys.pem`;
  writeFileSync(keys, publicKey.export({ type: "spki", format: "pem" }));
  const game = await startGame(t, ["--jwt-keys", keys]);
  const jwtOf = (sub) => {
    const text = [{ alg: "ES256" }, { sub, exp: Math.round(Date.now() / 1000) + 600 }]
      .map((part) => Buffer.from(JSON.stringify(part)).toString("base64url"))
      .join(".");
    const key = { key: privateKey, dsaEncoding: "ieee-p1363" };
    return `${text}.${sign("sha256", Buffer.from(text), key).toString("base64url")}`;
  };
  const identity = async (world) => (await game.get(world, client.entity)).Visitor.identity;

  const answers = [...["ann", "bob", "cleo"].map(jwtOf), null];
  const client = await game.connect({ jwt: async () => answers.shift() });
  assert.equal(await identity("main"), "user:ann");
  await client.join({ world: "match" });
  assert.equal(await identity("match"), "user:bob");
  await game.interrupt(client);
  assert.equal(await identity("match"), "user:cleo");
  await game.interrupt(client);
  assert.deepEqual(game.statuses.at(-1), ["closed", "declined"]);

  await client.join({ jwt: jwtOf("dan") });
  assert.equal(await identity("match"), "user:dan");
  await assert.rejects(game.connect({ jwt: () => 7 }), { message: /the jwt function failed/ });
});

test("a_client_that_began_with_a_token_can_join", async (t) => {
  const game = await startGame(t);
  const client = await game.connect(undefined, { token: "admin-secret" });
  await client.subscribe("Steps").ready;
  await assert.rejects(client.join({ world: "match" }), /either the option "guest" or/);
  await assert.rejects(client.join({ world: "nowhere", guest }), { kind: "Unauthorized" });
  assert.equal((await client.call("auth.info")).role, "admin");
  await client.join({ world: "match", guest });
  assert.deepEqual([game.statuses, game.logged()], [[], []]);
  await game.interrupt(client);
  assert.equal((await client.call("auth.info")).entity, client.entity);
});

test("inputs_are_numbered_for_life_acknowledged_in_frames_and_dropped_offline", async (t) => {
  const game = await startGame(t);
  const client = await game.connect({ guest });
  const heard = [];
  const stream = client.subscribe("Steps", {
    inputs: true,
    frame: ({ input }) => heard.push(`${input}: ${stream.mirror.get(client.entity).Steps}`),
  });
  assert.equal(stream.input, null);
  await stream.ready;
  await game.call("world.step", { count: 3 });
  const play = async (steps, options) => {
    const seq = client.sendInput({ steps }, options);
    await client.call("world.clock");
    await game.call("world.step");
    await until(() => stream.input === seq);
  };

  await play(10, { seen: 1.5 });
  assert.equal((await game.get("main", client.entity)).Visitor.seen, 1.5);
  await game.interrupt(client, () => assert.equal(client.sendInput({ steps: 1000 }), 2));
  await play(5);
  assert.deepEqual([heard[0], heard[1], heard.at(-1)], ["0: 0", "1: 10", "3: 15"]);
  await client.join({ world: "match" });
  assert.equal(client.sendInput({}), 4);
});

test("mistaken_options_are_named", async () => {
  const refuses = (options, message) => assert.rejects(connect("127.0.0.1:0", options), message);
  await refuses({ join: "lobby" }, /join takes options/);
  await refuses({ join: { gest: guest } }, /no option "gest"/);
  await refuses({ join: { world: "lobby" } }, /either the option "guest" or the option "jwt"/);
  await refuses({ join: { guest, jwt: "a.b.c" } }, /either/);
  await refuses({ join: { guest }, token: "secret" }, /not both/);
  assert.throws(() => guestSecret({ per: "window" }), /"browser" or "tab", not "window"/);
  assert.notEqual(guestSecret(), guestSecret());
});
