import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { ROOT, startDaemon, temporaryFolder, worldctl } from "./harness.js";

const CLIENT = join(ROOT, "clients/js");
/** A library's declarations must be able to name the types that are inferred for these. */
const EXPORTS = `const wrap = <A extends unknown[], R>(f: (...all: A) => R) => f;
  export const wrapped = wrap(connect);
  export const single = async () => (await connect()).call("query.single");`;

test("installed_elsewhere_it_has_types_and_runs_imported_required_or_bundled", async (t) => {
  const { address } = await startDaemon(t);
  const cwd = temporaryFolder(t);
  const run = (command, ...args) => promisify(execFile)(command, args, { cwd, timeout: 120000 });

  // Its one dependency is packed too, so that no registry is needed.
  await run("npm", "pack", CLIENT);
  await run("npm", "pack", "--ignore-scripts", join(CLIENT, "node_modules/ws"));
  const packs = readdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
  await run("npm", "install", "--offline", "--no-audit", ...packs);
  // A project whose React is too old for the hook can still have the client.
  const oldReact = temporaryFolder(t);
  writeFileSync(join(oldReact, "package.json"), '{"name": "react", "version": "17.0.2"}');
  await run("npm", "install", "--offline", "--no-audit", "--dry-run", oldReact);

  writeFileSync(
    join(cwd, "main.ts"),
    `import { connect, WorlddError } from "worldd";
     import { Netcode } from "worldd/netcode";
     const world = await connect("${address}", { token: async () => "any", retryTimeoutMs: 9000 });
     const { entity } = await world.call("entity.spawn", { components: { Position: { x: 3 } } });
     await world.procedure<number>("buy", {}, { once: true }).catch((error: WorlddError) => {
       console.log(error.kind, error.detail, error.reason);
     });
     await world.subscribe<{ Position: { x: number } }>("Position", {
       // @ts-expect-error The slot has no such field.
       changed: (_, data) => data.Position.missing,
       added: (id, data) => console.log(id === entity, data.Position.x),
     }).ready;
     const view = new Netcode(world).interpolate<{ Position: { x: number } }>("Position");
     await view.ready;
     console.log("shown at", view.get(entity)?.Position.x);
     const distance = { component: "Position", center: [0, 0] };
     const nearest = world.subscribe(
       { select: { at: { read: "Position", fields: ["x"] } },
         filter: { any: [["Position.x", "not in", [1]], { is: entity }] } },
       { order: [[{ distance }, "asc"]], limit: 1 });
     const totals = world.subscribe<{ n: number }>("Position", {
       aggregate: { values: { n: ["count"] } },
     });
     await totals.ready;
     const { matched } = await world.call("query.explain", { query: "Position" });
     console.log(nearest.mirror.order.length, totals.groups.get([])?.n === matched);
     await world.call("entity.get", { entity: "nobody" }).catch((error: unknown) => {
       if (error instanceof WorlddError) console.log(error.kind);
     });
     world.close();
     ${EXPORTS}`,
  );
  const tsc = [join(CLIENT, "node_modules/.bin/tsc"), "--strict", "--skipDefaultLibCheck"];
  await run(...tsc, "--declaration", "--module", "nodenext", "main.ts");
  assert.match(readFileSync(join(cwd, "main.d.ts"), "utf8"), /import\("worldd"\)\.Row\b/);
  assert.equal(
    (await run(process.execPath, "main.js")).stdout,
    "UnknownProcedure undefined undefined\ntrue 3\nshown at 3\n1 true\nMissingEntity\n",
  );

  writeFileSync(join(cwd, "es2015.ts"), 'export { connect } from "worldd";');
  await run(...tsc, "--noEmit", "--module", "nodenext", "--target", "es2015", "es2015.ts");

  // What an old compiler is sent to serves the same program, with none of the other declarations.
  const installed = (name) => readFileSync(join(cwd, "node_modules/worldd", name), "utf8");
  const [untyped] = JSON.parse(installed("package.json")).typesVersions["<4.2"]["worldd.d.ts"];
  writeFileSync(join(cwd, "alone.d.ts"), installed(untyped));
  writeFileSync(
    join(cwd, "plain.ts"),
    readFileSync(join(cwd, "main.ts"), "utf8").replace('"worldd"', '"./alone.js"'),
  );
  await run(...tsc, "--noEmit", "--module", "nodenext", "plain.ts");

  // As in Jest's jsdom: no ES modules, and few of Node's globals.
  writeFileSync(
    join(cwd, "bare.cjs"),
    `delete global.TextEncoder; delete global.TextDecoder; delete global.structuredClone;
     delete global.crypto;`,
  );
  writeFileSync(
    join(cwd, "old.cts"),
    `import { connect } from "worldd";
     import { Netcode } from "worldd/netcode";
     connect("${address}").then(async (world) => {
       await world.call("entity.spawn", { components: { Name: "é雪" }, once: true });
       const { mirror, ready } = world.subscribe({ select: ["Name"] });
       await ready;
       console.log([...mirror.values()][0].Name);
       const view = new Netcode(world).interpolate("Position");
       await view.ready;
       console.log(view.size);
       await world.call("world.configure", { retain: 60 });
       await world.call("world.step", { count: 2 });
       // A Date is rounded down, and must not fall before the first tick.
       for (const stepped = Date.now(); Date.now() === stepped; );
       const replay = world.subscribe("Name", { at: new Date(), speed: 0 });
       await replay.seek({ at: 1 });
       const { changes, gaps } = await world.history<{ Name: string }>("é雪", ["Name"]);
       console.log(replay.tick, replay.past === changes[0].time, changes[0].components.Name, gaps);
       world.close();
     });`,
  );
  writeFileSync(join(cwd, "world.cts"), await worldctl(address, "types", "typescript"));
  writeFileSync(
    join(cwd, "typed.cts"),
    `import { connect } from "worldd";
     import { useQuery } from "worldd/react";
     import type { World } from "./world.cjs";
     // @ts-expect-error The world has no such component.
     const misspelt = async () => useQuery(await connect<World>(), "Positon");
     export const useAll = async () => useQuery(await connect<World>(), "*");
     console.log(typeof useQuery);`,
  );
  await run(...tsc, "--declaration", "--module", "node16", "old.cts", "typed.cts");
  const flags = process.features.require_module ? ["--no-experimental-require-module"] : [];
  const old = await run(process.execPath, ...flags, "--require", "./bare.cjs", "old.cjs");
  assert.equal(old.stdout, "é雪\n1\n1 true é雪 []\n");
  // All so far has run without React, which is not installed with the client.
  symlinkSync(join(CLIENT, "node_modules/react"), join(cwd, "node_modules/react"));
  assert.equal((await run(process.execPath, ...flags, "typed.cjs")).stdout, "function\n");

  const esbuild = join(ROOT, "clients/inspector/node_modules/.bin/esbuild");
  const bundle = [esbuild, "main.js", "--bundle", "--format=esm"];
  await run(...bundle, "--platform=node", "--outfile=bundle.js");
  assert.match((await run(process.execPath, "bundle.js")).stdout, /^true 3$/m);
  // Rollup, which Vite builds with, removes the calls that it takes to do nothing.
  const source = readFileSync(join(cwd, "main.js"), "utf8");
  const near = source
    .replace('"worldd"', '"./node_modules/worldd/worldd.js"')
    .replace('"worldd/netcode"', '"./node_modules/worldd/worldd/netcode.js"');
  writeFileSync(join(cwd, "near.js"), near);
  await run(join(CLIENT, "node_modules/.bin/rollup"), "near.js", "-e", "ws", "-o", "rolled.js");
  assert.match((await run(process.execPath, "rolled.js")).stdout, /^true 3\nshown at 3$/m);
  // It cannot make one file of a page's code that imports anything lazily.
  assert.doesNotMatch((await run(...bundle, "--external:ws")).stdout, /import\(/);
});
