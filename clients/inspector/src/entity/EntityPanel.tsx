import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { select, setQuery } from "../address";
import { count, counted } from "../format";
import { Icon, IconButton } from "../shell/Icon";
import { attempt } from "../shell/Notice";
import { call, countOf, write } from "../world/connection";
import { usePoll } from "../world/poll";
import { member, type Component, type Value, type Values } from "../world/schema";
import { liveIntervalMs, mayWrite, schema } from "../world/state";
import { world } from "../world/worlds";
import { Adder, ComponentCard, initialValue, type Store } from "./ComponentCard";
import { TextEditor } from "./Editor";
import { EntityLink } from "./EntityLink";
import { parseEntity } from "./values";

const MOST_TARGETS = 50;

export async function readEntity(entity: number, components?: string[]): Promise<Values> {
  return (await call<{ components: Values }>("entity.get", { entity, components })).components;
}

export async function spawn(components: Values): Promise<void> {
  select((await write<{ entity: number }>("entity.spawn", { components })).entity);
}

/** It keeps to the world that was open when it was made, since an edit may outlast its panel. */
function storeOf(entity: number): Store {
  const at = { world: world.peek(), entity };
  return {
    get: async (name) =>
      member((await call<Values>("entity.get", { ...at, components: [name] })).components, name),
    set: (name, value) => write("entity.set", { ...at, components: { [name]: value } }),
    remove: (name) => write("entity.remove", { ...at, components: [name] }),
  };
}

interface TargetsProps {
  entity: number;
  relation: Extract<Component, { kind: "relation" }>;
  value: Value;
}

function Targets({ entity, relation: { name, many }, value }: TargetsProps): JSX.Element {
  const targets = [value ?? []].flat() as number[];
  const at = { world: world.peek(), entity };
  async function link(text: string): Promise<void> {
    const target = parseEntity(text);
    if (target === null) return;
    if (many) await write("entity.link", { ...at, relation: name, target });
    else await write("entity.set", { ...at, components: { [name]: target } });
  }
  const unlink = (target: number): void =>
    attempt(() => write("entity.unlink", { entity, relation: name, target }));
  return (
    <div class="field">
      <div class="inputs">
        {targets.slice(0, MOST_TARGETS).map((target) => (
          <span class="chip" key={target}>
            <EntityLink entity={target} />
            {many && mayWrite.value && (
              <IconButton icon="close" label={`Unlink ${target}`} onClick={() => unlink(target)} />
            )}
          </span>
        ))}
        {targets.length > MOST_TARGETS && (
          <span class="faint">and {count(targets.length - MOST_TARGETS)} more</span>
        )}
        {mayWrite.value && (
          <TextEditor
            label={`Link ${name}`}
            text=""
            placeholder="Link to an id or name"
            save={link}
          />
        )}
      </div>
    </div>
  );
}

/** Who links here, by each relation. */
function Sources({ entity }: { entity: number }): JSX.Element {
  async function read(): Promise<{ name: string; count: number }[]> {
    const relations = [...schema.peek().values()].filter(({ kind }) => kind === "relation");
    const sources = relations.map(async ({ name }) => ({
      name,
      count: await countOf({ related: { [name]: entity } }),
    }));
    return (await Promise.all(sources)).filter(({ count }) => count > 0);
  }
  const { value = [] } = usePoll(read, { intervalMs: 1000 });
  return (
    <>
      {value.map(({ name, count }) => (
        <p class="faint" key={name}>
          <button type="button" class="link" onClick={() => setQuery(`*, ${name}(${entity})`)}>
            {counted(count, "entity links", "entities link")} here
          </button>{" "}
          by {name}
        </p>
      ))}
    </>
  );
}

function Actions({ entity }: { entity: number }): JSX.Element {
  const [confirming, setConfirming] = useState(false);
  async function despawn(): Promise<void> {
    await write("entity.despawn", { entity });
    select(null);
  }
  if (confirming) {
    return (
      <div class="actions">
        <span>Despawn it, and its children too?</span>
        <button type="button" class="button danger" onClick={() => attempt(despawn)}>
          Yes, despawn
        </button>
        <button type="button" class="button" onClick={() => setConfirming(false)}>
          Keep
        </button>
      </div>
    );
  }
  return (
    <div class="actions">
      <button
        type="button"
        class="button"
        onClick={() => attempt(() => spawn({ ChildOf: entity }))}
      >
        <Icon name="plus" /> Spawn child
      </button>
      <button type="button" class="button" onClick={() => setConfirming(true)}>
        <Icon name="trash" /> Despawn
      </button>
    </div>
  );
}

export function EntityPanel({ entity }: { entity: number }): JSX.Element {
  const { value: values, problem } = usePoll(() => readEntity(entity), {
    intervalMs: liveIntervalMs.value,
  });
  const { value: resolved } = usePoll(
    () => call<{ handle: string }>("entity.resolve", { entity }),
    {
      intervalMs: 10_000,
    },
  );
  // A relation cannot be added until it has a target.
  const [unlinked, setUnlinked] = useState<string | null>(null);
  const store: Store = {
    ...storeOf(entity),
    remove(name) {
      setUnlinked(null);
      return storeOf(entity).remove(name);
    },
  };

  const name = member(values, "Name") as string | undefined;
  const all = [...schema.value.values()].filter((component) => component.name !== "Name");
  const has = ({ name }: Component): boolean =>
    member(values, name) !== undefined || name === unlinked;
  const add = (component: Component): void =>
    component.kind === "relation"
      ? setUnlinked(component.name)
      : attempt(() => store.set(component.name, initialValue(component)));

  return (
    <aside class="details entity-panel" aria-label="Entity">
      <header>
        <h2>Entity {entity}</h2>
        <span class="handle code" title="Its handle, which is safe to keep elsewhere">
          {resolved?.handle}
        </span>
        <IconButton icon="close" label="Deselect" onClick={() => select(null)} />
      </header>
      {problem && (
        <p class="empty">
          {problem.kind === "MissingEntity" ? "This entity is gone." : problem.message}
        </p>
      )}
      {values && (
        <div class="details-body">
          {schema.value.has("Name") && (
            <TextEditor
              label="Name"
              class="name"
              placeholder="Unnamed"
              text={name ?? ""}
              save={(text) => (text ? store.set("Name", text) : store.remove("Name"))}
            />
          )}
          {all.filter(has).map((component) => {
            const value = member(values, component.name) ?? null;
            return (
              <ComponentCard key={component.name} component={component} value={value} store={store}>
                {component.kind === "relation" && (
                  <Targets entity={entity} relation={component} value={value} />
                )}
              </ComponentCard>
            );
          })}
          <Adder label="Add a component" choices={all.filter((c) => !has(c))} add={add} />
          <Sources entity={entity} />
          {mayWrite.value && <Actions entity={entity} />}
        </div>
      )}
    </aside>
  );
}
