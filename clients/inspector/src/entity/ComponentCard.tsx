import type { ComponentChildren, JSX } from "preact";
import { IconButton, once } from "../shell/Icon";
import { attempt } from "../shell/Notice";
import { leaves, typeName, type Component, type Value } from "../world/schema";
import { mayWrite } from "../world/state";
import { Editor } from "./Editor";
import { Menu } from "./Menu";
import { fieldOf, type Store } from "./stores";

interface CardProps {
  component: Component;
  value: Value;
  store: Store;
  children?: ComponentChildren;
}

export function ComponentCard({ component, value, store, children }: CardProps): JSX.Element {
  const { name } = component;
  return (
    <section class="card component" aria-label={name}>
      <header>
        <h3 title={name}>{name}</h3>
        {component.kind !== "record" && (
          <span class="type">
            {component.kind === "single" ? typeName(component.type) : component.kind}
          </span>
        )}
        {mayWrite.value && (
          <IconButton
            icon="close"
            label={`Remove ${name}`}
            onClick={once(() => attempt(() => store.remove(name)))}
          />
        )}
      </header>
      {leaves(component).map(({ path, field, type }) => (
        <div class="field" key={`${path} ${typeName(type)}`}>
          {field !== undefined && (
            <span class="field-name" title={field}>
              {field} <span class="type">{typeName(type)}</span>
            </span>
          )}
          <div class="inputs">
            <Editor
              label={path}
              type={type}
              value={fieldOf(value, field)}
              save={(change) => store.edit(name, field, change)}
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
  add: (component: Component) => Promise<unknown>;
}

export function Adder({ label, choices, add }: AdderProps): JSX.Element | null {
  if (!mayWrite.value || choices.length === 0) return null;
  async function save(choice: string): Promise<void> {
    const chosen = choices.find(({ name }) => name === choice);
    if (chosen) await add(chosen);
  }
  const names = choices.map(({ name }) => name);
  return (
    <div class="inputs">
      <Menu
        class="adder"
        label={label}
        placeholder={`${label}…`}
        value=""
        choices={names}
        save={save}
      />
    </div>
  );
}
