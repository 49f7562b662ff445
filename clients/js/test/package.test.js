import assert from "node:assert/strict";
import { execFile } from "node:child_process";
import { readdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";
import { ROOT, startDaemon, temporaryFolder } from "./harness.js";

const CLIENT = join(ROOT, "clients/js");

test("packed_and_installed_elsewhere_it_runs_and_has_types", async (t) => {
  const { address } = await startDaemon(t);
  const cwd = temporaryFolder(t);
  const run = (command, ...args) => promisify(execFile)(command, args, { cwd });

  // Its one dependency is packed too, so that no registry is needed.
  await run("npm", "pack", "--ignore-scripts", CLIENT, join(CLIENT, "node_modules/ws"));
  const packs = readdirSync(cwd);
  writeFileSync(join(cwd, "package.json"), '{"type": "module"}');
  await run("npm", "install", "--offline", "--no-audit", ...packs);

  writeFileSync(
    join(cwd, "main.ts"),
    `import { connect, WorlddError } from "worldd";
     const world = await connect("${address}");
     const { entity } = await world.call("entity.spawn", { components: { Position: { x: 3 } } });
     await world.subscribe<{ Position: { x: number } }>("Position", {
       // @ts-expect-error The slot has no such field.
       changed: (_, data) => data.Position.missing,
       added: (id, data) => console.log(id === entity, data.Position.x),
     }).ready;
     await world.call("entity.get", { entity: "nobody" }).catch((error: unknown) => {
       if (error instanceof WorlddError) console.log(error.kind);
     });
     world.close();`,
  );
  const tsc = join(CLIENT, "node_modules/.bin/tsc");
  await run(tsc, "--strict", "--skipDefaultLibCheck", "--module", "nodenext", "main.ts");
  assert.equal((await run(process.execPath, "main.js")).stdout, "true 3\nMissingEntity\n");
});
