// Opens a WebSocket: the browser's own, or in Node one of the `ws` package.

import { disconnected } from "./error.js";

/**
 * @typedef {object} Socket
 * @property {(text: string) => void} send
 * @property {() => void} close Returns at once, without waiting for a peer that may be dead.
 * @property {(message: string | Uint8Array) => void} onMessage
 * @property {() => void} onClose
 */

/** @param {string | URL} address */
export function socketUrl(address) {
  const text = String(address);
  const full = text.includes("://") ? text.replace(/^http/i, "ws") : `ws://${text}`;
  const url = parseUrl(full);
  if (url?.protocol !== "ws:" && url?.protocol !== "wss:") {
    throw new TypeError(`"${text}" is not an address: give HOST:PORT, or a ws:// or wss:// URL`);
  }
  if (url.pathname === "/") url.pathname = "/ws";
  url.hash = "";
  return url;
}

/** @param {string} text */
function parseUrl(text) {
  try {
    return new URL(text);
  } catch {
    return undefined;
  }
}

/**
 * @param {URL} url
 * @param {number} timeoutMs
 * @param {AbortSignal} signal
 * @returns {Promise<Socket>}
 */
export async function openSocket(url, timeoutMs, signal) {
  const { raw, socket } = globalThis.process?.versions?.node ? await inNode(url) : inBrowser(url);
  return new Promise((resolve, reject) => {
    const timer = setTimeout(() => fail(`no answer in ${timeoutMs} ms`), timeoutMs);
    const abort = () => fail("the connection was closed");
    const settle = () => {
      clearTimeout(timer);
      signal.removeEventListener("abort", abort);
      raw.onerror = () => {}; // A close event follows.
    };
    /** @param {string} reason */
    const fail = (reason) => {
      settle();
      socket.close();
      reject(disconnected(`cannot connect to ${url.host}: ${reason}`));
    };
    // A browser does not tell a page why.
    raw.onerror = (/** @type {any} */ event) =>
      fail(
        event.message || event.error?.code || "is worldd running, and does it allow this origin?",
      );
    raw.onclose = () => socket.onClose();
    raw.onopen = () => {
      settle();
      resolve(socket);
    };
    signal.addEventListener("abort", abort);
    if (signal.aborted) abort();
  });
}

/** @param {URL} url */
function inBrowser(url) {
  const raw = new WebSocket(url);
  const socket = wrap(raw, () => raw.close());
  raw.onmessage = (event) => socket.onMessage(event.data);
  return { raw, socket };
}

/** @param {URL} url */
async function inNode(url) {
  const { WebSocket } = await import("ws");
  const options = {
    // One message a turn, as in browsers, so that whoever awaits a reply runs before later frames.
    allowSynchronousEvents: false,
    // Otherwise Node 18 tries only the first address of "localhost", which may be ::1.
    autoSelectFamily: true,
    perMessageDeflate: false,
  };
  const raw = new WebSocket(url, options);
  const socket = wrap(raw, () => raw.terminate());
  raw.on("message", (bytes) => socket.onMessage(/** @type {Buffer} */ (bytes)));
  return { raw, socket };
}

/**
 * @param {{readyState: number, OPEN: number, send(text: string): void}} raw
 * @param {() => void} close
 * @returns {Socket}
 */
function wrap(raw, close) {
  return {
    send(text) {
      // A browser logs an error for each message to a socket whose close event is yet to come.
      if (raw.readyState === raw.OPEN) raw.send(text);
    },
    close,
    onMessage() {},
    onClose() {},
  };
}
