// Rows hold ids. This keeps the name of each entity that a link on show leads to.

import { signal, useComputed } from "@preact/signals";
import { useEffect } from "preact/hooks";
import { problemOf, readEntity } from "./connection";
import { usePoll } from "./poll";
import { schema } from "./state";

/** Empty if it has none, null if the entity is gone, undefined until that is known. */
type Name = string | null | undefined;

const links = new Set<{ entity: number }>();
const names = signal(new Map<number, Name>());

/** Counts the links that came on show without a known name. */
const unknown = signal(0);

/** The caller's `entity` must not change. */
export function useName(entity: number): Name {
  useEffect(() => {
    const link = { entity };
    links.add(link);
    if (!names.peek().has(entity)) unknown.value++;
    return () => void links.delete(link);
  }, []);
  return useComputed(() => names.value.get(entity)).value;
}

async function readName(entity: number): Promise<[number, Name]> {
  const components = schema.peek().has("Name") ? ["Name"] : [];
  try {
    return [entity, ((await readEntity(entity, components)).Name ?? "") as string];
  } catch (error) {
    if (problemOf(error).kind === "MissingEntity") return [entity, null];
    throw error;
  }
}

async function readNames(): Promise<Map<number, Name>> {
  const entities = new Set([...links].map(({ entity }) => entity));
  return new Map(await Promise.all([...entities].map(readName)));
}

/** Keeps the names current for one world. It draws nothing. */
export function NameWatcher(): null {
  const { value } = usePoll(readNames, { intervalMs: 1000, part: unknown.value });
  useEffect(() => void (names.value = value ?? new Map<number, Name>()), [value]);
  return null;
}
