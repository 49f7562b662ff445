// Keeps a whole result current, whatever the world's pace: by a stream where that works, and by
// reading it again and again where it does not.

import { useEffect, useRef, useState } from "preact/hooks";
import type { Mirror, Query, Region, Stream, SubscribeOptions } from "../../../js/worldd.js";
import { inPast } from "../past/moment";
import { client, connection } from "./connection";
import { followWrite, usePoll, visible } from "./poll";
import type { Values } from "./schema";
import { rate, ticksBriskly } from "./state";
import { world } from "./worlds";

/** A stream that the daemon has ended is replaced by reads for this long. */
const RETRY_MS = 3000;

interface LiveOptions extends Pick<SubscribeOptions, "every" | "decimals" | "aggregate"> {
  /** Takes the place of a spec's own. When it changes, the stream moves. */
  within?: Region;
}

/** The two ways to a result. */
interface Ways<Result> {
  fromStream: (stream: Stream<Values>) => Result;
  read: (query: Query) => Promise<Result>;
}

/** A stream's `every`. A power of two, so that small changes of the wish keep the stream. */
export const ticksBetweenFrames = (framesASecond: number): number =>
  2 ** Math.max(0, Math.ceil(Math.log2(rate.value / framesASecond)));

/** Reports the result whenever it may have changed. Gives the reason if it cannot be had. */
export function useLive<Result>(
  query: Query | null,
  { within, ...options }: LiveOptions,
  { fromStream, read }: Ways<Result>,
  onResult: (result: Result) => void,
): string | undefined {
  const stream = useRef<Stream<Values>>();
  const [ended, setEnded] = useState(false);
  const [alters, setAlters] = useState(0);
  // Frames come only with ticks, so a world without many is read again and again. So is the
  // past, where a stream would cost the daemon a copy of the world.
  const streamed = ticksBriskly.value && !ended && !inPast.value;
  const placed = within && query && typeof query !== "string" ? { ...query, within } : query;
  const subject = JSON.stringify([query, options.aggregate, streamed]);
  const region = JSON.stringify(within);

  useEffect(() => {
    if (placed === null || !streamed || !connection.value || !visible.value) return;
    let began = false;
    const opened: Stream<Values> = connection.value.subscribe<Values>(placed, {
      ...{ world: world.peek() ?? undefined, ...options },
      frame() {
        began = true;
        onResult(fromStream(opened));
      },
      ended({ kind }) {
        // As when the world is dropped and made again, or a limit passed.
        if (kind !== "SchemaConflict" || !began) return setEnded(true);
        // A component was altered. A new stream takes over, and all else is read again to fit it.
        setAlters((before) => before + 1);
        void followWrite();
      },
    });
    stream.current = opened;
    return () => {
      opened.unsubscribe();
      stream.current = undefined;
    };
  }, [subject, alters, options.every, options.decimals, connection.value, visible.value]);

  useEffect(() => {
    if (within) stream.current?.move(within).catch(() => setEnded(true));
  }, [region]);

  const { value, problem } = usePoll(
    async () => (placed === null || streamed ? null : read(placed)),
    { intervalMs: 500, subject, part: region },
  );
  useEffect(() => void (value && onResult(value)), [value]);

  // What cannot be read cannot be streamed either.
  useEffect(() => {
    const retry = ended && !problem ? setTimeout(() => setEnded(false), RETRY_MS) : undefined;
    return () => clearTimeout(retry);
  }, [ended, !problem]);
  return problem?.message;
}

/** A stream's first frame is the cheapest way to many rows: it has columns, and comes in parts. */
export async function readMirror(query: Query, decimals?: number): Promise<Mirror<Values>> {
  const stream = client().subscribe<Values>(query, { world: world.peek() ?? undefined, decimals });
  try {
    await stream.ready;
    return stream.mirror;
  } finally {
    stream.unsubscribe();
  }
}

/** A query's rows in the present. */
export function useMirror(
  query: Query | null,
  options: LiveOptions,
  onRows: (mirror: Mirror<Values>) => void,
): string | undefined {
  const read = (query: Query): Promise<Mirror<Values>> => readMirror(query, options.decimals);
  const ways: Ways<Mirror<Values>> = { fromStream: ({ mirror }) => mirror, read };
  return useLive(inPast.value ? null : query, options, ways, onRows);
}
