// Writes untyped.d.ts: worldd.d.ts without the types of a `World`, which compilers before
// TypeScript 4.2 cannot read. npm runs this before it packs, and `typesVersions` sends them there.

import { readFileSync, writeFileSync } from "node:fs";

const untyped = readFileSync(new URL("worldd.d.ts", import.meta.url), "utf8")
  .replace(/^(import|export) type .* from "\.\/types\/.*\n/gm, "")
  .replace(/connect<.*>(\([^)]*\)): .*;/, "connect$1: Promise<Client>;");
writeFileSync(new URL("untyped.d.ts", import.meta.url), untyped.trimStart());
