// The little that the client must know about a query. Parsing is the daemon's job.

/** @import { Query, Region } from "../worldd.js" */

/** @param {Query | null} query */
export function selectsEverything(query) {
  return typeof query === "string" ? terms(query).includes("*") : query?.select === "*";
}

/**
 * The query as `stream.move` leaves it, or undefined if the text form cannot say that region.
 * @param {Query | null} query
 * @param {Region} within
 * @returns {Query | undefined}
 */
export function withRegion(query, within) {
  if (typeof query !== "string") return { ...query, within };
  if (!("center" in within) || within.axes) return undefined;
  const region = `within(${[within.component, ...within.center, within.radius].join(", ")})`;
  const all = terms(query);
  const place = all.findIndex((term) => /^within\s*\(/.test(term));
  all[place < 0 ? all.length : place] = region;
  return all.join(", ");
}

/**
 * Splits a text query at the commas outside strings and brackets.
 * @param {string} text
 */
function terms(text) {
  const found = [""];
  let depth = 0;
  for (const [token] of text.matchAll(/"(?:[^"\\]|\\.)*"|./gs)) {
    if (token === "(" || token === "[") depth++;
    if (token === ")" || token === "]") depth--;
    if (token === "," && depth === 0) found.push("");
    else found[found.length - 1] += token;
  }
  return found.map((term) => term.trim()).filter((term) => term !== "");
}
