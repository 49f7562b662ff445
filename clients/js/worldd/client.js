import { Backoff, MAX_DELAY_MS } from "./backoff.js";
import { bindMethods } from "./bind.js";
import { disconnected, throwLater, WorlddError } from "./error.js";
import { fetchHistory } from "./history.js";
import { copyJoin, isPutOff, mayPass, Membership } from "./join.js";
import { Link } from "./link.js";
import { refuseInvalidDates } from "./moment.js";
import { refuseUnknown } from "./options.js";
import { Retries } from "./retries.js";
import { Session } from "./session.js";
import { openSocket, socketUrl } from "./socket.js";
import { Stream } from "./stream.js";
import { wait } from "./wait.js";

/** @import * as api from "../worldd.js" */

const OPTIONS = ["world", "token", "join", "onStatus", "timeoutMs", "retryTimeoutMs"];
const DEFAULT_ADDRESS = "127.0.0.1:7373";
const DEFAULT_TIMEOUT_MS = 15000;
const DEFAULT_RETRY_TIMEOUT_MS = 60000;
/** Half of the hour for which the daemon keeps a key. */
const MAX_RETRY_TIMEOUT_MS = 1800000;

/** The methods that act on no world, and those too drastic to act on one by default. */
const WORLDLESS = [
  /^(server\.|rpc\.|node\.|auth\.(login|info)$|query\.unregister$|stream\.(?!subscribe$))/,
  /^(world\.(list|create|drop)|template\.list)$/,
];

/** @type {typeof api.connect} */
export async function connect(address = DEFAULT_ADDRESS, options = {}) {
  refuseUnknown("connect", options, OPTIONS);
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
  /** @type {number | null} */
  entity = null;

  #url;
  #world;
  /** @type {Session | Membership} */
  #session;
  #retries;
  #onStatus;
  #timeoutMs;
  #retryTimeoutMs;
  /** @type {Link | undefined} Only while it is logged in and alive. */
  #link;
  /** @type {string | undefined} Lets the next link end the last, if the daemon still has it. */
  #key;
  /** @type {Set<Stream>} */
  #streams = new Set();
  /** Aborts when the status becomes `closed`. A join after that makes another. */
  #closing = new AbortController();
  #wasClosedByUser = false;
  #backoff = new Backoff();
  /** @type {ReturnType<typeof setTimeout> | undefined} */
  #retryTimer;
  /** @type {WorlddError | undefined} Why there is no link. */
  #loss;
  /** @type {Promise<unknown>} Joins and attempts to reconnect take turns. This is the last. */
  #turn = Promise.resolve();
  /** How many calls of `join` are unanswered. While there are any, it is for them to reconnect. */
  #joinCount = 0;
  #lastSeq = 0;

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
    if (options.join !== undefined && options.token !== undefined) {
      throw new TypeError('connect takes the option "token" or the option "join", not both');
    }
    this.#url = url;
    this.#world = world;
    this.#onStatus = onStatus;
    this.#timeoutMs = timeoutMs;
    this.#retryTimeoutMs = Number(retryTimeoutMs);
    this.#retries = new Retries(this.#retryTimeoutMs);
    const token = options.token ?? globalThis.process?.env?.WORLDD_TOKEN;
    this.#session =
      options.join === undefined
        ? new Session(token, timeoutMs, this.#closing.signal)
        : this.#membership(copyJoin(options.join));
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
    const owner = {
      onDone: () => void this.#streams.delete(stream),
      isMoving: () => this.#joinCount > 0,
    };
    const stream = new Stream(query, { ...options, world: options.world ?? this.#world }, owner);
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
    // The pages must all come from one world, though the client may move between two.
    const world = options.world ?? this.#world;
    return fetchHistory(this, entity, components, { ...options, world });
  }

  /** @param {api.JoinOptions} options */
  async join(options) {
    const copy = copyJoin(options);
    this.#joinCount++;
    clearTimeout(this.#retryTimer);
    try {
      await this.#inTurn(() => this.#move(copy));
    } finally {
      this.#joinCount--;
      if (!this.#link && this.#loss) this.#recover(this.#loss);
    }
  }

  /**
   * @param {object} data
   * @param {api.InputOptions} [options]
   */
  sendInput(data, options = {}) {
    refuseUnknown("sendInput", options, ["seen"]);
    const seq = ++this.#lastSeq;
    this.#link?.sendInput({ world: this.#world, seq, data, seen: options.seen });
    return seq;
  }

  close() {
    this.#wasClosedByUser = true;
    for (const stream of this.#streams) stream.unsubscribe();
    this.#finish();
  }

  /** Makes the first link. Only a join that the daemon puts off is tried again. */
  async open() {
    const deadlineMs = performance.now() + this.#timeoutMs;
    for (const backoff = new Backoff(); ;) {
      try {
        return await this.#attempt();
      } catch (error) {
        const leftMs = deadlineMs - performance.now();
        const isJoin = this.#session instanceof Membership;
        if (!(isJoin && error instanceof WorlddError && isPutOff(error) && leftMs > 0)) throw error;
        await wait(Math.min(backoff.nextMs(), leftMs), this.#closing.signal);
      }
    }
  }

  /** Makes one attempt to connect, and to log in or join. */
  async #attempt(session = this.#session) {
    const { signal } = this.#closing;
    const link = new Link(await openSocket(this.#url, this.#timeoutMs, signal), this.#timeoutMs);
    const abort = () => link.close(disconnected("the connection was closed"));
    signal.addEventListener("abort", abort);
    const openedMs = performance.now();
    link.onLost = (error) => {
      signal.removeEventListener("abort", abort);
      this.#key = link.key ?? this.#key;
      if (this.#link !== link) return;
      this.#link = undefined;
      for (const stream of this.#streams) stream.interrupt();
      // A daemon that accepts and then drops its clients is backed off from too.
      if (performance.now() - openedMs > MAX_DELAY_MS) this.#backoff.reset();
      this.#recover(link.farewell ?? error);
    };
    try {
      if (signal.aborted) abort();
      link.keepAlive(this.#key);
      await session.logIn(link);
      if (link.lost) throw link.lost;
    } catch (error) {
      abort();
      throw link.farewell && session.isFinal(link.farewell) ? link.farewell : error;
    }
    this.#adopt(session);
    if (link.lost) throw link.lost; // An `ended` callback closed the client.
    const last = this.#link;
    this.#link = link;
    last?.close(disconnected(`the client has joined "${this.#world}"`));
    if (session instanceof Session)
      session.keepRenewing(link).catch((error) => this.#finish(error));
    for (const stream of this.#streams) stream.start(link);
    this.#retries.resume(link, session.keyOwner);
    this.#setStatus("connected");
  }

  /** @param {api.JoinOptions} options */
  #membership(options) {
    const { signal } = this.#closing;
    return new Membership(options, this.#world, this.#session, this.#timeoutMs, signal);
  }

  /** @param {() => Promise<void>} task */
  #inTurn(task) {
    const outcome = this.#turn.then(task);
    this.#turn = outcome.catch(() => {});
    return outcome;
  }

  /**
   * Joins on the link that there is, or else on a new one, for as long as that may yet work.
   * @param {api.JoinOptions} options
   */
  async #move(options) {
    if (this.#wasClosedByUser) throw disconnected("cannot join: the connection is closed");
    if (this.#closing.signal.aborted) this.#closing = new AbortController();
    const { signal } = this.#closing;
    const membership = this.#membership(options);
    const deadlineMs = Date.now() + this.#retryTimeoutMs;
    for (const backoff = new Backoff(); ;) {
      // Calls under a token need not name their world, so a first join leaves their link to them.
      const link = this.#session instanceof Membership ? this.#link : undefined;
      try {
        if (!link) return await this.#attempt(membership);
        await membership.logIn(link);
        this.#adopt(membership);
        return this.#retries.resume(link, membership.keyOwner);
      } catch (error) {
        if (!(error instanceof WorlddError && mayPass(error))) throw error;
        const delayMs = link?.farewell?.reason === "dropped" ? 0 : backoff.nextMs();
        if (Date.now() + delayMs > deadlineMs) throw error;
        await wait(delayMs, signal);
        if (signal.aborted) throw error;
      }
    }
  }

  /**
   * Takes on a session that has just logged in. If it is a new one, all that was meant for the last
   * ends. Each call and input names its world, so none that is on its way can reach another.
   * @param {Session | Membership} session
   */
  #adopt(session) {
    const isNew = session !== this.#session;
    this.#session = session;
    this.entity = session.entity;
    if (session instanceof Membership) this.#world = session.world;
    if (!isNew) return;
    const message = `the client has joined "${this.#world}"`;
    this.#retries.giveUpAll(message);
    const error = new WorlddError("Unauthorized", message, { data: { reason: "joined" } });
    for (const stream of [...this.#streams]) stream.fail(error);
  }

  /**
   * Reconnects later, or closes if that could not help.
   * @param {WorlddError} cause
   */
  #recover(cause) {
    if (this.#closing.signal.aborted || this.status === "closed") return;
    this.#loss = cause;
    if (this.#joinCount === 0) {
      if (this.#session.isFinal(cause)) return this.#finish(cause);
      if (cause.reason === "expired" && this.#session instanceof Session)
        this.#session.forgetToken();
      this.#retryTimer = setTimeout(() => this.#retry(), this.#backoff.nextMs());
    }
    this.#setStatus("reconnecting", cause);
  }

  async #retry() {
    try {
      await this.#inTurn(() => this.#attempt());
    } catch (error) {
      if (!(error instanceof WorlddError)) throw error;
      this.#recover(error);
    }
  }

  /** @param {WorlddError} [error] */
  #finish(error) {
    clearTimeout(this.#retryTimer);
    this.#closing.abort();
    this.#retries.giveUpAll("the connection is closed", error);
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
