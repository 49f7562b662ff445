// What stands in for the timeline, and for the panes, when there is no past to show.

import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { Dialog, openDialog } from "../create/Dialog";
import { count } from "../format";
import { online, type Problem } from "../world/connection";
import { info, isAdmin, isReplica, kept, otherOwner } from "../world/state";
import { write } from "../world/writes";
import { inPast, showPresent, showTick } from "./moment";

const SPANS = { "1 minute": 60, "10 minutes": 600, "1 hour": 3600, "1 day": 86_400 };

function RetainForm(): JSX.Element {
  const span = useRef<HTMLSelectElement>(null);
  const retain = (): Promise<unknown> =>
    write("world.configure", { retain: Number(span.current?.value) });
  return (
    <Dialog title="Keep this world’s past" verb="Keep it" submit={retain}>
      <label>
        For how much of the world’s time
        <select ref={span}>
          {Object.entries(SPANS).map(([name, seconds]) => (
            <option value={seconds}>{name}</option>
          ))}
        </select>
      </label>
      <p class="faint">
        It starts with the next tick, and holds what is deleted or overwritten until that expires.
      </p>
    </Dialog>
  );
}

function Remedy({ world }: { world: string }): JSX.Element {
  if (!isAdmin.value) {
    return (
      <>
        An admin can turn that on:{" "}
        <code class="code">worldctl configure --retain 10m --world {world}</code>
      </>
    );
  }
  if (inPast.value) return <>Return to the present to turn that on.</>;
  return (
    <button
      type="button"
      class="link"
      disabled={!online.value}
      onClick={() => openDialog(<RetainForm />)}
    >
      Keep it from now on…
    </button>
  );
}

export function NoPast(): JSX.Element | null {
  if (!info.value) return null;
  if (isReplica.value)
    return <p>A replica keeps no past. For the timeline, open the inspector of its writer.</p>;
  if (info.value.retain && otherOwner.value)
    return <p>For the timeline, open the inspector of this world’s owner, {otherOwner.value}.</p>;
  if (info.value.retain) return <p>No tick is kept yet. The past starts with the next one.</p>;
  return (
    <p>
      This world keeps no past. <Remedy world={info.value.name} />
    </p>
  );
}

function headingOf(tick: number, { kind }: Problem): string {
  if (Number.isNaN(tick)) return "The address names no tick";
  if (kind === "Forbidden") return "This token may not see the past";
  if (kind === "LimitExceeded") return "The daemon has no room for this moment";
  if (isReplica.value) return "A replica cannot show the past";
  if (otherOwner.value && kind === "Unavailable") return "Only the world’s owner can show its past";
  return `Tick ${count(tick)} ${kind === "NotRetained" ? "is not kept" : "cannot be shown"}`;
}

export function MomentProblem({ tick, problem }: { tick: number; problem: Problem }): JSX.Element {
  const oldest = kept.value?.oldest ?? 0;
  return (
    <section class="card welcome moment-problem">
      <h2 role="alert">{headingOf(tick, problem)}</h2>
      <p class="faint">{problem.message}</p>
      <div class="actions">
        <button type="button" class="button primary" onClick={showPresent}>
          Return to the present
        </button>
        {problem.kind === "NotRetained" && tick < oldest && (
          <button type="button" class="button" onClick={() => showTick(oldest)}>
            Go to the oldest tick
          </button>
        )}
      </div>
    </section>
  );
}
