import { Backoff } from "./backoff.js";
import { disconnected, WorlddError } from "./error.js";
import { wait } from "./wait.js";

/** @import { TokenFunction } from "../worldd.js" */
/** @import { Link } from "./link.js" */

/** A token is renewed when this much of the time that it had left has passed. */
const RENEWAL_FRACTION = 2 / 3;
/** A backend that gives the same token again is asked ever sooner, down to this. */
const MIN_RENEWAL_MS = 100;

/** The client's token: logs links in with it, and gets the next from a token function. */
export class Session {
  /** @type {number | string | undefined} Whose `once` keys: a player's entity, or else a token. */
  keyOwner;

  /** @type {string | undefined} */
  #token;
  /** @type {TokenFunction | undefined} */
  #tokenFunction;
  #timeoutMs;
  #closing;
  /** The token function's failures are logged once until it works again. */
  #logsFailure = false;

  /**
   * @param {string | TokenFunction | undefined} token
   * @param {number} timeoutMs
   * @param {AbortSignal} closing
   */
  constructor(token, timeoutMs, closing) {
    if (typeof token === "function") this.#tokenFunction = token;
    else this.#token = token;
    this.#timeoutMs = timeoutMs;
    this.#closing = closing;
  }

  /**
   * Whether this end of a link, or failure to make one, is the end of the client.
   * @param {WorlddError} error
   */
  isFinal({ kind, reason }) {
    if (reason === "expired") return !this.#tokenFunction;
    return reason === "dropped" || (kind === "Unauthorized" && reason !== "timeout");
  }

  /** Spares the next link a login that is sure to be refused. */
  forgetToken() {
    this.#token = undefined;
  }

  /**
   * The token function is asked only while a link is open. So a daemon that is down costs the
   * backend nothing, and no restart can explain why a fresh token is refused.
   * @param {Link} link
   */
  async logIn(link) {
    if (!this.#tokenFunction) {
      return this.#token ? this.#present(link, this.#token) : link.call("server.ping");
    }
    try {
      if (this.#token) return await this.#present(link, this.#token);
    } catch (error) {
      if (/** @type {WorlddError} */ (error).kind !== "Unauthorized") throw error;
      this.forgetToken();
    }
    this.#token = await this.#ask();
    return this.#present(link, this.#token);
  }

  /**
   * Renews a player's token for as long as the link lives. Rejects only if the token function ends
   * the session: after any other failure, the old token is still good.
   * @param {Link} link
   */
  async keepRenewing(link) {
    if (!this.#tokenFunction || typeof this.keyOwner !== "number") return;
    const backoff = new Backoff();
    let isDue = false;
    while (!link.lost) {
      try {
        if (isDue) {
          await this.#renew(link);
          backoff.reset();
        } else {
          const { ttl } = await link.call("auth.info");
          await wait(Math.max(1000 * ttl * RENEWAL_FRACTION, MIN_RENEWAL_MS), link.signal);
        }
        isDue = !isDue;
      } catch (error) {
        const { kind, reason } = /** @type {WorlddError} */ (error);
        if (reason === "declined") throw error;
        if (kind === "MethodNotFound") return; // Release 0.1 cannot renew.
        await wait(backoff.nextMs(), link.signal);
      }
    }
  }

  /** @param {Link} link */
  async #renew(link) {
    const token = await this.#ask();
    try {
      await this.#present(link, token);
    } catch (error) {
      const { kind, message } = /** @type {WorlddError} */ (error);
      if (kind !== "Unauthorized") throw error;
      // Asking again at once would bring another like it, so this counts as the turn's renewal.
      console.warn(`worldd: a renewal was refused: ${message}`);
    }
  }

  /**
   * @param {Link} link
   * @param {string} token
   */
  async #present(link, token) {
    const { entity } = await link.call("auth.login", { token });
    this.#token = token;
    this.keyOwner = entity ?? token;
  }

  async #ask() {
    let token;
    try {
      token = await this.#callInTime();
      if (token !== null && (typeof token !== "string" || token === "")) {
        const given = token === "" ? "an empty string" : `a value of type ${typeof token}`;
        throw new TypeError(`it must give a token or null, not ${given}`);
      }
    } catch (cause) {
      const text = cause instanceof Error ? cause.message : String(cause);
      const error = disconnected(`the token function failed: ${text}`, cause);
      if (this.#logsFailure && !this.#closing.aborted) console.warn(`worldd: ${error.message}`);
      this.#logsFailure = false;
      throw error;
    }
    this.#logsFailure = true;
    if (token !== null) return token;
    const data = { reason: "declined" };
    throw new WorlddError("Unauthorized", "the token function ended the session", { data });
  }

  /** A backend that hangs must neither stall the reconnects nor outlast `close`. */
  async #callInTime() {
    const waiting = new AbortController();
    const stopWaiting = () => waiting.abort();
    this.#closing.addEventListener("abort", stopWaiting);
    const timeOut = async () => {
      await wait(this.#timeoutMs, waiting.signal);
      throw new Error(`no answer in ${this.#timeoutMs} ms`);
    };
    try {
      return await Promise.race([this.#tokenFunction?.call(undefined), timeOut()]);
    } finally {
      this.#closing.removeEventListener("abort", stopWaiting);
      stopWaiting();
    }
  }
}
