// Runs the twin as `make demo-flights` does, a tick at a time, and works out its answers naively.

import { writeFileSync } from "node:fs";
import { join } from "node:path";
import * as harness from "../../../../clients/js/test/harness.js";

export const { launchChromium, ROOT, until } = harness;
export const FLIGHTS = join(ROOT, "docs/examples/flights");

/** Writes the two files, and gives their paths. */
export function saveFiles(t, airports, routes) {
  const folder = harness.temporaryFolder(t);
  return Object.entries({ airports, routes }).map(([name, content]) => {
    writeFileSync(join(folder, `${name}.dat`), content);
    return join(folder, `${name}.dat`);
  });
}

export async function startTwin(t, args = []) {
  const main = [join(FLIGHTS, "main.mjs"), ...args];
  const env = { WORLDD_LISTEN: "127.0.0.1:0", WORLDD_RATE: "0" };
  const banner = /^Watch +(\S+#server=([^&]+).*)/;
  const { match, stop } = await harness.startProgram(t, process.execPath, main, banner, env);
  const [, url, address] = match;
  const world = await harness.openClient(t, address);
  /** The matches, each as its slots and its `entity`. */
  const all = async (query) =>
    (await world.call("query.run", { query })).rows.map(({ entity, data }) => ({
      entity,
      ...data,
    }));
  async function step(dt) {
    await world.call("world.configure", { dt });
    await world.call("world.step");
  }
  return { url, address, world, stop, all, step };
}

/** By the haversine formula, unlike the script. */
export function km(a, b) {
  const rad = Math.PI / 180;
  const haversine = (degrees) => Math.sin((degrees * rad) / 2) ** 2;
  const across = Math.cos(a.lat * rad) * Math.cos(b.lat * rad) * haversine(a.lon - b.lon);
  return 2 * 6371.0088 * Math.asin(Math.sqrt(Math.min(haversine(a.lat - b.lat) + across, 1)));
}

export const nearestFive = (airports, place) =>
  [...airports].sort((a, b) => km(a.Place, place) - km(b.Place, place)).slice(0, 5);
