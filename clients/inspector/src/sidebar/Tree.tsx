// The ChildOf hierarchy. Only open levels are read, a page at a time.

import type { JSX } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import { select, selected } from "../address";
import { clipped, count } from "../format";
import { Icon } from "../shell/Icon";
import { call, countOf, readEntity } from "../world/connection";
import { usePoll } from "../world/poll";
import type { Row } from "../world/schema";
import { schema } from "../world/state";

const PAGE = 20;

/** How deep the tree opens by itself to show the selected entity. */
const MOST_ANCESTORS = 32;

interface Node {
  entity: number;
  name?: string;
  children: number;
}

const named = (): string[] => (schema.peek().has("Name") ? ["Name"] : []);

async function nodeOf({ entity, data }: Row): Promise<Node> {
  // It may have gone since it was listed.
  const children = await countOf({ related: { ChildOf: entity } }).catch(() => 0);
  return { entity, name: (data.Name ?? undefined) as string | undefined, children };
}

/** The first children of `parent`, or the first roots by name; and `pinned` even if it comes later. */
async function readLevel(
  parent: number | null,
  limit: number,
  pinned: number | undefined,
): Promise<{ total: number; nodes: Node[] }> {
  const level = parent === null ? { without: ["ChildOf"] } : { related: { ChildOf: parent } };
  const select = Object.fromEntries(named().map((name) => [name, { optional: name }]));
  const order = parent === null ? named().map((name) => [name, "asc"]) : [];
  const [total, { rows }, data] = await Promise.all([
    countOf(level),
    call<{ rows: Row[] }>("query.run", { query: { ...level, select }, order, limit }),
    pinned === undefined ? null : readEntity(pinned, named()).catch(() => null),
  ]);
  if (pinned && data && !rows.some((row) => row.entity === pinned)) {
    rows.push({ entity: pinned, data });
  }
  const nodes = await Promise.all(rows.map(nodeOf));
  return {
    total,
    nodes: nodes.sort(
      (a, b) =>
        Math.sign(b.children) - Math.sign(a.children) ||
        (parent === null ? 0 : a.entity - b.entity),
    ),
  };
}

/** The most levels that one query's joins can climb. */
const JOINED_LEVELS = 7;
const ANCESTORS = "?ChildOf -> (".repeat(JOINED_LEVELS) + ")".repeat(JOINED_LEVELS);

/** From a root down to `entity`. Empty if that is too far. */
async function readPath(entity: number | null): Promise<number[]> {
  if (entity === null) return [];
  const path = [entity];
  const parentOf = ({ data }: Row): Row | undefined => (data.ChildOf as Row[] | null)?.[0];
  while (path.length <= MOST_ANCESTORS) {
    const known = path.length;
    const top = await call<Row>("query.single", { query: `@${path[0]}, ${ANCESTORS}` });
    for (let row = parentOf(top); row; row = parentOf(row)) path.unshift(row.entity);
    if (path.length - known < JOINED_LEVELS) return path;
  }
  return [];
}

/** `path` leads from this node to the selected entity, and is empty if that is elsewhere. */
function Branch({ node, path }: { node: Node; path: number[] }): JSX.Element {
  const { entity, name, children } = node;
  const [open, setOpen] = useState(false);
  const line = useRef<HTMLDivElement>(null);
  const chosen = entity === selected();
  const label = name === undefined ? String(entity) : clipped(name);

  useEffect(() => {
    if (path.length > 1) setOpen(true);
  }, [path.join()]);
  useEffect(() => {
    if (chosen) line.current?.scrollIntoView({ block: "nearest" });
  }, [chosen]);

  return (
    <li>
      <div class="line" ref={line} aria-current={chosen}>
        {children > 0 ? (
          <button
            type="button"
            class="twist"
            aria-label={`Children of ${label}`}
            aria-expanded={open}
            onClick={() => setOpen(!open)}
          >
            <Icon name="expand" />
          </button>
        ) : (
          <span class="twist leaf" />
        )}
        <button
          type="button"
          class={name === undefined ? "label faint" : "label"}
          title={label}
          onClick={() => select(entity)}
        >
          {label}
        </button>
        {children > 0 && <span class="amount">{count(children)}</span>}
      </div>
      {open && children > 0 && <Level parent={entity} path={path.slice(1)} />}
    </li>
  );
}

function Level({ parent, path }: { parent: number | null; path: number[] }): JSX.Element | null {
  const [limit, setLimit] = useState(PAGE);
  const [pinned] = path;
  const { value: level, problem } = usePoll(() => readLevel(parent, limit, pinned), {
    intervalMs: 1000,
    part: `${limit} ${pinned}`,
  });
  if (!level) return problem ? <p class="problem">{problem.message}</p> : null;
  if (level.total === 0 && parent === null) return <p class="empty">This world is empty.</p>;
  return (
    <ul>
      {level.nodes.map((node) => (
        <Branch key={node.entity} node={node} path={node.entity === pinned ? path : []} />
      ))}
      {level.total > level.nodes.length && (
        <li class="more">
          <button type="button" class="link" onClick={() => setLimit(limit * 2)}>
            {count(level.total - level.nodes.length)} more…
          </button>
        </li>
      )}
    </ul>
  );
}

export function Tree(): JSX.Element {
  const entity = selected();
  const { value: path = [] } = usePoll(() => readPath(entity), {
    intervalMs: 1000,
    part: entity ?? 0,
  });
  return (
    <div class="tree" role="group" aria-label="Tree">
      <Level parent={null} path={path} />
    </div>
  );
}
