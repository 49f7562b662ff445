// Which moment the page shows: the present, or the tick in the address.

import { batch, computed, signal } from "@preact/signals";
import { address, amend, go } from "../address";
import type { Problem } from "../world/connection";
import type { Schema } from "../world/schema";

export interface Moment {
  tick: number;
  /** When the tick ran, in RFC 3339 form. */
  time?: string;
  /** The definitions of that tick. */
  schema?: Schema;
  /** Why it cannot be shown. It then has neither of those. */
  problem?: Problem;
}

/** Playing at one speed, from a press of Play until it stops. */
export interface Run {
  readonly speed: number;
  /** Where it goes on if the stream has to be taken there again. */
  tick: number;
}

export const inPast = computed(() => address.tick.value !== "");

/** The address's tick, which the page is on its way to. NaN if that is no tick. */
export const wantedTick = computed(() =>
  /^\d{1,15}$/.test(address.tick.value) ? Number(address.tick.value) : NaN,
);

/** The last one that was reached. Null in the present, and on the way to the first. */
export const moment = signal<Moment | null>(null);

/** The tick that every view reads, or null for the present. */
export const shownTick = computed(() =>
  inPast.value ? (moment.value?.tick ?? wantedTick.value) : null,
);

export const pastSchema = computed(() => (inPast.value ? moment.value?.schema : undefined));
export const momentProblem = computed(() => (inPast.value ? moment.value?.problem : undefined));

export const run = signal<Run | null>(null);
export const speed = signal(1);

/** Changes with the moment on show, but not while that plays or cannot be shown. */
export const restingMoment = computed(() =>
  momentProblem.value ? "unshown" : run.value ? "playing" : shownTick.value,
);

export function pause(): void {
  run.value = null;
}

export function play(): void {
  if (Number.isNaN(wantedTick.peek())) return;
  run.value = { speed: speed.peek(), tick: wantedTick.peek() };
}

export function setSpeed(next: number): void {
  speed.value = next;
  if (run.peek()) play();
}

/** Pauses there. A whole visit to the past is one step for Back. */
export function showTick(tick: number): void {
  batch(() => {
    pause();
    (inPast.peek() ? amend : go)({ tick: String(tick) });
  });
}

export function showPresent(): void {
  batch(() => {
    pause();
    go({ tick: "" });
  });
}
