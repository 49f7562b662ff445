// Smooth motion from frames: each entity glides from where it is drawn to where it was last seen.

/** @typedef {{x: number, y: number, heading: number, speed: number}} Pose */
/** @typedef {Pose & {toX: number, toY: number, toHeading: number}} Track */

export class Glide {
  /** @type {Map<number, Track>} */
  tracks = new Map();
  #periodMs;
  #drawnMs = 0;
  #arrivalMs = 0;

  /** @param {number} periodMs The usual time between frames. */
  constructor(periodMs) {
    this.#periodMs = periodMs;
  }

  /**
   * @param {import("worldd").Mirror} mirror
   * @param {number} nowMs
   */
  aim(mirror, nowMs) {
    const [xs, ys] = [mirror.column("Position", "x"), mirror.column("Position", "y")];
    for (const entity of this.tracks.keys()) if (!mirror.has(entity)) this.tracks.delete(entity);
    mirror.entities.forEach((entity, row) => {
      const [x, y] = [xs[row], ys[row]];
      const track = this.tracks.get(entity);
      if (!track) {
        this.tracks.set(entity, { x, y, heading: 0, speed: 0, toX: x, toY: y, toHeading: 0 });
        return;
      }
      const [right, down] = [x - track.toX, y - track.toY];
      if (right || down) track.toHeading = Math.atan2(down, right);
      if (track.speed === 0) track.heading = track.toHeading;
      track.speed = (1000 * Math.hypot(right, down)) / this.#periodMs;
      [track.toX, track.toY] = [x, y];
    });
    // Taking longer than a period hides a frame that comes late.
    this.#arrivalMs = nowMs + 1.5 * this.#periodMs;
  }

  /** @param {number} nowMs */
  advance(nowMs) {
    const share =
      nowMs < this.#arrivalMs ? (nowMs - this.#drawnMs) / (this.#arrivalMs - this.#drawnMs) : 1;
    this.#drawnMs = nowMs;
    for (const track of this.tracks.values()) {
      const turn = track.toHeading - track.heading;
      track.x += (track.toX - track.x) * share;
      track.y += (track.toY - track.y) * share;
      track.heading += Math.atan2(Math.sin(turn), Math.cos(turn)) * share;
    }
  }
}
