// The answers of query.ts, for the text form.

import type { Value, Values } from "../world/schema";
import type { QueryRegion, Slot } from "./query";
import { LIFECYCLE, REGIONS, unquoted, withoutSpaces, type Token } from "./tokens";

interface Term {
  source: string;
  words: string[];
  /** Of a slot that is no join: `Stats` or `Stats.hp`. */
  path?: string;
}

/** What stands between the outermost commas, up to a bracket that closes them all. */
function split(tokens: Token[]): Token[][] {
  const all: Token[][] = [[]];
  let depth = 0;
  for (const token of tokens) {
    if (token.text === "(" || token.text === "[") depth++;
    if ((token.text === ")" || token.text === "]") && --depth < 0) break;
    if (token.text === "," && depth === 0) all.push([]);
    else all.at(-1)?.push(token);
  }
  return all;
}

function terms(query: string): Term[] {
  return split(withoutSpaces(query)).flatMap((tokens) => {
    const [first, last] = [tokens[0], tokens.at(-1)];
    if (!first || !last) return [];
    const alone = tokens.length === 1 && last.text !== "exclusive";
    const marked = tokens.length === 2 && ["?", "mut"].includes(first.text);
    return {
      source: query.slice(first.start, last.start + last.text.length),
      words: tokens.map((token) => token.text),
      path: last.kind === "word" && (alone || marked) ? last.text : undefined,
    };
  });
}

const componentOf = (path: string): string => path.split(".")[0] ?? "";

export function slots(query: string): Map<string, Slot> {
  const all = new Map<string, Slot>();
  for (const { source, path } of terms(query)) {
    if (source === "*") return new Map();
    if (!path) continue;
    const [component = "", field] = path.split(".");
    const before = all.get(component)?.fields ?? [];
    all.set(component, { component, fields: field ? [...before, field] : undefined });
  }
  return all;
}

export function membership(query: string, component: string): string | null {
  const all = terms(query);
  if (all.some(({ words: [first = "", second] }) => LIFECYCLE.includes(first) && second === "("))
    return null;
  // Here even an optional slot decides what matches.
  if (all.some(({ source }) => source === "exclusive")) return query;
  const filters = all
    .filter(({ words: [first] }) => first !== "?" && first !== "*")
    .map(({ source, path }) => (path ? `+${componentOf(path)}` : source));
  return filters.every((it) => it === `+${component}`) ? null : [...new Set(filters)].join(", ");
}

export function withColumns(
  query: string,
  hasValue: (component: string) => boolean,
  columns: (paths: string[]) => string[],
): string {
  const all = terms(query);
  const brings = ({ words: [first = "", second = ""], path }: Term): boolean =>
    ["*", "?", "mut", "exclusive"].includes(first) ||
    (path ? hasValue(componentOf(path)) : second === "->" || second === "<-");
  if (all.length === 0 || all.some(brings)) return query;
  const isAbsence = (words: string[]): boolean => words.length === 2 && words[0] === "!";
  const spoken = all.flatMap(({ words }) => (isAbsence(words) ? [] : words));
  return [query, ...columns(spoken).map((name) => `?${name}`)].join(", ");
}

function valueOf({ text }: Token): Value {
  return text.includes('"') ? unquoted(text) : Number(text.replace("@", ""));
}

/** `tokens` are what follows `within(`. */
function regionFrom(tokens: Token[], geo: boolean): Values {
  const [name, ...rest] = split(tokens).map(([first]) => first);
  const values = rest.map((token) => (token ? valueOf(token) : null));
  const radius = values.pop() ?? null;
  const middle: Values = values.length === 1 ? { around: values[0] ?? null } : { center: values };
  return { component: name?.text ?? "", ...middle, radius, geo };
}

export function regions(query: string): QueryRegion[] {
  const tokens = withoutSpaces(query);
  const found: QueryRegion[] = [];
  /** Whether each open parenthesis is negated. */
  const open: boolean[] = [];
  let negated = false;
  tokens.forEach(({ text }, index) => {
    const opener = tokens[index - 1]?.text ?? "";
    if (text === "!") negated = !negated;
    if (text === "(") open.push(negated);
    if (text === ")") open.pop();
    if (text === "," || text === "|") negated = open.at(-1) ?? false;
    if (text === "(" && REGIONS.includes(opener)) {
      found.push({ within: regionFrom(tokens.slice(index + 1), opener !== "within"), negated });
    }
  });
  return found;
}
