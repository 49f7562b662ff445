import { Camera } from "./camera.js";
import { Scene } from "./scene.js";

/** @import { Dot } from "./scene.js" */

/** A dot's colour tells its heading. The last is for those that have never moved. */
const HEADINGS = 24;
const COLORS = [
  ...Array.from({ length: HEADINGS }, (_, n) => `oklch(78% 0.15 ${230 + (360 * n) / HEADINGS})`),
  "#b8c4de",
];
const MIN_GRID_PIXELS = 70;
/** Smaller dots look the same as squares, which are far cheaper. */
const MIN_ROUND_RADIUS = 1.5;

/** Draws a scene, y upwards, for as long as something in it moves. */
export class Painter {
  #canvas;
  #context;
  #scene = new Scene();
  #camera = new Camera();
  #scheduled = false;
  #size = { width: 0, height: 0 };

  /** @param {HTMLCanvasElement} canvas */
  constructor(canvas) {
    this.#canvas = canvas;
    this.#context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext("2d"));
    new ResizeObserver(() => this.#schedule()).observe(canvas);
  }

  /** @param {Scene} scene */
  show(scene) {
    if (scene !== this.#scene) this.#camera = new Camera();
    this.#scene = scene;
    this.#schedule();
  }

  #schedule() {
    if (this.#scheduled) return;
    this.#scheduled = true;
    requestAnimationFrame(() => {
      this.#scheduled = false;
      this.#paint(performance.now());
    });
  }

  /** @param {number} nowMs */
  #paint(nowMs) {
    this.#clear();
    if (this.#size.width === 0 || this.#size.height === 0) return;
    const sceneMoves = this.#scene.advance(nowMs);
    const cameraMoves = this.#camera.follow(this.#scene.bounds, this.#size, nowMs);
    if (sceneMoves || cameraMoves) this.#schedule();
    if (this.#camera.scale === 0) return;

    this.#paintGrid();
    // One path for each colour, since a canvas pays for each change of style.
    const groups = COLORS.map(() => /** @type {Dot[]} */ ([]));
    for (const dot of this.#scene.dots.values()) groups[colorOf(dot)].push(dot);
    const room = Math.sqrt((this.#size.width * this.#size.height) / this.#scene.dots.size);
    const radius = Math.min(Math.max(room / 10, 0.6), 7);
    groups.forEach((dots, index) => this.#paintTrails(dots, COLORS[index], radius));
    groups.forEach((dots, index) => this.#paintDots(dots, COLORS[index], radius));
  }

  #clear() {
    const canvas = this.#canvas;
    this.#size = { width: canvas.clientWidth, height: canvas.clientHeight };
    const width = Math.round(this.#size.width * devicePixelRatio);
    const height = Math.round(this.#size.height * devicePixelRatio);
    if (canvas.width !== width || canvas.height !== height)
      Object.assign(canvas, { width, height });
    this.#context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
    this.#context.clearRect(0, 0, this.#size.width, this.#size.height);
  }

  /** @param {number} x */
  #left(x) {
    return this.#size.width / 2 + (x - this.#camera.x) * this.#camera.scale;
  }

  /** @param {number} y */
  #top(y) {
    return this.#size.height / 2 - (y - this.#camera.y) * this.#camera.scale;
  }

  #paintGrid() {
    const context = this.#context;
    const { width, height } = this.#size;
    const { x, y, scale } = this.#camera;
    const step = roundUp(MIN_GRID_PIXELS / scale);
    const reach = Math.ceil(Math.max(width, height) / MIN_GRID_PIXELS / 2) + 1;
    /** @param {number} value */
    const label = (value) => String(Number(value.toPrecision(12)));

    context.font = "11px system-ui, sans-serif";
    for (let line = -reach; line <= reach; line++) {
      const lineX = (Math.round(x / step) + line) * step;
      const lineY = (Math.round(y / step) + line) * step;
      const left = Math.round(this.#left(lineX));
      const top = Math.round(this.#top(lineY));
      context.fillStyle = "#141b2d";
      context.fillRect(left, 0, 1, height);
      context.fillRect(0, top, width, 1);
      context.fillStyle = "#56638a";
      if (left > 40) context.fillText(label(lineX), left + 5, height - 7);
      if (top > 70 && top < height - 20) context.fillText(label(lineY), 7, top - 5);
    }
  }

  /**
   * @param {Dot[]} dots
   * @param {string} color
   * @param {number} radius
   */
  #paintTrails(dots, color, radius) {
    const context = this.#context;
    context.beginPath();
    for (const { x, y, trail } of dots) {
      if (trail.length === 0) continue;
      context.moveTo(this.#left(x), this.#top(y));
      for (let at = trail.length - 2; at >= 0; at -= 2) {
        context.lineTo(this.#left(trail[at]), this.#top(trail[at + 1]));
      }
    }
    context.strokeStyle = color;
    context.lineWidth = Math.max(radius / 2.5, 1);
    context.lineJoin = "bevel";
    context.globalAlpha = 0.4;
    context.stroke();
    context.globalAlpha = 1;
  }

  /**
   * @param {Dot[]} dots
   * @param {string} color
   * @param {number} radius
   */
  #paintDots(dots, color, radius) {
    const context = this.#context;
    context.fillStyle = color;
    context.beginPath();
    for (const { x, y } of dots) {
      const left = this.#left(x);
      const top = this.#top(y);
      if (radius < MIN_ROUND_RADIUS) {
        context.fillRect(left - radius, top - radius, 2 * radius, 2 * radius);
      } else {
        context.moveTo(left + radius, top);
        context.arc(left, top, radius, 0, 2 * Math.PI);
      }
    }
    context.fill();
  }
}

/** @param {Dot} dot */
function colorOf({ heading }) {
  if (Number.isNaN(heading)) return HEADINGS;
  return Math.round((heading / (2 * Math.PI) + 1) * HEADINGS) % HEADINGS;
}

/**
 * The next of 1, 2, 5, 10, 20…
 * @param {number} value
 */
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * ([1, 2, 5].find((factor) => factor * power >= value) ?? 10);
}
