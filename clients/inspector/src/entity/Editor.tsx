// An input for each type. A value stays live until you enter its input; Enter or leaving writes
// what you typed, and Escape drops it.

import type { JSX } from "preact";
import { useLayoutEffect, useRef, useState } from "preact/hooks";
import { report } from "../shell/Notice";
import { problemOf } from "../world/connection";
import { isNumber, type Type, type Value } from "../world/schema";
import { mayWrite } from "../world/state";
import { EntityLink } from "./EntityLink";
import { parseValue, valueText } from "./values";

/** A longer list is one input, with commas. */
const MOST_INPUTS = 4;

/** Runs a write and keeps its error, to show beside the input. */
function useWrite(): [
  problem: JSX.Element | null,
  (write: () => Promise<unknown>) => Promise<boolean>,
] {
  const [message, setMessage] = useState("");
  const gone = useRef(false);
  useLayoutEffect(() => () => void (gone.current = true), []);
  async function run(write: () => Promise<unknown>): Promise<boolean> {
    try {
      await write();
      setMessage("");
      return true;
    } catch (error) {
      if (gone.current) report(error);
      else setMessage(problemOf(error).message);
      return false;
    }
  }
  const problem = (
    <p class="problem" role="alert">
      {message}
    </p>
  );
  return [message ? problem : null, run];
}

interface TextProps {
  label: string;
  text: string;
  save: (text: string) => Promise<unknown>;
  /** A multi-line input takes Shift+Enter for a new line. */
  multiline?: boolean;
  class?: string;
  placeholder?: string;
  disabled?: boolean;
}

export function TextEditor({ label, text, save, multiline, ...rest }: TextProps): JSX.Element {
  const [held, setHeld] = useState<string | null>(null);
  const edited = useRef(false);
  const [problem, run] = useWrite();
  const shown = held ?? text;

  async function commit(typed: string): Promise<void> {
    if (!edited.current) return setHeld(null);
    edited.current = false;
    const saved = await run(() => save(typed));
    // A refused text stays, to be mended; so does one typed meanwhile.
    if (!saved) edited.current = true;
    else if (!edited.current) setHeld(null);
  }

  type Input = HTMLInputElement | HTMLTextAreaElement;
  const props = {
    value: shown,
    spellcheck: false,
    "aria-label": label,
    "aria-invalid": problem !== null,
    disabled: !mayWrite.value,
    ...rest,
    onFocus: () => setHeld(shown),
    onBlur: (event: JSX.TargetedEvent<Input>) => void commit(event.currentTarget.value),
    onInput(event: JSX.TargetedEvent<Input>): void {
      edited.current = true;
      setHeld(event.currentTarget.value);
    },
    onKeyDown(event: JSX.TargetedKeyboardEvent<Input>): void {
      if (event.key === "Escape") {
        edited.current = false;
        void run(() => Promise.resolve());
        event.currentTarget.blur();
      } else if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
        event.preventDefault();
        void commit(event.currentTarget.value);
      }
    },
  };
  return (
    <>
      {multiline ? (
        <textarea rows={Math.min(shown.split("\n", 10).length, 10)} {...props} />
      ) : (
        <input type="text" {...props} />
      )}
      {problem}
    </>
  );
}

export interface EditorProps {
  label: string;
  type: Type;
  value: Value;
  /** Takes a function, so that an item of a list goes into the list as it is by then. */
  save: (change: (current: Value) => Value) => Promise<unknown>;
}

function ChoiceEditor({ label, type, value, save }: EditorProps): JSX.Element {
  const [problem, run] = useWrite();
  const shared = { "aria-label": label, disabled: !mayWrite.value };
  const choose = (choice: Value): void => void run(() => save(() => choice));
  return (
    <>
      {type.values ? (
        <select {...shared} value={value as string} onChange={(e) => choose(e.currentTarget.value)}>
          {type.values.map((choice) => (
            <option value={choice}>{choice}</option>
          ))}
        </select>
      ) : (
        <input
          {...shared}
          type="checkbox"
          checked={value === true}
          onChange={(event) => choose(event.currentTarget.checked)}
        />
      )}
      {problem}
    </>
  );
}

export function Editor(props: EditorProps): JSX.Element {
  const { label, type, value, save } = props;
  if (type.length && type.length <= MOST_INPUTS) {
    const replacing = (index: number, change: (item: Value) => Value) => (list: Value) =>
      (list as Value[]).map((item, at) => (at === index ? change(item) : item));
    return (
      <>
        {(Array.isArray(value) ? value : []).map((item, index) => (
          <Editor
            label={`${label}[${index}]`}
            type={{ base: type.base }}
            value={item}
            save={(change) => save(replacing(index, change))}
          />
        ))}
      </>
    );
  }
  if (type.values || (type.base === "bool" && !type.length)) return <ChoiceEditor {...props} />;
  return (
    <>
      {type.base === "entity" && typeof value === "number" && <EntityLink entity={value} />}
      <TextEditor
        label={label}
        text={valueText(value, type)}
        save={(text) => save(() => parseValue(text, type))}
        multiline={type.base === "json" || type.base === "string"}
        class={isNumber(type) || type.base === "json" ? "code" : undefined}
        placeholder={type.base === "entity" ? "id or name" : undefined}
      />
    </>
  );
}
