// `make demo-flights`: reads the two files, starts a daemon that flies them, and serves the page.

import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";
import { context } from "esbuild";
import { connect } from "../../../clients/js/worldd.js";
import { runDaemon } from "../daemon.mjs";
import { readNetwork } from "./openflights.mjs";
import { populate } from "./populate.mjs";

const USAGE = "usage: main.mjs [--aircraft N] [AIRPORTS ROUTES]";
const USUAL_AIRCRAFT = 1500;
const MAX_AIRCRAFT = 5000;
const SECONDS_PER_TICK = 20;

/** @param {string} path */
const beside = (path) => fileURLToPath(new URL(path, import.meta.url));

/** Reads the command line and the files that it names, or exits with the reason. */
function readInput() {
  try {
    const { values, positionals: files } = parseArgs({
      options: { aircraft: { type: "string" } },
      allowPositionals: true,
    });
    const isInvented = files.length === 0;
    if (isInvented) files.push(beside("data/airports.dat"), beside("data/routes.dat"));
    if (files.length !== 2) throw new Error(`give two files: airports, then routes\n${USAGE}`);
    const network = readNetwork(files[0], files[1]);
    const aircraft = Number(values.aircraft ?? Math.min(network.routes.length, USUAL_AIRCRAFT));
    if (!(Number.isInteger(aircraft) && aircraft >= 1 && aircraft <= MAX_AIRCRAFT)) {
      throw new Error(`--aircraft must be a whole number from 1 to ${MAX_AIRCRAFT}`);
    }
    return { network, aircraft, isInvented };
  } catch (error) {
    console.error(`error: ${/** @type {Error} */ (error).message}`);
    process.exit(2);
  }
}

const { network, aircraft, isInvented } = readInput();
for (const warning of network.warnings) console.error(`warning: ${warning}`);

// The page is bundled anew for each reload, so an edit shows at once.
const site = await context({
  entryPoints: [beside("page/main.mjs")],
  outdir: beside("page"),
  bundle: true,
  format: "esm",
  write: false,
});
const { port } = await site.serve({ servedir: beside("page"), host: "127.0.0.1", port: 0 });
const origin = `http://127.0.0.1:${port}`;

process.env.WORLDD_RATE ||= "10";
const address = await runDaemon(["--script", beside("fly.lua"), "--allow-origin", origin]);
const world = await connect(address);
await world.call("world.configure", { dt: SECONDS_PER_TICK });
await populate(world, network, aircraft);
await world.call("world.step");

const { airports, routes } = network;
const whose = isInvented ? ", all invented" : "";
console.log(`
${airports.length} airports, ${routes.length} routes and ${aircraft} aircraft${whose}.
Watch    ${origin}/#server=${address}${isInvented ? "&invented" : ""}
Inspect  http://${address}/
Ctrl-C stops it.`);
