// Tells of an action that failed, where there is no field to show the error beside.

import { signal } from "@preact/signals";
import type { JSX } from "preact";
import { problemOf } from "../world/connection";
import { IconButton } from "./Icon";

const message = signal("");

export function report(error: unknown): void {
  message.value = problemOf(error).message;
}

export function attempt(action: () => Promise<unknown>): void {
  message.value = "";
  action().catch(report);
}

export function Notice(): JSX.Element | null {
  if (!message.value) return null;
  return (
    <div class="notice" role="alert">
      <span>{message.value}</span>
      <IconButton icon="close" label="Dismiss" onClick={() => (message.value = "")} />
    </div>
  );
}
