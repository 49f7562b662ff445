import type { JSX } from "preact";
import { useEffect, useState } from "preact/hooks";
import { select } from "../address";
import { DefineButton } from "../create/DefineForm";
import { askToSpawn } from "../create/SpawnForm";
import { HistoryPlots } from "../past/HistoryPlots";
import { inPast } from "../past/moment";
import { Icon, IconButton } from "../shell/Icon";
import { call } from "../world/connection";
import { usePoll } from "../world/poll";
import { member, type Component, type Row, type Values } from "../world/schema";
import { liveIntervalMs, mayWrite, schema } from "../world/state";
import { write } from "../world/writes";
import { Adder, ComponentCard, initialValue } from "./ComponentCard";
import { Despawn } from "./Despawn";
import { Sources, Targets } from "./Links";
import { entityStore, type Store } from "./stores";
import { TextEditor } from "./TextEditor";

interface Resolved extends Row {
  /** Empty in the past, where nothing is written. */
  handle: string;
}

async function resolve(entity: number): Promise<Resolved> {
  if (!inPast.peek()) return call<Resolved>("entity.resolve", { entity, query: "*" });
  const { components } = await call<{ components: Values }>("entity.get", { entity });
  return { entity, handle: "", data: components };
}

function Actions({ handle }: { handle: string }): JSX.Element {
  const [despawning, setDespawning] = useState(false);
  if (despawning) return <Despawn handle={handle} keep={() => setDespawning(false)} />;
  return (
    <div class="actions">
      {schema.value.has("ChildOf") && (
        <button type="button" class="button" onClick={() => askToSpawn(handle)}>
          <Icon name="plus" /> Spawn child
        </button>
      )}
      <button type="button" class="button" onClick={() => setDespawning(true)}>
        <Icon name="trash" /> Despawn
      </button>
    </div>
  );
}

function Details({ entity, handle, data }: Resolved): JSX.Element {
  // A relation cannot be added until it has a target.
  const [unlinked, setUnlinked] = useState<string | null>(null);
  const linked = unlinked !== null && member(data, unlinked) !== undefined;
  useEffect(() => void (linked && setUnlinked(null)), [linked]);
  const store = entityStore(handle);
  const unwritten: Store = { ...store, remove: () => Promise.resolve(setUnlinked(null)) };

  const all = [...schema.value.values()].filter((component) => component.name !== "Name");
  const has = ({ name }: Component): boolean =>
    member(data, name) !== undefined || name === unlinked;
  async function add(component: Component): Promise<void> {
    if (component.kind === "relation") setUnlinked(component.name);
    else await store.add(component.name, initialValue(component));
  }
  const rename = (Name: string): Promise<unknown> =>
    Name ? write("entity.set", { entity: handle, components: { Name } }) : store.remove("Name");

  return (
    <div class="details-body">
      {schema.value.has("Name") && (
        <div class="inputs">
          <TextEditor
            label="Name"
            class="name"
            placeholder="Unnamed"
            multiline
            text={(member(data, "Name") ?? "") as string}
            save={rename}
          />
        </div>
      )}
      {all.filter(has).map((component) => {
        const { name } = component;
        const value = member(data, name) ?? null;
        return (
          <ComponentCard
            key={name}
            component={component}
            value={value}
            store={name === unlinked ? unwritten : store}
          >
            {component.kind === "relation" && (
              <Targets handle={handle} relation={component} value={value} />
            )}
          </ComponentCard>
        );
      })}
      <Adder label="Add a component" choices={all.filter((c) => !has(c))} add={add} />
      <DefineButton />
      <Sources entity={entity} />
      {mayWrite.value && <Actions handle={handle} />}
    </div>
  );
}

export function EntityPanel({ entity }: { entity: number }): JSX.Element {
  const { value: resolved, problem } = usePoll(() => resolve(entity), {
    intervalMs: liveIntervalMs.value,
    subject: String(inPast.value),
    edited: true,
  });
  const missing = inPast.value
    ? "This entity does not exist at this tick."
    : "This entity is gone.";
  return (
    <aside class="details entity-panel" aria-label="Entity">
      <header>
        <h2>Entity {entity}</h2>
        <span class="handle code" title="Its handle, which is safe to keep elsewhere">
          {resolved?.handle}
        </span>
        <IconButton icon="close" label="Deselect" onClick={() => select(null)} />
      </header>
      <div class="entity-body">
        {problem && (
          <p class="empty">{problem.kind === "MissingEntity" ? missing : problem.message}</p>
        )}
        {resolved && <Details key={resolved.handle} {...resolved} />}
        <HistoryPlots entity={entity} />
      </div>
    </aside>
  );
}
