// State libraries put a Proxy in the place of whatever they are given.

import assert from "node:assert/strict";
import { test } from "node:test";
import { reactive, readonly } from "@vue/reactivity";
import { openClient, startDaemon } from "./harness.js";

/** Heeds none of the marks by which an object asks a library to leave it alone. */
function proxyDeeply(value) {
  const isWrapped = typeof value === "object" && value !== null;
  if (!isWrapped || value instanceof Promise || ArrayBuffer.isView(value)) return value;
  return new Proxy(value, { get: (...access) => proxyDeeply(Reflect.get(...access)) });
}

for (const [name, wrap] of [
  ["vue_s_reactive_state", reactive],
  ["vue_s_readonly_state", readonly],
  ["any_proxy", proxyDeeply],
]) {
  test(`a_client_a_query_a_stream_and_a_mirror_work_in_${name}`, async (t) => {
    const { address } = await startDaemon(t);
    const within = { component: "Position", center: [0, 0], radius: 5 };
    const { client, query, options, far, components } = wrap({
      client: await openClient(t, address),
      query: { select: ["Position"], within },
      options: { events: ["hit"] },
      far: { ...within, center: [90, 0] },
      components: { Position: { x: 1, y: 2 } },
    });
    const { entity } = await client.call("entity.spawn", { components });
    const stream = wrap(client.subscribe(query, options));
    await stream.ready;

    const { mirror } = stream;
    const data = { Position: { x: 1, y: 2 } };
    assert.deepEqual([mirror.size, [...mirror.entities]], [1, [entity]]);
    assert.deepEqual([[...mirror], [...mirror.values()]], [[[entity, data]], [data]]);
    assert.deepEqual([mirror.get(entity), mirror.column("Position", "y")[0]], [data, 2]);

    const ranked = wrap(
      client.subscribe(query, wrap({ order: [["Position.x", "asc"]], limit: 1 })),
    );
    const grouped = wrap(client.subscribe(query, wrap({ aggregate: { by: ["Position.x"] } })));
    await grouped.ready;
    const { groups } = grouped;
    assert.deepEqual([...ranked.mirror.order], [entity]);
    assert.deepEqual([groups.size, groups.has(wrap([1])), [...groups]], [1, true, [[[1], {}]]]);

    await stream.move(far);
    await client.call("world.step");
    assert.equal(mirror.has(entity), false);
    stream.unsubscribe();
    client.close();
    assert.equal(client.status, "closed");
  });
}
