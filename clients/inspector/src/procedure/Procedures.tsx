// The world's procedures, of which one at a time shows its form.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { clipped } from "../format";
import { inPast } from "../past/moment";
import { Icon } from "../shell/Icon";
import { call } from "../world/connection";
import { usePoll } from "../world/poll";
import { mayWrite } from "../world/state";
import { readProcedure, type Procedure, type WireProcedure } from "./arguments";
import { CallForm } from "./CallForm";
import { forms } from "./calls";

/** With more, the list gets a filter. */
const MOST_UNFILTERED = 8;

async function readProcedures(): Promise<Procedure[]> {
  const { procedures } = await call<{ procedures: WireProcedure[] }>("procedure.list");
  // The daemon's order changes when a script is loaded again.
  return procedures
    .map(readProcedure)
    .sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
}

function Card({ procedure }: { procedure: Procedure }): JSX.Element {
  const { name, args } = procedure;
  const { opened } = forms();
  const open = opened.value === name;
  return (
    <li class="card procedure">
      <button
        type="button"
        class="line"
        aria-label={name}
        aria-expanded={open}
        title={name}
        onClick={() => (opened.value = open ? null : name)}
      >
        <Icon name="expand" />
        <span class="label">
          <strong>{name}</strong>{" "}
          {!open && <span class="type">{clipped(args.map(({ name }) => name).join(", "))}</span>}
        </span>
      </button>
      {open && <CallForm procedure={procedure} />}
    </li>
  );
}

function List(): JSX.Element | null {
  const { value: all, problem } = usePoll(readProcedures, { intervalMs: 1000 });
  const [filter, setFilter] = useState("");
  if (!all) return problem ? <p class="empty problem">{problem.message}</p> : null;
  const opened = forms().opened.value;
  const shown = all.filter(({ name }) => name.toLowerCase().includes(filter.trim().toLowerCase()));
  return (
    <div class="details-body procedures">
      {!mayWrite.value && all.length > 0 && (
        <p class="faint">This token can only read. Calling needs the role write or admin.</p>
      )}
      {(all.length > MOST_UNFILTERED || filter) && (
        <input
          type="search"
          aria-label="Filter procedures"
          placeholder="Filter by name"
          autocapitalize="off"
          spellcheck={false}
          value={filter}
          onInput={(event) => setFilter(event.currentTarget.value)}
        />
      )}
      {opened !== null && !all.some(({ name }) => name === opened) && (
        <p class="gone" role="status">
          No script has “{opened}” any more. Its form comes back if one does.
        </p>
      )}
      {all.length === 0 && (
        <p class="faint">
          This world has no procedures. A script declares one with{" "}
          <code class="code">worldd.procedure</code>.
        </p>
      )}
      {all.length > 0 && shown.length === 0 && <p class="faint">No procedure matches.</p>}
      <ul aria-label="Procedures">
        {shown.map((procedure) => (
          <Card key={procedure.name} procedure={procedure} />
        ))}
      </ul>
    </div>
  );
}

export const Procedures = (): JSX.Element =>
  inPast.value ? <p class="empty">Procedures can be called only in the present.</p> : <List />;
