// A query, in either form, is read into a union of terms. The type of its rows follows from those.

import type { Data, Row } from "../worldd.js";
import type {
  As, ComponentName, FieldName, FieldsPatch, IsRecord, Path, Picked, PlaceName, Some, ValueIn,
  ValuePatch, WorldTypes,
} from "./world.js";

export type Access = "read" | "write" | "optional";

/** A slot of the component `C`. `Field` is `""` for the whole of it. */
export interface Selected<Name = string, How = Access, C = string, Field = string> {
  name: Name;
  access: How;
  component: C;
  field: Field;
}

export interface Joined<Name = string, Terms = unknown> {
  name: Name;
  terms: Terms;
}

export interface Star {
  star: true;
}

/** Some of the query is known only when the program runs, and may bring any slot. */
export interface Dynamic {
  dynamic: true;
}

/** Why the daemon would refuse the query. */
export interface Mistake<Message = string> {
  mistake: Message;
}

/** True for `string`, and for a template with a `${…}` part. */
export type IsDynamic<S extends string> = {} extends Record<S, 1>
  ? S extends keyof Object ? false : true
  : false;

// Each check gives a `Mistake`, or `never`.

export type CheckComponent<W extends WorldTypes, C extends string> =
  C extends ComponentName<W> ? never
  : IsDynamic<C> extends true ? never
  : Mistake<`no component '${C}'`>;

export type CheckField<W extends WorldTypes, C extends string, F extends string> =
  C extends ComponentName<W>
    ? F extends FieldName<ValueIn<W, C>> ? never
      : IsDynamic<F> extends true ? never
      : Mistake<`'${C}' has no field '${F}'`>
    : CheckComponent<W, C>;

export type CheckRelation<W extends WorldTypes, C extends string> =
  C extends W["relations"] ? never
  : C extends ComponentName<W> ? Mistake<`'${C}' is not a relation`>
  : CheckComponent<W, C>;

export type CheckPlace<W extends WorldTypes, C extends string> =
  C extends PlaceName<W> ? never
  : C extends ComponentName<W> ? Mistake<`'${C}' has no coordinates`>
  : CheckComponent<W, C>;

export type CheckPath<W extends WorldTypes, P extends string> =
  P extends Path<W> ? never
  : IsDynamic<P> extends true ? never
  : P extends `${infer C}.${infer F}`
    ? F extends FieldName<ValueIn<W, C>> ? Mistake<`'${P}' cannot be compared`> : CheckField<W, C, F>
  : P extends ComponentName<W>
    ? IsRecord<ValueIn<W, P>> extends true
      ? Mistake<`'${P}' is a record; name a field`>
      : Mistake<`'${P}' cannot be compared`>
  : CheckComponent<W, P>;

export type MessageOf<Terms> = Terms extends Mistake<As<infer Message, string>> ? Message : never;

/** A join, and beside it the mistakes of its query. */
export type Join<Name, Terms> = Joined<Name, Terms> | Extract<Terms, Mistake>;

// From terms to rows.

export type DataOf<W extends WorldTypes, Terms> =
  [Extract<Terms, Dynamic | Mistake>] extends [never]
    ? Star extends Terms
      ? Everything<W, Extract<Terms, Selected<string, "read" | "write">>["component"]>
      : { [Name in SlotName<W, Terms>]: SlotValue<W, Extract<Terms, { name: Name }>> }
    : Data;

type Everything<W extends WorldTypes, Required> = [Required] extends [never]
  ? Some<W["components"]>
  : Picked<W, Required> & Some<Omit<W["components"], Required & string>>;

/** A marker that must be there brings no slot. */
type SlotName<W extends WorldTypes, Term> =
  Term extends Selected<As<infer Name, string>, infer How, infer C>
    ? [How, ValueIn<W, C>] extends ["read" | "write", true] ? never : Name
    : Term extends Joined<As<infer Name, string>> ? Name : never;

/** `Slot` is one term, or one for each field. */
type SlotValue<W extends WorldTypes, Slot> = [Slot] extends [Selected]
  ? Narrowed<ValueIn<W, Slot["component"]>, Slot["field"]> | (Slot["access"] extends "optional" ? null : never)
  : Slot extends Joined ? Row<DataOf<W, Slot["terms"]>>[] : never;

type Narrowed<V, Field> = "" extends Field ? V : { [F in keyof V as Extract<F, Field>]: V[F] };

/** What `query.update` may write to a row. */
export type UpdateOf<W extends WorldTypes, Terms, Slots extends Selected = Extract<Terms, Selected<string, "write">>> =
  [Extract<Terms, Dynamic | Mistake>] extends [never]
    ? [Slots] extends [never] ? Record<string, never>
      : Some<{ [Name in Slots["name"]]: SlotPatch<W, Extract<Slots, { name: Name }>> }>
    : Data;

type SlotPatch<W extends WorldTypes, Slot extends Selected> = "" extends Slot["field"]
  ? ValuePatch<W, Slot["component"]>
  : FieldsPatch<Narrowed<ValueIn<W, Slot["component"]>, Slot["field"]>>;

export {};
