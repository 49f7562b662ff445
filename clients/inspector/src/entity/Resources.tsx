import type { JSX } from "preact";
import { attempt } from "../shell/Notice";
import { call, write } from "../world/connection";
import { usePoll } from "../world/poll";
import { leaves, member, type Component, type Value, type Values } from "../world/schema";
import { liveIntervalMs, schema } from "../world/state";
import { world } from "../world/worlds";
import { Adder, ComponentCard, initialValue, type Store } from "./ComponentCard";

const storeOf = (world: string | null): Store => ({
  get: async (name) => (await call<{ value: Value }>("resource.get", { world, name })).value,
  set: (name, value) => write("resource.set", { world, name, value }),
  remove: (name) => write("resource.remove", { world, name }),
});

export function Resources(): JSX.Element | null {
  const { value: list, problem } = usePoll(() => call<{ resources: Values }>("resource.list"), {
    intervalMs: liveIntervalMs.value,
  });
  if (!list) return problem ? <p class="empty problem">{problem.message}</p> : null;
  const store = storeOf(world.peek());
  const possible = [...schema.value.values()].filter((c) => leaves(c).length > 0);
  const valueOf = ({ name }: Component): Value | undefined => member(list.resources, name);
  const present = possible.filter((component) => valueOf(component) !== undefined);
  return (
    <div class="details-body">
      {present.length === 0 && <p class="faint">This world has no resources.</p>}
      {present.map((component) => (
        <ComponentCard
          key={component.name}
          component={component}
          value={valueOf(component) ?? null}
          store={store}
        />
      ))}
      <Adder
        label="Add a resource"
        choices={possible.filter((c) => !present.includes(c) && c.name !== "Name")}
        add={(component) => attempt(() => store.set(component.name, initialValue(component)))}
      />
    </div>
  );
}
