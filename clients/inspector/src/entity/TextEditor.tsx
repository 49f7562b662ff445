// A live value as text. Enter, Tab or the tick writes what you typed, and Escape drops it. Losing
// the focus does neither: a click, another window or another client's write can bring that about.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { clipped, counted } from "../format";
import { IconButton } from "../shell/Icon";
import { mayWrite } from "../world/state";
import { useDraft } from "./draft";

/** A longer text scrolls, and its length is told. */
const MOST_LINES = 12;
const CHARACTERS_A_LINE = 22;

function linesOf(text: string): number {
  const lines = text.split("\n", MOST_LINES + 1);
  return lines.reduce((sum, { length }) => sum + (Math.ceil(length / CHARACTERS_A_LINE) || 1), 0);
}

interface TextProps {
  label: string;
  text: string;
  save: (text: string) => Promise<unknown>;
  /** A multi-line input grows with its text, and takes Shift+Enter for a new line. */
  multiline?: boolean;
  class?: string;
  placeholder?: string;
  disabled?: boolean;
}

type Input = HTMLInputElement | HTMLTextAreaElement;

export function TextEditor({ label, text, save, multiline, ...rest }: TextProps): JSX.Element {
  const draft = useDraft(save);
  // The text stands still from the moment of the focus, or it could not be selected.
  const [held, setHeld] = useState<string | null>(null);
  const shown = draft.value ?? held ?? text;
  const lines = multiline ? linesOf(shown) : 1;

  function confirm(): void {
    if (!draft.unconfirmed) return;
    setHeld(null);
    draft.confirm(shown);
  }

  const props = {
    value: shown,
    title: multiline ? undefined : shown,
    spellcheck: false,
    "aria-label": label,
    "aria-invalid": draft.problem !== null,
    "data-unconfirmed": draft.unconfirmed,
    disabled: !mayWrite.value,
    ...rest,
    onFocus: () => setHeld(draft.value === undefined ? text : null),
    onBlur: () => setHeld(null),
    onInput: (event: JSX.TargetedEvent<Input>) => draft.change(event.currentTarget.value),
    onKeyDown(event: JSX.TargetedKeyboardEvent<Input>): void {
      if (event.isComposing) return;
      if (event.key === "Escape") {
        draft.drop();
        event.currentTarget.blur();
      } else if (event.key === "Enter" && !event.shiftKey) {
        event.preventDefault();
        confirm();
      } else if (event.key === "Tab" && !event.altKey && !event.ctrlKey && !event.metaKey) {
        confirm();
      }
    },
  };
  const now = text && clipped(text, 40);
  return (
    <>
      {multiline ? (
        <textarea rows={Math.min(lines, MOST_LINES)} data-long={lines > MOST_LINES} {...props} />
      ) : (
        <input type="text" {...props} />
      )}
      {lines > MOST_LINES && (
        <p class="note faint">{counted(shown.length, "character", "characters")}</p>
      )}
      {draft.value === undefined && shown !== text && <p class="tip">Now {now || "empty"}</p>}
      {draft.unconfirmed && (
        <div class="note unconfirmed">
          {draft.problem ?? <p>Enter writes it. {now && <span>Now {now}</span>}</p>}
          <IconButton icon="check" label={`Write ${label}`} untabbed onClick={confirm} />
          <IconButton icon="close" label="Drop the edit" untabbed onClick={() => draft.drop()} />
        </div>
      )}
    </>
  );
}
