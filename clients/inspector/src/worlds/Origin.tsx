// What a world was made from, how long it stays, and where it runs.

import type { JSX } from "preact";
import { clipped, count } from "../format";
import { daemon, type WorldInfo } from "../world/state";

const MOST_ARGS_LENGTH = 2000;

export function Origin({ world }: { world: WorldInfo }): JSX.Element | null {
  const { template, args = null, seed = null, idle = null, sleep, stored } = world;
  const hasLifetime = Boolean(template) || idle !== null || sleep;
  const node = daemon.value?.node;
  if (!hasLifetime && node === undefined) return null;
  const facts = [
    ["Owner", node && (world.node ?? "none")],
    ["Connected to", node],
    ["Template", template],
    ["Arguments", args !== null && clipped(JSON.stringify(args), MOST_ARGS_LENGTH)],
    ["Seed", hasLifetime && seed !== null && String(seed)],
    ["Idle limit", hasLifetime && (idle === null ? "none" : `${count(idle)} s without a player`)],
    ["Ticks", sleep && "only with a player"],
    ["Kept", !stored && "in memory only"],
  ] as const;
  return (
    <dl class="card origin" aria-label="Origin">
      {facts.map(
        ([name, value]) =>
          value && (
            <div key={name}>
              <dt>{name}</dt>
              <dd class={name === "Arguments" ? "code" : undefined}>{value}</dd>
            </div>
          ),
      )}
    </dl>
  );
}
