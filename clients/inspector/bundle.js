// Usage: node bundle.js FOLDER. Writes inspector.js and inspector.css there.

import { build } from "esbuild";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";

const here = fileURLToPath(new URL(".", import.meta.url));
const read = (path) => readFileSync(resolve(here, path), "utf8");

// The libraries' published files lack the notices that their licences ask a copy to carry.
const notices = Object.entries(JSON.parse(read("package-lock.json")).packages)
  .filter(([path, { dev }]) => path !== "" && !dev)
  .map(([path, { version }]) => {
    const name = path.replace("node_modules/", "");
    return `/*! ${name} ${version}\n\n${read(`${path}/LICENSE`).trim()}\n*/`;
  });

await build({
  absWorkingDir: here,
  entryPoints: [
    { in: "src/main.tsx", out: "inspector" },
    { in: "src/styles/index.css", out: "inspector" },
  ],
  outdir: resolve(process.argv[2]),
  bundle: true,
  minify: true,
  format: "esm",
  target: "es2022",
  external: ["ws"], // The client loads it in Node alone.
  banner: {
    js: notices.join("\n"),
    css: notices.filter((notice) => notice.startsWith("/*! uplot ")).join("\n"),
  },
  logLevel: "warning",
});
