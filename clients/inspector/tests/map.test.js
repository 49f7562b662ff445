// The map.

import assert from "node:assert/strict";
import net from "node:net";
import { enter, hash, label, mapOf, scenario, text } from "./scenario.js";
import { becomes, spawnGrid } from "./support.js";

for (const rate of [0, 20]) {
  scenario(
    `at rate ${rate} the map follows what is in view, and a click selects`,
    async ({ daemon, open, id }) => {
      await daemon.call("world.configure", { rate });
      const page = await open({ view: "map", at: "0,0,100" });
      const { canvas, pixel, colorAt } = mapOf(page);
      const BLUE = [0x6f, 0x8c, 0xff, 255];
      const MUTED = [0xdd, 0xe0, 0xea, 255];

      await becomes(colorAt(20, 10), BLUE);
      await becomes(text(page, "In view"), "2 in view");
      if (rate > 0) {
        const queries = async () => (await daemon.call("world.info")).streams.map((it) => it.query);
        await becomes(async () => (await queries()).map((it) => it.includes("within")), [true]);
      }
      await daemon.call("entity.set", { entity: "turret", components: { Position: { x: -20 } } });
      await becomes(colorAt(-20, 10), BLUE);
      await daemon.call("entity.set", { entity: "turret", components: { Position: { x: 20 } } });
      await becomes(colorAt(20, 10), BLUE);

      await canvas.click({ position: await pixel(20, 10) });
      await becomes(hash(page, "entity"), String(await id("turret")));
      await enter(page, "Position.y", "-15");
      await becomes(colorAt(20, -15), BLUE);

      await label(page, "Query").fill("Health > 15");
      await becomes(colorAt(20, -15), MUTED);
      await becomes(colorAt(0, 0), BLUE);

      await canvas.hover();
      await page.mouse.wheel(0, 1000);
      await becomes(hash(page, "at"), /,73\d\.\d+$/);
      await page.mouse.down();
      await page.mouse.move(300, 450, { steps: 3 });
      await page.mouse.up();
      await becomes(colorAt(500, 0), BLUE);
      await becomes(text(page, "In view"), "3 in view");
    },
  );
}

scenario(
  "the map takes other axes, colours by a relation, and follows an entity",
  async ({ daemon, open, id }) => {
    await daemon.call("component.define", { name: "Spot", type: "f32[3]" });
    await daemon.call("entity.set", { entity: "ship", components: { Spot: [0, 900, 0] } });
    await daemon.call("entity.set", { entity: "turret", components: { Spot: [1, 900, 2] } });
    const page = await open({
      view: "map",
      map: "Spot x z",
      at: "0,0,10",
      color: "ChildOf",
      entity: await id("turret"),
    });
    await becomes(() => page.locator(".map-legend").textContent(), "2 in viewship");
    await label(page, "Follow the selected entity").click();
    await daemon.call("entity.set", { entity: "turret", components: { Spot: [70, 900, -80] } });
    await becomes(hash(page, "at"), "70,-80,10");
    await becomes(text(page, "In view"), "1 in view");

    await daemon.call("component.drop", { name: "Spot" });
    await becomes(() => label(page, "Coordinates").inputValue(), "Position x y");
    await label(page, "Fit all").click();
    await becomes(text(page, "In view"), "3 in view");
  },
);

scenario("the legend tells what is in view", async ({ daemon, open }) => {
  await daemon.call("batch.despawn", { query: "*" });
  const x = [...Array(17).keys(), 500, 501];
  const note = [..."aabbccddeeffgghhi", "east", "far east"];
  const Health = x.map((_, index) => 2015 + index);
  await daemon.call("batch.spawn", {
    count: 19,
    columns: { Position: { x }, Kit: { note }, Health },
  });
  const page = await open({ view: "map", at: "0,0,100", color: "Kit.note" });
  const legend = async () => (await page.locator(".map-legend > span").allTextContents()).sort();
  await becomes(legend, ["1 other", ..."abcdefgh"]);
  await page.evaluate(() => (location.hash = "view=map&at=500,0,100&color=Kit.note"));
  await becomes(legend, ["east", "far east"]);
  await label(page, "Colour").selectOption("Health");
  await becomes(legend, ["20322033"]);
});

scenario("Fit all finds one stray among thousands", async ({ daemon, open }) => {
  await daemon.call("batch.despawn", { query: "*" });
  await spawnGrid(daemon, 4000);
  await daemon.call("entity.spawn", { components: { Position: { x: 500, y: 9000 } } });
  await daemon.call("entity.spawn", { components: { Position: { x: "NaN", y: "Infinity" } } });
  await spawnGrid(daemon, 30_000);
  const page = await open({ view: "map" });
  await becomes(hash(page, "at"), /^\d+,4500,/);
  await becomes(text(page, "In view"), "34,001 in view");
});

scenario("the map stays current while ticks are held up", async ({ t, address, daemon, open }) => {
  await daemon.call("world.configure", { rate: 20 });
  const page = await open({ view: "map", at: "0,0,100", color: "Health" });
  const legend = () => page.locator(".map-legend > span").allTextContents();
  await becomes(legend, ["1030"]);

  const recorder = net.connect(address.split(":")[1], "127.0.0.1").on("error", () => {});
  t.after(() => recorder.destroy());
  const params = { query: "Health", window: 1, lossless: true };
  recorder.write(
    `${JSON.stringify({ jsonrpc: "2.0", id: 1, method: "stream.subscribe", params })}\n`,
  );
  const isHolding = async () =>
    (await daemon.call("world.info")).streams.some(({ query }) => query === "Health");
  await becomes(isHolding, true);
  await daemon.call("entity.set", { entity: "ship", components: { Health: 99 } });
  await becomes(legend, ["1099"]);
  assert(await isHolding());
});
