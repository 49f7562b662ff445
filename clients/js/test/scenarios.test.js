// Runs tests/scenarios, whose README explains the steps.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { WorlddError } from "../worldd.js";
import { openClient, ROOT, startDaemon, startRelay, until } from "./harness.js";

const { components, scenarios } = JSON.parse(
  readFileSync(join(ROOT, "tests/scenarios/scenarios.json"), "utf8"),
);
const KINDS = ["added", "changed", "removed"];

function assertError(actual, { kind, path, detail }) {
  assert.ok(actual instanceof WorlddError, actual);
  assert.equal(actual.kind, kind);
  if (path) assert.equal(actual.path, path);
  if (detail !== undefined) assert.deepEqual(actual.detail, detail);
  return true;
}

function outcome(promise, error) {
  return error ? assert.rejects(promise, (actual) => assertError(actual, error)) : promise;
}

const byKey = (groups) =>
  new Map([...groups].map(([key, values]) => [JSON.stringify(key), values]));

class Steps {
  entities = {};
  heard = { added: [], changed: [], removed: [] };
  /** What a renderer would hold that knew only the callbacks. */
  drawn = new Map();
  drawnOrder = [];
  drawnGroups = new Map();
  /** When each token that the token function gave will have ended. */
  tokenEndsMs = [];
  tokensAsked = 0;

  constructor(t, control, relay) {
    Object.assign(this, { t, control, relay });
  }

  async call({ method, params, as }) {
    const result = await this.control.call(method, params);
    if (as) this.entities[as] = result.entity;
  }

  async connect({ world, token, player, error }) {
    const issue = async () => {
      this.tokensAsked++;
      const issued = await this.control.call("auth.issue", player);
      this.tokenEndsMs.push(performance.now() + 1000 * player.ttl);
      return issued.token;
    };
    const onStatus = (_, cause) => (this.cause = cause);
    const options = { world, token: player ? issue : token, onStatus };
    this.client = await outcome(openClient(this.t, this.relay.address, options), error);
  }

  async client_call({ method, params, once, result = {}, error }) {
    const reply = await outcome(this.client.call(method, { ...params, once }), error);
    for (const [key, value] of Object.entries(result)) assert.deepEqual(reply[key], value);
  }

  async procedure({ name, args, once, value, error }) {
    const given = await outcome(this.client.procedure(name, args, { once }), error);
    if (value !== undefined) assert.deepEqual(given, value);
  }

  async subscribe({ query, options = {}, error }) {
    const hear = (kind) => (entity, data) => {
      this.heard[kind].push(entity);
      if (kind === "removed") this.drawn.delete(entity);
      else this.drawn.set(entity, data);
    };
    const reordered = (order) => {
      assert.notDeepEqual(order, this.drawnOrder);
      this.drawnOrder = order;
    };
    const group = (key, values) => {
      const text = JSON.stringify(key);
      assert.notDeepEqual(values, this.drawnGroups.get(text) ?? null);
      if (values) this.drawnGroups.set(text, values);
      else this.drawnGroups.delete(text);
    };
    this.stream = this.client.subscribe(query, {
      ...options,
      ...("limit" in options && { reordered }),
      ...("aggregate" in options && { group }),
      ...Object.fromEntries(KINDS.map((kind) => [kind, hear(kind)])),
      ended: (cause) => (this.end = cause),
    });
    await outcome(this.stream.ready, error);
  }

  move({ within }) {
    return this.stream.move(within);
  }

  seek({ at, speed, error }) {
    return outcome(this.stream.seek({ at, speed }), error);
  }

  async history({ entity, components: names, since, page, changes, error }) {
    const options = { since, pageSize: page };
    const fetching = this.client.history(this.entities[entity], names, options);
    const history = await outcome(fetching, error);
    if (!changes) return;
    for (const change of history.changes) delete change.time;
    assert.deepEqual(history, { changes, gaps: [] });
  }

  unsubscribe() {
    this.stream.unsubscribe();
  }

  cut({ after_bytes }) {
    if (after_bytes) this.relay.cutAfter(after_bytes);
    else this.relay.cut();
  }

  lose_reply() {
    this.relay.loseReply();
  }

  async restore() {
    await until(() => this.relay.isCut);
    this.relay.restore();
  }

  async expect(step) {
    const count = (wanted = []) => wanted.length ?? wanted;
    await until(() => KINDS.every((kind) => this.heard[kind].length >= count(step[kind])));
    const order = step.order?.map((label) => this.entities[label]) ?? this.drawnOrder;
    const groups = step.groups && byKey(step.groups.map(({ key, values }) => [key, values]));
    if (step.order) await until(() => isDeepStrictEqual(this.drawnOrder, order));
    if (groups) await until(() => isDeepStrictEqual(this.drawnGroups, groups));
    await this.client.call("server.ping");

    for (const kind of KINDS) {
      const heard = this.heard[kind].splice(0);
      const wanted = step[kind] ?? [];
      if (typeof wanted === "number") assert.equal(heard.length, wanted, kind);
      else assert.deepEqual(heard.sort(), wanted.map((label) => this.entities[label]).sort(), kind);
    }
    const mirror = new Map(this.stream.mirror);
    assert.deepEqual(this.drawn, mirror);
    assert.deepEqual(this.stream.mirror.order, order);
    if (step.order) assert.deepEqual([...mirror.keys()], order);
    assert.deepEqual(byKey(this.stream.groups), groups ?? this.drawnGroups);
    if ("past" in step) assert.equal(this.stream.past !== null, step.past);
    if (step.mirror) {
      const rows = Object.entries(step.mirror).map(([label, data]) => [this.entities[label], data]);
      assert.deepEqual(mirror, new Map(rows));
    }
    if (step.same_as) {
      const { rows } = await this.control.call("query.run", { query: step.same_as });
      assert.deepEqual(mirror, new Map(rows.map(({ entity, data }) => [entity, data])));
    }
  }

  async expect_end({ error }) {
    await until(() => this.end);
    assertError(this.end, error);
  }

  async expect_renewal() {
    await until(() => this.tokensAsked > 1);
    await sleep(this.tokenEndsMs[0] + 100 - performance.now());
    await this.client.call("server.ping");
    assert.equal(this.relay.attempts, 1);
  }

  async expect_closed({ error }) {
    await until(() => this.client.status === "closed");
    assertError(this.cause, error);
    assert.ok(this.tokensAsked <= 1, "the token function was asked again");
  }
}

for (const { name, tokens, steps } of scenarios) {
  test(name, async (t) => {
    const { address, control } = await startDaemon(t, { components, tokens });
    const runner = new Steps(t, control, await startRelay(t, address));
    for (const [index, step] of steps.entries()) {
      try {
        await runner[step.do](step);
      } catch (error) {
        t.diagnostic(`at step ${index}: ${JSON.stringify(step)}`);
        throw error;
      }
    }
  });
}
