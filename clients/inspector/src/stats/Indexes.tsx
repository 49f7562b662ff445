import type { JSX } from "preact";
import { bytes } from "../format";
import { indexSubject, type WorldInfo } from "../world/state";

export function Indexes({ world }: { world: WorldInfo }): JSX.Element {
  const { indexes = [], index_bytes } = world;
  return (
    <section class="card listing" aria-label="Indexes">
      <h2>Indexes {index_bytes > 0 && <span class="type">{bytes(index_bytes)}</span>}</h2>
      {indexes.length === 0 ? (
        <p class="faint">None. The daemon builds one when queries that would gain from it recur.</p>
      ) : (
        <table>
          <thead>
            <tr>
              <th>On</th>
              <th>Kind</th>
              <th>Memory</th>
            </tr>
          </thead>
          <tbody>
            {indexes.map((index) => (
              <tr>
                <td class="code">{indexSubject(index)}</td>
                <td>{index.kind}</td>
                <td>{bytes(index.bytes)}</td>
              </tr>
            ))}
          </tbody>
        </table>
      )}
    </section>
  );
}
