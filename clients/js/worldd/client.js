import { bindMethods } from "./bind.js";
import { disconnected, throwLater, WorlddError } from "./error.js";
import { Link } from "./link.js";
import { refuseUnknown } from "./options.js";
import { openSocket, socketUrl } from "./socket.js";
import { Stream } from "./stream.js";

/** @import * as api from "../worldd.js" */

const DEFAULT_ADDRESS = "127.0.0.1:7373";
const DEFAULT_TIMEOUT_MS = 15000;
const FIRST_RETRY_MS = 100;
const MAX_RETRY_MS = 3000;

/** The methods that act on no world, and those too drastic to act on one by default. */
const WORLDLESS = [
  /^(server\.|rpc\.|auth\.login$|query\.unregister$|stream\.(?!subscribe$))/,
  /^world\.(list|create|drop)$/,
];

/** @type {typeof api.connect} */
export async function connect(address = DEFAULT_ADDRESS, options = {}) {
  refuseUnknown("connect", options, ["world", "token", "onStatus", "timeoutMs"]);
  const client = new Client(socketUrl(address), options);
  await client.open();
  return client;
}

/**
 * One link after another, and the streams that outlive them.
 * @implements {api.Client}
 */
class Client {
  /** @type {api.Status} */
  status = "connected";

  #url;
  #world;
  #token;
  #onStatus;
  #timeoutMs;
  /** @type {Link | undefined} Only while it is logged in and alive. */
  #link;
  /** @type {string | undefined} Lets the next link end the last, if the daemon still has it. */
  #key;
  /** @type {Set<Stream>} */
  #streams = new Set();
  #closing = new AbortController();
  #retryMs = FIRST_RETRY_MS;
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #retryTimer;

  /**
   * @param {URL} url
   * @param {api.ConnectOptions} options
   */
  constructor(url, { world, token, onStatus, timeoutMs = DEFAULT_TIMEOUT_MS }) {
    if (!(timeoutMs >= 1 && timeoutMs < 2 ** 30)) {
      throw new RangeError(`timeoutMs must be from 1 to 2^30, not ${timeoutMs}`);
    }
    this.#url = url;
    this.#world = world;
    this.#token = token ?? globalThis.process?.env?.WORLDD_TOKEN;
    this.#onStatus = onStatus;
    this.#timeoutMs = timeoutMs;
    bindMethods(this);
  }

  /**
   * @param {string} method
   * @param {{world?: string}} [params]
   */
  async call(method, params) {
    if (!this.#link) throw disconnected(`cannot call ${method}: the connection is ${this.status}`);
    if (this.#world === undefined || WORLDLESS.some((pattern) => pattern.test(method))) {
      return this.#link.call(method, params);
    }
    return this.#link.call(method, { ...params, world: params?.world ?? this.#world });
  }

  /**
   * @param {api.Query | null} query
   * @param {api.SubscribeOptions<any>} [options]
   * @returns {api.Stream<any>}
   */
  subscribe(query, options = {}) {
    const stream = new Stream(query, { ...options, world: options.world ?? this.#world }, () =>
      this.#streams.delete(stream),
    );
    this.#streams.add(stream);
    if (this.#link) stream.start(this.#link);
    else if (this.status === "closed") {
      queueMicrotask(() => stream.fail(disconnected("the connection is closed")));
    }
    return stream;
  }

  close() {
    for (const stream of this.#streams) stream.unsubscribe();
    this.#finish();
  }

  /** Makes one attempt to connect and log in. */
  async open() {
    const { signal } = this.#closing;
    const link = new Link(await openSocket(this.#url, this.#timeoutMs, signal), this.#timeoutMs);
    const abort = () => link.close(disconnected("the connection was closed"));
    signal.addEventListener("abort", abort);
    const openedMs = performance.now();
    link.onLost = (error) => {
      signal.removeEventListener("abort", abort);
      if (this.#link !== link) return;
      this.#link = undefined;
      // A daemon that accepts and then drops its clients is backed off from too.
      if (performance.now() - openedMs > MAX_RETRY_MS) this.#retryMs = FIRST_RETRY_MS;
      this.#retryLater(error);
    };
    try {
      if (signal.aborted) abort();
      link.keepAlive(this.#key, (key) => (this.#key = key));
      if (this.#token) await link.call("auth.login", { token: this.#token });
      else await link.call("server.ping");
    } catch (error) {
      abort();
      throw error;
    }
    if (link.lost) throw link.lost;
    this.#link = link;
    for (const stream of this.#streams) stream.start(link);
    this.#setStatus("connected");
  }

  /** @param {WorlddError} cause */
  #retryLater(cause) {
    if (this.#closing.signal.aborted) return;
    // The jitter keeps the clients of a restarted daemon from all coming back at once.
    const delayMs = this.#retryMs * (0.5 + Math.random() / 2);
    this.#retryMs = Math.min(2 * this.#retryMs, MAX_RETRY_MS);
    this.#retryTimer = setTimeout(() => this.#retry(), delayMs);
    this.#setStatus("reconnecting", cause);
  }

  async #retry() {
    try {
      await this.open();
    } catch (error) {
      if (!(error instanceof WorlddError)) throw error;
      if (error.kind === "Unauthorized") this.#finish(error);
      else this.#retryLater(error);
    }
  }

  /** @param {WorlddError} [error] */
  #finish(error) {
    clearTimeout(this.#retryTimer);
    this.#closing.abort();
    this.#setStatus("closed", error);
    if (error) for (const stream of this.#streams) stream.fail(error);
  }

  /**
   * @param {api.Status} status
   * @param {WorlddError} [error]
   */
  #setStatus(status, error) {
    if (status === this.status) return;
    this.status = status;
    try {
      this.#onStatus?.(status, error);
    } catch (thrown) {
      throwLater(thrown);
    }
  }
}
