/**
 * A message as JSON text.
 * @param {object} message
 */
export function encode(message) {
  return JSON.stringify(toWire(message));
}

/**
 * Spells what JSON lacks as the protocol does. Left to JSON.stringify, NaN would silently become
 * null and a typed array an object. A replacer would do too, at several times the cost for columns.
 * The result is a plain copy, even of a Proxy, which `structuredClone` refuses.
 * @param {any} value
 * @returns {any}
 */
export function toWire(value) {
  if (typeof value === "number") return Number.isFinite(value) ? value : String(value);
  if (typeof value === "bigint") return String(value);
  if (typeof value !== "object" || value === null) return value;
  if (Array.isArray(value)) return value.map(toWire);
  if (ArrayBuffer.isView(value)) return [.../** @type {Float64Array} */ (value)].map(toWire);
  if (typeof value.toJSON === "function") return value;
  return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, toWire(item)]));
}
