/** @import { Box } from "./scene.js" */

/** The view keeps what it saw for this long, so as not to pump as entities come and go. */
const MEMORY_MS = 8000;
const EASE_MS = 300;
const FILL = 0.9;

/** Keeps a scene in view. */
export class Camera {
  /** The point of the world in the middle of the canvas. */
  x = 0;
  y = 0;
  /** Pixels to a unit of the world; 0 until there has been something to see. */
  scale = 0;

  /** @type {{box: Box, seenMs: number}[]} */
  #recent = [];
  #lastMs = 0;

  /**
   * Returns whether the view will move further.
   * @param {Box | undefined} box
   * @param {{width: number, height: number}} size
   * @param {number} nowMs
   */
  follow(box, { width, height }, nowMs) {
    if (!box) return false;
    this.#recent = this.#recent.filter(({ seenMs }) => nowMs - seenMs < MEMORY_MS);
    if (this.#recent.at(-1)?.box !== box) this.#recent.push({ box, seenMs: nowMs });
    const { minX, minY, maxX, maxY } = this.#recent.map((seen) => seen.box).reduce(union);

    const fit = FILL * Math.min(width / (maxX - minX), height / (maxY - minY));
    const scale = Number.isFinite(fit) && fit > 0 ? fit : Math.min(width, height) / 10;
    const x = (minX + maxX) / 2;
    const y = (minY + maxY) / 2;

    // Easing the span rather than the scale keeps the view's edges on straight paths.
    const share = this.scale === 0 ? 1 : 1 - Math.exp((this.#lastMs - nowMs) / EASE_MS);
    this.#lastMs = nowMs;
    this.x += (x - this.x) * share;
    this.y += (y - this.y) * share;
    this.scale = share === 1 ? scale : 1 / ((1 - share) / this.scale + share / scale);

    const offPixels = Math.hypot(x - this.x, y - this.y) * scale;
    return this.#recent.length > 1 || offPixels > 0.5 || Math.abs(this.scale / scale - 1) > 0.001;
  }
}

/**
 * @param {Box} a
 * @param {Box} b
 */
function union(a, b) {
  return {
    minX: Math.min(a.minX, b.minX),
    minY: Math.min(a.minY, b.minY),
    maxX: Math.max(a.maxX, b.maxX),
    maxY: Math.max(a.maxY, b.maxY),
  };
}
