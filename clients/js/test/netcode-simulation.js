// A world and its network in simulated time, so that netcode is tested to the millisecond. The
// streams are the client's own; only the daemon and the socket are stood in for.

import { Netcode } from "../worldd/netcode.js";
import { Stream } from "../worldd/stream.js";

const DRAW_MS = 16;
const MAX_SAVED_INPUTS = 8;
export const SELF = 1;

/** One row as a group of columns. */
function group(entity, data) {
  const column = (value) => {
    if (value === null) return null;
    if (typeof value !== "object" || Array.isArray(value)) return [value];
    return Object.fromEntries(Object.entries(value).map(([field, item]) => [field, [item]]));
  };
  const slots = Object.entries(data).map(([slot, value]) => [slot, column(value)]);
  return { entities: [entity], data: Object.fromEntries(slots) };
}

export class Simulation {
  nowMs = 0;
  tick = 0;
  /** What `world.clock` tells, and how many ticks a second really run. */
  rate = 30;
  pace = 30;
  /** The time that the next message takes, each way. Messages keep their order. */
  up = () => 60;
  down = () => 60;
  isHidden = false;
  /** A stream without room is later sent one frame for all that it missed. */
  hasRoom = () => true;
  fields = { x: "f32", fire: "bool" };
  /** Runs in each tick, with the inputs that are due. It calls `set`, `despawn` and `emit`. */
  rule = () => {};
  rows = new Map();
  waiting = [];
  sent = [];

  #tickedMs = 0;
  #wires = { up: [], down: [] };
  #streams = new Set();
  #saved = MAX_SAVED_INPUTS;
  #applied = 0;

  constructor(t) {
    // Node 18 refuses an assignment.
    const setNow = (value) =>
      Object.defineProperty(performance, "now", { value, configurable: true });
    const { now } = performance;
    setNow(() => this.nowMs);
    t.after(() => setNow(now));
    this.client = {
      status: "connected",
      entity: SELF,
      call: (method) =>
        new Promise((resolve) =>
          this.#send("up", () => {
            const answer = this.#answer(method);
            this.#send("down", () => resolve(answer));
          }),
        ),
      sendInput: (data, { seen }) => {
        const input = { seq: this.sent.length + 1, data, seen };
        this.#send("up", () => this.waiting.push(input));
        return this.sent.push(input);
      },
      subscribe: (query, options) => {
        const feed = { options, isOwn: query.startsWith("$self"), parts: [] };
        const owner = { onDone: () => this.#streams.delete(feed), isMoving: () => false };
        feed.stream = new Stream(query, options, owner);
        this.#send("up", () => this.#streams.add(feed) && this.#reset(feed));
        return feed.stream;
      },
    };
    this.net = new Netcode(this.client);
  }

  set(entity, data) {
    this.rows.set(entity, { ...this.rows.get(entity), ...data });
    this.#tell(entity, { changed: [group(entity, this.rows.get(entity))] });
  }

  despawn(entity) {
    this.rows.delete(entity);
    this.#tell(entity, { removed: [entity], despawned: [entity] });
  }

  emit(name) {
    this.#tell(null, { events: [{ name, tick: this.tick }] });
  }

  /** Loses all that is on its way. */
  disconnect() {
    this.client.status = "reconnecting";
    this.#wires = { up: [], down: [] };
    this.waiting = [];
    this.#applied = 0;
  }

  /** Also stands for a seek, or a restart at an earlier tick. */
  reconnect() {
    this.client.status = "connected";
    for (const feed of this.#streams) this.#reset(feed);
  }

  /** Lets time pass. Gives what `look` gave after each `update`. */
  async run(spanMs, look = () => {}) {
    const looks = [];
    for (const endMs = this.nowMs + spanMs; this.nowMs < endMs;) {
      this.nowMs++;
      if (!this.pace) this.#tickedMs = this.nowMs;
      else if (this.nowMs >= this.#tickedMs + 1000 / this.pace) this.#step();
      for (const wire of Object.values(this.#wires)) {
        while (wire[0]?.atMs <= this.nowMs) {
          wire.shift().deliver();
          for (let turn = 0; turn < 5; turn++) await null;
        }
      }
      if (this.isHidden || this.nowMs % DRAW_MS !== 0) continue;
      this.net.update();
      looks.push(look());
    }
    return looks;
  }

  #step() {
    this.#tickedMs += 1000 / this.pace;
    this.tick++;
    this.#saved = Math.min(this.#saved + 1, MAX_SAVED_INPUTS);
    const inputs = this.waiting.splice(0, this.#saved);
    this.#saved -= inputs.length;
    this.#applied = inputs.at(-1)?.seq ?? this.#applied;
    this.rule(inputs);
    for (const feed of this.#streams) {
      const { every = 1, inputs: wantsInputs } = feed.options;
      if (this.tick % every !== 0) continue;
      if (!this.hasRoom()) feed.skipped = (feed.skipped ?? 0) + 1;
      else if (feed.parts.length > 0 || (wantsInputs && inputs.length > 0)) this.#frame(feed);
    }
  }

  #tell(entity, part) {
    for (const feed of this.#streams) {
      // A frame names an entity once.
      feed.parts = feed.parts.filter((other) => entity === null || other.entity !== entity);
      if (!feed.isOwn || entity === SELF) feed.parts.push({ entity, ...part });
    }
  }

  #reset(feed) {
    const rows = [...this.rows].filter(([entity]) => !feed.isOwn || entity === SELF);
    feed.parts = [{ reset: true, added: rows.map(([entity, data]) => group(entity, data)) }];
    this.#frame(feed);
  }

  #frame(feed) {
    const common = { tick: this.tick, input: feed.options.inputs ? this.#applied : undefined };
    const parts = [...feed.parts.map((part) => ({ ...common, ...part, more: true })), common];
    parts[0].skipped = feed.skipped;
    [feed.parts, feed.skipped] = [[], 0];
    this.#send("down", () => parts.forEach((part) => feed.stream.receive(part)));
  }

  #answer(method) {
    if (method === "input.describe") return { fields: this.fields };
    if (method === "component.list") {
      return { components: [{ name: "Position", fields: { x: "f32" } }] };
    }
    const { tick, rate } = this;
    return { tick, rate, dt: 1 / (rate || 30), elapsed_ms: this.nowMs - this.#tickedMs };
  }

  #send(way, deliver) {
    if (this.client.status !== "connected") return;
    this.#wires[way].push({ atMs: this.nowMs + this[way](), deliver });
  }
}

/** The differences between neighbours. */
export const steps = (numbers) => numbers.slice(1).map((number, at) => number - numbers[at]);

/** Gives delays from `leastMs` to `mostMs`, the same ones in each run. */
export function jitter(leastMs, mostMs, seed = 1) {
  return () => leastMs + ((seed = (seed * 48271) % 2147483647) / 2147483647) * (mostMs - leastMs);
}
