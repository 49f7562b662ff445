import type { JSX } from "preact";
import { address, go } from "../address";
import { clipped, counted, milliseconds } from "../format";
import { systems, type SystemInfo } from "../world/state";

const hasError = ({ error, call_error }: SystemInfo): boolean => (error ?? call_error) !== null;

function ErrorRow({ tally, text }: { tally?: string; text: string | null }): JSX.Element | null {
  if (text === null) return null;
  return (
    <tr>
      <td class="problem" colSpan={5}>
        {tally && <strong>{tally}: </strong>}
        {clipped(text, 2000)}
      </td>
    </tr>
  );
}

const lastOf = (amount: number, one: string, many: string): string =>
  counted(amount, one, many) + (amount > 1 ? ", the last" : "");

function Row({ system }: { system: SystemInfo }): JSX.Element {
  const { name, origin, running, error, errors, call_error, call_errors, last_ms, total_ms } =
    system;
  // What stopped a system is not one of the errors that it went on after.
  const tally = running
    ? lastOf(errors, "error", "errors")
    : `Stopped after ${counted(errors, "other error", "other errors")}`;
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
      <ErrorRow tally={errors > 0 ? tally : undefined} text={error} />
      <ErrorRow tally={lastOf(call_errors, "failed call", "failed calls")} text={call_error} />
    </>
  );
}

export function Systems(): JSX.Element | null {
  const all = systems.value;
  if (!all) return null;
  const failedFirst = all.toSorted((a, b) => Number(hasError(b)) - Number(hasError(a)));
  return (
    <section
      class={`card listing systems${all.some(hasError) ? " failing" : ""}`}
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
  const failed = systems.value?.filter(hasError).length;
  if (!failed || address.view.value === "stats") return null;
  return (
    <button class="banner" onClick={() => go({ view: "stats" })}>
      {counted(failed, "system has an error", "systems have errors")}. Show
    </button>
  );
}
