// The page's one stream in the past. Each such stream costs the daemon a copy of the world and plays
// by its own clock, so this one feeds the map and keeps the time, and all else is read by calls.

import { signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Mirror, Query, Region, Stream } from "../../../js/worldd.js";
import { client, problemOf } from "../world/connection";
import type { Values } from "../world/schema";
import { inPast, type Run } from "./moment";

/** The rows that the map wants. */
interface Request {
  query: Query;
  decimals?: number;
  within?: Region;
  onRows(mirror: Mirror<Values>, jumped: boolean): void;
  onRefusal(message: string | undefined): void;
}

export interface Position {
  tick: number;
  /** When the tick ran. Null once the stream has reached the present. */
  time: string | null;
  /** When its frame came, by `performance.now()`. */
  cameMs: number;
}

interface Playback {
  stream: Stream<Values>;
  subject: string;
  region?: string;
  /** Null while it stands still. */
  run: Run | null;
  position?: Position;
}

/** Valid at any tick and for any token. */
const NO_ROWS: Query = { filter: { any: [] } };

/** The kinds of error that another query would meet too. */
const NOT_THE_QUERY = ["NotRetained", "Unavailable", "LimitExceeded", "Disconnected"];

export const request = signal<Request | null>(null);

let current: Playback | null = null;

const subjectOf = (wanted: Request | null): string =>
  JSON.stringify([wanted?.query, wanted?.decimals]);

export function closePlayback(): void {
  current?.stream.unsubscribe();
  current = null;
}

async function open(
  world: string,
  at: number,
  run: Run | null,
  wanted: Request | null,
): Promise<void> {
  closePlayback();
  const { query = NO_ROWS, within, decimals } = wanted ?? {};
  const placed = within && typeof query !== "string" ? { ...query, within } : query;
  const stream = client().subscribe<Values>(placed, {
    ...{ world, at, speed: run?.speed ?? 0, decimals, adapt: true },
    frame({ tick, reset }) {
      opened.position = { tick, time: stream.past, cameMs: performance.now() };
      const now = request.peek();
      if (inPast.peek() && subjectOf(now) === opened.subject) now?.onRows(stream.mirror, reset);
    },
    ended: () => void (current === opened && (current = null)),
  });
  const region = JSON.stringify(within);
  const opened: Playback = { stream, subject: subjectOf(wanted), region, run };
  current = opened;
  await stream.ready;
}

async function reach(
  world: string,
  at: number,
  run: Run | null,
  wanted: Request | null,
): Promise<void> {
  const playback = current;
  if (playback?.subject !== subjectOf(wanted)) return open(world, at, run, wanted);
  // One that plays may have passed ticks without a frame.
  const isThere = playback.run === null && playback.position?.tick === at;
  if (isThere && run === null) return;
  await playback.stream.seek({ at: isThere ? undefined : at, speed: run?.speed ?? 0 });
  playback.run = run;
}

/** Takes the stream to a tick, where it stands or plays on. Wait for one call before the next. */
export async function seek(world: string, tick: number, run: Run | null): Promise<Position> {
  const wanted = request.peek();
  try {
    await reach(world, tick, run, wanted);
    await followRegion();
    wanted?.onRefusal(undefined);
  } catch (error) {
    const { kind = "", message } = problemOf(error);
    if (!wanted || !inPast.peek() || NOT_THE_QUERY.includes(kind)) throw error;
    await reach(world, tick, run, null);
    wanted.onRefusal(message);
  }
  if (!current?.position) throw new Error("the stream has ended");
  return current.position;
}

export async function followRegion(): Promise<void> {
  const wanted = request.peek();
  const region = JSON.stringify(wanted?.within);
  if (!wanted?.within || current?.subject !== subjectOf(wanted) || current.region === region)
    return;
  current.region = region;
  await current.stream.move(wanted.within);
}

/** The last frame, if the stream is playing for `run` and brings what the map wants. */
export const positionIn = (run: Run): Position | undefined =>
  current?.run === run && current.subject === subjectOf(request.peek())
    ? current.position
    : undefined;

/** Reports a query's rows while the page is in the past. Gives the reason if they cannot be had. */
export function usePlayback(
  query: Query | null,
  options: Pick<Request, "within" | "decimals">,
  onRows: Request["onRows"],
): string | undefined {
  const [refusal, onRefusal] = useState<string>();
  const latest = useRef(onRows);
  latest.current = onRows;
  useEffect(() => {
    if (query === null) return;
    const own: Request = {
      query,
      ...options,
      onRows: (...all) => latest.current(...all),
      onRefusal,
    };
    request.value = own;
    // The stream may have been opened for a map that has gone since.
    if (current?.position && current.subject === subjectOf(own))
      own.onRows(current.stream.mirror, false);
    return () => void (request.peek() === own && (request.value = null));
  }, [JSON.stringify([query, options])]);
  return inPast.value && query !== null ? refusal : undefined;
}
