// From the form that defines a component to the params of `component.define`.

export const KINDS = {
  record: "Record: named fields",
  single: "Single value",
  marker: "Marker: no value",
  relation: "Relation to one entity",
  many: "Relation to many entities",
};

export const TYPES = [
  ...["f32", "f64", "i32", "i64", "u32", "u64", "i16", "u16", "i8", "u8"],
  ...["bool", "string", "enum", "f32[2]", "f32[3]", "f32[4]"],
];

/** Only a record's fields can have these. */
export const FIELD_TYPES = [...TYPES, "entity", "json"];

export interface FieldForm {
  name: string;
  type: string;
  /** An enum's, between commas. */
  values: string;
}

export interface Form {
  name: string;
  kind: keyof typeof KINDS;
  fields: FieldForm[];
  single: FieldForm;
}

function typeOf({ type, values }: FieldForm): object {
  if (type !== "enum") return { type };
  const list = values.split(",").map((value) => value.trim());
  return { type, values: list.filter(Boolean) };
}

/** The daemon judges the rest. A field without a name is a spare line of the form. */
export function definitionOf({ kind, single, ...form }: Form): object {
  const name = form.name.trim();
  if (kind === "marker") return { name };
  if (kind === "single") return { name, ...typeOf(single) };
  if (kind !== "record") return { name, relation: { many: kind === "many" } };
  const fields = new Map<string, object>();
  for (const field of form.fields) {
    const key = field.name.trim();
    if (fields.has(key)) throw new Error(`there are two fields "${key}"`);
    if (key) fields.set(key, typeOf(field));
  }
  if (fields.size === 0) throw new Error("name a field, or choose another kind");
  return { name, fields: Object.fromEntries(fields) };
}
