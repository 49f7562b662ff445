import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { bytes, count, milliseconds } from "../format";
import { useSize } from "../shell/size";
import { dark, themeColor } from "../shell/theme";
import { samples, SPAN_SECONDS, type Sample } from "./history";

interface Measure {
  title: string;
  key: Exclude<keyof Sample, "seconds">;
  color: string;
  format: (value: number) => string;
  /** The axis reaches at least this high. */
  least: number;
}

const MEASURES: Measure[] = [
  { title: "Tick time", key: "tickMs", color: "series-1", format: milliseconds, least: 0.01 },
  { title: "Entities", key: "entities", color: "series-2", format: count, least: 10 },
  {
    title: "Traffic",
    key: "bytesPerSecond",
    color: "series-3",
    format: (value) => `${bytes(value)}/s`,
    least: 100,
  },
];

/** A young plot covers this much, and widens to the whole span as samples come. */
const LEAST_SECONDS = 15;

function options(measure: Measure, detailed: boolean): Omit<uPlot.Options, "width" | "height"> {
  const color = themeColor(measure.color);
  const axis: uPlot.Axis = {
    show: detailed,
    stroke: themeColor("faint"),
    font: `11px ${getComputedStyle(document.body).fontFamily}`,
    grid: { stroke: themeColor("line"), width: 1 },
    ticks: { show: false },
  };
  return {
    legend: { show: false },
    padding: detailed ? [10, 12, 0, 0] : [2, 0, 1, 0],
    cursor: { y: false, drag: { x: false, y: false } },
    scales: {
      x: {
        time: false,
        range: (_, min) => [Math.max(-SPAN_SECONDS, Math.min(min, -LEAST_SECONDS)), 0],
      },
      y: { range: (_, __, max) => [0, Math.max(measure.least, max * 1.2 || 0)] },
    },
    axes: [
      { ...axis, size: 26, values: (_, ticks) => ticks.map((at) => (at ? `${at} s` : "now")) },
      { ...axis, size: 68, values: (_, ticks) => ticks.map(measure.format) },
    ],
    series: [{}, { stroke: color, fill: `${color}22`, width: 1.5, points: { show: false } }],
  };
}

function Plot({ measure, detailed }: { measure: Measure; detailed: boolean }): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<uPlot | null>(null);
  const [pointed, setPointed] = useState<number | null>(null);
  const { width, height } = useSize(holder);
  const all = samples.value;

  useEffect(() => {
    if (!holder.current || width === 0) return;
    const hooks = { setCursor: [({ cursor }: uPlot) => setPointed(cursor.idx ?? null)] };
    const settings = { ...options(measure, detailed), width, height, hooks };
    const made = new uPlot(settings, [[], []], holder.current);
    setPlot(made);
    return () => made.destroy();
  }, [measure, detailed, width, height, dark.value]);

  useEffect(() => {
    const now = all.at(-1)?.seconds ?? 0;
    plot?.setData([all.map((s) => s.seconds - now), all.map((s) => s[measure.key])]);
  }, [plot, all, measure]);

  const value = all.at(pointed ?? -1)?.[measure.key] ?? null;
  return (
    <figure class="plot" aria-label={measure.title}>
      <figcaption>
        <span>{measure.title}</span>
        <strong>{value === null ? "–" : measure.format(value)}</strong>
      </figcaption>
      <div class="plot-area" ref={holder} />
    </figure>
  );
}

export function Plots({ detailed }: { detailed: boolean }): JSX.Element {
  return (
    <div class={detailed ? "plots detailed" : "plots"}>
      {MEASURES.map((measure) => (
        <Plot measure={measure} detailed={detailed} />
      ))}
    </div>
  );
}
