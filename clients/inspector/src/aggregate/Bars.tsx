// A bar chart whose bars lie in the rows of a table.

import type { JSX } from "preact";
import { brief, clamp, roundStep } from "../format";
import type { Value } from "../world/schema";
import type { Group, Measure } from "./aggregate";

const MOST_STEPS = 4;

/** From one round number to another, with 0 among its ticks. */
export interface Scale {
  ticks: number[];
  /** From 0 at the left end to 100 at the right. */
  percent: (value: number) => number;
}

export function scaleOf(groups: Group[], { of, type }: Measure): Scale {
  let [low, high] = [0, 0];
  for (const group of groups) {
    const value = Number(of(group));
    if (Number.isFinite(value)) [low, high] = [Math.min(low, value), Math.max(high, value)];
  }
  if (low === high) high = 1;
  const least = type?.base.startsWith("f") ? 1e-300 : 1;
  const step = roundStep(Math.max(high / MOST_STEPS - low / MOST_STEPS, least));
  const [first, last] = [Math.floor(low / step), Math.ceil(high / step)];
  return {
    ticks: Array.from({ length: last - first + 1 }, (_, at) => (first + at) * step),
    percent: (value) => clamp(((value / step - first) / (last - first)) * 100, 0, 100),
  };
}

export function Axis({ scale }: { scale: Scale }): JSX.Element {
  return (
    <div class="axis" aria-hidden="true">
      {scale.ticks.filter(Number.isFinite).map((tick) => (
        <span style={{ left: `${scale.percent(tick)}%` }}>{brief(tick)}</span>
      ))}
    </div>
  );
}

/** It only repeats the number beside it. An infinite one reaches the end. */
export function Bar(props: { value: Value; scale: Scale; series: number }): JSX.Element {
  const { value, scale, series } = props;
  const number = Number(value) || 0;
  const [zero, end] = [scale.percent(0), scale.percent(number)];
  return (
    <div class="track" aria-hidden="true" style={{ "--steps": scale.ticks.length - 1 }}>
      {number !== 0 && (
        <i
          class={number < 0 ? "bar negative" : "bar"}
          style={{
            left: `${Math.min(zero, end)}%`,
            width: `${Math.abs(end - zero)}%`,
            background: `var(--series-${(series % 3) + 1})`,
          }}
        />
      )}
    </div>
  );
}
