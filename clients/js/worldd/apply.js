// Applies whole frames to a mirror, and says which callbacks that calls for.

/** @import { Data, WorldEvent } from "../worldd.js" */
/** @import { Group, Mirror } from "./mirror.js" */

/**
 * The params of one `stream.frame` message.
 * @typedef {object} Part
 * @property {number} stream
 * @property {number} tick
 * @property {string} [cursor]
 * @property {boolean} [reset]
 * @property {boolean} [more]
 * @property {number} [skipped]
 * @property {Group[]} [added]
 * @property {Group[]} [changed]
 * @property {number[]} [removed]
 * @property {number[]} [despawned]
 * @property {Data} [resources]
 * @property {WorldEvent[]} [events]
 * @property {number} [events_lost]
 */

/**
 * @typedef {object} Difference
 * @property {number[]} removed Entities.
 * @property {Iterable<number>} added Rows of the mirror.
 * @property {Iterable<number>} changed Rows too. Both are worked out only if they are iterated.
 */

/**
 * What the mirror held decides between added and changed, since a lifecycle stream may change or
 * remove an entity that it never showed.
 * @param {Mirror} mirror
 * @param {Part[]} parts
 * @returns {Difference}
 */
export function applyFrame(mirror, parts) {
  // Removing moves rows, so it comes first. From then on, every row past `kept` is a new entity.
  const removed = parts.flatMap((part) => part.removed ?? []).filter((id) => mirror.remove(id));
  const kept = mirror.size;
  const written = parts
    .flatMap((part) => [...(part.added ?? []), ...(part.changed ?? [])])
    .map((group) => mirror.write(group));

  function* added() {
    for (let row = kept; row < mirror.size; row++) yield row;
  }
  function* changed() {
    for (const rows of written) for (const row of rows) if (row < kept) yield row;
  }
  return { removed, added: added(), changed: changed() };
}

/**
 * @param {Mirror} before
 * @param {Mirror} after
 * @returns {Difference}
 */
export function compare(before, after) {
  const entities = after.entities;
  function* added() {
    for (let row = 0; row < entities.length; row++) if (!before.has(entities[row])) yield row;
  }
  function* changed() {
    for (let row = 0; row < entities.length; row++) {
      const old = before.get(entities[row]);
      if (old && !equal(old, after.dataAt(row))) yield row;
    }
  }
  const removed = [...before.keys()].filter((entity) => !after.has(entity));
  return { removed, added: added(), changed: changed() };
}

/**
 * Whether two JSON values are the same.
 * @param {any} a
 * @param {any} b
 * @returns {boolean}
 */
function equal(a, b) {
  if (typeof a !== "object" || typeof b !== "object" || a === null || b === null) return a === b;
  const keys = Object.keys(a);
  return (
    Array.isArray(a) === Array.isArray(b) &&
    keys.length === Object.keys(b).length &&
    keys.every((key) => Object.hasOwn(b, key) && equal(a[key], b[key]))
  );
}
