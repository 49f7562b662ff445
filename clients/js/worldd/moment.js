import { WorlddError } from "./error.js";

/** @import { Data, Moment } from "../worldd.js" */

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
  const message = `"${option}" must be a tick, an RFC 3339 time or a valid Date`;
  throw new WorlddError("InvalidParams", message);
}

/**
 * Refuses the invalid dates among a call's moments. The daemon refuses whatever else is wrong.
 * @param {Data | undefined} params
 */
export function refuseInvalidDates(params) {
  const { at, since, until, fork } = params ?? {};
  for (const [option, moment] of Object.entries({ at, since, until, "fork.at": fork?.at })) {
    if (typeof moment?.toJSON === "function") momentToWire(option, moment);
  }
}
