// Colouring the map by a field, a marker or a relation.

import { clamp, compact } from "../format";
import { isComparable, isNumber, leaves } from "../world/schema";
import type { Schema, Type, Value } from "../world/schema";

export const HUES = [
  "#6f8cff",
  "#20c5a0",
  "#f5a83c",
  "#f2668b",
  "#a782f7",
  "#35b8e8",
  "#a3c23b",
  "#e8784a",
];
const RAMP = [
  "#5a4fd8",
  "#4a72e8",
  "#3597dc",
  "#22b4bd",
  "#35c690",
  "#84ce52",
  "#cfc232",
  "#f5a02c",
];

export interface Shade {
  path: string;
  component: string;
  field?: string;
  /** Missing for a marker or a relation. */
  type?: Type;
  marker?: boolean;
}

export interface Shading {
  colors: string[];
  /** A place in `colors`, for a value that is there. */
  pick(value: Value): number;
  /** What each colour stands for, where a number is an entity; or the two ends of a ramp. */
  labels?: (string | number)[];
  range?: [string, string];
}

export function shadesOf(schema: Schema): Shade[] {
  return [...schema.values()].flatMap((component): Shade[] => {
    const { name, kind } = component;
    if (kind === "marker" || kind === "relation") {
      return [{ path: name, component: name, marker: kind === "marker" }];
    }
    return leaves(component).filter(({ type }) => isComparable(type));
  });
}

function hash(key: string | number): number {
  if (typeof key === "number") return Math.imul(key, 0x9e3779b1) >>> 16;
  let sum = 0;
  for (let at = Math.max(0, key.length - 64); at < key.length; at++)
    sum = (sum * 31 + key.charCodeAt(at)) >>> 0;
  return sum;
}

function ramp(shades: ArrayLike<Value>): Shading {
  let low = Infinity;
  let high = -Infinity;
  for (let row = 0; row < shades.length; row++) {
    const value = Number(shades[row] ?? NaN);
    if (!Number.isFinite(value)) continue;
    low = Math.min(low, value);
    high = Math.max(high, value);
  }
  const last = RAMP.length - 1;
  return {
    colors: RAMP,
    pick: (value) => clamp(Math.round(((Number(value) - low) / (high - low)) * last) || 0, 0, last),
    range: low <= high ? [compact(low), compact(high)] : undefined,
  };
}

/** The first values met of each shade. They keep their colours while the map moves about. */
const met = new WeakMap<Shade, (string | number)[]>();

/** For strings and entities: a colour and a label each while there are enough, then by hash. */
function categories(shade: Shade, shades: ArrayLike<Value>): Shading {
  const labels = met.get(shade) ?? [];
  met.set(shade, labels);
  // A relation to many counts as its first target.
  const keyOf = (value: Value | undefined): string | number | undefined =>
    ((Array.isArray(value) ? value[0] : value) ?? undefined) as string | number | undefined;
  for (let row = 0; row < shades.length && labels.length <= HUES.length; row++) {
    const key = keyOf(shades[row]);
    if (key !== undefined && !labels.includes(key)) labels.push(key);
  }
  if (labels.length > HUES.length)
    return { colors: HUES, pick: (value) => hash(keyOf(value) ?? 0) % HUES.length };
  return { colors: HUES, pick: (value) => labels.indexOf(keyOf(value) ?? 0), labels: [...labels] };
}

export function shadingOf(shade: Shade | undefined, shades: ArrayLike<Value>): Shading {
  if (!shade) return { colors: HUES, pick: () => 0 };
  if (shade.marker) return { colors: HUES, pick: () => 0, labels: [shade.path] };
  const { type } = shade;
  if (type && isNumber(type)) return ramp(shades);
  if (type?.base === "bool") return { colors: HUES, pick: Number, labels: ["false", "true"] };
  const labels = type?.values;
  if (!labels) return categories(shade, shades);
  const places = new Map<Value, number>(labels.map((label, index) => [label, index % HUES.length]));
  return { colors: HUES, pick: (value) => places.get(value) ?? 0, labels };
}
