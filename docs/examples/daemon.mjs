// Runs a daemon for as long as an example does.

import { spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";

const BINARY = process.env.WORLDD ?? fileURLToPath(new URL("../../build/worldd", import.meta.url));

/**
 * Resolves to the daemon's HOST:PORT. Ctrl-C stops the daemon, and this program ends when it does.
 * @param {string[]} flags
 * @returns {Promise<string>}
 */
export function runDaemon(flags) {
  const env = { WORLDD_LOG_LEVEL: "warn", ...process.env };
  const daemon = spawn(BINARY, flags, { env, stdio: ["ignore", "pipe", "inherit"] });
  daemon.on("error", (error) => {
    console.error(`error: cannot run ${BINARY} (${error.message}); \`make\` builds it`);
    process.exit(1);
  });
  daemon.on("exit", (status) => process.exit(status ?? 1));
  for (const event of ["SIGINT", "SIGTERM", "SIGHUP", "exit"])
    process.on(event, () => daemon.kill());
  return new Promise((resolve) => {
    createInterface(daemon.stdout).once("line", (line) =>
      resolve(line.replace("listening on ", "")),
    );
  });
}
