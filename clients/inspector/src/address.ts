// What the page shows lives in its address, so that reloading, going back and links all work.

import { batch, signal, type ReadonlySignal, type Signal } from "@preact/signals";

const DEFAULTS = {
  world: "",
  view: "split",
  query: "*",
  entity: "",
  sort: "", // A path, after a minus sign if descending.
  by: "", // The paths to group by, between commas.
  values: "count", // Each a function and perhaps a path, between commas.
  order: "", // One of those two lists, after a minus sign if descending.
  map: "", // A component and its two axes.
  color: "", // A path or a marker; empty lets the map choose.
  at: "", // The map's middle and its height, in the world's units.
  tick: "", // A tick of the past; empty is the present.
};

type Key = keyof typeof DEFAULTS;
type Changes = Partial<typeof DEFAULTS>;

const KEYS = Object.keys(DEFAULTS) as Key[];

/** Safari refuses more than 100 changes of address in 30 seconds. */
const SETTLE_MS = 350;

const signals = Object.fromEntries(KEYS.map((key) => [key, signal(DEFAULTS[key])])) as Record<
  Key,
  Signal<string>
>;

export const address: Record<Key, ReadonlySignal<string>> = signals;

/** Runs while the browser's address is behind the signals. */
let settling: ReturnType<typeof setTimeout> | undefined;

function assign(changes: Changes): void {
  batch(() => {
    for (const key of KEYS) signals[key].value = changes[key] ?? signals[key].peek();
  });
}

function url(): string {
  const given = KEYS.filter((key) => address[key].peek() !== DEFAULTS[key]);
  const hash = new URLSearchParams(given.map((key) => [key, address[key].peek()])).toString();
  return hash ? `#${hash.replaceAll("%2C", ",")}` : location.pathname + location.search;
}

function settle(): void {
  if (settling !== undefined) history.replaceState(null, "", url());
  clearTimeout(settling);
  settling = undefined;
}

/** Changes the view as a step that Back undoes. */
export function go(changes: Changes): void {
  settle();
  const before = url();
  assign(changes);
  if (url() !== before) history.pushState(null, "", url());
}

/** Changes the view within the current step: for panning, typing and arrow keys. */
export function amend(changes: Changes): void {
  assign(changes);
  settling ??= setTimeout(settle, SETTLE_MS);
}

export function followAddress(): void {
  function read(): void {
    assign({ ...DEFAULTS, ...Object.fromEntries(new URLSearchParams(location.hash.slice(1))) });
  }
  read();
  addEventListener("popstate", read);
}

/** Queries, ids and places mean nothing in another world. */
export function openWorld(world: string): void {
  go({ ...DEFAULTS, view: address.view.peek(), world });
}

export function selected(): number | null {
  const { value } = address.entity;
  return /^[1-9]\d{0,14}$/.test(value) ? Number(value) : null;
}

export function select(entity: number | null): void {
  go({ entity: entity === null ? "" : String(entity) });
}

/** Shows a query's rows, in a view that has them. */
export function showQuery(query: string): void {
  const view = address.view.peek();
  go({ query, view: view === "world" || view === "stats" ? "table" : view });
}
