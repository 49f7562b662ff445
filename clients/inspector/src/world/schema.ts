// Component definitions, reduced from the wire's several spellings to one shape.

export type Value = null | boolean | number | string | Value[] | { [key: string]: Value };
export type Values = Record<string, Value>;

export interface Row {
  entity: number;
  data: Values;
}

export interface Type {
  /** `f32`, `string`, `enum`…; for a list such as `f32[3]`, that of its items. */
  base: string;
  length?: number;
  values?: string[];
}

export interface Field {
  name: string;
  type: Type;
}

export type Component =
  | { name: string; kind: "record"; fields: Field[] }
  | { name: string; kind: "single"; type: Type; initial: Value }
  | { name: string; kind: "marker" }
  | { name: string; kind: "relation"; many: boolean };

export type Schema = ReadonlyMap<string, Component>;

export interface WireType {
  type: string | WireType;
  values?: string[];
  default?: Value;
}

export interface Definition extends Partial<WireType> {
  name: string;
  fields?: Record<string, string | WireType>;
  relation?: { many?: boolean };
}

export function spelledOut(wire: string | WireType): WireType & { type: string } {
  return typeof wire === "string" ? { type: wire } : { ...wire, ...spelledOut(wire.type) };
}

export function readType(wire: string | WireType): Type {
  const { type, values } = spelledOut(wire);
  const [base = type, length] = type.split(/[[\]]/);
  return { base, length: length ? Number(length) : undefined, values };
}

function zero({ base, length, values }: Type): Value {
  if (length) return Array<Value>(length).fill(zero({ base }));
  return values?.[0] ?? (base === "bool" ? false : base === "string" ? "" : 0);
}

function readComponent({ name, fields, relation, type, ...rest }: Definition): Component {
  if (relation) return { name, kind: "relation", many: relation.many ?? false };
  if (fields) {
    const list = Object.entries(fields).map(([name, wire]) => ({ name, type: readType(wire) }));
    return { name, kind: "record", fields: list };
  }
  if (!type) return { name, kind: "marker" };
  const wire = spelledOut({ type, ...rest });
  const single = readType(wire);
  return { name, kind: "single", type: single, initial: wire.default ?? zero(single) };
}

export function readSchema(definitions: Definition[]): Schema {
  return new Map(definitions.map((definition) => [definition.name, readComponent(definition)]));
}

export const isFloat = (type: Type): boolean => type.base === "f32" || type.base === "f64";
export const isNumber = (type: Type): boolean => /^[iuf]\d+$/.test(type.base);

/** Whether `where` and `order` can compare it. */
export const isComparable = (type: Type): boolean => !type.length && type.base !== "json";

export const typeName = ({ base, length }: Type): string => (length ? `${base}[${length}]` : base);

export function describe(component: Component): string {
  switch (component.kind) {
    case "record":
      return component.fields.map((field) => field.name).join(", ");
    case "single":
      return typeName(component.type);
    case "marker":
      return "marker";
    case "relation":
      return component.many ? "relation to many" : "relation";
  }
}

/** A single value, or one field of a record. */
export interface Leaf {
  /** As queries write it: `Health`, `Stats.hp`. */
  path: string;
  component: string;
  field?: string;
  type: Type;
}

export function leaves(component: Component): Leaf[] {
  const { name } = component;
  if (component.kind === "single") return [{ path: name, component: name, type: component.type }];
  if (component.kind !== "record") return [];
  return component.fields.map(({ name: field, type }) => ({
    path: `${name}.${field}`,
    component: name,
    field,
    type,
  }));
}

export const allLeaves = (schema: Schema): Leaf[] => [...schema.values()].flatMap(leaves);

export const isObject = (value: Value | undefined): value is Values =>
  typeof value === "object" && value !== null && !Array.isArray(value);

export const itemsOf = (value: Value | undefined): Value[] => (Array.isArray(value) ? value : []);

/** An object's own member. Users may well name a component or a field `constructor`. */
export function member(value: Value | undefined, key: string): Value | undefined {
  if (typeof value !== "object" || value === null || !Object.hasOwn(value, key)) return undefined;
  return (value as Values)[key];
}

export function leafValue(
  data: Values,
  leaf: Pick<Leaf, "component" | "field">,
): Value | undefined {
  const value = member(data, leaf.component);
  return leaf.field === undefined ? value : member(value, leaf.field);
}
