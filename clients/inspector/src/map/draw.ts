// Paints the map: a grid, then a dot for each entity.

import { clamp, clipped } from "../format";
import type { Size } from "../shell/size";
import { themeColor } from "../shell/theme";
import { visibleBox, type Camera, type Point } from "./camera";
import { MOST_DETAILED, type Cloud } from "./cloud";
import type { Matches } from "./feed";
import { pixelOf, Raster } from "./raster";
import type { Shading } from "./shading";

const MOST_LABELS = 40;
const GRID_PX = 70;
const TAIL_STEPS = 8;
const TAIL_PX = 16;
const PICK_PX = 12;

export interface Scene {
  camera: Camera;
  size: Size;
  cloud: Cloud;
  shading: Shading;
  matches: Matches;
  selected: number | null;
  hovered: number | null;
}

type Context = CanvasRenderingContext2D;

/** From the world's units to pixels. */
class Projection {
  readonly scale: number;
  readonly #left: number;
  readonly #top: number;

  constructor({ camera, size }: Scene, pixelRatio = 1) {
    this.scale = (size.height * pixelRatio) / camera.height;
    this.#left = (size.width * pixelRatio) / 2 - camera.x * this.scale;
    this.#top = (size.height * pixelRatio) / 2 + camera.y * this.scale;
  }

  x(x: number | undefined): number {
    return this.#left + (x ?? NaN) * this.scale;
  }

  y(y: number | undefined): number {
    return this.#top - (y ?? NaN) * this.scale;
  }
}

/** The entity nearest to a pixel, if any is near. */
export function pick(scene: Scene, [x, y]: Point): number | null {
  const { cloud } = scene;
  const to = new Projection(scene);
  let nearest = -1;
  let least = PICK_PX ** 2;
  for (let row = 0; row < cloud.entities.length; row++) {
    const distance = (to.x(cloud.x[row]) - x) ** 2 + (to.y(cloud.y[row]) - y) ** 2;
    if (distance < least) [nearest, least] = [row, distance];
  }
  return cloud.entities[nearest] ?? null;
}

/** Round coordinates across the visible area, for each axis. */
function gridOf({ camera, size }: Scene): [number[], number[]] {
  const least = (GRID_PX * camera.height) / size.height;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const lines = (low: number, high: number): number[] =>
    Array.from({ length: (high - low) / step + 1 }, (_, at) => (Math.ceil(low / step) + at) * step);
  const { min, max } = visibleBox(camera, size);
  return [lines(min[0], max[0]), lines(min[1], max[1])];
}

function drawDots(raster: Raster, scene: Scene, to: Projection, radius: number): void {
  const { cloud, shading, matches } = scene;
  const { entities, shades, steps } = cloud;
  const tailPx = TAIL_PX * devicePixelRatio;
  function drawDot(row: number, pixel: number): void {
    const x = to.x(cloud.x[row]);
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
    const [x, y] = [to.x(cloud.x[row]), to.y(cloud.y[row])];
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
  const { size, cloud } = scene;
  const width = Math.max(1, Math.round(size.width * devicePixelRatio));
  const height = Math.max(1, Math.round(size.height * devicePixelRatio));
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  if (raster?.width !== width || raster.height !== height) raster = new Raster(width, height);

  const [columns, rows] = gridOf(scene);
  const radius = clamp(
    Math.sqrt((size.width * size.height) / (cloud.entities.length + 1)) / 7,
    0.6,
    4.5,
  );
  const toDevice = new Projection(scene, devicePixelRatio);
  const line = pixelOf(themeColor("grid"));
  raster.clear(pixelOf(themeColor("map")));
  for (const x of columns) raster.vertical(toDevice.x(x), line);
  for (const y of rows) raster.horizontal(toDevice.y(y), line);
  drawDots(raster, scene, toDevice, radius * devicePixelRatio);
  context.putImageData(raster.image, 0, 0);

  const to = new Projection(scene);
  const { fontFamily } = getComputedStyle(canvas);
  const label = (value: number): string => String(Number(value.toPrecision(12)));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.font = `10px ${fontFamily}`;
  context.fillStyle = themeColor("faint");
  for (const x of columns) context.fillText(label(x), to.x(x) + 4, size.height - 5);
  for (const y of rows) if (to.y(y) < size.height - 20) context.fillText(label(y), 5, to.y(y) - 4);
  context.font = `500 11px ${fontFamily}`;
  drawLabels(context, scene, to, radius);
}
