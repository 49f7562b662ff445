// Draws whatever has a Position. The address may end in #world=NAME&token=SECRET.

import { connect, WorlddError } from "../worldd.js";
import { Painter } from "./painter.js";
import { Scene } from "./scene.js";

const RETRY_MS = 1000;
const TIMEOUT_MS = 4000;

/** @param {string} id */
const element = (id) => /** @type {HTMLElement} */ (document.getElementById(id));

const settings = new URLSearchParams(location.hash.slice(1));
const worldName = settings.get("world") ?? "main";
let token = settings.get("token") ?? sessionStorage.getItem("worldd.token") ?? undefined;
const painter = new Painter(/** @type {HTMLCanvasElement} */ (element("canvas")));

/** Shows the world until its stream ends, and then rejects with the reason. */
async function watch() {
  const scene = new Scene();
  const showState = () => {
    if (world.status !== "connected") return show("Reconnecting…");
    show(scene.dots.size === 0 ? "Nothing has a Position yet." : "", { live: true });
  };
  const options = { world: worldName, token, timeoutMs: TIMEOUT_MS, onStatus: showState };
  const world = await connect(undefined, options);
  if (token) sessionStorage.setItem("worldd.token", token);
  try {
    await new Promise((_, reject) => {
      world.subscribe("Position", {
        added: (entity, data) => scene.place(entity, data.Position),
        changed: (entity, data) => scene.place(entity, data.Position),
        removed: (entity) => scene.remove(entity),
        frame({ tick }) {
          scene.endFrame(performance.now());
          painter.show(scene);
          const { size } = scene.dots;
          const count = `${size.toLocaleString()} ${size === 1 ? "entity" : "entities"}`;
          element("figures").textContent = `${count} · tick ${tick.toLocaleString()}`;
          showState();
        },
        ended: reject,
      });
    });
  } finally {
    world.close();
    painter.show(new Scene());
    element("figures").textContent = "";
  }
}

/** @param {string} notice */
function show(notice, { live = false } = {}) {
  if (element("notice").textContent !== notice) element("notice").textContent = notice;
  element("light").classList.toggle("live", live);
}

/** @param {string} reason */
async function askForToken(reason) {
  const form = element("login");
  const input = /** @type {HTMLInputElement} */ (element("token"));
  show(reason);
  form.hidden = false;
  input.value = "";
  input.focus();
  await new Promise((resolve) => {
    form.onsubmit = (event) => resolve(event.preventDefault());
  });
  form.hidden = true;
  return input.value.trim();
}

// A token does not stay in the address bar, from where it would be copied along with the link.
if (settings.has("token")) {
  settings.delete("token");
  history.replaceState(null, "", `#${settings}`);
}
addEventListener("hashchange", () => location.reload());
element("world").textContent = worldName;
document.title = `${worldName} · worldd`;

for (;;) {
  try {
    await watch();
  } catch (error) {
    if (!(error instanceof WorlddError)) throw error;
    if (error.kind === "Unauthorized" || error.kind === "Forbidden") {
      token = await askForToken(token ? error.message : "This daemon asks for a token.");
    } else {
      const isEmpty = error.kind === "UnknownComponent";
      show(isEmpty ? "Nothing has a Position yet." : error.message, { live: isEmpty });
      await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
    }
  }
}
