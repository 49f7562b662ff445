import type { JSX } from "preact";
import { useLayoutEffect, useRef } from "preact/hooks";
import { go } from "../address";
import { Dialog, openDialog } from "../create/Dialog";
import { count } from "../format";
import { callServer } from "../world/connection";
import { info, readWorlds } from "../world/state";
import { shownTick, showTick } from "./moment";

const MOST_NAME_LENGTH = 64;

/** `at` is null for the present. */
function ForkForm({ world, at }: { world: string; at: number | null }): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  const ending = at === null ? "-fork" : `-at-${at}`;
  useLayoutEffect(() => input.current?.select(), []);
  async function fork(): Promise<void> {
    const name = input.current?.value.trim() ?? "";
    await callServer("world.create", { world: name, fork: { world, at } });
    await readWorlds();
    // A fork has the same ids and places, so the rest of the view stays.
    go({ world: name, tick: "" });
  }
  const title = at === null ? "Fork the present" : `Fork from tick ${count(at)}`;
  return (
    <Dialog title={title} verb="Fork" submit={fork}>
      <label>
        Name of the new world
        <input
          ref={input}
          defaultValue={world.slice(0, MOST_NAME_LENGTH - ending.length) + ending}
          required
          autocomplete="off"
          autocapitalize="off"
          spellcheck={false}
        />
      </label>
      <p class="faint">
        It is a copy of “{world}” without its ephemeral entities, and starts paused.
      </p>
    </Dialog>
  );
}

export function askToFork(): void {
  const [world, at] = [info.peek()?.name, shownTick.peek()];
  if (at !== null) showTick(at);
  if (world) openDialog(<ForkForm world={world} at={at} />);
}
