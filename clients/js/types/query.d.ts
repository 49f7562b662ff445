// Queries in either form, and their orders and aggregates, held against a world.

import type { Data, Distance, EntityReference, Operator, QuerySpec, Region } from "../worldd.js";
import type {
  Access, CheckComponent, CheckField, CheckPath, CheckPlace, CheckRelation, DataOf, Dynamic,
  IsDynamic, Join, MessageOf, Mistake, Selected, Star, UpdateOf,
} from "./terms.js";
import type { TextTerms } from "./text.js";
import type { As, IsRecord, NumberPath, Path, PlaceName, ValueAt, ValueIn, WorldTypes } from "./world.js";

/** The `data` of a query's rows, such as `RowData<World, "Position, ?Sprite">`. */
export type RowData<W extends WorldTypes, Q> = Q extends null ? never : DataOf<W, QueryTerms<W, Q>>;

export type RowUpdate<W extends WorldTypes, Q> = UpdateOf<W, QueryTerms<W, Q>>;

/** `Q`, or if the daemon would refuse it, a message for the compiler to show in its place. */
export type CheckedQuery<W extends WorldTypes, Q> =
  [MessageOf<QueryTerms<W, Q>>] extends [never] ? Q : MessageOf<QueryTerms<W, Q>>;

/** What `query.register` gives. It keeps its query's type for the calls that are given it. */
export type QueryId<Q = unknown> = number & { readonly query?: Q };

/** Any string. Unlike `string`, it has the compiler remember the very text that it is given. */
export type Text = "" | (string & {});

/** Any list. It has the compiler remember each item's place. */
export type List<Item> = readonly Item[] | readonly [];

/** As `Query`, but it keeps the names in a spec, and may be `as const`. */
export type AnyQuery = Text | Spec | QuerySpec;

interface Spec {
  select?: Text | List<Text> | { readonly [name: string]: SpecSlot };
  with?: readonly Text[];
  without?: readonly Text[];
  exclusive?: boolean;
  filter?: SpecFilter;
  related?: Links;
  added?: readonly Text[];
  changed?: readonly Text[];
  removed?: readonly Text[];
  where?: readonly SpecCondition[];
  within?: SpecRegion;
}

type Links = { readonly [relation: string]: EntityReference };

type SpecSlot =
  | { read: Text; fields?: List<Text> }
  | { write: Text; fields?: List<Text> }
  | { optional: Text; fields?: List<Text> }
  | { join: Text; query?: AnyQuery; reverse?: boolean; optional?: boolean }
  | { cross: AnyQuery; optional?: boolean };

type SpecCondition = readonly [path: Text, operator: Operator, value: { of: EntityReference; path: Text } | {} | null];

type SpecFilter =
  | Text
  | SpecCondition
  | { within: SpecRegion }
  | { related: Links }
  | { is: EntityReference }
  | { all: readonly SpecFilter[] }
  | { any: readonly SpecFilter[] }
  | { none: readonly SpecFilter[] }
  | { xor: readonly [SpecFilter, SpecFilter] }
  | { not: SpecFilter };

type QueryTerms<W extends WorldTypes, Q> =
  0 extends 1 & Q ? Dynamic
  : WorldTypes extends W ? Dynamic
  : Q extends string ? TextTerms<W, Q>
  : Q extends number ? ("query" extends keyof Q ? QueryTerms<W, Q["query" & keyof Q]> : Dynamic)
  : Q extends null | undefined ? never
  : Q extends object ? (keyof Spec extends keyof Q ? Dynamic : { [K in keyof Q]-?: Clause<W, K, Q[K]> }[keyof Q])
  : Dynamic;

type Clause<W extends WorldTypes, Key, V> =
  Key extends "select" ? (0 extends 1 & V ? Dynamic : Select<W, V> | Undecided<V>)
  : 0 extends 1 & V ? never
  : Key extends "with" | "without" | "added" | "changed" | "removed" ? CheckComponent<W, Item<V> & string>
  : Key extends "filter" ? CheckFilter<W, V>
  : Key extends "where" ? CheckFilter<W, Item<V>>
  : Key extends "related" | "within" ? CheckFilter<W, { [K in Key]: V }>
  : CheckKey<Key, keyof Spec, "a spec">;

type Item<V> = V extends readonly (infer Each)[] ? Each : never;

type Under<V, Key> = Key extends keyof V ? V[Key] : undefined;

type KeyIn<Union> = Union extends unknown ? keyof Union : never;

type CheckKey<Key, Known, What extends string> =
  Key extends Known ? never : Mistake<`${What} has no key '${Key & string}'`>;

type Select<W extends WorldTypes, V> =
  V extends "*" ? Star
  : V extends string
    ? IsDynamic<V> extends true ? Dynamic : Mistake<"select is an object, a list of components, or '*'">
  : V extends readonly As<infer C, string>[]
    ? Unlisted<V> | (C extends unknown ? Slot<W, C, "read", C, undefined> : never)
  : V extends undefined ? Dynamic
  : string extends keyof V ? Dynamic
  : { [Name in keyof V]-?: NamedSlot<W, `${Name & (string | number)}`, V[Name]> | Undecided<V[Name]> }[keyof V];

type NamedSlot<W extends WorldTypes, Name, S> =
  S extends { join: As<infer C, string> }
    ? CheckRelation<W, C> | CheckKey<keyof S, "join" | "query" | "reverse" | "optional", "a join">
      | Join<Name, JoinedTerms<W, Under<S, "query">>>
  : S extends { cross: infer Q } ? CheckKey<keyof S, "cross" | "optional", "a join"> | Join<Name, JoinedTerms<W, Q>>
  : CheckKey<keyof S, Access | "fields", "a slot"> | {
      [How in Access]: S extends { [K in How]: As<infer C, string> }
        ? Slot<W, Name, How, C, Under<S, "fields">> | Undecided<C> | Undecided<Under<S, "fields">>
        : never;
    }[Access];

type JoinedTerms<W extends WorldTypes, Q> = QueryTerms<W, Q> | Undecided<Q>;

type Slot<W extends WorldTypes, Name, How, C extends string, Fields> =
  IsDynamic<C> extends true ? Dynamic
  : Fields extends readonly As<infer F, string>[]
    ? Unlisted<Fields> | CheckField<W, C, F>
      | (IsDynamic<F> extends true ? Dynamic : Selected<Name, How, C, F>)
    : Selected<Name, How, C, ""> | CheckComponent<W, C>;

/** An array need not hold each name that its type allows, and nor need a tuple of unions. */
type Unlisted<Names extends readonly unknown[]> =
  number extends Names["length"] ? Dynamic : { [I in keyof Names]: Undecided<Names[I]> }[number];

/** Of a union, such as `flag ? "Name" : "Health"`, only one member will be there. */
type Undecided<V, All = V> = V extends unknown ? ([All] extends [V] ? never : Dynamic) : never;

/** A filter that is typed as any filter at all has no names to check, and no end. */
type CheckFilter<W extends WorldTypes, F> =
  string extends F ? never
  : F extends string ? CheckComponent<W, F>
  : F extends readonly [As<infer P, string>, unknown, infer V]
    ? CheckPath<W, P> | (V extends { path: As<infer Other, string> } ? CheckPath<W, Other> : never)
  : F extends { within: infer R } ? CheckRegion<W, R>
  : F extends { related: infer R } ? CheckRelation<W, keyof R & string>
  : F extends { not: infer Inner } ? CheckFilter<W, Inner>
  : F extends { all: infer Inner } | { any: infer Inner } | { none: infer Inner } | { xor: infer Inner }
    ? CheckFilter<W, Item<Inner>>
  : never;

type CheckRegion<W extends WorldTypes, R> = R extends { component: As<infer C, string> }
  ? CheckPlace<W, C>
    | CheckKey<keyof R, KeyIn<SpecRegion>, "a region">
    | (R extends { axes: readonly As<infer F, string>[] }
      ? IsRecord<ValueIn<W, C>> extends true ? CheckField<W, C, F> : never
      : never)
  : never;

// Regions, orders and aggregates.

type Point = readonly number[];

type SpecRegion = { component: Text; axes?: readonly Text[]; geo?: boolean } & (
  | { center: Point; radius: number }
  | { around: EntityReference; radius: number }
  | { min: Point; max: Point }
  | { polygon: readonly (readonly Point[])[] }
);

interface Place<W extends WorldTypes> {
  component: PlaceName<W>;
  axes?: AxisName<ValueIn<W, PlaceName<W>>>[];
}

type AxisName<V> = V extends readonly unknown[] ? "x" | "y" | "z" | "lon" | "lat" : keyof V & string;

export type TypedRegion<W extends WorldTypes> = Region & Place<W>;

export type TypedOrderKey<W extends WorldTypes> = readonly [
  by: Path<W> | { distance: Distance & Place<W> },
  direction: "asc" | "desc",
];

export type AggregateValues<W extends WorldTypes> = {
  readonly [name: string]:
    | readonly ["count"]
    | readonly [name: "count" | "min" | "max", path: Path<W>]
    | readonly [name: "sum" | "avg", path: NumberPath<W>];
};

export type KeyOf<W extends WorldTypes, By> =
  0 extends 1 & By ? any : { readonly [I in keyof By]: ValueAt<W, By[I]> | null };

export type ValuesOf<W extends WorldTypes, Values> = string extends keyof Values ? Data
  : { -readonly [Name in keyof Values]: ResultOf<W, Values[Name]> };

type ResultOf<W extends WorldTypes, Call> =
  Call extends readonly ["count", ...unknown[]] ? number
  : Call extends readonly ["sum", unknown] ? W["float"]
  : Call extends readonly ["avg", unknown] ? W["float"] | null
  : Call extends readonly [unknown, infer P] ? ValueAt<W, P> | null
  : never;

export {};
