import type { JSX } from "preact";
import { useState } from "preact/hooks";
import { mayAdminister } from "../world/state";
import { write } from "../world/writes";
import { definitionOf, FIELD_TYPES, KINDS, TYPES, type FieldForm, type Form } from "./definition";
import { Dialog, openDialog } from "./Dialog";

const BLANK: FieldForm = { name: "", type: "f32", values: "" };
const LITERAL = { autocomplete: "off", autocapitalize: "off", spellcheck: false } as const;

interface TypeProps {
  of: string;
  types: string[];
  field: FieldForm;
  change: (field: FieldForm) => void;
}

function TypeInputs({ of, types, field, change }: TypeProps): JSX.Element {
  return (
    <>
      <select
        aria-label={`Type of ${of}`}
        value={field.type}
        onChange={(event) => change({ ...field, type: event.currentTarget.value })}
      >
        {types.map((type) => (
          <option>{type}</option>
        ))}
      </select>
      {field.type === "enum" && (
        <input
          {...LITERAL}
          class="values"
          aria-label={`Values of ${of}`}
          placeholder="Its values, such as: idle, run"
          required
          value={field.values}
          onInput={(event) => change({ ...field, values: event.currentTarget.value })}
        />
      )}
    </>
  );
}

function DefineForm(): JSX.Element {
  const [form, setForm] = useState<Form>({
    name: "",
    kind: "record",
    fields: [BLANK],
    single: BLANK,
  });
  const update = (changes: Partial<Form>): void => setForm({ ...form, ...changes });
  function updateField(index: number, field: FieldForm): void {
    const fields = form.fields.with(index, field);
    update({ fields: fields.at(-1)?.name ? [...fields, BLANK] : fields });
  }
  return (
    <Dialog
      title="New component"
      verb="Define"
      submit={() => write("component.define", definitionOf(form))}
    >
      <label>
        Name
        <input
          {...LITERAL}
          placeholder="Such as Position"
          required
          value={form.name}
          onInput={(event) => update({ name: event.currentTarget.value })}
        />
      </label>
      <label>
        Kind
        <select
          value={form.kind}
          onChange={(event) => update({ kind: event.currentTarget.value as Form["kind"] })}
        >
          {Object.entries(KINDS).map(([kind, text]) => (
            <option value={kind}>{text}</option>
          ))}
        </select>
      </label>
      {form.kind === "single" && (
        <label>
          Type
          <TypeInputs
            of="the value"
            types={TYPES}
            field={form.single}
            change={(single) => update({ single })}
          />
        </label>
      )}
      {form.kind === "record" && (
        <fieldset>
          <legend>Fields</legend>
          {form.fields.map((field, index) => (
            <>
              <input
                {...LITERAL}
                aria-label={`Field ${index + 1}`}
                placeholder={index === 0 ? "Such as x" : "Another field"}
                value={field.name}
                onInput={(e) => updateField(index, { ...field, name: e.currentTarget.value })}
              />
              <TypeInputs
                of={`field ${index + 1}`}
                types={FIELD_TYPES}
                field={field}
                change={(next) => updateField(index, next)}
              />
            </>
          ))}
          <p class="faint">The map draws a record with two numbers, such as x and y.</p>
        </fieldset>
      )}
    </Dialog>
  );
}

export function DefineButton({ class: style = "link define" }): JSX.Element | null {
  if (!mayAdminister.value) return null;
  return (
    <button type="button" class={style} onClick={() => openDialog(<DefineForm />)}>
      Define a component…
    </button>
  );
}
