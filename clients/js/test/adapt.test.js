import assert from "node:assert/strict";
import { test } from "node:test";
import { openClient, POSITION, startDaemon, startRelay, until } from "./harness.js";

for (const isOffline of [false, true]) {
  test(`a_stream_adapts_to_alters_made_${isOffline ? "offline" : "live"}`, async (t) => {
    const { address, control } = await startDaemon(t, { components: [POSITION, { name: "Tag" }] });
    const spawn = async (components) => (await control.call("entity.spawn", { components })).entity;
    const placed = await spawn({ Tag: {}, Position: { x: 1, y: 2 } });
    await spawn({ Tag: {} });
    await control.call("resource.set", { name: "Position", value: { x: 1, y: 2 } });
    await control.call("world.step");
    const relay = await startRelay(t, address);
    const client = await openClient(t, relay.address);
    const log = [];
    const hear = (kind) => (entity) => log.push([kind, entity]);
    const stream = client.subscribe("Tag, ?Position", {
      ...{ added: hear("added"), changed: hear("changed"), removed: hear("removed") },
      frame: ({ reset }) => reset && log.push("reset"),
      resources: ["Position"],
      adapt: true,
    });
    await stream.ready;
    const { mirror } = stream;

    for (const [alter, Position, differs = true] of [
      [{ add: { z: { type: "f32", default: 3 } } }, { x: 1, y: 2, z: 3 }],
      [{ rename: { x: "y", y: "x" } }, { y: 1, x: 2, z: 3 }],
      [{ change: { z: "u8" } }, { y: 1, x: 2, z: 3 }, false],
      [{ change: { z: "i64" } }, { y: 1, x: 2, z: "3" }],
      [{ remove: ["x"] }, { y: 1, z: "3" }],
    ]) {
      log.length = 0;
      if (isOffline) relay.cut();
      await until(() => (client.status === "reconnecting") === isOffline);
      await control.call("component.alter", { name: "Position", ...alter });
      await control.call("world.step");
      relay.restore();
      await until(() => log.includes("reset"));

      assert.deepEqual(log, differs ? [["changed", placed], "reset"] : ["reset"]);
      assert.deepEqual([mirror.get(placed).Position, stream.resources], [Position, { Position }]);
      for (const field of ["x", "y", "z"]) {
        const column = mirror.column("Position", field);
        assert.equal(column[mirror.indexOf(placed)], Number(Position[field]));
      }
    }
  });
}

test("a_stream_that_adapts_ends_when_its_query_is_no_longer_valid", async (t) => {
  const { control } = await startDaemon(t);
  let end;
  await control.subscribe("Position.x > 0", { adapt: true, ended: (error) => (end = error) }).ready;
  await control.call("component.alter", { name: "Position", remove: ["x"] });
  await control.call("world.step");
  await until(() => end);
  assert.equal(end.kind, "SchemaConflict");
});
