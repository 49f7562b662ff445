// A menu whose choice is a write. On a closed menu, browsers report each arrow key and letter as a
// choice; here those only browse, and Enter confirms.

import type { JSX } from "preact";
import { useRef } from "preact/hooks";
import { mayWrite } from "../world/state";
import { useDraft } from "./draft";

const OPENING_KEYS = ["Enter", " ", "F4"];

interface MenuProps {
  label: string;
  value: string;
  choices: string[];
  save: (choice: string) => Promise<unknown>;
  /** The first line of a menu that has no value of its own. */
  placeholder?: string;
  class?: string;
}

export function Menu(props: MenuProps): JSX.Element {
  const { label, value, choices, save, placeholder } = props;
  const draft = useDraft(save);
  const browsing = useRef(false);
  const browsed = draft.unconfirmed && !draft.problem;
  // The write may have taken its choice off the menu, which would then be blank.
  const drafted = draft.problem ? undefined : choices.find((choice) => choice === draft.value);

  function onKeyDown(event: JSX.TargetedKeyboardEvent<HTMLSelectElement>): void {
    browsing.current = !OPENING_KEYS.includes(event.key) && !event.altKey;
    if (event.key === "Escape") draft.drop();
    if (event.key !== "Enter" || !browsed) return;
    event.preventDefault();
    draft.confirm(event.currentTarget.value);
  }

  function onChange({ currentTarget: { value: chosen } }: JSX.TargetedEvent<HTMLSelectElement>) {
    if (placeholder && !chosen) draft.drop();
    else if (browsing.current) draft.change(chosen);
    else draft.confirm(chosen);
  }

  return (
    <>
      <select
        class={props.class}
        aria-label={label}
        data-unconfirmed={browsed}
        disabled={!mayWrite.value}
        value={drafted ?? value}
        onKeyDown={onKeyDown}
        onPointerDown={() => (browsing.current = false)}
        onChange={onChange}
        onBlur={() => browsed && draft.drop()}
      >
        {placeholder && <option value="">{placeholder}</option>}
        {choices.map((choice) => (
          <option key={choice} value={choice}>
            {choice}
          </option>
        ))}
      </select>
      {browsed && <p class="tip">Enter chooses it</p>}
      {draft.problem}
    </>
  );
}
