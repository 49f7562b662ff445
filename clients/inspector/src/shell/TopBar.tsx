import type { JSX } from "preact";
import { openWorld } from "../address";
import { TextEditor } from "../entity/Editor";
import { parseValue } from "../entity/values";
import { count } from "../format";
import { role, signIn, status, token, write } from "../world/connection";
import { info, mayAdminister } from "../world/state";
import { world, worlds } from "../world/worlds";
import { IconButton } from "./Icon";
import { attempt } from "./Notice";
import { toggleTheme } from "./theme";

/** Pausing keeps the time step, so single steps are the ticks that the running world would take. */
export function togglePause(): void {
  const now = info.peek();
  if (!now || !mayAdminister.peek()) return;
  const rate = now.rate > 0 ? 0 : (ratesBeforePause.get(now.name) ?? rateOf(now.dt));
  if (now.rate > 0) ratesBeforePause.set(now.name, now.rate);
  attempt(() => write("world.configure", { rate, dt: now.dt }));
}

const ratesBeforePause = new Map<string, number>();
const rateOf = (dt: number): number => Math.min(1000, Number((1 / dt).toPrecision(6)));

export function step(): void {
  if (mayAdminister.peek() && info.peek()?.rate === 0) attempt(() => write("world.step"));
}

function Clock(): JSX.Element | null {
  const now = info.value;
  if (!now) return null;
  const locked = !mayAdminister.value || status.value !== "connected";
  const paused = now.rate === 0;
  return (
    <div class="clock">
      <IconButton
        icon={paused ? "play" : "pause"}
        label={paused ? "Resume" : "Pause"}
        disabled={locked}
        onClick={togglePause}
      />
      <IconButton icon="step" label="Step" disabled={locked || !paused} onClick={step} />
      <label class="rate">
        <TextEditor
          label="Ticks a second"
          text={String(now.rate)}
          disabled={locked}
          save={(text) =>
            write("world.configure", { world: now.name, rate: parseValue(text, { base: "f64" }) })
          }
        />
        <span class="faint">Hz</span>
      </label>
      <span class="tick">
        <span class="faint">tick</span> <output aria-label="Tick">{count(now.tick)}</output>
      </span>
    </div>
  );
}

const STATUS_WORDS = {
  connecting: "Connecting",
  connected: "Live",
  lost: "Disconnected",
  locked: "Locked",
};

export function TopBar(): JSX.Element {
  const paused = status.value === "connected" && info.value?.rate === 0;
  return (
    <header class="top">
      <h1>
        <img src="inspector.svg" alt="" width="22" height="22" />
        <span>worldd</span>
      </h1>
      {worlds.value && status.value !== "locked" && (
        <>
          <select
            aria-label="World"
            value={world.value ?? ""}
            onChange={(e) => openWorld(e.currentTarget.value)}
          >
            {worlds.value.map((name) => (
              <option key={name} value={name}>
                {name}
              </option>
            ))}
          </select>
          <Clock />
        </>
      )}
      <span
        class={`status ${paused ? "paused" : status.value}`}
        role="status"
        aria-label="Connection"
      >
        <span>{paused ? "Paused" : STATUS_WORDS[status.value]}</span>
      </span>
      {token.value && (
        <IconButton icon="key" label={`Sign out (${role.value})`} onClick={() => signIn("")} />
      )}
      <IconButton icon="theme" label="Switch between light and dark" onClick={toggleTheme} />
    </header>
  );
}
