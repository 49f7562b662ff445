// Reads the daemon's messages. Nearly all of a frame is columns of short decimals, which JSON.parse
// reads several times slower than the loop here, and into boxed arrays. So this reader walks a
// frame down to its columns, reads those of plain decimals into Float64Arrays, and hands every
// other value to JSON.parse.

import { toBytes, toText } from "./text.js";

const FRAME_START = '{"jsonrpc":"2.0","method":"stream.frame",';
/** Below this, JSON.parse alone is faster. */
const MIN_FRAME_BYTES = 2048;

/** With at most 15 digits, both sides of `digits / 10^n` are exact, so it rounds correctly. */
const MAX_DIGITS = 15;
const POWERS_OF_TEN = Float64Array.from({ length: MAX_DIGITS + 1 }, (_, n) => Number(`1e${n}`));

const SPACE = 0x20;
const QUOTE = 0x22;
const COMMA = 0x2c;
const MINUS = 0x2d;
const POINT = 0x2e;
const ZERO = 0x30;
const COLON = 0x3a;
const OPEN_LIST = 0x5b;
const BACKSLASH = 0x5c;
const CLOSE_LIST = 0x5d;
const OPEN_OBJECT = 0x7b;
const CLOSE_OBJECT = 0x7d;

/** Where a column is gathered before its length is known. It holds any column of a usual part. */
const scratch = new Float64Array(32768);

/**
 * As JSON.parse, except that a frame's columns of numbers may be Float64Arrays.
 * @param {string | Uint8Array} message Browsers give a short one as text.
 * @returns {any}
 */
export function decode(message) {
  const isText = typeof message === "string";
  if (message.length >= MIN_FRAME_BYTES) {
    const start = isText ? message : toText(message.subarray(0, FRAME_START.length));
    if (start.startsWith(FRAME_START)) {
      return new FrameReader(isText ? toBytes(message) : message).message();
    }
  }
  return JSON.parse(isText ? message : toText(message));
}

class FrameReader {
  #bytes;
  #at = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.#bytes = bytes;
  }

  message() {
    return this.#object((key) => (key === "params" ? this.#frame() : this.#value()));
  }

  #frame() {
    return this.#object((key) =>
      key === "added" || key === "changed" ? this.#list(() => this.#group()) : this.#value(),
    );
  }

  #group() {
    return this.#object((key) => {
      if (key === "data") return this.#object(() => this.#slot());
      return key === "entities" ? this.#column() : this.#value();
    });
  }

  #slot() {
    return this.#peek() === OPEN_OBJECT ? this.#object(() => this.#column()) : this.#column();
  }

  #column() {
    return (this.#peek() === OPEN_LIST && this.#decimals()) || this.#value();
  }

  /** Reads a list of plain decimals. For any other list it returns null and consumes nothing. */
  #decimals() {
    const bytes = this.#bytes;
    let at = this.#at + 1;
    for (let count = 0; count < scratch.length;) {
      const negative = bytes[at] === MINUS;
      if (negative) at++;

      const start = at;
      let digits = 0;
      let byte = bytes[at];
      for (; (byte - ZERO) >>> 0 < 10 && at < bytes.length; byte = bytes[++at]) {
        digits = digits * 10 + (byte - ZERO);
      }
      const whole = at - start;
      let fraction = 0;
      if (byte === POINT) {
        byte = bytes[++at];
        for (; (byte - ZERO) >>> 0 < 10 && at < bytes.length; byte = bytes[++at]) {
          digits = digits * 10 + (byte - ZERO);
          fraction++;
        }
      }
      if (whole === 0 || whole + fraction > MAX_DIGITS) return null;
      scratch[count++] = (negative ? -digits : digits) / POWERS_OF_TEN[fraction];

      at++;
      if (byte === CLOSE_LIST) {
        this.#at = at;
        return scratch.slice(0, count);
      }
      if (byte !== COMMA) return null;
    }
    return null;
  }

  /** Finds the end of any value, and lets JSON.parse read it. */
  #value() {
    const bytes = this.#bytes;
    const start = this.#at;
    let at = start;
    for (let depth = 0; at < bytes.length; at++) {
      const byte = bytes[at];
      if (byte === QUOTE) {
        for (at++; at < bytes.length && bytes[at] !== QUOTE; at++) {
          if (bytes[at] === BACKSLASH) at++;
        }
      } else if (byte === OPEN_LIST || byte === OPEN_OBJECT) {
        depth++;
      } else if (byte === CLOSE_LIST || byte === CLOSE_OBJECT) {
        if (depth-- === 0) break;
      } else if (depth === 0 && (byte === COMMA || byte === COLON)) {
        break;
      }
    }
    this.#at = at;
    return JSON.parse(toText(bytes.subarray(start, at)));
  }

  /** @param {(key: string) => unknown} readValue */
  #object(readValue) {
    /** @type {Record<string, unknown>} Without a prototype, as a field may be named __proto__. */
    const object = Object.create(null);
    this.#items(OPEN_OBJECT, CLOSE_OBJECT, () => {
      const key = this.#value();
      this.#expect(COLON);
      object[key] = readValue(key);
    });
    return object;
  }

  /** @param {() => unknown} readItem */
  #list(readItem) {
    /** @type {unknown[]} */
    const list = [];
    this.#items(OPEN_LIST, CLOSE_LIST, () => list.push(readItem()));
    return list;
  }

  /**
   * @param {number} open
   * @param {number} close
   * @param {() => void} readItem
   */
  #items(open, close, readItem) {
    this.#expect(open);
    for (let first = true; this.#peek() !== close; first = false) {
      if (!first) this.#expect(COMMA);
      readItem();
    }
    this.#at++;
  }

  /** @param {number} byte */
  #expect(byte) {
    if (this.#peek() !== byte) {
      throw new SyntaxError(`expected ${String.fromCharCode(byte)} at byte ${this.#at} of a frame`);
    }
    this.#at++;
  }

  /** The next byte that is not white space. */
  #peek() {
    while (this.#bytes[this.#at] <= SPACE) this.#at++;
    return this.#bytes[this.#at];
  }
}
