// A world with a past, for the tests of the timeline.

import { label, text } from "./scenario.js";
import { becomes } from "./support.js";

/** At tick n the ship is at x = -n, with a Health of 100 + n. */
export async function recordVoyage(daemon, ticks, retain = 3600) {
  await daemon.call("world.configure", { retain });
  for (let tick = 1; tick <= ticks; tick++) {
    const components = { Position: { x: -tick }, Health: 100 + tick };
    await daemon.call("entity.set", { entity: "ship", components });
    await daemon.call("world.step");
  }
}

export const status = (page) => text(page, "Connection");
export const readout = (page) => async () =>
  (await page.locator(".readout strong").textContent()).replaceAll(",", "");

export async function goTo(page, tick) {
  await label(page, "Moment").fill(String(tick));
  await becomes(readout(page), String(tick));
}
