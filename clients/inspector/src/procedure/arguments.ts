// From `procedure.list` to a form, and from what is typed there to the `args` of a call.

import { hasInputPerItem, isCheckbox } from "../entity/inputs";
import { parseValue, valueText } from "../entity/values";
import { itemsOf, readType, spelledOut } from "../world/schema";
import type { Field, Type, Value, Values, WireType } from "../world/schema";

export interface Argument extends Field {
  /** Missing if the argument is required. */
  default?: Value;
}

export interface Procedure {
  name: string;
  args: Argument[];
}

export interface WireProcedure {
  name: string;
  args: Record<string, string | WireType>;
}

/** Required arguments come first: Lua keeps no order of its own. */
export const readProcedure = ({ name, args }: WireProcedure): Procedure => ({
  name,
  args: Object.entries(args)
    .map(([name, wire]) => ({
      name,
      type: readType(wire),
      default: spelledOut(wire).default,
    }))
    .sort((a, b) => Number(a.default !== undefined) - Number(b.default !== undefined)),
});

/** One input: an argument, or an item of a short list. */
export interface Part {
  label: string;
  type: Type;
  /** Under which its text is kept. A script that changes the type leaves that text behind. */
  key: string;
  defaultText?: string;
}

/** The texts of the inputs that the user has touched, by their keys. */
export type Typed = ReadonlyMap<string, string>;

export function partsOf({ name, type, default: initial }: Argument): Part[] {
  const part = (label: string, type: Type, value: Value | undefined): Part => ({
    label,
    type,
    key: `${label} ${type.base} ${type.length}`,
    defaultText: value === undefined ? undefined : valueText(value, type),
  });
  if (!hasInputPerItem(type)) return [part(name, type, initial)];
  return Array.from({ length: type.length ?? 0 }, (_, index) =>
    part(`${name}[${index}]`, { base: type.base }, itemsOf(initial)[index]),
  );
}

/** Undefined if it is untouched, or if its enum has lost the chosen value. */
export function typedText({ key, type }: Part, typed: Typed): string | undefined {
  const text = typed.get(key);
  return text !== undefined && type.values?.includes(text) === false ? undefined : text;
}

/** What an empty input means, for the types where that is a value. */
export function emptyMeaning({ base }: Type): string | undefined {
  return base === "string" ? "an empty string" : base === "entity" ? "no entity" : undefined;
}

function valueOf(part: Part, typed: Typed): Value {
  const { type, defaultText } = part;
  const own = typedText(part, typed);
  const text = (own?.trim() === "" && !emptyMeaning(type) ? undefined : own) ?? defaultText;
  if (isCheckbox(type)) return text === "true";
  if (text === undefined) throw new Error(`${part.label} needs a value`);
  return type.values ? text : parseValue(text, type);
}

/** Messages by path, as the daemon spells one: `args.count`, `args.aim[1]`, `from`. */
export type Faults = ReadonlyMap<string, string>;

export const pathOf = ({ label }: Part): string => `args.${label}`;

/** An untouched default is left out, so the script's own applies even if it has just changed. */
export function argsOf(procedure: Procedure, typed: Typed): { args: Values; faults: Faults } {
  const faults = new Map<string, string>();
  function checked(part: Part): Value {
    try {
      return valueOf(part, typed);
    } catch (error) {
      faults.set(pathOf(part), (error as Error).message);
      return null;
    }
  }
  const entries = procedure.args.flatMap((argument): [string, Value][] => {
    const parts = partsOf(argument);
    const untouched = parts.every((part) => typedText(part, typed) === undefined);
    if (untouched && argument.default !== undefined) return [];
    const values = parts.map(checked);
    return [[argument.name, hasInputPerItem(argument.type) ? values : (values[0] ?? null)]];
  });
  return { args: Object.fromEntries(entries), faults };
}

/** The input that an error's path leads to or into; for a whole list, its first. */
export function partAt(procedure: Procedure, path: string): Part | undefined {
  const leadsTo = (start: string): boolean =>
    path.startsWith(start) && /^($|[.[])/.test(path.slice(start.length));
  const argument = procedure.args.find(({ name }) => leadsTo(`args.${name}`));
  const parts = argument ? partsOf(argument) : [];
  return parts.find((part) => leadsTo(pathOf(part))) ?? parts[0];
}
