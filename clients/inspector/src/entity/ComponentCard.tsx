import type { ComponentChildren, JSX } from "preact";
import { IconButton } from "../shell/Icon";
import { attempt } from "../shell/Notice";
import { leaves, member, typeName, type Component, type Value } from "../world/schema";
import { mayWrite } from "../world/state";
import { Editor } from "./Editor";

/** Where a component's value lives: on an entity, or as a resource. */
export interface Store {
  get(name: string): Promise<Value | undefined>;
  set(name: string, value: Value): Promise<unknown>;
  remove(name: string): Promise<unknown>;
}

interface CardProps {
  component: Component;
  value: Value;
  store: Store;
  children?: ComponentChildren;
}

export function ComponentCard({ component, value, store, children }: CardProps): JSX.Element {
  const { name } = component;
  const part = (whole: Value | undefined, field: string | undefined): Value =>
    (field === undefined ? whole : member(whole, field)) ?? null;

  /** Writes one field alone, so the others keep what the world has made of them. */
  async function save(field: string | undefined, change: (current: Value) => Value): Promise<void> {
    const next = change(part(await store.get(name), field));
    await store.set(name, field === undefined ? next : { [field]: next });
  }

  return (
    <section class="card component" aria-label={name}>
      <header>
        <h3>{name}</h3>
        {component.kind !== "record" && (
          <span class="type">
            {component.kind === "single" ? typeName(component.type) : component.kind}
          </span>
        )}
        {mayWrite.value && (
          <IconButton
            icon="close"
            label={`Remove ${name}`}
            onClick={() => attempt(() => store.remove(name))}
          />
        )}
      </header>
      {leaves(component).map(({ path, field, type }) => (
        <div class="field" key={path}>
          {field !== undefined && (
            <span class="field-name" title={field}>
              {field} <span class="type">{typeName(type)}</span>
            </span>
          )}
          <div class="inputs">
            <Editor
              label={path}
              type={type}
              value={part(value, field)}
              save={(change) => save(field, change)}
            />
          </div>
        </div>
      ))}
      {children}
    </section>
  );
}

/** What adding a component writes: its defaults. A relation has none. */
export function initialValue(component: Component): Value {
  return component.kind === "single" ? component.initial : {};
}

interface AdderProps {
  label: string;
  choices: Component[];
  add: (component: Component) => void;
}

export function Adder({ label, choices, add }: AdderProps): JSX.Element | null {
  if (!mayWrite.value || choices.length === 0) return null;
  function onChange({ currentTarget }: JSX.TargetedEvent<HTMLSelectElement>): void {
    const chosen = choices.find(({ name }) => name === currentTarget.value);
    currentTarget.value = "";
    if (chosen) add(chosen);
  }
  return (
    <select class="adder" aria-label={label} onChange={onChange}>
      <option value="">{label}…</option>
      {choices.map(({ name }) => (
        <option key={name}>{name}</option>
      ))}
    </select>
  );
}
