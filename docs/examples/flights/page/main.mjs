// Subscribes to the twin, and shows its mirrors whenever a frame comes or the user does something.

import { connect } from "../../../../clients/js/worldd.js";
import { Camera } from "./camera.mjs";
import { drawGlobe } from "./globe.mjs";
import { element, showAlert, showFound, showPanels } from "./panels.mjs";
import { ball, FENCES, search, watchCountries, watchFence, watchNearest } from "./queries.mjs";

/** @import { Groups, Mirror, Row, Stream } from "worldd" */
/** @import { Fence } from "./queries.mjs" */
/**
 * @typedef {object} Scene
 * @property {Mirror} airports
 * @property {Mirror} flights
 * @property {Groups} countries
 * @property {Map<Fence, Stream>} fences Each with the aircraft inside it.
 * @property {{flight: number, nearest: Stream}} [chosen]
 */

const FENCE_KM = 500;
const REACH_PIXELS = 20;

const settings = new URLSearchParams(location.hash.slice(1));
const canvas = /** @type {HTMLCanvasElement} */ (document.querySelector("canvas"));
const input = /** @type {HTMLInputElement} */ (document.querySelector("input"));

/** @param {string} text */
const tell = (text) => (element("notice").textContent = text);
/** @param {Error} error */
const fail = (error) => tell(`Stopped: ${error.message}`);

element("invented").hidden = !settings.has("invented");
const world = await connect(settings.get("server") ?? undefined, {
  onStatus: (status) => tell(status === "connected" ? "" : "The connection is lost. Reconnecting…"),
}).catch((error) => {
  fail(error);
  throw error;
});

let animation = 0;
function redraw() {
  animation ||= requestAnimationFrame(() => {
    animation = 0;
    const flight = scene.chosen && scene.flights.get(scene.chosen.flight);
    if (flight && camera.isFollowing) camera.center = flight.Place;
    camera.focus();
    drawGlobe(canvas, camera, scene);
    showPanels(scene);
  });
}

const live = { frame: redraw, ended: fail };
const airports = world.subscribe("Airport, Place", live);
const flights = world.subscribe("Name, Flight, Place, Course", { ...live, decimals: 3 });
/** @type {Scene} */
const scene = {
  airports: airports.mirror,
  flights: flights.mirror,
  countries: watchCountries(world, live).groups,
  fences: new Map(),
};
const camera = new Camera(canvas, { moved: redraw, clicked: followAt });

/** @param {number} flight */
function follow(flight) {
  scene.chosen?.nearest.unsubscribe();
  scene.chosen = { flight, nearest: watchNearest(world, flight, live) };
  camera.isFollowing = true;
}

/** @type {(x: number, y: number) => void} Follows the aircraft that is drawn closest. */
function followAt(x, y) {
  let closest = { flight: 0, pixels: REACH_PIXELS };
  for (const [flight, { Place }] of scene.flights) {
    const at = camera.locate(Place);
    const pixels = at ? Math.hypot(at[0] - x, at[1] - y) : Infinity;
    if (pixels < closest.pixels) closest = { flight, pixels };
  }
  if (closest.flight) follow(closest.flight);
}

/** @param {Fence} fence */
function addFence(fence) {
  const stream = watchFence(world, fence, live, (alert) => {
    const callsign = scene.flights.get(alert.flight)?.Name ?? "An aircraft";
    showAlert(alert, callsign, () => follow(alert.flight));
  });
  scene.fences.set(fence, stream);
}

/** @param {Row} airport It takes the place of the last one. */
function fenceAirport({ entity, data }) {
  for (const [fence, stream] of scene.fences) {
    if (FENCES.includes(fence)) continue;
    stream.unsubscribe();
    scene.fences.delete(fence);
  }
  const { code, title } = data.Airport;
  addFence(ball(`${FENCE_KM} km of ${code || title}`, entity, FENCE_KM * 1000));
}

/** @param {Row} airport */
function goTo(airport) {
  fenceAirport(airport);
  [camera.center, camera.isFollowing] = [airport.data.Place, false];
  input.value = "";
  showFound(null, goTo);
}

input.oninput = async () => {
  const { value } = input;
  const found = value.trim() ? await search(world, value.trim()).catch(fail) : null;
  if (value === input.value && typeof found === "object") showFound(found, goTo);
};

await Promise.all([airports.ready, flights.ready]);
tell("");
FENCES.forEach(addFence);
const [busiest] = await search(world, "");
fenceAirport(busiest);
const [first] = scene.flights.keys();
if (first) follow(first);
