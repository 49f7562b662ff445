import type { ComponentChildren, JSX } from "preact";
import { EntityLink } from "../entity/EntityLink";
import { clipped, count, float } from "../format";
import { Icon } from "../shell/Icon";
import { isFloat, member, type Row, type Type, type Value } from "../world/schema";
import type { Column } from "./columns";

const MOST_ITEMS = 4;

type Look = Pick<Column, "type" | "numeric" | "links">;

function plain(value: Value, type?: Type): string {
  if (typeof value === "number" && (type ? isFloat(type) : !Number.isInteger(value))) {
    return float(value);
  }
  if (typeof value !== "object" || value === null) return clipped(String(value));
  if (!Array.isArray(value)) return `(${plain(Object.values(value))})`;
  const items = value.slice(0, MOST_ITEMS).map((item) => plain(item, type));
  return [...items, ...(value.length > MOST_ITEMS ? ["…"] : [])].join(", ");
}

/** A relation's target, or a join's row with a summary of its slots. */
function Target({ target }: { target: Value }): JSX.Element {
  if (typeof target === "number") return <EntityLink entity={target} />;
  if (!member(target, "data")) return <>{plain(target)}</>;
  const { entity, data } = target as unknown as Row;
  const slots = Object.entries(data).filter(([name, value]) => name !== "Name" && value !== null);
  return (
    <>
      <EntityLink entity={entity} />
      {slots.map(([name, value]) => (
        <span class="joined">
          <span class="faint">{name}</span> {plain(value)}
        </span>
      ))}
    </>
  );
}

function content(value: Value, { type, links }: Look): ComponentChildren {
  if (type?.base === "json") return <span class="code">{clipped(JSON.stringify(value))}</span>;
  if (type?.values) return <span class="pill">{plain(value)}</span>;
  if (value === true && !type) return <Icon name="check" />;
  if (!links) return plain(value, type);
  if (!Array.isArray(value)) return <Target target={value} />;
  return (
    <>
      {value.length > 1 && <span class="pill">{count(value.length)}</span>}
      {value.slice(0, MOST_ITEMS).map((target) => (
        <Target target={target} />
      ))}
    </>
  );
}

function fullText(value: Value): string | undefined {
  if (value === null) return undefined;
  return clipped(typeof value === "string" ? value : JSON.stringify(value), 2000);
}

export function Cell({ value, column }: { value: Value; column: Look }): JSX.Element {
  return (
    <div
      role="gridcell"
      class={column.numeric ? "cell numeric" : "cell"}
      title={column.links ? undefined : fullText(value)}
    >
      {value === null ? null : content(value, column)}
    </div>
  );
}
