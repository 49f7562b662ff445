/** A link is dead after this many intervals of silence. */
export const INTERVALS = 3;
const CHECKS_PER_INTERVAL = 5;

/**
 * Tells when nothing has arrived for a time. A clock also runs while a laptop sleeps, a hidden
 * tab's timers are held back or the event loop is blocked, so any such pause counts as one interval
 * at most, and what came during it is read before the verdict.
 */
export class Watchdog {
  #timer;
  #silentMs = 0;
  #countedAtMs = performance.now();

  /**
   * @param {number} timeoutMs
   * @param {() => void} onDead
   * @param {() => void} [onQuiet] Runs half-way there.
   */
  constructor(timeoutMs, onDead, onQuiet) {
    const intervalMs = timeoutMs / INTERVALS;
    this.#timer = setInterval(() => {
      // Judging by the check before leaves the event loop a turn to read the socket.
      if (this.#silentMs >= timeoutMs) return onDead();
      const nowMs = performance.now();
      const wasQuiet = this.#silentMs >= timeoutMs / 2;
      this.#silentMs += Math.min(nowMs - this.#countedAtMs, intervalMs);
      this.#countedAtMs = nowMs;
      if (!wasQuiet && this.#silentMs >= timeoutMs / 2) onQuiet?.();
    }, intervalMs / CHECKS_PER_INTERVAL);
  }

  heard() {
    this.#silentMs = 0;
    this.#countedAtMs = performance.now();
  }

  stop() {
    clearInterval(this.#timer);
  }
}
