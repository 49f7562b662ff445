import type { ShapeOption, StreamData, StreamShape } from "./types/client.js";
import type { AggregateValues, AnyQuery, CheckedQuery, KeyOf, List } from "./types/query.js";
import type { Path, ResourceName, Resources, WorldTypes } from "./types/world.js";
import type { Client, Data, GroupKey, Row, SubscribeOptions, WorlddError } from "./worldd.js";

/**
 * Gives a query's rows, and renders the component again when they change. The query and the options
 * are compared by content. Without a client it is loading; without a query or resources, empty.
 * `D` is the type of a row's data where the client has no `World`.
 */
export function useQuery<
  D = Data,
  W extends WorldTypes = WorldTypes,
  Q extends AnyQuery | null = AnyQuery | null,
  Names extends readonly ResourceName<W>[] = [],
  By extends List<Path<W>> = [],
  Values extends AggregateValues<W> = never,
>(
  client: (Client & { readonly types?: W }) | null | undefined,
  query: CheckedQuery<W, Q>,
  options?: WorldTypes extends W ? QueryOptions : TypedQueryOptions<W, Names, By, Values>,
): WorldTypes extends W
  ? QueryState<D>
  : QueryState<StreamData<W, Q, By, Values>, KeyOf<W, By>, Resources<W, Names[number]>>;

interface TypedQueryOptions<W extends WorldTypes, Names, By, Values>
  extends Omit<QueryOptions, ShapeOption>,
    StreamShape<W, Names, By, Values> {}

/** Those of `subscribe` that say what to mirror. */
export type QueryOptions = Pick<
  SubscribeOptions,
  | "order" | "limit" | "offset" | "aggregate" | "resources"
  | "world" | "every" | "decimals" | "window" | "adapt" | "at" | "speed"
>;

/** One whole frame. Whatever has not changed is the same object as before, down to each row. */
export interface QueryState<D = Data, Key = GroupKey, R = Data> {
  /** By id, or with `limit`, by rank. */
  readonly rows: readonly Row<D>[];
  /** With `aggregate`, in place of rows, and in no particular order. */
  readonly groups: readonly { key: Key; values: D }[];
  /** The values of those of the `resources` option that the world has. */
  readonly resources: Readonly<R>;
  /** Until this query's first frame or its error, and on a server. */
  readonly loading: boolean;
  /** Why the stream was refused or has ended. The rest stays as it was then. */
  readonly error: WorlddError | null;
}

export {};
