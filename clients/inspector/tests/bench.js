// How smoothly the table scrolls while the daemon rewrites a tenth of the world ten times a second.

import { setTimeout as sleep } from "node:timers/promises";
import { launchBrowser, openPage, spawnGrid, startDaemon } from "./support.js";

const FRAMES = 300;
const PIXELS_A_FRAME = 80;

/** Runs in the page. */
async function scroll([frames, pixels]) {
  const grid = document.querySelector(".table");
  const times = [];
  let blank = 0;
  for (let frame = 0; frame <= frames; frame++) {
    times.push(await new Promise(requestAnimationFrame));
    if (grid.querySelector(".table-row .entity:empty")) blank++;
    grid.scrollTop += (pixels * grid.scrollHeight) / (grid.ariaRowCount * 26);
  }
  const gaps = times
    .slice(1)
    .map((time, at) => time - times[at])
    .sort((a, b) => a - b);
  return {
    "frames/s": Math.round((1000 * frames) / (times.at(-1) - times[0])),
    "95% within, ms": Math.round(gaps[Math.floor(frames * 0.95)]),
    "frames with a blank row": blank,
  };
}

async function measure(browser, rows, view) {
  const daemon = await startDaemon();
  try {
    await daemon.call("component.define", { name: "Position", fields: { x: "f32", y: "f32" } });
    await daemon.call("component.define", { name: "Health", type: "i32" });
    await spawnGrid(daemon, rows);
    await daemon.call("world.configure", { rate: 30 });
    const page = await openPage(browser, daemon, { view });
    await page.locator(".table-row .numeric").first().waitFor();
    await sleep(2000);
    let done = false;
    const scrolled = page.evaluate(scroll, [FRAMES, PIXELS_A_FRAME]).finally(() => (done = true));
    for (let round = 0; !done; round++) {
      const components = { Position: { y: round % 10 } };
      await Promise.all([
        daemon.call("batch.set", { query: `Health < ${rows / 10}`, components }),
        sleep(100),
      ]);
    }
    const result = { rows, view, ...(await scrolled) };
    await page.close();
    return result;
  } finally {
    await daemon.stop();
  }
}

const browser = await launchBrowser();
try {
  console.table([
    await measure(browser, 100_000, "table"),
    await measure(browser, 100_000, "split"),
    await measure(browser, 1_000_000, "table"),
  ]);
} finally {
  await browser.close();
}
