/** @import { Moment } from "../worldd.js" */

/**
 * A tick or a time as the daemon takes it. JSON would turn an invalid date into `null`, which means
 * the present.
 * @param {string} option
 * @param {Moment | null | undefined} moment
 */
export function momentToWire(option, moment) {
  if (typeof moment !== "object" || moment === null) return moment;
  const time = moment.toJSON?.();
  if (typeof time === "string") return time;
  throw new TypeError(`"${option}" must be a tick, an RFC 3339 time or a valid Date`);
}
