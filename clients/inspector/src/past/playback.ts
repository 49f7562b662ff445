// The page's one stream in the past. Each such stream costs the daemon a copy of the world and plays
// by its own clock, so this one feeds the map and keeps the time, and all else is read by calls.

import { signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Mirror, Query, Region, Stream } from "../../../js/worldd.js";
import { callServer, client, problemOf } from "../world/connection";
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
}

interface Playback {
  stream: Stream<Values>;
  subject: string;
  region?: string;
  /** Null while it stands still. */
  run: Run | null;
  position?: Position;
  /** What it brings no rows in place of, and the last tick at which that was refused. */
  refused?: { subject: string; tick: number };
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
    ...{ world, at, speed: run?.speed ?? 0, decimals, adapt: true, progress: true },
    frame({ tick, reset }) {
      opened.position = { tick, time: stream.past };
      if (opened.run) opened.run.tick = tick;
      const now = request.peek();
      if (inPast.peek() && subjectOf(now) === opened.subject) now?.onRows(stream.mirror, reset);
    },
    ended() {
      if (current === opened) current = null;
      // From the same tick it would only meet the same end, such as a component's drop.
      if (opened.run && opened.position) opened.run.tick = opened.position.tick + 1;
    },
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
  // One that plays may be ahead of its last frame.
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
    if (current) current.refused = undefined;
    wanted?.onRefusal(undefined);
  } catch (error) {
    const { kind = "", message } = problemOf(error);
    if (!wanted || !inPast.peek() || NOT_THE_QUERY.includes(kind)) throw error;
    await reach(world, tick, run, null);
    if (current) current.refused = { subject: subjectOf(wanted), tick };
    wanted.onRefusal(message);
  }
  if (!current?.position) throw new Error("the stream has ended");
  return current.position;
}

async function followRegion(): Promise<void> {
  const wanted = request.peek();
  const region = JSON.stringify(wanted?.within);
  if (!wanted?.within || current?.subject !== subjectOf(wanted) || current.region === region)
    return;
  current.region = region;
  await current.stream.move(wanted.within);
}

function isValidAt(world: string, at: number, query: Query): Promise<boolean> {
  return callServer("query.run", { world, at, query, limit: 0 }).then(
    () => true,
    () => false,
  );
}

/** The last frame, if the stream is playing for `run` and brings what the map can have. */
export async function positionIn(world: string, run: Run): Promise<Position | undefined> {
  // A seek meets the same refusal, and tells of it.
  try {
    await followRegion();
  } catch {
    return undefined;
  }
  const wanted = request.peek();
  if (current?.run !== run || !current.position) return undefined;
  const { subject, position, refused } = current;
  if (subject === subjectOf(wanted)) return position;
  if (!wanted || refused?.subject !== subjectOf(wanted)) return undefined;
  if (refused.tick === position.tick) return position;
  refused.tick = position.tick;
  return (await isValidAt(world, position.tick, wanted.query)) ? undefined : position;
}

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
