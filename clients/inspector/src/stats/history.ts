// The last two minutes of the open world's figures.

import { signal } from "@preact/signals";
import type { WorldInfo } from "../world/state";

export const SPAN_SECONDS = 120;
const STEP_SECONDS = 0.45;

/** A longer silence is a gap in the plots: the page was hidden or cut off. */
const GAP_SECONDS = 10;

export interface Sample {
  seconds: number;
  tickMs: number | null;
  entities: number | null;
  bytesPerSecond: number | null;
}

export const samples = signal<Sample[]>([]);

let last: { seconds: number; info: WorldInfo } | null = null;

export function record(info: WorldInfo): void {
  const seconds = Date.now() / 1000;
  const before = last?.info.name === info.name ? last : null;
  const elapsed = seconds - (before?.seconds ?? 0);
  if (before && elapsed >= 0 && elapsed < STEP_SECONDS) return;
  last = { seconds, info };

  const recent = (sample: Sample): boolean =>
    sample.seconds > seconds - SPAN_SECONDS && sample.seconds < seconds;
  const kept = before ? samples.peek().filter(recent) : [];
  const sent = info.sent_bytes - (before?.info.sent_bytes ?? 0);
  const unbroken = elapsed > 0 && elapsed < GAP_SECONDS && sent >= 0;
  if (!unbroken) {
    kept.push({ seconds: seconds - 0.001, tickMs: null, entities: null, bytesPerSecond: null });
  }
  kept.push({
    seconds,
    tickMs: info.tick === before?.info.tick && info.rate === 0 ? null : info.tick_ms,
    entities: info.entities,
    bytesPerSecond: unbroken ? sent / elapsed : null,
  });
  samples.value = kept;
}
