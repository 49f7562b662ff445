// Writing entities and resources.

import assert from "node:assert/strict";
import { button, enter, label, scenario, value, WORLD } from "./scenario.js";
import { becomes } from "./support.js";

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
  await page.keyboard.press("Tab");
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
    await button(page, "Despawn").click();
    await page.getByRole("button", { name: "Yes, despawn" }).click();
    await becomes(() => daemon.call("query.count", { query: "*" }), { count: 4 });

    await page.getByRole("tab", { name: "Resources" }).click();
    await label(page, "Add a resource").selectOption("Position");
    await enter(page, "Position.y", "3");
    await becomes(() => daemon.call("resource.list"), { resources: { Position: { x: 0, y: 3 } } });
  },
);

/** Writes go in order, so once this one has arrived no earlier one is still to come. */
async function afterLastWrite(page, get) {
  await enter(page, "Name", "last");
  await becomes(async () => (await get("last")).Name, "last");
  return get("last");
}

scenario("what is typed but not confirmed is never written", async ({ daemon, open, id, get }) => {
  const page = await open({ entity: await id("ship") });
  await label(page, "Health").getByRole("textbox").fill("4");
  await daemon.call("entity.remove", { entity: "ship", components: ["Health"] });
  await label(page, "Remove Health").waitFor({ state: "detached" });

  await label(page, "Position.x").fill("5");
  await label(page, "Remove Position").click();
  await label(page, "Remove Position").waitFor({ state: "detached" });

  await label(page, "Kit.mode").press("ArrowDown");
  assert.equal(await value(page, "Kit.mode")(), "run");
  await label(page, "Add a component").press("ArrowDown");
  await label(page, "Add a component").press("ArrowDown");
  await label(page, "Kit.level").fill("6");
  await page.getByRole("tab", { name: "Table" }).click();
  await page.keyboard.type("p.");
  await daemon.call("entity.set", { entity: "ship", components: { Kit: { level: 2 } } });
  await page.getByText("Enter writes it. Now 2").waitFor();

  const { Kit, ...others } = await afterLastWrite(page, get);
  assert.deepEqual([Kit.level, Kit.mode, others], [2, "idle", { Name: "last" }]);
  const { tick, rate } = await daemon.call("world.info");
  assert.deepEqual([tick, rate], [0, 0]);

  await label(page, "Write Kit.level").click();
  for (const key of ["ArrowDown", "ArrowDown", "Enter"]) {
    await label(page, "Add a component").press(key);
  }
  await becomes(async () => (await get("last")).Position, { x: 0, y: 0 });
  assert.equal((await get("last")).Kit.level, 6);
});

scenario(
  "a write that crosses another client's on the link is refused",
  async ({ daemon, openProxied, id, get }) => {
    await daemon.call("resource.set", { name: "Kit", value: {} });
    const { page, proxy } = await openProxied({ entity: await id("turret") });
    await page.getByRole("tab", { name: "Resources" }).click();
    async function cross(mine, theirs, message) {
      const release = proxy.hold();
      await mine();
      await daemon.call(...theirs);
      release();
      await page.getByRole("alert").getByText(message).waitFor();
    }
    await label(page, "Kit.level").waitFor();
    await cross(
      () => enter(page, "Kit.level", "5"),
      ["resource.remove", { name: "Kit" }],
      "Kit was removed meanwhile",
    );
    await cross(
      () => enter(page, "Position.x", "5"),
      ["entity.remove", { entity: "turret", components: ["Position"] }],
      "Position was removed meanwhile",
    );
    await cross(
      () => label(page, "Add a component").selectOption("Position"),
      ["entity.set", { entity: "turret", components: { Position: { x: 1, y: 2 } } }],
      "Position was added meanwhile",
    );
    assert.deepEqual((await get("turret")).Position, { x: 1, y: 2 });
    assert.deepEqual(await daemon.call("resource.list"), { resources: {} });
  },
);

scenario(
  "at a round trip of 300 ms, a list takes each item and never shows the old one again",
  async ({ openProxied, id, get }) => {
    const { page, proxy } = await openProxied({ view: "table", entity: await id("ship") });
    await label(page, "Kit.aim[0]").selectText();
    proxy.roundTripMs = 300;
    await page.keyboard.type("7");
    await label(page, "Kit.aim[0]").evaluate((input) => {
      window.seen = new Set();
      setInterval(() => window.seen.add(input.value), 5);
    });
    for (const key of ["Tab", "8", "Tab", "9", "Enter"]) await page.keyboard.press(key);
    await becomes(async () => (await get("ship")).Kit.aim, [7, 8, 9]);
    assert.deepEqual(await page.evaluate(() => [...window.seen]), ["7"]);
  },
);

scenario("despawning tells how many will go", async ({ daemon, openProxied, id }) => {
  await daemon.call("component.define", { name: "OwnedBy", relation: { cascade: true } });
  await daemon.call("entity.link", { entity: "rock", relation: "OwnedBy", target: "barrel" });
  const { page, proxy } = await openProxied({ entity: await id("ship") });
  await button(page, "Despawn").click();
  await page.getByText("Despawn 4 entities: this one, and 3").waitFor();

  const release = proxy.hold();
  await button(page, "Yes, despawn").click();
  await daemon.call("entity.spawn", { components: { ChildOf: "rock" } });
  release();
  await page.getByText("5 entities would go by now, so none was despawned").waitFor();
  await page.getByText("Despawn 5 entities").waitFor();
  await button(page, "Yes, despawn").click();
  await page.getByText("This world has no entities yet").waitFor();
});

scenario(
  "a newcomer gets from an empty world to an entity with a component of their own",
  async ({ daemon, openProxied, get }) => {
    const { page, proxy } = await openProxied();
    await button(page, "Define a component…").click();
    await page.keyboard.type("2D");
    await label(page, "Field 1").fill("x");
    await label(page, "Field 2").fill("mood");
    await label(page, "Type of field 2").selectOption("enum");
    await enter(page, "Values of field 2", "calm, cross");
    assert.match(await page.getByRole("alert").textContent(), /name/);
    await enter(page, "Name", "Body");
    await page.getByText("Defined: Body").waitFor();

    // The name is typed at once, long before any reply could come.
    const release = proxy.hold();
    await label(page, "Spawn an entity").click();
    await page.keyboard.type("player\n\n");
    release();
    await label(page, "Add a component").selectOption("Body");
    await enter(page, "Body.x", "3");
    await becomes(() => get("player"), { Name: "player", Body: { x: 3, mood: "calm" } });
    const { rate, entities } = await daemon.call("world.info");
    assert.deepEqual([rate, entities], [0, 1]);
    assert.equal(await label(page, "Add a component").evaluate((menu) => menu.selectedIndex), 0);
  },
  { world: {} },
);

scenario("an edit misses a world that has taken its own one's place", async (tools) => {
  const { daemon, openProxied, id, get } = tools;
  const { page, proxy } = await openProxied({ view: "table", entity: await id("ship") });
  await label(page, "Position.x").fill("5");
  const release = proxy.hold();
  await page.keyboard.press("Enter");
  await daemon.call("world.drop", { world: "main" });
  await daemon.call("world.create", { world: "main" });
  await daemon.call("world.load", { data: WORLD });
  release();
  await becomes(value(page, "Position.x"), "0");
  assert.deepEqual((await afterLastWrite(page, get)).Position, { x: 0, y: 0 });
});
