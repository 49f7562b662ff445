import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { chromium } from "playwright-core";

const WORLDD =
  process.env.WORLDD ?? fileURLToPath(new URL("../../../build/worldd", import.meta.url));
const PATIENCE_MS = 30_000;

export async function startDaemon({ address = "127.0.0.1:0", flags = [], token } = {}) {
  const env = Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !name.startsWith("WORLDD_")),
  );
  const child = spawn(WORLDD, ["--listen", address, "--rate", "0", ...flags], {
    env,
    stdio: ["ignore", "pipe", "ignore"],
  });
  const exited = once(child, "exit");
  const [line] = await Promise.race([
    once(createInterface(child.stdout), "line"),
    exited.then(([code]) => assert.fail(`${WORLDD} exited with ${code}`)),
  ]);
  const bound = line.replace("listening on ", "");
  return {
    address: bound,
    pid: child.pid,
    async call(method, params) {
      const response = await fetch(`http://${bound}/rpc`, {
        method: "POST",
        headers: {
          "Content-Type": "application/json",
          ...(token && { Authorization: `Bearer ${token}` }),
        },
        body: JSON.stringify({ jsonrpc: "2.0", id: 1, method, params }),
      });
      const { result, error } = await response.json();
      if (error) throw new Error(`${method}: ${error.message}`);
      return result;
    },
    async stop() {
      child.kill();
      await exited;
    },
  };
}

export function launchBrowser() {
  const onPath = process.env.PATH.split(delimiter).flatMap((folder) =>
    ["chromium", "chromium-browser", "google-chrome"].map((name) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? onPath.find(existsSync);
  assert(executablePath, "no chromium on PATH; install it, or set CHROMIUM");
  return chromium.launch({ executablePath });
}

/** Opens the inspector at a view. `page.faults` collects errors, and requests to other hosts. */
export async function openPage(browser, daemon, view = {}, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1400, height: 860 }, ...options });
  page.setDefaultTimeout(PATIENCE_MS);
  page.faults = [];
  page.on("pageerror", (error) => page.faults.push(error.stack));
  page.on("console", (message) => {
    const failed = message.type() === "error" && !message.text().startsWith("WebSocket connection");
    if (failed) page.faults.push(message.text());
  });
  page.on("request", (request) => {
    if (new URL(request.url()).host !== daemon.address) page.faults.push(request.url());
  });
  await page.goto(`http://${daemon.address}/#${new URLSearchParams(view)}`);
  return page;
}

/** Waits until `read` gives `expected`. */
export async function becomes(read, expected) {
  const deadline = Date.now() + PATIENCE_MS;
  for (;;) {
    try {
      const actual = await read();
      return expected instanceof RegExp
        ? assert.match(actual, expected)
        : assert.deepEqual(actual, expected);
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await sleep(25);
    }
  }
}

/** Spawns `count` entities, a thousand to a row, whose Health counts up from 0. */
export async function spawnGrid(daemon, count) {
  for (let start = 0; start < count; start += 100_000) {
    const x = Array.from({ length: Math.min(100_000, count - start) }, (_, at) => start + at);
    const Position = { x: x.map((at) => at % 1000), y: x.map((at) => Math.floor(at / 1000)) };
    await daemon.call("batch.spawn", { count: x.length, columns: { Position, Health: x } });
  }
}
