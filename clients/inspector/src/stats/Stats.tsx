import type { JSX } from "preact";
import { EntityLink } from "../entity/EntityLink";
import { bytes, clipped, count, counted, milliseconds, stopwatch } from "../format";
import { inPast } from "../past/moment";
import { daemon, info, type StreamInfo } from "../world/state";
import { Origin } from "../worlds/Origin";
import { Indexes } from "./Indexes";
import { Nodes } from "./Nodes";
import { Plots } from "./Plot";
import { Systems } from "./Systems";

const MOST_STREAMS = 200;

function Streams({ streams }: { streams: StreamInfo[] }): JSX.Element {
  const worstFirst = streams
    .toSorted((a, b) => b.lag - a.lag || b.unsent_bytes - a.unsent_bytes)
    .slice(0, MOST_STREAMS);
  const hidden = streams.length - worstFirst.length;
  return (
    <section class="card listing" aria-label="Streams">
      <h2>Streams</h2>
      {streams.length === 0 ? (
        <p class="faint">Nobody is subscribed to this world.</p>
      ) : (
        <table>
          <thead>
            <tr>
              <th>Client</th>
              <th>Role</th>
              <th>Query</th>
              <th>Lag</th>
              <th>Unsent</th>
            </tr>
          </thead>
          <tbody>
            {worstFirst.map(
              ({ connection, stream, peer, role, entity, query, lag, unsent_bytes }) => (
                <tr key={`${connection}.${stream}`}>
                  <td title={`Connection ${connection}, stream ${stream}`}>{peer}</td>
                  <td>
                    {role} {entity !== undefined && <EntityLink entity={entity} />}
                  </td>
                  <td class="code" title={clipped(query, 2000)}>
                    {clipped(query)}
                  </td>
                  <td>
                    <span class={lag > 1 ? "pill behind" : "pill"}>
                      {counted(lag, "tick", "ticks")}
                    </span>
                  </td>
                  <td>{bytes(unsent_bytes)}</td>
                </tr>
              ),
            )}
          </tbody>
        </table>
      )}
      {hidden > 0 && <p class="faint">And {count(hidden)} more, none further behind.</p>}
    </section>
  );
}

export function Stats(): JSX.Element | null {
  const world = info.value;
  if (!world) return null;
  const streams = world.streams ?? [];
  // A token for some components only is told 0 of these, though every world has two components.
  const told = (text: string): string => (world.components > 0 ? text : "–");
  const unsent = daemon.value?.unsent_frame_bytes;
  const figures = [
    ["Components", told(count(world.components))],
    ["Tables", told(count(world.tables))],
    ["Memory", told(bytes(world.bytes))],
    ["Queries", count(world.queries)],
    ["Players", count(world.players ?? 0)],
    ["World time", stopwatch(world.time)],
    [world.fixed_dt ? "Time step, fixed" : "Time step", milliseconds(world.dt * 1000)],
    ["Sent", told(bytes(world.sent_bytes))],
    ["Unsent", told(bytes(world.unsent_frame_bytes))],
    ["Unsent, all worlds", told(unsent === undefined ? "–" : bytes(unsent))],
  ];
  return (
    <div class="stats">
      {inPast.value && <p class="past-note">These figures are of the present.</p>}
      <Origin world={world} />
      <dl class="figures">
        {figures.map(([name, value]) => (
          <div class="card">
            <dt>{name}</dt>
            <dd>{value}</dd>
          </div>
        ))}
      </dl>
      <Plots detailed />
      <Systems />
      {world.components > 0 && <Indexes world={world} />}
      <Streams streams={streams} />
      {daemon.value?.node !== undefined && <Nodes />}
    </div>
  );
}
