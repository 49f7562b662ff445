// An input for each type.

import type { JSX } from "preact";
import type { Type, Value } from "../world/schema";
import { mayWrite } from "../world/state";
import { useDraft } from "./draft";
import { EntityLink } from "./EntityLink";
import { hasInputPerItem, isCheckbox, lookOf } from "./inputs";
import { Menu } from "./Menu";
import type { Change } from "./stores";
import { TextEditor } from "./TextEditor";
import { parseValue, valueText } from "./values";

interface EditorProps {
  label: string;
  type: Type;
  value: Value;
  save: (value: Value) => Promise<unknown>;
}

function Checkbox({ label, value, save }: EditorProps): JSX.Element {
  const draft = useDraft<boolean>(save);
  return (
    <>
      <input
        type="checkbox"
        aria-label={label}
        disabled={!mayWrite.value}
        checked={(draft.problem ? value : (draft.value ?? value)) === true}
        onChange={(event) => draft.confirm(event.currentTarget.checked)}
      />
      {draft.problem}
    </>
  );
}

function Input(props: EditorProps): JSX.Element {
  const { label, type, value, save } = props;
  const { base, values } = type;
  if (values) return <Menu label={label} value={value as string} choices={values} save={save} />;
  if (isCheckbox(type)) return <Checkbox {...props} />;
  return (
    <>
      {base === "entity" && typeof value === "number" && <EntityLink entity={value} />}
      <TextEditor
        label={label}
        text={valueText(value, type)}
        save={(text) => save(parseValue(text, type))}
        {...lookOf(type)}
      />
    </>
  );
}

export function Editor(
  props: Omit<EditorProps, "save"> & { save: (change: Change) => Promise<unknown> },
): JSX.Element {
  const { label, type, value, save } = props;
  if (!hasInputPerItem(type)) return <Input {...props} />;
  return (
    <>
      {(Array.isArray(value) ? value : []).map((item, index) => (
        <Input
          label={`${label}[${index}]`}
          type={{ base: type.base }}
          value={item}
          save={(next) => save((list) => (list as Value[]).with(index, next))}
        />
      ))}
    </>
  );
}
