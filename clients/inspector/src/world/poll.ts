// Reads that repeat. A view that shows a few rows of a large world asks for just those, again and
// again: its cost follows the screen, and it sees writes to a paused world, which no frame tells.

import { signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { online, problemOf, writes, type Problem } from "./connection";

/** A read rests this many times as long as it took, so a costly one leaves the daemon its time. */
const REST_FACTOR = 4;

export const visible = signal(!document.hidden);
document.addEventListener("visibilitychange", () => (visible.value = !document.hidden));

export interface Polled<T> {
  value?: T;
  problem?: Problem;
}

interface Options {
  intervalMs: number;
  /** What is being read. When it changes, the old result goes at once. */
  subject?: string | number;
  /** Which part of it. When it changes, the old result stays until the new one has come. */
  part?: string | number;
}

/** Keeps one read in flight at most, and none while the page is hidden or cut off. */
export function usePoll<T>(read: () => Promise<T>, options: Options): Polled<T> {
  const { subject, part, intervalMs } = options;
  const [result, setResult] = useState<Polled<T> & Pick<Options, "subject">>({ subject });
  const latest = useRef({ read, options });
  const wake = useRef<() => void>();
  latest.current = { read, options };

  useEffect(() => {
    let timer: ReturnType<typeof setTimeout> | undefined;
    let state: "resting" | "reading" | "outdated" | "ended" = "resting";

    async function attempt({ read, options: { subject } } = latest.current): Promise<void> {
      if (!online.peek() || !visible.peek()) return;
      try {
        setResult({ subject, value: await read() });
      } catch (error) {
        if (online.peek()) setResult({ subject, problem: problemOf(error) });
      }
    }

    function run(): void {
      if (state === "reading") state = "outdated";
      if (state !== "resting") return;
      state = "reading";
      clearTimeout(timer);
      const started = performance.now();
      void attempt().then(() => {
        if (state === "ended") return;
        const took = performance.now() - started;
        const rest = Math.max(latest.current.options.intervalMs - took, took * REST_FACTOR);
        timer = setTimeout(run, state === "outdated" ? 0 : rest);
        state = "resting";
      });
    }

    wake.current = run;

    return () => {
      state = "ended";
      clearTimeout(timer);
    };
  }, []);

  useEffect(
    () => wake.current?.(),
    [subject, part, intervalMs, online.value, visible.value, writes.value],
  );

  return result.subject === subject ? result : {};
}
