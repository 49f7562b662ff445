import { bindMethods } from "./bind.js";
import { equal } from "./equal.js";
import { Slot } from "./slot.js";

/** @import { Data, Mirror as PublicMirror } from "../worldd.js" */
/** @import { SlotValues } from "./slot.js" */
/** @typedef {{entities: Float64Array | number[], data?: Record<string, SlotValues>}} Rows */

const FIRST_CAPACITY = 64;

/**
 * Entities in dense rows. A new one takes the next row; the last fills the place of a removed one.
 * A ranked stream then arranges the rows, so that each one's number is its place in `order`.
 * @implements {PublicMirror}
 */
export class Mirror {
  /** @type {readonly number[]} */
  order = Object.freeze([]);

  #entities = new Float64Array(FIRST_CAPACITY);
  /** @type {Map<number, number>} */
  #rows = new Map();
  /** @type {Slot[]} */
  #slots = [];
  #keepsLostSlots;

  /** @param {boolean} keepsLostSlots Whether a lost slot stays as null. Under `*` it does not. */
  constructor(keepsLostSlots) {
    this.#keepsLostSlots = keepsLostSlots;
    bindMethods(this);
  }

  // A getter is not bound, so these two go through methods that are.

  get size() {
    return this.rowCount();
  }

  get entities() {
    return this.entityColumn();
  }

  /** @param {number} entity */
  has(entity) {
    return this.#rows.has(entity);
  }

  /** @param {number} entity */
  indexOf(entity) {
    return this.#rows.get(entity) ?? -1;
  }

  /** @param {number} entity */
  get(entity) {
    const row = this.#rows.get(entity);
    return row === undefined ? undefined : this.dataAt(row);
  }

  keys() {
    return this.#rows.keys();
  }

  *values() {
    for (const row of this.#rows.values()) yield this.dataAt(row);
  }

  /** @returns {Generator<[number, Data]>} */
  *[Symbol.iterator]() {
    for (const [entity, row] of this.#rows) yield [entity, this.dataAt(row)];
  }

  /**
   * @param {string} slot
   * @param {string} [field]
   */
  column(slot, field) {
    const column = this.#slots.find(({ name }) => name === slot)?.column(field);
    return column?.numbers.subarray(0, this.size) ?? new Float64Array(this.size).fill(NaN);
  }

  // The rest is for the getters and the stream.

  rowCount() {
    return this.#rows.size;
  }

  entityColumn() {
    return this.#entities.subarray(0, this.size);
  }

  /** @param {number} row */
  dataAt(row) {
    /** @type {Data} */
    let data = {};
    for (const slot of this.#slots) {
      const value = slot.get(row);
      if (value === undefined) continue;
      if (slot.name === "__proto__") data = { ...data, [slot.name]: value };
      else data[slot.name] = value;
    }
    return data;
  }

  /**
   * Writes slots, adding the entities that are new. Returns the rows written.
   * @param {Rows} rows
   */
  write({ entities, data = {} }) {
    const ids = entities instanceof Float64Array ? entities : Float64Array.from(entities);
    const rows = this.#place(ids);
    for (const [name, values] of Object.entries(data)) {
      const slot = this.#slot(name);
      if (values !== null) slot.write(rows, values);
      else for (const row of rows) slot.clear(row, this.#keepsLostSlots);
    }
    return rows;
  }

  /**
   * Returns whether the entity was there.
   * @param {number} entity
   */
  remove(entity) {
    const row = this.#rows.get(entity);
    if (row === undefined) return false;
    const last = this.size - 1;
    this.#entities[row] = this.#entities[last];
    this.#rows.set(this.#entities[last], row);
    this.#entities[last] = 0;
    this.#rows.delete(entity);
    for (const slot of this.#slots) slot.move(last, row);
    return true;
  }

  /** @param {number[]} order Every entity of the mirror. */
  arrange(order) {
    if (equal(order, this.order)) return;
    order.forEach((entity, rank) => this.#exchange(this.indexOf(entity), rank));
    this.#rows = new Map(order.map((entity, rank) => [entity, rank]));
    this.order = Object.freeze(order);
  }

  /**
   * Exchanges contents, so that the mirror that users hold stays the same object across a reset.
   * @param {Mirror} other
   */
  swap(other) {
    [this.#entities, other.#entities] = [other.#entities, this.#entities];
    [this.#rows, other.#rows] = [other.#rows, this.#rows];
    [this.#slots, other.#slots] = [other.#slots, this.#slots];
    [this.order, other.order] = [other.order, this.order];
  }

  /**
   * @param {number} a
   * @param {number} b
   */
  #exchange(a, b) {
    if (a === b) return;
    const entities = this.#entities;
    [entities[a], entities[b]] = [entities[b], entities[a]];
    this.#rows.set(entities[a], a).set(entities[b], b);
    for (const slot of this.#slots) slot.exchange(a, b);
  }

  /**
   * The row of each entity. Frames list entities in the daemon's storage order, as did the frame
   * that added them, so the row after the previous one is usually right and saves the look-up.
   * @param {Float64Array} ids
   */
  #place(ids) {
    const rows = new Int32Array(ids.length);
    let row = -1;
    for (let index = 0; index < ids.length; index++) {
      const entity = ids[index];
      row++;
      if (row === this.#entities.length || this.#entities[row] !== entity) {
        row = this.#rows.get(entity) ?? this.#append(entity);
      }
      rows[index] = row;
    }
    return rows;
  }

  /** @param {number} entity */
  #append(entity) {
    const row = this.size;
    if (row === this.#entities.length) {
      const old = this.#entities;
      this.#entities = new Float64Array(2 * row);
      this.#entities.set(old);
      for (const slot of this.#slots) slot.grow(2 * row);
    }
    this.#entities[row] = entity;
    this.#rows.set(entity, row);
    return row;
  }

  /** @param {string} name */
  #slot(name) {
    let slot = this.#slots.find((candidate) => candidate.name === name);
    if (!slot) this.#slots.push((slot = new Slot(name, this.#entities.length)));
    return slot;
  }
}
