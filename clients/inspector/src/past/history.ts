// An entity's history over a bounded span of ticks, as the states that it went through.

import type { Change, Gap } from "../../../js/worldd.js";
import { isNumber, leaves, leafValue, member } from "../world/schema";
import type { Schema, Values } from "../world/schema";

/** A span is three blocks at most, and moves by whole ones, so scrubbing seldom needs another. */
const BLOCK_TICKS = 1000;

export interface Span {
  since: number;
  until: number;
}

/** It holds until the next. Its data is empty in a gap, and while the entity is not alive. */
export interface State {
  tick: number;
  data: Values;
}

export interface History extends Span {
  states: State[];
}

export interface Page {
  changes: Change<Values>[];
  gaps?: Gap[];
  next?: number;
}

export function spanAround(tick: number, oldest: number, newest: number): Span {
  const block = Math.floor(Math.min(tick, newest) / BLOCK_TICKS) * BLOCK_TICKS;
  return {
    since: Math.max(oldest, block - BLOCK_TICKS),
    until: Math.min(newest, Math.max(oldest, block) + 2 * BLOCK_TICKS - 1),
  };
}

/** A page's first change, and the first after a gap, tell the whole state. */
export function statesOf({ changes, gaps = [] }: Page): State[] {
  const ends = gaps.map(({ since }) => ({ tick: since, despawned: true, components: {} }));
  let data: Values = {};
  return [...changes, ...ends]
    .sort((a, b) => a.tick - b.tick)
    .map(({ tick, despawned, components }) => {
      data = despawned ? {} : ({ ...data, ...components } as Values);
      return { tick, data };
    });
}

/** Drops what lies before `since`, but for the state that holds then. */
export function trimmed({ states, until }: History, since: number): History {
  const first = states.findLastIndex(({ tick }) => tick <= since);
  const rest = states.slice(Math.max(first, 0));
  return {
    since,
    until,
    states: rest.map((it) => (it.tick < since ? { ...it, tick: since } : it)),
  };
}

/** One number of a component: `Health`, `Position.x`, `Kit.aim[2]`. */
export interface Quantity {
  name: string;
  component: string;
  isWhole: boolean;
  /** Null where it is missing or not finite. */
  read(data: Values): number | null;
}

export function quantitiesOf(schema: Schema): Quantity[] {
  const numbers = [...schema.values()].flatMap(leaves).filter(({ type }) => isNumber(type));
  return numbers.flatMap((leaf) =>
    Array.from({ length: leaf.type.length ?? 1 }, (_, item) => ({
      name: leaf.type.length ? `${leaf.path}[${item}]` : leaf.path,
      component: leaf.component,
      isWhole: !leaf.type.base.startsWith("f"),
      read(data: Values): number | null {
        const whole = leafValue(data, leaf);
        const value = leaf.type.length ? member(whole, String(item)) : whole;
        // A large integer comes as text. After an alter the field may have been anything.
        const number = typeof value === "string" ? Number(value || NaN) : value;
        return typeof number === "number" && Number.isFinite(number) ? number : null;
      },
    })),
  );
}

/** Points to join with lines. A value holds until the tick before the next, and null breaks them. */
export function seriesOf(
  { states, until }: History,
  quantity: Quantity,
): [ticks: number[], values: (number | null)[]] {
  const ticks: number[] = [];
  const values: (number | null)[] = [];
  states.forEach(({ tick, data }, index) => {
    const last = (states[index + 1]?.tick ?? until + 1) - 1;
    const value = quantity.read(data);
    for (const at of last > tick ? [tick, last] : [tick]) {
      ticks.push(at);
      values.push(value);
    }
  });
  return [ticks, values];
}
