// The clock and the statistics.

import assert from "node:assert/strict";
import net from "node:net";
import { button, enter, label, MARKUP, scenario, text } from "./scenario.js";
import { becomes, spawnGrid } from "./support.js";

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
  const page = await open({}, { viewport: { width: 1366, height: 657 } });
  await daemon.call("world.step");
  await page.getByRole("button", { name: "1 system has an error" }).click();
  const row = (name) => () =>
    label(page, "Systems").getByRole("row").filter({ hasText: name }).allInnerTexts().then(String);
  await becomes(row("walk"), /^walk\s+running\s+wire\s+[\d.]+ [µm]s\s+[\d.]+ [µm]s$/);
  await becomes(row("trip"), /^trip\s+stopped\s+wire[^]*trip:2: <img/);
  assert.equal(await page.locator("#injected").count(), 0);
  function isInView(error) {
    const { left, bottom } = error.getBoundingClientRect();
    return document.elementFromPoint(left + 5, bottom - 5) === error;
  }
  assert(await page.getByText("trip:2:").evaluate(isInView));
  await page.setViewportSize({ width: 360, height: 640 });
  await becomes(() => page.getByText("trip:2:").evaluate(isInView), true);
  await page.setViewportSize({ width: 1366, height: 657 });

  await daemon.call("system.remove", { name: "trip" });
  await becomes(row("trip"), "");
});

scenario(
  "after a pause, dt follows the rate unless it was fixed before",
  async ({ daemon, open }) => {
    const pace = async () => {
      const { rate, dt } = await daemon.call("world.info");
      return [rate, dt];
    };
    await daemon.call("world.configure", { rate: 10 });
    const page = await open({ view: "table" });
    await label(page, "Pause").click();
    await becomes(pace, [0, 1 / 10]);
    await page.reload();
    await label(page, "Resume").click();
    await enter(page, "Ticks a second", "60");
    await becomes(pace, [60, 1 / 60]);

    await daemon.call("world.configure", { rate: 8, dt: 0.25 });
    await label(page, "Pause").press("Alt+p");
    await becomes(pace, [0, 0.25]);
    await label(page, "Resume").click();
    await becomes(pace, [8, 0.25]);
    await button(page, "2× speed").click();
    await becomes(pace, [8, 1 / 8]);
  },
);

scenario("Stats tells what a stalled client holds", async ({ t, address, daemon, open }) => {
  await daemon.call("batch.spawn", { count: 300, components: { Kit: { note: "x".repeat(1e5) } } });
  const stalled = net.connect(address.split(":")[1], "127.0.0.1").pause();
  stalled.on("error", () => {});
  t.after(() => stalled.destroy());
  stalled.write('{"jsonrpc":"2.0","id":1,"method":"stream.subscribe","params":{"query":"Kit"}}\n');
  const page = await open({ view: "stats" });
  const row = () => label(page, "Streams").locator("td").allTextContents();
  await becomes(async () => (await row())[0], `127.0.0.1:${stalled.localPort}`);

  const figure = page.locator(".figures .card", { hasText: "Unsent, all worlds" }).locator("dd");
  await becomes(async () => {
    const metrics = await (await fetch(`http://${address}/metrics`)).text();
    const megabytes = /^worldd_unsent_frame_bytes (\d+)/m.exec(metrics)[1] / 1e6;
    assert.equal(await figure.textContent(), `${Number(megabytes.toPrecision(3))} MB`);
  }, undefined);
  stalled.destroy();
  await becomes(() => figure.textContent(), "0 B");
});

scenario("a query that recurs gets an index, and the page tells", async ({ daemon, open }) => {
  await spawnGrid(daemon, 20_000);
  const page = await open({ view: "table", query: "Health == 7" });
  const explanation = text(page, "How it was answered");
  await becomes(async () => {
    await daemon.call("query.count", { query: "Health == 8" });
    return explanation();
  }, "value index on Health: tested 1 of 20,003");
  await page.getByRole("tab", { name: "Stats" }).click();
  const row = label(page, "Indexes").getByRole("row").filter({ hasText: "Health" });
  assert.match(await row.innerText(), /^Health\s+value\s+[\d.]+ [kM]B$/);
});

scenario("a step tells its errors, and systems count theirs", async ({ daemon, open }) => {
  const source = `on("poke", function() error "ouch" end, { isolate = true })
    worldd.procedure("crash", {}, function() error "oops" end)`;
  await daemon.call("system.load", { name: "rules", source });
  await daemon.call("world.configure", { dt: 61.25 });
  const page = await open();
  await assert.rejects(daemon.call("procedure.call", { name: "crash" }));
  await page.getByRole("button", { name: "1 system has an error" }).click();

  for (const name of ["poke", "poke"]) await daemon.call("event.emit", { name });
  await label(page, "Step").click();
  assert.equal(await page.getByRole("alert").innerText(), "Errors in tick 1:\nrules:1: ouch");
  await becomes(text(page, "Time"), "1:01.25");
  await becomes(
    () => label(page, "Systems").locator(".problem").allTextContents(),
    ["2 errors, the last: rules:1: ouch", "1 failed call: rules:2: oops"],
  );
  await label(page, "Step").click();
  await becomes(text(page, "Time"), "2:02.50");
  assert.equal(await page.getByRole("alert").count(), 0);
});
