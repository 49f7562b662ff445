// The inspector in Chromium, as the real daemon serves it.

import assert from "node:assert/strict";
import { after, before, test } from "node:test";
import { launchChromium, startDaemon } from "../../js/test/harness.js";
import { becomes, openPage, spawnGrid } from "./support.js";

const MARKUP = '<img src="x" id="injected"><b>bold</b>';

const WORLD = {
  components: [
    { name: "Position", fields: { x: "f32", y: "f32" } },
    { name: "Health", type: "i32" },
    { name: "Frozen" },
    { name: "Likes", relation: { many: true } },
    {
      name: "Kit",
      fields: {
        on: "bool",
        level: "u8",
        serial: "u64",
        note: "string",
        mode: { type: "enum", values: ["idle", "run", MARKUP] },
        owner: "entity",
        extra: "json",
        aim: "f32[3]",
      },
    },
  ],
  entities: [
    { components: { Name: "ship", Position: { x: 0, y: 0 }, Health: 30, Kit: {} } },
    { components: { Name: "turret", Position: { x: 20, y: 10 }, Health: 10, ChildOf: "ship" } },
    { components: { Name: "barrel", ChildOf: "turret" } },
    { components: { Name: "rock", Position: { x: 500, y: 0 }, Health: 20, Frozen: true } },
  ],
};

let browser;
before(async () => (browser = await launchChromium()));
after(() => browser.close());

/** A test with a daemon of its own that holds WORLD. */
function scenario(name, body, options) {
  test(name, async (t) => {
    const { address, control: daemon, stop } = await startDaemon(t, { components: [], ...options });
    await daemon.call("world.load", { data: WORLD });
    const pages = [];
    await body({
      ...{ t, address, daemon, stop },
      id: async (entity) => (await daemon.call("entity.resolve", { entity })).entity,
      get: async (entity) => (await daemon.call("entity.get", { entity })).components,
      async open(view, options) {
        pages.push(await openPage(t, browser, address, view, options));
        return pages.at(-1);
      },
    });
    // Not in a hook: one that fails skips those that stop the daemons.
    for (const page of pages) assert.deepEqual(page.faults, []);
  });
}

const label = (page, name) => page.getByLabel(name, { exact: true });
const text = (page, name) => () => label(page, name).textContent();
const hash = (page, key) => () => new URLSearchParams(new URL(page.url()).hash.slice(1)).get(key);
const cells = (page) => () =>
  page.$$eval(".table-row", (rows) =>
    rows.map((row) => [...row.children].slice(1).map((cell) => cell.textContent)),
  );
const sortedCells = (page) => async () => (await cells(page)()).sort();

async function enter(page, name, value) {
  await label(page, name).fill(value);
  await label(page, name).press("Enter");
}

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

scenario(
  "the table reaches and sorts 400,000 rows, and draws a screenful",
  async ({ daemon, open }) => {
    await daemon.call("batch.despawn", { query: "*" });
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
    await becomes(text(page, "In view"), /^20,000 of [\d,]+: zoom in/);
  },
);

for (const rate of [0, 20]) {
  scenario(
    `at rate ${rate} the map streams what is in view, and a click selects`,
    async ({ daemon, open, id }) => {
      await daemon.call("world.configure", { rate });
      const page = await open({ view: "map", at: "0,0,100" });
      const canvas = page.locator(".map canvas");
      /** The pixel that shows a place, by the camera in the address. */
      async function pixel(x, y) {
        const [middleX, middleY, height] = hash(page, "at")().split(",").map(Number);
        const box = await canvas.boundingBox();
        const scale = box.height / height;
        return {
          x: box.width / 2 + (x - middleX) * scale,
          y: box.height / 2 - (y - middleY) * scale,
        };
      }
      const colorAt = (x, y) => async () =>
        canvas.evaluate(
          (it, at) => [...it.getContext("2d").getImageData(at.x, at.y, 1, 1).data],
          await pixel(x, y),
        );
      const BLUE = [0x6f, 0x8c, 0xff, 255];
      const MUTED = [0xdd, 0xe0, 0xea, 255];

      await becomes(colorAt(20, 10), BLUE);
      await becomes(text(page, "In view"), "2 in view");
      const { streams } = await daemon.call("world.info");
      assert.equal(streams.length, 1);
      assert.match(streams[0].query, /within/);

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
    await becomes(() => page.locator(".map-legend").textContent(), "ship2 in view");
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

scenario("each type has an editor that writes only its own field", async ({ open, id, get }) => {
  const page = await open({ entity: await id("ship") });
  await label(page, "Kit.on").click();
  await label(page, "Kit.mode").selectOption("run");
  await enter(page, "Kit.level", "200");
  await enter(page, "Kit.serial", "18446744073709551615");
  await enter(page, "Kit.note", "héllo");
  await enter(page, "Kit.owner", "rock");
  await enter(page, "Kit.extra", '{"a": [1]}');
  await label(page, "Kit.aim[1]").fill("2.5");
  await page.locator(".table-row").last().click();
  await becomes(async () => (await get("ship")).Kit, {
    on: true,
    level: 200,
    serial: "18446744073709551615",
    note: "héllo",
    mode: "run",
    owner: await id("rock"),
    extra: { a: [1] },
    aim: [0, 2.5, 0],
  });
});

scenario(
  "a refused value shows its error, and Escape brings the real one back",
  async ({ open, id, get }) => {
    const page = await open({ entity: await id("ship") });
    await enter(page, "Kit.level", "300");
    assert.match(await label(page, "Kit").getByRole("alert").textContent(), /255|u8/);
    assert.equal((await get("ship")).Kit.level, 0);
    await page.keyboard.press("Escape");
    await becomes(() => label(page, "Kit.level").inputValue(), "0");
    await becomes(() => page.getByRole("alert").count(), 0);
  },
);

scenario(
  "entities, components, links and resources come and go",
  async ({ daemon, open, id, get }) => {
    const page = await open();
    await label(page, "Spawn an entity").click();
    await enter(page, "Name", "probe");
    for (const name of ["Health", "Frozen", "Position", "Likes"]) {
      await label(page, "Add a component").selectOption(name);
    }
    await enter(page, "Link Likes", "ship");
    await becomes(() => label(page, "Link Likes").inputValue(), "");
    await enter(page, "Link Likes", "rock");
    await label(page, `Unlink ${await id("ship")}`).click();
    await label(page, "Remove Position").click();
    await becomes(() => get("probe"), {
      Name: "probe",
      Health: 0,
      Frozen: true,
      Likes: [await id("rock")],
    });
    await page.getByRole("button", { name: "Despawn" }).click();
    await page.getByRole("button", { name: "Yes, despawn" }).click();
    await becomes(() => daemon.call("query.count", { query: "*" }), { count: 4 });

    await page.getByRole("tab", { name: "Resources" }).click();
    await label(page, "Add a resource").selectOption("Position");
    await enter(page, "Position.y", "3");
    await becomes(() => daemon.call("resource.list"), { resources: { Position: { x: 0, y: 3 } } });
  },
);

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

scenario("pausing keeps the time step, and resuming the rate", async ({ daemon, open }) => {
  await daemon.call("world.configure", { rate: 8 });
  const page = await open({ view: "stats" });
  await label(page, "Pause").click();
  await becomes(text(page, "Connection"), "Paused");
  const { tick, dt } = await daemon.call("world.info");
  assert.equal(dt, 1 / 8);
  await label(page, "Step").click();
  await becomes(text(page, "Tick"), String(tick + 1));
  await label(page, "Resume").click();
  await becomes(async () => (await daemon.call("world.info")).rate, 8);
  await becomes(() => label(page, "Entities").locator("strong").textContent(), "4");
  await becomes(() => label(page, "Tick time").locator("strong").textContent(), /\d [µm]s/);
});

scenario("a subscriber that does not acknowledge shows its lag", async ({ daemon, open }) => {
  const page = await open({ view: "stats" });
  await page.evaluate(() => {
    const request = {
      jsonrpc: "2.0",
      id: 1,
      method: "stream.subscribe",
      params: { query: "Health", window: 1 },
    };
    window.idle = new WebSocket(`ws://${location.host}/ws`);
    window.idle.onopen = () => window.idle.send(JSON.stringify(request));
  });
  const stream = async () =>
    (await label(page, "Streams").locator("td").allTextContents()).slice(2, 4);
  await becomes(stream, ["Health", "0 ticks"]);
  await daemon.call("entity.set", { entity: "ship", components: { Health: 1 } });
  await daemon.call("world.step", { count: 7 });
  await becomes(stream, ["Health", "7 ticks"]);
});

scenario("systems show their time, and an error shows in every view", async ({ daemon, open }) => {
  const walk = `local movers = query "mut Position"
    function tick(dt) for _, position in movers:each() do position.x = position.x + dt end end`;
  await daemon.call("system.load", { name: "walk", source: walk });
  await daemon.call("system.load", {
    name: "trip",
    source: `function tick()\nerror '${MARKUP}' end`,
  });
  const page = await open();
  await daemon.call("world.step");
  await page.getByRole("button", { name: "1 system has an error" }).click();
  const row = (name) => () =>
    label(page, "Systems").getByRole("row").filter({ hasText: name }).allInnerTexts().then(String);
  await becomes(row("walk"), /^walk\s+running\s+wire\s+[\d.]+ [µm]s\s+[\d.]+ [µm]s$/);
  await becomes(row("trip"), /^trip\s+stopped\s+wire[^]*trip:2: <img/);
  assert.equal(await page.locator("#injected").count(), 0);

  await daemon.call("system.remove", { name: "trip" });
  await becomes(row("trip"), "");
});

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

    await label(page, "World").selectOption("other");
    await page.getByText("No entity matches.").waitFor();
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

scenario(
  "a lost daemon is shown, and a new one is picked up",
  async ({ t, address, stop, open }) => {
    const page = await open({ query: "Name, +Frozen", at: "0,0,100" });
    await becomes(text(page, "In view"), "2 in view");
    await stop();
    await becomes(text(page, "Connection"), "Disconnected");
    assert.deepEqual(await cells(page)(), [["rock"]]);

    const { control: next } = await startDaemon(t, { listen: address, components: [] });
    const entities = [{ components: { Name: "ice", Frozen: true, Position: {} } }];
    await next.call("world.load", { data: { ...WORLD, entities } });
    await becomes(cells(page), [["ice"]]);
    await becomes(text(page, "In view"), "1 in view");
    await becomes(async () => (await next.call("world.info")).streams.length, 2);
    assert.equal(await text(page, "Connection")(), "Paused");
  },
);

scenario("a phone's screen holds every view", async ({ open, id }) => {
  const options = { viewport: { width: 360, height: 700 }, colorScheme: "dark" };
  const page = await open({ entity: await id("ship") }, options);
  for (const name of ["Split", "Map", "Table", "Stats", "World"]) {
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

const tokens = [
  { token: "the-admin-token", role: "admin" },
  { token: "the-reader-token", role: "read", components: ["Position"] },
];

scenario(
  "it asks for a token, and offers only what the token allows",
  async ({ open, id }) => {
    const page = await open({ entity: await id("rock") });
    await enter(page, "Token", "wrong");
    assert.match(await page.getByRole("alert").textContent(), /token/);
    await enter(page, "Token", "the-reader-token");
    await becomes(() => label(page, "Position.x").inputValue(), "500");
    await becomes(text(page, "In view"), "3 in view");
    assert(await label(page, "Position.x").isDisabled());
    assert(await label(page, "Step").isDisabled());
    assert.equal(await label(page, "Health").count(), 0);
    await page.getByRole("tab", { name: "Stats" }).click();
    await label(page, "Streams").waitFor();
    assert.equal(await label(page, "Systems").count(), 0);

    await label(page, "Sign out (read)").click();
    await enter(page, "Token", "the-admin-token");
    await label(page, "Sign out (admin)").waitFor();
    await label(page, "Systems").waitFor();
    await page.reload();
    await label(page, "Step").click();
    await becomes(text(page, "Tick"), "1");
    assert.doesNotMatch(page.url(), /token/);
  },
  { tokens },
);
