// Keeps a query's rows current for the map, whatever the world's pace.

import { useEffect, useRef, useState } from "preact/hooks";
import type { Mirror, Query, Region, Stream, SubscribeOptions } from "../../../js/worldd.js";
import { client, connection } from "../world/connection";
import { usePoll, visible } from "../world/poll";
import type { Values } from "../world/schema";
import { ticksBriskly } from "../world/state";
import { world } from "../world/worlds";

/** A stream that the daemon has ended is replaced by reads for this long. */
const RETRY_MS = 3000;

interface MirrorOptions extends Pick<SubscribeOptions, "every" | "decimals"> {
  within?: Region;
}

/** A stream's first frame is the cheapest way to many rows: it has columns, and comes in parts. */
export async function readOnce(query: Query, decimals?: number): Promise<Mirror<Values>> {
  const stream = client().subscribe<Values>(query, { world: world.peek() ?? undefined, decimals });
  try {
    await stream.ready;
    return stream.mirror;
  } finally {
    stream.unsubscribe();
  }
}

/** Reports the rows whenever they may have changed. Gives the reason if they cannot be had. */
export function useMirror(
  query: Query | null,
  { every, decimals, within }: MirrorOptions,
  onRows: (mirror: Mirror<Values>) => void,
): string | undefined {
  const stream = useRef<Stream<Values>>();
  const [ended, setEnded] = useState(false);
  // Frames come only with ticks, so a world without many is read again and again.
  const streamed = ticksBriskly.value && !ended;
  const placed = query === null || typeof query === "string" ? query : { ...query, within };
  const subject = `${JSON.stringify(query)} ${streamed}`;
  const region = JSON.stringify(within);

  useEffect(() => {
    if (placed === null || !streamed || !connection.value || !visible.value) return;
    const opened: Stream<Values> = connection.value.subscribe<Values>(placed, {
      ...{ world: world.peek() ?? undefined, every, decimals },
      frame: () => onRows(opened.mirror),
      // As when a component is altered, the world dropped and made again, or a limit passed.
      ended: () => setEnded(true),
    });
    stream.current = opened;
    return () => {
      opened.unsubscribe();
      stream.current = undefined;
    };
  }, [subject, every, decimals, connection.value, visible.value]);

  useEffect(() => {
    if (within) stream.current?.move(within).catch(() => setEnded(true));
  }, [region]);

  useEffect(() => {
    const retry = ended ? setTimeout(() => setEnded(false), RETRY_MS) : undefined;
    return () => clearTimeout(retry);
  }, [ended]);

  const { value: read, problem } = usePoll(
    async () => (placed === null || streamed ? null : readOnce(placed, decimals)),
    { intervalMs: 500, subject, part: region },
  );
  useEffect(() => void (read && onRows(read)), [read]);
  return problem?.message;
}
