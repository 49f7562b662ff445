// The bar under the panes: scrubbing, playing and stepping through the ticks that are kept.

import { computed } from "@preact/signals";
import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { clamp, count, timeOfDay } from "../format";
import { Icon, IconButton } from "../shell/Icon";
import { online } from "../world/connection";
import { isAdmin, kept } from "../world/state";
import { askToFork } from "./ForkForm";
import { inPast, moment, momentProblem, pause, play, run, setSpeed, speed } from "./moment";
import { showPresent, shownTick, showTick, wantedTick } from "./moment";
import { NoPast } from "./NoPast";

const LEAST_SPEED = 0.001;
const MOST_SPEED = 1_000_000;

/** Where the slider stands. The present is at its end. */
const playhead = computed(() => {
  const { oldest = 0, newest = 0 } = kept.value ?? {};
  return Number.isNaN(wantedTick.value) ? newest : clamp(wantedTick.value, oldest, newest);
});

function stepBy(ticks: number): void {
  const range = kept.peek();
  if (!range || !online.peek() || (ticks > 0 && !inPast.peek())) return;
  showTick(clamp(playhead.peek() + ticks, range.oldest, range.newest));
}

function togglePlaying(): void {
  if (!kept.peek() || !online.peek()) return;
  if (run.peek()) pause();
  else if (inPast.peek()) play();
  else stepBy(0);
}

const scaleSpeed = (factor: number): void =>
  setSpeed(clamp(speed.peek() * factor, LEAST_SPEED, MOST_SPEED));

/** None of these changes the world, so they need no Alt. */
export const TIMELINE_KEYS = new Map([
  [",", () => stepBy(-1)],
  [".", () => stepBy(1)],
  ["k", togglePlaying],
  ["l", showPresent],
  ["<", () => scaleSpeed(0.5)],
  [">", () => scaleSpeed(2)],
]);

function SpeedInput(): JSX.Element {
  const [text, setText] = useState(String(speed.value));
  const isSpeed = (typed: string): boolean =>
    Number(typed) >= LEAST_SPEED && Number(typed) <= MOST_SPEED;
  useEffect(() => {
    if (Number(text) !== speed.value) setText(String(speed.value));
  }, [speed.value]);
  function change(typed: string): void {
    setText(typed);
    if (isSpeed(typed)) setSpeed(Number(typed));
  }
  const hint = `A multiple of the world’s pace, from ${LEAST_SPEED} to ${count(MOST_SPEED)}`;
  return (
    <label class="play-speed" title={hint}>
      <input
        inputMode="decimal"
        autocomplete="off"
        aria-label="Playing speed"
        aria-invalid={!isSpeed(text)}
        value={text}
        onInput={(event) => change(event.currentTarget.value)}
        onBlur={() => setText(String(speed.value))}
      />
      <span class="faint">×</span>
    </label>
  );
}

function Slider({ oldest, newest }: { oldest: number; newest: number }): JSX.Element {
  const time = moment.value?.tick === playhead.value && moment.value.time;
  const place = `tick ${count(playhead.value)}${time ? `, ${timeOfDay(time)}` : ""}`;
  const share = newest > oldest ? (playhead.value - oldest) / (newest - oldest) : 1;
  function onKeyDown(event: KeyboardEvent): void {
    if (event.key !== " ") return;
    event.preventDefault();
    if (!event.repeat) togglePlaying();
  }
  return (
    <div class="scrubber">
      <span class="faint amount" title="The oldest tick that is kept">
        {count(oldest)}
      </span>
      <input
        type="range"
        aria-label="Moment"
        aria-valuetext={inPast.value ? place : "the present"}
        min={oldest}
        max={newest}
        value={playhead.value}
        style={{ "--share": share }}
        disabled={!online.value}
        onInput={(event) => showTick(event.currentTarget.valueAsNumber)}
        onKeyDown={onKeyDown}
      />
      <span class="faint amount" title="The newest tick that is kept">
        {count(newest)}
      </span>
    </div>
  );
}

/** Not an `output`, which a screen reader would read out at every tick. */
function Readout(): JSX.Element {
  const [tick, time] = [shownTick.value, moment.value?.time];
  if (tick === null || Number.isNaN(tick))
    return <span class="readout faint">{tick === null && "The present"}</span>;
  return (
    <span class="readout amount">
      <span class="faint">tick</span> <strong>{count(tick)}</strong>{" "}
      {time && (
        <time dateTime={time} title={time}>
          {timeOfDay(time)}
        </time>
      )}
    </span>
  );
}

function LiveButton(): JSX.Element {
  return (
    <button
      type="button"
      class={inPast.value ? "button live primary" : "button live"}
      title="Return to the present (L)"
      aria-pressed={!inPast.value}
      onClick={showPresent}
    >
      Live
    </button>
  );
}

export function Timeline(): JSX.Element {
  const range = kept.value;
  if (!range) {
    return (
      <section class="timeline absent" aria-label="Timeline">
        <NoPast />
        {inPast.value && <LiveButton />}
      </section>
    );
  }
  const moving = run.value !== null || !inPast.value;
  return (
    <section class="timeline" aria-label="Timeline">
      <div class="transport">
        <IconButton
          icon="back"
          label="Back a tick"
          shortcut=","
          disabled={!online.value}
          onClick={() => stepBy(-1)}
        />
        <IconButton
          icon={moving ? "pause" : "play"}
          label={moving ? "Hold this moment" : "Play"}
          shortcut="K"
          disabled={!online.value}
          onClick={togglePlaying}
        />
        <IconButton
          icon="step"
          label="Forward a tick"
          shortcut="."
          disabled={!online.value || !inPast.value}
          onClick={() => stepBy(1)}
        />
        <SpeedInput />
      </div>
      <Slider {...range} />
      <Readout />
      <div class="transport">
        {isAdmin.value && (
          <button
            type="button"
            class="button fork"
            aria-label="Fork from here"
            title="Copy this moment into a new world"
            disabled={!online.value || momentProblem.value !== undefined}
            onClick={askToFork}
          >
            <Icon name="fork" /> <span>Fork from here</span>
          </button>
        )}
        <LiveButton />
      </div>
    </section>
  );
}
