// The only file that names the `ws` package. Bundles for browsers get no-ws.js in its place.

/**
 * Node's WebSocket class, or undefined where the platform's own must do.
 * @returns {Promise<typeof import("ws").WebSocket | undefined>}
 */
export async function loadWs() {
  if (!globalThis.process?.versions?.node) return undefined;
  try {
    // A test runner that plays a browser resolves this to a stub without the class.
    return (await import("ws")).WebSocket;
  } catch {
    // Bundled into an ES module, `ws` cannot require Node's modules. So try the installed one, by
    // a name that bundlers do not follow.
    const name = ["w", "s"].join("");
    return (await import(/* webpackIgnore: true */ /* @vite-ignore */ name)).WebSocket;
  }
}
