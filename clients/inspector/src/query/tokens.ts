// Cuts a text query into tokens for colouring and completion. The daemon alone judges the query.

import type { Schema } from "../world/schema";

export interface Token {
  kind: "word" | "number" | "string" | "symbol" | "space";
  text: string;
  start: number;
}

const TOKEN =
  /([A-Za-z_][\w.]*)|(-?\d[\d.]*(?:[eE][-+]?\d+)?)|("(?:[^"\\]|\\.)*"?)|(\s+)|->|<-(?![\d.])|[=!<>]=|./gsu;

export const LIFECYCLE = ["added", "changed", "removed"];
export const KEYWORDS = ["mut", "exclusive", "within", "in", "true", "false", "null", ...LIFECYCLE];

export function tokenize(query: string): Token[] {
  return Array.from(query.matchAll(TOKEN), (match) => {
    const [text, word, number, string, space] = match;
    const kind = word ? "word" : number ? "number" : string ? "string" : space ? "space" : "symbol";
    return { kind, text, start: match.index };
  });
}

/** The terms between the outermost commas, without their spaces. */
export function terms(query: string): Token[][] {
  const all: Token[][] = [[]];
  let depth = 0;
  for (const token of tokenize(query)) {
    if (token.text === "(" || token.text === "[") depth++;
    if (token.text === ")" || token.text === "]") depth--;
    if (token.text === "," && depth === 0) all.push([]);
    else if (token.kind !== "space") all.at(-1)?.push(token);
  }
  return all.filter((term) => term.length > 0);
}

/**
 * A query with the same matches as a valid `query` and, joins apart, no values: its stream speaks
 * only when an entity enters or leaves. Null if every entity with `component` matches, or if the
 * matches last only a tick, which a stream cannot tell.
 */
export function membership(query: string, component: string): string | null {
  const all = terms(query).map((term) => term.map((token) => token.text));
  if (all.some(([first = "", second]) => LIFECYCLE.includes(first) && second === "(")) return null;
  // Here even an optional slot decides what matches.
  if (all.some((term) => term.join() === "exclusive")) return query;
  const filters = all.flatMap((term) => {
    const [first, second] = term;
    if (first === "?" || first === "*") return [];
    if (term.length === 1) return [`+${first}`];
    if (term.length === 2 && (first === "mut" || first === "+")) return [`+${second}`];
    return [term.join(" ")];
  });
  return filters.every((filter) => filter === `+${component}`) ? null : filters.join(", ");
}

/** A query that only filters would show bare ids. This makes it bring what it speaks of. */
export function withColumns(query: string, schema: Schema): string {
  const all = terms(query).map((term) => term.map((token) => token.text));
  const hasValue = (name: string): boolean => (schema.get(name)?.kind ?? "marker") !== "marker";
  const isSlot = ([first = "", ...rest]: string[]): boolean =>
    ["*", "?", "mut", "exclusive"].includes(first) ||
    (rest.length === 0 ? hasValue(first) : rest[0] === "->" || rest[0] === "<-");
  if (all.length === 0 || all.some(isSlot)) return query;
  const words = all.filter(([first]) => first !== "!").flat();
  const names = new Set(["Name", ...words.map((word) => word.split(".")[0] ?? "")]);
  return [query, ...[...names].filter(hasValue).map((name) => `?${name}`)].join(", ");
}

/** The stretch of `query` to underline for an error at `column`, which counts characters from 1. */
export function faultAt(query: string, column: number): [start: number, end: number] {
  const start = [...query].slice(0, column - 1).join("").length;
  const token = tokenize(query).find((token) => start < token.start + token.text.length);
  return [start, token ? token.start + token.text.length : start + 1];
}
