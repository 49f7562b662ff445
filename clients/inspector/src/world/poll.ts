// Reads that repeat. A view that shows a few rows of a large world asks for just those, again and
// again: its cost follows the screen, and it sees writes to a paused world, which no frame tells.
// All that the page shows is read here, so this is also what knows whether the page is current.

import { signal } from "@preact/signals";
import { useEffect, useRef, useState } from "preact/hooks";
import { online, problemOf, roundTripMs, type Problem } from "./connection";

/** A read rests this many times the work that it was, so a costly one leaves the daemon its time. */
const REST_FACTOR = 4;

/** A read may take this many round trips, which are nobody's work. */
const FREE_TRIPS = 2;

/** While the tick on show moves, no view is read less often than this, unless it is costly. */
const MOVING_INTERVAL_MS = 100;

/** With anything older than this on show, the page does not call itself live. */
export const MOST_AGE_MS = 3000;

export const visible = signal(!document.hidden);

/** The age of the oldest thing on show, or 0 while all is current. */
export const delaySeconds = signal(0);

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
  /** It feeds editors, so a write is not done until this has read what came of it. */
  edited?: boolean;
  /** It tells nothing of the world's values, so the page is live however old it is. */
  seldom?: boolean;
  /** It need not be read sooner when another tick is on show. */
  anyMoment?: boolean;
}

const polls = new Set<Poll>();

class Poll {
  /** When the result on show was asked for. */
  askedMs = performance.now();
  #state: "resting" | "reading" | "outdated" | "ended" = "resting";
  /** How long the last few took. The quickest tells the cost; the others waited behind something. */
  #recentMs: number[] = [];
  #timer?: ReturnType<typeof setTimeout>;
  /** The tick on show has changed since the last read began. */
  #moved = false;
  /** When the last read began, and the earliest that its cost allows the next. */
  #startedMs = 0;
  #restedMs = 0;

  constructor(
    /** Reads, and gives a function that shows the result. */
    private readonly ask: () => Promise<() => void>,
    readonly options: () => Options,
  ) {
    polls.add(this);
  }

  /** Reads now, or after the read that is in flight. */
  wake(): void {
    if (this.#state === "reading") this.#state = "outdated";
    if (this.#state !== "resting") return;
    this.#state = "reading";
    clearTimeout(this.#timer);
    this.#moved = false;
    this.#startedMs = performance.now();
    void this.#read().then(() => {
      if (this.#state === "ended") return;
      const tookMs = performance.now() - this.#startedMs;
      this.#recentMs = [...this.#recentMs.slice(-2), tookMs];
      // The first may have waited for the page to start.
      const leastMs = this.#recentMs.length > 1 ? Math.min(...this.#recentMs) : 0;
      const workMs = leastMs - FREE_TRIPS * roundTripMs();
      this.#restedMs = performance.now() + workMs * REST_FACTOR;
      if (this.#state === "outdated") this.#timer = setTimeout(() => this.wake());
      else this.#rest();
      this.#state = "resting";
    });
  }

  followMoment(): void {
    if (this.options().anyMoment || this.#moved) return;
    this.#moved = true;
    if (this.#state === "resting") this.#rest();
  }

  catchUp(): void {
    if (this.#moved) this.wake();
  }

  async followWrite(): Promise<void> {
    if (this.options().edited) await this.#read();
    else this.wake();
  }

  end(): void {
    this.#state = "ended";
    clearTimeout(this.#timer);
    polls.delete(this);
  }

  #rest(): void {
    const intervalMs = Math.min(
      this.options().intervalMs,
      this.#moved ? MOVING_INTERVAL_MS : Infinity,
    );
    const dueMs = Math.max(this.#startedMs + intervalMs, this.#restedMs);
    clearTimeout(this.#timer);
    this.#timer = setTimeout(() => this.wake(), dueMs - performance.now());
  }

  async #read(): Promise<void> {
    if (!online.peek() || !visible.peek()) return;
    const askedMs = performance.now();
    const show = await this.ask();
    if (!online.peek() || askedMs < this.askedMs) return;
    this.askedMs = askedMs;
    show();
  }
}

/** Call it right after sending a write: the daemon answers in order, so these reads see it. */
export async function followWrite(): Promise<void> {
  await Promise.all([...polls].map((poll) => poll.followWrite()));
}

/** Call it when another tick is on show. */
export function followMoment(): void {
  for (const poll of polls) poll.followMoment();
}

/** Call it when that tick has come to rest: a view that shows another then waits for nothing. */
export function catchUp(): void {
  for (const poll of polls) poll.catchUp();
}

function measureDelay(): void {
  const promised = [...polls].filter((poll) => !poll.options().seldom);
  const ageMs = performance.now() - Math.min(...promised.map((poll) => poll.askedMs));
  delaySeconds.value = ageMs > MOST_AGE_MS ? Math.floor(ageMs / 1000) : 0;
}

setInterval(measureDelay, 250);
document.addEventListener("visibilitychange", () => {
  visible.value = !document.hidden;
  measureDelay();
});

/** Reads nothing while the page is hidden or cut off. A failure takes the last value's place. */
export function usePoll<T>(read: () => Promise<T>, options: Options): Polled<T> {
  const { subject, part, intervalMs } = options;
  const [result, setResult] = useState<Polled<T> & Pick<Options, "subject">>({ subject });
  const latest = useRef({ read, options });
  const poll = useRef<Poll>();
  latest.current = { read, options };

  useEffect(() => {
    async function ask({ read, options: { subject } } = latest.current): Promise<() => void> {
      const outcome = await read().then(
        (value) => ({ value }),
        (error: unknown) => ({ problem: problemOf(error) }),
      );
      return () => setResult({ subject, ...outcome });
    }
    poll.current = new Poll(ask, () => latest.current.options);
    return () => poll.current?.end();
  }, []);

  useEffect(() => poll.current?.wake(), [subject, part, intervalMs, online.value, visible.value]);

  return result.subject === subject ? result : {};
}
