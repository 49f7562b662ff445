// Feeds the map with what lies in the visible area.

import { useEffect, useMemo, useState } from "preact/hooks";
import type { Query as WireQuery, Region, Slot } from "../../../js/worldd.js";
import { inPast } from "../past/moment";
import { usePlayback } from "../past/playback";
import { membership, type Query } from "../query/query";
import { call, countOf } from "../world/connection";
import { readMirror, ticksBetweenFrames, useLive, useMirror } from "../world/live";
import { usePoll } from "../world/poll";
import { isFloat, type Row } from "../world/schema";
import { schema } from "../world/state";
import { holds } from "./camera";
import { NO_SOURCE, sourceOf, type Source } from "./cloud";
import type { Box, Plane } from "./planes";
import { placeOf, readSample, regionOf } from "./sample";
import type { Shade } from "./shading";

/** With more in view, the map reads a sample now and then in place of a stream. */
const MOST_STREAMED = 250_000;
const SAMPLE = 20_000;

/** What a stream may bring. Beyond either, it skips ticks. */
const MOST_ROWS_A_SECOND = 800_000;
const MOST_FRAMES_A_SECOND = 60;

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
  onSource: (source: Source, jumped?: boolean) => void,
): Census {
  const { component } = plane;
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
    const within = regionOf(plane, box);
    const inView = await countOf({ with: [component], within });
    if (inView <= MOST_STREAMED) return { box, within, inView };
    const rows = await readSample(query, await countOf(query), SAMPLE);
    return {
      box,
      within,
      inView,
      sample: rows.filter((row) => holds(box, ...placeOf(plane, row))),
    };
  }
  const { value: area, problem } = usePoll(survey, { intervalMs: 500, part: JSON.stringify(box) });

  const exact = shade?.type && isFloat(shade.type);
  const streamed = area && !area.sample ? query : null;
  const options = {
    within: area?.within,
    decimals: area && !exact ? decimalsFor(area.box) : undefined,
  };
  const every = ticksBetweenFrames(
    Math.min(MOST_FRAMES_A_SECOND, MOST_ROWS_A_SECOND / (area?.inView ?? 0)),
  );
  const refusal = useMirror(streamed, { ...options, every }, onSource);
  const pastRefusal = usePlayback(streamed, options, onSource);
  const failure = problem?.message ?? refusal ?? pastRefusal;
  useEffect(() => {
    if (failure) onSource(NO_SOURCE);
    else if (area?.sample) onSource(sourceOf(area.sample));
  }, [area?.sample, failure]);

  return { inView: area?.inView ?? 0, sampled: area?.sample?.length, problem: failure };
}

export type Matches = { has(entity: number): boolean } | null;

async function readMatches(query: WireQuery): Promise<Matches> {
  if (!inPast.peek()) return readMirror(query);
  const { rows } = await call<{ rows: Row[] }>("query.run", { query });
  return new Set(rows.map(({ entity }) => entity));
}

/** Which entities the query matches, or null if the map cannot or need not tell them apart. */
export function useMatches(
  query: Query,
  plane: Plane,
  wanted: boolean,
  onChange: () => void,
): Matches {
  const filter = useMemo(
    () => (wanted ? membership(query, plane.component) : null),
    [query, wanted],
  );
  const subject = useMemo(() => JSON.stringify(filter), [filter]);
  const [known, setKnown] = useState<{ subject: string; matches: Matches }>();
  const refusal = useLive(
    filter,
    { every: ticksBetweenFrames(MOST_FRAMES_A_SECOND) },
    { fromStream: ({ mirror }) => mirror, read: readMatches },
    (matches) => {
      setKnown((before) => (before?.matches === matches ? before : { subject, matches }));
      onChange();
    },
  );
  return known?.subject === subject && !refusal ? known.matches : null;
}
