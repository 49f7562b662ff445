// Token functions, renewal, and the ways in which a session ends.

import assert from "node:assert/strict";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { connect } from "../worldd.js";
import * as harness from "./harness.js";

const { openClient, startDaemon, startProxy, startRelay, temporaryFolder, until } = harness;
const tokens = [{ token: "admin-secret", role: "admin" }];
const components = [{ name: "Gold", type: "i32" }];
const source = `worldd.procedure("earn", {}, function(_, from)
  local gold = get(from, "Gold")
  gold.value = gold.value + 1
  return gold.value
end)`;

/** A daemon behind a relay, with two players. `join` gives a token function its answers in turn. */
async function startGame(t, flags) {
  const game = await startDaemon(t, { tokens, components, flags });
  await game.control.call("system.load", { name: "rules", source });
  for (const Name of ["ann", "bob"]) {
    await game.control.call("entity.spawn", { components: { Name, Gold: 0 } });
  }
  const rights = { entity: "ann", read: ["Gold"], call: ["earn"] };
  const warn = t.mock.method(console, "warn", () => {});
  return Object.assign(game, {
    relay: await startRelay(t, game.address),
    asked: 0,
    statuses: [],
    warnings: () => warn.mock.calls.map((call) => call.arguments[0]),
    issue: async (params) =>
      (await game.control.call("auth.issue", { ...rights, ...params })).token,
    connect: (token, options) =>
      openClient(t, game.relay.address, {
        token,
        onStatus: (status, error) => game.statuses.push([status, error?.kind, error?.reason]),
        ...options,
      }),
    join: (answers, options) =>
      game.connect(() => answers[Math.min(game.asked++, answers.length - 1)](), options),
  });
}

function backendIsDown() {
  throw new Error("the backend is down");
}
const hang = () => new Promise(() => {});

/** Tells the client that a token of a day is nearly over, so that no test races a real expiry. */
async function hastenRenewal(t, game) {
  const rewrite = (text) => text.replace(/"ttl":86\d{3}/, '"ttl":0');
  game.relay.target = (await startProxy(t, game.address, { rewrite })).address;
}

async function revokeWhileCutOff(game, client) {
  game.relay.cut();
  await until(() => client.status === "reconnecting");
  await game.control.call("auth.revoke", { entity: "ann" });
  game.relay.restore();
}

test("after_a_crash_a_player_gets_a_new_token_and_its_write_happens_once", async (t) => {
  const flags = ["--data", temporaryFolder(t)];
  const game = await startGame(t, flags);
  const client = await game.join([game.issue]);
  const stream = client.subscribe("Gold");
  await stream.ready;
  const { entity } = await client.call("auth.info");

  game.relay.muteDaemon();
  const first = client.procedure("earn", {}, { once: true });
  const gold = async () => (await game.control.call("entity.get", { entity })).components.Gold;
  await until(async () => (await gold()) === 1);
  await game.control.call("entity.spawn"); // Answered once it and all before it are stored.
  await game.stop("SIGKILL");
  game.relay.cut();
  const second = client.procedure("earn", {}, { once: true });

  const restarted = await startDaemon(t, { tokens, components, flags });
  game.control = restarted.control;
  game.relay.target = restarted.address;
  game.relay.restore();
  assert.deepEqual([await first, await second, await gold(), game.asked], [1, 2, 2, 2]);
  await game.control.call("world.step");
  await until(() => stream.mirror.get(entity).Gold === 2);
});

test("a_good_token_is_kept_across_a_reconnect_however_long_it_lasts", async (t) => {
  const game = await startGame(t);
  const client = await game.join([() => game.issue({ ttl: 366 * 86400 })]);
  await client.call("auth.info");
  game.relay.loseReply();
  assert.equal(await client.procedure("earn", {}, { once: true }), 1);
  await sleep(50);
  assert.deepEqual([game.asked, game.relay.attempts], [1, 2]);
});

test("a_renewal_that_fails_is_tried_again_on_the_same_connection", async (t) => {
  const game = await startGame(t);
  await hastenRenewal(t, game);
  const client = await game.join([
    game.issue,
    backendIsDown,
    backendIsDown,
    () => "wrong",
    () => game.issue({ ttl: 600 }),
  ]);
  await until(async () => (await client.call("auth.info")).ttl > 500);
  assert.deepEqual([game.statuses, game.relay.attempts], [[], 1]);
  assert.deepEqual(game.warnings(), [
    "worldd: the token function failed: the backend is down",
    "worldd: a renewal was refused: this token is not known",
  ]);
});

test("a_token_function_ends_a_live_session_with_null", async (t) => {
  const game = await startGame(t);
  await hastenRenewal(t, game);
  const client = await game.join([game.issue, () => null]);
  await until(() => client.status === "closed");
  assert.deepEqual(game.statuses, [["closed", "Unauthorized", "declined"]]);
});

test("a_daemon_without_auth_info_is_asked_once_and_never_renewed", async (t) => {
  const game = await startGame(t);
  const isInfo = ({ method }) => method === "auth.info";
  const proxy = await startProxy(t, game.address, {
    refuse: (each) => isInfo(each) && "MethodNotFound",
  });
  game.relay.target = proxy.address;
  const client = await game.join([game.issue]);
  await sleep(200);
  assert.equal(await client.procedure("earn"), 1);
  assert.deepEqual([game.asked, proxy.requests.filter(isInfo).length], [1, 1]);
});

test("an_expired_token_closes_a_client_unless_a_function_gives_the_next", async (t) => {
  const game = await startGame(t);
  const token = await game.issue({ ttl: 1.5 });
  const afterExpiry = () => (game.statuses.length > 0 ? game.issue() : backendIsDown());
  let end;
  const [fixed, renewing] = await Promise.all([
    game.connect(token, { onStatus: (_, error) => (end = error) }),
    game.join([() => token, afterExpiry]),
  ]);
  await until(() => fixed.status === "closed" && game.statuses.length === 2);
  assert.deepEqual([end.kind, end.reason], ["Unauthorized", "expired"]);
  const expired = ["reconnecting", "Unauthorized", "expired"];
  assert.deepEqual(game.statuses, [expired, ["connected", undefined, undefined]]);
  assert.equal(await renewing.procedure("earn"), 1);
});

test("a_reconnect_outlasts_a_backend_that_fails_or_hangs", async (t) => {
  const game = await startGame(t);
  const client = await game.join([game.issue, backendIsDown, hang, game.issue], { timeoutMs: 700 });
  await revokeWhileCutOff(game, client);
  assert.deepEqual([await client.procedure("earn", {}, { once: true }), game.asked], [1, 4]);
});

for (const [name, answer, reason] of [
  ["a_fresh_token_that_is_refused", "wrong", undefined],
  ["null_from_the_token_function", null, "declined"],
]) {
  test(`${name}_closes_the_client_with_its_streams_and_writes`, async (t) => {
    const game = await startGame(t);
    const client = await game.join([game.issue, () => answer]);
    let end;
    await client.subscribe("Gold", { ended: (error) => (end = error) }).ready;
    await revokeWhileCutOff(game, client);
    const error = await client.procedure("earn", {}, { once: true }).catch((cause) => cause);
    assert.deepEqual([error.kind, error.cause, game.asked], ["Disconnected", end, 2]);
    assert.deepEqual(game.statuses.at(-1), ["closed", "Unauthorized", reason]);
  });
}

test("a_write_that_was_sent_is_not_repeated_as_another_player", async (t) => {
  const game = await startGame(t);
  const client = await game.join([game.issue, () => game.issue({ entity: "bob" })]);
  game.relay.mute();
  const write = client.procedure("earn", {}, { once: true });
  await revokeWhileCutOff(game, client);
  await assert.rejects(write, { kind: "Disconnected", message: /another caller's/ });
  assert.equal(await client.procedure("earn"), 1);
});

test("a_stopping_daemon_says_so_and_is_waited_for_without_asking_the_backend", async (t) => {
  const game = await startGame(t);
  await game.join([game.issue]);
  await game.stop();
  await until(() => game.relay.attempts > 2);
  assert.deepEqual(game.statuses, [["reconnecting", "Unavailable", "stopping"]]);
  assert.equal(game.asked, 1);
});

test("the_first_connect_names_what_is_wrong_with_the_token_function", async (t) => {
  const { address } = await startDaemon(t, { tokens });
  for (const [token, error] of [
    [backendIsDown, { kind: "Disconnected", cause: new Error("the backend is down") }],
    [async () => ({ token: "x" }), /a token or null, not a value of type object/],
    [() => undefined, /not a value of type undefined/],
    [() => "wrong", { kind: "Unauthorized" }],
    [() => null, { kind: "Unauthorized", reason: "declined" }],
  ]) {
    await assert.rejects(connect(address, { token }), error);
  }
});
