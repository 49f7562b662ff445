import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { address, select, setQuery } from "../address";
import { TextEditor } from "../entity/Editor";
import { spawn } from "../entity/EntityPanel";
import { Resources } from "../entity/Resources";
import { parseEntity } from "../entity/values";
import { count } from "../format";
import { IconButton } from "../shell/Icon";
import { attempt } from "../shell/Notice";
import { Tabs } from "../shell/Tabs";
import { Plots } from "../stats/Plot";
import { call, countOf } from "../world/connection";
import { usePoll } from "../world/poll";
import { describe } from "../world/schema";
import { mayWrite, schema } from "../world/state";
import { Tree } from "./Tree";

async function goTo(text: string): Promise<void> {
  const entity = parseEntity(text);
  if (entity !== null)
    select((await call<{ entity: number }>("entity.resolve", { entity })).entity);
}

function Entities(): JSX.Element {
  return (
    <>
      <div class="finder inputs">
        <TextEditor
          label="Go to entity"
          placeholder="Go to id or name"
          text=""
          save={goTo}
          disabled={false}
        />
        {mayWrite.value && (
          <IconButton
            icon="plus"
            label="Spawn an entity"
            onClick={() => attempt(() => spawn({}))}
          />
        )}
      </div>
      {schema.value.has("ChildOf") ? (
        <Tree />
      ) : (
        <p class="empty">This token cannot read ChildOf.</p>
      )}
    </>
  );
}

function Components(): JSX.Element {
  const components = [...schema.value.values()];

  const { value: counts } = usePoll(
    () => Promise.all(components.map(({ name }) => countOf({ with: [name] }))),
    {
      intervalMs: 1000,
      subject: [...schema.value.keys()].join(),
    },
  );
  function show(name: string): void {
    setQuery(`*, +${name}`);
    if (address.view.value === "world" || address.view.value === "stats")
      address.view.value = "table";
  }
  return (
    <ul class="component-list">
      {components.map((component, index) => (
        <li key={component.name}>
          <button type="button" class="line" onClick={() => show(component.name)}>
            <span class="label">
              {component.name} <span class="type">{describe(component)}</span>
            </span>
            <span class="amount">{counts && count(counts[index] ?? 0)}</span>
          </button>
        </li>
      ))}
    </ul>
  );
}

const SECTIONS = { entities: Entities, components: Components, resources: Resources };

export function Sidebar({ plots }: { plots: boolean }): JSX.Element {
  const [section, setSection] = useState<keyof typeof SECTIONS>("entities");
  const Section = SECTIONS[section];
  return (
    <nav class="sidebar" aria-label="Contents">
      <Tabs names={["entities", "components", "resources"]} current={section} choose={setSection} />
      <div class="sidebar-body">
        <Section />
      </div>
      {plots && <Plots detailed={false} />}
    </nav>
  );
}
