// What can be asked of a query's groups, and the order in which they are shown.

import type { Aggregate, AggregateFunction, Group as WireGroup } from "../../../js/worldd.js";
import { allLeaves, isComparable, isNumber, member } from "../world/schema";
import type { Schema, Type, Value, Values } from "../world/schema";

export type Group = WireGroup<Values>;

/** A part of the key, or a value. */
export interface Measure {
  /** As the address and the menus have it: `Airport.country`, `count`, `max Airport.alt`. */
  name: string;
  /** Missing if the world has no such path. */
  type?: Type;
  of: (group: Group) => Value;
}

export const MOST_KEYS = 8;
export const MOST_VALUES = 32;

const ENTITY: Type = { base: "entity" };

export const listOf = (text: string): string[] => [...new Set(text.split(",").filter(Boolean))];

/** The type of each path that can be grouped by. */
export function keyChoices(schema: Schema): Map<string, Type> {
  const fields = allLeaves(schema).filter(({ type }) => isComparable(type));
  const links = [...schema.values()].filter((it) => it.kind === "relation" && !it.many);
  return new Map([
    ...fields.map(({ path, type }) => [path, type] as const),
    ...links.map(({ name }) => [name, ENTITY] as const),
  ]);
}

/** The type of each value that can be asked for. */
export function valueChoices(schema: Schema): Map<string, Type> {
  const choices = new Map<string, Type>([["count", { base: "u32" }]]);
  for (const { path, type } of allLeaves(schema)) {
    if (!isComparable(type)) continue;
    if (isNumber(type)) {
      choices.set(`sum ${path}`, { base: type.base.startsWith("f") ? "f64" : "i64" });
      choices.set(`avg ${path}`, { base: "f64" });
    }
    if (isNumber(type) || type.base === "string" || type.values) {
      choices.set(`min ${path}`, type).set(`max ${path}`, type);
    }
    choices.set(`count ${path}`, { base: "u32" });
  }
  return choices;
}

const wireName = (place: number): string => `value${place}`;

/** As the daemon takes it. */
export const requestOf = (by: string[], values: string[]): Aggregate => ({
  by,
  values: Object.fromEntries(
    values.map((name, place) => [wireName(place), name.split(" ") as unknown as AggregateFunction]),
  ),
});

export function keyMeasures(by: string[], schema: Schema): Measure[] {
  const types = keyChoices(schema);
  return by.map((name, place) => ({
    name,
    type: types.get(name),
    of: (group) => group.key[place] ?? null,
  }));
}

export function valueMeasures(values: string[], schema: Schema): Measure[] {
  const types = valueChoices(schema);
  return values.map((name, place) => ({
    name,
    type: types.get(name),
    of: (group) => member(group.values, wireName(place)) ?? null,
  }));
}

type Rank = number | bigint | string | null;

/** Something that `<` orders as the value should be. Null comes last in either direction. */
function rankOf(value: Value, type: Type | undefined): Rank {
  if (typeof value !== "string") return value === null ? null : Number(value);
  if (type?.values) return type.values.indexOf(value);
  if (!type || !isNumber(type)) return value;
  return /^-?\d+$/.test(value) ? BigInt(value) : value === "NaN" ? null : Number(value);
}

/** By one measure, and where that ties by the key, so that equal groups keep their places. */
export function sorted(groups: Group[], keys: Measure[], first?: Measure, sign = 1): Group[] {
  const measures = first ? [first, ...keys] : keys;
  const ranked = groups.map((group) => ({
    group,
    ranks: measures.map(({ of, type }) => rankOf(of(group), type)),
  }));
  ranked.sort((one, other) => {
    for (let place = 0; place < measures.length; place++) {
      const [a = null, b = null] = [one.ranks[place], other.ranks[place]];
      if (a === b) continue;
      if (a === null || b === null) return a === null ? 1 : -1;
      return (a < b ? -1 : 1) * (place === 0 ? sign : 1);
    }
    return 0;
  });
  return ranked.map(({ group }) => group);
}
