import { computed, signal } from "@preact/signals";
import { address } from "../address";

/** The names of the daemon's worlds; null until they are known. */
export const worlds = signal<string[] | null>(null);

/** The open world's name, or null if the daemon has no such world. */
export const world = computed(() => {
  const names = worlds.value ?? [];
  const name = address.world.value || (names.includes("main") ? "main" : names[0]);
  return name !== undefined && names.includes(name) ? name : null;
});
