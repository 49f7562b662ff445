// What the views need to know of a query, whether it is text or a spec. One from a link has not
// been checked, so nothing here may count on its being valid.

import { computed } from "@preact/signals";
import { address } from "../address";
import { parseValue } from "../entity/values";
import type { Schema, Values } from "../world/schema";
import * as spec from "./spec";
import * as text from "./text";

export type Query = string | Values;

/** Where a slot's values come from. */
export interface Slot {
  /** Missing for a join. */
  component?: string;
  /** Missing if it has them all. */
  fields?: string[];
}

export interface QueryRegion {
  /** As a spec has it. */
  within: Values;
  /** The query asks for what lies outside. */
  negated: boolean;
}

export const isSpec = (source: string): boolean => source.trimStart().startsWith("{");

/** Throws if a spec is not JSON. */
export const parseQuery = (source: string): Query =>
  isSpec(source) ? (parseValue(source, { base: "json" }) as Values) : source.trim() ? source : "*";

/** The address's. A broken spec stays text, which the daemon refuses. */
export const currentQuery = computed(() => {
  try {
    return parseQuery(address.query.value);
  } catch {
    return address.query.value;
  }
});

/** The slots that the query names. Any other, as under `*`, is its component whole. */
export const slotsOf = (query: Query): Map<string, Slot> =>
  typeof query === "string" ? text.slots(query) : spec.slots(query);

/** All of them: in groups, alternatives and joins too. */
export const regionsOf = (query: Query): QueryRegion[] =>
  typeof query === "string" ? text.regions(query) : spec.regions(query);

/**
 * A query with the same matches as a valid `query` and, joins apart, no values: its stream speaks
 * only when an entity enters or leaves. Null if every entity with `component` matches, or if the
 * matches last only a tick, which a stream cannot tell.
 */
export const membership = (query: Query, component: string): Query | null =>
  typeof query === "string" ? text.membership(query, component) : spec.membership(query, component);

/** A query that only filters would show bare ids. This makes it bring what it speaks of. */
export function withColumns(query: Query, schema: Schema): Query {
  const hasValue = (name: string): boolean => (schema.get(name)?.kind ?? "marker") !== "marker";
  const columns = (paths: string[]): string[] =>
    [...new Set(["Name", ...paths.map((path) => path.split(".")[0] ?? "")])].filter(hasValue);
  return typeof query === "string"
    ? text.withColumns(query, hasValue, columns)
    : spec.withColumns(query, columns);
}
