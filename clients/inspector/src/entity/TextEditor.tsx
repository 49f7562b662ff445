// A live value as text. Enter, Tab or the tick writes what you typed, and Escape drops it. Losing
// the focus does neither: a click, another window or another client's write can bring that about.

import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { clipped } from "../format";
import { IconButton } from "../shell/Icon";
import { mayWrite } from "../world/state";
import { useDraft } from "./draft";
import { TextInput, type Look, type TextElement } from "./inputs";

interface TextProps extends Look {
  label: string;
  text: string;
  save: (text: string) => Promise<unknown>;
  disabled?: boolean;
}

export function TextEditor({ label, text, save, ...rest }: TextProps): JSX.Element {
  const draft = useDraft(save);
  // The text stands still from the moment of the focus, or it could not be selected.
  const [held, setHeld] = useState<string | null>(null);
  const shown = draft.value ?? held ?? text;

  function confirm(): void {
    if (!draft.unconfirmed) return;
    setHeld(null);
    draft.confirm(shown);
  }

  const props = {
    value: shown,
    "aria-label": label,
    "aria-invalid": draft.problem !== null,
    "data-unconfirmed": draft.unconfirmed,
    disabled: !mayWrite.value,
    ...rest,
    onFocus: () => setHeld(draft.value === undefined ? text : null),
    onBlur: () => setHeld(null),
    onInput: (event: JSX.TargetedEvent<TextElement>) => draft.change(event.currentTarget.value),
    onKeyDown(event: JSX.TargetedKeyboardEvent<TextElement>): void {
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
      <TextInput {...props} />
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
