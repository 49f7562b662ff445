// `make demo-three`: serves the page, and starts a daemon that allows its origin, with a galaxy of
// 50,000 stars at ten ticks a second. `--stars 0` leaves the world empty, for entities of your own.

import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import { parseArgs } from "node:util";
import { connect } from "../../../clients/js/worldd.js";
import { runDaemon } from "../daemon.mjs";
import { runGalaxy } from "./galaxy.mjs";

const { values: options } = parseArgs({ options: { stars: { type: "string", default: "50000" } } });
if (!/^\d+$/.test(options.stars)) throw new Error("--stars must be a whole number");

// In a project of your own, a bundler does this.
const client = new URL("../../../clients/js/", import.meta.url);
const three = new URL("node_modules/three/", client);
const files = new Map([
  ["/", new URL("index.html", import.meta.url)],
  ["/main.js", new URL("main.js", import.meta.url)],
  ["/swarm.js", new URL("swarm.js", import.meta.url)],
  ["/three/three.module.js", new URL("build/three.module.js", three)],
  ["/three/three.core.js", new URL("build/three.core.js", three)],
  ["/three/OrbitControls.js", new URL("examples/jsm/controls/OrbitControls.js", three)],
  ["/worldd.js", new URL("worldd.js", client)],
]);
for (const name of readdirSync(new URL("worldd", client))) {
  files.set(`/worldd/${name}`, new URL(`worldd/${name}`, client));
}

const server = createServer((request, response) => {
  const file = files.get(request.url ?? "");
  if (!file) return void response.writeHead(404).end();
  const type = request.url === "/" ? "text/html" : "text/javascript";
  response.writeHead(200, { "Content-Type": type }).end(readFileSync(file));
});
await once(server.listen(0, "127.0.0.1"), "listening");
const { port } = /** @type {import("node:net").AddressInfo} */ (server.address());
const origin = `http://127.0.0.1:${port}`;

const address = await runDaemon(["--rate", "10", "--allow-origin", origin]);
await runGalaxy(await connect(address), Number(options.stars));
console.log(`Open ${origin}/#server=${address}\nCtrl-C stops it.`);
