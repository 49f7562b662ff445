// The tree, the address and the screen's size.

import assert from "node:assert/strict";
import { read, startPlayground } from "../../js/test/manual.js";
import { button, cells, enter, hash, label, scenario, value } from "./scenario.js";
import { becomes } from "./support.js";

scenario(
  "the tree opens to the selected entity and follows the world",
  async ({ daemon, open }) => {
    const page = await open();
    const lines = () => page.locator(".tree .label").allTextContents();
    await becomes(lines, ["ship", "rock"]);
    await enter(page, "Go to entity", "barrel");
    await becomes(lines, ["ship", "turret", "barrel", "rock"]);
    await daemon.call("entity.despawn", { entity: "turret" });
    await becomes(lines, ["rock", "ship"]);
    await page.getByText("This entity is gone.").waitFor();
  },
);

scenario(
  "the address keeps the view, and Back returns to it",
  async ({ address, daemon, open }) => {
    await daemon.call("world.create", { world: "other" });
    const page = await open();
    await page.getByRole("tab", { name: "Table" }).click();
    await label(page, "Query").fill("Name, Health");
    await becomes(hash(page, "query"), "Name, Health");
    await label(page, "Sort by Health").click();
    const sorted = [
      ["turret", "10"],
      ["rock", "20"],
      ["ship", "30"],
    ];
    await becomes(cells(page), sorted);
    await page.locator(".table-row").first().click();
    await page.keyboard.press("ArrowDown");
    await becomes(() => label(page, "Name").first().inputValue(), "rock");

    await label(page, "World").click();
    await button(page, "other").click();
    await page.getByText("This world has no entities yet").waitFor();
    await page.goBack();
    await page.reload();
    await becomes(cells(page), sorted);
    assert.equal(await label(page, "Name").first().inputValue(), "rock");

    await page.goto(`http://${address}/#world=later`);
    await page.getByText("There is no world “later”").waitFor();
    await daemon.call("world.create", { world: "later" });
    await page.getByText("This world is empty.").waitFor();
  },
);

scenario("a phone's screen holds every view", async ({ open, id }) => {
  const options = { viewport: { width: 360, height: 700 }, colorScheme: "dark" };
  const page = await open({ entity: await id("ship") }, options);
  for (const name of ["Split", "Map", "Table", "Groups", "Stats", "World"]) {
    await page.getByRole("tab", { name }).click();
    assert.equal(await page.locator(".app").evaluate((app) => app.scrollWidth), 360, name);
  }
  await page.locator(".tree").getByText("rock").click();
  await label(page, "Frozen").waitFor();
  const theme = () => page.evaluate(() => getComputedStyle(document.documentElement).colorScheme);
  assert.equal(await theme(), "dark");
  await label(page, "Switch between light and dark").click();
  assert.equal(await theme(), "light");
});

scenario(
  "Back undoes a sort, a link or a query, and arrow keys add no step",
  async ({ open, id }) => {
    const page = await open({ view: "table", query: "Health", entity: await id("ship") });
    const first = page.url();
    const steps = () => page.evaluate(() => history.length);
    const atFirst = await steps();
    await label(page, "Sort by Health").click();
    await button(page, "1 entity links here").click();
    await becomes(value(page, "Query"), /ChildOf/);
    for (const query of ["Name", "Name, Position"]) {
      await label(page, "Query").fill(query);
      await becomes(hash(page, "query"), query);
    }
    await becomes(
      async () => (await cells(page)()).map(([name]) => name),
      ["turret", "rock", "ship"],
    );
    for (const key of ["ArrowUp", "ArrowUp", "ArrowDown"]) await page.getByRole("grid").press(key);
    await becomes(value(page, "Name"), "rock");
    assert.equal(await steps(), atFirst + 3);

    for (const query of [/ChildOf/, "Health", "Health"]) {
      await page.goBack();
      await becomes(value(page, "Query"), query);
    }
    assert.equal(page.url(), first);
    await becomes(value(page, "Name"), "ship");
  },
);

const MANUAL = "docs/inspector.md";

scenario(
  "the manual's first steps go as it says",
  async ({ address, openAt }) => {
    const link = new URL(/^http:\S+$/m.exec(read(MANUAL))[0]);
    const page = await openAt(`http://${address}/`, link.hash.slice(1));
    const rows = async () => (await cells(page)()).join(" ");
    await becomes(rows, "cat,100 bob,90 ann,80");
    await page.locator(".tree").getByText("ann", { exact: true }).click();
    await page.getByRole("textbox", { name: "Health" }).fill("120");
    await page.keyboard.press("Enter");
    await becomes(rows, "ann,120 cat,100 bob,90");
    await label(page, "Moment").fill("2");
    await becomes(rows, "cat,100 bob,90 ann,80");
    await button(page, "Live").click();
    await becomes(rows, "ann,120 cat,100 bob,90");
  },
  { start: (t) => startPlayground(t, MANUAL) },
);
