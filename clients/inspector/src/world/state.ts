// What every view needs to know of the daemon and of the open world.

import { batch, computed, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { Index } from "../../../js/worldd.js";
import { record } from "../stats/history";
import { call, callServer, problemOf, role } from "./connection";
import { MOST_AGE_MS, usePoll } from "./poll";
import { readSchema, type Definition, type Schema } from "./schema";
import { world, worlds } from "./worlds";

export interface StreamInfo {
  connection: number;
  stream: number;
  peer: string;
  role: string;
  /** A player's own. */
  entity?: number;
  query: string;
  lag: number;
  unsent_bytes: number;
}

export interface SystemInfo {
  name: string;
  origin: string;
  running: boolean;
  error: string | null;
  /** Of handlers with `isolate`, after which it went on. */
  errors: number;
  /** The last error of one of its procedures. A refusal is none. */
  call_error: string | null;
  failed_calls: number;
  last_ms: number;
  total_ms: number;
}

/** What an index is on: `Position x y`. */
export const indexSubject = ({ component = "entities", fields = [] }: Index): string =>
  [component, ...fields].join(" ");

export interface WorldInfo {
  name: string;
  tick: number;
  /** The sum of its ticks' `dt`, in seconds. */
  time: number;
  rate: number;
  dt: number;
  fixed_dt: boolean;
  entities: number;
  components: number;
  tables: number;
  bytes: number;
  index_bytes: number;
  indexes?: (Index & { bytes: number })[];
  queries: number;
  tick_ms: number;
  sent_bytes: number;
  unsent_frame_bytes: number;
  streams?: StreamInfo[];
}

interface DaemonInfo {
  /** Not told to every token. */
  unsent_frame_bytes?: number;
  replication?: { role: string; connected: boolean; lag_ms: number; error?: string };
}

const LEAST_BRISK_RATE = 5;

/** A world that has not ticked for this long is held up, as by a lossless stream. */
const MOST_TICK_GAP_MS = 1000;

interface Loaded {
  world: string;
  schema: Schema;
  text: string;
}

const loaded = signal<Loaded | null>(null);
const latestInfo = signal<WorldInfo | null>(null);
const latestSystems = signal<{ world: string; systems: SystemInfo[] } | null>(null);
const NO_COMPONENTS: Schema = new Map();

const refusal = signal("");
const heldUp = signal(false);
let lastTickMs = 0;

export const daemon = signal<DaemonInfo | null>(null);

/** Why what is on show may be out of date though the daemon answers. */
export const trouble = computed(() => {
  const { role, connected, lag_ms = 0, error } = daemon.value?.replication ?? {};
  if (role !== "replica" || (connected && lag_ms <= MOST_AGE_MS)) return refusal.value;
  return error ?? "this replica is behind its writer";
});

export const info = computed(() =>
  latestInfo.value?.name === world.value ? latestInfo.value : null,
);
export const rate = computed(() => info.value?.rate ?? 0);
export const ticksBriskly = computed(() => rate.value >= LEAST_BRISK_RATE && !heldUp.value);
export const indexNames = computed(() => info.value?.indexes?.map(indexSubject).join());
export const isEmpty = computed(() => info.value?.entities === 0);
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

async function readDaemon(): Promise<void> {
  daemon.value = await callServer<DaemonInfo>("server.info");
}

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
    if (next.tick !== latestInfo.peek()?.tick) lastTickMs = performance.now();
    batch(() => {
      heldUp.value = performance.now() - lastTickMs > MOST_TICK_GAP_MS;
      latestInfo.value = next;
      record(next);
    });
  } catch (error) {
    if (problemOf(error).kind !== "UnknownWorld") throw error;
    await readWorlds();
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
  const components = info.value?.components;
  const problem = [
    usePoll(readDaemon, { intervalMs: 500 }),
    usePoll(readWorlds, { intervalMs: 1000 }),
    usePoll(readInfo, { intervalMs: 250, subject, edited: true }),
    usePoll(readComponents, { intervalMs: 1000, subject, part: components, edited: true }),
    usePoll(readSystems, { intervalMs: 1000, subject }),
  ].find(({ problem }) => problem && problem.kind !== "UnknownWorld")?.problem;
  useEffect(() => void (refusal.value = problem?.message ?? ""), [problem?.message]);
  return null;
}
