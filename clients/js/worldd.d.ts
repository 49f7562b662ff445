import type { Known, TypedClient } from "./types/client.js";
import type { WorldTypes } from "./types/world.js";

export type { Op } from "./types/calls.js";
export type { TypedClient, TypedGroups, TypedMirror, TypedStream } from "./types/client.js";
export type { AnyQuery, CheckedQuery, RowData } from "./types/query.js";
export type { Columns, Patch, WireFloat, WorldTypes } from "./types/world.js";

/**
 * Connects to a daemon. Rejects if this first attempt fails; afterwards the connection mends itself
 * until `close`. A `join` that gets `Unavailable`, `LimitExceeded` or `StorageFailed` is tried again
 * for `timeoutMs`. As `connect<World>()`, with the type that `worldctl types typescript` prints, its
 * queries and calls are checked by the compiler.
 *
 * @param address `HOST:PORT`, or a `ws:`, `wss:`, `http:` or `https:` URL, whose path defaults to
 *   `/ws`. The default is `127.0.0.1:7373`, or for a daemon's own `/worldd.js`, that daemon.
 */
export function connect<W extends WorldTypes = WorldTypes>(
  address?: string | URL,
  options?: ConnectOptions,
): Promise<WorldTypes extends W ? Client : TypedClient<Known<W>>>;

/**
 * A random secret for `JoinOptions.guest`, which the browser keeps, so that it is the same guest on
 * its next visit. Where there is no storage, as in Node, each call gives a new one.
 */
export function guestSecret(options?: GuestSecretOptions): string;

export interface GuestSecretOptions {
  /** With `"tab"`, each tab is a guest of its own, until it is closed. Default `"browser"`. */
  per?: "browser" | "tab";
  /** Its name in the browser's storage. Default `"worldd.guest"`. */
  key?: string;
}

export interface ConnectOptions {
  /** The world of every call and stream that names none. The default is `"main"`. */
  world?: string;
  /** Logs in with it, after each reconnect too. In Node the default is `WORLDD_TOKEN`. */
  token?: string | TokenFunction;
  /** In place of a token: joins a world as a player, after each reconnect too. */
  join?: JoinOptions;
  /** Hears each change of `Client.status`, with its cause: the daemon's own error if it gave one. */
  onStatus?(status: Status, error?: WorlddError): void;
  /** The link is dead when no bytes have arrived for this long. Default 15,000. */
  timeoutMs?: number;
  /** A call with `once`, or a move, gives up after this long. Default 60,000, at most 1,800,000. */
  retryTimeoutMs?: number;
}

/** Give `guest` or `jwt`. In `Client.join`, neither means those of the last join. */
export interface JoinOptions {
  /** The default is the client's world. */
  world?: string;
  /** A secret of at least 16 characters, such as `guestSecret()` gives. */
  guest?: string;
  /** A JSON Web Token, or a function that is asked for one at each join. */
  jwt?: string | TokenFunction;
  /** For the world's `admit` function. It is sent again after a reconnect, but not on a move. */
  data?: unknown;
}

export interface InputOptions {
  /** The tick, with a fraction, that the player was looking at. */
  seen?: number;
}

/**
 * Gives a token: for the first login, before a player's token ends, and when the last has expired
 * or is refused on a reconnect. `null` closes the client, with the `reason` `declined`. If it
 * throws or takes longer than `timeoutMs`, `connect` rejects; later on, it is asked again.
 */
export type TokenFunction = () => string | null | PromiseLike<string | null>;

/**
 * `closed`: `close` was called, the player was kicked, its world was dropped, or it cannot log in or
 * join again. After `close` that is final; otherwise only `Client.join` connects again.
 */
export type Status = "connected" | "reconnecting" | "closed";

export interface Client {
  readonly status: Status;
  /** The player's own entity, or `null` for other roles. A move or a reconnect can change it. */
  readonly entity: number | null;
  /**
   * Calls a method. Rejects with a `WorlddError`, of kind `Disconnected` if the connection is down
   * or is lost before the reply.
   *
   * Only a write with the param `once` is ever sent twice: `true` for a random key, or a key of
   * your own. It waits while the connection is down, and is retried after a reconnect or
   * `Unavailable`, until `retryTimeoutMs` has passed or the client closes.
   *
   * `params` may hold typed arrays, bigints, `NaN` and infinities.
   */
  call<Method extends string>(
    method: Method,
    params?: object,
  ): Promise<Method extends keyof Results ? Results[Method] : any>;
  /** Calls a procedure, and gives its value. A refusal rejects with `Refused` and its `detail`. */
  procedure<Value = any>(name: string, args?: object, options?: ProcedureOptions): Promise<Value>;
  /**
   * Mirrors a query, across reconnects. The query may be `null` with `resources` or `events`.
   * `D` is the type of a row's data, or with `aggregate`, of a group's values.
   */
  subscribe<D = Data>(query: Query | null, options?: SubscribeOptions<D>): Stream<D>;
  /**
   * What became of an entity's components, or of all of them, in the past that its world keeps. It
   * fetches every page. An id works after its entity has gone.
   */
  history<D = Data>(
    entity: EntityReference,
    components?: readonly string[] | null,
    options?: HistoryOptions,
  ): Promise<History<D>>;
  /**
   * Moves to a world, as a player. That ends every stream, with the `reason` `joined`, and gives up
   * the calls with `once`. It connects again if need be, even after the old world was dropped, and
   * retries until `retryTimeoutMs` has passed. A refusal rejects, and leaves the client as it was.
   */
  join(options: JoinOptions): Promise<void>;
  /**
   * Sends an input, without waiting for an answer, and gives its `seq`, which rises from 1 for the
   * client's whole life. While the connection is down, the input is dropped.
   */
  sendInput(data: object, options?: InputOptions): number;
  /** Ends every stream, without callbacks, and rejects the calls that await a reply. */
  close(): void;
}

export interface ProcedureOptions {
  /** Retries safely, as `Client.call` does: `true` for a random key, or one of up to 128 bytes. */
  once?: boolean | string;
  /** For an admin: the player to act as. */
  from?: EntityReference;
  /** Overrides the connection's world. */
  world?: string;
}

/** A tick, or a time, which means the last tick at or before it. A text is in RFC 3339 form. */
export type Moment = number | string | Date;

export interface HistoryOptions {
  /** Inclusive. The default is the oldest tick that is kept. */
  since?: Moment;
  /** Inclusive. The default is the newest. */
  until?: Moment;
  /** Overrides the connection's world. */
  world?: string;
  /** How many changes to fetch with each call. Default 10,000. */
  pageSize?: number;
}

export interface History<D = Data> {
  /** Oldest first. */
  changes: Change<D>[];
  /** The ticks in the range that are not kept. */
  gaps: Gap[];
}

export interface Change<D = Data> {
  tick: number;
  /** When the tick ran, in RFC 3339 form. */
  time: string;
  /** Those written, and `null` for one lost. The first of a page, or after a gap, has them all. */
  components: { [Name in keyof D]?: D[Name] | null };
  despawned?: boolean;
}

/** A range of ticks, with both ends. */
export interface Gap {
  since: number;
  until: number;
}

export interface SeekOptions {
  /** Where to go; `null` is the present. Without it the stream goes on from where it stands. */
  at?: Moment | null;
  /** A multiple of the world's own pace; 0 pauses. Without it the speed stays. */
  speed?: number;
}

/**
 * A frame is applied whole before its callbacks run, in the order `removed`, `added`, `changed`,
 * `reordered`, `group`, `eventsLost`, `event`, `frame`. After a reset they tell only what differs
 * from the mirror as it was.
 */
export interface SubscribeOptions<D = Data> {
  added?(entity: number, data: D): void;
  /** `data` holds every slot, not only those that changed. */
  changed?(entity: number, data: D): void;
  /** `despawned` is true when the entity is known to exist no more. */
  removed?(entity: number, despawned: boolean): void;
  /** The sequence of a ranked stream is another, if only by an entity that came or went. */
  reordered?(order: readonly number[]): void;
  /** A group of an aggregate stream is new or has other values; `null` if it has gone. */
  group?(key: GroupKey, values: D | null): void;
  /** Hears each event that `events` names: in order and once, across a resume too. */
  event?(event: WorldEvent): void;
  /** The daemon's backlog overflowed, and this many will never come. The default logs a warning. */
  eventsLost?(count: number): void;
  /** Runs once for each frame. This is the place to read `Mirror.column`. */
  frame?(frame: Frame): void;
  /** The daemon refused or ended the stream, or the client moved or closed by itself. */
  ended?(error: WorlddError): void;

  /** How to rank the rows. It needs `limit`. */
  order?: readonly OrderKey[];
  /** Makes the stream ranked: it holds this many rows at most, by `order` or else by id. */
  limit?: number;
  /** How many of the first rows a ranked stream passes over. */
  offset?: number;
  /** Mirrors groups, in `Stream.groups`, in place of rows. */
  aggregate?: Aggregate;
  /** Overrides the connection's world. */
  world?: string;
  /** Frames only at ticks divisible by this. */
  every?: number;
  /** Rounds floats to this many decimals, which makes frames smaller and faster to read. */
  decimals?: number;
  /** Names of resources to keep in `Stream.resources`. */
  resources?: string[];
  /** Names of the events for the callback `event`. */
  events?: string[];
  /**
   * How many frames may be on their way before the daemon merges further ones. The default,
   * `"auto"`, follows the round trip.
   */
  window?: number | "auto";
  /** Makes ticks wait for this subscriber. Admin only. */
  lossless?: boolean;
  /** An alter that leaves the query valid brings a reset with the new fields, rather than an end. */
  adapt?: boolean;
  /** Each tick brings a frame even if that is empty, and so does going live. */
  progress?: boolean;
  /** For a player: each frame tells the last of its inputs that was applied, as `input`. */
  inputs?: boolean;
  /** Plays the past from there, and goes on live on reaching the present. */
  at?: Moment | null;
  /** How fast the past plays, as a multiple of the world's own pace. Default 1; 0 stands still. */
  speed?: number;
}

/** What a client's `event.emit`, or a system, sent. */
export interface WorldEvent {
  name: string;
  data: any;
  tick: number;
  /** The entity of the player that emitted it, or else `null`. */
  from: number | null;
}

export interface Frame {
  tick: number;
  /** The daemon sent everything afresh: at first, after a seek, a failed resume, an alter or new rights. */
  reset: boolean;
  /** How many boundaries were merged into this frame because the subscriber had no room. */
  skipped: number;
  /** With `inputs`, the `seq` of the last input applied. After a reconnect it is 0 until one is. */
  input?: number;
}

export interface Stream<D = Data> {
  /** Resolves once the first frame is in the mirror, on `unsubscribe` or a join; rejects if refused. */
  readonly ready: Promise<void>;
  readonly mirror: Mirror<D>;
  /** Empty without the option `aggregate`, as `mirror` is with it. */
  readonly groups: Groups<D>;
  /** The values of those of the `resources` option that the world has. */
  readonly resources: Readonly<Data>;
  /** Of the last frame, or `null` before the first. A seek can make it go backwards. */
  readonly tick: number | null;
  /** If the last frame was of the past, when its tick ran, in RFC 3339 form; otherwise `null`. */
  readonly past: string | null;
  /** The last frame's `input`, or `null` before the first frame and without `inputs`. */
  readonly input: number | null;
  /**
   * Replaces the query's region from the next boundary on, or from the reconnect if offline. That
   * is a spec's `within`, or a text's one region outside `|`, `!` and parentheses.
   */
  move(within: Region): Promise<void>;
  /**
   * Goes to another tick, or changes the speed. With `at`, it resolves once the mirror shows that
   * tick or a later seek's, or the stream has ended. If offline, it resolves at once and takes
   * effect at the reconnect. A refusal rejects, and leaves the stream as it was.
   */
  seek(options: SeekOptions): Promise<void>;
  /** No callback runs after this. The mirror stays as it is. */
  unsubscribe(): void;
}

/**
 * What the query matched at the last frame. It reads as a `Map` from entity to data, and is stored
 * as columns: each `data` is built when asked for, and does not follow later frames.
 * In a ranked stream, iteration, `entities` and every `column` are in rank order.
 */
export interface Mirror<D = Data> extends Iterable<[number, D]> {
  readonly size: number;
  has(entity: number): boolean;
  get(entity: number): D | undefined;
  keys(): IterableIterator<number>;
  values(): IterableIterator<D>;
  /** A ranked stream's entities, first to last; otherwise empty. A new sequence is a new list. */
  readonly order: readonly number[];

  /** The entity of each row. A view, valid until the next frame, which may reorder rows. */
  readonly entities: Float64Array;
  /** An entity's row, or -1. */
  indexOf(entity: number): number;
  /**
   * A record's field, or a single value, for each row of `entities`: `NaN` where a row has none,
   * 0 and 1 for booleans. A view, valid until the next frame; do not write to it.
   */
  column(slot: string, field?: string): Float64Array;
}

/**
 * An aggregate's groups at the last frame, in no particular order. It reads as a `Map` from key to
 * values that compares keys by content. A key of one part may be given without its list.
 */
export interface Groups<V = Data> extends Iterable<[GroupKey, V]> {
  readonly size: number;
  has(key: GroupKey | KeyPart): boolean;
  get(key: GroupKey | KeyPart): V | undefined;
  keys(): IterableIterator<GroupKey>;
  values(): IterableIterator<V>;
}

/** An error from the daemon, or a failure to reach it. */
export class WorlddError extends Error {
  constructor(kind: ErrorKind, message: string, details?: { code?: number; data?: Data; cause?: unknown });
  readonly kind: ErrorKind;
  /** The place in `params` that is at fault, such as `components.Position.x`. */
  readonly path: string | undefined;
  /** With `Refused`, what the procedure gave beside its message. */
  readonly detail: any;
  /** Why the connection was ended, if it was on purpose. */
  readonly reason: EndReason | undefined;
  /** With `Disconnected`, the error behind it, such as what a token function threw. */
  readonly cause?: unknown;
  /** The JSON-RPC code, if the error came from the daemon. */
  readonly code: number | undefined;
  /** All that the daemon told, such as the `column` of an error in a text query. */
  readonly data: Data;
}

/** `Disconnected` comes from the client, the rest from the daemon, which may add kinds. */
export type ErrorKind =
  | "Disconnected"
  | "ParseError" | "InvalidRequest" | "MethodNotFound"
  | "InvalidParams" | "InvalidValue" | "InvalidQuery"
  | "UnknownWorld" | "WorldExists" | "UnknownComponent" | "SchemaConflict"
  | "UnknownQuery" | "UnknownStream" | "MissingEntity" | "MissingResource"
  | "QueryMismatch" | "NoEntities" | "MultipleEntities" | "IndexOutOfRange" | "ReadOnlySlot"
  | "NameTaken" | "RelationCycle" | "LimitExceeded"
  | "Unauthorized" | "Forbidden" | "StorageFailed" | "Unavailable"
  | "UnknownProcedure" | "Refused" | "ScriptFailed" | "NotRetained" | "UnknownTemplate"
  | (string & {});

/** `declined` comes from the client, when a token function gives `null`. The daemon may add more. */
export type EndReason =
  | "declined"
  | "revoked" | "expired" | "dropped" | "joined"
  | "stopping" | "replaced" | "restarted" | "timeout" | "slow" | "oversized"
  | (string & {});

/** Values by slot or component name, in their wire form. */
export type Data = Record<string, any>;

/** An id, a `Name` or a handle. In a player's query, `"$self"` is its own entity. */
export type EntityReference = number | string;

export interface Row<D = Data> {
  entity: number;
  data: D;
}

/** The text form or a spec. */
export type Query = string | QuerySpec;

export interface QuerySpec {
  select?: "*" | string[] | Record<string, Slot>;
  with?: string[];
  without?: string[];
  exclusive?: boolean;
  filter?: Filter;
  related?: Record<string, EntityReference>;
  added?: string[];
  changed?: string[];
  removed?: string[];
  where?: Condition[];
  within?: Region;
}

/** False for an entity without the component. The value may be a `ValueOf`. */
export type Condition = [path: string, operator: Operator, value: unknown];

/** `contains` and `starts_with` are for strings, and ignore case. */
export type Operator =
  | "==" | "!=" | "<" | "<=" | ">" | ">="
  | "in" | "not in" | "contains" | "starts_with";

/** In a condition, an entity's current value. */
export interface ValueOf {
  of: EntityReference;
  path: string;
}

/** With `fields`, a record brings only those. */
export type Slot =
  | { read: string; fields?: string[] }
  | { write: string; fields?: string[] }
  | { optional: string; fields?: string[] }
  | { join: string; query: Query; reverse?: boolean; optional?: boolean }
  | { cross: Query; optional?: boolean };

export type Filter =
  | string
  | Condition
  | { within: Region }
  | { related: Record<string, EntityReference> }
  | { is: EntityReference }
  | { all: Filter[] }
  | { any: Filter[] }
  | { none: Filter[] }
  | { xor: [Filter, Filter] }
  | { not: Filter };

/** Where an entity is. */
export interface Coordinates {
  component: string;
  /** The default is `x`, `y` and, given three coordinates, `z`; with `geo`, `lon` and `lat`. */
  axes?: string[];
  /** Points are `[longitude, latitude]` in degrees, and distances are metres on the globe. */
  geo?: boolean;
}

/** A ball, a box, or a polygon: an outer ring of points and any holes, as in GeoJSON. */
export type Region = Coordinates & (
  | { center: number[]; radius: number }
  | { around: EntityReference; radius: number }
  | { min: number[]; max: number[] }
  | { polygon: number[][][] }
);

/** Entities without the value come last in either direction. Ties go by the next key, then id. */
export type OrderKey = readonly [by: string | { distance: Distance }, direction: "asc" | "desc"];

export type Distance = Coordinates & ({ center: number[] } | { around: EntityReference });

export interface Aggregate {
  /** The paths whose values make a group's key. Without any there is one group, keyed `[]`. */
  by?: readonly string[];
  /** What to work out for each group, by the name that it will have. */
  values?: Record<string, AggregateFunction>;
}

/** `["count"]` counts entities. The others pass over missing values and NaN. */
export type AggregateFunction =
  | readonly ["count"]
  | readonly [name: "count" | "sum" | "avg" | "min" | "max", path: string];

export interface Group<V = Data> {
  key: GroupKey;
  values: V;
}

/** A part for each path of `by`. */
export type GroupKey = readonly KeyPart[];

/** A field's value in its wire form, or `null` for the entities that lack it. */
export type KeyPart = string | number | boolean | null;

/** How the daemon answered a query. */
export interface Explanation {
  /**
   * `tables`: by which components entities have, testing no row. `scan`: by testing every row of
   * those tables. `index`: by testing only the candidates of `indexes`. `scope`: by going over a
   * player's scope.
   */
  method: "tables" | "scan" | "index" | "scope";
  indexes: Index[];
  /** The indexes that will be built if such queries recur. */
  wanted: Index[];
  /** How many rows a scan would test. */
  rows: number;
  /** How many were tested, in joins too. */
  examined: number;
  /** How many `query.run` would return. */
  matched: number;
}

export interface Index {
  kind: "region" | "value" | "link" | "name" | "id";
  component?: string;
  fields?: string[];
}

/** Without a `World`, the results of the methods that most programs use. The others give `any`. */
export interface Results {
  "auth.info": { role: string; entity?: number; world?: string; ttl?: number };
  "input.describe": { fields: Data | null };
  "world.clock": { tick: number; rate: number; dt: number; elapsed_ms: number };
  "world.step": { tick: number; errors?: { system: string; message: string }[] };
  "entity.spawn": { entity: number };
  "entity.get": { entity: number; components: Data };
  "entity.history": { changes: Change[]; gaps?: Gap[]; next?: number };
  "entity.despawn": { despawned: number };
  "entity.resolve": { entity: number; handle: string; data?: Data };
  "batch.spawn": { entities: number[] };
  "batch.set": { count: number };
  "batch.despawn": { despawned: number };
  "query.register": { query: number };
  "query.run": { tick: number; rows: Row[] };
  "query.count": { count: number };
  "query.aggregate": { tick: number; groups: Group[] };
  "query.explain": Explanation;
  "query.at": Row;
  "query.single": Row | null;
  "query.update": { count: number };
  "procedure.call": { value: any };
  "procedure.list": { procedures: { name: string; args: Data }[] };
}
