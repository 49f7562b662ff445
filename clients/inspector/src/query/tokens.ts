// Cuts a text query into tokens for colouring and completion. The daemon alone judges the query.

export interface Token {
  /** A reference is `@"ship"`, `@7` or `$self`. */
  kind: (typeof KINDS)[number] | "symbol";
  text: string;
  start: number;
}

/** In the order of the groups of TOKEN. */
const KINDS = ["word", "number", "string", "reference", "space"] as const;
const STRING = /"(?:[^"\\]|\\.)*"?/.source;
const TOKEN = new RegExp(
  String.raw`([A-Za-z_][\w.]*)|(-?\d[\d.]*(?:[eE][-+]?\d+)?)|(${STRING})|(@(?:${STRING}|\w*)|\$\w*)|(\s+)|->|<-(?![\d.])|[=!<>]=|.`,
  "gsu",
);

export const LIFECYCLE = ["added", "changed", "removed"];
export const REGIONS = ["within", "within_geo"];
export const KEYWORDS = [
  ...["mut", "exclusive", "in", "not", "contains", "starts_with", "true", "false", "null"],
  ...LIFECYCLE,
  ...REGIONS,
];

export function tokenize(query: string): Token[] {
  return Array.from(query.matchAll(TOKEN), (match) => ({
    kind: KINDS.find((_, group) => match[group + 1]) ?? "symbol",
    text: match[0],
    start: match.index,
  }));
}

export const withoutSpaces = (query: string): Token[] =>
  tokenize(query).filter((token) => token.kind !== "space");

/** The text of a string or of a quoted reference, which may still lack its closing quote. */
export function unquoted(text: string): string {
  const inside = /"((?:[^"\\]|\\.)*)/s.exec(text)?.[1] ?? "";
  try {
    return JSON.parse(`"${inside}"`) as string;
  } catch {
    return inside;
  }
}

/** The stretch of `query` to underline for an error at `column`, which counts characters from 1. */
export function faultAt(query: string, column: number): [start: number, end: number] {
  const start = [...query].slice(0, column - 1).join("").length;
  const token = tokenize(query).find((token) => start < token.start + token.text.length);
  return [start, token ? token.start + token.text.length : start + 1];
}
