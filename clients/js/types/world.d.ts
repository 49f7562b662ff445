// A world as `worldctl types typescript` prints it, and what follows from that: its names, its
// paths, and the forms in which its values may be sent.

/// <reference lib="es2020.bigint" />
import type { EntityReference } from "../worldd.js";

/** What every generated `World` is. Each value has the type in which it is read. */
export interface WorldTypes {
  /** A marker is `true`, a 64-bit integer `${bigint}`, and an `entity` field `number | null`. */
  components: object;
  relations: string;
  /** Those that were set. Any record or single value may be. */
  resources: object;
  /** The arguments of each. */
  procedures: object;
  input: object | null;
  float: unknown;
}

/** An `f32` or `f64` as it arrives. JSON has no NaN and no infinities, so they are strings. */
export type WireFloat = number | "NaN" | "Infinity" | "-Infinity";

/** `As<infer T, Bound>` is `infer T extends Bound`, which older compilers cannot parse. */
export type As<T extends Bound, Bound> = T;

export type ComponentName<W extends WorldTypes> = keyof W["components"] & string;

export type ProcedureName<W extends WorldTypes> = keyof W["procedures"] & string;

export type ValueIn<W extends WorldTypes, C> = W["components"][C & keyof W["components"]];

export type IsRecord<V> = V extends readonly unknown[] ? false : V extends object ? true : false;

export type FieldName<V> = IsRecord<V> extends true ? keyof V & string : never;

export type ResourceName<W extends WorldTypes> = {
  [C in ComponentName<W>]: C extends W["relations"] ? never : [ValueIn<W, C>] extends [true] ? never : C;
}[ComponentName<W>];

export type Picked<W extends WorldTypes, C> = {
  [K in keyof W["components"] as Extract<K, C>]: W["components"][K];
};

export type Resources<W extends WorldTypes, C> = Some<Picked<W, C>>;

/** The components that can be a place: records, and lists such as `f32[3]`. */
export type PlaceName<W extends WorldTypes> = {
  [C in ComponentName<W>]: C extends W["relations"] ? never : ValueIn<W, C> extends object ? C : never;
}[ComponentName<W>];

/** What can be compared, ordered and aggregated, such as `"Health"` and `"Position.x"`. */
export type Path<W extends WorldTypes> = {
  [C in ComponentName<W>]: [ValueIn<W, C>] extends [true] ? never : PathsIn<C, ValueIn<W, C>>;
}[ComponentName<W>];

type PathsIn<C extends string, V> = IsRecord<V> extends true
  ? { [F in keyof V & string]: [V[F]] extends [Scalar] ? `${C}.${F}` : never }[keyof V & string]
  : [V] extends [Scalar] ? C : never;

type Scalar = string | number | boolean | null;

export type ValueAt<W extends WorldTypes, P> = P extends `${infer C}.${infer F}`
  ? ValueIn<W, C>[F & keyof ValueIn<W, C>]
  : ValueIn<W, P>;

/** The paths that can be summed. */
export type NumberPath<W extends WorldTypes, P = Path<W>> = P extends W["relations"] ? never
  : P extends unknown ? ([ValueAt<W, P>] extends [WireFloat | `${bigint}`] ? P : never) : never;

// What may be sent.

type NumberArray =
  | Float32Array | Float64Array | Int8Array | Int16Array | Int32Array
  | Uint8Array | Uint8ClampedArray | Uint16Array | Uint32Array;

/** The typed arrays that can stand for a list of this. */
type ArrayOf<Item> =
  | (number extends Item ? NumberArray : never)
  | (bigint extends Item ? BigInt64Array | BigUint64Array : never);

type ListOf<Item> = readonly Item[] | ArrayOf<Item>;

type SentItem<V> = unknown extends V ? unknown
  : number extends V ? (null extends V ? EntityReference | null : V)
  : string extends V ? V
  : `${bigint}` extends V ? V | bigint | number
  : V;

type SentField<V> = [V] extends [never] ? never : [V] extends [readonly (infer Item)[]]
  ? SentItems<V> | ArrayOf<SentItem<Item>>
  : SentItem<V>;

type SentItems<List> = { readonly [I in keyof List]: SentItem<List[I]> };

/** Every object has a `constructor` and a `toString`, so one that leaves such a key out has these. */
type Inherited<Key> = Key extends keyof Object ? Object[Key] : never;

/** As `Partial`, and also right for a component or a field that is named `constructor`. */
export type Some<T> = { [K in keyof T]?: T[K] | Inherited<K> };

export type FieldsPatch<V> = { [F in keyof V]?: SentField<V[F]> | Inherited<F> };

export type Arguments<V> = {
  [F in keyof V]: SentField<Required<V>[F]> | (undefined extends V[F] ? Inherited<F> : never);
};

/** The procedures that need no arguments. */
export type BareProcedure<W extends WorldTypes> = {
  [Name in ProcedureName<W>]: {} extends Arguments<W["procedures"][Name]> ? Name : never;
}[ProcedureName<W>];

/** What `sendInput` takes. */
export type Input<W extends WorldTypes> = W["input"] extends object ? FieldsPatch<W["input"]> : never;

/** What sets one component: a record's fields may be left out, and an entity may be named. */
export type ValuePatch<W extends WorldTypes, C, V = ValueIn<W, C>> = C extends W["relations"]
  ? V extends number ? EntityReference : ListOf<EntityReference>
  : [V] extends [true] ? true | Record<string, never>
  : IsRecord<V> extends true ? FieldsPatch<V>
  : SentField<V>;

/** The `components` of `entity.spawn`, `entity.set` and the batch methods. */
export type Patch<W extends WorldTypes> = {
  [C in keyof W["components"]]?: ValuePatch<W, C> | Inherited<C>;
};

/** The `columns` of the batch methods. */
export type Columns<W extends WorldTypes> = {
  [C in keyof W["components"]]?: Inherited<C> | (IsRecord<ValueIn<W, C>> extends true
    ? FieldColumns<ValueIn<W, C>>
    : ListOf<ValuePatch<W, C>>);
};

type FieldColumns<V> = { [F in keyof V]?: ListOf<SentField<V[F]>> | Inherited<F> };

export {};
