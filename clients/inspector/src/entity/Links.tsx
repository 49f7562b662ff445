// An entity's relations, in both directions.

import type { JSX } from "preact";
import { showQuery } from "../address";
import { count, counted } from "../format";
import { IconButton, once } from "../shell/Icon";
import { attempt } from "../shell/Notice";
import { countOf } from "../world/connection";
import { usePoll } from "../world/poll";
import type { Component, Value } from "../world/schema";
import { mayWrite, schema } from "../world/state";
import { write } from "../world/writes";
import { EntityLink } from "./EntityLink";
import { TextEditor } from "./TextEditor";
import { parseEntity } from "./values";

const MOST_TARGETS = 50;

interface TargetsProps {
  handle: string;
  relation: Extract<Component, { kind: "relation" }>;
  value: Value;
}

export function Targets({ handle, relation: { name, many }, value }: TargetsProps): JSX.Element {
  const targets = [value ?? []].flat() as number[];
  const at = { entity: handle, relation: name };
  async function link(text: string): Promise<void> {
    const target = parseEntity(text);
    if (target !== null) await write("entity.link", { ...at, target });
  }
  const unlink = (target: number): void => attempt(() => write("entity.unlink", { ...at, target }));
  return (
    <div class="field">
      <div class="inputs">
        {targets.slice(0, MOST_TARGETS).map((target) => (
          <span class="chip" key={target}>
            <EntityLink entity={target} />
            {many && mayWrite.value && (
              <IconButton
                icon="close"
                label={`Unlink ${target}`}
                onClick={once(() => unlink(target))}
              />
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
export function Sources({ entity }: { entity: number }): JSX.Element {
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
          <button type="button" class="link" onClick={() => showQuery(`*, ${name}(${entity})`)}>
            {counted(count, "entity links", "entities link")} here
          </button>{" "}
          by {name}
        </p>
      ))}
    </>
  );
}
