// Paints the map: a grid, a dot for each entity, the query's regions, a track, and names.

import { clamp, clipped } from "../format";
import type { History } from "../past/history";
import type { Size } from "../shell/size";
import { themeColor } from "../shell/theme";
import { visibleBox, type Camera, type Point } from "./camera";
import { MOST_DETAILED, type Cloud } from "./cloud";
import { drawRegions } from "./drawRegions";
import { drawTrack } from "./drawTrack";
import type { Matches } from "./feed";
import { gridOf, type GridLine } from "./grid";
import type { Plane } from "./planes";
import { Projection } from "./projection";
import { pixelOf, Raster } from "./raster";
import type { MapRegion } from "./regions";
import type { Shading } from "./shading";

const MOST_LABELS = 40;
const TAIL_STEPS = 8;
const TAIL_PX = 16;
const PICK_PX = 12;

export interface Scene {
  plane: Plane;
  camera: Camera;
  size: Size;
  cloud: Cloud;
  shading: Shading;
  matches: Matches;
  regions: MapRegion[];
  selected: number | null;
  hovered: number | null;
  /** The selected entity's. */
  history: History | null;
  /** The tick on show, or null for the present. */
  tick: number | null;
}

type Context = CanvasRenderingContext2D;

/** The entity nearest to a pixel, if any is near. */
export function pick(scene: Scene, [x, y]: Point): number | null {
  const { camera, size, cloud } = scene;
  const to = new Projection(camera, size);
  let nearest = -1;
  let least = PICK_PX ** 2;
  for (let row = 0; row < cloud.entities.length; row++) {
    const distance = (to.entityX(cloud.x[row]) - x) ** 2 + (to.y(cloud.y[row]) - y) ** 2;
    if (distance < least) [nearest, least] = [row, distance];
  }
  return cloud.entities[nearest] ?? null;
}

/** A globe ends at its poles, and after a whole turn. */
function drawGround(raster: Raster, scene: Scene, to: Projection, grid: GridLine[][]): void {
  const { min, max, geo } = visibleBox(scene.camera, scene.size, 1);
  const [left, top, right, bottom] = [to.x(min[0]), to.y(max[1]), to.x(max[0]), to.y(min[1])];
  const [columns = [], rows = []] = grid;
  const line = pixelOf(themeColor("grid"));
  if (geo) raster.fill(0, 0, raster.width, raster.height, line);
  raster.fill(left, top, right, bottom, pixelOf(themeColor("map")));
  for (const { at } of columns) raster.fill(to.x(at), top, to.x(at) + 1, bottom, line);
  for (const { at } of rows) raster.fill(left, to.y(at), right, to.y(at) + 1, line);
}

function drawDots(raster: Raster, scene: Scene, to: Projection, radius: number): void {
  const { cloud, shading, matches } = scene;
  const { entities, shades, steps } = cloud;
  const tailPx = TAIL_PX * devicePixelRatio;
  function drawDot(row: number, pixel: number): void {
    const x = to.entityX(cloud.x[row]);
    const y = to.y(cloud.y[row]);
    const dx = steps?.x[row] ?? 0;
    const dy = steps?.y[row] ?? 0;
    if (dx || dy) {
      const stretch = Math.min(TAIL_STEPS * to.scale, tailPx / Math.hypot(dx, dy));
      raster.tail(x, y, -dx * stretch, dy * stretch, pixel);
    }
    raster.dot(x, y, radius, pixel);
  }

  const unmatched = pixelOf(themeColor("unmatched"));
  const unshaded = pixelOf(themeColor("unshaded"));
  const palette = shading.colors.map(pixelOf);
  // The muted dots come first, so that they lie beneath.
  const muted = matches && entities.map((entity) => Number(!matches.has(entity)));
  muted?.forEach((isMuted, row) => isMuted && drawDot(row, unmatched));
  for (let row = 0; row < entities.length; row++) {
    if (muted?.[row]) continue;
    const shade = shades ? (shades[row] ?? NaN) : 0;
    drawDot(row, Number.isNaN(shade) ? unshaded : (palette[shading.pick(shade)] ?? unshaded));
  }
}

const LABEL_HEIGHT_PX = 12;

/** Rings the selected and the hovered entity. If few have names, names those that have room. */
function drawLabels(context: Context, scene: Scene, to: Projection, radius: number): void {
  const { cloud, selected, hovered } = scene;
  const { entities } = cloud;
  const [halo, soft, text] = [themeColor("map"), themeColor("soft"), themeColor("text")];
  const marked = [hovered, selected].map((entity) =>
    entity === null ? -1 : entities.indexOf(entity),
  );
  const named: number[] = [];
  if (entities.length <= MOST_DETAILED) {
    for (let row = 0; row < entities.length && named.length <= MOST_LABELS; row++) {
      if (cloud.nameAt(row) !== null) named.push(row);
    }
  }
  context.lineJoin = "round";
  const taken: { left: number; right: number; y: number }[] = [];
  for (const row of new Set([...marked, ...(named.length <= MOST_LABELS ? named : [])])) {
    if (row < 0) continue;
    const [x, y] = [to.entityX(cloud.x[row]), to.y(cloud.y[row])];
    const ringed = marked.includes(row);
    context.fillStyle = context.strokeStyle = ringed ? text : soft;
    if (ringed) {
      context.lineWidth = entities[row] === selected ? 2 : 1;
      context.beginPath();
      context.arc(x, y, radius + 5, 0, 2 * Math.PI);
      context.stroke();
    }
    const label = clipped(cloud.nameAt(row) ?? String(entities[row]), 40);
    const left = x + radius + (ringed ? 11 : 4);
    const right = left + context.measureText(label).width;
    const covered = taken.some(
      (other) =>
        left < other.right && other.left < right && Math.abs(y - other.y) < LABEL_HEIGHT_PX,
    );
    if (covered && !ringed) continue;
    taken.push({ left, right, y });
    context.lineWidth = 3;
    context.strokeStyle = halo;
    context.strokeText(label, left, y + 4);
    context.fillText(label, left, y + 4);
  }
}

let raster: Raster | undefined;

export function draw(context: Context, scene: Scene): void {
  const { canvas } = context;
  const { camera, size, cloud } = scene;
  const width = Math.max(1, Math.round(size.width * devicePixelRatio));
  const height = Math.max(1, Math.round(size.height * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  if (raster?.width !== width || raster.height !== height) raster = new Raster(width, height);

  const [columns, rows] = gridOf(camera, size);
  const radius = clamp(
    Math.sqrt((size.width * size.height) / (cloud.entities.length + 1)) / 7,
    0.6,
    4.5,
  );
  const toDevice = new Projection(camera, size, devicePixelRatio);
  drawGround(raster, scene, toDevice, [columns, rows]);
  drawDots(raster, scene, toDevice, radius * devicePixelRatio);
  context.putImageData(raster.image, 0, 0);

  const to = new Projection(camera, size);
  const { fontFamily } = getComputedStyle(canvas);
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  drawRegions(context, scene, to);
  drawTrack(context, scene, to);
  context.font = `10px ${fontFamily}`;
  context.fillStyle = themeColor("faint");
  for (const { at, label } of columns) context.fillText(label, to.x(at) + 4, size.height - 5);
  for (const { at, label } of rows) {
    if (to.y(at) < size.height - 20) context.fillText(label, 5, to.y(at) - 4);
  }
  context.font = `500 11px ${fontFamily}`;
  drawLabels(context, scene, to, radius);
}
