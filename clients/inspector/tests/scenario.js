// Tests of the inspector in Chromium, as the real daemon serves it.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launchChromium, startDaemon } from "../../js/test/harness.js";
import { startProxy } from "./proxy.js";
import { openPage } from "./support.js";

export const MARKUP = '<img src="x" id="injected"><b>bold</b>';

export const WORLD = {
  components: [
    { name: "Position", fields: { x: "f32", y: "f32" } },
    { name: "Health", type: "i32" },
    { name: "Frozen" },
    { name: "Likes", relation: { many: true } },
    {
      name: "Kit",
      fields: {
        on: "bool",
        level: "u8",
        serial: "u64",
        note: "string",
        mode: { type: "enum", values: ["idle", "run", MARKUP] },
        owner: "entity",
        extra: "json",
        aim: "f32[3]",
      },
    },
  ],
  entities: [
    { components: { Name: "ship", Position: { x: 0, y: 0 }, Health: 30, Kit: {} } },
    { components: { Name: "turret", Position: { x: 20, y: 10 }, Health: 10, ChildOf: "ship" } },
    { components: { Name: "barrel", ChildOf: "turret" } },
    { components: { Name: "rock", Position: { x: 500, y: 0 }, Health: 20, Frozen: true } },
  ],
};

let browser;
before(async () => (browser = await launchChromium()));
after(() => browser.close());

async function startWorld(t, options) {
  const started = await startDaemon(t, { components: [], ...options });
  await started.control.call("world.load", { data: options?.world ?? WORLD });
  return started;
}

/** A test with a daemon of its own, by default with WORLD. `daemon` is a client beside the page. */
export function scenario(name, body, options) {
  test(name, async (t) => {
    const { address, control: daemon, stop } = await (options?.start ?? startWorld)(t, options);
    const pages = [];
    async function openAt(url, view, options) {
      pages.push(await openPage(t, browser, url, view, options));
      return pages.at(-1);
    }
    await body({
      ...{ t, address, daemon, stop, openAt },
      id: async (entity) => (await daemon.call("entity.resolve", { entity })).entity,
      get: async (entity) => (await daemon.call("entity.get", { entity })).components,
      open: (view, options) => openAt(`http://${address}/`, view, options),
      async openProxied(view) {
        const proxy = await startProxy(t, address);
        return { proxy, page: await openAt(proxy.url, view) };
      },
    });
    // Not in a hook: one that fails skips those that stop the daemons.
    for (const page of pages) assert.deepEqual(page.faults, []);
  });
}

export const label = (page, name) => page.getByLabel(name, { exact: true });
export const text = (page, name) => () => label(page, name).textContent();
export const hash = (page, key) => () =>
  new URLSearchParams(new URL(page.url()).hash.slice(1)).get(key);
export const cells = (page) => () =>
  page.$$eval(".table-row", (rows) =>
    rows.map((row) => [...row.children].slice(1).map((cell) => cell.textContent)),
  );
export const sortedCells = (page) => async () => (await cells(page)()).sort();

export async function enter(page, name, value) {
  await label(page, name).fill(value);
  await label(page, name).press("Enter");
}

export const value = (page, name) => () => label(page, name).inputValue();
export const button = (page, name) => page.getByRole("button", { name, exact: true });

/** Reads the map by the camera in the address. On a globe, that must be on the equator. */
export function mapOf(page) {
  const canvas = page.locator(".map canvas");
  async function pixel(x, y) {
    const [middleX, middleY, height] = hash(page, "at")().split(",").map(Number);
    const box = await canvas.boundingBox();
    const scale = box.height / height;
    return { x: box.width / 2 + (x - middleX) * scale, y: box.height / 2 - (y - middleY) * scale };
  }
  const colorAt = (x, y) => async () =>
    canvas.evaluate(
      (it, at) => [...it.getContext("2d").getImageData(at.x, at.y, 1, 1).data],
      await pixel(x, y),
    );
  return { canvas, pixel, colorAt };
}
