import type { JSX } from "preact";
import { useRef, useState } from "preact/hooks";
import { select, showQuery } from "../address";
import { DefineButton } from "../create/DefineForm";
import { askToSpawn } from "../create/SpawnForm";
import { Resources } from "../entity/Resources";
import { parseEntity } from "../entity/values";
import { count } from "../format";
import { Procedures } from "../procedure/Procedures";
import { IconButton } from "../shell/Icon";
import { attempt } from "../shell/Notice";
import { Tabs } from "../shell/Tabs";
import { Plots } from "../stats/Plot";
import { call, countOf } from "../world/connection";
import { usePoll } from "../world/poll";
import { describe } from "../world/schema";
import { mayWrite, schema } from "../world/state";
import { Tree } from "./Tree";

function Finder(): JSX.Element {
  const input = useRef<HTMLInputElement>(null);
  async function find(): Promise<void> {
    const entity = parseEntity(input.current?.value ?? "");
    if (entity === null) return;
    select((await call<{ entity: number }>("entity.get", { entity, components: [] })).entity);
    input.current?.form?.reset();
  }
  function onSubmit(event: Event): void {
    event.preventDefault();
    attempt(find);
  }
  return (
    <form class="finder inputs" onSubmit={onSubmit}>
      <input
        ref={input}
        type="text"
        aria-label="Go to entity"
        placeholder="Go to id or name"
        autocapitalize="off"
        spellcheck={false}
      />
      {mayWrite.value && (
        <IconButton icon="plus" label="Spawn an entity" onClick={() => askToSpawn()} />
      )}
    </form>
  );
}

function Entities(): JSX.Element {
  return (
    <>
      <Finder />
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
  return (
    <ul class="component-list">
      {components.map((component, index) => (
        <li key={component.name}>
          <button type="button" class="line" onClick={() => showQuery(`*, +${component.name}`)}>
            <span class="label">
              {component.name} <span class="type">{describe(component)}</span>
            </span>
            <span class="amount">{counts && count(counts[index] ?? 0)}</span>
          </button>
        </li>
      ))}
      <li>
        <DefineButton />
      </li>
    </ul>
  );
}

const SECTIONS = {
  entities: Entities,
  components: Components,
  resources: Resources,
  procedures: Procedures,
};
type Name = keyof typeof SECTIONS;

export function Sidebar({ plots }: { plots: boolean }): JSX.Element {
  const [section, setSection] = useState<Name>("entities");
  const Section = SECTIONS[section];
  return (
    <nav class="sidebar" aria-label="Contents">
      <Tabs names={Object.keys(SECTIONS) as Name[]} current={section} choose={setSection} />
      <div class="sidebar-body">
        <Section />
      </div>
      {plots && section !== "procedures" && <Plots detailed={false} />}
    </nav>
  );
}
