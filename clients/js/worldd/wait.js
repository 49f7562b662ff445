/** A timer set for longer, which is 24 days, would fire at once. */
const MAX_TIMER_MS = 2 ** 31 - 1;

/**
 * Waits for a time, but no longer than a timer can, or until the signal aborts.
 * @param {number} delayMs
 * @param {AbortSignal} signal
 * @returns {Promise<void>}
 */
export function wait(delayMs, signal) {
  return new Promise((resolve) => {
    const wake = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", wake);
      resolve();
    };
    const timer = setTimeout(wake, Math.min(delayMs, MAX_TIMER_MS));
    signal.addEventListener("abort", wake);
    if (signal.aborted) wake();
  });
}
