import { bindMethods } from "../bind.js";
import { throwLater } from "../error.js";
import { selectsEverything } from "../query.js";
import { Channels } from "./channels.js";
import { reportEnd } from "./report.js";
import { Timeline } from "./timeline.js";

/** @import * as api from "../../netcode.js" */
/** @import { Data, Frame, Query, WorldEvent } from "../../worldd.js" */
/** @import { Context } from "../netcode.js" */

/**
 * An entity's smoothed numbers from `tick` on, and once it is known, how they go on from there.
 * @typedef {object} Waypoint
 * @property {number} tick
 * @property {number[]} numbers
 * @property {{start: number, end: number, difference: number[]}} [move] None for a teleport.
 */

/** @typedef {{entity: number, data: Data, waypoint?: Waypoint}} Row */

/**
 * What a frame told. Nothing in it begins to move before the tick `start`.
 * @typedef {object} Delta
 * @property {number} tick
 * @property {number} start
 * @property {[entity: number, despawned: boolean][]} removed
 * @property {Row[]} rows
 * @property {WorldEvent[]} events
 */

/** The view makes up about two thirds of a difference from its timeline in this long. */
const CATCH_UP_MS = 400;
/** It does so by running slower, or at most this much faster. */
const MAX_CATCH_UP = 0.25;
/** A view that is further behind jumps. That also bounds what a hidden tab keeps. */
const MAX_BEHIND_MS = 500;

/** @returns {Delta} */
const emptyDelta = () => ({ tick: 0, start: 0, removed: [], rows: [], events: [] });

/**
 * A stream's frames wait in a queue until their tick is shown. Rows are moved when they are read.
 * @implements {api.View}
 */
export class View {
  /** @type {number | null} */
  tick = null;
  delayMs = 0;

  #context;
  #options;
  #channels;
  #timeline;
  #arriving = emptyDelta();
  /** @type {Delta[]} */
  #queue = [];
  /** @type {Map<number, Row>} As of `tick`. */
  #rows = new Map();
  /** @type {Map<number, Waypoint>} As of the newest frame. */
  #newest = new Map();
  #newestTick = -1;
  #updatedMs = 0;
  #arrivedMs = 0;
  /** Whether the newest frame was merged from the ticks of a long wait. */
  #wasHeldUp = false;
  #isUnsubscribed = false;

  /**
   * @param {Context} context
   * @param {Query} query
   * @param {api.ViewOptions} options
   */
  constructor(context, query, options) {
    const { smooth, radians, degrees, teleport, delayMs, intervalMs, ...forStream } = options;
    for (const [name, value] of Object.entries({ delayMs, intervalMs })) {
      if (value !== undefined && !(Number.isFinite(value) && value >= 0)) {
        throw new RangeError(`${name} must be a number from 0 up, not ${value}`);
      }
    }
    this.#context = context;
    this.#options = options;
    this.#channels = new Channels(
      { smooth, radians, degrees, teleport },
      !selectsEverything(query),
    );
    this.#timeline = new Timeline(delayMs);
    /** @type {(entity: number, data: Data) => void} */
    const written = (entity, data) => void this.#arriving.rows.push({ entity, data });
    this.stream = context.client.subscribe(query, {
      world: context.world,
      ...forStream,
      added: written,
      changed: written,
      removed: (entity, despawned) => this.#arriving.removed.push([entity, despawned]),
      event: options.event && ((event) => this.#arriving.events.push(event)),
      frame: (frame) => {
        this.#receive(frame, performance.now());
        options.frame?.(frame);
      },
      ended: (error) => {
        // The last frames may hold what matters most, such as who won.
        this.#show(this.#newestTick);
        context.views.delete(this);
        reportEnd(this.stream, error, options.ended);
      },
    });
    this.ready = this.stream.ready;
    context.views.add(this);
    bindMethods(this);
  }

  // A getter is not bound, so this one goes through a method that is.
  get size() {
    return this.rowCount();
  }

  /** @param {number} entity */
  has(entity) {
    return this.#rows.has(entity);
  }

  /** @param {number} entity */
  get(entity) {
    const row = this.#rows.get(entity);
    return row && this.#dataOf(row);
  }

  keys() {
    return this.#rows.keys();
  }

  *values() {
    for (const row of this.#rows.values()) yield this.#dataOf(row);
  }

  /** @returns {Generator<[number, Data]>} */
  *[Symbol.iterator]() {
    for (const row of this.#rows.values()) yield [row.entity, this.#dataOf(row)];
  }

  unsubscribe() {
    this.#isUnsubscribed = true;
    this.#context.views.delete(this);
    this.stream.unsubscribe();
  }

  // The rest is for the getter and `Netcode`.

  rowCount() {
    return this.#rows.size;
  }

  /** @param {number} nowMs */
  update(nowMs) {
    const elapsedMs = Math.max(nowMs - this.#updatedMs, 0);
    this.#updatedMs = nowMs;
    if (this.tick === null || this.#queue.length === 0) return;
    const { tickMs } = this.#timeline;
    const wanted = this.#timeline.tickAt(nowMs);
    if (wanted === Infinity) return this.#show(wanted);

    const behindMs = (wanted - this.tick) * tickMs - elapsedMs;
    if (Math.max(behindMs, elapsedMs) > MAX_BEHIND_MS) return this.#show(wanted);
    const hurry = Math.min(behindMs / CATCH_UP_MS, MAX_CATCH_UP);
    const steady = this.tick + (elapsedMs * (1 + hurry)) / tickMs;
    // Ticks in which nothing moves can be jumped over unseen.
    const next = Math.max(steady, Math.min(wanted, this.#queue[0].start));
    this.#show(this.tick < this.#queue[0].start ? Math.min(next, wanted) : next);
  }

  /** @param {Row} row */
  #dataOf({ entity, data, waypoint }) {
    const { client, prediction } = this.#context;
    const tick = this.tick ?? 0;
    if (waypoint?.move && tick > waypoint.move.start) {
      const { start, end, difference } = waypoint.move;
      this.#channels.write(data, waypoint.numbers, difference, (tick - start) / (end - start));
    }
    const isPredicted = prediction && entity === client.entity && this.stream.past === null;
    return isPredicted ? prediction.overlay(data) : data;
  }

  /**
   * @param {Frame} frame
   * @param {number} nowMs
   */
  #receive({ tick, reset, skipped }, nowMs) {
    const delta = this.#arriving;
    this.#arriving = emptyDelta();
    const { rate, dt } = this.#context.clock;
    const { every = 1, intervalMs = 0 } = this.#options;
    // One such frame is an outage, which is not played again. Several in a row are a slow link.
    const isHeldUp = skipped > 0 && nowMs - this.#arrivedMs > MAX_BEHIND_MS;
    const isOutage = isHeldUp && !this.#wasHeldUp;
    [this.#wasHeldUp, this.#arrivedMs] = [isHeldUp, nowMs];
    const isJump = reset || tick < this.#newestTick || this.tick === null || isOutage;
    // What this frame changed was as before until the last tick that could have brought a frame.
    const stride = Math.max(Math.min(every + skipped, tick - this.#newestTick), 1);
    const interval = (intervalMs / 1000) * (rate || (dt ? 1 / dt : 0));
    delta.tick = tick;
    delta.start = isJump ? tick : tick - Math.max(stride, interval);

    if (isJump) this.#show(this.#newestTick);
    for (const [entity] of delta.removed) this.#newest.delete(entity);
    for (const row of delta.rows) this.#extend(row, delta, Math.max(stride / every, 1));
    this.#queue.push(delta);

    if (isJump) {
      this.#timeline.restart();
      this.tick = tick;
      for (const waypoint of this.#newest.values()) waypoint.tick = tick;
    } else if (tick > this.#newestTick) {
      const expectedTickMs = rate && this.stream.past === null ? 1000 / rate : 0;
      this.#timeline.add({ tick, start: delta.start, atMs: nowMs }, expectedTickMs);
      this.delayMs = this.#timeline.delayMs;
    }
    this.#newestTick = tick;
    this.#show(this.#timeline.tickAt(nowMs - 2 * MAX_BEHIND_MS));
  }

  /**
   * Leads a row's entity on from its last waypoint.
   * @param {Row} row
   * @param {Delta} delta
   * @param {number} moves How many frames were merged into this one.
   */
  #extend(row, { tick, start }, moves) {
    const numbers = this.#channels.read(row.data);
    const last = this.#newest.get(row.entity);
    row.waypoint = last;
    if (last && numbers.every((number, at) => Object.is(number, last.numbers[at]))) return;
    this.#newest.set(row.entity, (row.waypoint = { tick, numbers }));
    if (!last) return;
    const difference = this.#channels.difference(last.numbers, numbers);
    if (this.#channels.isTeleport(difference, moves)) return;
    const from = Math.max(start, last.tick, this.tick ?? 0);
    if (from < tick) last.move = { start: from, end: tick, difference };
  }

  /**
   * Goes on to a tick, but neither back nor past the newest frame.
   * @param {number} tick
   */
  #show(tick) {
    if (this.tick === null) return;
    this.tick = Math.max(this.tick, Math.min(tick, this.#newestTick));
    while (this.#queue.length > 0 && this.#queue[0].tick <= this.tick) {
      this.#apply(/** @type {Delta} */ (this.#queue.shift()));
    }
  }

  /** @param {Delta} delta */
  #apply(delta) {
    const { added, changed, removed, event } = this.#options;
    /** @type {(() => void)[][]} As for a stream, they run in this order once the frame is whole. */
    const [removals, additions, changes] = [[], [], []];
    for (const [entity, despawned] of delta.removed) {
      this.#rows.delete(entity);
      if (removed) removals.push(() => removed(entity, despawned));
    }
    for (const row of delta.rows) {
      const [callback, calls] = this.#rows.has(row.entity)
        ? [changed, changes]
        : [added, additions];
      this.#rows.set(row.entity, row);
      if (callback) calls.push(() => callback(row.entity, row.data));
    }
    const events = delta.events.map((each) => () => event?.(each));
    let threw = false;
    for (const call of [removals, additions, changes, events].flat()) {
      try {
        if (!this.#isUnsubscribed) call();
      } catch (error) {
        if (!threw) throwLater(error);
        threw = true;
      }
    }
  }
}
