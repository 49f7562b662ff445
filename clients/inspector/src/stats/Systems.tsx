import type { JSX } from "preact";
import { address, go } from "../address";
import { clipped, counted, milliseconds } from "../format";
import { systems, type SystemInfo } from "../world/state";

function Row({ system }: { system: SystemInfo }): JSX.Element {
  const { name, origin, running, error, last_ms, total_ms } = system;
  return (
    <>
      <tr>
        <td class="code" title={clipped(name, 2000)}>
          {clipped(name)}
        </td>
        <td>
          <span class={running ? "pill" : "pill failed"}>{running ? "running" : "stopped"}</span>
        </td>
        <td>{origin}</td>
        <td class="duration">{running ? milliseconds(last_ms) : "–"}</td>
        <td class="duration">{milliseconds(total_ms)}</td>
      </tr>
      {error !== null && (
        <tr>
          <td class="problem" colSpan={5}>
            {clipped(error, 2000)}
          </td>
        </tr>
      )}
    </>
  );
}

export function Systems(): JSX.Element | null {
  const all = systems.value;
  if (!all) return null;
  const failedFirst = all.toSorted((a, b) => Number(b.error !== null) - Number(a.error !== null));
  return (
    <section
      class={`card listing systems${all.some(({ error }) => error !== null) ? " failing" : ""}`}
      aria-label="Systems"
    >
      <h2>Systems</h2>
      {all.length === 0 ? (
        <p class="faint">This world has no systems.</p>
      ) : (
        <table>
          <thead>
            <tr>
              <th>Name</th>
              <th>State</th>
              <th>Origin</th>
              <th class="duration">Last tick</th>
              <th class="duration">Total</th>
            </tr>
          </thead>
          <tbody>
            {failedFirst.map((system) => (
              <Row key={system.name} system={system} />
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}

/** Leads to the list from any other view, while a system has an error. */
export function SystemErrors(): JSX.Element | null {
  const failed = systems.value?.filter(({ error }) => error !== null).length;
  if (!failed || address.view.value === "stats") return null;
  return (
    <button class="banner" onClick={() => go({ view: "stats" })}>
      {counted(failed, "system has an error", "systems have errors")}. Show
    </button>
  );
}
