// How smoothly the table scrolls while the daemon rewrites a tenth of the world ten times a second.

import { setTimeout as sleep } from "node:timers/promises";
import { launchChromium, POSITION, startDaemon } from "../../js/test/harness.js";
import { openPage, spawnGrid } from "./support.js";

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
  const cleanups = [];
  const t = { after: (cleanup) => cleanups.unshift(cleanup) };
  try {
    const components = [POSITION, { name: "Health", type: "i32" }];
    const { address, control: daemon } = await startDaemon(t, { components });
    await spawnGrid(daemon, rows);
    await daemon.call("world.configure", { rate: 30 });
    const page = await openPage(t, browser, `http://${address}/`, { view });
    await page.locator(".table-row .numeric").first().waitFor();
    await sleep(2000);
    const devtools = await page.context().newCDPSession(page);
    await devtools.send("Performance.enable", { timeDomain: "threadTicks" });
    let done = false;
    const scrolled = page.evaluate(scroll, [FRAMES, PIXELS_A_FRAME]).finally(() => (done = true));
    for (let round = 0; !done; round++) {
      const components = { Position: { y: round % 10 } };
      await Promise.all([
        daemon.call("batch.set", { query: `Health < ${rows / 10}`, components }),
        sleep(100),
      ]);
    }
    const { metrics } = await devtools.send("Performance.getMetrics");
    const busySeconds = metrics.find(({ name }) => name === "TaskDuration").value;
    const cpuMs = Number(((1000 * busySeconds) / FRAMES).toFixed(1));
    return { rows, view, ...(await scrolled), "page CPU a frame, ms": cpuMs };
  } finally {
    for (const cleanup of cleanups) await cleanup();
  }
}

const browser = await launchChromium();
try {
  console.table([
    await measure(browser, 100_000, "table"),
    await measure(browser, 100_000, "split"),
    await measure(browser, 1_000_000, "table"),
  ]);
} finally {
  await browser.close();
}
