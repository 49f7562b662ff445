// The answers of query.ts, for a spec.

import { isObject, itemsOf, member, type Value, type Values } from "../world/schema";
import type { QueryRegion, Slot } from "./query";
import * as text from "./text";
import { LIFECYCLE } from "./tokens";

const namesIn = (list: Value | undefined): string[] =>
  itemsOf(list).filter((item) => typeof item === "string");

/** `select`, with a list of components spelled out. */
function selected({ select }: Values): [name: string, slot: Values][] {
  if (!isObject(select)) return namesIn(select).map((name) => [name, { read: name }]);
  return Object.entries(select).map(([name, slot]) => [name, isObject(slot) ? slot : {}]);
}

export function slots(spec: Values): Map<string, Slot> {
  const slotOf = ({ read, write, optional, fields }: Values): Slot => ({
    component: [read, write, optional].find((name) => typeof name === "string"),
    fields: fields ? namesIn(fields) : undefined,
  });
  return new Map(selected(spec).map(([name, slot]) => [name, slotOf(slot)]));
}

export function membership(spec: Values, component: string): Values | null {
  if (LIFECYCLE.some((clause) => itemsOf(spec[clause]).length > 0)) return null;
  if (spec.exclusive) return spec;
  const required = selected(spec).filter(([, slot]) => !slot.optional);
  const joins = required.filter(([, slot]) => slot.join ?? slot.cross);
  const read = namesIn(required.map(([, slot]) => slot.read ?? slot.write ?? null));
  const needed = [...new Set([...namesIn(spec.with), ...read])];
  const filters = Object.keys(spec).some((clause) => clause !== "select" && clause !== "with");
  if (!filters && joins.length === 0 && needed.every((name) => name === component)) return null;
  return { ...spec, select: Object.fromEntries(joins), with: needed };
}

export function withColumns(spec: Values, columns: (paths: string[]) => string[]): Values {
  if (spec.select !== undefined || spec.exclusive) return spec;
  const words = JSON.stringify({ ...spec, without: undefined }).match(/[A-Za-z_][\w.]*/g) ?? [];
  const select = Object.fromEntries(columns(words).map((name) => [name, { optional: name }]));
  return { ...spec, select };
}

/** Those of a filter, or of a spec's own clause `within`. */
function regionsIn(filter: Value | undefined, negated: boolean): QueryRegion[] {
  if (!isObject(filter)) return [];
  const { within, all, any, xor, none, not = null } = filter;
  return [
    ...(isObject(within) ? [{ within, negated }] : []),
    ...[all, any, xor].flatMap(itemsOf).flatMap((inner) => regionsIn(inner, negated)),
    ...[...itemsOf(none), not].flatMap((inner) => regionsIn(inner, !negated)),
  ];
}

export function regions(spec: Values): QueryRegion[] {
  const joined = selected(spec).map(([, slot]) => member(slot, "query") ?? slot.cross);
  return [
    ...[spec, spec.filter].flatMap((filter) => regionsIn(filter, false)),
    ...joined.flatMap((query) =>
      typeof query === "string" ? text.regions(query) : isObject(query) ? regions(query) : [],
    ),
  ];
}
