// What there is to draw: a dot for each entity, which glides to where the last frame put it.

/**
 * @typedef {object} Dot
 * @property {number} x Where it is drawn.
 * @property {number} y
 * @property {number} fromX Where its glide began.
 * @property {number} fromY
 * @property {number} toX Where the world has it.
 * @property {number} toY
 * @property {number} heading In radians; NaN until it has moved.
 * @property {number[]} trail Earlier places, as x, y, x, y…, the oldest first.
 */

/** @typedef {{minX: number, minY: number, maxX: number, maxY: number}} Box */
/** @typedef {(position: any) => number[]} Reader Gives x and y. */

const MAX_GLIDE_MS = 500;
const TRAIL_STEP_MS = 150;
const MAX_TRAIL_POINTS = 10;
/** Shared among the dots, so that trails shorten and then vanish in a large world. */
const TRAIL_POINT_BUDGET = 12000;
/** A step longer than this share of the scene is a teleport, which neither glides nor trails. */
const TELEPORT_SHARE = 0.25;
/** The usual names of the axes that point right and up, likeliest first, as in the inspector. */
const USUAL_AXES = [
  "x y",
  "lon lat",
  "lng lat",
  "longitude latitude",
  "x z",
  "z y",
  "col row",
  "column row",
].map((pair) => pair.split(" "));

export class Scene {
  /** @type {Map<number, Dot>} */
  dots = new Map();
  /** @type {Box | undefined} Around every dot. */
  bounds;

  #frameMs = -Infinity;
  #glideMs = 100;
  #trailMs = 0;
  /** @type {Reader | undefined} A scene lasts for one stream, whose Positions have one shape. */
  #read;

  /**
   * @param {number} entity
   * @param {unknown} position
   */
  place(entity, position) {
    const [x, y] = (this.#read ??= readerFor(position))(position);
    if (!Number.isFinite(x) || !Number.isFinite(y)) return this.remove(entity);
    const dot = this.dots.get(entity);
    if (!dot) {
      this.dots.set(entity, { x, y, fromX: x, fromY: y, toX: x, toY: y, heading: NaN, trail: [] });
      return;
    }
    const step = Math.hypot(x - dot.toX, y - dot.toY);
    if (step > 0) dot.heading = Math.atan2(y - dot.toY, x - dot.toX);
    if (step > TELEPORT_SHARE * diagonal(this.bounds)) Object.assign(dot, { x, y, trail: [] });
    dot.toX = x;
    dot.toY = y;
  }

  /** @param {number} entity */
  remove(entity) {
    this.dots.delete(entity);
  }

  /**
   * Starts every dot's glide, which lasts as long as frames have lately been apart.
   * @param {number} nowMs
   */
  endFrame(nowMs) {
    this.#glideMs += 0.2 * (Math.min(nowMs - this.#frameMs, MAX_GLIDE_MS) - this.#glideMs);
    this.#frameMs = nowMs;
    const box = { minX: Infinity, minY: Infinity, maxX: -Infinity, maxY: -Infinity };
    for (const dot of this.dots.values()) {
      dot.fromX = dot.x;
      dot.fromY = dot.y;
      box.minX = Math.min(box.minX, dot.toX);
      box.minY = Math.min(box.minY, dot.toY);
      box.maxX = Math.max(box.maxX, dot.toX);
      box.maxY = Math.max(box.maxY, dot.toY);
    }
    this.bounds = this.dots.size > 0 ? box : undefined;
  }

  /**
   * Returns whether anything still moves.
   * @param {number} nowMs
   */
  advance(nowMs) {
    const progress = Math.min(Math.max(nowMs - this.#frameMs, 0) / this.#glideMs, 1);
    const extendsTrails = nowMs - this.#trailMs >= TRAIL_STEP_MS;
    if (extendsTrails) this.#trailMs = nowMs;
    const points = Math.min(MAX_TRAIL_POINTS, Math.floor(TRAIL_POINT_BUDGET / this.dots.size));
    for (const dot of this.dots.values()) {
      dot.x = dot.fromX + (dot.toX - dot.fromX) * progress;
      dot.y = dot.fromY + (dot.toY - dot.fromY) * progress;
      if (!extendsTrails) continue;
      dot.trail.push(dot.x, dot.y);
      dot.trail.splice(0, dot.trail.length - 2 * points);
    }
    return nowMs - this.#frameMs < MAX_GLIDE_MS + MAX_TRAIL_POINTS * TRAIL_STEP_MS;
  }
}

/**
 * Reads two fields with the usual names, or else the first two numbers.
 * @param {any} sample
 * @returns {Reader}
 */
function readerFor(sample) {
  if (typeof sample !== "object") return (position) => [Number(position), 0];
  const fields = Object.keys(sample ?? {});
  const axes = USUAL_AXES.map((pair) =>
    pair.flatMap((axis) => fields.find((field) => field.toLowerCase() === axis) ?? []),
  ).find((found) => found.length === 2);
  if (axes) return (position) => axes.map((axis) => Number(position?.[axis]));

  const numeric = fields.filter((field) => [sample[field]].flat().every(isNumber));
  return (position) => {
    const [x, y = 0] = numeric.flatMap((field) => position?.[field]);
    return [Number(x), Number(y)];
  };
}

/**
 * 64-bit integers and floats that are not finite come as text.
 * @param {unknown} value
 */
function isNumber(value) {
  if (typeof value === "string") return /^(-?\d+|-?Infinity|NaN)$/.test(value);
  return typeof value === "number";
}

/** @param {Box | undefined} box */
function diagonal(box) {
  return box ? Math.hypot(box.maxX - box.minX, box.maxY - box.minY) : 0;
}
