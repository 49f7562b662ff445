// The storage of a mirror: for each slot of the query, one column a field.

/** @typedef {Float64Array | unknown[]} Values An item for each entity of a group. */
/** @typedef {Values | Record<string, Values> | null} SlotValues */

/** What a row holds in a slot. */
const ABSENT = 0;
const NULL = 1;
const PRESENT = 2;

class Column {
  /** Each row as a number, or NaN. */
  numbers;
  /** @type {unknown[] | null} The value of each row that is not a number on the wire. */
  #others = null;

  /** @param {number} capacity */
  constructor(capacity) {
    this.numbers = new Float64Array(capacity).fill(NaN);
  }

  /** @param {number} capacity */
  grow(capacity) {
    const old = this.numbers;
    this.numbers = new Float64Array(capacity).fill(NaN, old.length);
    this.numbers.set(old);
    if (this.#others) this.#others.length = capacity;
  }

  /** @param {number} row */
  get(row) {
    const other = this.#others?.[row];
    return other === undefined ? this.numbers[row] : other;
  }

  /**
   * @param {number} row
   * @param {unknown} value
   */
  set(row, value) {
    if (typeof value === "number") {
      this.numbers[row] = value;
      if (this.#others) this.#others[row] = undefined;
    } else {
      // Infinities and 64-bit integers travel as strings.
      this.numbers[row] = typeof value === "object" || value === "" ? NaN : Number(value);
      (this.#others ??= new Array(this.numbers.length))[row] = value;
    }
  }

  /**
   * @param {Int32Array} rows
   * @param {Values} values
   */
  write(rows, values) {
    if (values instanceof Float64Array && !this.#others) {
      scatter(this.numbers, rows, values);
    } else {
      for (let index = 0; index < rows.length; index++) this.set(rows[index], values[index]);
    }
  }
}

/**
 * A function of its own, so that the engine only ever sees typed arrays in this loop.
 * @param {Float64Array} target
 * @param {Int32Array} rows
 * @param {Float64Array} values
 */
function scatter(target, rows, values) {
  for (let index = 0; index < rows.length; index++) target[rows[index]] = values[index];
}

export class Slot {
  #states;
  /** @type {string[] | null} The fields of a record. Any other value has one column, and null. */
  #fields = null;
  #columns;
  /** @type {Record<string, unknown>} Copying it gives every record of this slot the same shape. */
  #blank = {};

  /**
   * @param {string} name
   * @param {number} capacity
   */
  constructor(name, capacity) {
    this.name = name;
    this.#states = new Uint8Array(capacity);
    this.#columns = [new Column(capacity)];
  }

  /** @param {number} capacity */
  grow(capacity) {
    const old = this.#states;
    this.#states = new Uint8Array(capacity);
    this.#states.set(old);
    for (const column of this.#columns) column.grow(capacity);
  }

  /** @param {string} [field] */
  column(field) {
    if (field === undefined) return this.#fields ? undefined : this.#columns[0];
    return this.#columns[this.#fields?.indexOf(field) ?? -1];
  }

  /**
   * @param {number} row
   * @returns {unknown} Undefined if the row lacks this slot.
   */
  get(row) {
    const state = this.#states[row];
    if (state !== PRESENT) return state === NULL ? null : undefined;
    const fields = this.#fields;
    if (!fields) return this.#columns[0].get(row);
    const record = { ...this.#blank };
    for (let index = 0; index < fields.length; index++) {
      record[fields[index]] = this.#columns[index].get(row);
    }
    return record;
  }

  /**
   * @param {Int32Array} rows
   * @param {NonNullable<SlotValues>} values
   */
  write(rows, values) {
    if (Array.isArray(values) || values instanceof Float64Array) {
      this.#shape(null);
      this.#columns[0].write(rows, values);
    } else {
      this.#shape(Object.keys(values));
      Object.values(values).forEach((items, index) => this.#columns[index].write(rows, items));
    }
    const states = this.#states;
    for (let index = 0; index < rows.length; index++) states[rows[index]] = PRESENT;
  }

  /**
   * @param {number} row
   * @param {boolean} keepKey Whether the row goes on to show this slot, as null.
   */
  clear(row, keepKey) {
    this.#states[row] = keepKey ? NULL : ABSENT;
    for (const column of this.#columns) column.set(row, NaN);
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  move(from, to) {
    this.#states[to] = this.#states[from];
    for (const column of this.#columns) column.set(to, column.get(from));
    this.clear(from, false);
  }

  /**
   * @param {number} a
   * @param {number} b
   */
  exchange(a, b) {
    [this.#states[a], this.#states[b]] = [this.#states[b], this.#states[a]];
    for (const column of this.#columns) {
      const value = column.get(a);
      column.set(a, column.get(b));
      column.set(b, value);
    }
  }

  /**
   * The shape is learnt from the frames. Under `*` it changes when a component is altered.
   * @param {string[] | null} fields
   */
  #shape(fields) {
    if (fields?.join() === this.#fields?.join()) return;
    const capacity = this.#states.length;
    this.#columns = (fields ?? [undefined]).map(
      (name) => this.column(name) ?? new Column(capacity),
    );
    this.#fields = fields;
    this.#blank = Object.fromEntries((fields ?? []).map((name) => [name, null]));
  }
}
