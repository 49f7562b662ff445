// The daemon works with JSON-RPC tools that know nothing of it.

import assert from "node:assert/strict";
import { once } from "node:events";
import { createRequire } from "node:module";
import { test } from "node:test";
import Ajv from "ajv";
import { JSONRPCClient, JSONRPCServer, JSONRPCServerAndClient } from "json-rpc-2.0";
import { WebSocket } from "ws";
import { startDaemon } from "./harness.js";

const require = createRequire(import.meta.url);

test("a_stock_client_calls_over_http", async (t) => {
  const { address } = await startDaemon(t);
  const client = new JSONRPCClient(async (request) => {
    const headers = { "Content-Type": "application/json" };
    const body = JSON.stringify(request);
    const response = await fetch(`http://${address}/rpc`, { method: "POST", headers, body });
    client.receive(await response.json());
  });
  const { entity } = await client.request("entity.spawn", { components: { Position: { x: 1 } } });
  const replies = await client.requestAdvanced([
    { jsonrpc: "2.0", id: "a", method: "entity.get", params: { entity } },
    { jsonrpc: "2.0", id: "b", method: "entity.explode" },
  ]);
  assert.deepEqual(replies[0].result.components, { Position: { x: 1, y: 0 } });
  assert.equal(replies[1].error.code, -32601);
});

test("a_stock_client_subscribes_over_websocket", async (t) => {
  const { address } = await startDaemon(t);
  const socket = new WebSocket(`ws://${address}/ws`);
  t.after(() => socket.terminate());
  await once(socket, "open");
  const client = new JSONRPCClient((request) => socket.send(JSON.stringify(request)));
  const peer = new JSONRPCServerAndClient(new JSONRPCServer(), client);
  socket.on("message", (text) => peer.receiveAndSend(JSON.parse(text)));
  const frame = new Promise((resolve) => peer.addMethod("stream.frame", resolve));

  peer.notify("entity.spawn", { components: { Position: { x: 1, y: 2 } } });
  await assert.rejects(peer.request("entity.get", { entity: "nobody" }), { code: -32000 });
  await peer.request("stream.subscribe", { query: "Position" });
  assert.deepEqual(
    (await frame).added.map((row) => row.data),
    [{ Position: { x: 1, y: 2 } }],
  );
});

test("rpc_discover_is_a_valid_openrpc_document", async (t) => {
  const { openrpcDocument } = require("@open-rpc/meta-schema");
  const { jsonSchema } = require("@json-schema-tools/meta-schema");
  // Both name a meta-schema of their own, which is a subset of the draft that Ajv applies.
  const ajv = new Ajv({ strict: false, validateSchema: false, validateFormats: false });
  // One refers to the other without the final slash of its id, which Ajv does not forgive.
  const text = JSON.stringify(openrpcDocument).replace(
    /json-schema\.tools"/g,
    'json-schema.tools/"',
  );
  const validate = ajv.addSchema(jsonSchema).compile(JSON.parse(text));

  const { control } = await startDaemon(t);
  const document = await control.call("rpc.discover");
  assert.ok(validate(document), JSON.stringify(validate.errors, null, 1));
  assert.ok(document.methods.some(({ name }) => name === "stream.subscribe"));

  document.methods[0].params = [{ name: "broken", schema: { type: "no such type" } }];
  assert.ok(!validate(document));
});
