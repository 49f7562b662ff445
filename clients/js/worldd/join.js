import { CredentialSource } from "./credential.js";
import { encode } from "./encode.js";
import { refuseUnknown } from "./options.js";

/** @import { JoinOptions } from "../worldd.js" */
/** @import { WorlddError } from "./error.js" */
/** @import { Link } from "./link.js" */

/**
 * Whether the daemon has answered a join with an error that may pass.
 * @param {WorlddError} error
 */
export const isPutOff = ({ kind }) =>
  ["LimitExceeded", "Unavailable", "StorageFailed"].includes(kind);

/** @param {WorlddError} error */
export const mayPass = (error) => error.kind === "Disconnected" || isPutOff(error);

/**
 * Checks a join's options, and copies them, since they are sent again after each reconnect.
 * @param {JoinOptions} options
 * @returns {JoinOptions}
 */
export function copyJoin(options) {
  if (typeof options !== "object" || options === null) {
    throw new TypeError('join takes options, such as {world: "lobby", guest: guestSecret()}');
  }
  refuseUnknown("join", options, ["world", "guest", "jwt", "data"]);
  return { ...options, data: JSON.parse(encode({ data: options.data })).data };
}

/** A player's place in one world: joins it on link after link. It stands in for a `Session`. */
export class Membership {
  /** @type {number | null} */
  entity = null;

  #data;
  /** @type {Pick<JoinOptions, "guest" | "jwt">} */
  #credentials;
  /** @type {CredentialSource | string | undefined} */
  #jwt;

  /**
   * @param {JoinOptions} options
   * @param {string | undefined} world If the options name none.
   * @param {unknown} last The session before, whose credentials carry over if it was a join's.
   * @param {number} timeoutMs
   * @param {AbortSignal} closing
   */
  constructor(options, world, last, timeoutMs, closing) {
    const carriesOver = (options.guest ?? options.jwt) === undefined && last instanceof Membership;
    const { guest, jwt } = carriesOver ? last.#credentials : options;
    if ((guest === undefined) === (jwt === undefined)) {
      throw new TypeError('join needs either the option "guest" or the option "jwt"');
    }
    this.world = options.world ?? world ?? "main";
    this.#data = options.data;
    this.#credentials = { guest, jwt };
    this.#jwt =
      typeof jwt === "function" ? new CredentialSource("jwt", jwt, timeoutMs, closing) : jwt;
  }

  /** Whose `once` keys. */
  get keyOwner() {
    return this.entity;
  }

  /**
   * Whether this end of a link, or failure to make one, is the end of the client.
   * @param {WorlddError} error
   */
  isFinal(error) {
    const { reason } = error;
    return reason ? ["dropped", "revoked", "declined"].includes(reason) : !mayPass(error);
  }

  /** @param {Link} link */
  async logIn(link) {
    const jwt = this.#jwt instanceof CredentialSource ? await this.#jwt.ask() : this.#jwt;
    const params = { world: this.world, guest: this.#credentials.guest, jwt, data: this.#data };
    this.entity = (await link.call("auth.join", params)).entity;
  }
}
