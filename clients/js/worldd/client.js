import { Backoff, MAX_DELAY_MS } from "./backoff.js";
import { bindMethods } from "./bind.js";
import { disconnected, throwLater, WorlddError } from "./error.js";
import { fetchHistory } from "./history.js";
import { Link } from "./link.js";
import { refuseInvalidDates } from "./moment.js";
import { refuseUnknown } from "./options.js";
import { Retries } from "./retries.js";
import { Session } from "./session.js";
import { openSocket, socketUrl } from "./socket.js";
import { Stream } from "./stream.js";

/** @import * as api from "../worldd.js" */

const DEFAULT_ADDRESS = "127.0.0.1:7373";
const DEFAULT_TIMEOUT_MS = 15000;
const DEFAULT_RETRY_TIMEOUT_MS = 60000;
/** Half of the hour for which the daemon keeps a key. */
const MAX_RETRY_TIMEOUT_MS = 1800000;

/** The methods that act on no world, and those too drastic to act on one by default. */
const WORLDLESS = [
  /^(server\.|rpc\.|auth\.(login|info)$|query\.unregister$|stream\.(?!subscribe$))/,
  /^world\.(list|create|drop)$/,
];

/** @type {typeof api.connect} */
export async function connect(address = DEFAULT_ADDRESS, options = {}) {
  refuseUnknown("connect", options, ["world", "token", "onStatus", "timeoutMs", "retryTimeoutMs"]);
  const client = new Client(socketUrl(address), options);
  await client.open();
  return client;
}

/**
 * One link after another, and the streams and retries that outlive them.
 * @implements {api.Client}
 */
class Client {
  /** @type {api.Status} */
  status = "connected";

  #url;
  #world;
  #session;
  #retries;
  #onStatus;
  #timeoutMs;
  /** @type {Link | undefined} Only while it is logged in and alive. */
  #link;
  /** @type {string | undefined} Lets the next link end the last, if the daemon still has it. */
  #key;
  /** @type {Set<Stream>} */
  #streams = new Set();
  #closing = new AbortController();
  #backoff = new Backoff();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #retryTimer;

  /**
   * @param {URL} url
   * @param {api.ConnectOptions} options
   */
  constructor(url, options) {
    const { world, onStatus, timeoutMs = DEFAULT_TIMEOUT_MS } = options;
    const { retryTimeoutMs = DEFAULT_RETRY_TIMEOUT_MS } = options;
    if (!(timeoutMs >= 1 && timeoutMs < 2 ** 30)) {
      throw new RangeError(`timeoutMs must be from 1 to 2^30, not ${timeoutMs}`);
    }
    if (!(retryTimeoutMs >= 1 && retryTimeoutMs <= MAX_RETRY_TIMEOUT_MS)) {
      const range = `from 1 to ${MAX_RETRY_TIMEOUT_MS}`;
      throw new RangeError(`retryTimeoutMs must be ${range}, not ${retryTimeoutMs}`);
    }
    const token = options.token ?? globalThis.process?.env?.WORLDD_TOKEN;
    this.#url = url;
    this.#world = world;
    this.#session = new Session(token, timeoutMs, this.#closing.signal);
    this.#retries = new Retries(Number(retryTimeoutMs));
    this.#onStatus = onStatus;
    this.#timeoutMs = timeoutMs;
    bindMethods(this);
  }

  /**
   * @param {string} method
   * @param {{world?: string, once?: boolean | string}} [params]
   */
  async call(method, params) {
    refuseInvalidDates(params);
    if (this.#world !== undefined && !WORLDLESS.some((pattern) => pattern.test(method))) {
      params = { ...params, world: params?.world ?? this.#world };
    }
    if (params?.once === false) params = { ...params, once: undefined };
    const isRetried = params?.once === true || typeof params?.once === "string";
    if (params && isRetried && this.status !== "closed") return this.#retries.call(method, params);
    if (!this.#link) throw disconnected(`cannot call ${method}: the connection is ${this.status}`);
    return this.#link.call(method, params);
  }

  /**
   * @param {string} name
   * @param {object} [args]
   * @param {api.ProcedureOptions} [options]
   */
  async procedure(name, args, options = {}) {
    refuseUnknown("procedure", options, ["once", "from", "world"]);
    const params = { name, args: args ?? undefined, ...options };
    return (await this.call("procedure.call", params)).value;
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

  /**
   * @param {api.EntityReference} entity
   * @param {readonly string[] | null} [components]
   * @param {api.HistoryOptions} [options]
   */
  history(entity, components, options = {}) {
    return fetchHistory(this, entity, components, options);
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
      for (const stream of this.#streams) stream.interrupt();
      // A daemon that accepts and then drops its clients is backed off from too.
      if (performance.now() - openedMs > MAX_DELAY_MS) this.#backoff.reset();
      this.#recover(link.farewell ?? error);
    };
    try {
      if (signal.aborted) abort();
      link.keepAlive(this.#key, (key) => (this.#key = key));
      await this.#session.logIn(link);
      if (link.lost) throw link.lost;
    } catch (error) {
      abort();
      throw link.farewell && this.#session.isFinal(link.farewell) ? link.farewell : error;
    }
    this.#link = link;
    this.#session.keepRenewing(link).catch((error) => this.#finish(error));
    for (const stream of this.#streams) stream.start(link);
    this.#retries.resume(link, this.#session.keyOwner);
    this.#setStatus("connected");
  }

  /**
   * Reconnects later, or closes if that could not help.
   * @param {WorlddError} cause
   */
  #recover(cause) {
    if (this.#closing.signal.aborted) return;
    if (this.#session.isFinal(cause)) return this.#finish(cause);
    if (cause.reason === "expired") this.#session.forgetToken();
    this.#retryTimer = setTimeout(() => this.#retry(), this.#backoff.nextMs());
    this.#setStatus("reconnecting", cause);
  }

  async #retry() {
    try {
      await this.open();
    } catch (error) {
      if (!(error instanceof WorlddError)) throw error;
      this.#recover(error);
    }
  }

  /** @param {WorlddError} [error] */
  #finish(error) {
    clearTimeout(this.#retryTimer);
    this.#closing.abort();
    this.#retries.close(error);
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
