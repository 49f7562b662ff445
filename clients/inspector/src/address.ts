// What the page shows lives in its address, so that reloading, going back and links all work.

import { batch, effect, signal, type Signal } from "@preact/signals";

const DEFAULTS = {
  world: "",
  view: "split",
  query: "*",
  entity: "",
  sort: "", // A path, after a minus sign if descending.
  map: "", // A component and its two axes.
  color: "", // A path or a marker; empty lets the map choose.
  at: "", // The map's middle and its height, in the world's units.
};

type Key = keyof typeof DEFAULTS;

const KEYS = Object.keys(DEFAULTS) as Key[];

/** Changing one of these is a step for the Back button; the others change too often. */
const STEPS: Key[] = ["world", "view", "entity"];

/** Safari refuses more than 100 changes of address in 30 seconds. */
const SETTLE_MS = 350;

export const address = Object.fromEntries(
  KEYS.map((key) => [key, signal(DEFAULTS[key])]),
) as Record<Key, Signal<string>>;

const current = (): URLSearchParams => new URLSearchParams(location.hash.slice(1));

function read(): void {
  const params = current();
  batch(() => {
    for (const key of KEYS) address[key].value = params.get(key) ?? DEFAULTS[key];
  });
}

function write(): (() => void) | undefined {
  const given = KEYS.filter((key) => address[key].value !== DEFAULTS[key]);
  const hash = new URLSearchParams(given.map((key) => [key, address[key].value])).toString();
  const url = hash ? `#${hash.replaceAll("%2C", ",")}` : location.pathname + location.search;
  const before = current();
  if (STEPS.some((key) => (before.get(key) ?? DEFAULTS[key]) !== address[key].value)) {
    history.pushState(null, "", url);
    return;
  }
  const timer = setTimeout(() => history.replaceState(null, "", url), SETTLE_MS);
  return () => clearTimeout(timer);
}

export function followAddress(): void {
  read();
  addEventListener("hashchange", read);
  effect(write);
}

/** Queries, ids and places mean nothing in another world. */
export function openWorld(name: string): void {
  batch(() => {
    for (const key of KEYS) if (key !== "view") address[key].value = DEFAULTS[key];
    address.world.value = name;
  });
}

export function selected(): number | null {
  const { value } = address.entity;
  return /^[1-9]\d{0,14}$/.test(value) ? Number(value) : null;
}

export function select(entity: number | null): void {
  address.entity.value = entity === null ? "" : String(entity);
}

export function setQuery(text: string): void {
  address.query.value = text;
}
