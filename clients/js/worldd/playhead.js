import { momentToWire } from "./moment.js";

/** @import { SeekOptions } from "../worldd.js" */
/** @typedef {{at?: number | string | null, speed?: number}} Seek As the daemon takes it. */

/**
 * @param {SeekOptions} options
 * @returns {Seek}
 */
export const toSeek = ({ at, speed }) => ({ at: momentToWire("at", at), speed });

/** Where in time a stream is headed, and how fast: what a reconnect must ask for again. */
export class Playhead {
  /** @type {number | undefined} */
  speed;
  /** @type {Seek | undefined} The last seek with `at`, until its frame is in the mirror. */
  target;

  /** @type {Seek | undefined} The target when the arriving frame began. */
  #frameTarget;
  /** @type {(() => void)[]} */
  #waiting = [];

  /** @param {Seek} seek */
  set(seek) {
    this.speed = seek.speed ?? this.speed;
    if (seek.at !== undefined) this.target = seek;
  }

  /** The parts of a frame that began before a seek's reply are still of the old tick. */
  frameBegan() {
    this.#frameTarget = this.target;
  }

  frameApplied() {
    if (this.#frameTarget !== this.target) return;
    this.target = undefined;
    this.release();
  }

  /** @param {() => void} callback Runs when the target is reached, or on `release`. */
  onArrival(callback) {
    this.#waiting.push(callback);
  }

  release() {
    for (const callback of this.#waiting.splice(0)) callback();
  }
}
