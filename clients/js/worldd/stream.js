import { applyFrame, compare } from "./apply.js";
import { bindMethods } from "./bind.js";
import { toWire } from "./encode.js";
import { equal } from "./equal.js";
import { throwLater } from "./error.js";
import { Groups } from "./groups.js";
import { Mirror } from "./mirror.js";
import { refuseUnknown } from "./options.js";
import { Playhead, toSeek } from "./playhead.js";
import { selectsEverything, withEmptyRegion, withRegion } from "./query.js";
import { wait } from "./wait.js";

/** @import * as api from "../worldd.js" */
/** @import { Difference, Part } from "./apply.js" */
/** @import { WorlddError } from "./error.js" */
/** @import { GroupChange } from "./groups.js" */
/** @import { Link } from "./link.js" */
/** @typedef {{onDone(): void, isMoving(): boolean}} Owner The client, as its streams see it. */

/** For a daemon of release 0.1, which cannot size the window itself. */
const FIXED_WINDOW = 4;
/** Between attempts to resume in a world that is unavailable. */
const RESUME_PAUSE_MS = 250;
const CALLBACKS = [
  ...["added", "changed", "removed", "reordered", "group"],
  ...["event", "eventsLost", "frame", "ended"],
];
/** These go to `stream.subscribe` as they are. */
const PARAMS = [
  ...["order", "limit", "offset", "aggregate"],
  ...["world", "every", "decimals", "resources", "events", "window", "lossless", "adapt"],
  ...["progress", "inputs"],
];
/** The callbacks that would never run without an option. */
const NEEDS = /** @type {const} */ ([
  ["event", "events", "a list of their names"],
  ["reordered", "limit", "which makes a stream ranked"],
  ["group", "aggregate", "such as {by, values}"],
]);

/** @param {number} count */
const warnOfLostEvents = (count) => console.warn(`worldd: a stream lost ${count} events`);

/**
 * A mirror, fed by one of the daemon's streams after another as links come and go.
 * @implements {api.Stream}
 */
export class Stream {
  /** @type {api.Data} */
  resources = {};
  groups = new Groups();
  /** @type {number | null} */
  tick = null;
  /** @type {string | null} */
  past = null;
  /** @type {number | null} */
  input = null;
  /** Whether it ended only because the client moved, which is no failure. */
  wasLeft = false;

  /** @type {api.Query | null} */
  #query;
  /** @type {api.SubscribeOptions} */
  #callbacks;
  /** @type {api.Data} */
  #params;
  #owner;
  #done = false;
  /** @type {{resolve(): void, reject(error: WorlddError): void} | undefined} Until `ready`. */
  #readiness;

  /** @type {Link | undefined} */
  #link;
  /** @type {number | undefined} */
  #id;
  /** @type {string | undefined} Of the last frame that reached the mirror. */
  #cursor;
  /** @type {Part[]} Of the frame that is arriving. */
  #parts = [];
  /** @type {{mirror: Mirror, groups: Groups} | undefined} What a reset brought, until shown. */
  #replacement;
  /** @type {Part[]} What frames have told of events, until the callbacks hear it. */
  #unheard = [];
  #playhead = new Playhead();

  /** @type {api.Region | undefined} The region that the next stream must have. */
  #region;
  /** The stream is not yet at the wanted region, so its frames are kept from the mirror. */
  #misplaced = false;
  /** Whether that was so when the arriving frame began. */
  #frameMisplaced = false;
  /** @type {(() => void)[] | undefined} While `start` awaits its reply: who waits with it. */
  #waiting;

  /**
   * @param {api.Query | null} query
   * @param {api.SubscribeOptions} options
   * @param {Owner} owner
   */
  constructor(query, options, owner) {
    if (typeof query !== "string" && typeof query !== "object") {
      throw new TypeError("subscribe takes a query's text or spec; an id is lost on a reconnect");
    }
    refuseUnknown("subscribe", options, [...CALLBACKS, ...PARAMS, "at", "speed"]);
    for (const [callback, option, hint] of NEEDS) {
      if (options[callback] && (options[option] ?? null) === null) {
        throw new TypeError(`the callback "${callback}" needs the option "${option}", ${hint}`);
      }
    }
    this.#query = toWire(query);
    this.#callbacks = options;
    const params = Object.entries(options).filter(([name]) => PARAMS.includes(name));
    this.#params = toWire(Object.fromEntries(params));
    this.#playhead.set(toSeek(options));
    this.#owner = owner;
    this.mirror = this.#emptyMirror();
    /** @type {Promise<void>} */
    this.ready = new Promise((resolve, reject) => (this.#readiness = { resolve, reject }));
    // A refusal must be heard somewhere, and once is enough.
    if (options.ended) this.ready.catch(() => {});
    bindMethods(this);
  }

  /** @param {api.Region} within */
  async move(within) {
    const region = toWire(within);
    while (this.#waiting) await new Promise((wake) => this.#waiting?.push(() => wake(null)));
    if (this.#done) return;
    try {
      if (this.#id !== undefined) {
        await this.#link?.call("stream.move", { stream: this.#id, within: region });
      }
    } catch (error) {
      if (/** @type {WorlddError} */ (error).kind !== "Disconnected") throw error;
    }
    this.#region = region;
  }

  /** @param {api.SeekOptions} [options] */
  async seek(options = {}) {
    if (typeof options !== "object" || options === null || options instanceof Date) {
      throw new TypeError("seek takes options, such as {at: 1200}");
    }
    refuseUnknown("seek", options, ["at", "speed"]);
    const seek = toSeek(options);
    while (this.#waiting) await new Promise((wake) => this.#waiting?.push(() => wake(null)));
    if (this.#done) return;
    const link = this.#link;
    if (!link || this.#id === undefined) return this.#playhead.set(seek);
    const params = { stream: this.#id, ...seek };
    await new Promise((resolve, reject) => {
      const finish = () => resolve(null);
      link.request("stream.seek", params, {
        resolve: () => {
          this.#playhead.set(seek);
          if (seek.at === undefined || this.#done) finish();
          else this.#playhead.onArrival(finish);
        },
        reject: (error) => {
          if (error.kind !== "Disconnected" && !this.#done) return reject(error);
          this.#playhead.set(seek);
          finish();
        },
      });
    });
  }

  unsubscribe() {
    this.#stop();
    this.#readiness?.resolve();
  }

  // The rest is for the connection and its link.

  /** @param {Link} link */
  start(link) {
    this.#link = link;
    this.#id = undefined;
    this.#parts = [];
    this.#replacement = undefined;

    // If the query cannot be spelt with its region, the stream starts elsewhere, then moves.
    const query = this.#region ? withRegion(this.#query, this.#region) : this.#query;
    this.#misplaced = query === undefined;
    const { target, speed } = this.#playhead;
    // A misplaced stream needs a reset, which a cursor of the past always brings.
    const resumes = !target && (!this.#misplaced || this.past !== null);
    const params = {
      ...this.#params,
      format: "columns",
      window: this.#params.window ?? (link.hasKeepalive ? "auto" : FIXED_WINDOW),
      query: this.#misplaced ? withEmptyRegion(String(this.#query)) : (query ?? undefined),
      cursor: resumes ? this.#cursor : undefined,
      at: target?.at ?? undefined,
      speed,
    };
    this.#waiting = [];
    link.request("stream.subscribe", params, {
      resolve: ({ stream }) => this.#attach(link, stream),
      reject: (error) => this.#refused(error),
    });
  }

  /** @param {Part} part */
  receive(part) {
    if (this.#parts.length === 0) {
      this.#frameMisplaced = this.#misplaced;
      this.#playhead.frameBegan();
    }
    this.#parts.push(part);
    if (part.more) return;
    const parts = this.#parts;
    this.#parts = [];
    this.#apply(parts);
    // Only now, so that slow callbacks get fewer frames rather than older ones.
    const isAuto = (this.#params.window ?? "auto") === "auto";
    if (!this.#done) this.#link?.acknowledge(part.stream, part.cursor, isAuto);
  }

  /** The link is lost, so no frame is worth waiting for. */
  interrupt() {
    this.#playhead.release();
  }

  /** @param {WorlddError} error */
  fail(error) {
    if (this.#done) return;
    this.#stop();
    const { ended } = this.#callbacks;
    // The world that a client is leaving may be dropped first.
    this.wasLeft =
      error.reason === "joined" || (error.kind === "UnknownWorld" && this.#owner.isMoving());
    if (this.wasLeft) this.#readiness?.resolve();
    else this.#readiness?.reject(error);
    try {
      if (ended) ended(error);
      else if (!this.#readiness && !this.wasLeft)
        console.error(`worldd: a stream ended: ${error.message}`);
    } catch (thrown) {
      throwLater(thrown);
    }
  }

  #emptyMirror() {
    return new Mirror(!selectsEverything(this.#query));
  }

  /**
   * @param {Link} link
   * @param {number} stream
   */
  #attach(link, stream) {
    this.#wake();
    if (this.#done) return link.notify("stream.unsubscribe", { stream });
    this.#id = stream;
    link.streams.set(stream, this);
    if (!this.#misplaced) return;
    const params = { stream, within: this.#region };
    link.request("stream.move", params, {
      resolve: () => (this.#misplaced = false),
      reject: (error) => this.#refused(error),
    });
  }

  /** @param {WorlddError} error */
  #refused(error) {
    this.#wake();
    // A cluster's world may be between owners. The past is another matter: few daemons can play it.
    const isInPresent = this.tick !== null && this.past === null && !this.#playhead.target;
    if (error.kind === "Unavailable" && isInPresent && this.#id === undefined) this.#startLater();
    else if (error.kind !== "Disconnected") this.fail(error);
  }

  async #startLater() {
    const link = /** @type {Link} */ (this.#link);
    await wait(RESUME_PAUSE_MS, link.signal);
    if (!this.#done && !link.lost) this.start(link);
  }

  #wake() {
    for (const wake of this.#waiting ?? []) wake();
    this.#waiting = undefined;
  }

  #stop() {
    if (this.#done) return;
    this.#done = true;
    this.#owner.onDone();
    this.#playhead.release();
    if (this.#id === undefined) return;
    this.#link?.streams.delete(this.#id);
    this.#link?.notify("stream.unsubscribe", { stream: this.#id });
  }

  /** @param {Part[]} parts */
  #apply(parts) {
    if (parts[0].reset) this.#replacement = { mirror: this.#emptyMirror(), groups: new Groups() };
    const replacement = this.#replacement;
    const { mirror, groups } = replacement ?? this;
    const oldOrder = this.mirror.order;
    let rows = applyFrame(mirror, parts);
    let changedGroups = groups.write(parts.flatMap((part) => part.groups ?? []));
    this.#applyResources(parts);
    this.#unheard.push(...parts.filter((part) => part.events || part.events_lost));
    if (this.#frameMisplaced) return;

    if (replacement) {
      this.mirror.swap(mirror);
      this.#replacement = undefined;
      rows = compare(mirror, this.mirror);
      changedGroups = this.groups.replace(groups);
    }
    this.#cursor = parts[parts.length - 1].cursor;
    this.tick = parts[0].tick;
    this.past = parts[0].past ?? null;
    this.input = parts[0].input ?? null;
    this.#playhead.frameApplied();
    this.#readiness?.resolve();
    this.#readiness = undefined;
    const reordered = !equal(oldOrder, this.mirror.order);
    this.#announce({ ...rows, reordered, groups: changedGroups }, parts, replacement !== undefined);
  }

  /** @param {Part[]} parts */
  #applyResources(parts) {
    if (parts[0].reset) this.resources = {};
    for (const { resources } of parts) {
      if (!resources) continue;
      const merged = Object.entries({ ...this.resources, ...resources });
      this.resources = Object.fromEntries(merged.filter(([, value]) => value !== null));
    }
  }

  /**
   * Runs the callbacks. One that throws does not cost the others theirs, or a renderer would stay
   * out of step with the mirror for good.
   * @param {Difference & {reordered: boolean, groups: GroupChange[]}} difference
   * @param {Part[]} parts
   * @param {boolean} reset
   */
  #announce(difference, parts, reset) {
    const { mirror } = this;
    const { added, changed, removed, reordered, group, event, eventsLost, frame } = this.#callbacks;
    const { entities } = mirror;
    let threw = false;
    /**
     * @template T
     * @param {Iterable<T>} items
     * @param {(item: T) => void} callback
     */
    const each = (items, callback) => {
      for (const item of items) {
        if (this.#done) return;
        try {
          callback(item);
        } catch (error) {
          if (!threw) throwLater(error);
          threw = true;
        }
      }
    };

    if (removed) {
      const despawned = new Set(parts.flatMap((part) => part.despawned ?? []));
      each(difference.removed, (entity) => removed(entity, despawned.has(entity)));
    }
    if (added) each(difference.added, (row) => added(entities[row], mirror.dataAt(row)));
    if (changed) each(difference.changed, (row) => changed(entities[row], mirror.dataAt(row)));
    if (reordered && difference.reordered) each([mirror.order], reordered);
    if (group) each(difference.groups, ({ key, values }) => group(key, values));
    for (const part of this.#unheard.splice(0)) {
      if (part.events_lost) each([part.events_lost], eventsLost ?? warnOfLostEvents);
      if (event) each(part.events ?? [], event);
    }
    if (frame) {
      const skipped = parts.find((part) => part.skipped)?.skipped ?? 0;
      const { tick, input } = parts[0];
      each([{ tick, reset, skipped, ...(input === undefined ? {} : { input }) }], frame);
    }
  }
}
