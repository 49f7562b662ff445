// GET /query and GET /stream from a page, with no client library.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import { join } from "node:path";
import { after, before, test } from "node:test";
import { launchChromium, ROOT, startDaemon, startRelay, until } from "./harness.js";

const AIRPORT = { name: "Airport", fields: { alt: "i32" } };

let browser;
before(async () => (browser = await launchChromium()));
after(() => browser.close());

/** An empty page, from an origin of its own. */
async function openSite(t) {
  const server = http.createServer((request, response) => response.end("<p>"));
  await once(server.listen(0, "127.0.0.1"), "listening");
  const page = await browser.newPage();
  t.after(async () => {
    await page.close();
    server.close();
  });
  const origin = `http://127.0.0.1:${server.address().port}`;
  await page.goto(origin);
  return { page, origin };
}

test("the_manuals_event_source_resumes_after_a_cut_in_the_middle_of_a_frame", async (t) => {
  const { page, origin } = await openSite(t);
  const flags = ["--allow-origin", origin];
  const { address, control } = await startDaemon(t, { components: [AIRPORT], flags });
  const relay = await startRelay(t, address);
  const names = Array.from({ length: 5000 }, (_, index) => `airport ${index}`);
  const { entities } = await control.call("batch.spawn", {
    count: names.length,
    components: { Airport: {} },
    columns: { Name: names },
  });

  const [, example] = /```js\n(.*?)```/s.exec(readFileSync(join(ROOT, "docs/http.md"), "utf8"));
  await page.addScriptTag({
    content: `${example.replace("localhost:7373", relay.address)}
      const seen = [];
      source.addEventListener("message", ({ data }) => seen.push(JSON.parse(data)));`,
  });
  await page.waitForFunction("rows.size === 5000");

  relay.cutAfter(100_000);
  await control.call("batch.set", { entities, components: { Airport: { alt: 7 } } });
  await control.call("world.step");
  await until(() => relay.isCut);
  await control.call("entity.despawn", { entity: entities[0] });
  await control.call("entity.spawn", { components: { Name: "new", Airport: { alt: 9 } } });
  await control.call("world.step");
  relay.restore();

  await page.waitForFunction("seen.length === 2");
  assert.deepEqual(await page.evaluate("seen.map(({ tick, reset }) => [tick, reset])"), [
    [0, true],
    [2, undefined],
  ]);
  const { rows } = await control.call("query.run", { query: "Name, Airport" });
  assert.deepEqual(
    new Map(await page.evaluate("[...rows]")),
    new Map(rows.map(({ entity, data }) => [entity, data])),
  );
});

test("a_page_of_another_origin_may_link_to_a_query_but_not_fetch_or_embed_it", async (t) => {
  const { page } = await openSite(t);
  const { address } = await startDaemon(t);
  const url = `http://${address}/query?query=Position`;

  const refused = await page.evaluate((to) => fetch(to).catch((error) => error.name), url);
  assert.equal(refused, "TypeError");
  const framed = page.waitForResponse(url);
  await page.evaluate((src) => {
    document.body.append(Object.assign(document.createElement("iframe"), { src }));
  }, url);
  assert.equal((await framed).status(), 403);

  await page.evaluate((to) => (location.href = to), url);
  await page.getByText('{"tick":0,"rows":[]}').waitFor();
});

test("an_allowed_page_fetches_with_its_token_in_a_header", async (t) => {
  const { page, origin } = await openSite(t);
  const tokens = [{ token: "secret", role: "admin" }];
  const { address } = await startDaemon(t, { tokens, flags: ["--allow-origin", origin] });
  const statuses = await page.evaluate(async (url) => {
    const ask = async (token) => {
      return (await fetch(url, { headers: { Authorization: `Bearer ${token}` } })).status;
    };
    return [await ask("secret"), await ask("wrong")];
  }, `http://${address}/query?query=Position`);
  assert.deepEqual(statuses, [200, 401]);
});
