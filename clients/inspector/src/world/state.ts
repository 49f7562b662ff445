// What every view needs to know of the daemon and of the open world.

import { batch, computed, signal } from "@preact/signals";
import { record } from "../stats/history";
import { call, callServer, problemOf, role } from "./connection";
import { usePoll } from "./poll";
import { readSchema, type Definition, type Schema } from "./schema";
import { world, worlds } from "./worlds";

export interface StreamInfo {
  connection: number;
  stream: number;
  query: string;
  lag: number;
  unsent_bytes: number;
}

export interface SystemInfo {
  name: string;
  origin: string;
  running: boolean;
  error: string | null;
  last_ms: number;
  total_ms: number;
}

export interface WorldInfo {
  name: string;
  tick: number;
  rate: number;
  dt: number;
  entities: number;
  components: number;
  tables: number;
  bytes: number;
  queries: number;
  tick_ms: number;
  sent_bytes: number;
  streams?: StreamInfo[];
}

interface Loaded {
  world: string;
  schema: Schema;
  text: string;
}

const loaded = signal<Loaded | null>(null);
const latestInfo = signal<WorldInfo | null>(null);
const latestSystems = signal<{ world: string; systems: SystemInfo[] } | null>(null);
const NO_COMPONENTS: Schema = new Map();

export const info = computed(() =>
  latestInfo.value?.name === world.value ? latestInfo.value : null,
);
export const rate = computed(() => info.value?.rate ?? 0);
export const ready = computed(() => loaded.value !== null && loaded.value.world === world.value);
export const schema = computed(() => (ready.value && loaded.value?.schema) || NO_COMPONENTS);
export const mayWrite = computed(() => role.value !== "read");
export const mayAdminister = computed(() => role.value === "admin");

/** Null for a token that may not list them. */
export const systems = computed(() =>
  mayAdminister.value && latestSystems.value?.world === world.value
    ? latestSystems.value.systems
    : null,
);

/** How often a view of values reads them. A paused world changes only when someone writes. */
export const liveIntervalMs = computed(() => (rate.value > 0 ? 66 : 500));

async function readWorlds(): Promise<void> {
  const list = await callServer<{ worlds: { name: string }[] }>("world.list");
  const names = list.worlds.map(({ name }) => name);
  if (names.join() !== worlds.peek()?.join()) worlds.value = names;
}

async function readComponents(): Promise<void> {
  const name = world.peek();
  if (name === null) return;
  const { components } = await call<{ components: Definition[] }>("component.list");
  const text = JSON.stringify(components);
  if (loaded.peek()?.world === name && loaded.peek()?.text === text) return;
  loaded.value = { world: name, schema: readSchema(components), text };
}

async function readInfo(): Promise<void> {
  if (world.peek() === null) return;
  try {
    const next = await call<WorldInfo>("world.info");
    batch(() => {
      latestInfo.value = next;
      record(next);
    });
  } catch (error) {
    if (problemOf(error).kind === "UnknownWorld") await readWorlds();
  }
}

async function readSystems(): Promise<void> {
  const name = world.peek();
  if (name === null || !mayAdminister.peek()) return;
  const reply = await call<{ systems: SystemInfo[] }>("system.list");
  latestSystems.value = { world: name, systems: reply.systems };
}

/** Keeps the signals above current. It draws nothing. */
export function Watcher(): null {
  const subject = world.value ?? "";
  usePoll(readWorlds, { intervalMs: 2000 });
  usePoll(readInfo, { intervalMs: 250, subject });
  usePoll(readComponents, { intervalMs: 2000, subject, part: info.value?.components });
  usePoll(readSystems, { intervalMs: 1000, subject });
  return null;
}
