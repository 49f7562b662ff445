// Boids: a bird keeps its distance from all, flies with its own flock, and flees from hunters.

/** @import { Data, Mirror } from "../../../clients/js/worldd.js" */

export const HALF_WIDTH = 800;
export const HALF_HEIGHT = 450;

const SIGHT = 40;
const PERSONAL_SPACE = 14;
const FEAR_RANGE = 90;
const EDGE_MARGIN = 70;

/**
 * One step of flight, as columns for `batch.set`.
 * @param {Mirror} birds
 * @param {Data} weights The Flocking resource.
 * @param {number} seconds
 */
export function fly(birds, weights, seconds) {
  const [x, y] = ["x", "y"].map((axis) => birds.column("Position", axis));
  const [vx, vy] = ["x", "y"].map((axis) => birds.column("Velocity", axis));
  const flock = birds.column("Bird", "flock");
  const cruise = birds.column("Bird", "speed");
  const hunter = birds.column("Bird", "hunter");
  const hunters = [...hunter.keys()].filter((row) => hunter[row]);
  const cells = bucket(x, y);

  const pair = () => ({ x: new Float64Array(birds.size), y: new Float64Array(birds.size) });
  const next = { Position: pair(), Velocity: pair(), Mood: { state: new Array(birds.size) } };
  for (let row = 0; row < birds.size; row++) {
    let ax = pushFromEdge(x[row], HALF_WIDTH);
    let ay = pushFromEdge(y[row], HALF_HEIGHT);

    let mates = 0;
    let followX = 0;
    let followY = 0;
    const cell = cellOf(x[row], y[row]);
    for (const offset of AROUND) {
      for (const other of cells.get(cell + offset) ?? NOBODY) {
        const dx = x[other] - x[row];
        const dy = y[other] - y[row];
        const distance = Math.sqrt(dx * dx + dy * dy);
        if (!(distance > 0 && distance < SIGHT)) continue;
        if (distance < PERSONAL_SPACE && !hunter[row]) {
          const push = (weights.separation * 14 * (PERSONAL_SPACE - distance)) / distance;
          ax -= dx * push;
          ay -= dy * push;
        }
        if (hunter[row] || flock[other] === flock[row]) {
          mates++;
          followX += weights.cohesion * 2 * dx + weights.alignment * 4 * (vx[other] - vx[row]);
          followY += weights.cohesion * 2 * dy + weights.alignment * 4 * (vy[other] - vy[row]);
        }
      }
    }
    if (mates > 0) {
      const share = (hunter[row] ? 0.2 : 1) / mates;
      ax += followX * share;
      ay += followY * share;
    }

    let mood = hunter[row] ? "hunting" : "calm";
    for (const other of hunter[row] ? NOBODY : hunters) {
      const distance = Math.hypot(x[row] - x[other], y[row] - y[other]);
      if (!(distance > 0 && distance < FEAR_RANGE)) continue;
      const push = (weights.fear * 8 * (FEAR_RANGE - distance)) / distance;
      ax += (x[row] - x[other]) * push;
      ay += (y[row] - y[other]) * push;
      mood = "fleeing";
    }

    const headingX = vx[row] + ax * seconds;
    const headingY = vy[row] + ay * seconds;
    const speed = cruise[row] * (mood === "fleeing" ? 1.5 : 1);
    const scale = speed / (Math.hypot(headingX, headingY) || 1);
    next.Velocity.x[row] = round(headingX * scale);
    next.Velocity.y[row] = round(headingY * scale);
    next.Position.x[row] = round(x[row] + headingX * scale * seconds);
    next.Position.y[row] = round(y[row] + headingY * scale * seconds);
    next.Mood.state[row] = mood;
  }
  return next;
}

/** Cells are SIGHT wide, so a bird sees only into its own and the eight around it. */
const CELLS_IN_A_ROW = 4096;
const AROUND = [-1, 0, 1].flatMap((down) => [-1, 0, 1].map((left) => down * CELLS_IN_A_ROW + left));
/** @type {number[]} */
const NOBODY = [];

/**
 * @param {number} x
 * @param {number} y
 */
function cellOf(x, y) {
  return Math.floor(y / SIGHT) * CELLS_IN_A_ROW + Math.floor(x / SIGHT);
}

/**
 * @param {Float64Array} x
 * @param {Float64Array} y
 */
function bucket(x, y) {
  /** @type {Map<number, number[]>} */
  const cells = new Map();
  for (let row = 0; row < x.length; row++) {
    const cell = cellOf(x[row], y[row]);
    if (!cells.get(cell)?.push(row)) cells.set(cell, [row]);
  }
  return cells;
}

/**
 * @param {number} place
 * @param {number} limit
 */
function pushFromEdge(place, limit) {
  return -4 * Math.sign(place) * Math.max(Math.abs(place) - (limit - EDGE_MARGIN), 0);
}

/** @param {number} value Short numbers are quicker to send, and easier to read in the inspector. */
function round(value) {
  return Math.round(value * 100) / 100;
}
