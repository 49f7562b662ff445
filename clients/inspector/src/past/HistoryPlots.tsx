// A plot of each of an entity's numbers over the ticks, with the moment on show marked.

import type { JSX } from "preact";
import { useEffect, useMemo, useRef, useState } from "preact/hooks";
import uPlot from "uplot";
import { count, float, range } from "../format";
import { useSize } from "../shell/size";
import { dark, themeColor } from "../shell/theme";
import { member } from "../world/schema";
import { schema } from "../world/state";
import { useHistory } from "./feed";
import { quantitiesOf, seriesOf, type History, type Quantity } from "./history";
import { shownTick, showTick } from "./moment";

const MOST_PLOTS = 32;

/** A value with none on either side has no line, and gets a dot. */
function loners({ data }: uPlot): number[] {
  const values = Array.from(data[1] ?? [], (value) => value ?? null);
  const isMissing = (at: number): boolean => (values[at] ?? null) === null;
  return [...values.keys()].filter(
    (at) => !isMissing(at) && isMissing(at - 1) && isMissing(at + 1),
  );
}

function options(): Omit<uPlot.Options, "width" | "height"> {
  const color = themeColor("series-1");
  const points = { show: false, filter: loners, size: 3, fill: color };
  return {
    pxAlign: false,
    legend: { show: false },
    cursor: { show: false },
    padding: [3, 0, 3, 0],
    scales: { x: { time: false } },
    axes: [{ show: false }, { show: false }],
    series: [{}, { stroke: color, width: 1.5, points }],
  };
}

function Marker({ since, until }: History): JSX.Element | null {
  const tick = shownTick.value ?? until;
  if (tick < since || tick > until) return null;
  return <i class="marker" style={{ left: `${(100 * (tick - since)) / (until - since || 1)}%` }} />;
}

function ShownValue({ history, quantity }: PlotProps): JSX.Element {
  const tick = shownTick.value ?? history.until;
  const state = tick > history.until ? undefined : history.states.findLast((it) => it.tick <= tick);
  const value = state ? quantity.read(state.data) : null;
  return <strong>{value === null ? "–" : (quantity.isWhole ? count : float)(value)}</strong>;
}

interface PlotProps {
  history: History;
  quantity: Quantity;
}

function Plot({ history, quantity }: PlotProps): JSX.Element {
  const holder = useRef<HTMLDivElement>(null);
  const [plot, setPlot] = useState<uPlot | null>(null);
  const { width, height } = useSize(holder);
  const { since, until } = history;
  const series = useMemo(() => seriesOf(history, quantity), [history, quantity]);
  const values = series[1].filter((value) => value !== null);
  const [low, high] = values.length ? range(Math.min(...values), Math.max(...values)) : [];
  const extent = low === undefined ? "" : low === high ? `always ${low}` : `${low} to ${high}`;

  useEffect(() => {
    if (!holder.current || width === 0) return;
    const made = new uPlot({ ...options(), width, height }, [[], []], holder.current);
    setPlot(made);
    return () => made.destroy();
  }, [width, height, dark.value]);

  useEffect(() => {
    plot?.setData(series, false);
    plot?.setScale("x", { min: since, max: Math.max(until, since + 1) });
  }, [plot, series]);

  function onClick({ currentTarget, clientX }: JSX.TargetedMouseEvent<HTMLElement>): void {
    const { left, width } = currentTarget.getBoundingClientRect();
    showTick(since + Math.round(((clientX - left) / width) * (until - since)));
  }

  return (
    <figure class="plot" aria-label={`History of ${quantity.name}`}>
      <figcaption>
        <span class="quantity" title={quantity.name}>
          {quantity.name}
        </span>
        <span class="extent">{extent}</span>
        <ShownValue history={history} quantity={quantity} />
      </figcaption>
      <div class="history-area" title="Click to go to that tick" onClick={onClick}>
        <div class="plot-area" ref={holder} />
        <Marker {...history} />
      </div>
    </figure>
  );
}

export function HistoryPlots({ entity }: { entity: number }): JSX.Element | null {
  const { history, problem } = useHistory(entity);
  const all = useMemo(() => quantitiesOf(schema.value), [schema.value]);
  const own = useMemo(() => {
    const names = [...new Set(all.map(({ component }) => component))];
    const had = (name: string): boolean =>
      history?.states.some(({ data }) => (member(data, name) ?? null) !== null) ?? false;
    const held = new Set(names.filter(had));
    return all.filter(({ component }) => held.has(component));
  }, [all, history]);
  if (!problem && own.length === 0) return null;
  return (
    <section class="history" aria-label="History">
      <header>
        <h3>History</h3>
        {history && (
          <span class="type">
            ticks {count(history.since)} to {count(history.until)}
          </span>
        )}
      </header>
      {problem && <p class="faint">It cannot be read: {problem.message}</p>}
      {history &&
        own
          .slice(0, MOST_PLOTS)
          .map((it) => <Plot key={it.name} history={history} quantity={it} />)}
      {own.length > MOST_PLOTS && (
        <p class="faint">And {count(own.length - MOST_PLOTS)} more numbers.</p>
      )}
    </section>
  );
}
