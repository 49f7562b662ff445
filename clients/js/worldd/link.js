import { decode } from "./decode.js";
import { encode } from "./encode.js";
import { disconnected, fromWire } from "./error.js";

/** @import { Part } from "./apply.js" */
/** @import { WorlddError } from "./error.js" */
/** @import { Socket } from "./socket.js" */
/** @typedef {{resolve(result: any): void, reject(error: WorlddError): void}} Reply */
/** @typedef {{receive(part: Part): void, fail(error: WorlddError): void}} Receiver */

/** JSON-RPC over one socket, for as long as that lives. */
export class Link {
  /** @type {Map<number, Receiver>} Who gets the notifications of each stream. */
  streams = new Map();
  /** @type {(error: WorlddError) => void} */
  onLost = () => {};
  /** @type {WorlddError | undefined} Why the link is closed, if it is. */
  lost;

  #socket;
  /** @type {Map<number, Reply>} In the order sent. */
  #replies = new Map();
  #lastId = 0;
  #heartbeat;
  /** How many heartbeats ago the last message came. */
  #silentBeats = 0;

  /**
   * @param {Socket} socket
   * @param {number} heartbeatMs
   * @param {() => Promise<boolean>} isReachable Tries the daemon by another socket.
   */
  constructor(socket, heartbeatMs, isReachable) {
    this.#socket = socket;
    socket.onMessage = (message) => this.#receive(message);
    socket.onClose = () => this.close(disconnected("the connection was lost"));
    this.#heartbeat = setInterval(() => this.#beat(isReachable), heartbeatMs);
  }

  /**
   * Unlike a promise, `reply` hears the answer before the next message is handled.
   * @param {string} method
   * @param {object | undefined} params
   * @param {Reply} reply
   */
  request(method, params, reply) {
    if (this.lost) return reply.reject(this.lost);
    const id = ++this.#lastId;
    this.#socket.send(encode({ jsonrpc: "2.0", id, method, params }));
    this.#replies.set(id, reply);
  }

  /**
   * @param {string} method
   * @param {object} [params]
   * @returns {Promise<any>}
   */
  call(method, params) {
    return new Promise((resolve, reject) => this.request(method, params, { resolve, reject }));
  }

  /**
   * @param {string} method
   * @param {object} params
   */
  notify(method, params) {
    if (!this.lost) this.#socket.send(encode({ jsonrpc: "2.0", method, params }));
  }

  /** @param {WorlddError} error */
  close(error) {
    if (this.lost) return;
    this.lost = error;
    clearInterval(this.#heartbeat);
    this.#socket.close();
    for (const reply of this.#replies.values()) reply.reject(error);
    this.#replies.clear();
    this.onLost(error);
  }

  /** @param {string | Uint8Array} raw */
  #receive(raw) {
    if (this.lost) return;
    this.#silentBeats = 0;
    let message;
    try {
      message = decode(raw);
    } catch (error) {
      return this.close(disconnected(`the peer sent something other than JSON: ${error}`));
    }
    if (message?.method === "stream.frame") {
      this.streams.get(message.params.stream)?.receive(message.params);
    } else if (message?.method === "stream.end") {
      this.streams.get(message.params.stream)?.fail(fromWire(message.params.error));
    } else if (message?.id !== undefined) {
      // A request that the daemon could not read is answered without its id, but in its turn.
      const id = message.id ?? this.#replies.keys().next().value;
      const reply = this.#replies.get(id);
      this.#replies.delete(id);
      if (message.error) reply?.reject(fromWire(message.error));
      else reply?.resolve(message.result);
    }
  }

  /**
   * Counts beats rather than time, which also passes while a page or a laptop sleeps.
   * @param {() => Promise<boolean>} isReachable
   */
  async #beat(isReachable) {
    const beats = ++this.#silentBeats;
    if (beats === 2) this.request("server.ping", undefined, { resolve() {}, reject() {} });
    if (beats < 3) return;
    // Replies come in order, so the ping may be waiting behind a long call to a healthy daemon.
    if (this.#replies.size > 1 && (await isReachable())) return;
    // If this program was the busy one, the answer is waiting to be read.
    await new Promise((resolve) => setTimeout(resolve));
    if (this.#silentBeats >= beats) this.close(disconnected("the daemon stopped answering"));
  }
}
