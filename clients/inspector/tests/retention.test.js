// The timeline where the past is missing, refused or cut off.

import assert from "node:assert/strict";
import { test } from "node:test";
import { startRelay } from "../../js/test/harness.js";
import { button, cells, enter, label, mapOf, scenario, text } from "./scenario.js";
import { becomes, load } from "./support.js";
import { goTo, readout, recordVoyage, status } from "./voyage.js";

const SHIP = { view: "table", query: '@"ship", Health' };
const heading = (page) => () => page.locator(".moment-problem h2").textContent();

/** Reloads the page behind a filter. `refuse` gives an error's data, and `edit` changes a result. */
async function intercept(page, { refuse, edit }) {
  await page.routeWebSocket("**/ws", (socket) => {
    const daemon = socket.connectToServer();
    socket.onMessage((raw) => {
      const { id, method, params = {} } = JSON.parse(raw);
      const data = refuse(method, params);
      if (!data) return daemon.send(raw);
      const error = { code: -32000, message: "it is refused", data };
      socket.send(JSON.stringify({ jsonrpc: "2.0", id, error }));
    });
    daemon.onMessage((raw) => {
      const message = JSON.parse(raw);
      if (message.result) edit(message.result);
      socket.send(JSON.stringify(message));
    });
  });
  await page.reload();
}

scenario("an admin turns the past on", async ({ daemon, open }) => {
  const page = await open(SHIP);
  await button(page, "Keep it from now on…").click();
  await page.getByLabel("For how much").selectOption("10 minutes");
  await button(page, "Keep it").click();
  await becomes(text(page, "Timeline"), /The past starts with the next one/);
  assert.equal((await daemon.call("world.info")).retain, 600);
  await label(page, "Step").click();
  await label(page, "Hold this moment").click();
  await becomes(readout(page), "1");

  await daemon.call("world.configure", { retain: 0 });
  await becomes(heading(page), "Tick 1 is not kept");
  await becomes(text(page, "Timeline"), /no past. Return to the present to turn that on/);
  await button(page, "Live").click();
  await becomes(cells(page), [["30"]]);
});

const tokens = [
  { token: "admin-secret-0123456789", role: "admin" },
  { token: "reader-secret-0123456789", role: "read" },
  { token: "auditor-secret-0123456789", role: "read", past: true, components: ["Health"] },
];

scenario(
  "only a token with the right sees the past",
  async ({ daemon, open, id }) => {
    const page = await open({ ...SHIP, entity: await id("ship") });
    await enter(page, "Token", tokens[1].token);
    await becomes(text(page, "Timeline"), /on: worldctl configure --retain 10m --world main$/);
    await recordVoyage(daemon, 5);
    await becomes(text(page, "History"), /It cannot be read: .*"past": true/);
    await goTo(page, 2);
    await becomes(heading(page), "This token may not see the past");
    assert.equal(await label(page, "Table").isVisible(), false);
    await button(page, "Return to the present").click();
    await becomes(cells(page), [["105"]]);

    const auditor = await open({ view: "table", query: "Health > 100, Health", tick: 2 });
    await enter(auditor, "Token", tokens[2].token);
    await becomes(cells(auditor), [["102"]]);
    await auditor.locator(".readout time").waitFor();
    assert.equal(await label(auditor, "Fork from here").count(), 0);
  },
  { tokens },
);

scenario("a tick that expires, or is none, says so", async ({ daemon, open }) => {
  await recordVoyage(daemon, 5, 1);
  const page = await open({ ...SHIP, tick: 2 });
  await becomes(cells(page), [["102"]]);
  await daemon.call("world.step", { count: 200 });
  await becomes(heading(page), "Tick 2 is not kept");
  await page.reload();
  await button(page, "Go to the oldest tick").click();
  await becomes(cells(page), [["105"]]);
  assert.equal(await readout(page)(), String((await daemon.call("world.info")).past.oldest));

  await page.evaluate(() => (location.hash = "tick=<b>"));
  await becomes(() => page.locator(".moment-problem p").textContent(), /not "<b>"/);
  await label(page, "Back a tick").click();
  await becomes(readout(page), "204");
});

scenario("a query that was not valid at a tick says so there", async ({ daemon, open }) => {
  await recordVoyage(daemon, 3);
  await daemon.call("component.define", { name: "Spot", fields: { x: "f32", y: "f32" } });
  await daemon.call("entity.set", { entity: "ship", components: { Spot: { x: 9, y: 9 } } });
  await daemon.call("world.step");
  const page = await open({ query: "Spot.x", map: "Spot x y", at: "0,0,100", color: "-", tick: 4 });
  await becomes(cells(page), [["9.000"]]);
  await goTo(page, 2);
  await becomes(() => page.locator(".table-pane .problem").textContent(), /^At tick 2: .*"Spot"/);
  await becomes(text(page, "In view"), "2 in view");
  await goTo(page, 4);
  await becomes(cells(page), [["9.000"]]);
  await becomes(mapOf(page).colorAt(9, 9), [0x6f, 0x8c, 0xff, 255]);
  await becomes(() => page.getByRole("alert").count(), 0);
});

scenario("playing goes into ticks that refuse the query, and out again", async (it) => {
  const { daemon, open } = it;
  const spot = { name: "Spot", fields: { x: "f32", y: "f32" } };
  await daemon.call("component.define", spot);
  await recordVoyage(daemon, 5);
  await daemon.call("component.drop", { name: "Spot" });
  await daemon.call("world.configure", { dt: 0.2 });
  await daemon.call("world.step", { count: 4 });
  await daemon.call("component.define", spot);
  await daemon.call("entity.set", { entity: "ship", components: { Spot: { x: 9, y: 9 } } });
  await daemon.call("world.step", { count: 1000 });
  const view = { view: "map", query: "Spot", map: "Spot x y", at: "0,0,100", color: "-" };
  const page = await open({ ...view, tick: 1 });
  await label(page, "Play").click();
  await becomes(async () => Number(await readout(page)()) > 10, true);
  await becomes(mapOf(page).colorAt(9, 9), [0x6f, 0x8c, 0xff, 255]);
  assert.equal(await status(page)(), "Past");
});

scenario("playing starts at the next tick that is kept, or is live", async ({ daemon, open }) => {
  await recordVoyage(daemon, 5, 1);
  await daemon.call("world.step", { count: 200 });
  const { oldest, newest } = (await daemon.call("world.info")).past;
  const page = await open({ ...SHIP, tick: 2 });
  await label(page, "Playing speed").fill("0.001");
  await label(page, "Play").click();
  await becomes(readout(page), String(oldest));
  for (const tick of [newest, newest + 50]) {
    const late = await open({ ...SHIP, tick });
    await label(late, "Play").click();
    await becomes(status(late), "Paused");
  }
});

scenario(
  "a daemon without room for the past says so",
  async ({ daemon, open }) => {
    await recordVoyage(daemon, 3);
    await daemon.subscribe("Health", { at: 1, speed: 0 }).ready;
    const page = await open({ ...SHIP, tick: 2 });
    await becomes(heading(page), "The daemon has no room for this moment");
    await button(page, "Live").click();
    await becomes(cells(page), [["103"]]);
  },
  { flags: ["--max-replay-memory", "1K"] },
);

scenario("a gap is told, played through and not drawn over", async ({ daemon, open, id }) => {
  await recordVoyage(daemon, 40);
  await daemon.call("world.step", { count: 2000 });
  const page = await open({ view: "map", at: "0,0,100", entity: await id("ship"), tick: 35 });
  const gaps = [
    { since: 10, until: 30 },
    { since: 1500, until: 2020 },
  ];
  const isLost = (tick) => gaps.some(({ since, until }) => tick >= since && tick <= until);
  await intercept(page, {
    refuse: (_, { at, since, until }) => [at, since, until].some(isLost) && { kind: "NotRetained" },
    edit(result) {
      if (!(result.changes?.length > 1)) return;
      result.changes = result.changes.filter(({ tick }) => !isLost(tick));
      result.gaps = gaps.slice(0, 1);
    },
  });
  const isTrack = (x) => async () => {
    const [red, , blue] = await mapOf(page).colorAt(x, 0)();
    return red > blue + 80;
  };
  await becomes(isTrack(-5), true);
  assert.equal(await isTrack(-15)(), false);

  await goTo(page, 20);
  await becomes(heading(page), "Tick 20 is not kept");
  await label(page, "Playing speed").fill("0.001");
  await label(page, "Play").click();
  await becomes(readout(page), "31");
  await label(page, "Map").waitFor();
});

scenario("a replica points to its writer", async ({ daemon, open }) => {
  await recordVoyage(daemon, 3);
  const page = await open({ ...SHIP, tick: 2 });
  await intercept(page, {
    refuse: (method, { at }) => method === "stream.subscribe" && at && { kind: "Unavailable" },
    edit(result) {
      if (result.version) result.replication = { role: "replica", connected: true, lag_ms: 0 };
      if (result.past) result.past = { oldest: null, newest: null, bytes: 0 };
    },
  });
  await becomes(heading(page), "A replica cannot show the past");
  await becomes(text(page, "Timeline"), /open the inspector of its writer/);
  await button(page, "Live").click();
  await becomes(cells(page), [["103"]]);
});

scenario("a lost connection keeps the moment", async ({ t, address, daemon, openAt }) => {
  await recordVoyage(daemon, 10);
  const relay = await startRelay(t, address);
  const page = await openAt(`http://${relay.address}/`, { ...SHIP, tick: 4 });
  await becomes(cells(page), [["104"]]);
  relay.cut();
  await becomes(status(page), "Disconnected");
  assert(await label(page, "Moment").isDisabled());
  assert.deepEqual(await cells(page)(), [["104"]]);
  relay.restore();
  await becomes(status(page), "Past");
  await goTo(page, 6);
  await becomes(cells(page), [["106"]]);
});

test("a plot holds a value until the next, and breaks where there is none", async () => {
  const { quantitiesOf, seriesOf, statesOf } = await load("past/history.ts");
  const health = { name: "Health", kind: "single", type: { base: "f64" } };
  const [quantity] = quantitiesOf(new Map([["Health", health]]));
  const changes = [
    { tick: 1, components: { Health: 5 } },
    { tick: 8, components: { Health: 6 } },
    { tick: 9, components: { Health: "NaN" } },
    { tick: 10, components: { Health: null } },
    { tick: 11, components: { Health: 7 } },
    { tick: 12, despawned: true, components: {} },
  ];
  const states = statesOf({ changes, gaps: [{ since: 4, until: 7 }] });
  assert.deepEqual(seriesOf({ since: 1, until: 12, states }, quantity), [
    [1, 3, 4, 7, 8, 9, 10, 11, 12],
    [5, 5, null, null, 6, null, null, 7, null],
  ]);
});
