// Aggregates, as a table and bars.

import assert from "node:assert/strict";
import { hash, label, MARKUP, scenario } from "./scenario.js";
import { becomes, spawnGrid } from "./support.js";

const rows = (page) => () =>
  page.$$eval(".table-row", (all) =>
    all.map((row) => [...row.querySelectorAll(".cell")].map((cell) => cell.textContent)),
  );

/** Where each bar starts and ends, in percent of its axis. */
const bars = (page) => () =>
  page.$$eval(".bar", (all) =>
    all.map(({ style }) => {
      const left = parseFloat(style.left);
      return [left, left + parseFloat(style.width)].map(Math.round);
    }),
  );

scenario("groups are picked, charted, kept in the address and live", async ({ daemon, open }) => {
  const set = (entity, components) => daemon.call("entity.set", { entity, components });
  const note = MARKUP.repeat(100);
  await set("ship", { Kit: { note } });
  await set("rock", { Kit: { note: "" }, Health: -20 });
  const page = await open({ view: "groups", query: "Health" });
  await becomes(rows(page), [["3"]]);

  await label(page, "Group by 1").selectOption("Kit.note");
  await label(page, "Values 1").selectOption("sum Health");
  const shown = `${note.slice(0, 200)}…`;
  await becomes(rows(page), [
    [shown, "30"],
    ["none", "10"],
    ["empty", "-20"],
  ]);
  assert.deepEqual(await page.locator(".axis span").allTextContents(), ["-20", "0", "20", "40"]);
  assert.deepEqual(await bars(page)(), [
    [33, 83],
    [33, 50],
    [0, 33],
  ]);
  assert.equal(await page.locator("#injected, b").count(), 0);

  await set("turret", { Health: 35 });
  await becomes(async () => (await rows(page)())[0], ["none", "35"]);

  await label(page, "Values 2").selectOption("max Kit.level");
  await label(page, "Sort by Kit.note").click();
  assert.deepEqual(
    ["by", "values", "order"].map((key) => hash(page, key)()),
    ["Kit.note", "sum Health,max Kit.level", "Kit.note"],
  );
  await daemon.call("world.configure", { rate: 20 });
  await page.reload();
  await becomes(async () => (await daemon.call("world.info")).streams.length, 1);
  await daemon.call("entity.despawn", { entity: "rock" });
  await becomes(rows(page), [
    [shown, "30", "0"],
    ["none", "35", "none"],
  ]);

  await daemon.call("component.drop", { name: "Kit" });
  await page.locator(".problem", { hasText: "Kit" }).waitFor();
  await label(page, "Remove max Kit.level").click();
  await label(page, "Group by 1").selectOption("ChildOf");
  await becomes(rows(page), [
    ["ship", "35"],
    ["none", "30"],
  ]);
});

scenario("thousands of groups scroll, and a screenful is drawn", async ({ daemon, open }) => {
  await spawnGrid(daemon, 5000);
  const page = await open({ view: "groups", by: "Health" });
  await becomes(() => page.locator("footer output").textContent(), "5,001 groups");
  assert.deepEqual((await rows(page)()).slice(0, 4), [
    ["10", "2"],
    ["20", "2"],
    ["30", "2"],
    ["0", "1"],
  ]);
  await page.getByRole("grid").evaluate((grid) => (grid.scrollTop = grid.scrollHeight));
  await becomes(
    async () => (await rows(page)()).slice(-2),
    [
      ["4999", "1"],
      ["none", "1"],
    ],
  );
  assert((await rows(page)()).length < 50);
});
