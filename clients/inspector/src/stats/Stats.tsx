import type { JSX } from "preact";
import { bytes, clipped, count, counted, milliseconds } from "../format";
import { info, type StreamInfo } from "../world/state";
import { Plots } from "./Plot";
import { Systems } from "./Systems";

const MOST_STREAMS = 200;

function Streams({ streams }: { streams: StreamInfo[] }): JSX.Element {
  const worstFirst = [...streams].sort((a, b) => b.lag - a.lag).slice(0, MOST_STREAMS);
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
              <th>Connection</th>
              <th>Stream</th>
              <th>Query</th>
              <th>Lag</th>
              <th>Unsent</th>
            </tr>
          </thead>
          <tbody>
            {worstFirst.map(({ connection, stream, query, lag, unsent_bytes }) => (
              <tr key={`${connection}.${stream}`}>
                <td>{connection}</td>
                <td>{stream}</td>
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
            ))}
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
  const figures = [
    ["Components", count(world.components)],
    ["Tables", count(world.tables)],
    ["Memory", bytes(world.bytes)],
    ["Queries", count(world.queries)],
    ["Time step", milliseconds(world.dt * 1000)],
    ["Sent", bytes(world.sent_bytes)],
  ];
  return (
    <div class="stats">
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
      <Streams streams={streams} />
    </div>
  );
}
