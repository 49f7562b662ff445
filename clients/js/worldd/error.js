/** @import { Data, ErrorKind } from "../worldd.js" */

export class WorlddError extends Error {
  /**
   * @param {ErrorKind} kind
   * @param {string} message
   * @param {{code?: number, data?: Data, cause?: unknown}} [details]
   */
  constructor(kind, message, { code, data = {}, cause } = {}) {
    super(message, cause === undefined ? undefined : { cause });
    this.name = "WorlddError";
    this.kind = kind;
    /** @type {string | undefined} */
    this.path = data.path;
    this.detail = data.detail;
    /** @type {string | undefined} */
    this.reason = data.reason;
    this.code = code;
    this.data = data;
  }
}

/** @typedef {{code: number, message: string, data?: Data}} WireError */

/** @param {WireError} error */
export function fromWire({ code, message, data }) {
  return new WorlddError(data?.kind ?? "Unknown", message, { code, data });
}

/**
 * @param {string} message
 * @param {unknown} [cause]
 */
export function disconnected(message, cause) {
  return new WorlddError("Disconnected", message, { cause });
}

/**
 * Makes what a user's callback threw an uncaught error, once the client has finished its own work.
 * @param {unknown} error
 */
export function throwLater(error) {
  queueMicrotask(() => {
    throw error;
  });
}
