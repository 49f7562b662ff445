/**
 * Connects to a daemon. Rejects if this first attempt fails; afterwards the connection mends itself
 * until `close`.
 *
 * @param address `HOST:PORT`, or a `ws:`, `wss:`, `http:` or `https:` URL, whose path defaults to
 *   `/ws`. The default is `127.0.0.1:7373`, or for a daemon's own `/worldd.js`, that daemon.
 */
export function connect(address?: string | URL, options?: ConnectOptions): Promise<Client>;

export interface ConnectOptions {
  /** The world of every call and stream that names none. The default is `"main"`. */
  world?: string;
  /** Logs in with it, after each reconnect too. In Node the default is `WORLDD_TOKEN`. */
  token?: string;
  /** Hears each change of `Client.status`, with the error that caused it. */
  onStatus?(status: Status, error?: WorlddError): void;
  /** The link is dead when no bytes have arrived for this long. Default 15,000. */
  timeoutMs?: number;
}

/** `closed` is final: `close` was called, or the token was refused on a reconnect. */
export type Status = "connected" | "reconnecting" | "closed";

export interface Client {
  readonly status: Status;
  /**
   * Calls a method. Rejects with a `WorlddError`, of kind `Disconnected` if the connection is down
   * or is lost before the reply. A call is never sent twice.
   *
   * `params` may hold typed arrays, bigints, `NaN` and infinities.
   */
  call<Method extends string>(
    method: Method,
    params?: object,
  ): Promise<Method extends keyof Results ? Results[Method] : any>;
  /** Mirrors a query, across reconnects. The query may be `null` with `resources` or `events`. */
  subscribe<D = Data>(query: Query | null, options?: SubscribeOptions<D>): Stream<D>;
  /** Ends every stream, without callbacks, and rejects the calls that await a reply. */
  close(): void;
}

/**
 * A frame is applied whole before its callbacks run, in the order `removed`, `added`, `changed`,
 * `eventsLost`, `event`, `frame`. After a reset they tell only what differs from the mirror as it
 * was.
 */
export interface SubscribeOptions<D = Data> {
  added?(entity: number, data: D): void;
  /** `data` holds every slot, not only those that changed. */
  changed?(entity: number, data: D): void;
  /** `despawned` is true when the entity is known to exist no more. */
  removed?(entity: number, despawned: boolean): void;
  /** Hears each event that `events` names: in order and once, across a resume too. */
  event?(event: WorldEvent): void;
  /** The daemon's backlog overflowed, and this many will never come. The default logs a warning. */
  eventsLost?(count: number): void;
  /** Runs once for each frame. This is the place to read `Mirror.column`. */
  frame?(frame: Frame): void;
  /** The daemon refused or ended the stream, or the connection closed for good by itself. */
  ended?(error: WorlddError): void;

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
  /** The daemon sent everything afresh: the first frame, or a resume that it could not serve. */
  reset: boolean;
  /** How many boundaries were merged into this frame because the subscriber had no room. */
  skipped: number;
}

export interface Stream<D = Data> {
  /** Resolves once the first frame is in the mirror, or on `unsubscribe`; rejects if refused. */
  readonly ready: Promise<void>;
  readonly mirror: Mirror<D>;
  /** The values of those of the `resources` option that the world has. */
  readonly resources: Readonly<Data>;
  /** Replaces the query's region from the next boundary on, or from the reconnect if offline. */
  move(within: Region): Promise<void>;
  /** No callback runs after this. The mirror stays as it is. */
  unsubscribe(): void;
}

/**
 * What the query matched at the last frame. It reads as a `Map` from entity to data, and is stored
 * as columns: each `data` is built when asked for, and does not follow later frames.
 */
export interface Mirror<D = Data> extends Iterable<[number, D]> {
  readonly size: number;
  has(entity: number): boolean;
  get(entity: number): D | undefined;
  keys(): IterableIterator<number>;
  values(): IterableIterator<D>;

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

/** An error from the daemon, or a failure to reach it. */
export class WorlddError extends Error {
  constructor(kind: ErrorKind, message: string, details?: { code?: number; data?: Data });
  readonly kind: ErrorKind;
  /** The place in `params` that is at fault, such as `components.Position.x`. */
  readonly path: string | undefined;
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
  | (string & {});

/** Values by slot or component name, in their wire form. */
export type Data = Record<string, any>;

/** An id, a `Name` or a handle. */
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
  where?: [path: string, operator: "==" | "!=" | "<" | "<=" | ">" | ">=" | "in", value: unknown][];
  within?: Region;
}

export type Slot =
  | { read: string }
  | { write: string }
  | { optional: string }
  | { join: string; query: Query; reverse?: boolean; optional?: boolean }
  | { cross: Query; optional?: boolean };

export type Filter =
  | string
  | { all: Filter[] }
  | { any: Filter[] }
  | { none: Filter[] }
  | { xor: [Filter, Filter] }
  | { not: Filter };

export type Region = { component: string; axes?: string[] } & (
  | { center: number[]; radius: number }
  | { around: EntityReference; radius: number }
  | { min: number[]; max: number[] }
);

/** The results of the methods that entities and queries use. The others give `any`. */
export interface Results {
  "world.step": { tick: number };
  "entity.spawn": { entity: number };
  "entity.get": { entity: number; components: Data };
  "entity.despawn": { despawned: number };
  "entity.resolve": { entity: number; handle: string; data?: Data };
  "batch.spawn": { entities: number[] };
  "batch.set": { count: number };
  "batch.despawn": { despawned: number };
  "query.register": { query: number };
  "query.run": { tick: number; rows: Row[] };
  "query.count": { count: number };
  "query.at": Row;
  "query.single": Row | null;
  "query.update": { count: number };
}
