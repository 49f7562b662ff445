// Colouring the map by a field, a marker or a relation.

import { clamp, counted, range } from "../format";
import { isComparable, isNumber, leaves } from "../world/schema";
import type { Schema, Type, Value } from "../world/schema";

const HUES = [
  "#6f8cff",
  "#20c5a0",
  "#f5a83c",
  "#f2668b",
  "#a782f7",
  "#35b8e8",
  "#a3c23b",
  "#e8784a",
];
/** For the values that are left when each hue is taken. */
const OTHERS = "#a58a6f";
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

type Label = string | number;

export interface Shading {
  colors: string[];
  /** A place in `colors`, for a value that is there. */
  pick(value: Value): number;
  /** What each colour in view stands for, where a number is an entity; or the ends of a ramp. */
  keys?: { label: Label; color: number }[];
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
    range: low <= high ? range(low, high) : undefined,
  };
}

/** A relation to many counts as its first target. */
function labelOf(value: Value | undefined): Label | undefined {
  const first = (Array.isArray(value) ? value[0] : value) ?? undefined;
  return typeof first === "boolean" ? String(first) : (first as Label | undefined);
}

/** Which hue each value had last. It keeps that while it stays in view. */
const lastHues = new WeakMap<Shade, Map<Label, number>>();

/** A value takes another's hue only when it is this much more common, or the map would flicker. */
const HOLDING_FACTOR = 1.5;

/** A hue each for the commonest values, and one colour for the others. */
function categories(shade: Shade, shades: ArrayLike<Value>): Shading {
  const counts = new Map<Label, number>();
  for (let row = 0; row < shades.length; row++) {
    const label = labelOf(shades[row]);
    if (label !== undefined) counts.set(label, (counts.get(label) ?? 0) + 1);
  }
  const declared = shade.type?.base === "bool" ? ["false", "true"] : (shade.type?.values ?? []);
  const fixed = new Map<Label, number>(declared.map((label, hue) => [label, hue]));
  const before =
    (fixed.size > 0 && fixed.size <= HUES.length ? fixed : lastHues.get(shade)) ?? null;
  const weight = ([label, count]: [Label, number]): number =>
    before?.has(label) ? count * HOLDING_FACTOR : count;
  const commonest = [...counts]
    .sort((a, b) => weight(b) - weight(a))
    .slice(0, HUES.length)
    .map(([label]) => label);
  const free = [...HUES.keys()].filter((hue) => !commonest.some((it) => before?.get(it) === hue));
  const hues = new Map(commonest.map((label) => [label, before?.get(label) ?? free.shift() ?? 0]));
  lastHues.set(shade, hues);

  const keys = [...hues].map(([label, color]) => ({ label, color }));
  const others = counts.size - hues.size;
  if (others > 0) keys.push({ label: counted(others, "other", "others"), color: HUES.length });
  return {
    colors: [...HUES, OTHERS],
    pick: (value) => hues.get(labelOf(value) ?? NaN) ?? HUES.length,
    keys: keys.sort((a, b) => a.color - b.color),
  };
}

/** `shades` are the values in view, which the legend is to tell. */
export function shadingOf(shade: Shade | undefined, shades: ArrayLike<Value>): Shading {
  if (!shade) return { colors: HUES, pick: () => 0 };
  if (shade.marker) return { colors: HUES, pick: () => 0, keys: [{ label: shade.path, color: 0 }] };
  return shade.type && isNumber(shade.type) ? ramp(shades) : categories(shade, shades);
}
