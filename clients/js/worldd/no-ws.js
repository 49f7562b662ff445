// Takes the place of ws.js in bundles for browsers: see "browser" in package.json.

export async function loadWs() {
  return undefined;
}
