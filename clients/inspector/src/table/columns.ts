// The table's columns: one for each field of each slot that the rows have shown so far.

import type { Slot } from "../query/query";
import { isComparable, isNumber, leaves, member, typeName } from "../world/schema";
import type { Row, Schema, Type } from "../world/schema";

export interface Column {
  /** The slot's name, which in a spec may differ from its component's. */
  component: string;
  field?: string;
  /** Missing for markers, relations and joins. */
  type?: Type;
  /** What `order` takes to sort by it. */
  sortPath?: string;
  title: string;
  numeric: boolean;
  /** Whether its values are entities, or a join's rows. */
  links: boolean;
  width: number;
}

export interface Group {
  name: string;
  columns: Column[];
}

const CHARACTER_PX = 7.5;
const DIGIT_PX = 8.5;
const PADDING_PX = 34;

export const fitting = (label: string): number =>
  Math.ceil(label.length * CHARACTER_PX + PADDING_PX);

/** A reused id may have 15 digits. */
export function entityWidth(rows: Row[]): number {
  const digits = String(Math.max(0, ...rows.map(({ entity }) => entity))).length;
  return Math.ceil(Math.max(digits, 7) * DIGIT_PX + PADDING_PX);
}

export function valueWidth({ base, length, values }: Type): number {
  if (length) return Math.min(length, 4) * 64 + 16;
  if (values) return Math.min(200, Math.max(...values.map(fitting)));
  if (base === "json") return 240;
  if (base === "i64" || base === "u64") return 20 * DIGIT_PX + 22;
  if (base === "string") return 170;
  if (base === "entity") return 130;
  return base === "bool" ? 56 : 92;
}

function columnsOf(name: string, slot: Slot, joined: boolean, schema: Schema): Column[] {
  const component = schema.get(slot.component ?? "");
  const all = component ? leaves(component) : [];
  const named = slot.fields?.flatMap((field) => all.filter((leaf) => leaf.field === field));
  const typed = [...new Set(named ?? all)];
  if (typed.length === 0) {
    const links = joined || component?.kind === "relation";
    const width = joined ? 340 : links ? 130 : 0;
    return [
      {
        component: name,
        title: name,
        numeric: false,
        links,
        width: Math.max(width, fitting(name)),
      },
    ];
  }
  return typed.map(({ path, field, type }) => ({
    component: name,
    field,
    type,
    sortPath: isComparable(type) ? path : undefined,
    title: `${path}: ${typeName(type)}`,
    numeric: isNumber(type) && !type.length,
    links: type.base === "entity",
    width: Math.max(valueWidth(type), fitting(field ?? ""), fitting(name) / typed.length),
  }));
}

/** Slots by name, and whether each is a join. They are never forgotten, so columns stay put. */
export type Slots = Map<string, boolean>;

export function noteSlots(slots: Slots, rows: Row[]): void {
  for (const row of rows) {
    for (const [name, value] of Object.entries(row.data)) {
      const joined = member(member(value, "0"), "entity") !== undefined;
      if (joined || !slots.has(name)) slots.set(name, joined);
    }
  }
}

export function groupsOf(slots: Slots, named: Map<string, Slot>, schema: Schema): Group[] {
  return [...slots]
    .sort(([a], [b]) => Number(b === "Name") - Number(a === "Name"))
    .map(([name, joined]) => ({
      name,
      columns: columnsOf(name, named.get(name) ?? { component: name }, joined, schema),
    }));
}
