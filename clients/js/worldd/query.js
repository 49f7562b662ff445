// The little that the client must know about a query. Parsing is the daemon's job.

/** @import { Query, Region } from "../worldd.js" */

const NAME = /^[A-Za-z_]\w*$/;
/** The start of a region, up to its component's name. */
const REGION_START = /^within(_geo)?\s*\(\s*\w+\s*(?=,)/;

/** @param {Query | null} query */
export function selectsEverything(query) {
  return typeof query === "string" ? split(query, ",").includes("*") : query?.select === "*";
}

/**
 * The query as `stream.move` leaves it, or undefined if the text form cannot say that region.
 * @param {Query | null} query
 * @param {Region} within
 * @returns {Query | undefined}
 */
export function withRegion(query, within) {
  if (typeof query !== "string") return { ...query, within };
  const region = spell(within);
  const terms = split(query, ",");
  // With two regions, the daemon is left to refuse a move that was made offline.
  if (region === undefined || terms.filter(isRegion).length > 1) return undefined;
  const place = terms.findIndex(isRegion);
  terms[place < 0 ? terms.length : place] = region;
  return terms.join(", ");
}

/**
 * The query with its region shrunk to a point, for a stream that will move at once. The region as
 * first given may be large, or around an entity that has gone.
 * @param {string} text
 */
export function withEmptyRegion(text) {
  return split(text, ",")
    .map((term) => (isRegion(term) ? `${REGION_START.exec(term)?.[0]}, 0, 0, 0)` : term))
    .join(", ");
}

/**
 * Whether this is the region that a stream can move, which one among alternatives is not.
 * @param {string} term
 */
function isRegion(term) {
  return REGION_START.test(term) && split(term, "|").length === 1;
}

/**
 * A ball in the text form. A move made while offline has not been checked, so all else, malformed
 * or not, is left for the daemon to read as JSON.
 * @param {any} within
 */
function spell({ component, geo = false, center, around, radius, ...others }) {
  if (!NAME.test(component) || Object.values(others).some((value) => value !== undefined)) return;
  const isPoint = Array.isArray(center) && center.length > 1 && center.every(Number.isFinite);
  if (!Number.isFinite(radius) || isPoint === (around !== undefined)) return;
  const place = isPoint ? center.join(", ") : around === "$self" ? around : JSON.stringify(around);
  return `${geo ? "within_geo" : "within"}(${component}, ${place}, ${radius})`;
}

/**
 * Splits a text query at a separator, where it is outside strings and brackets.
 * @param {string} text
 * @param {string} separator
 */
function split(text, separator) {
  const found = [""];
  let depth = 0;
  for (const [token] of text.matchAll(/"(?:[^"\\]|\\.)*"|./gs)) {
    if (token === "(" || token === "[") depth++;
    if (token === ")" || token === "]") depth--;
    if (token === separator && depth === 0) found.push("");
    else found[found.length - 1] += token;
  }
  return found.map((term) => term.trim()).filter((term) => term !== "");
}
