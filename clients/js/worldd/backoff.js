const FIRST_DELAY_MS = 100;
export const MAX_DELAY_MS = 3000;

/** The delays between attempts, which double up to a bound. */
export class Backoff {
  #delayMs = FIRST_DELAY_MS;

  nextMs() {
    // The jitter keeps the clients of a restarted daemon from all coming back at once.
    const delayMs = this.#delayMs * (0.5 + Math.random() / 2);
    this.#delayMs = Math.min(2 * this.#delayMs, MAX_DELAY_MS);
    return delayMs;
  }

  reset() {
    this.#delayMs = FIRST_DELAY_MS;
  }
}
