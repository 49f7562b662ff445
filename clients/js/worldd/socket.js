// Opens a WebSocket: the browser's own, or in Node one of the `ws` package.

import { disconnected } from "./error.js";
import { Watchdog } from "./watchdog.js";
import { loadWs } from "./ws.js";

const NEWLINE = 0x0a;

/**
 * What the two kinds of WebSocket have in common. The listeners do not start as empty functions,
 * since Rollup would then remove the calls to them.
 */
export class Socket {
  /** @type {(() => void) | undefined} */
  onBytes;
  /** @type {((message: string | Uint8Array) => void) | undefined} */
  onMessage;
  /** @type {(() => void) | undefined} */
  onClose;

  #raw;

  /**
   * @param {{readyState: number, OPEN: number, send(text: string): void}} raw
   * @param {() => void} close Returns at once, without waiting for a peer that may be dead.
   * @param {boolean} seesBytes Whether `onBytes` runs for a part of a message too.
   */
  constructor(raw, close, seesBytes) {
    this.#raw = raw;
    this.close = close;
    this.seesBytes = seesBytes;
  }

  /** @param {string} text */
  send(text) {
    // A browser logs an error for each message to a socket whose close event is yet to come.
    if (this.#raw.readyState === this.#raw.OPEN) this.#raw.send(text);
  }
}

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
  const NodeSocket = await loadWs().catch((error) => {
    if (globalThis.WebSocket) return undefined;
    throw new Error(`worldd needs the package "ws" here: ${error.message}`, { cause: error });
  });
  const { raw, socket } = NodeSocket ? inNode(url, NodeSocket) : inBrowser(url);
  return new Promise((resolve, reject) => {
    const watchdog = new Watchdog(timeoutMs, () => fail(`no answer in ${timeoutMs} ms`));
    const abort = () => fail("the connection was closed");
    const settle = () => {
      watchdog.stop();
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
    raw.onclose = () => socket.onClose?.();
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
  const raw = new WebSocket(url.href);
  raw.binaryType = "arraybuffer";
  const socket = new Socket(raw, () => raw.close(), false);
  /** @type {Uint8Array[]} Of a long message, which the daemon cuts up so we see it arrive. */
  const pieces = [];
  raw.onmessage = ({ data }) => {
    socket.onBytes?.();
    if (typeof data === "string") return socket.onMessage?.(data);
    const piece = new Uint8Array(data);
    pieces.push(piece);
    if (piece[piece.length - 1] === NEWLINE) socket.onMessage?.(join(pieces.splice(0)));
  };
  return { raw, socket };
}

/** @param {Uint8Array[]} pieces */
function join(pieces) {
  const whole = new Uint8Array(pieces.reduce((length, piece) => length + piece.length, 0));
  let at = 0;
  for (const piece of pieces) {
    whole.set(piece, at);
    at += piece.length;
  }
  return whole;
}

/**
 * @param {URL} url
 * @param {typeof import("ws").WebSocket} NodeSocket
 */
function inNode(url, NodeSocket) {
  const options = {
    // One message a turn, as in browsers, so that whoever awaits a reply runs before later frames.
    allowSynchronousEvents: false,
    // Otherwise Node 18 tries only the first address of "localhost", which may be ::1.
    autoSelectFamily: true,
    perMessageDeflate: false,
    // The daemon's `--max-reply` is the limit. `ws` would drop the connection at 100 MiB.
    maxPayload: 0,
  };
  const raw = new NodeSocket(url.href, options);
  const socket = new Socket(raw, () => raw.terminate(), true);
  // Listening to the TCP socket before `ws` does would take its first bytes.
  raw.once("upgrade", ({ socket: tcp }) =>
    raw.once("open", () => tcp.on("data", () => socket.onBytes?.())),
  );
  raw.on("message", (bytes) => {
    socket.onBytes?.(); // While messages wait their turn, `ws` reads no more.
    socket.onMessage?.(/** @type {Buffer} */ (bytes));
  });
  return { raw, socket };
}
