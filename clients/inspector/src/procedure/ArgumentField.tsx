import type { JSX } from "preact";
import { useId } from "preact/hooks";
import { isCheckbox, lookOf, TextInput } from "../entity/inputs";
import { valueText } from "../entity/values";
import { clipped } from "../format";
import { typeName } from "../world/schema";
import { mayWrite } from "../world/state";
import { emptyMeaning, partsOf, pathOf, typedText, type Argument, type Part } from "./arguments";
import type { Call } from "./calls";

function setText(call: Call, part: Part, text: string): void {
  call.typed.value = new Map(call.typed.peek()).set(part.key, text);
  call.forgive(pathOf(part));
}

interface InputProps {
  part: Part;
  call: Call;
  /** The ids of what describes it. */
  notes: string;
}

function Input({ part, call, notes }: InputProps): JSX.Element {
  const { values } = part.type;
  const own = typedText(part, call.typed.value);
  const text = own ?? part.defaultText ?? "";
  const shared = {
    "aria-label": part.label,
    "aria-describedby": notes,
    "aria-invalid": call.faults.value.has(pathOf(part)),
    disabled: !mayWrite.value,
  };
  if (isCheckbox(part.type)) {
    return (
      <label class="checkbox">
        <input
          {...shared}
          type="checkbox"
          checked={text === "true"}
          onChange={(event) => setText(call, part, String(event.currentTarget.checked))}
        />
        {String(text === "true")}
      </label>
    );
  }
  const required = part.defaultText === undefined;
  if (values) {
    return (
      <select
        {...shared}
        aria-required={required}
        value={text}
        onChange={(event) => setText(call, part, event.currentTarget.value)}
      >
        {required && (
          <option value="" disabled>
            Choose…
          </option>
        )}
        {values.map((value) => (
          <option key={value} value={value}>
            {value}
          </option>
        ))}
      </select>
    );
  }
  const look = lookOf(part.type);
  const emptied = own === undefined ? undefined : (emptyMeaning(part.type) ?? part.defaultText);
  return (
    <TextInput
      {...shared}
      {...look}
      aria-required={required}
      placeholder={emptied ?? look.placeholder}
      value={text}
      onInput={(event) => setText(call, part, event.currentTarget.value)}
    />
  );
}

/** A required string or entity that was passed over is an oversight, unless the user says so. */
function PassEmpty({ part, call }: { part: Part; call: Call }): JSX.Element | null {
  const meaning = emptyMeaning(part.type);
  if (!meaning || (typedText(part, call.typed.value) ?? part.defaultText) !== undefined)
    return null;
  function onClick({ currentTarget }: JSX.TargetedMouseEvent<HTMLElement>): void {
    currentTarget.closest(".inputs")?.querySelector<HTMLElement>("input, textarea")?.focus();
    setText(call, part, "");
  }
  return (
    <button type="button" class="link" onClick={onClick}>
      Pass {meaning}
    </button>
  );
}

function defaultWords({ type, default: value }: Argument): string {
  if (value === undefined) return "required";
  const quoted = type.base === "json" || type.base === "string";
  return `default ${quoted ? JSON.stringify(value) : valueText(value, type) || "none"}`;
}

export function ArgumentField({ argument, call }: { argument: Argument; call: Call }): JSX.Element {
  const id = useId();
  const parts = partsOf(argument);
  const faulty = parts.find((part) => call.faults.value.has(pathOf(part)));
  const words = defaultWords(argument);
  return (
    <div class="argument" role="group" aria-label={`Argument ${argument.name}`}>
      <p class="argument-name">
        <span title={argument.name}>{argument.name}</span>
        <span class="type">{typeName(argument.type)}</span>
        <span
          id={id}
          class={argument.default === undefined ? "type required" : "type"}
          title={clipped(words, 2000)}
        >
          {clipped(words)}
        </span>
      </p>
      <div class="inputs">
        {parts.map((part) => (
          <Input key={part.key} part={part} call={call} notes={`${id} ${id}-fault`} />
        ))}
        {faulty && (
          <p class="problem">
            <span id={`${id}-fault`} role="alert">
              {call.faults.value.get(pathOf(faulty))}
            </span>
            <PassEmpty part={faulty} call={call} />
          </p>
        )}
      </div>
    </div>
  );
}
