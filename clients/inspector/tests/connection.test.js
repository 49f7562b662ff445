// Proxies, slow and lost links, and tokens.

import assert from "node:assert/strict";
import { startDaemon } from "../../js/test/harness.js";
import { MARKUP, cells, enter, label, scenario, text, WORLD } from "./scenario.js";
import { becomes } from "./support.js";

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
    await becomes(text(page, "Connection"), "Paused");
  },
);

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

    await Promise.all([page.waitForEvent("load"), label(page, "Sign out (read)").click()]);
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

scenario("behind a proxy it keeps to its path", async ({ openProxied }) => {
  const { page, proxy } = await openProxied({ query: "Name, +Frozen" });
  await becomes(cells(page), [["rock"]]);
  await page.getByRole("tab", { name: "Table" }).click();
  assert(page.url().startsWith(`${proxy.url}#view=table&`));
  assert(await page.locator("h1 img").evaluate((image) => image.naturalWidth > 0));
});

scenario(
  "the page is not called live while its reads are overdue",
  async ({ daemon, openProxied }) => {
    await daemon.call("world.configure", { rate: 10 });
    const { page, proxy } = await openProxied({ view: "table", query: "Health, +Frozen" });
    await becomes(cells(page), [["20"]]);
    const release = proxy.hold();
    await daemon.call("entity.set", { entity: "rock", components: { Health: 21 } });
    await becomes(text(page, "Connection"), /^\d+ s behind$/);
    release();
    await becomes(text(page, "Connection"), "Live");
    assert.deepEqual(await cells(page)(), [["21"]]);
  },
);

scenario(
  "nothing of one token is left for the next, and a player's is explained",
  async ({ daemon, open }) => {
    const page = await open({ query: 'Name == "turret"' });
    await enter(page, "Token", "the-admin-token");
    await enter(page, "Go to entity", "turret");
    await label(page, "ChildOf").getByText("ship").waitFor();
    await enter(page, "Go to entity", "turet");
    await page.getByRole("alert").waitFor();
    await Promise.all([page.waitForEvent("load"), label(page, "Sign out (admin)").click()]);

    const { token } = await daemon.call("auth.issue", { entity: "ship", read: ["Position"] });
    await enter(page, "Token", token);
    await page.getByText("This is a player’s token").waitFor();
    assert.equal(await text(page, "Connection")(), "Locked");

    await enter(page, "Token", "the-reader-token");
    await becomes(text(page, "In view"), "3 in view");
    assert.doesNotMatch((await page.content()) + page.url(), /ship|turr?et/);
  },
  { tokens },
);

scenario("a replica that is cut off is not called live", async ({ open }) => {
  const page = await open({ view: "table" });
  const replication = { role: "replica", connected: false, lag_ms: 0, error: "the feed is full" };
  await page.routeWebSocket("**/ws", (socket) => {
    socket.connectToServer().onMessage((raw) => {
      if (!raw.includes('"version"')) return socket.send(raw);
      const message = JSON.parse(raw);
      Object.assign(message.result, { replication });
      socket.send(JSON.stringify(message));
    });
  });
  await page.reload();
  await becomes(text(page, "Connection"), "Out of date");
  assert.match(await page.getByRole("alert").textContent(), /the feed is full/);
});

scenario("a node names itself, the world's owner and the others", async ({ daemon, open }) => {
  await daemon.call("world.configure", { retain: 60 });
  const page = await open({ view: "stats" });
  const replication = { role: "node", connected: true, lag_ms: 9000 };
  const node = { name: MARKUP, state: "draining", load: 0.25, lag_ms: 2, connections: 7 };
  const list = { nodes: [{ ...node, worlds: ["main"] }], unowned: [{ world: "duel" }] };
  await page.routeWebSocket("**/ws", (socket) => {
    socket.connectToServer().onMessage((raw) => {
      const message = JSON.parse(raw);
      const { id, result, error } = message;
      if (error?.message.includes("in no cluster"))
        return socket.send(JSON.stringify({ id, result: list }));
      if (result?.version) Object.assign(result, { node: "b", replication });
      if (result?.past) result.node = MARKUP;
      socket.send(JSON.stringify(message));
    });
  });
  await page.reload();
  await becomes(text(page, "Origin"), `Owner${MARKUP}Connected tobKeptin memory only`);
  await becomes(text(page, "Nodes"), /<\/b>draining125%2(\.0+)? ms71 world has no owner/);
  await becomes(text(page, "Timeline"), /open the inspector of this world’s owner, <img/);
  await becomes(text(page, "Connection"), "Paused");
  replication.connected = false;
  await becomes(text(page, "Connection"), "Out of date");
});

scenario("a daemon that stops says so, until it is back", async ({ t, address, stop, open }) => {
  const page = await open({ view: "table" });
  const banner = () => page.getByRole("alert").textContent();
  await becomes(text(page, "Connection"), "Paused");
  await stop();
  await becomes(banner, /^The connection was closed: the daemon is stopping\. Reconnecting/);

  const next = await startDaemon(t, { listen: address });
  await becomes(text(page, "Connection"), "Paused");
  await next.stop("SIGKILL");
  await becomes(banner, /^The daemon does not answer/);
});
