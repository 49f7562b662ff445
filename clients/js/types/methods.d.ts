// Written by `make js-methods` from `rpc.discover`. Run that again rather than edit this.

import type { Change, Data, EntityReference, Row } from "../worldd.js";

export type OpenName = "ComponentName" | "Values" | "Query" | "Region" | "OrderKey" | "Moment";

export interface MethodParams<Open extends Record<OpenName, unknown>> {
  /** Does nothing, and needs no token. */
  "server.ping": { [name: string]: never };
  /** Asks for heartbeats, by which to tell a dead link from a quiet one. It needs no token. */
  "server.keepalive": {
    /** After this many seconds with nothing sent, 0.1 to 3,600, `server.heartbeat` is sent. */
    interval: number;
    /** After this many with nothing received, 0.1 to 86,400, the connection is closed; 60 on WebSocket, else never. */
    timeout?: number;
    /** On WebSocket, a longer message comes in binary pieces of this size; at least 1,024. */
    piece_bytes?: number;
    /** An earlier connection's key. It is closed, and its ephemeral entities go, before the reply. */
    replaces?: string;
  };
  /** Describes the daemon. */
  "server.info": { [name: string]: never };
  /** Tells how busy the workers are, and with which worlds. It waits for none. */
  "server.workers": { [name: string]: never };
  /** Gives a consistent copy of the store, in parts. Part 0 takes the copy. */
  "server.backup": {
    /** 0, then 1, and so on. */
    part: number;
  };
  /** Describes every method. */
  "rpc.discover": { [name: string]: never };
  /** Tells which node of a cluster owns which worlds. */
  "node.list": { [name: string]: never };
  /** Has a node hand its worlds over and take no more, and answers once it has. */
  "node.drain": {
    /** The node's name. */
    node: string;
  };
  /** Lets a node that was drained take worlds again. */
  "node.resume": {
    /** The node's name. */
    node: string;
  };
  /** Has a node take the worlds that have no owner, though its modules or templates differ. */
  "node.adopt": {
    /** The node's name. */
    node: string;
  };
  /** Gives this connection a token's rights, for as long as it lasts. A player may renew them with another token. */
  "auth.login": {
    /** The secret. */
    token: string;
  };
  /** Asks a world's script to admit this connection as a player. It needs no token, and ends the connection's streams. */
  "auth.join": {
    /** A secret of the client's own, of at least 16 characters; or give `jwt`. */
    guest?: string;
    /** A JSON Web Token that one of `--jwt-keys` has signed. */
    jwt?: string;
    /** Any JSON, for the script. */
    data?: any;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Tells whose rights this connection has. */
  "auth.info": { [name: string]: never };
  /** Makes a token for a player. */
  "auth.issue": {
    /** The player's own entity. */
    entity: EntityReference;
    /** The components and resources that it may read. */
    read?: readonly Open["ComponentName"][];
    /** The components that it may write on its own entity. */
    write?: readonly Open["ComponentName"][];
    /** The events that it may emit. */
    emit?: readonly string[];
    /** The events that it may hear. */
    listen?: readonly string[];
    /** The procedures that it may call. */
    call?: readonly string[];
    /** A query. It sees only the matches, and its own entity. */
    sees?: Open["Query"];
    /** Components, each with a query: it reads them on the matches only. */
    read_where?: { [name: string]: Open["Query"] };
    /** It sees nothing outside this. */
    scope?: Open["Region"];
    /** Seconds until it is revoked; a day by default. */
    ttl?: number;
    /** It outlives a restart of a stored world. */
    stored?: boolean;
    /** Seconds of the past that it may ask for. */
    past?: number;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Ends a player's token, or all of them, and closes their connections. Twice is fine. */
  "auth.revoke": {
    /** From `auth.issue`; or give `entity`. */
    token?: string;
    /** The player, in `world`. An id works after its entity has gone. */
    entity?: EntityReference;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Makes a world at tick 0, empty or from a template; or a fork. */
  "world.create": {
    /** Its name: 1 to 64 of `A-Za-z0-9_-`. */
    world: string;
    /** Ticks a second, to 1,000; at 0, only `world.step`. */
    rate?: number;
    /** Seconds that systems see pass in a tick; 1/`rate` until it is set, and after `null`. */
    dt?: number | null;
    /** Seconds of the world's time for which its past is kept; 0 erases that. */
    retain?: number;
    /** Seconds without a player after which it is dropped; `null` for never. */
    idle?: number | null;
    /** Without a player it stops ticking. */
    sleep?: boolean;
    /** Makes it a copy of that world, as it is or was. */
    fork?: { world: string; at?: Open["Moment"] };
    /** The template that is its script. */
    template?: string;
    /** Any JSON, which its scripts read as `worldd.args`. */
    args?: any;
    /** A whole number for `math.random`. With a template it is random by default. */
    seed?: number;
    /** False keeps it in memory only. */
    stored?: boolean;
  };
  /** Lists the templates. */
  "template.list": { [name: string]: never };
  /** Deletes a world, and ends its streams. */
  "world.drop": {
    /** Its name, which has no default here. */
    world: string;
  };
  /** Lists the worlds. */
  "world.list": { [name: string]: never };
  /** Describes a world and its streams. */
  "world.info": {
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Tells a world's pace, and where it stands. */
  "world.clock": {
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Sets a world's pace, and how long its past is kept. */
  "world.configure": {
    /** Ticks a second, to 1,000; at 0, only `world.step`. */
    rate?: number;
    /** Seconds that systems see pass in a tick; 1/`rate` until it is set, and after `null`. */
    dt?: number | null;
    /** Seconds of the world's time for which its past is kept; 0 erases that. */
    retain?: number;
    /** Seconds without a player after which it is dropped; `null` for never. */
    idle?: number | null;
    /** Without a player it stops ticking. */
    sleep?: boolean;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Runs ticks, and answers after this connection's frames for them. Others are served between. */
  "world.step": {
    /** How many: 1 by default, at most 1,000,000. */
    count?: number;
    /** False passes the boundary without running systems. */
    systems?: boolean;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Gives the world as a world file. */
  "world.dump": {
    /** For a large world: 0, which takes the dump, then 1, and so on. */
    part?: number;
    /** A tick or an RFC 3339 time, to ask about the past. */
    at?: Open["Moment"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Adds a world file's contents, whole or not at all. */
  "world.load": {
    /** The file; or give `part` and `text`. */
    data?: WorldFile;
    /** 0, then 1, and so on. */
    part?: number;
    /** The next piece of the file's text. */
    text?: string;
    /** Another part follows. Nothing is loaded before the last. */
    more?: boolean;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Defines a component: a marker, unless it has `fields`, `type` or `relation`. Defining the same again is fine. */
  "component.define": {
    /** The component. */
    name: string;
    /** A record's fields and their types. */
    fields?: { [name: string]: FieldType };
    /** A single value's type. */
    type?: FieldType;
    /** Its values, if it is an enum. */
    values?: readonly string[];
    /** Its default. */
    default?: any;
    /** Makes it a relation. */
    relation?: Relation;
    /** Adds the fields and enum values that the world's lacks. */
    extend?: boolean;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Lists the definitions. */
  "component.list": {
    /** A tick or an RFC 3339 time, to ask about the past. */
    at?: Open["Moment"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Migrates a record in place: removes, changes, renames, and then adds. Streams that name it end, unless they adapt. */
  "component.alter": {
    /** The component. */
    name: Open["ComponentName"];
    /** New fields and their types. */
    add?: { [name: string]: FieldType };
    /** Fields to remove. */
    remove?: readonly string[];
    /** Old names and their new types. A single value's is `value`. */
    change?: { [name: string]: FieldType };
    /** Old names and their new ones. */
    rename?: { [name: string]: string };
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Removes a component everywhere. Streams that name it end. */
  "component.drop": {
    /** The component. */
    name: Open["ComponentName"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Writes the world's own value of a component, merging as `entity.set` does. */
  "resource.set": {
    /** The component. */
    name: Open["ComponentName"];
    /** The value, or some of its fields. */
    value: any;
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Reads a resource. */
  "resource.get": {
    /** The component. */
    name: Open["ComponentName"];
    /** A tick or an RFC 3339 time, to ask about the past. */
    at?: Open["Moment"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Removes a resource, if it is set. */
  "resource.remove": {
    /** The component. */
    name: Open["ComponentName"];
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Reads every resource. */
  "resource.list": {
    /** A tick or an RFC 3339 time, to ask about the past. */
    at?: Open["Moment"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Makes an entity. */
  "entity.spawn": {
    /** Its values; fields left out take their defaults. */
    components?: Open["Values"];
    /** It is despawned when this connection closes. */
    ephemeral?: boolean;
    /** Seconds of the world's time until it is despawned; `null` for never. */
    ttl?: number | null;
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Reads an entity. */
  "entity.get": {
    /** An id, a name or a handle. */
    entity: EntityReference;
    /** Only these; absent ones are left out. */
    components?: readonly Open["ComponentName"][];
    /** A tick or an RFC 3339 time, to ask about the past. */
    at?: Open["Moment"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Gives the changes of an entity, tick by tick. */
  "entity.history": {
    /** An id, a name or a handle. An id works after its entity has gone. */
    entity: EntityReference;
    /** Only these. */
    components?: readonly Open["ComponentName"][];
    /** The first tick, or its time; the oldest by default. */
    since?: Open["Moment"];
    /** The last; the newest by default. */
    until?: Open["Moment"];
    /** The most changes, 10,000 by default. `next` is then the `since` of the next page. */
    limit?: number;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Adds missing components with their defaults, writes the fields given, and keeps the rest. */
  "entity.set": {
    /** An id, a name or a handle. */
    entity: EntityReference;
    /** The values. */
    components: Open["Values"];
    /** Writing an equal value is no change. */
    skip_equal?: boolean;
    /** A name that no entity has spawns one. */
    create?: boolean;
    /** Seconds of the world's time until it is despawned; `null` for never. */
    ttl?: number | null;
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Removes components. */
  "entity.remove": {
    /** An id, a name or a handle. */
    entity: EntityReference;
    /** Their names; absent ones are fine. */
    components: readonly Open["ComponentName"][];
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Deletes an entity. */
  "entity.despawn": {
    /** An id, a name or a handle. */
    entity: EntityReference;
    /** Only counts those that would go. */
    dry_run?: boolean;
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Adds a target, or replaces the one of a single relation. Twice is fine. */
  "entity.link": {
    /** An id, a name or a handle. */
    entity: EntityReference;
    /** The relation. */
    relation: Open["ComponentName"];
    /** The other end. */
    target: EntityReference;
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Takes a target away, and the relation with the last. Twice is fine. */
  "entity.unlink": {
    /** An id, a name or a handle. */
    entity: EntityReference;
    /** The relation. */
    relation: Open["ComponentName"];
    /** The other end. */
    target: EntityReference;
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Gives an entity's id and handle, and proves that it matches a query. */
  "entity.resolve": {
    /** An id, a name or a handle. */
    entity: EntityReference;
    /** What it must match, or `QueryMismatch`. */
    query?: Open["Query"] | QueryId;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Makes many entities. */
  "batch.spawn": {
    /** How many. */
    count: number;
    /** Values that every entity gets. */
    components?: Open["Values"];
    /** Values with each field as a list, an item an entity. */
    columns?: Open["Values"];
    /** Seconds of the world's time until it is despawned; `null` for never. */
    ttl?: number | null;
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Writes many entities as `entity.set` does, in order. `columns` needs `entities`. */
  "batch.set": {
    /** The entities; or give `query`. */
    entities?: readonly EntityReference[];
    /** Every match, as of the start of the call. */
    query?: Open["Query"] | QueryId;
    /** Values that every entity gets. */
    components?: Open["Values"];
    /** Values with each field as a list, an item an entity. */
    columns?: Open["Values"];
    /** Components to remove from each. */
    remove?: readonly Open["ComponentName"][];
    /** Writing an equal value is no change. */
    skip_equal?: boolean;
    /** A name that no entity has spawns one. */
    create?: boolean;
    /** Seconds of the world's time until it is despawned; `null` for never. */
    ttl?: number | null;
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Deletes many entities. */
  "batch.despawn": {
    /** The entities; or give `query`. */
    entities?: readonly EntityReference[];
    /** Every match, as of the start of the call. */
    query?: Open["Query"] | QueryId;
    /** Only counts those that would go. */
    dry_run?: boolean;
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Runs ops in order, all or nothing. */
  "batch.apply": {
    /** After a spawn `as` `ship`, later ops can say `"$ship"`. */
    ops: readonly { method: string; params?: { [name: string]: any }; as?: string }[];
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Compiles and caches a query for this connection. */
  "query.register": {
    /** A spec or a text. */
    query: Open["Query"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Forgets a registered query. Streams on it go on. */
  "query.unregister": {
    /** Its id. */
    query: QueryId;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Gives the matching rows, by id unless there is an order. */
  "query.run": {
    /** A spec, a text, or a registered id. */
    query: Open["Query"] | QueryId;
    /** Such as `[["Stats.hp", "desc"]]`, or by distance. Ties go by id, and entities without the value, or with NaN, last. */
    order?: readonly Open["OrderKey"][];
    /** Rows to pass over. */
    offset?: number;
    /** The most rows to give. */
    limit?: number;
    /** A tick or an RFC 3339 time, to ask about the past. */
    at?: Open["Moment"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Gives figures for groups of the matches. */
  "query.aggregate": {
    /** A spec, a text, or a registered id. */
    query: Open["Query"] | QueryId;
    /** The paths to group by; without any there is one group. */
    by?: readonly string[];
    /** What to work out for each group, by name. `["count"]` counts entities. */
    values?: { [name: string]: AggregateFunction };
    /** A tick or an RFC 3339 time, to ask about the past. */
    at?: Open["Moment"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Gives the rows of `query.run` as CSV; or with `by` or `values`, the groups of `query.aggregate`. */
  "query.csv": {
    /** A spec, a text, or a registered id. */
    query: Open["Query"] | QueryId;
    /** Such as `[["Stats.hp", "desc"]]`, or by distance. Ties go by id, and entities without the value, or with NaN, last. */
    order?: readonly Open["OrderKey"][];
    /** Rows to pass over. */
    offset?: number;
    /** The most rows to give. */
    limit?: number;
    /** The paths to group by; without any there is one group. */
    by?: readonly string[];
    /** What to work out for each group, by name. `["count"]` counts entities. */
    values?: { [name: string]: AggregateFunction };
    /** A tick or an RFC 3339 time, to ask about the past. */
    at?: Open["Moment"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Finds the rows that `query.run` would give, and tells how. */
  "query.explain": {
    /** A spec, a text, or a registered id. */
    query: Open["Query"] | QueryId;
    /** Such as `[["Stats.hp", "desc"]]`, or by distance. Ties go by id, and entities without the value, or with NaN, last. */
    order?: readonly Open["OrderKey"][];
    /** Rows to pass over. */
    offset?: number;
    /** The most rows to give. */
    limit?: number;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Counts the matches. */
  "query.count": {
    /** A spec, a text, or a registered id. */
    query: Open["Query"] | QueryId;
    /** A tick or an RFC 3339 time, to ask about the past. */
    at?: Open["Moment"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Gives the row at a place, by id. */
  "query.at": {
    /** A spec, a text, or a registered id. */
    query: Open["Query"] | QueryId;
    /** From 0. */
    index: number;
    /** A tick or an RFC 3339 time, to ask about the past. */
    at?: Open["Moment"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Gives the only row. */
  "query.single": {
    /** A spec, a text, or a registered id. */
    query: Open["Query"] | QueryId;
    /** With no match, the result is `null`. */
    optional?: boolean;
    /** A tick or an RFC 3339 time, to ask about the past. */
    at?: Open["Moment"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Merges values into the write slots of rows that match. */
  "query.update": {
    /** A spec, a text, or a registered id. */
    query: Open["Query"] | QueryId;
    /** What to write, by slot. */
    rows: readonly { entity: EntityReference; data: Open["Values"] }[];
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Starts a stream. Its first frame follows the reply. */
  "stream.subscribe": {
    /** A spec, a text, or a registered id. */
    query?: Open["Query"] | QueryId;
    /** Events to send. With these or resources, no query is needed. */
    events?: readonly string[];
    /** Resources to send at first and when written. */
    resources?: readonly Open["ComponentName"][];
    /** `rows` by default. */
    format?: "rows" | "columns";
    /** Rounds `f32` and `f64` to 0 to 9 decimals. */
    decimals?: number;
    /** Frames only at ticks divisible by this. */
    every?: number;
    /** The most unacknowledged frames: 1 to 1,024, or `auto` to follow the round trip. */
    window?: number | "auto";
    /** Resumes from the frame that had this cursor. */
    cursor?: string;
    /** Ticks wait for this stream, up to 10 s. For admins. */
    lossless?: boolean;
    /** An alter brings a `reset`, and ends it only if its query is no longer valid. */
    adapt?: boolean;
    /** As for `query.run`. It needs `limit`. */
    order?: readonly Open["OrderKey"][];
    /** Rows to pass over. It needs `limit`. */
    offset?: number;
    /** Makes it a ranked stream of this many rows, at most 10,000. */
    limit?: number;
    /** Frames bring groups in place of rows. */
    aggregate?: { by?: readonly string[]; values?: { [name: string]: AggregateFunction } };
    /** A tick or a time from which to play the past. */
    at?: Open["Moment"];
    /** How many times as fast as the world's time it plays the past; 0 pauses. */
    speed?: number;
    /** A tick brings a frame even if that is empty, and so does going live. */
    progress?: boolean;
    /** For a player: frames tell the last input that was applied. */
    inputs?: boolean;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Takes a stream to another tick, or changes its speed. */
  "stream.seek": {
    /** The stream's id. */
    stream: number;
    /** A tick, a time, or `null` for the present. A frame of it follows the reply. */
    at?: Open["Moment"];
    /** How many times as fast as the world's time it plays the past; 0 pauses. */
    speed?: number;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Acknowledges frames up to one. A stale cursor is ignored. */
  "stream.ack": {
    /** The stream's id. */
    stream: number;
    /** That frame's cursor. */
    cursor: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Replaces a stream's region from the next boundary on. */
  "stream.move": {
    /** The stream's id. */
    stream: number;
    /** The new `within` clause. */
    within: Open["Region"];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Ends a stream. No frame follows the reply. */
  "stream.unsubscribe": {
    /** The stream's id. */
    stream: number;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Tells systems and streams that something happened. Events are not stored. */
  "event.emit": {
    /** 1 to 64 of `A-Za-z0-9_.:-`, not starting with `_`. */
    name: string;
    /** Any JSON; its numbers are doubles. */
    data?: any;
    /** The entities of the players that hear it; by default all. */
    to?: readonly EntityReference[];
    /** For an admin: the player to act as. */
    from?: EntityReference;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Queues a player's input for a tick. It is usually a notification. */
  "input.send": {
    /** A whole number from 1 that rises on each connection. One that does not is ignored. */
    seq: number;
    /** The fields that the world has declared; those left out take their defaults. */
    data: any;
    /** The tick, with a fraction, that the player was looking at. */
    seen?: number;
    /** For an admin: the player to act as. */
    from?: EntityReference;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Tells what a world takes as an input. */
  "input.describe": {
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Runs a procedure at once, as one transaction. */
  "procedure.call": {
    /** The procedure. */
    name: string;
    /** Its arguments, by name. */
    args?: { [name: string]: any };
    /** For an admin: the player to act as. */
    from?: EntityReference;
    /** A key that makes a retry safe. */
    once?: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Lists the procedures; for a player, those that it may call. */
  "procedure.list": {
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Adds a Lua system or replaces it, and stores it with the world. */
  "system.load": {
    /** 1 to 64 of `A-Za-z0-9_-`. */
    name: string;
    /** The script. If it fails to load, nothing changes. */
    source: string;
    /** Up to 64, to do first and in the same transaction. */
    alter?: readonly Alteration[];
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Removes a system that `system.load` added. */
  "system.remove": {
    /** The system. */
    name: string;
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
  /** Lists the systems in the order they run. */
  "system.list": {
    /** The world; by default a player's own, or "main". */
    world?: string;
  };
}

export interface MethodResults {
  "server.ping": {};
  /** `key` is a secret for a later connection's `replaces`. */
  "server.keepalive": { key: string };
  /** `node` is its name in a cluster. */
  "server.info": { version: string; protocol: number; node?: string; connections: number; unsent_frame_bytes: number; storage: "off" | "ok" | "failed"; replication?: { role: "writer" | "replica" | "node"; connected: boolean; lag_ms: number; error?: string } };
  /** A world that is `waiting` waits for a worker, and its state has lasted `state_ms`. `queued` counts the connections and updates in line for its next turn. The other times are totals. */
  "server.workers": { workers: number; busy: number; busy_ms: number; worlds: ({ name: string; state: "idle" | "running" | "waiting"; state_ms: number; queued: number; busy_ms: number; waited_ms: number })[] };
  /** A piece in base64, whether another follows, and the whole size. */
  "server.backup": { data: string; more: boolean; size: number };
  /** An OpenRPC document. */
  "rpc.discover": { [name: string]: any };
  /** `load` is the share of its workers that is busy, and `lag_ms` how long its oldest write has waited for JetStream. */
  "node.list": { nodes: ({ name: string; state: "starting" | "ready" | "draining" | "silent"; load: number; lag_ms: number; connections: number; copies: number; takeovers: number; worlds: string[] })[]; unowned: { world: string; reason: string }[] };
  /** Those that it owns afterwards. */
  "node.drain": { worlds: string[] };
  /** Those that it owns afterwards. */
  "node.resume": { worlds: string[] };
  /** Those that it owns afterwards. */
  "node.adopt": { worlds: string[] };
  /** `entity` is a player's own. */
  "auth.login": { role: Role; entity?: number };
  "auth.join": { role: Role; entity: number };
  /** The last three are for a player; `ttl` is the seconds that its token has left. */
  "auth.info": { role: Role; entity?: number; world?: string; ttl?: number };
  "auth.issue": { token: string };
  "auth.revoke": {};
  "world.create": {};
  "template.list": { templates: { name: string }[] };
  "world.drop": {};
  /** The last two are for a world from a template. In a cluster, `stale` marks one whose owner gave no figures; they are then old, or zero. */
  "world.list": { worlds: { name: string; tick: number; rate: number; entities: number; stale?: boolean; template?: string; players?: number }[] };
  /** Only an admin is told `args`, `seed` and the `peer`'s address. `players` counts connections, and `entity` is a player's. In a cluster `node` is its owner, and `past` and the figures of memory and streams are those of the node that answers. */
  "world.info": { name: string; node?: string | null; tick: number; time: number; rate: number; dt: number; fixed_dt: boolean; fork: boolean; template: string | null; idle: number | null; sleep: boolean; stored: boolean; players: number; args?: any; seed?: number; retain: number; past: { oldest: number | null; newest: number | null; bytes: number }; entities: number; components: number; tables: number; bytes: number; index_bytes: number; indexes: Index[]; queries: number; tick_ms: number; sent_bytes: number; unsent_frame_bytes: number; streams: { connection: number; peer?: string; role: Role; entity?: number; stream: number; query: string; lag: number; unsent_bytes: number }[] };
  /** The last is the time since that tick began. */
  "world.clock": { tick: number; rate: number; dt: number; elapsed_ms: number };
  "world.configure": {};
  /** `errors` has the first 100 failures of systems. */
  "world.step": { tick: number; errors?: { system: string; message: string }[] };
  /** `data`; or with `part`, a piece of the file's text, whether another follows, and the whole size. */
  "world.dump": { data?: WorldFile; text?: string; more?: boolean; size?: number };
  /** How many it added, once the last part has come. */
  "world.load": { entities?: number };
  "component.define": {};
  "component.list": { components: Definition[] };
  "component.alter": {};
  "component.drop": {};
  "resource.set": {};
  "resource.get": { value: any };
  "resource.remove": {};
  "resource.list": { resources: Data };
  "entity.spawn": { entity: number };
  "entity.get": { entity: number; components: Data };
  "entity.history": { changes: Change[]; next?: number; gaps?: { since: number; until: number }[] };
  "entity.set": {};
  "entity.remove": {};
  /** How many, cascade included. */
  "entity.despawn": { despawned: number };
  "entity.link": {};
  "entity.unlink": {};
  /** `data` comes with a query. */
  "entity.resolve": { entity: number; handle: string; data?: Data };
  "batch.spawn": { entities: number[] };
  "batch.set": { count: number };
  /** How many, cascade included. */
  "batch.despawn": { despawned: number };
  /** The result of each op. */
  "batch.apply": { results: { [name: string]: any }[] };
  "query.register": { query: QueryId };
  "query.unregister": {};
  "query.run": { tick: number; rows: Row[] };
  /** They are sorted by key. */
  "query.aggregate": { tick: number; groups: Group[] };
  "query.csv": { tick: number; text: string };
  "query.explain": { method: "tables" | "scan" | "index" | "scope"; indexes: Index[]; wanted: Index[]; rows: number; examined: number; matched: number };
  "query.count": { count: number };
  "query.at": Row;
  "query.single": Row | null;
  "query.update": { count: number };
  "stream.subscribe": { stream: number };
  "stream.seek": {};
  "stream.ack": {};
  "stream.move": {};
  "stream.unsubscribe": {};
  "event.emit": {};
  "input.send": {};
  /** `null` if it takes none. */
  "input.describe": { fields: { [name: string]: FieldType } | null };
  "procedure.call": { value: any };
  /** An argument with a `default` may be left out. */
  "procedure.list": { procedures: { name: string; args: { [name: string]: FieldType } }[] };
  "system.load": {};
  "system.remove": {};
  /** Most of these are about errors. */
  "system.list": { systems: ({ name: string; origin: "module" | "script" | "wire"; running: boolean; error: string | null; errors: number; call_error: string | null; call_errors: number; last_ms: number; total_ms: number })[] };
}

export type BatchMethod =
  | "resource.set"
  | "resource.get"
  | "resource.remove"
  | "entity.spawn"
  | "entity.get"
  | "entity.set"
  | "entity.remove"
  | "entity.despawn"
  | "entity.link"
  | "entity.unlink"
  | "entity.resolve"
  | "batch.spawn"
  | "batch.set"
  | "batch.despawn"
  | "query.update"
  | "event.emit"
  | "procedure.call";

/** A world file. */
export type WorldFile = { worldd?: number; components?: Definition[]; resources?: Values; entities?: { entity?: number; components?: Values }[] };

/** A type such as `f32` or `u8[4]`; or that with an enum's values, or a default. */
export type FieldType = string | { type: string; values?: string[]; default?: any };

/** How a relation behaves. */
export type Relation = { many?: boolean; acyclic?: boolean; cascade?: boolean };

/** From `query.register`, on the same connection. */
export type QueryId = number;

/** A function and its path. */
export type AggregateFunction = ["count"] | ["count" | "sum" | "avg" | "min" | "max", string];

/** The params of `component.alter`. */
export type Alteration = { name: ComponentName; add?: { [name: string]: FieldType }; remove?: string[]; change?: { [name: string]: FieldType }; rename?: { [name: string]: string }; world?: string };

/** What a connection may do. */
export type Role = "none" | "player" | "read" | "write" | "admin";

/** An index. */
export type Index = { kind: "region" | "value" | "link" | "name" | "id"; component?: string; fields?: string[]; bytes?: number };

/** A component: a marker, unless it has `fields`, `type` or `relation`. */
export type Definition = { name: string; fields?: { [name: string]: FieldType }; type?: FieldType; values?: string[]; default?: any; relation?: Relation };

/** A group of an aggregate. In a frame, `values` is `null` if it has gone. */
export type Group = { key: (string | number | boolean | null)[]; values: Data | null };

/** Values by component, in their wire form. Fields may be left out. */
export type Values = { [name: string]: any };

/** The name of a component. */
export type ComponentName = string;
