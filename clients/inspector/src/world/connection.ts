// The page's one connection to the daemon that served it.

import { batch, computed, signal } from "@preact/signals";
import { connect, WorlddError, type Client } from "../../../js/worldd.js";
import { stored } from "../shell/stored";
import { world, worlds } from "./worlds";

const RETRY_MS = 1000;
const TIMEOUT_MS = 4000;

export const status = signal<"connecting" | "connected" | "lost" | "locked">("connecting");
export const online = computed(() => status.value === "connected");
export const connection = signal<Client | null>(null);
export const token = stored("sessionStorage", "token");
export const role = signal("read");

/** Why the last token was not taken. */
export const refusal = signal("");

/** Counts this page's writes, so that every view can show them at once. */
export const writes = signal(0);

export interface Problem {
  message: string;
  kind?: string;
  column?: number;
}

export function problemOf(error: unknown): Problem {
  if (!(error instanceof WorlddError)) {
    return { message: error instanceof Error ? error.message : String(error) };
  }
  return {
    message: error.message,
    kind: error.kind,
    column: error.data.column as number | undefined,
  };
}

/** Counts sign-ins. An attempt that a later one has overtaken gives up. */
let signIns = 0;

function hangUp(): void {
  signIns++;
  connection.peek()?.close();
  connection.value = null;
}

function lock(cause: unknown): void {
  batch(() => {
    hangUp();
    refusal.value = token.value ? problemOf(cause).message : "";
    token.value = "";
    worlds.value = null;
    status.value = "locked";
  });
}

/** Learns what this connection may do. A daemon that was restarted may have other tokens. */
async function greet(opened: Client): Promise<void> {
  const secret = token.peek();
  // Without a token, any call but a ping tells whether the daemon wants one.
  const reply = (await (secret
    ? opened.call("auth.login", { token: secret })
    : opened.call("world.list"))) as { role?: string };
  batch(() => {
    role.value = reply.role ?? "admin";
    connection.value = opened;
    status.value = "connected";
  });
}

async function open(signIn: number): Promise<void> {
  let opened: Client | undefined;
  function fail(error: unknown): void {
    if (signIn !== signIns) return;
    if (problemOf(error).kind === "Unauthorized") lock(error);
    else status.value = "lost";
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

export async function callServer<Result>(method: string, params?: object): Promise<Result> {
  const current = connection.peek();
  if (!current) throw new WorlddError("Disconnected", "the daemon is not connected");
  return (await current.call(method, params)) as Result;
}

/** Calls a method on the open world, unless `params` names another. */
export const call = <Result>(method: string, params?: object): Promise<Result> =>
  callServer(method, { world: world.peek(), ...params });

export async function write<Result>(method: string, params?: object): Promise<Result> {
  const result = await call<Result>(method, params);
  writes.value++;
  return result;
}

export const countOf = async (query: string | object): Promise<number> =>
  (await call<{ count: number }>("query.count", { query })).count;
