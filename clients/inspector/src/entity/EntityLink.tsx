import { signal, type Signal } from "@preact/signals";
import type { JSX } from "preact";
import { select } from "../address";
import { clipped } from "../format";
import { call, online, problemOf, writes } from "../world/connection";
import { schema } from "../world/state";
import { world } from "../world/worlds";

const FRESH_MS = 3000;
const MOST_NAMES = 2000;

interface Known {
  /** Empty if it has none, null if the entity is gone. */
  name: Signal<string | null>;
  until: number;
  writes: number;
}

const known = new Map<string, Known>();

/** Rows hold ids. This looks each up when it is shown, and now and then while it stays. */
function nameOf(entity: number): string | null {
  const key = `${world.value} ${entity}`;
  if (known.size > MOST_NAMES) known.clear();
  const entry = known.get(key) ?? { name: signal<string | null>(""), until: 0, writes: 0 };
  known.set(key, entry);
  if (online.value && (entry.until < Date.now() || entry.writes !== writes.value)) {
    Object.assign(entry, { until: Date.now() + FRESH_MS, writes: writes.value });
    const components = schema.value.has("Name") ? ["Name"] : [];
    call<{ components: { Name?: string } }>("entity.get", { entity, components }).then(
      (found) => (entry.name.value = found.components.Name ?? ""),
      (error: unknown) =>
        (entry.name.value = problemOf(error).kind === "MissingEntity" ? null : ""),
    );
  }
  return entry.name.value;
}

export function EntityLink({ entity }: { entity: number }): JSX.Element {
  const name = nameOf(entity);
  return (
    <button
      type="button"
      class={name === null ? "link gone" : "link"}
      title={name === null ? `Entity ${entity} no longer exists` : `Entity ${entity}`}
      onClick={(event) => {
        event.stopPropagation();
        select(entity);
      }}
    >
      {name ? clipped(name, 60) : entity}
    </button>
  );
}
