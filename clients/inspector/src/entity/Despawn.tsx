// Asks before despawning, with the number of entities that would go.

import type { JSX } from "preact";
import { useEffect, useRef } from "preact/hooks";
import { select, selected } from "../address";
import { count, counted } from "../format";
import { once } from "../shell/Icon";
import { attempt } from "../shell/Notice";
import { call } from "../world/connection";
import { usePoll } from "../world/poll";
import { inTurn } from "../world/writes";

interface Despawned {
  despawned: number;
}

async function despawn(handle: string, agreed: number): Promise<void> {
  const shown = selected();
  await inTurn(async ({ read, write }) => {
    const now = await read<Despawned>("entity.despawn", { entity: handle, dry_run: true });
    if (now.despawned > agreed) {
      throw new Error(`${count(now.despawned)} entities would go by now, so none was despawned`);
    }
    await write("entity.despawn", { entity: handle });
  });
  if (selected() === shown) select(null);
}

function question(despawned: number): string {
  if (despawned === 1) return "Despawn it? No other entity goes with it.";
  const others = counted(despawned - 1, "entity that cascades", "entities that cascade");
  return `Despawn ${count(despawned)} entities: this one, and ${others} from it?`;
}

export function Despawn({ handle, keep }: { handle: string; keep: () => void }): JSX.Element {
  const { value, problem } = usePoll(
    () => call<Despawned>("entity.despawn", { entity: handle, dry_run: true }),
    { intervalMs: 500 },
  );
  const box = useRef<HTMLDivElement>(null);
  useEffect(() => box.current?.scrollIntoView({ block: "nearest" }), [value === undefined]);
  return (
    <div class="actions" ref={box}>
      <span role="status">
        {value ? question(value.despawned) : (problem?.message ?? "Counting…")}
      </span>
      <button
        type="button"
        class="button danger"
        disabled={!value}
        onClick={once(() => attempt(() => despawn(handle, value?.despawned ?? 0)))}
      >
        Yes, despawn
      </button>
      <button type="button" class="button" onClick={keep}>
        Keep
      </button>
    </div>
  );
}
