// Logs in and plays, and does so again whenever the token or the avatar has gone.

import { connect } from "/worldd.js";
import { watchControls } from "./controls.mjs";
import { watchHealth } from "./health.mjs";
import { showNews, showScores, showTrouble } from "./panels.mjs";
import { Sea } from "./sea.mjs";
import { ACTORS, CREATURES } from "./streams.mjs";

const STEER_MS = 50;
const RETRY_MS = 1000;
const TIMEOUT_MS = 6000;

/** @type {import("worldd").Client | undefined} */
let world;

/** @type {(method: string, params: object) => unknown} Input while offline is dropped. */
const send = (method, params) =>
  world
    ?.call(method, params)
    .catch((error) => error.kind === "Disconnected" || console.warn(error));

const steering = watchControls((data) => send("event.emit", { name: "dash", data }));

async function logIn() {
  // Session storage is the tab's own, and outlasts a reload.
  sessionStorage.secret ??= crypto.randomUUID();
  const headers = { Authorization: `Bearer ${sessionStorage.secret}` };
  const signal = AbortSignal.timeout(TIMEOUT_MS);
  const response = await fetch("/login", { method: "POST", headers, signal });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

/**
 * Plays until the promise rejects, with the reason.
 * @param {import("worldd").Client} client
 * @param {number} self
 */
function play(client, self) {
  const sea = new Sea();
  const steer = () => send("entity.set", { entity: self, components: { Steering: steering() } });
  const timer = setInterval(steer, STEER_MS);
  const stopWatching = watchHealth(client, showTrouble);
  let animation = 0;

  return new Promise((_, ended) => {
    const creatures = client.subscribe(CREATURES.query, {
      ...CREATURES.options,
      frame: () => sea.creatures.aim(creatures.mirror, performance.now()),
      ended,
    });
    const actors = client.subscribe(ACTORS.query, {
      ...ACTORS.options,
      frame() {
        sea.actors.aim(actors.mirror, performance.now());
        const diver = actors.mirror.get(self)?.Diver;
        if (diver) showScores(self, diver, actors.resources.Board);
      },
      event({ name, data }) {
        if (name === "scored") sea.splash(data);
        else if (data) showNews(`${data.nick} wins the round with ${data.score}`);
      },
      removed: (entity) => entity === self && ended(new Error("your diver has left")),
      ended,
    });
    (function draw() {
      sea.draw(self, actors);
      animation = requestAnimationFrame(draw);
    })();
  }).finally(() => {
    clearInterval(timer);
    stopWatching();
    cancelAnimationFrame(animation);
    client.close();
  });
}

for (;;) {
  try {
    const { address, token, entity } = await logIn();
    world = await connect(address, { token, timeoutMs: TIMEOUT_MS });
    await play(world, entity);
  } catch (error) {
    showTrouble(`Joining again: ${/** @type {Error} */ (error).message}`);
  }
  await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
}
