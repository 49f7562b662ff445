// The page in Chromium.

import assert from "node:assert/strict";
import { test } from "node:test";
import { isDeepStrictEqual } from "node:util";
import { launchChromium, saveFiles, startTwin, until } from "./support.js";

const AIRPORTS = `\
1,<b>Bold</b> Field,Westby,<i>Aland</i>,BLD,,0,170
2,Sunday Strip,Eastby,Beland,SUN,,0,-160
3,Far Away,Farby,Beland,FAR,,0,100`;
const ROUTES = "W,,BLD,,SUN,\nW,,SUN,,BLD,";

test("the_page_shows_the_twin_and_follows_it", async (t) => {
  const [twin, browser] = await Promise.all([
    startTwin(t, saveFiles(t, AIRPORTS, ROUTES)),
    launchChromium(),
  ]);
  t.after(() => browser.close());
  const page = await browser.newPage({ viewport: { width: 1100, height: 600 } });
  const errors = [];
  page.on("pageerror", (error) => errors.push(error));

  async function shows(selector, ...expected) {
    const texts = async () =>
      (await page.locator(selector).allInnerTexts()).map((text) => text.replace(/\s+/g, " "));
    await until(async () => isDeepStrictEqual(await texts(), expected)).catch(async () =>
      assert.deepEqual(await texts(), expected),
    );
  }
  /** Puts the two aircraft on the equator, where a degree is 111.195 km. */
  async function place(...lons) {
    const [bold, sunday] = (await twin.all("Airport")).map(({ entity }) => entity);
    const Flight = {
      from: [bold, sunday],
      to: [sunday, bold],
      country: ["Beland", "<i>Aland</i>"],
    };
    const columns = { Flight, Place: { lon: lons, lat: [0, 0] } };
    await twin.world.call("batch.set", { entities: ["WD1", "WD2"], columns });
    await twin.step(1e-6);
  }

  await place(171, -162);
  await page.goto(twin.url);
  await shows("#summary", "2 simulated flights among 3 airports");
  assert.equal(await page.locator("#invented").isVisible(), false);
  await shows("#flight", "WD1, Westby to Eastby");
  const [bold, sunday] = ["BLD <b>Bold</b> Field", "SUN Sunday Strip"];
  await shows("#nearest tr", `${bold} 111 km`, `${sunday} 3,225 km`, "FAR Far Away 7,895 km");
  await shows("#countries tr", "<i>Aland</i> 1 3,113 3,113", "Beland 1 3,225 3,225");
  await shows("#fences tr", "North Atlantic 0", "Date line 0", "High Arctic 0", "500 km of BLD 1");
  await shows("#alerts tr");

  // WD1 crosses the date line.
  await place(-173, -162);
  await shows("#nearest tr", `${sunday} 1,446 km`, `${bold} 1,890 km`, "FAR Far Away 9,674 km");
  await shows("#countries tr", "<i>Aland</i> 1 3,113 3,113", "Beland 1 1,446 1,446");
  await shows("#alerts .entered", "WD1 entered Date line");
  await shows("#alerts .left", "WD1 left 500 km of BLD");

  // The followed aircraft is drawn in the middle, in yellow.
  const isYellow = (right) =>
    page.locator("canvas").evaluate((canvas, x) => {
      const pen = canvas.getContext("2d");
      const { data } = pen.getImageData(canvas.width / 2 + x, canvas.height / 2, 1, 1);
      return data.join() === "255,212,94,255";
    }, right);
  assert.ok(await isYellow(0));

  // A drag takes the globe along.
  await page.mouse.move(550, 100);
  await page.mouse.down();
  await page.mouse.move(610, 100);
  await page.mouse.up();
  await until(async () => (await isYellow(59)) && !(await isYellow(0)));

  // A search moves the round fence, and turns the globe to it. WD2 is close by.
  await page.getByRole("searchbox").fill('no" such');
  await shows("#found tr", "No airport matches.");
  await page.getByRole("searchbox").fill("EASTB");
  await page.getByRole("button", { name: sunday }).click();
  await shows("#fences tr:last-child", "500 km of SUN 1");
  await page.locator("canvas").click();
  await shows("#flight", "WD2, Eastby to Westby");
  await page.getByRole("button", { name: "WD1 entered Date line" }).click();
  await shows("#flight", "WD1, Westby to Eastby");

  // The pointer is still on the alerts, so the new one waits until it has gone.
  await place(-171, -162);
  await shows("#fences tr:nth-child(2)", "Date line 0");
  assert.equal(await page.locator("#alerts tr").count(), 2);
  await page.mouse.move(0, 0);
  await shows("#alerts .left", "WD1 left Date line", "WD1 left 500 km of BLD");

  await twin.stop();
  await shows("#notice", "The connection is lost. Reconnecting…");
  assert.deepEqual(errors, []);
});
