// The methods of methods.d.ts, with what one world and one call's own params make of them.

import type { Change, EntityReference, Moment, Row } from "../worldd.js";
import type { BatchMethod, MethodParams, MethodResults, OpenName } from "./methods.js";
import type {
  AggregateValues, AnyQuery, CheckedQuery, KeyOf, List, QueryId, RowData, RowUpdate, Text,
  TypedOrderKey, TypedRegion, ValuesOf,
} from "./query.js";
import type {
  Arguments, As, BareProcedure, Columns, ComponentName, Input, Patch, Path, Picked, ProcedureName,
  ResourceName, Resources, Some, ValueIn, ValuePatch, WorldTypes,
} from "./world.js";

export type MethodName = keyof MethodResults;

type AnyParams = MethodParams<Record<OpenName, unknown>>;

/** Those that need no params. */
export type BareMethod = { [M in MethodName]: {} extends AnyParams[M] ? M : never }[MethodName];

/** The params whose very values decide the types of others, or of the result. */
export interface CallHints {
  query?: AnyQuery | number;
  sees?: AnyQuery;
  read_where?: { readonly [component: string]: AnyQuery };
  name?: Text;
  components?: readonly Text[] | object;
  by?: List<Text>;
  values?: { readonly [name: string]: List<Text> };
  optional?: boolean;
  ops?: List<{ method: Text; params?: CallHints; as?: string }>;
  [other: string]: any;
}

type Param<Given, Key, Absent = never> = Key extends keyof Given ? Exclude<Given[Key], undefined> : Absent;

/** `Base`, with the types of `Over` for the keys that both have. */
type Overlay<Base, Over> = Base extends object
  ? { [K in keyof Base]: K extends keyof Over ? Over[K] : Base[K] }
  : Base;

// Params.

export type CallParams<W extends WorldTypes, M, Given> = M extends MethodName
  ? Overlay<
      MethodParams<Open<W, Given>>[M],
      SharedParams<W> & (M extends keyof OwnParams<W, Given> ? OwnParams<W, Given>[M] : {})
    > & (M extends "procedure.call" ? NeededArguments<W, Param<Given, "name">> : unknown)
  : never;

interface Open<W extends WorldTypes, Given> {
  ComponentName: ComponentName<W>;
  Values: Patch<W>;
  Query: QueryParam<W, Param<Given, "query", AnyQuery>>;
  Region: TypedRegion<W>;
  OrderKey: TypedOrderKey<W>;
  Moment: Moment | null;
}

type QueryParam<W extends WorldTypes, Q> = CheckedQuery<W, Exclude<Q, number>>;

/** These mean the same in every method. */
interface SharedParams<W extends WorldTypes> {
  once: boolean | string;
  entities: readonly EntityReference[] | Float64Array;
  columns: Columns<W>;
}

interface OwnParams<W extends WorldTypes, Given, Name = Param<Given, "name">> {
  "auth.issue": {
    read: readonly ComponentName<W>[];
    write: readonly ComponentName<W>[];
    call: readonly ProcedureName<W>[];
    sees: QueryParam<W, Param<Given, "sees", AnyQuery>>;
    read_where: QueriesByComponent<W, Param<Given, "read_where">>;
  };
  "resource.set": { name: ResourceName<W>; value: Name extends ResourceName<W> ? ValuePatch<W, Name> : unknown };
  "resource.get": { name: ResourceName<W> };
  "resource.remove": { name: ResourceName<W> };
  "entity.link": { relation: W["relations"] };
  "entity.unlink": { relation: W["relations"] };
  "batch.apply": { ops: Ops<W, Param<Given, "ops", readonly Op<W>[]>> };
  "query.aggregate": { by: readonly Path<W>[]; values: AggregateValues<W> };
  "query.csv": { by: readonly Path<W>[]; values: AggregateValues<W> };
  "query.update": {
    rows: readonly { entity: EntityReference; data: RowUpdate<W, Param<Given, "query", string>> }[];
  };
  "stream.subscribe": {
    resources: readonly ResourceName<W>[];
    aggregate: { by?: readonly Path<W>[]; values?: AggregateValues<W> };
  };
  "input.send": { data: Input<W> };
  "procedure.call": {
    name: ProcedureName<W>;
    args: Name extends ProcedureName<W> ? Arguments<W["procedures"][Name]> : object;
  };
}

type NeededArguments<W extends WorldTypes, Name> =
  [Name] extends [Exclude<ProcedureName<W>, BareProcedure<W>>] ? { args: unknown } : unknown;

type QueriesByComponent<W extends WorldTypes, Queries> = {
  [C in keyof Queries]: C extends ComponentName<W> ? CheckedQuery<W, Queries[C]>
    : string extends C ? AnyQuery
    : `no component '${C & string}'`;
};

/** An op of `batch.apply`, for a list that is built bit by bit. */
export type Op<W extends WorldTypes> =
  | OpOf<W, Exclude<BatchMethod, "resource.set" | "procedure.call">, {}>
  | NamedOp<W, "resource.set", ResourceName<W>>
  | NamedOp<W, "procedure.call", ProcedureName<W>>;

type NamedOp<W extends WorldTypes, M, Name> = Name extends unknown
  ? OpOf<W, M, { name: Name }> & { params: { name: Name } }
  : never;

type OpOf<W extends WorldTypes, M, Given> = M extends BareMethod
  ? { method: M; params?: OpParams<W, M, Given>; as?: string }
  : { method: M; params: OpParams<W, M, Given>; as?: string };

type OpParams<W extends WorldTypes, M, Given> = Omit<CallParams<W, M, Given>, "once">;

type Ops<W extends WorldTypes, Given> = {
  readonly [I in keyof Given]: Op<W> extends Given[I] ? Op<W> : CheckedOp<W, Given[I]>;
};

type CheckedOp<W extends WorldTypes, Given> = Given extends { method: As<infer M, BatchMethod> }
  ? OpOf<W, M, Param<Given, "params", {}>>
  : { method: BatchMethod; params?: object; as?: string };

// Results.

export type CallResult<W extends WorldTypes, M, Given> = M extends MethodName
  ? M extends "query.single"
    ? RowOf<W, Given> | (true extends Param<Given, "optional"> ? null : never)
    : M extends "entity.resolve"
      ? Omit<MethodResults[M], "data"> & (Given extends { query: {} } ? RowOf<W, Given> : {})
      : Overlay<MethodResults[M], M extends keyof OwnResults<W, Given> ? OwnResults<W, Given>[M] : {}>
  : never;

type RowOf<W extends WorldTypes, Given> = Row<RowData<W, Param<Given, "query">>>;

/** The components that a call names, or else all. */
type Named<W extends WorldTypes, Given> =
  Given extends { components: readonly (infer C)[] } ? Picked<W, C> : W["components"];

interface OwnResults<W extends WorldTypes, Given> {
  "resource.get": { value: ValueIn<W, Param<Given, "name">> };
  "resource.list": { resources: Resources<W, ResourceName<W>> };
  "entity.get": { components: Some<Named<W, Given>> };
  "entity.history": { changes: Change<Named<W, Given>>[] };
  "batch.apply": { results: OpResults<W, Param<Given, "ops">> };
  "query.register": { query: QueryId<Param<Given, "query">> };
  "query.run": { rows: RowOf<W, Given>[] };
  "query.at": RowOf<W, Given>;
  "query.aggregate": {
    groups: { key: KeyOf<W, Param<Given, "by", []>>; values: ValuesOf<W, Param<Given, "values", {}>> }[];
  };
}

type OpResults<W extends WorldTypes, Given> = { -readonly [I in keyof Given]: OpResult<W, Given[I]> };

type OpResult<W extends WorldTypes, Given> =
  Given extends { method: infer M } ? CallResult<W, M, Param<Given, "params", {}>> : never;

export {};
