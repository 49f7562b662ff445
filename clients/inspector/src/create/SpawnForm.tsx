import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { select } from "../address";
import { schema } from "../world/state";
import { write } from "../world/writes";
import { Dialog, openDialog } from "./Dialog";

function SpawnForm({ parent }: { parent?: string }): JSX.Element {
  const name = useRef<HTMLInputElement>(null);
  async function spawn(): Promise<void> {
    const components = { Name: name.current?.value || undefined, ChildOf: parent };
    select((await write<{ entity: number }>("entity.spawn", { components })).entity);
  }
  return (
    <Dialog title={parent ? "New child" : "New entity"} verb="Spawn" submit={spawn}>
      {schema.value.has("Name") && (
        <label>
          Name
          <input ref={name} placeholder="Optional" autocomplete="off" autocapitalize="off" />
        </label>
      )}
      <p class="faint">It opens in the panel, where you add its components.</p>
    </Dialog>
  );
}

/** `parent` is a handle. */
export const askToSpawn = (parent?: string): void => openDialog(<SpawnForm parent={parent} />);
