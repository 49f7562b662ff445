// What may stand at the caret of a text query.

import { describe, isComparable, leaves, typeName } from "../world/schema";
import type { Leaf, Schema } from "../world/schema";
import { LIFECYCLE, tokenize, type Token } from "./tokens";

export interface Suggestion {
  text: string;
  detail: string;
}

export interface Completion {
  /** The stretch of the query that a suggestion replaces. */
  start: number;
  end: number;
  suggestions: Suggestion[];
}

const TERM_WORDS: Suggestion[] = [
  { text: "added(", detail: "gained in the last tick" },
  { text: "changed(", detail: "written in the last tick" },
  { text: "removed(", detail: "lost in the last tick" },
  { text: "within(", detail: "component, x, y, radius" },
  { text: "mut ", detail: "a write slot" },
  { text: "exclusive", detail: "no other components" },
];

const COMPARISONS = ["==", "!=", "<", "<=", ">", ">="];

const comparable = (schema: Schema): Leaf[] =>
  [...schema.values()].flatMap(leaves).filter((leaf) => isComparable(leaf.type));

function valuesOf(path: string | undefined, schema: Schema): Suggestion[] {
  const type = comparable(schema).find((leaf) => leaf.path === path)?.type;
  const texts =
    type?.base === "bool" ? ["true", "false"] : type?.values?.map((v) => JSON.stringify(v));
  return (texts ?? []).map((text) => ({ text, detail: path ?? "" }));
}

/** The place of the innermost bracket that is still open, or -1. */
function openBracket(before: string[]): number {
  const open: number[] = [];
  before.forEach((text, index) => {
    if (text === "(" || text === "[") open.push(index);
    if (text === ")" || text === "]") open.pop();
  });
  return open.at(-1) ?? -1;
}

function candidates(before: string[], typed: string, schema: Schema): Suggestion[] {
  const components = [...schema.values()].map((c) => ({ text: c.name, detail: describe(c) }));
  const last = before.at(-1) ?? ",";
  if (COMPARISONS.includes(last)) return valuesOf(before.at(-2), schema);
  if (["?", "+", "!", "|", "mut"].includes(last)) return components;
  if (last !== "," && last !== "(" && last !== "[") return [];

  const open = openBracket(before);
  const opener = before[open - 1] ?? "";
  if (opener === "in") return valuesOf(before[open - 2], schema);
  if (opener === "within" || LIFECYCLE.includes(opener)) return last === "(" ? components : [];
  if (open >= 0 && opener !== "->" && opener !== "<-") return [];
  if (!typed.includes(".")) return [...components, ...TERM_WORDS];
  return comparable(schema).map(({ path, type }) => ({ text: path, detail: typeName(type) }));
}

export function complete(query: string, caret: number, schema: Schema): Completion {
  const tokens = tokenize(query).filter((token) => token.kind !== "space");
  const holdsCaret = ({ kind, text, start }: Token): boolean =>
    (kind === "word" || kind === "string") && start < caret && caret <= start + text.length;
  const word = tokens.find(holdsCaret);
  const start = word?.start ?? caret;
  const typed = query.slice(start, caret).toLowerCase();
  const before = tokens.filter((token) => token.start < start).map((token) => token.text);
  const place = ({ text }: Suggestion): number => text.toLowerCase().indexOf(typed);
  const suggestions = candidates(before, typed, schema)
    .filter((suggestion) => place(suggestion) >= 0)
    .sort((a, b) => Math.sign(place(a)) - Math.sign(place(b)));
  // A string that is still open runs to the end of the query, over terms that must stay.
  const open = word?.kind === "string" && !/.+"$/s.test(word.text);
  return { start, end: word && !open ? start + word.text.length : caret, suggestions };
}
