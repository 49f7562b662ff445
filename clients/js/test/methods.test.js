import assert from "node:assert/strict";
import { readFileSync, writeFileSync } from "node:fs";
import { test } from "node:test";
import { declareMethods } from "../methods.js";
import { startDaemon } from "./harness.js";

test("the_declared_methods_are_those_that_the_daemon_describes", async (t) => {
  const { control } = await startDaemon(t);
  const file = new URL("../types/methods.d.ts", import.meta.url);
  const declarations = declareMethods(await control.call("rpc.discover"));
  if (process.env.RECORD) writeFileSync(file, declarations);
  assert.ok(readFileSync(file, "utf8") === declarations, "they are stale; run `make js-methods`");
});
