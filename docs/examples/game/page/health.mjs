// Tells the player why the sea stands still. Frames cannot, as each of the causes just stops them.

const ASK_MS = 250;
const PATIENCE_MS = 1500;
/** The rules stamp the board every sixth tick. */
const STALE_TICKS = 30;

/**
 * Gives a function that stops the watch.
 * @param {import("worldd").Client} client
 * @param {(trouble: string) => void} show Gets "" while all is well.
 */
export function watchHealth(client, show) {
  let isWatching = true;
  let last = { tick: -1, seenMs: 0 };

  async function diagnose() {
    const [{ tick }, { value: board }] = await Promise.all([
      client.call("query.run", { query: "+Diver", limit: 1 }),
      client.call("resource.get", { name: "Board" }),
    ]);
    if (tick !== last.tick) last = { tick, seenMs: performance.now() };
    if (performance.now() - last.seenMs > PATIENCE_MS) return "The game is paused.";
    return tick - board.tick > STALE_TICKS ? "The game's rules have stopped." : "";
  }

  /** @param {string} trouble */
  const tell = (trouble) => isWatching && show(trouble);
  const tellOfNetwork = () => tell("The connection is lost. Reconnecting…");

  (async () => {
    while (isWatching) {
      const timer = setTimeout(tellOfNetwork, PATIENCE_MS);
      await diagnose().then(tell, (error) =>
        error.kind === "Disconnected" ? tellOfNetwork() : tell(error.message),
      );
      clearTimeout(timer);
      await new Promise((resolve) => setTimeout(resolve, ASK_MS));
    }
  })();
  return () => void (isWatching = false);
}
