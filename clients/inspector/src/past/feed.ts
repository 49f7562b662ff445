// Keeps the selected entity's history around the tick on show.

import { signal } from "@preact/signals";
import { useEffect, useMemo, useRef } from "preact/hooks";
import { clamp } from "../format";
import { call, problemOf, type Problem } from "../world/connection";
import { usePoll } from "../world/poll";
import { kept, schema } from "../world/state";
import { quantitiesOf, spanAround, statesOf, trimmed } from "./history";
import type { History, Page, Span } from "./history";
import { momentProblem, shownTick } from "./moment";

/** For the map's track. */
export const selectedHistory = signal<History | null>(null);

interface Subject {
  entity: number;
  components: string[];
}

const isNotKept = (error: unknown): boolean => problemOf(error).kind === "NotRetained";

async function readSpan(subject: Subject, span: Span): Promise<History> {
  const page = await call<Page>("entity.history", { ...subject, ...span });
  const until = page.next === undefined ? span.until : page.next - 1;
  return { since: span.since, until, states: statesOf(page) };
}

/** `end` if it is kept, or else the edge of its gap on the side of `anchor`, which is kept. */
async function keptEnd(subject: Subject, end: number, anchor: number): Promise<number> {
  let [found, lost] = [anchor, end];
  for (let tick = end; tick !== found; tick = found + Math.trunc((lost - found) / 2)) {
    try {
      await readSpan(subject, { since: tick, until: tick });
      found = tick;
    } catch (error) {
      if (!isNotKept(error)) throw error;
      lost = tick;
    }
  }
  return found;
}

/** The daemon refuses a span with an end that is in a gap, or has just expired. */
async function readAmidGaps(subject: Subject, span: Span, anchor: number): Promise<History> {
  const since = await keptEnd(subject, span.since, anchor);
  const until = await keptEnd(subject, span.until, anchor);
  const { states, until: reached } = await readSpan(subject, { since, until });
  const gap = reached < span.until ? [{ tick: reached + 1, data: {} }] : [];
  return { ...span, states: [...states, ...gap] };
}

/** Reads only what `held` lacks, if that covers the start of `span`. */
async function readOn(subject: Subject, held: History | null, span: Span): Promise<History> {
  if (!held || held.since > span.since || held.until < span.since) return readSpan(subject, span);
  if (held.until >= span.until) return held.since === span.since ? held : trimmed(held, span.since);
  const more = await readSpan(subject, { since: held.until, until: span.until });
  const states = [...held.states.filter(({ tick }) => tick < more.since), ...more.states];
  return trimmed({ ...more, states }, span.since);
}

export function useHistory(entity: number): { history?: History | null; problem?: Problem } {
  const components = useMemo(
    () => [...new Set(quantitiesOf(schema.value).map(({ component }) => component))],
    [schema.value],
  );
  const subject = JSON.stringify([entity, components]);
  const held = useRef<{ subject: string; history: History }>();

  async function read(): Promise<History | null> {
    const range = kept.peek();
    if (!range || components.length === 0 || momentProblem.peek()) return null;
    const tick = shownTick.peek() ?? range.newest;
    const before = held.current?.subject === subject ? held.current.history : null;
    const span = spanAround(tick, range.oldest, range.newest);
    const history = await readOn({ entity, components }, before, span).catch((error: unknown) => {
      if (!isNotKept(error)) throw error;
      return readAmidGaps({ entity, components }, span, clamp(tick, span.since, span.until));
    });
    held.current = { subject, history };
    return history;
  }
  const { value, problem } = usePoll(read, {
    intervalMs: 500,
    subject,
    seldom: true,
    anyMoment: true,
  });

  useEffect(() => {
    selectedHistory.value = value ?? null;
    return () => void (selectedHistory.value = null);
  }, [value]);
  return { history: value, problem };
}
