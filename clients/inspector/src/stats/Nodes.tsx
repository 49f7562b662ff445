// The nodes of a cluster.

import type { JSX } from "preact";
import type { MethodResults } from "../../../js/types/methods.js";
import { count, counted, milliseconds } from "../format";
import { callServer } from "../world/connection";
import { usePoll } from "../world/poll";

const readNodes = (): Promise<MethodResults["node.list"]> => callServer("node.list");

const STATE_STYLES = { starting: "behind", ready: "", draining: "behind", silent: "failed" };

export function Nodes(): JSX.Element | null {
  const { value } = usePoll(readNodes, { intervalMs: 1000, seldom: true, anyMoment: true });
  if (!value) return null;
  const { nodes, unowned } = value;
  return (
    <section class="card listing" aria-label="Nodes">
      <h2>Nodes</h2>
      <table>
        <thead>
          <tr>
            <th>Node</th>
            <th>State</th>
            <th>Worlds</th>
            <th>Load</th>
            <th>Lag</th>
            <th>Connections</th>
          </tr>
        </thead>
        <tbody>
          {nodes.map(({ name, state, worlds, load, lag_ms, connections }) => (
            <tr>
              <td class="code">{name}</td>
              <td>
                <span class={`pill ${STATE_STYLES[state]}`}>{state}</span>
              </td>
              <td>{count(worlds.length)}</td>
              <td>{Math.round(100 * load)}%</td>
              <td>{milliseconds(lag_ms)}</td>
              <td>{count(connections)}</td>
            </tr>
          ))}
        </tbody>
      </table>
      {unowned.length > 0 && (
        <p class="problem">
          {counted(unowned.length, "world has", "worlds have")} no owner;{" "}
          <code class="code">worldctl nodes</code> says why.
        </p>
      )}
    </section>
  );
}
