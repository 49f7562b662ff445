// Pausing, stepping and the rate.

import type { JSX } from "preact";
import { TextEditor } from "../entity/TextEditor";
import { parseValue } from "../entity/values";
import { clipped, count, milliseconds, stopwatch } from "../format";
import { online } from "../world/connection";
import { info, mayAdminister, type WorldInfo } from "../world/state";
import { inTurn, write } from "../world/writes";
import { IconButton } from "./Icon";
import { attempt } from "./Notice";
import { stored } from "./stored";

const MOST_RATE = 1000;

/** How many of a step's errors are shown. */
const MOST_ERRORS = 3;

interface Stepped {
  tick: number;
  errors?: { system: string; message: string }[];
}

/** What a pause changed. It is stored, since the resume may come after a reload. */
interface Pause {
  rate: number;
  dt: number;
  /** The pause fixed `dt`, which had followed the rate. */
  fixedDt: boolean;
}

const pauseText = (world: string) => stored("localStorage", `pause.${world}`);

/** The pause that this browser made, unless someone has set the pace since. */
function ownPause({ name, rate, dt }: WorldInfo): Pause | null {
  const pause = JSON.parse(pauseText(name).peek() || "null") as Pause | null;
  return rate === 0 && pause?.dt === dt ? pause : null;
}

/**
 * A pause fixes `dt`, so that single steps are the ticks that the running world would take, and
 * its end undoes that. Without a rate, the world goes on as before the pause.
 */
function setRate(wanted?: number): Promise<void> {
  return inTurn(async ({ read, write }) => {
    const now = await read<WorldInfo>("world.info");
    if (wanted === 0 ? now.rate === 0 : wanted === undefined && now.rate > 0) return;
    if (wanted === 0) {
      const pause: Pause = { rate: now.rate, dt: now.dt, fixedDt: !now.fixed_dt };
      pauseText(now.name).value = JSON.stringify(pause);
      return write("world.configure", { rate: 0, dt: now.dt });
    }
    const pause = ownPause(now);
    const realTime = Math.min(MOST_RATE, Number((1 / now.dt).toPrecision(6)));
    const rate = wanted ?? pause?.rate ?? realTime;
    await write("world.configure", pause?.fixedDt ? { rate, dt: null } : { rate });
    pauseText(now.name).value = "";
  });
}

export function togglePause(): void {
  const now = info.peek();
  if (now && mayAdminister.peek()) attempt(() => setRate(now.rate > 0 ? 0 : undefined));
}

/** Throws what systems failed with, since the step itself succeeds all the same. */
async function stepOnce(): Promise<void> {
  const { tick, errors = [] } = await write<Stepped>("world.step");
  // A Lua error mostly starts with its script's name already.
  const told = errors.map(({ system, message }) =>
    clipped(message.startsWith(`${system}:`) ? message : `${system}: ${message}`),
  );
  const lines = [...new Set(told)];
  if (lines.length === 0) return;
  const more = lines.length > MOST_ERRORS ? [`and ${lines.length - MOST_ERRORS} more`] : [];
  throw new Error(
    [`Errors in tick ${count(tick)}:`, ...lines.slice(0, MOST_ERRORS), ...more].join("\n"),
  );
}

export function step(): void {
  if (mayAdminister.peek() && info.peek()?.rate === 0) attempt(stepOnce);
}

/** Tells when a fixed `dt` makes the world's time run faster or slower than the clock. */
function Speed({ now, locked }: { now: WorldInfo; locked: boolean }): JSX.Element | null {
  const speed = Number((now.rate * now.dt).toPrecision(3));
  if (!now.fixed_dt || speed === 0 || speed === 1) return null;
  return (
    <button
      type="button"
      class="pill speed"
      title={`dt is fixed at ${milliseconds(now.dt * 1000)}. Click to let it follow the rate.`}
      disabled={locked}
      onClick={() => attempt(() => write("world.configure", { dt: null }))}
    >
      {speed}× speed
    </button>
  );
}

export function Clock(): JSX.Element | null {
  const now = info.value;
  if (!now) return null;
  const locked = !mayAdminister.value || !online.value;
  const paused = now.rate === 0;
  return (
    <div class="clock" key={now.name}>
      <IconButton
        icon={paused ? "play" : "pause"}
        label={paused ? "Resume" : "Pause"}
        disabled={locked}
        onClick={togglePause}
      />
      <IconButton icon="step" label="Step" disabled={locked || !paused} onClick={step} />
      <div class="rate">
        <TextEditor
          label="Ticks a second"
          text={String(now.rate)}
          disabled={locked}
          save={(text) => setRate(Number(parseValue(text, { base: "f64" })))}
        />
        <span class="faint">Hz</span>
      </div>
      <span class="tick">
        <span class="faint">tick</span> <output aria-label="Tick">{count(now.tick)}</output>
      </span>
      <span class="time" title="The world’s time: the sum of its ticks’ dt">
        <span class="faint">time</span> <output aria-label="Time">{stopwatch(now.time)}</output>
      </span>
      <Speed now={now} locked={locked} />
    </div>
  );
}
