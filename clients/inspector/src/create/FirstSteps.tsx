// What to do in a world without entities.

import type { JSX } from "preact";
import { clipped } from "../format";
import { kept, mayAdminister, mayWrite, schema } from "../world/state";
import { DefineButton } from "./DefineForm";
import { askToSpawn } from "./SpawnForm";

const BUILT_IN = ["Name", "ChildOf"];

export function FirstSteps(): JSX.Element {
  const own = [...schema.value.keys()].filter((name) => !BUILT_IN.includes(name));
  const defined = own.length > 0;
  return (
    <section class="card first-steps" aria-label="First steps">
      <h2>This world has no entities {kept.value ? "now" : "yet"}</h2>
      {kept.value && <p>The timeline below shows any that it had.</p>}
      {mayWrite.value ? (
        <ol>
          <li>
            <p>A component is a kind of data that entities can have, such as a position.</p>
            {defined && <p class="done">Defined: {clipped(own.join(", "))}</p>}
            {!defined && !mayAdminister.value && <p>Only an admin’s token can define one.</p>}
            <DefineButton class={defined ? "button" : "button primary"} />
          </li>
          <li>
            <p>An entity is a thing in the world.</p>
            <button
              type="button"
              class={defined ? "button primary" : "button"}
              onClick={() => askToSpawn()}
            >
              Spawn an entity…
            </button>
          </li>
          <li>In the entity’s panel, choose “Add a component” and type its values.</li>
        </ol>
      ) : (
        <p>This token can only read. They show here as soon as a client spawns them.</p>
      )}
    </section>
  );
}
