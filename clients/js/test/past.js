// A world with a past, for the tests of seeking and of histories.

import { openClient, POSITION, startDaemon, startRelay } from "./harness.js";

const HEALTH = { name: "Health", type: "i32" };

/** At each of its first ticks, the hero's Health and x are that tick. */
export async function startPast(t, { ticks = 5, flags = [], tokens } = {}) {
  const options = { components: [POSITION, HEALTH], flags: ["--retain", "3600", ...flags], tokens };
  const daemon = await startDaemon(t, options);
  const { control } = daemon;
  await control.call("world.configure", { dt: 0.001 });
  const spawn = async (components) => (await control.call("entity.spawn", { components })).entity;
  const hero = await spawn({ Name: "hero" });
  const set = (components, entity = hero) => control.call("entity.set", { entity, components });
  const step = () => control.call("world.step");
  for (let tick = 1; tick <= ticks; tick++) {
    await set({ Health: tick, Position: { x: tick, y: 0 } });
    await step();
  }
  const relay = await startRelay(t, daemon.address);
  const client = await openClient(t, relay.address, { token: tokens?.[0].token });
  return { ...daemon, relay, client, hero, spawn, set, step };
}
