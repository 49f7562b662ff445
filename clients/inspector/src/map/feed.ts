// Feeds the map from a stream whose region is the visible area.

import { useEffect, useRef, useState } from "preact/hooks";
import type { Query, Region, Slot, SubscribeOptions, Stream } from "../../../js/worldd.js";
import { membership } from "../query/tokens";
import { call, connection, countOf, writes } from "../world/connection";
import { usePoll, visible } from "../world/poll";
import { isFloat, member, type Row, type Values } from "../world/schema";
import { rate, schema } from "../world/state";
import { world } from "../world/worlds";
import { sourceOf, type Source } from "./cloud";
import type { Box, Plane } from "./planes";
import type { Shade } from "./shading";

/** With more in view, the map reads a sample now and then in place of a stream. */
const MOST_STREAMED = 250_000;
const SAMPLE = 20_000;

/** What a stream may bring. Beyond either, it skips ticks. */
const MOST_ROWS_A_SECOND = 800_000;
const MOST_FRAMES_A_SECOND = 60;

/** In a slower world, a new stream shows a change sooner than the next tick would. */
const LEAST_BRISK_RATE = 5;

const RETRY_MS = 1000;

interface StreamOptions extends Pick<SubscribeOptions, "every" | "decimals"> {
  /** A slow world's stream starts afresh when this changes. */
  hint?: string;
  within?: Region;
}

/** Keeps a stream of `query` open while the page is in view, and reports each frame. */
function useStream(
  query: Query | null,
  { every, decimals, hint, within }: StreamOptions,
  onFrame: (stream: Stream<Values>) => void,
): void {
  const stream = useRef<Stream<Values>>();
  const [failures, setFailures] = useState(0);
  const region = JSON.stringify(within);
  const restart = rate.value < LEAST_BRISK_RATE ? `${region} ${hint} ${writes.value}` : "";

  useEffect(() => {
    if (query === null || !connection.value || !visible.value) return;
    let retry: ReturnType<typeof setTimeout> | undefined;
    const placed = typeof query === "string" ? query : { ...query, within };
    const opened: Stream<Values> = connection.value.subscribe<Values>(placed, {
      ...{ world: world.peek() ?? undefined, every, decimals, window: 2 },
      frame: () => onFrame(opened),
      // As when a component is altered, or the world dropped and made again.
      ended: () => (retry = setTimeout(() => setFailures(failures + 1), RETRY_MS)),
    });
    stream.current = opened;
    return () => {
      clearTimeout(retry);
      opened.unsubscribe();
      stream.current = undefined;
    };
  }, [JSON.stringify(query), every, decimals, restart, failures, connection.value, visible.value]);

  useEffect(() => {
    if (within && !restart) stream.current?.move(within).catch(() => setFailures(failures + 1));
  }, [region]);
}

/** A power of two, so that small changes of `rows` keep the stream. */
function ticksBetweenFrames(rows: number): number {
  const frames = Math.min(MOST_FRAMES_A_SECOND, MOST_ROWS_A_SECOND / rows);
  return 2 ** Math.max(0, Math.ceil(Math.log2(rate.value / frames)));
}

/** Enough to place a dot within a small part of a pixel. */
function decimalsFor({ min, max }: Box): number | undefined {
  const decimals = Math.max(0, Math.ceil(4 - Math.log10(max[1] - min[1])));
  return decimals > 9 ? undefined : decimals;
}

export interface Census {
  inView: number;
  /** How many of them the map has, if not all. */
  sampled?: number;
  problem?: string;
}

export function useFeed(
  plane: Plane,
  shade: Shade | undefined,
  box: Box | null,
  onSource: (source: Source) => void,
): Census {
  const { component, axes } = plane;
  const select: Record<string, Slot> = { [component]: { read: component } };
  for (const name of [shade?.component, "Name"]) {
    if (name && name !== component && schema.value.has(name)) select[name] = { optional: name };
  }
  const query = { select };

  // Counting comes before moving, so that zooming out never asks for millions of rows.
  async function survey(): Promise<{
    box: Box;
    within?: Region;
    inView: number;
    sample?: Row[];
  } | null> {
    if (!box) return null;
    const within = axes ? { component, axes, ...box } : undefined;
    const inView = await countOf({ with: [component], within });
    if (inView <= MOST_STREAMED) return { box, within, inView };
    const { rows } = await call<{ rows: Row[] }>("query.run", {
      query: { ...query, within },
      limit: SAMPLE,
    });
    return { box, within, inView, sample: rows };
  }
  const { value: area, problem } = usePoll(survey, { intervalMs: 500, part: JSON.stringify(box) });

  const exact = shade?.type && isFloat(shade.type);
  useStream(
    area && !area.sample ? query : null,
    {
      within: area?.within,
      every: ticksBetweenFrames(area?.inView ?? 0),
      decimals: area && !exact ? decimalsFor(area.box) : undefined,
      hint: String(area?.inView),
    },
    ({ mirror }) => onSource(mirror),
  );
  useEffect(() => {
    if (area?.sample) onSource(sourceOf(area.sample));
  }, [area?.sample]);

  return { inView: area?.inView ?? 0, sampled: area?.sample?.length, problem: problem?.message };
}

export type Matches = { has(entity: number): boolean } | null;

/** Which entities the query matches, or null if the map cannot or need not tell them apart. */
export function useMatches(
  query: string,
  plane: Plane,
  wanted: boolean,
  onChange: () => void,
): Matches {
  const filter = wanted ? membership(query, plane.component) : null;
  const [known, setKnown] = useState<{ filter: string | null; matches: Matches }>();
  useStream(filter, { every: ticksBetweenFrames(0) }, ({ mirror }) => {
    setKnown((before) => (before?.matches === mirror ? before : { filter, matches: mirror }));
    onChange();
  });
  return known?.filter === filter ? known.matches : null;
}

const BOUNDS_PAGES = 10;
const BOUNDS_PAGE = 500;

/** The box around the plane's entities, or around pages from all over a large world. */
export async function readBounds(plane: Plane): Promise<Box | null> {
  const query = { select: [plane.component] };
  const total = await countOf(query);
  const pages = Math.min(BOUNDS_PAGES, Math.ceil(total / BOUNDS_PAGE));
  const stride = (total - BOUNDS_PAGE) / Math.max(1, pages - 1);
  const read = (_: unknown, page: number): Promise<{ rows: Row[] }> =>
    call("query.run", { query, offset: Math.abs(Math.floor(page * stride)), limit: BOUNDS_PAGE });
  const rows = (await Promise.all(Array.from({ length: pages }, read))).flatMap(
    (page) => page.rows,
  );
  const along = (axis: 0 | 1): number[] =>
    rows.map(({ data }) => plane.read(member(data, plane.component), axis)).filter(Number.isFinite);
  const [x, y] = [along(0), along(1)];
  if (x.length === 0 || y.length === 0) return null;
  return { min: [Math.min(...x), Math.min(...y)], max: [Math.max(...x), Math.max(...y)] };
}
