// What every view needs to know of the daemon and of the open world.

import { batch, computed, signal } from "@preact/signals";
import { useEffect } from "preact/hooks";
import type { Index } from "../../../js/worldd.js";
import { address, amend } from "../address";
import { inPast, pastSchema } from "../past/moment";
import { record } from "../stats/history";
import { call, callServer, problemOf, role } from "./connection";
import { MOST_AGE_MS, usePoll } from "./poll";
import { readSchema, type Definition, type Schema, type Value } from "./schema";
import { world, worlds, type WorldRow } from "./worlds";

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
  call_errors: number;
  last_ms: number;
  total_ms: number;
}

/** What an index is on: `Position x y`. */
export const indexSubject = ({ component = "entities", fields = [] }: Index): string =>
  [component, ...fields].join(" ");

export interface WorldInfo {
  name: string;
  /** Its owner, in a cluster. */
  node?: string | null;
  tick: number;
  /** The sum of its ticks' `dt`, in seconds. */
  time: number;
  rate: number;
  dt: number;
  fixed_dt: boolean;
  /** For how many seconds of its time a tick is kept. */
  retain?: number;
  past?: { oldest: number | null; newest: number | null };
  template: string | null;
  /** These two are told only to an admin who sees all. */
  args?: Value;
  seed?: number | string | null;
  /** After how many seconds without a player it is dropped. */
  idle: number | null;
  sleep: boolean;
  stored: boolean;
  /** Their connections. */
  players?: number;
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
  /** Its name, in a cluster. */
  node?: string;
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
  if (role === "node" && !connected) return error ?? "this node is cut off from its cluster";
  if (role !== "replica" || (connected && lag_ms <= MOST_AGE_MS)) return refusal.value;
  return error ?? "this replica is behind its writer";
});

export const info = computed(() =>
  latestInfo.value?.name === world.value ? latestInfo.value : null,
);

/** The last that was known of the world in the address, if that has gone. */
export const dropped = computed(() =>
  world.value === null && latestInfo.value?.name === address.world.value ? latestInfo.value : null,
);
export const rate = computed(() => info.value?.rate ?? 0);
export const ticksBriskly = computed(() => rate.value >= LEAST_BRISK_RATE && !heldUp.value);
export const indexNames = computed(() => info.value?.indexes?.map(indexSubject).join());
export const isEmpty = computed(() => !inPast.value && info.value?.entities === 0);
export const ready = computed(() => loaded.value !== null && loaded.value.world === world.value);
export const isReplica = computed(() => daemon.value?.replication?.role === "replica");
/** In a cluster, the open world's owner if that is another node. Only it can play the past. */
export const otherOwner = computed(() =>
  info.value?.node === daemon.value?.node ? null : (info.value?.node ?? null),
);
export const isAdmin = computed(() => role.value === "admin");
export const mayWrite = computed(() => role.value !== "read" && !inPast.value);
export const mayAdminister = computed(() => isAdmin.value && !inPast.value);

/** The definitions of the moment on show. */
export const schema = computed(
  () => pastSchema.value ?? ((ready.value && loaded.value?.schema) || NO_COMPONENTS),
);

/** The ends of the world's past, if it has one. */
export const kept = computed(() => {
  const { oldest = null, newest = null } = info.value?.past ?? {};
  return oldest === null || newest === null ? null : { oldest, newest };
});

/** Null for a token that may not list them. */
export const systems = computed(() =>
  isAdmin.value && latestSystems.value?.world === world.value ? latestSystems.value.systems : null,
);

/** How often a view of values reads them. A paused world changes only when someone writes. */
export const liveIntervalMs = computed(() => (rate.value > 0 && !inPast.value ? 66 : 500));

async function readDaemon(): Promise<void> {
  daemon.value = await callServer<DaemonInfo>("server.info");
}

export async function readWorlds(): Promise<void> {
  const list = await callServer<{ worlds: WorldRow[] }>("world.list");
  const open = world.peek();
  batch(() => {
    worlds.value = new Map(list.worlds.map((row) => [row.name, row]));
    // Where the address names none, another world must not slip into the open one's place.
    if (open !== null && world.peek() !== open) amend({ world: open });
  });
}

/** The last definitions that were read, of the present and of the past. */
const definitions: { text: string; schema: Schema }[] = [];

/** Equal definitions give the same object, so that nothing is drawn again for them. */
export async function readDefinitions(world: string, at?: number): Promise<Schema> {
  const reply = await callServer<{ components: Definition[] }>("component.list", { world, at });
  const text = JSON.stringify(reply.components);
  const known = definitions.find((it) => it?.text === text);
  const schema = known?.schema ?? readSchema(reply.components);
  definitions[at === undefined ? 0 : 1] = { text, schema };
  return schema;
}

async function readComponents(): Promise<void> {
  const name = world.peek();
  if (name === null) return;
  const schema = await readDefinitions(name);
  if (loaded.peek()?.world === name && loaded.peek()?.schema === schema) return;
  loaded.value = { world: name, schema };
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
  if (name === null || !isAdmin.peek()) return;
  const reply = await call<{ systems: SystemInfo[] }>("system.list");
  latestSystems.value = { world: name, systems: reply.systems };
}

/** Keeps the signals above current. It draws nothing. */
export function Watcher(): null {
  const subject = world.value ?? "";
  const components = info.value?.components;
  const anyMoment = true;
  const problem = [
    usePoll(readDaemon, { intervalMs: 500, anyMoment }),
    usePoll(readWorlds, { intervalMs: 1000, anyMoment }),
    usePoll(readInfo, { intervalMs: 250, subject, edited: true, anyMoment }),
    usePoll(readComponents, {
      intervalMs: 1000,
      subject,
      part: components,
      edited: true,
      anyMoment,
    }),
    usePoll(readSystems, { intervalMs: 1000, subject, anyMoment }),
  ].find(({ problem }) => problem && problem.kind !== "UnknownWorld")?.problem;
  useEffect(() => void (refusal.value = problem?.message ?? ""), [problem?.message]);
  return null;
}
