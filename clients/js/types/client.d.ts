// The client of a world whose types are known. Only the types differ from a plain `Client`'s.

import type {
  Client, Data, EntityReference, GroupKey, Groups, History, HistoryOptions, InputOptions, Mirror,
  ProcedureOptions, Stream, SubscribeOptions,
} from "../worldd.js";
import type { BareMethod, CallHints, CallParams, CallResult, MethodName } from "./calls.js";
import type {
  AggregateValues, AnyQuery, CheckedQuery, KeyOf, List, RowData, TypedOrderKey, TypedRegion,
  ValuesOf,
} from "./query.js";
import type {
  Arguments, As, BareProcedure, ComponentName, FieldName, Input, Path, Picked, ProcedureName,
  ResourceName, Resources, WorldTypes,
} from "./world.js";

// Each method has a signature for each number of arguments. So the compiler has only one to report
// on when a call is wrong, and it lets an overloaded method stand for that of a plain `Client`.

/** What `connect<World>()` gives. It can be passed wherever a `Client` is taken. */
export interface TypedClient<W extends WorldTypes> extends Client {
  /** Never set. It tells the compiler the world. */
  readonly types?: W;

  call<Method extends BareMethod>(method: Method): Promise<CallResult<W, Method, {}>>;
  call<Method extends MethodName, Given extends CallHints>(
    method: Method,
    params:
      | Inferring<Given, CallParams<W, Method, Given>>
      | (Method extends BareMethod ? undefined : never),
  ): Promise<CallResult<W, Method, Given>>;

  /** A script does not declare what a procedure gives, so that is `Value`. */
  procedure<Value = any>(name: BareProcedure<W>): Promise<Value>;
  procedure<Value = any, Name extends ProcedureName<W> = ProcedureName<W>>(
    name: Name,
    args: Arguments<W["procedures"][Name]> | (Name extends BareProcedure<W> ? undefined : never),
    options?: ProcedureOptions,
  ): Promise<Value>;

  subscribe<Q extends AnyQuery>(query: CheckedQuery<W, Q>): TypedStream<W, RowData<W, Q>>;
  subscribe<
    Q extends AnyQuery | null,
    Names extends readonly ResourceName<W>[] = [],
    By extends List<Path<W>> = [],
    Values extends AggregateValues<W> = never,
  >(
    query: CheckedQuery<W, Q>,
    options:
      | (OtherOptions
        & TypedCallbacks<Known<StreamData<W, Q, By, Values>>, Known<KeyOf<W, By>>>
        & StreamShape<W, Names, By, Values>)
      | undefined,
  ): TypedStream<W, StreamData<W, Q, By, Values>, KeyOf<W, By>, Resources<W, Names[number]>>;

  history(entity: EntityReference): Promise<History<W["components"]>>;
  history<C extends ComponentName<W> = ComponentName<W>>(
    entity: EntityReference,
    components: readonly C[] | null | undefined,
    options?: HistoryOptions,
  ): Promise<History<Picked<W, C>>>;

  sendInput(data: Input<W>, options?: InputOptions): number;
}

/** `Expected`, but the compiler first infers `Given` from the argument, guided by its constraint. */
type Inferring<Given, Expected> = [Expected] extends [As<infer Params, object>] ? Params : Given;

/** The compiler infers nothing from an argument of this type. */
export type Known<T> = [T][T extends unknown ? 0 : never];

/** The options of a stream that name components. */
export type ShapeOption = "order" | "aggregate" | "resources";

export interface StreamShape<W extends WorldTypes, Names, By, Values> {
  /** How to rank the rows. It needs `limit`. */
  order?: readonly TypedOrderKey<W>[];
  /** Mirrors groups in place of rows. */
  aggregate?: { by?: By; values?: Values };
  /** Names of resources to mirror. */
  resources?: Names;
}

export interface OtherOptions extends Omit<SubscribeOptions, ShapeOption | keyof TypedCallbacks<Data, GroupKey>> {}

export interface TypedCallbacks<D, Key> {
  added?: (entity: number, data: D) => void;
  /** `data` holds every slot, not only those that changed. */
  changed?: (entity: number, data: D) => void;
  /** A group of an aggregate stream is new or has other values; `null` if it has gone. */
  group?: (key: Key, values: D | null) => void;
}

/** A row's data, or with `aggregate`, a group's values. */
export type StreamData<W extends WorldTypes, Q, By, Values> =
  [Values] extends [never] ? (By extends readonly [] ? RowData<W, Q> : {}) : ValuesOf<W, Values>;

export interface TypedStream<W extends WorldTypes, D, Key = GroupKey, R = {}>
  extends Omit<Stream<D>, "mirror" | "groups" | "resources" | "move"> {
  readonly mirror: TypedMirror<D>;
  /** Empty without the option `aggregate`, as `mirror` is with it. */
  readonly groups: TypedGroups<Key, D>;
  /** The values of those of the `resources` option that the world has. */
  readonly resources: Readonly<R>;
  /** As `Stream.move`. */
  move(within: TypedRegion<W>): Promise<void>;
}

export interface TypedMirror<D> extends Mirror<D> {
  column(slot: SingleSlot<D>): Float64Array;
  column<Slot extends keyof D>(
    slot: Slot,
    field: string extends keyof D ? string : FieldName<NonNullable<D[Slot]>>,
  ): Float64Array;
}

type SingleSlot<D> = string extends keyof D ? string
  : { [Slot in keyof D]-?: NonNullable<D[Slot]> extends object ? never : Slot }[keyof D];

export interface TypedGroups<Key, Values> extends Iterable<[Key, Values]>, Pick<Groups, "size"> {
  has(key: Key | Bare<Key>): boolean;
  get(key: Key | Bare<Key>): Values | undefined;
  keys(): IterableIterator<Key>;
  values(): IterableIterator<Values>;
}

type Bare<Key> = Key extends readonly [infer Part] ? Part : never;

export {};
