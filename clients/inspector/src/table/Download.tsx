// Saves what the table shows, with all of its rows.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { call } from "../world/connection";
import { world } from "../world/worlds";

/** Without it, Excel does not read UTF-8. */
const BYTE_ORDER_MARK = "\uFEFF";

function save(text: string, name: string): void {
  const href = URL.createObjectURL(new Blob([BYTE_ORDER_MARK, text], { type: "text/csv" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  URL.revokeObjectURL(href);
}

/** `params` are those of `query.csv`. */
export function Download({ params }: { params: object }): JSX.Element {
  const [problem, setProblem] = useState("");

  async function download(): Promise<void> {
    setProblem("");
    const name = world.peek();
    const { tick, text } = await call<{ tick: number; text: string }>("query.csv", params);
    save(text, `${name}-${tick}.csv`);
  }

  return (
    <>
      <button
        type="button"
        class="link"
        onClick={() => void download().catch((error: Error) => setProblem(error.message))}
      >
        Download CSV
      </button>
      {problem && (
        <span role="alert" class="problem" title={problem}>
          {problem}
        </span>
      )}
    </>
  );
}
