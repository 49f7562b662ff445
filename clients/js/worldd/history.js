import { momentToWire } from "./moment.js";
import { refuseUnknown } from "./options.js";

/** @import * as api from "../worldd.js" */

/**
 * Joins the pages of `entity.history`.
 * @param {Pick<api.Client, "call">} client
 * @param {api.EntityReference} entity
 * @param {readonly string[] | null | undefined} components
 * @param {api.HistoryOptions} options
 * @returns {Promise<api.History<any>>}
 */
export async function fetchHistory(client, entity, components, options) {
  refuseUnknown("history", options, ["since", "until", "world", "pageSize"]);
  const params = {
    entity,
    components: components ?? undefined,
    until: momentToWire("until", options.until),
    world: options.world,
    limit: options.pageSize,
  };
  /** @type {api.History} */
  const history = { changes: [], gaps: [] };
  /** @type {Set<string>} The components that the entity had after the last change. */
  const held = new Set();
  const since = momentToWire("since", options.since);
  for await (const page of pages(client, { ...params, since })) {
    if (page.changes.length > 0) markLost(page.changes[0], held);
    for (const change of page.changes) {
      track(change, held);
      history.changes.push(change);
    }
    history.gaps.push(...(page.gaps ?? []));
  }
  return history;
}

/**
 * @param {Pick<api.Client, "call">} client
 * @param {{entity: api.EntityReference, world?: string} & api.Data} params
 */
async function* pages(client, params) {
  const { world } = params;
  // Between pages, a name may pass to another entity. If it is unknown, the first page says so.
  const resolving =
    typeof params.entity === "string"
      ? client.call("entity.resolve", { entity: params.entity, world }).catch(() => params)
      : params;
  let page = await client.call("entity.history", params);
  yield page;
  if (page.next === undefined) return;

  const { entity } = await resolving;
  // The world may tick faster than pages come, so the end is fixed here.
  const { tick } = await client.call("query.run", { query: {}, limit: 0, world });
  while (page.next !== undefined && page.next <= tick) {
    page = await client.call("entity.history", { ...params, entity, since: page.next });
    yield page;
  }
}

/**
 * A page begins with the whole state, which leaves out what was lost at that very tick.
 * @param {api.Change} first
 * @param {Set<string>} held
 */
function markLost(first, held) {
  if (first.despawned) return;
  const lost = Object.fromEntries([...held].map((name) => [name, null]));
  first.components = { ...lost, ...first.components };
}

/**
 * @param {api.Change} change
 * @param {Set<string>} held
 */
function track({ despawned, components }, held) {
  if (despawned) held.clear();
  for (const [name, value] of Object.entries(components)) {
    if (value === null) held.delete(name);
    else held.add(name);
  }
}
