// Writes the client as CommonJS to commonjs/, for Jest and for `require` in older Nodes. npm runs
// this before it packs. It knows only the forms of import and export that the client uses, which
// lets a checkout be packed without installing a compiler.

import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

const read = (/** @type {string} */ path) => readFileSync(new URL(path, import.meta.url), "utf8");

/** @param {string} source */
function toCommonJs(source) {
  /** @type {string[]} */
  const exported = [];
  const body = source
    .replace(/^(import|export) \{(.*)\} from "(.*)";$/gm, (_, verb, names, path) => {
      if (verb === "export") exported.push(names.trim());
      return `const {${names}} = require("${path.replace(/\.js$/, ".cjs")}");`;
    })
    .replace(/^export ((?:const|class|(?:async )?function) (\w+))/gm, (_, declaration, name) => {
      exported.push(name);
      return declaration;
    })
    .replaceAll("await import(", "require(");
  return `"use strict"; ${body}\nmodule.exports = { ${exported.join(", ")} };\n`;
}

/** @param {string} source */
const toCommonTypes = (source) => source.replace(/(from "\..*)\.js"/g, '$1.cjs"');

const output = new URL("commonjs/", import.meta.url);

/** @param {string} path */
function convert(path) {
  const converted = (path.endsWith(".d.ts") ? toCommonTypes : toCommonJs)(read(path));
  writeFileSync(new URL(path.replace(/\.([jt]s)$/, ".c$1"), output), converted);
}

for (const folder of ["worldd/", "worldd/netcode/", "worldd/react/", "types/"]) {
  mkdirSync(new URL(folder, output), { recursive: true });
  const names = readdirSync(new URL(folder, import.meta.url));
  for (const name of names) if (/\.[jt]s$/.test(name)) convert(folder + name);
}
for (const name of ["worldd.js", "worldd.d.ts", "netcode.d.ts", "react.d.ts"]) convert(name);
