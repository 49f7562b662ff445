// Brings the page to the tick in the address, and moves that on while playing. It is a poll, so one
// seek is under way at a time, and the next is for the latest position.

import { batch, useSignalEffect } from "@preact/signals";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { address, amend } from "../address";
import { clipped } from "../format";
import { online, problemOf } from "../world/connection";
import { catchUp, followMoment, usePoll, visible } from "../world/poll";
import { info, readDefinitions } from "../world/state";
import { world } from "../world/worlds";
import {
  inPast,
  moment,
  pastSchema,
  pause,
  run,
  showPresent,
  shownTick,
  wantedTick,
} from "./moment";
import type { Moment, Run } from "./moment";
import { closePlayback, followRegion, positionIn, request, seek, type Position } from "./playback";

const PLAYING_INTERVAL_MS = 33;

/** A paused tick is asked for again this often, since it may expire. */
const PAUSED_INTERVAL_MS = 500;

/** A slider that has stood still for this long has come to rest. */
const SETTLE_MS = 150;

/** How long a playing stream may be silent, beyond a tick, before it is told where it is. */
const MOST_SILENCE_MS = 200;

/**
 * How far a run has come. A tick that changes nothing on the map brings no frame, and nor does
 * reaching the present, so after a silence this goes by the clock.
 */
function progressOf(playing: Run): { tick: number; position?: Position } {
  const position = positionIn(playing);
  if (position && position.cameMs > playing.reachedMs)
    Object.assign(playing, { tick: position.tick, reachedMs: position.cameMs });
  const tickMs = ((info.peek()?.dt || 1) * 1000) / playing.speed;
  const silenceMs = performance.now() - playing.reachedMs;
  if (position && silenceMs < MOST_SILENCE_MS + tickMs) return { tick: position.tick, position };
  const tick = playing.tick + Math.floor(silenceMs / tickMs);
  return { tick: Math.max(tick, info.peek()?.past?.oldest ?? 0) };
}

async function readMoment(name: string, tick: number, way: Promise<Position>): Promise<Moment> {
  try {
    const [{ time }, schema] = await Promise.all([way, readDefinitions(name, tick)]);
    return { tick, time: time ?? undefined, schema };
  } catch (error) {
    // The next seek must not start before this one is over.
    await way.catch(() => {});
    return { tick, problem: problemOf(error) };
  }
}

async function playOn(name: string, playing: Run): Promise<Moment | null> {
  const { tick, position } = progressOf(playing);
  if (position?.time === null || tick >= (info.peek()?.past?.newest ?? Infinity)) {
    showPresent();
    return null;
  }
  const way = position ? followRegion().then(() => position) : seek(name, tick, playing);
  const next = await readMoment(name, tick, way);
  if (run.peek() !== playing) return null;
  batch(() => {
    amend({ tick: String(tick) });
    // Playing passes through ticks that are not kept.
    if (next.problem && next.problem.kind !== "NotRetained") pause();
  });
  return next;
}

async function step(): Promise<Moment | null> {
  const [name, tick, playing] = [world.peek(), wantedTick.peek(), run.peek()];
  if (name === null || !inPast.peek()) return null;
  if (playing) return playOn(name, playing);
  if (!Number.isNaN(tick)) return readMoment(name, tick, seek(name, tick, null));
  const given = JSON.stringify(clipped(address.tick.peek(), 40));
  return { tick, problem: { message: `a tick is a whole number, not ${given}` } };
}

/** Keeps `moment` current. It draws nothing. */
export function Seeker(): null {
  const subject = inPast.value ? (world.value ?? "") : "";
  const { value } = usePoll(step, {
    intervalMs: run.value ? PLAYING_INTERVAL_MS : PAUSED_INTERVAL_MS,
    subject,
    part: JSON.stringify([run.value?.speed ?? address.tick.value, request.value]),
    anyMoment: true,
  });
  useLayoutEffect(() => void (moment.value = null), [subject]);
  useLayoutEffect(() => void (value && (moment.value = value)), [value]);
  useSignalEffect(() => {
    void [shownTick.value, pastSchema.value];
    followMoment();
  });

  useSignalEffect(() => {
    if (run.value || (inPast.value && shownTick.value !== wantedTick.value)) return;
    const timer = setTimeout(catchUp, SETTLE_MS);
    return () => clearTimeout(timer);
  });

  const active = subject !== "" && online.value && visible.value;
  useEffect(() => {
    if (!active) return;
    addEventListener("popstate", pause);
    return () => {
      removeEventListener("popstate", pause);
      pause();
      closePlayback();
    };
  }, [subject, active]);
  return null;
}
