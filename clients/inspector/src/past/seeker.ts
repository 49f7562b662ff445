// Brings the page to the tick in the address, and moves that on while playing. It is a poll, so one
// seek is under way at a time, and the next is for the latest position.

import { batch, useSignalEffect } from "@preact/signals";
import { useEffect, useLayoutEffect } from "preact/hooks";
import { address, amend } from "../address";
import { clipped } from "../format";
import { online, problemOf } from "../world/connection";
import { catchUp, followMoment, usePoll, visible } from "../world/poll";
import { readDefinitions } from "../world/state";
import { world } from "../world/worlds";
import { nextKept } from "./kept";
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
import { closePlayback, positionIn, request, seek, type Position } from "./playback";

const PLAYING_INTERVAL_MS = 33;

/** A paused tick is asked for again this often, since it may expire. */
const PAUSED_INTERVAL_MS = 500;

/** A slider that has stood still for this long has come to rest. */
const SETTLE_MS = 150;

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

/** Takes the stream to where a run goes on. Null if the run is over, or nothing later is kept. */
async function resume(name: string, playing: Run): Promise<Position | null> {
  while (run.peek() === playing && inPast.peek()) {
    try {
      return await seek(name, playing.tick, playing);
    } catch (error) {
      if (problemOf(error).kind !== "NotRetained") throw error;
    }
    const tick = await nextKept(name, playing.tick);
    if (tick === null) break;
    playing.tick = tick;
  }
  return null;
}

/** How far a run has come. Null at its end. */
async function readPlayed(name: string, playing: Run): Promise<Moment | null> {
  try {
    const position = (await positionIn(name, playing)) ?? (await resume(name, playing));
    return position?.time ? await readMoment(name, position.tick, Promise.resolve(position)) : null;
  } catch (error) {
    return { tick: playing.tick, problem: problemOf(error) };
  }
}

async function playOn(name: string, playing: Run): Promise<Moment | null> {
  const next = await readPlayed(name, playing);
  if (run.peek() !== playing) return null;
  if (!next) {
    showPresent();
    return null;
  }
  batch(() => {
    amend({ tick: String(next.tick) });
    // A tick may expire as it is played.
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
