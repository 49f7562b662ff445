import { signal, type Signal } from "@preact/signals";

/** A string that outlives a reload. Where the browser forbids storage, it lasts until then. */
export function stored(area: "localStorage" | "sessionStorage", name: string): Signal<string> {
  const key = `worldd.${name}`;
  const text = signal("");
  try {
    text.value = window[area].getItem(key) ?? "";
    text.subscribe((value) => {
      if (value) window[area].setItem(key, value);
      else window[area].removeItem(key);
    });
  } catch (error) {
    if (!(error instanceof DOMException)) throw error;
  }
  return text;
}
