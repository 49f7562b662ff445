// Draws the globe from the mirrors. The coasts are Natural Earth's, which are in the public domain.

import { geoGraticule10, geoPath } from "d3-geo";
import { feature } from "topojson-client";
import atlas from "world-atlas/land-110m.json";
import { circle, outline, point } from "./shapes.mjs";

/** @import { GeoPermissibleObjects } from "d3-geo" */
/** @import { Place } from "./shapes.mjs" */

const LAND = feature(/** @type {any} */ (atlas), "land");
const GRATICULE = geoGraticule10();
const AIRCRAFT = new Path2D(
  "M6 0 4 1 1 1-2 6-3 6-2 1-4 1-5 3-6 3-5 0-6-3-5-3-4-1-2-1-3-6-2-6 1-1 4-1z",
);
const [PLAIN, AIRPORT, FENCED, CHOSEN] = ["#dfeaf5", "#6cc7ff", "#ff9a7a", "#ffd45e"];
/** With more aircraft than this, everything is drawn smaller. */
const CROWD = 500;
/** A label closer than this to another is left out. */
const LABEL_PIXELS = 24;

/**
 * @param {HTMLCanvasElement} canvas
 * @param {import("./camera.mjs").Camera} camera
 * @param {import("./main.mjs").Scene} scene
 */
export function drawGlobe(canvas, camera, { airports, flights, fences, chosen }) {
  canvas.width = canvas.clientWidth * devicePixelRatio;
  canvas.height = canvas.clientHeight * devicePixelRatio;
  const pen = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
  pen.scale(devicePixelRatio, devicePixelRatio);
  const size = flights.size > CROWD ? 0.6 : 1;

  /** @type {(shape: GeoPermissibleObjects, line: string, fill?: string) => void} */
  const paint = (shape, line, fill = "transparent") => {
    pen.beginPath();
    geoPath(camera.projection, pen)(shape);
    [pen.strokeStyle, pen.fillStyle] = [line, fill];
    pen.fill();
    pen.stroke();
  };
  /** @type {(a: Place, b: Place, color: string) => void} */
  const join = (a, b, color) =>
    paint({ type: "LineString", coordinates: [point(a), point(b)] }, color);
  /** @type {(flight: import("worldd").Data, color: string, scale: number) => void} */
  const drawAircraft = ({ Place, Course }, color, scale) => {
    const at = camera.locate(Place);
    if (!at) return;
    const [x, y] = camera.projection(ahead(Place, Course.heading)) ?? at;
    pen.save();
    pen.translate(...at);
    pen.rotate(Math.atan2(y - at[1], x - at[0]));
    pen.scale(scale, scale);
    pen.fillStyle = color;
    pen.fill(AIRCRAFT);
    pen.restore();
  };

  paint({ type: "Sphere" }, "#2b4a70", "#0b1d35");
  paint(GRATICULE, "#ffffff0d");
  paint(LAND, "#33516f", "#1b3049");
  for (const { region } of fences.keys()) {
    if ("polygon" in region) paint(outline(region.polygon[0]), FENCED, `${FENCED}20`);
    const center = "around" in region && airports.get(Number(region.around))?.Place;
    if (center) paint(circle(center, region.radius), FENCED, `${FENCED}20`);
  }

  pen.fillStyle = AIRPORT;
  const side = 4 * size ** 2;
  const [lons, lats] = [airports.column("Place", "lon"), airports.column("Place", "lat")];
  for (let row = 0; row < airports.size; row++) {
    const at = camera.locate({ lon: lons[row], lat: lats[row] });
    if (at) pen.fillRect(at[0] - side / 2, at[1] - side / 2, side, side);
  }

  const inFences = [...fences.values()].map(({ mirror }) => mirror);
  for (const [entity, data] of flights) {
    drawAircraft(data, inFences.some((inside) => inside.has(entity)) ? FENCED : PLAIN, size);
  }

  const flight = chosen && flights.get(chosen.flight);
  if (!flight) return;
  const ends = [flight.Flight.from, flight.Flight.to].map((end) => airports.get(end)?.Place);
  for (const end of ends) if (end) join(flight.Place, end, CHOSEN);

  /** @type {number[][]} */
  const labelled = [];
  pen.font = "bold 11px system-ui";
  for (const { Place, Airport } of chosen.nearest.mirror.values()) {
    join(flight.Place, Place, `${AIRPORT}90`);
    const at = camera.locate(Place);
    if (!at || labelled.some(([x, y]) => Math.hypot(x - at[0], y - at[1]) < LABEL_PIXELS)) continue;
    labelled.push(at);
    pen.fillStyle = AIRPORT;
    pen.fillText(Airport.code, at[0] + 5, at[1] - 5);
  }
  drawAircraft(flight, CHOSEN, 1.8);
}

/** @type {(place: Place, heading: number) => [number, number]} A point just in front. */
function ahead({ lon, lat }, heading) {
  const [turn, here] = [heading, lat].map((degrees) => (degrees * Math.PI) / 180);
  return [lon + (0.01 * Math.sin(turn)) / Math.cos(here), lat + 0.01 * Math.cos(turn)];
}
