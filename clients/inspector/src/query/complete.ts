// What may stand at the caret of a text query.

import { allLeaves, describe, isComparable, isNumber, typeName } from "../world/schema";
import type { Component, Leaf, Schema, Type } from "../world/schema";
import { isSpec } from "./query";
import { LIFECYCLE, REGIONS, unquoted, withoutSpaces, type Token } from "./tokens";

export interface Suggestion {
  text: string;
  detail: string;
}

export interface Completion {
  /** The stretch of the query that a suggestion replaces. */
  start: number;
  end: number;
  suggestions: Suggestion[];
  /** An entity's name stands here, which only the daemon can suggest. */
  name?: { sign: "@" | ""; prefix: string };
}

const TEST_WORDS: Suggestion[] = [
  { text: "within(", detail: "component, x, y or entity, radius" },
  { text: "within_geo(", detail: "component, lon, lat or entity, metres" },
  { text: "@", detail: "that very entity" },
  { text: "(", detail: "all of a group" },
  { text: "!(", detail: "not all of a group" },
];

const TERM_WORDS: Suggestion[] = [
  { text: "added(", detail: "gained in the last tick" },
  { text: "changed(", detail: "written in the last tick" },
  { text: "removed(", detail: "lost in the last tick" },
  { text: "mut ", detail: "a write slot" },
  { text: "exclusive", detail: "no other components" },
];

const OR: Suggestion = { text: "| ", detail: "or" };
const IN: Suggestion = { text: "in [", detail: "is one of" };
const AROUND: Suggestion = { text: "@", detail: "around an entity" };
const VALUE_OF: Suggestion = { text: "@", detail: 'an entity’s value: @"ship".Path' };

const isText = (type: Type): boolean => type.base === "string";
const isOrdered = (type: Type): boolean => isNumber(type) || isText(type);

const OPERATORS: (Suggestion & { suits?: (type: Type) => boolean })[] = [
  { text: "== ", detail: "equals" },
  { text: "!= ", detail: "differs from" },
  { text: "< ", detail: "is below", suits: isOrdered },
  { text: "<= ", detail: "is at most", suits: isOrdered },
  { text: "> ", detail: "is above", suits: isOrdered },
  { text: ">= ", detail: "is at least", suits: isOrdered },
  { text: "contains ", detail: "in any case", suits: isText },
  { text: "starts_with ", detail: "in any case", suits: isText },
  IN,
  { text: "not in [", detail: "is none of" },
];

const comparable = (schema: Schema): Leaf[] =>
  allLeaves(schema).filter((leaf) => isComparable(leaf.type));

const typeOf = (path: string | undefined, schema: Schema): Type | undefined =>
  comparable(schema).find((leaf) => leaf.path === path)?.type;

const paths = (leaves: Leaf[]): Suggestion[] =>
  leaves.map(({ path, type }) => ({ text: path, detail: typeName(type) }));

const names = (components: Component[]): Suggestion[] =>
  components.map((component) => ({ text: component.name, detail: describe(component) }));

function valuesOf(path: string | undefined, schema: Schema): Suggestion[] {
  const type = typeOf(path, schema);
  const texts =
    type?.base === "bool" ? ["true", "false"] : type?.values?.map((v) => JSON.stringify(v));
  return (texts ?? []).map((text) => ({ text, detail: path ?? "" }));
}

/** Whether a region of the text form finds its two axes in a component. */
function hasAxes(component: Component, axes: string[]): boolean {
  if (component.kind === "single") return axes[0] === "x" && (component.type.length ?? 0) > 1;
  const fields = component.kind === "record" ? component.fields : [];
  return axes.every((axis) => fields.some(({ name }) => name === axis));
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

/** Whether a quoted name would be an entity here: `ChildOf(` or `within(Position,`. */
function takesEntity(before: string[], schema: Schema): boolean {
  const open = openBracket(before);
  const opener = before[open - 1] ?? "";
  if (REGIONS.includes(opener)) return before.length === open + 3;
  return schema.get(opener)?.kind === "relation" && before.length === open + 1;
}

/** What may follow a name, a value or a closing bracket. */
function sequels(before: string[], schema: Schema): Suggestion[] {
  const [earlier = ",", last = ""] = [before.at(-2), before.at(-1)];
  if (last === "not") return [IN];
  if (["?", "mut"].includes(earlier) || ["*", "exclusive", "in", "->", "<-"].includes(last))
    return [];
  const type = [".", "+"].includes(earlier) ? undefined : typeOf(last, schema);
  if (!type) return [OR];
  const operators = OPERATORS.filter(({ suits }) => suits?.(type) ?? true);
  return last.includes(".") ? operators : [...operators, OR];
}

function candidates(before: string[], typed: string, schema: Schema): Suggestion[] {
  const components = [...schema.values()];
  const last = before.at(-1) ?? ",";
  const open = openBracket(before);
  const opener = before[open - 1] ?? "";
  if (opener === "in") {
    const path = before[before[open - 2] === "not" ? open - 3 : open - 2];
    return last === "[" || last === "," ? valuesOf(path, schema) : [];
  }
  if (takesEntity(before, schema)) return REGIONS.includes(opener) ? [AROUND] : [];
  if (REGIONS.includes(opener)) {
    const axes = opener === "within" ? ["x", "y"] : ["lon", "lat"];
    return last === "(" ? names(components.filter((it) => hasAxes(it, axes))) : [];
  }
  if (LIFECYCLE.includes(opener)) return last === "(" ? names(components) : [];
  if (schema.has(opener)) return [];

  if (last === ".") return paths(comparable(schema));
  if (last === "+") return names(components);
  if (OPERATORS.some(({ text }) => text === `${last} `)) {
    return [...valuesOf(before.at(-2), schema), VALUE_OF];
  }
  const dotted = typed.includes(".");
  if (last === "?" || last === "mut") return dotted ? paths(allLeaves(schema)) : names(components);
  if (![",", "(", "|", "!"].includes(last)) return sequels(before, schema);
  const inQuery = open < 0 || opener === "->" || opener === "<-";
  const startsTerm = inQuery && (last === "," || last === "(");
  if (dotted) return paths(startsTerm ? allLeaves(schema) : comparable(schema));
  return [...names(components), ...(startsTerm ? TERM_WORDS : []), ...TEST_WORDS];
}

const isUnclosed = ({ text }: Token): boolean => /^@?"(?:[^"\\]|\\.)*$/s.test(text);

export function complete(query: string, caret: number, schema: Schema): Completion {
  const nothing = { start: caret, end: caret, suggestions: [] };
  if (isSpec(query)) return nothing;
  const tokens = withoutSpaces(query);
  const touched = tokens.find(({ text, start }) => start < caret && caret <= start + text.length);
  // A value or a bracket that was just finished needs nothing, until a space follows.
  if (touched?.kind === "number" || /^[)\]<>]$/.test(touched?.text ?? "")) return nothing;
  const word = touched?.kind === "symbol" ? undefined : touched;
  const start = word?.start ?? caret;
  const typed = query.slice(start, caret);
  const before = tokens.filter((token) => token.start < start).map((token) => token.text);
  // A string that is still open runs on, over terms that must stay.
  const open = word?.text.includes('"') && tokens.some(isUnclosed);
  const end = word && !open ? start + word.text.length : caret;

  const sign = typed.startsWith("@") ? "@" : "";
  if (sign || (word?.kind === "string" && takesEntity(before, schema))) {
    const finished = /^@\d/.test(typed) || (typed.endsWith('"') && !open);
    const prefix = typed.includes('"') ? unquoted(typed) : typed.slice(1);
    return finished ? nothing : { start, end, suggestions: [], name: { sign, prefix } };
  }
  const place = ({ text }: Suggestion): number => text.toLowerCase().indexOf(typed.toLowerCase());
  const suggestions = candidates(before, typed, schema)
    .filter((suggestion) => place(suggestion) >= 0)
    .sort((a, b) => Math.sign(place(a)) - Math.sign(place(b)));
  return { start, end, suggestions };
}
