// Reads the manual's pages, for the tests that run their examples.

import { readFileSync } from "node:fs";
import { join } from "node:path";
import { ROOT, startDaemon, until } from "./harness.js";

export const read = (path) => readFileSync(join(ROOT, path), "utf8");

export function blocksOf(page, language) {
  const blocks = read(page).matchAll(new RegExp(`^\`{3}${language}\n(.*?)^\`{3}$`, "gms"));
  return Array.from(blocks, ([, code]) => code);
}

/** The daemon with the flags that the page gives it, once it has some ticks behind it. */
export async function startPlayground(t, page, edit = (command) => command) {
  const [, command] = /^build\/worldd (.*)/m.exec(read(page));
  const flags = edit(command).split(" ");
  const daemon = await startDaemon(t, {
    components: [],
    flags: flags.map((flag) => (flag.startsWith("docs/") ? join(ROOT, flag) : flag)),
    ticks: true,
  });
  await until(async () => (await daemon.control.call("world.info")).tick > 3);
  return daemon;
}
