// Each procedure's form and last call. They outlast the form, so that a look at another tab, or a
// script that is removed and loaded again, loses nothing.

import { signal, type Signal } from "@preact/signals";
import { parseEntity } from "../entity/values";
import { problemOf, type Problem } from "../world/connection";
import type { Value } from "../world/schema";
import { world } from "../world/worlds";
import { write } from "../world/writes";
import { argsOf, partAt, pathOf, type Faults, type Procedure, type Typed } from "./arguments";

export type Outcome = { at: Date } & ({ value: Value } | { problem: Problem });

export class Call {
  readonly typed = signal<Typed>(new Map());
  readonly faults = signal<Faults>(new Map());
  readonly outcome = signal<Outcome | null>(null);
  readonly pending = signal(false);

  /** Takes back the complaint about the input at `path`, which the user is mending. */
  forgive(path: string): void {
    this.faults.value = new Map([...this.faults.peek()].filter(([at]) => at !== path));
  }

  reset(): void {
    this.typed.value = new Map();
    this.faults.value = new Map();
  }

  async send(procedure: Procedure, player: string): Promise<void> {
    if (this.pending.peek()) return;
    const { args, faults } = argsOf(procedure, this.typed.peek());
    this.faults.value = faults;
    this.outcome.value = null;
    if (faults.size > 0) return;
    this.pending.value = true;
    try {
      const params = { name: procedure.name, args, from: parseEntity(player) ?? undefined };
      const { value } = await write<{ value: Value }>("procedure.call", params);
      this.outcome.value = { at: new Date(), value };
    } catch (error) {
      const problem = problemOf(error);
      const part = partAt(procedure, problem.path ?? "");
      const path = part ? pathOf(part) : problem.path === "from" && "from";
      if (path) this.faults.value = new Map([[path, problem.message]]);
      else this.outcome.value = { at: new Date(), problem };
    } finally {
      this.pending.value = false;
    }
  }
}

interface Forms {
  /** The name of the procedure whose form is open. */
  opened: Signal<string | null>;
  /** As whom an admin calls. It is the same for all of a world's procedures. */
  player: Signal<string>;
  calls: Map<string, Call>;
}

const formsByWorld = new Map<string | null, Forms>();

function kept<Key, Item>(map: Map<Key, Item>, key: Key, make: () => Item): Item {
  const item = map.get(key) ?? make();
  map.set(key, item);
  return item;
}

/** The open world's. */
export const forms = (): Forms =>
  kept(formsByWorld, world.value, () => ({
    opened: signal(null),
    player: signal(""),
    calls: new Map(),
  }));

export const callOf = (name: string): Call => kept(forms().calls, name, () => new Call());
