// `worldd/react`. react.d.ts describes everything exported here.

import { useMemo, useSyncExternalStore } from "react";
import { toWire } from "../encode.js";
import { refuseUnknown } from "../options.js";
import { LiveQuery, LOADING } from "./live.js";

/** @import { QueryOptions, QueryState } from "../../react.js" */
/** @import { Client, Query } from "../../worldd.js" */

const OPTIONS = [
  ...["order", "limit", "offset", "aggregate", "resources"],
  ...["world", "every", "decimals", "window", "adapt", "at", "speed"],
];

/** @param {QueryState} state */
const constant = (state) => ({ getState: () => state, listen: () => () => {} });
const WAITING = constant(LOADING);
const IDLE = constant(Object.freeze({ ...LOADING, loading: false }));

/**
 * @param {Client | null | undefined} client
 * @param {Query | null} query
 * @param {QueryOptions} [options]
 */
export function useQuery(client, query, options = {}) {
  refuseUnknown("useQuery", options, OPTIONS);
  if (client && typeof client.subscribe !== "function") {
    throw new TypeError("useQuery takes a client, which is what `await connect()` gives");
  }
  const isIdle = query === null && !options.resources?.length;
  const store = useMemo(
    () => (isIdle ? IDLE : client ? new LiveQuery(client, query, options) : WAITING),
    [client, JSON.stringify(toWire([query, options]), sortKeys)],
  );
  return useSyncExternalStore(store.listen, store.getState, (isIdle ? IDLE : WAITING).getState);
}

/** @type {(key: string, value: any) => unknown} */
function sortKeys(_, value) {
  if (typeof value !== "object" || value === null || Array.isArray(value)) return value;
  return Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)));
}
