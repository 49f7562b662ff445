import { equal } from "../equal.js";

/** @import { QueryState } from "../../react.js" */
/** @import { Client, Data, Group, Query, Row, Stream, SubscribeOptions } from "../../worldd.js" */

/** @type {QueryState} */
export const LOADING = Object.freeze({
  rows: Object.freeze([]),
  groups: Object.freeze([]),
  resources: Object.freeze({}),
  loading: true,
  error: null,
});

/**
 * A stream as a store for `useSyncExternalStore`: subscribed only while it is listened to, and read
 * as a state that never changes, but is replaced after a whole frame. Making one has no effect, as
 * React may throw a render away.
 */
export class LiveQuery {
  #client;
  #query;
  #options;
  #state = LOADING;
  /** @type {Set<() => void>} */
  #listeners = new Set();
  /** @type {Stream | undefined} */
  #stream;
  /** @type {Map<number, Row>} */
  #rows = new Map();
  /** What the callbacks have told of since the last frame. */
  #isStale = { rows: true, groups: true };

  /**
   * @param {Client} client
   * @param {Query | null} query
   * @param {SubscribeOptions} options
   */
  constructor(client, query, options) {
    this.#client = client;
    this.#query = query;
    this.#options = options;
  }

  getState = () => this.#state;

  /** @param {() => void} listener */
  listen = (listener) => {
    this.#stream ??= this.#subscribe();
    this.#listeners.add(listener);
    return () => {
      this.#listeners.delete(listener);
      // StrictMode listens again at once, and then keeps the stream.
      Promise.resolve().then(() => {
        if (this.#listeners.size > 0) return;
        this.#stream?.unsubscribe();
        this.#stream = undefined;
      });
    };
  };

  #subscribe() {
    this.#isStale = { rows: true, groups: true };
    const markRows = () => void (this.#isStale.rows = true);
    /** @type {(entity: number, data: Data) => void} */
    const write = (entity, data) => {
      if (equal(this.#rows.get(entity)?.data, data)) return;
      this.#rows.set(entity, { entity, data });
      markRows();
    };
    const { aggregate } = this.#options;
    const stream = this.#client.subscribe(this.#query, {
      ...this.#options,
      added: write,
      changed: write,
      removed: (entity) => (this.#rows.delete(entity), markRows()),
      reordered: this.#isRanked() ? markRows : undefined,
      group: aggregate ? () => void (this.#isStale.groups = true) : undefined,
      frame: () => this.#showFrame(stream),
      ended: (error) => this.#show({ ...this.#state, loading: false, error }),
    });
    return stream;
  }

  #isRanked() {
    return typeof this.#options.limit === "number";
  }

  /** @param {Stream} stream */
  #showFrame({ mirror, groups, resources }) {
    const last = this.#state;
    const next = { ...last, loading: false, error: null };
    if (this.#isStale.rows) {
      // An earlier stream leaves rows behind, if React has hidden the component and shown it again.
      if (this.#rows.size > mirror.size) {
        for (const entity of this.#rows.keys()) if (!mirror.has(entity)) this.#rows.delete(entity);
      }
      const entities = this.#isRanked() ? mirror.order : mirror.entities.slice().sort();
      const rows = Array.from(entities, (entity) => /** @type {Row} */ (this.#rows.get(entity)));
      next.rows = keepIfSame(last.rows, rows);
    }
    if (this.#isStale.groups)
      next.groups = keepIfSame(last.groups, listGroups(groups, last.groups));
    if (!equal(last.resources, resources)) next.resources = resources;
    this.#isStale = { rows: false, groups: false };
    const keys = /** @type {(keyof QueryState)[]} */ (Object.keys(next));
    if (keys.some((key) => next[key] !== last[key])) this.#show(next);
  }

  /** @param {QueryState} state */
  #show(state) {
    this.#state = state;
    for (const listener of this.#listeners) listener();
  }
}

/**
 * A stream keeps a group's key as the same object for as long as its values stay.
 * @param {Stream["groups"]} groups
 * @param {readonly Group[]} last
 */
function listGroups(groups, last) {
  const known = new Map(last.map((group) => [group.key, group]));
  return Array.from(groups, ([key, values]) => known.get(key) ?? { key, values });
}

/**
 * @template T
 * @param {readonly T[]} last
 * @param {readonly T[]} next
 */
function keepIfSame(last, next) {
  const isSame = last.length === next.length && next.every((item, index) => item === last[index]);
  return isSame ? last : next;
}
