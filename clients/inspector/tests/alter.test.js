// Views that are open while a component is altered.

import assert from "node:assert/strict";
import { cells, hash, label, mapOf, scenario, sortedCells, text, value } from "./scenario.js";
import { becomes } from "./support.js";

const streams = (daemon) => async () => (await daemon.call("world.info")).streams.length;

scenario("the map, table and panel go on across alters", async ({ daemon, open, id }) => {
  await daemon.call("world.configure", { rate: 30 });
  const view = { query: "Position", at: "0,0,100", color: "Health", entity: await id("rock") };
  const page = await open(view);
  const { colorAt } = mapOf(page);
  await becomes(streams(daemon), 1);
  await becomes(text(page, "In view"), "2 in view");
  const blank = await colorAt(-23, 17)();

  const change = { x: "i64", y: "i16" };
  await daemon.call("component.alter", { name: "Position", change, add: { fast: "bool" } });
  await daemon.call("component.alter", { name: "Health", change: { value: "f64" } });
  await daemon.call("entity.set", {
    entity: "turret",
    components: { Position: { x: -23, y: 17 } },
  });
  await becomes(sortedCells(page), [
    ["-23", "17", "false"],
    ["0", "0", "false"],
    ["500", "0", "false"],
  ]);
  await becomes(async () => assert.notDeepEqual(await colorAt(-23, 17)(), blank), undefined);
  await label(page, "Position.fast").waitFor();
  await page.getByRole("region", { name: "Health" }).getByText("f64").waitFor();

  await daemon.call("component.alter", { name: "Position", rename: { x: "col", y: "row" } });
  await becomes(value(page, "Coordinates"), "Position col row");
  await becomes(value(page, "Position.col"), "500");
  await becomes(text(page, "In view"), "2 in view");
  await becomes(streams(daemon), 1);
  assert.equal(hash(page, "at")(), "0,0,100");
});

scenario("groups are streamed again right after an alter", async ({ daemon, open }) => {
  await daemon.call("world.configure", { rate: 30 });
  const page = await open({ view: "stats", query: "Kit", by: "Kit.mode", values: "max Kit.level" });
  const sent = [];
  page.on("websocket", (socket) =>
    socket.on("framesent", ({ payload }) => sent.push(...payload.matchAll(/query\.aggregate/g))),
  );
  await page.reload();
  await becomes(text(page, "Connection"), "Live");
  await becomes(async () => Number(await text(page, "Tick")()) > 0, true);
  await page.getByRole("tab", { name: "Groups" }).click();
  await becomes(cells(page), [["0", ""]]);

  const mode = { type: "enum", values: ["fly", "idle"] };
  await daemon.call("component.alter", { name: "Kit", change: { level: "f32", mode } });
  await daemon.call("entity.set", {
    entity: "ship",
    components: { Kit: { level: 1.5, mode: "fly" } },
  });
  await becomes(cells(page), [["1.500", ""]]);
  await label(page, "Groups").getByText("fly").waitFor();
  assert.equal(sent.length, 0, "it fell back on reading");

  await daemon.call("component.alter", { name: "Kit", remove: ["level"] });
  assert.match(await page.locator(".problem").textContent(), /level/);
  await daemon.call("component.alter", { name: "Kit", add: { level: "u8" } });
  await becomes(cells(page), [["0", ""]]);
});
