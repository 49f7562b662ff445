// The page's one connection to the daemon that served it.

import { batch, computed, signal } from "@preact/signals";
import { connect, WorlddError, type Client } from "../../../js/worldd.js";
import { address } from "../address";
import { count } from "../format";
import { momentProblem, shownTick } from "../past/moment";
import { stored } from "../shell/stored";
import type { Value, Values } from "./schema";
import { world } from "./worlds";

const RETRY_MS = 1000;
const TIMEOUT_MS = 10_000;

export const status = signal<"connecting" | "connected" | "lost" | "locked">("connecting");
export const online = computed(() => status.value === "connected");
export const connection = signal<Client | null>(null);
export const token = stored("sessionStorage", "token");
export const role = signal("read");

/** Why the last token was not taken. It outlives the reload that ends a visit. */
export const refusal = stored("sessionStorage", "refusal");

/** While the connection is lost: why, if the daemon has said so. */
export const lossCause = signal("");

const NOT_FOR_PLAYERS =
  "This is a player’s token, which is for playing. The inspector needs one with the role read, " +
  "write or admin.";

export interface Problem {
  message: string;
  kind?: string;
  column?: number;
  /** The param at fault, such as `args.count`. */
  path?: string;
  /** What a procedure's refusal says besides its message. */
  detail?: Value;
  /** Why the daemon ended the connection, as one word. */
  reason?: string;
}

export function problemOf(error: unknown): Problem {
  if (!(error instanceof WorlddError)) {
    return { message: error instanceof Error ? error.message : String(error) };
  }
  return {
    message: error.message,
    kind: error.kind,
    column: error.data.column as number | undefined,
    path: error.path,
    detail: error.data.detail as Value | undefined,
    reason: error.data.reason as string | undefined,
  };
}

/** Counts sign-ins. An attempt that a later one has overtaken gives up. */
let signIns = 0;

function hangUp(): void {
  signIns++;
  connection.peek()?.close();
  connection.value = null;
}

/** Whether the page has shown anything of a world. */
let admitted = false;

function lock(cause: unknown): void {
  batch(() => {
    hangUp();
    if (token.value) refusal.value = problemOf(cause).message;
    token.value = "";
    status.value = "locked";
  });
  // Only a fresh page is sure to hold nothing that the last token could see.
  if (admitted) location.reload();
}

export function signOut(): void {
  token.value = "";
  history.replaceState(null, "", `#${new URLSearchParams({ view: address.view.peek() })}`);
  lock(null);
}

/** Learns what this connection may do. A daemon that was restarted may have other tokens. */
async function greet(opened: Client): Promise<void> {
  const secret = token.peek();
  // Without a token, any call but a ping tells whether the daemon wants one.
  const reply = (await (secret
    ? opened.call("auth.login", { token: secret })
    : opened.call("world.list"))) as { role?: string };
  if (reply.role === "player") throw new WorlddError("Unauthorized", NOT_FOR_PLAYERS);
  admitted = true;
  batch(() => {
    refusal.value = "";
    lossCause.value = "";
    role.value = reply.role ?? "admin";
    connection.value = opened;
    status.value = "connected";
  });
}

async function open(signIn: number): Promise<void> {
  let opened: Client | undefined;
  function fail(error: unknown): void {
    if (signIn !== signIns) return;
    const { kind, reason, message } = problemOf(error);
    // A login that came too late says nothing against its token.
    if (kind === "Unauthorized" && reason !== "timeout") return lock(error);
    batch(() => {
      if (reason) lossCause.value = message.replace(/^the connection ends: /, "");
      status.value = "lost";
    });
  }
  // Beside the page, which a proxy may serve under a path of its own.
  const url = new URL("ws", location.href);
  try {
    opened = await connect(url, {
      token: token.peek() || undefined,
      timeoutMs: TIMEOUT_MS,
      onStatus(next, error) {
        if (next === "connected" && opened) greet(opened).catch(fail);
        else if (error) fail(error);
      },
    });
    if (signIn === signIns) await greet(opened);
    else opened.close();
  } catch (error) {
    opened?.close();
    fail(error);
    // The client mends a connection that was once made; the first is ours to retry.
    setTimeout(() => signIn === signIns && void open(signIn), RETRY_MS);
  }
}

/** Connects afresh with `secret`, which may be empty. */
export function signIn(secret: string): void {
  hangUp();
  token.value = secret;
  if (status.peek() !== "locked") status.value = "connecting";
  void open(signIns);
}

export function client(): Client {
  const current = connection.peek();
  if (!current) throw new WorlddError("Disconnected", "the daemon is not connected");
  return current;
}

/** The quickest call of each of the last few seconds. */
const quickest = new Map<number, number>();
const QUICKEST_SECONDS = 5;

/** How long a call takes when it is no work for the daemon. */
export const roundTripMs = (): number => (quickest.size ? Math.min(...quickest.values()) : 0);

function noteCall(tookMs: number): void {
  const second = Math.floor(performance.now() / 1000);
  quickest.set(second, Math.min(tookMs, quickest.get(second) ?? Infinity));
  for (const old of quickest.keys()) if (old <= second - QUICKEST_SECONDS) quickest.delete(old);
}

export async function callServer<Result>(method: string, params?: object): Promise<Result> {
  const startedMs = performance.now();
  const result = (await client().call(method, params)) as Result;
  noteCall(performance.now() - startedMs);
  return result;
}

/** The reads that take `at`. */
const OF_A_MOMENT = /^(query\.(run|count|single|aggregate|csv)|entity\.get|resource\.list)$/;

/** Calls a method on the open world. What can be asked of the past is asked of the tick on show. */
export async function call<Result>(method: string, params?: object): Promise<Result> {
  const at = OF_A_MOMENT.test(method) ? shownTick.peek() : null;
  if (at === null) return callServer(method, { world: world.peek(), ...params });
  if (Number.isNaN(at) || momentProblem.peek()) throw new Error("Reading…");
  try {
    return await callServer(method, { world: world.peek(), at, ...params });
  } catch (error) {
    if (error instanceof WorlddError) error.message = `At tick ${count(at)}: ${error.message}`;
    throw error;
  }
}

export async function readEntity(entity: number, components: string[]): Promise<Values> {
  return (await call<{ components: Values }>("entity.get", { entity, components })).components;
}

export const countOf = async (query: string | object): Promise<number> =>
  (await call<{ count: number }>("query.count", { query })).count;
