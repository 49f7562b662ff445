// Paints the map: a grid, then a dot for each entity.

import { clamp, clipped } from "../format";
import type { Size } from "../shell/size";
import { themeColor } from "../shell/theme";
import { visibleBox, type Camera, type Point } from "./camera";
import { MOST_DETAILED, type Cloud } from "./cloud";
import type { Matches } from "./feed";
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

  constructor({ camera, size }: Scene) {
    this.scale = size.height / camera.height;
    this.#left = size.width / 2 - camera.x * this.scale;
    this.#top = size.height / 2 + camera.y * this.scale;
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

function drawGrid(context: Context, { camera, size }: Scene, to: Projection): void {
  const least = GRID_PX / to.scale;
  const power = 10 ** Math.floor(Math.log10(least));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
  const lines = (low: number, high: number): number[] =>
    Array.from({ length: (high - low) / step + 1 }, (_, at) => (Math.ceil(low / step) + at) * step);
  const label = (value: number): string => String(Number(value.toPrecision(12)));
  const { min, max } = visibleBox(camera, size);
  const [line, ink] = [themeColor("grid"), themeColor("faint")];
  for (const x of lines(min[0], max[0])) {
    context.fillStyle = line;
    context.fillRect(Math.round(to.x(x)), 0, 1, size.height);
    context.fillStyle = ink;
    context.fillText(label(x), to.x(x) + 4, size.height - 5);
  }
  for (const y of lines(min[1], max[1])) {
    context.fillStyle = line;
    context.fillRect(0, Math.round(to.y(y)), size.width, 1);
    context.fillStyle = ink;
    if (to.y(y) < size.height - 20) context.fillText(label(y), 5, to.y(y) - 4);
  }
}

interface Layer {
  color: string;
  rows: number[];
}

/** The dots by colour, the muted ones first so that they lie beneath. */
function layersOf({ cloud: { entities, shades }, shading, matches }: Scene): Layer[] {
  const colors = [themeColor("unmatched"), themeColor("unshaded"), ...shading.colors];
  const layers = colors.map((color): Layer => ({ color, rows: [] }));
  for (let row = 0; row < entities.length; row++) {
    const shade = shades ? (shades[row] ?? NaN) : 0;
    const muted = matches !== null && !matches.has(entities[row] ?? 0);
    layers[muted ? 0 : Number.isNaN(shade) ? 1 : 2 + shading.pick(shade)]?.rows.push(row);
  }
  return layers;
}

function drawCircles(
  context: Context,
  cloud: Cloud,
  layer: Layer,
  to: Projection,
  radius: number,
): void {
  context.fillStyle = context.strokeStyle = layer.color;
  context.lineWidth = radius;
  context.lineCap = "round";
  context.globalAlpha = 0.3;
  context.beginPath();
  for (const row of layer.rows) {
    const [dx = 0, dy = 0] = [cloud.steps?.x[row], cloud.steps?.y[row]];
    const step = Math.hypot(dx, dy);
    if (!(step > 0)) continue;
    const stretch = Math.min(TAIL_STEPS * to.scale, TAIL_PX / step);
    const [x, y] = [to.x(cloud.x[row]), to.y(cloud.y[row])];
    context.moveTo(x, y);
    context.lineTo(x - dx * stretch, y + dy * stretch);
  }
  context.stroke();
  context.globalAlpha = 1;
  for (const row of layer.rows) {
    context.beginPath();
    context.arc(to.x(cloud.x[row]), to.y(cloud.y[row]), radius, 0, 2 * Math.PI);
    context.fill();
  }
}

let image: ImageData | undefined;

function drawPixels(
  context: Context,
  cloud: Cloud,
  layers: Layer[],
  to: Projection,
  side: number,
): void {
  const { width, height } = context.canvas;
  if (image?.width !== width || image.height !== height) image = new ImageData(width, height);
  const pixels = new Uint32Array(image.data.buffer).fill(0);
  const ratio = devicePixelRatio;
  const span = Math.max(1, Math.round(side * ratio));
  for (const { color, rows } of layers) {
    const channels = [1, 3, 5].map((at) => parseInt(color.slice(at, at + 2), 16));
    const [pixel = 0] = new Uint32Array(Uint8Array.of(...channels, 255).buffer);
    for (const row of rows) {
      const left = Math.round(to.x(cloud.x[row]) * ratio - span / 2);
      const top = Math.round(to.y(cloud.y[row]) * ratio - span / 2);
      if (!(left >= 0 && top >= 0 && left + span <= width && top + span <= height)) continue;
      for (let y = top; y < top + span; y++) {
        for (let x = left; x < left + span; x++) pixels[y * width + x] = pixel;
      }
    }
  }
  context.putImageData(image, 0, 0);
}

/** Rings the selected and the hovered entity, and names the others if few have names. */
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
  for (const row of new Set([...(named.length <= MOST_LABELS ? named : []), ...marked])) {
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
    context.lineWidth = 3;
    context.strokeStyle = halo;
    context.strokeText(label, left, y + 4);
    context.fillText(label, left, y + 4);
  }
}

export function draw(context: Context, scene: Scene): void {
  const { canvas } = context;
  const { size, cloud } = scene;
  const dots = cloud.entities.length;
  const width = Math.round(size.width * devicePixelRatio);
  const height = Math.round(size.height * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.clearRect(0, 0, size.width, size.height);
  const { fontFamily } = getComputedStyle(canvas);
  context.font = `10px ${fontFamily}`;

  const to = new Projection(scene);
  const layers = layersOf(scene);
  const radius = clamp(Math.sqrt((size.width * size.height) / (dots + 1)) / 7, 0.5, 4.5);
  if (dots > MOST_DETAILED) drawPixels(context, cloud, layers, to, 2 * radius);
  else for (const layer of layers) drawCircles(context, cloud, layer, to, radius);
  context.globalCompositeOperation = "destination-over";
  drawGrid(context, scene, to);
  context.globalCompositeOperation = "source-over";

  context.font = `500 11px ${fontFamily}`;
  drawLabels(context, scene, to, radius);
}
