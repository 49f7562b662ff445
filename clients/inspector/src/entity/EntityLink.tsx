import type { JSX } from "preact";
import { select } from "../address";
import { clipped } from "../format";
import { useName } from "../world/names";

function Link({ entity }: { entity: number }): JSX.Element {
  const name = useName(entity);
  const title = name ? `${clipped(name, 2000)}, entity ${entity}` : `Entity ${entity}`;
  return (
    <button
      type="button"
      class={name === null ? "link entity-link gone" : "link entity-link"}
      title={name === null ? `${title} no longer exists` : title}
      onClick={(event) => {
        event.stopPropagation();
        select(entity);
      }}
    >
      {name ? clipped(name, 60) : entity}
    </button>
  );
}

export const EntityLink = ({ entity }: { entity: number }): JSX.Element => (
  <Link key={entity} entity={entity} />
);
