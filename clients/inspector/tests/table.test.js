// The query and its table.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { cells, enter, label, MARKUP, scenario, sortedCells, text, WORLD } from "./scenario.js";
import { becomes, spawnGrid } from "./support.js";

scenario("a query is completed, checked in place, and shown live", async ({ daemon, open }) => {
  const page = await open();
  const query = label(page, "Query");
  await query.fill("Name, hea");
  await query.press("Tab");
  await query.pressSequentially(", !fr");
  await query.press("Enter");
  assert.equal(await query.inputValue(), "Name, Health, !Frozen");
  await becomes(sortedCells(page), [
    ["ship", "30"],
    ["turret", "10"],
  ]);

  await query.fill("Name, Helth");
  assert.match(await page.getByRole("alert").textContent(), /Helth.*Health/);
  assert.deepEqual(await page.locator(".fault").allTextContents(), ["Helth"]);

  await daemon.call("entity.set", { entity: "ship", components: { Health: 5 } });
  await daemon.call("entity.remove", { entity: "rock", components: ["Frozen"] });
  await becomes(sortedCells(page), [
    ["rock", "20"],
    ["ship", "5"],
    ["turret", "10"],
  ]);

  await query.fill("Name, ChildOf -> (Health)");
  await becomes(sortedCells(page), [
    ["barrel", "turretHealth 10"],
    ["turret", "shipHealth 5"],
  ]);
});

scenario("the table is downloaded as CSV, in its order", async ({ open }) => {
  const page = await open();
  await enter(page, "Query", "Name, Health");
  await becomes(async () => (await cells(page)()).length, 3);
  await page.getByRole("columnheader", { name: "Health" }).click();
  const [download] = await Promise.all([
    page.waitForEvent("download"),
    page.getByRole("button", { name: "Download CSV" }).click(),
  ]);
  assert.match(download.suggestedFilename(), /^main-\d+\.csv$/);
  assert.match(
    await readFile(await download.path(), "utf8"),
    /^\uFEFFentity,Name,Health\r\n\d+,turret,10\r\n\d+,rock,20\r\n\d+,ship,30\r\n$/,
  );
});

scenario("the table shows some fields, alternatives and specs", async ({ daemon, open }) => {
  await daemon.call("entity.set", {
    entity: "ship",
    components: { Kit: { level: 3, note: "hi" } },
  });
  const page = await open({ query: "Kit.note, Kit.level" });
  const query = label(page, "Query");
  await becomes(cells(page), [["hi", "3"]]);
  await page.getByRole("gridcell", { name: "hi" }).click();
  await enter(page, "Kit.level", "4");
  await becomes(cells(page), [["hi", "4"]]);
  await becomes(text(page, "How it was answered"), "no scan: components alone decide");

  await query.fill("Name sta");
  await query.press("Tab");
  await query.pressSequentially('"BAR" | Health > @ro');
  await page.getByRole("option", { name: '@"rock"' }).click();
  await query.pressSequentially(".hea");
  await query.press("Tab");
  assert.equal(await query.inputValue(), 'Name starts_with "BAR" | Health > @"rock".Health');
  assert.deepEqual(await page.locator(".query-copy :is(.keyword, .reference)").allTextContents(), [
    "starts_with",
    '@"rock"',
  ]);
  await becomes(cells(page), [
    ["ship", "30"],
    ["barrel", ""],
  ]);
  await becomes(text(page, "How it was answered"), /^scan: tested \d$/);

  await query.fill('{"select": {"at": {"read": "Position", "fields": ["x"]}}, "without": ["Kit"]');
  assert.match(await page.getByRole("alert").textContent(), /JSON/);
  await query.pressSequentially("}");
  await becomes(cells(page), [["20.000"], ["500.000"]]);
  await label(page, "Sort by Position.x").dblclick();
  await becomes(cells(page), [["500.000"], ["20.000"]]);
});

scenario(
  "the table reaches and sorts 400,000 rows, and draws a screenful",
  async ({ daemon, open }) => {
    await spawnGrid(daemon, 400_000);
    const page = await open({ view: "table", query: "Health" });
    await becomes(() => page.locator("footer output").textContent(), "400,000 rows");
    await page.getByRole("grid").evaluate((grid) => (grid.scrollTop = grid.scrollHeight));
    await becomes(async () => (await cells(page)()).at(-1), ["399999"]);
    assert((await cells(page)()).length < 50);

    await label(page, "Sort by Health").click();
    await label(page, "Sort by Health").click();
    await becomes(async () => (await cells(page)()).slice(0, 2), [["399999"], ["399998"]]);

    await page.getByRole("tab", { name: "Map" }).click();
    await becomes(text(page, "In view"), /^20,000 of 400,000: zoom in/);
    // The grid is 1,000 wide and 400 high, and the sample must cover all of that.
    const shape = (canvas) => {
      const { data, width } = canvas
        .getContext("2d")
        .getImageData(0, 0, canvas.width, canvas.height);
      const [columns, rows] = [new Set(), new Set()];
      for (let at = 0; at < data.length / 4; at++) {
        if (data[4 * at] !== 0x6f || data[4 * at + 2] !== 0xff) continue;
        columns.add(at % width);
        rows.add(Math.floor(at / width));
      }
      return (columns.size / rows.size).toFixed(1);
    };
    await becomes(() => page.locator(".map canvas").evaluate(shape), "2.5");
  },
  { world: { ...WORLD, entities: [] } },
);

scenario("the table widens for a long id", async ({ daemon, open }) => {
  let entity = 0;
  for (let round = 0; round < 400; round++) {
    await daemon.call("batch.despawn", { query: "*" });
    await daemon.call("world.step");
    ({ entity } = await daemon.call("entity.spawn"));
  }
  assert(entity > 1e9);
  const page = await open({ view: "table" });
  const cell = page.getByRole("rowheader", { name: String(entity) });
  assert(await cell.evaluate((it) => it.scrollWidth <= it.clientWidth));
});

scenario("names and strings stay text", async ({ daemon, open, id }) => {
  const Kit = { note: MARKUP, mode: MARKUP, extra: MARKUP, owner: "ship" };
  const entity = await id("ship");
  await daemon.call("entity.set", { entity, components: { Kit, Name: MARKUP } });
  const page = await open({ entity, query: `*, Name == ${JSON.stringify(MARKUP)}` });
  await becomes(async () => (await cells(page)())[0].filter((cell) => cell === MARKUP).length, 4);
  await becomes(() => page.locator(".tree .label").first().textContent(), MARKUP);
  assert.equal(await label(page, "Kit.note").inputValue(), MARKUP);
  assert.equal(await page.locator("#injected, b").count(), 0);
});

scenario("a link follows its target's name and life", async ({ daemon, open, id }) => {
  const rock = await id("rock");
  await daemon.call("entity.set", { entity: "ship", components: { Kit: { owner: rock } } });
  const page = await open({ view: "table", query: "Kit", entity: await id("ship") });
  const links = (kind) => () => page.locator(`.entity-link${kind}`).allTextContents();
  await becomes(links(""), ["rock", "rock"]);
  await daemon.call("entity.set", { entity: rock, components: { Name: "stone" } });
  await becomes(links(""), ["stone", "stone"]);
  await daemon.call("entity.despawn", { entity: rock });
  await becomes(links(".gone"), [String(rock), String(rock)]);

  await label(page, "Kit.level").focus();
  await daemon.call("entity.set", { entity: "ship", components: { Kit: { level: 9 } } });
  await page.getByText("Now 9").waitFor();

  await label(page, "Query").fill("Health < 15");
  await becomes(cells(page), [["turret", "10"]]);
});

scenario("a long value shows whole, or shows that there is more", async ({ daemon, open, id }) => {
  const entity = await id("ship");
  const Name = "The very long name of a ship that has sailed much too far from home";
  const Kit = { serial: "18446744073709551615", note: Name.repeat(20), owner: entity };
  await daemon.call("entity.set", { entity, components: { Name, Kit } });
  const page = await open({ view: "table", query: "Name, Kit", entity });
  const fit = (it) =>
    it.scrollWidth <= it.clientWidth && it.scrollHeight <= it.clientHeight
      ? "whole"
      : getComputedStyle(it).textOverflow;
  assert.equal(await label(page, "Name").evaluate(fit), "whole");
  assert.equal(await label(page, "Kit.serial").evaluate(fit), "whole");
  assert.equal(await page.getByRole("gridcell", { name: Kit.serial }).evaluate(fit), "whole");
  await page.getByText("1,340 characters").waitFor();
  const link = page.getByRole("gridcell").getByRole("button", { name: "The very" });
  assert.equal(await link.evaluate(fit), "ellipsis");
  assert.equal(await page.getByRole("gridcell").first().getAttribute("title"), Name);
});
