// The map's entities at one moment, as columns that are quick to draw.

import type { Mirror } from "../../../js/worldd.js";
import { isNumber, leafValue, member, type Row, type Value, type Values } from "../world/schema";
import type { Plane } from "./planes";
import type { Shade } from "./shading";

/** Up to this many dots have tails and names. */
export const MOST_DETAILED = 10_000;

export interface Cloud {
  entities: Float64Array;
  x: Float64Array;
  y: Float64Array;
  /** What each is coloured by: null, or in a column of numbers NaN, where it has none. */
  shades: ArrayLike<Value> | null;
  nameAt(row: number): string | null;
  /** How far each has moved since the cloud before. */
  steps?: { x: Float64Array; y: Float64Array };
}

export type Source = Pick<Mirror<Values>, "entities" | "get"> & Partial<Pick<Mirror, "column">>;

export const NO_SOURCE = sourceOf([]);

export function sourceOf(rows: Row[]): Source {
  const data = new Map(rows.map((row) => [row.entity, row.data]));
  return { entities: Float64Array.from(data.keys()), get: (entity) => data.get(entity) };
}

function stepsSince(before: Cloud, now: Cloud): Cloud["steps"] {
  if (Math.max(before.entities.length, now.entities.length) > MOST_DETAILED) return undefined;
  const rows = new Map(Array.from(before.entities, (entity, row) => [entity, row]));
  const along = (axis: "x" | "y"): Float64Array =>
    now[axis].map((at, row) => at - (before[axis][rows.get(now.entities[row] ?? 0) ?? -1] ?? at));
  return { x: along("x"), y: along("y") };
}

export function cloudOf(
  source: Source,
  plane: Plane,
  shade: Shade | undefined,
  before?: Cloud,
): Cloud {
  const entities = source.entities.slice();
  const dataOf = (entity: number | undefined): Values => source.get(entity ?? 0) ?? {};
  const coordinates = (axis: 0 | 1): Float64Array =>
    (plane.fields && source.column?.(plane.component, plane.fields[axis]).slice()) ??
    entities.map((entity) => plane.read(member(dataOf(entity), plane.component), axis));
  const shades = ({ component, field, type }: Shade): ArrayLike<Value> =>
    (type && isNumber(type) ? source.column?.(component, field).slice() : undefined) ??
    Array.from(entities, (entity) => leafValue(dataOf(entity), { component, field }) ?? null);
  const cloud: Cloud = {
    entities,
    x: coordinates(0),
    y: coordinates(1),
    shades: shade ? shades(shade) : null,
    nameAt: (row) => (member(dataOf(entities[row]), "Name") ?? null) as string | null,
  };
  return { ...cloud, steps: before && stepsSince(before, cloud) };
}
