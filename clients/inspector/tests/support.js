import assert from "node:assert/strict";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";
import { until } from "../../js/test/harness.js";

const DAEMON_AWAY = /^WebSocket connection|net::ERR_CONNECTION_/;
/** Reading a page takes some milliseconds of CPU, which the page needs to get on. */
const READ_PAUSE_MS = 25;

/** Imports a module of the page that needs no page. */
export async function load(path) {
  const entryPoints = [fileURLToPath(new URL(`../src/${path}`, import.meta.url))];
  const { outputFiles } = await build({ entryPoints, bundle: true, format: "esm", write: false });
  return import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);
}

/** Opens the inspector at a view. `page.faults` gathers errors, and requests outside `url`. */
export async function openPage(t, browser, url, view = {}, options = {}) {
  const page = await browser.newPage({ viewport: { width: 1200, height: 800 }, ...options });
  const faults = (page.faults = []);
  page.on("pageerror", (error) => faults.push(error.stack));
  page.on("console", (message) => {
    if (message.type() === "error" && !DAEMON_AWAY.test(message.text()))
      faults.push(message.text());
  });
  page.on("request", (request) => {
    if (!request.url().startsWith(url)) faults.push(request.url());
  });
  t.after(() => page.close());
  await page.goto(`${url}#${new URLSearchParams(view)}`);
  return page;
}

/** Waits until `read` gives `expected`, a value or a pattern. */
export async function becomes(read, expected) {
  const compare = expected instanceof RegExp ? assert.match : assert.deepEqual;
  let mismatch;
  async function holds() {
    try {
      compare(await read(), expected);
      return true;
    } catch (error) {
      mismatch = error;
      await sleep(READ_PAUSE_MS);
      return false;
    }
  }
  await until(holds).catch(() => Promise.reject(mismatch));
}

/** Spawns `count` entities, a thousand to a row, whose Health counts up from 0. */
export async function spawnGrid(daemon, count) {
  for (let start = 0; start < count; start += 100_000) {
    const all = Array.from({ length: Math.min(100_000, count - start) }, (_, at) => start + at);
    const Position = { x: all.map((at) => at % 1000), y: all.map((at) => Math.floor(at / 1000)) };
    await daemon.call("batch.spawn", { count: all.length, columns: { Position, Health: all } });
  }
}
