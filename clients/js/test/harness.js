// Real daemons, a relay that can be cut, muted or slowed, and Chromium. Each is cleaned up when its
// test ends.

import { execFile, spawn } from "node:child_process";
import { webcrypto } from "node:crypto";
import { once } from "node:events";
import { existsSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import net from "node:net";
import { tmpdir } from "node:os";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { promisify } from "node:util";
import { WebSocket, WebSocketServer } from "ws";
import { connect } from "../worldd.js";

export const ROOT = fileURLToPath(new URL("../../../", import.meta.url));
export const POSITION = { name: "Position", fields: { x: "f32", y: "f32" } };
const PATIENCE_MS = 30000;

globalThis.crypto ??= webcrypto; // For `guestSecret` on Node 18, which Debian 12 has.

for (const name of Object.keys(process.env)) {
  if (name.startsWith("WORLDD_")) delete process.env[name];
}

export async function until(condition, what = String(condition)) {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await condition())) {
    if (Date.now() > deadline) throw new Error(`timed out waiting for ${what}`);
    await sleep(5);
  }
}

export function temporaryFolder(t) {
  const folder = mkdtempSync(join(tmpdir(), "worldd-js-"));
  t.after(() => rmSync(folder, { recursive: true, force: true }));
  return folder;
}

/** Runs a program until the test ends. Resolves once it prints a line that matches `ready`. */
export async function startProgram(t, command, args, ready, env = {}) {
  const child = spawn(command, args, { env: { ...process.env, ...env } });
  let log = "";
  child.stderr.on("data", (text) => (log += text));
  const exit = once(child, "close");
  const stop = async (signal = "SIGTERM") => {
    child.kill("SIGCONT");
    child.kill(signal);
    return (await exit)[0];
  };
  t.after(() => stop());
  const match = await new Promise((resolve, reject) => {
    createInterface(child.stdout).on(
      "line",
      (line) => ready.test(line) && resolve(ready.exec(line)),
    );
    exit.then(() => reject(new Error(`${command} ended early: ${log}`)), reject);
  });
  return { child, match, stop };
}

export async function openClient(t, address, options) {
  const client = await connect(address, options);
  t.after(() => client.close());
  return client;
}

/** A daemon, at rate 0 unless it `ticks`. The client `control` has defined the components. */
export async function startDaemon(t, options = {}) {
  const { components = [POSITION], tokens, flags = [], listen = "127.0.0.1:0", ticks } = options;
  const args = ["--listen", listen, ...(ticks ? [] : ["--rate", "0"]), ...flags];
  if (tokens) {
    const file = join(temporaryFolder(t), "tokens.json");
    writeFileSync(file, JSON.stringify({ tokens }));
    args.push("--tokens", file);
  }
  const binary = process.env.WORLDD ?? join(ROOT, "build/worldd");
  const { child, match, stop } = await startProgram(t, binary, args, /^listening on (.*)/);
  const control = await openClient(t, match[1], { token: tokens?.[0].token });
  for (const definition of components) await control.call("component.define", definition);
  return { address: match[1], control, child, stop };
}

/** What `worldctl` prints. */
export async function worldctl(address, ...args) {
  const binary = process.env.WORLDCTL ?? join(ROOT, "build/worldctl");
  return (await promisify(execFile)(binary, ["--server", address, ...args])).stdout;
}

/** Gives a function that writes to a socket as a link of that delay and speed would. */
function slowWriter(socket, { delayMs = 0, bytesPerSecond }) {
  const write = (bytes) => socket.writable && socket.write(bytes);
  if (!bytesPerSecond) return delayMs ? (bytes) => setTimeout(write, delayMs, bytes) : write;
  const packetMs = 20;
  const packetBytes = (bytesPerSecond * packetMs) / 1000;
  let queue = Promise.resolve();
  return (bytes) => {
    for (let at = 0; at < bytes.length; at += packetBytes) {
      queue = queue.then(
        () => (write(bytes.subarray(at, at + packetBytes)), sleep(packetMs, null, { ref: false })),
      );
    }
  };
}

/** A TCP relay to `relay.target`. `speed` has `delayMs` or `bytesPerSecond`, for each way. */
export async function startRelay(t, target, speed = {}) {
  const sockets = new Set();
  const daemons = new Set();
  const muted = new Set();
  let budget = Infinity;
  let losesReply = false;
  const relay = {
    target,
    isCut: false,
    attempts: 0,
    cut() {
      relay.isCut = true;
      // Ending, unlike destroying, still delivers what was passed on.
      for (const socket of sockets) socket.end();
    },
    /** The open connections swallow everything from now on, even their end. New ones work. */
    mute: () => sockets.forEach((socket) => muted.add(socket)),
    /** The same, for only what the daemon sends. */
    muteDaemon: () => daemons.forEach((socket) => muted.add(socket)),
    /** Closes the connection in place of passing on the next reply. New connections work. */
    loseReply: () => (losesReply = true),
    cutAfter: (bytes) => (budget = bytes),
    restore() {
      relay.isCut = false;
      budget = Infinity;
    },
  };
  const server = net.createServer({ noDelay: true }, (client) => {
    relay.attempts++;
    if (relay.isCut) return client.destroy();
    const [host, port] = relay.target.split(":");
    const daemon = net.connect({ host, port, noDelay: true });
    daemons.add(daemon);
    for (const [socket, other] of [
      [client, daemon],
      [daemon, client],
    ]) {
      sockets.add(socket);
      socket.on("error", () => {});
      socket.on("close", () => sockets.delete(socket) && !muted.has(socket) && other.end());
    }
    const [toDaemon, toClient] = [slowWriter(daemon, speed), slowWriter(client, speed)];
    client.on("data", (bytes) => muted.has(client) || toDaemon(bytes));
    daemon.on("data", (bytes) => {
      if (!client.writable || muted.has(daemon)) return;
      if (losesReply && /"(result|error)":/.test(bytes)) {
        losesReply = false;
        return client.end();
      }
      toClient(bytes.subarray(0, budget));
      budget -= bytes.length;
      if (budget <= 0) relay.cut();
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  t.after(() => {
    server.close();
    for (const socket of sockets) socket.destroy();
  });
  relay.address = `127.0.0.1:${server.address().port}`;
  return relay;
}

/**
 * A WebSocket proxy that logs the requests. One for which `refuse` gives an error's kind gets that
 * error in place of the daemon's answer. `rewrite` changes the text of the daemon's messages.
 */
export async function startProxy(t, target, { refuse = () => false, rewrite = (text) => text }) {
  const requests = [];
  const server = new WebSocketServer({ host: "127.0.0.1", port: 0 });
  server.on("connection", (client) => {
    const daemon = new WebSocket(`ws://${target}/ws`).on("error", () => {});
    const opened = new Promise((resolve) => daemon.once("open", resolve));
    client.on("message", async (bytes) => {
      await opened;
      const request = JSON.parse(bytes);
      requests.push(request);
      const kind = refuse(request);
      if (!kind) return daemon.send(String(bytes));
      const error = { code: -32000, message: "the proxy refuses", data: { kind } };
      client.send(JSON.stringify({ jsonrpc: "2.0", id: request.id, error }));
    });
    daemon.on("message", (bytes) => client.send(rewrite(String(bytes))));
    daemon.on("close", () => client.close());
    client.on("close", () => daemon.terminate());
  });
  await once(server, "listening");
  t.after(() => server.close());
  return { address: `127.0.0.1:${server.address().port}`, requests };
}

/** The headless shell opens a page for about half of the CPU that the whole browser takes. */
export async function launchChromium() {
  const { chromium } = await import("playwright-core");
  const folders = process.env.PATH.split(delimiter);
  const executablePath =
    process.env.CHROMIUM ??
    ["chromium-headless-shell", "chromium"]
      .flatMap((name) => folders.map((folder) => join(folder, name)))
      .find(existsSync);
  if (!executablePath) throw new Error("no chromium on PATH; install it, or set CHROMIUM");
  return chromium.launch({
    executablePath,
    // Only WebGL is worth an emulated GPU. All else is drawn faster without one.
    args: ["--disable-quic", "--disable-gpu", "--enable-unsafe-swiftshader"],
  });
}
