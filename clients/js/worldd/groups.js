import { bindMethods } from "./bind.js";
import { encode } from "./encode.js";
import { equal } from "./equal.js";

/** @import { Data, Group, GroupKey, Groups as PublicGroups, KeyPart } from "../worldd.js" */
/** @typedef {{key: GroupKey, values: Data | null}} GroupChange Null values: the group has gone. */

/** @param {GroupKey | KeyPart} key */
const keyText = (key) => encode(Array.isArray(key) ? key : [key]);

/**
 * The mirror of an aggregate stream. A Map compares lists by identity, so keys are held as JSON.
 * @implements {PublicGroups}
 */
export class Groups {
  /** @type {Map<string, Group>} */
  #groups = new Map();

  constructor() {
    bindMethods(this);
  }

  /** A getter is not bound, so it goes through a method that is. */
  get size() {
    return this.groupCount();
  }

  /** @param {GroupKey | KeyPart} key */
  has(key) {
    return this.#groups.has(keyText(key));
  }

  /** @param {GroupKey | KeyPart} key */
  get(key) {
    return this.#groups.get(keyText(key))?.values;
  }

  *keys() {
    for (const { key } of this.#groups.values()) yield key;
  }

  *values() {
    for (const { values } of this.#groups.values()) yield values;
  }

  /** @returns {Generator<[GroupKey, Data]>} */
  *[Symbol.iterator]() {
    for (const { key, values } of this.#groups.values()) yield [key, values];
  }

  // The rest is for the getter and the stream.

  groupCount() {
    return this.#groups.size;
  }

  /**
   * Returns the changes that made a difference.
   * @param {GroupChange[]} changes
   */
  write(changes) {
    return changes.filter(({ key, values }) => {
      const text = keyText(key);
      if (values === null) return this.#groups.delete(text);
      if (equal(this.#groups.get(text)?.values, values)) return false;
      this.#groups.set(text, { key, values });
      return true;
    });
  }

  /**
   * Takes on the other's contents, and returns what that changed.
   * @param {Groups} other
   */
  replace(other) {
    const gone = [...this.keys()].filter((key) => !other.has(key));
    return this.write([...gone.map((key) => ({ key, values: null })), ...other.#groups.values()]);
  }
}
