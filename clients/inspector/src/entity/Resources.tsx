import type { JSX } from "preact";
import { inPast } from "../past/moment";
import { call } from "../world/connection";
import { usePoll } from "../world/poll";
import { leaves, member, type Component, type Value, type Values } from "../world/schema";
import { liveIntervalMs, schema } from "../world/state";
import { Adder, ComponentCard, initialValue } from "./ComponentCard";
import { resourceStore } from "./stores";

export function Resources(): JSX.Element | null {
  const { value: list, problem } = usePoll(() => call<{ resources: Values }>("resource.list"), {
    intervalMs: liveIntervalMs.value,
    subject: String(inPast.value),
    edited: true,
  });
  if (!list) return problem ? <p class="empty problem">{problem.message}</p> : null;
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
          store={resourceStore}
        />
      ))}
      <Adder
        label="Add a resource"
        choices={possible.filter((c) => !present.includes(c) && c.name !== "Name")}
        add={(component) => resourceStore.add(component.name, initialValue(component))}
      />
    </div>
  );
}
