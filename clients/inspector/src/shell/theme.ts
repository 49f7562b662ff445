import { computed, effect, signal, type ReadonlySignal } from "@preact/signals";
import { stored } from "./stored";

function media(query: string): ReadonlySignal<boolean> {
  const list = matchMedia(query);
  const matches = signal(list.matches);
  list.addEventListener("change", () => (matches.value = list.matches));
  return matches;
}

const systemDark = media("(prefers-color-scheme: dark)");
const chosen = stored("localStorage", "theme");

/** The width below which the styles, too, show one pane at a time. */
export const narrow = media("(max-width: 860px)");
export const dark = computed(() => (chosen.value ? chosen.value === "dark" : systemDark.value));

effect(() => {
  document.documentElement.dataset.theme = dark.value ? "dark" : "light";
});

/** Choosing what the system has goes back to following the system. */
export function toggleTheme(): void {
  chosen.value = dark.value !== systemDark.value ? "" : dark.value ? "light" : "dark";
}

/** A colour of the style sheet, for drawing on a canvas. */
export const themeColor = (name: string): string =>
  getComputedStyle(document.documentElement).getPropertyValue(`--${name}`).trim();
