// Every method. docs/architecture.md says how to add one, and notation.h how to read the types.
#include "protocol/methods/methods.h"

#define REQUIRED true
#define OPTIONAL false
#define WRITES_ENTITIES (ON_WORLD | WRITES | ATOMIC | IN_APPLY)

// clang-format off
#define ENTITY {PARAM_ENTITY, "EntityReference", REQUIRED, "An id, a name or a handle."}
#define QUERY {PARAM_QUERY, "Query | QueryId", REQUIRED, "A spec, a text, or a registered id."}
#define NAME {PARAM_NAME, "ComponentName", REQUIRED, "The component."}
#define STREAM {PARAM_STREAM, "integer", REQUIRED, "The stream's id."}
#define LINK ENTITY, {PARAM_RELATION, "ComponentName", REQUIRED, "The relation."}, \
    {PARAM_TARGET, "EntityReference", REQUIRED, "The other end."}
#define SETTINGS {PARAM_RATE, "number", OPTIONAL, "Ticks a second, to 1,000; at 0, only `world.step`."}, \
    {PARAM_DT, "number | null", OPTIONAL, \
     "Seconds that systems see pass in a tick; 1/`rate` until it is set, and after `null`."}, \
    {PARAM_RETAIN, "number", OPTIONAL, "Seconds of the world's time for which its [past](past.md) is kept; 0 erases that."}, \
    {PARAM_IDLE, "number | null", OPTIONAL, "Seconds without a player after which it is dropped; `null` for never."}, \
    {PARAM_SLEEP, "boolean", OPTIONAL, "Without a player it [stops ticking](matches.md#empty-worlds)."}
#define AT {PARAM_AT, "Moment", OPTIONAL, "A tick or an RFC 3339 time, to ask about [the past](past.md#asking)."}
#define SPEED {PARAM_SPEED, "number", OPTIONAL, "How many times as fast as the world's time it plays the past; 0 pauses."}
#define WHICH {PARAM_ENTITIES, "EntityReference[]", OPTIONAL, "The entities; or give `query`."}, \
    {PARAM_QUERY, "Query | QueryId", OPTIONAL, "Every match, as of the start of the call."}
#define VALUES {PARAM_COMPONENTS, "Values", OPTIONAL, "Values that every entity gets."}, \
    {PARAM_COLUMNS, "Values", OPTIONAL, "Values with each field as a list, an item an entity."}
#define HOW {PARAM_SKIP_EQUAL, "boolean", OPTIONAL, "Writing an equal value is no change."}, \
    {PARAM_CREATE, "boolean", OPTIONAL, "A name that no entity has spawns one."}
#define ONCE {PARAM_ONCE, "string", OPTIONAL, "A key that makes a [retry safe](procedures.md#safe-retries)."}
#define TTL {PARAM_TTL, "number | null", OPTIONAL, \
     "Seconds of the world's [time](systems.md#time) until it is despawned; `null` for never."}
#define NODE {PARAM_NODE, "string", REQUIRED, "The node's name."}
#define OWNED {"{worlds: string[]}", "Those that it owns afterwards.", "Unavailable"}
#define FROM {PARAM_FROM, "EntityReference", OPTIONAL, "For an admin: the player to act as."}
#define PAGE {PARAM_ORDER, "OrderKey[]", OPTIONAL, \
     "Such as `[[\"Stats.hp\", \"desc\"]]`, or by [distance](rankings.md#nearest). Ties go by id, " \
     "and entities without the value, or with NaN, last."}, \
    {PARAM_OFFSET, "integer", OPTIONAL, "Rows to pass over."}, \
    {PARAM_LIMIT, "integer", OPTIONAL, "The most rows to give."}
#define GROUPS {PARAM_BY, "string[]", OPTIONAL, "The paths to group by; without any there is one group."}, \
    {PARAM_VALUES, "{*: AggregateFunction}", OPTIONAL, \
     "What to work out for each group, by name. `[\"count\"]` counts entities."}

const Method METHODS[] = {
    {"server.ping", server_ping, ROLE_NONE, FOR_PLAYERS,
     "Does nothing, and needs no token.", {"{}"}},
    {"server.keepalive", server_keepalive, ROLE_NONE, FOR_PLAYERS | LASTING | ON_LOOP,
     "Asks for heartbeats, by which to tell a [dead link](protocol.md#liveness) from a quiet one. It needs no token.",
     {"{key: string}", "`key` is a secret for a later connection's `replaces`."},
     {{PARAM_INTERVAL, "number", REQUIRED, "After this many seconds with nothing sent, 0.1 to 3,600, `server.heartbeat` is sent."},
      {PARAM_TIMEOUT, "number", OPTIONAL, "After this many with nothing received, 0.1 to 86,400, the connection is closed; 60 on WebSocket, else never."},
      {PARAM_PIECE_BYTES, "integer", OPTIONAL, "On WebSocket, a longer message comes in binary pieces of this size; at least 1,024."},
      {PARAM_REPLACES, "string", OPTIONAL, "An earlier connection's key. It is closed, and its ephemeral entities go, before the reply."}}},
    {"server.info", server_info, ROLE_READ, 0, "Describes the daemon.",
     {"{version: string, protocol: integer, node?: string, connections: integer, unsent_frame_bytes: integer, "
      "storage: 'off' | 'ok' | 'failed', "
      "replication?: {role: 'writer' | 'replica' | 'node', connected: boolean, lag_ms: number, error?: string}}",
      "`node` is its name in a [cluster](cluster.md)."}},
    {"server.workers", server_workers, ROLE_READ, 0,
     "Tells how busy the [workers](operating.md#threads) are, and with which worlds. It waits for none.",
     {"{workers: integer, busy: integer, busy_ms: number, worlds: {name: string, "
      "state: 'idle' | 'running' | 'waiting', state_ms: number, queued: integer, busy_ms: number, waited_ms: number}[]}",
      "A world that is `waiting` waits for a worker, and its state has lasted `state_ms`. `queued` "
      "counts the connections and updates in line for its next turn. The other times are totals."}},
    {"server.backup", server_backup, ROLE_ADMIN, LASTING | AT_WRITER,
     "Gives a consistent copy of the store, in parts. Part 0 takes the copy.",
     {"{data: string, more: boolean, size: integer}",
      "A piece in base64, whether another follows, and the whole size.",
      "StorageFailed"},
     {{PARAM_PART, "integer", REQUIRED, "0, then 1, and so on."}}},
    {"rpc.discover", rpc_discover, ROLE_READ, 0, "Describes every method.",
     {"object", "An OpenRPC document."}},
    {"node.list", node_list, ROLE_READ, 0, "Tells which node of a [cluster](cluster.md#watching-it) owns which worlds.",
     {"{nodes: {name: string, state: 'starting' | 'ready' | 'draining' | 'silent', load: number, lag_ms: number, "
      "connections: integer, copies: integer, takeovers: integer, worlds: string[]}[], unowned: {world: string, reason: string}[]}",
      "`load` is the share of its workers that is busy, and `lag_ms` how long its oldest write has waited for JetStream.",
      "Unavailable"}},
    {"node.drain", node_drain, ROLE_ADMIN, 0,
     "Has a node [hand its worlds over](cluster.md#stopping-a-node) and take no more, and answers once it has.",
     OWNED, {NODE}},
    {"node.resume", node_resume, ROLE_ADMIN, 0, "Lets a node that was drained take worlds again.", OWNED, {NODE}},
    {"node.adopt", node_adopt, ROLE_ADMIN, 0,
     "Has a node take the worlds that have no owner, though its [modules or templates](cluster.md#changing-the-code) differ.",
     OWNED, {NODE}},
    {"auth.login", auth_login, ROLE_NONE, FOR_PLAYERS,
     "Gives this connection a token's rights, for as long as it lasts. A player may "
     "[renew](players.md#sessions) them with another token.",
     {"{role: Role, entity?: integer}", "`entity` is a player's own.", "Forbidden Unavailable"},
     {{PARAM_TOKEN, "string", REQUIRED, "The secret."}}},
    {"auth.join", auth_join, ROLE_NONE, NAMES_WORLD | LASTING | FOR_PLAYERS,
     "Asks a world's script to [admit](matches.md#joining) this connection as a player. It needs no token, "
     "and ends the connection's streams.",
     {"{role: Role, entity: integer}", NULL, "Refused ScriptFailed UnknownWorld Forbidden StorageFailed Unavailable"},
     {{PARAM_GUEST, "string", OPTIONAL, "A secret of the client's own, of at least 16 characters; or give `jwt`."},
      {PARAM_JWT, "string", OPTIONAL, "A JSON Web Token that one of `--jwt-keys` has signed."},
      {PARAM_DATA, "any", OPTIONAL, "Any JSON, for the script."}}},
    {"auth.info", auth_info, ROLE_READ, FOR_PLAYERS, "Tells whose rights this connection has.",
     {"{role: Role, entity?: integer, world?: string, ttl?: number}",
      "The last three are for a player; `ttl` is the seconds that its token has left."}},
    {"auth.issue", auth_issue, ROLE_ADMIN, ON_WORLD | AT_WRITER | HAS_EFFECT,
     "Makes a token for a [player](players.md).",
     {"{token: string}", NULL, "StorageFailed"},
     {{PARAM_ENTITY, "EntityReference", REQUIRED, "The player's own entity."},
      {PARAM_READ, "ComponentName[]", OPTIONAL, "The components and resources that it may read."},
      {PARAM_WRITE, "ComponentName[]", OPTIONAL, "The components that it may write on its own entity."},
      {PARAM_EMIT, "string[]", OPTIONAL, "The events that it may emit."},
      {PARAM_LISTEN, "string[]", OPTIONAL, "The events that it may hear."},
      {PARAM_CALL, "string[]", OPTIONAL, "The procedures that it may call."},
      {PARAM_SEES, "Query", OPTIONAL, "A query. It sees only the matches, and its own entity."},
      {PARAM_READ_WHERE, "{*: Query}", OPTIONAL, "Components, each with a query: it reads them on the matches only."},
      {PARAM_SCOPE, "Region", OPTIONAL, "It sees nothing outside this."},
      {PARAM_TTL, "number", OPTIONAL, "Seconds until it is revoked; a day by default."},
      {PARAM_STORED, "boolean", OPTIONAL, "It outlives a restart of a stored world."},
      {PARAM_PAST, "number", OPTIONAL, "Seconds of [the past](past.md#who-may-see-it) that it may ask for."}}},
    {"auth.revoke", auth_revoke, ROLE_ADMIN, NAMES_WORLD | AT_WRITER | HAS_EFFECT,
     "Ends a player's token, or all of them, and closes their connections. Twice is fine.",
     {"{}", NULL, "UnknownWorld StorageFailed"},
     {{PARAM_TOKEN, "string", OPTIONAL, "From `auth.issue`; or give `entity`."},
      {PARAM_ENTITY, "EntityReference", OPTIONAL, "The player, in `world`. An id works after its entity has gone."}}},

    {"world.create", world_create, ROLE_ADMIN, OPENS_WORLD | WRITES, 
     "Makes a world at tick 0, empty or from a template; or a fork.",
     {"{}", NULL, "WorldExists UnknownWorld UnknownTemplate ScriptFailed InvalidValue"},
     {{PARAM_WORLD, "string", REQUIRED, "Its name: 1 to 64 of `A-Za-z0-9_-`."}, SETTINGS,
      {PARAM_FORK, "{world: string, at?: Moment}", OPTIONAL, "Makes it a [copy](past.md#forking) of that world, as it is or was."},
      {PARAM_TEMPLATE, "string", OPTIONAL, "The [template](matches.md#templates) that is its script."},
      {PARAM_ARGS, "any", OPTIONAL, "Any JSON, which its scripts read as `worldd.args`."},
      {PARAM_SEED, "integer", OPTIONAL, "A whole number for `math.random`. With a template it is random by default."},
      {PARAM_STORED, "boolean", OPTIONAL, "False keeps it in memory only."}}},
    {"template.list", template_list, ROLE_ADMIN, AT_WRITER, "Lists the templates.",
     {"{templates: {name: string}[]}"}},
    {"world.drop", world_drop, ROLE_ADMIN, ON_WORLD | WRITES,
     "Deletes a world, and ends its streams.", {"{}"},
     {{PARAM_WORLD, "string", REQUIRED, "Its name, which has no default here."}}},
    {"world.list", world_list, ROLE_READ, 0, "Lists the worlds.",
     {"{worlds: {name: string, tick: integer, rate: number, entities: integer, stale?: boolean, template?: string, players?: integer}[]}",
      "The last two are for a world from a template. In a cluster, `stale` marks one whose owner gave no figures; they are then old, or zero."}},
    {"world.info", world_info, ROLE_READ, ON_WORLD, "Describes a world and its streams.",
     {"{name: string, node?: string | null, tick: integer, time: number, rate: number, dt: number, fixed_dt: boolean, fork: boolean, "
      "template: string | null, idle: number | null, sleep: boolean, stored: boolean, players: integer, args?: any, "
      "seed?: integer, retain: number, past: {oldest: integer | null, newest: integer | null, bytes: integer}, "
      "entities: integer, components: integer, tables: integer, bytes: integer, index_bytes: integer, indexes: Index[], "
      "queries: integer, tick_ms: number, sent_bytes: integer, unsent_frame_bytes: integer, "
      "streams: {connection: integer, peer?: string, role: Role, entity?: integer, stream: integer, query: string, "
      "lag: integer, unsent_bytes: integer}[]}",
      "Only an admin is told `args`, `seed` and the `peer`'s address. `players` counts connections, and `entity` is a player's. "
      "In a cluster `node` is its owner, and `past` and the figures of memory and streams are those of the node that answers."}},
    {"world.clock", world_clock, ROLE_READ, ON_WORLD | FOR_PLAYERS, "Tells a world's pace, and where it stands.",
     {"{tick: integer, rate: number, dt: number, elapsed_ms: number}", "The last is the time since that tick began."}},
    {"world.configure", world_configure, ROLE_ADMIN, ON_WORLD | WRITES, "Sets a world's pace, and how long its past is kept.",
     {"{}"}, {SETTINGS}},
    {"world.step", world_step, ROLE_ADMIN, ON_WORLD | WRITES,
     "Runs ticks, and answers after this connection's frames for them. Others are served between.",
     {"{tick: integer, errors?: {system: string, message: string}[]}",
      "`errors` has the first 100 failures of systems."},
     {{PARAM_COUNT, "integer", OPTIONAL, "How many: 1 by default, at most 1,000,000."},
      {PARAM_SYSTEMS, "boolean", OPTIONAL, "False passes the boundary without running systems."}}},
    {"world.dump", world_dump, ROLE_READ, ON_WORLD | IN_PAST, "Gives the world as a world file.",
     {"{data?: WorldFile, text?: string, more?: boolean, size?: integer}",
      "`data`; or with `part`, a piece of the file's text, whether another follows, and the whole size.",
      "InvalidRequest"},
     {{PARAM_PART, "integer", OPTIONAL, "For a large world: 0, which takes the dump, then 1, and so on."}, AT}},
    {"world.load", world_load, ROLE_ADMIN, ON_WORLD | WRITES | ATOMIC,
     "Adds a world file's contents, whole or not at all.",
     {"{entities?: integer}", "How many it added, once the last part has come.", "ParseError InvalidRequest"},
     {{PARAM_DATA, "WorldFile", OPTIONAL, "The file; or give `part` and `text`."},
      {PARAM_PART, "integer", OPTIONAL, "0, then 1, and so on."},
      {PARAM_TEXT, "string", OPTIONAL, "The next piece of the file's text."},
      {PARAM_MORE, "boolean", OPTIONAL, "Another part follows. Nothing is loaded before the last."}}},

    {"component.define", component_define, ROLE_ADMIN, ON_WORLD | WRITES,
     "Defines a component: a marker, unless it has `fields`, `type` or `relation`. Defining the "
     "same again is fine.",
     {"{}", NULL, "SchemaConflict"},
     {{PARAM_NAME, "string", REQUIRED, "The component."},
      {PARAM_FIELDS, "{*: FieldType}", OPTIONAL, "A record's fields and their types."},
      {PARAM_TYPE, "FieldType", OPTIONAL, "A single value's type."},
      {PARAM_VALUES, "string[]", OPTIONAL, "Its values, if it is an enum."},
      {PARAM_DEFAULT, "any", OPTIONAL, "Its default."},
      {PARAM_RELATION, "Relation", OPTIONAL, "Makes it a relation."},
      {PARAM_EXTEND, "boolean", OPTIONAL, "Adds the fields and enum values that the world's [lacks](deploys.md#adding)."}}},
    {"component.list", component_list, ROLE_READ, ON_WORLD | IN_PAST | FOR_PLAYERS, "Lists the definitions.",
     {"{components: Definition[]}"}, {AT}},
    {"component.alter", component_alter, ROLE_ADMIN, ON_WORLD | WRITES,
     "[Migrates](deploys.md#altering) a record in place: removes, changes, renames, and then adds. "
     "Streams that name it end, unless they adapt.",
     {"{}", NULL, "SchemaConflict InvalidValue"},
     {NAME, {PARAM_ADD, "{*: FieldType}", OPTIONAL, "New fields and their types."},
      {PARAM_REMOVE, "string[]", OPTIONAL, "Fields to remove."},
      {PARAM_CHANGE, "{*: FieldType}", OPTIONAL, "Old names and their new types. A single value's is `value`."},
      {PARAM_RENAME, "{*: string}", OPTIONAL, "Old names and their new ones."}}},
    {"component.drop", component_drop, ROLE_ADMIN, ON_WORLD | WRITES,
     "Removes a component everywhere. Streams that name it end.", {"{}"}, {NAME}},

    {"resource.set", resource_set, ROLE_WRITE, WRITES_ENTITIES,
     "Writes the world's own value of a component, merging as `entity.set` does.",
     {"{}", NULL, "InvalidValue MissingEntity"},
     {NAME, {PARAM_VALUE, "any", REQUIRED, "The value, or some of its fields."}, ONCE}},
    {"resource.get", resource_get, ROLE_READ, ON_WORLD | IN_PAST | IN_APPLY | FOR_PLAYERS,
     "Reads a resource.",
     {"{value: any}", NULL, "MissingResource"}, {NAME, AT}},
    {"resource.remove", resource_remove, ROLE_WRITE, WRITES_ENTITIES,
     "Removes a resource, if it is set.", {"{}"}, {NAME, ONCE}},
    {"resource.list", resource_list, ROLE_READ, ON_WORLD | IN_PAST | FOR_PLAYERS, "Reads every resource.",
     {"{resources: Data}"}, {AT}},

    {"entity.spawn", entity_spawn, ROLE_WRITE, WRITES_ENTITIES, "Makes an entity.",
     {"{entity: integer}", NULL, "InvalidRequest"},
     {{PARAM_COMPONENTS, "Values", OPTIONAL, "Its values; fields left out take their defaults."},
      {PARAM_EPHEMERAL, "boolean", OPTIONAL, "It is despawned when this connection closes."}, TTL, ONCE}},
    {"entity.get", entity_get, ROLE_READ, ON_WORLD | IN_PAST | IN_APPLY | FOR_PLAYERS, "Reads an entity.",
     {"{entity: integer, components: Data}"},
     {ENTITY, {PARAM_COMPONENTS, "ComponentName[]", OPTIONAL, "Only these; absent ones are left out."}, AT}},
    {"entity.history", entity_history, ROLE_READ, ON_WORLD | AT_WRITER | FOR_PLAYERS,
     "Gives the [changes](past.md#an-entitys-history) of an entity, tick by tick.",
     {"{changes: Change[], next?: integer, gaps?: {since: integer, until: integer}[]}"},
     {{PARAM_ENTITY, "EntityReference", REQUIRED, "An id, a name or a handle. An id works after its entity has gone."},
      {PARAM_COMPONENTS, "ComponentName[]", OPTIONAL, "Only these."},
      {PARAM_SINCE, "Moment", OPTIONAL, "The first tick, or its time; the oldest by default."},
      {PARAM_UNTIL, "Moment", OPTIONAL, "The last; the newest by default."},
      {PARAM_LIMIT, "integer", OPTIONAL, "The most changes, 10,000 by default. `next` is then the `since` of the next page."}}},
    {"entity.set", entity_set, ROLE_WRITE, WRITES_ENTITIES | FOR_PLAYERS,
     "Adds missing components with their defaults, writes the fields given, and keeps the rest.",
     {"{}"}, {ENTITY, {PARAM_COMPONENTS, "Values", REQUIRED, "The values."}, HOW, TTL, ONCE},
     entity_check_set},
    {"entity.remove", entity_remove, ROLE_WRITE, WRITES_ENTITIES, "Removes components.", {"{}"},
     {ENTITY, {PARAM_COMPONENTS, "ComponentName[]", REQUIRED, "Their names; absent ones are fine."}, ONCE}},
    {"entity.despawn", entity_despawn, ROLE_WRITE, WRITES_ENTITIES, "Deletes an entity.",
     {"{despawned: integer}", "How many, cascade included."},
     {ENTITY, {PARAM_DRY_RUN, "boolean", OPTIONAL, "Only counts those that would go."}, ONCE}},
    {"entity.link", entity_link, ROLE_WRITE, WRITES_ENTITIES,
     "Adds a target, or replaces the one of a single relation. Twice is fine.",
     {"{}", NULL, "RelationCycle"}, {LINK, ONCE}},
    {"entity.unlink", entity_unlink, ROLE_WRITE, WRITES_ENTITIES,
     "Takes a target away, and the relation with the last. Twice is fine.", {"{}"}, {LINK, ONCE}},
    {"entity.resolve", entity_resolve, ROLE_READ, ON_WORLD | IN_APPLY | FOR_PLAYERS,
     "Gives an entity's id and handle, and proves that it matches a query.",
     {"{entity: integer, handle: string, data?: Data}", "`data` comes with a query.", "QueryMismatch"},
     {ENTITY, {PARAM_QUERY, "Query | QueryId", OPTIONAL, "What it must match, or `QueryMismatch`."}}},

    {"batch.spawn", batch_spawn, ROLE_WRITE, WRITES_ENTITIES, "Makes many entities.",
     {"{entities: integer[]}"}, {{PARAM_COUNT, "integer", REQUIRED, "How many."}, VALUES, TTL, ONCE}},
    {"batch.set", batch_set, ROLE_WRITE, WRITES_ENTITIES,
     "Writes many entities as `entity.set` does, in order. `columns` needs `entities`.",
     {"{count: integer}"},
     {WHICH, VALUES, {PARAM_REMOVE, "ComponentName[]", OPTIONAL, "Components to remove from each."}, HOW, TTL, ONCE}},
    {"batch.despawn", batch_despawn, ROLE_WRITE, WRITES_ENTITIES, "Deletes many entities.",
     {"{despawned: integer}", "How many, cascade included."},
     {WHICH, {PARAM_DRY_RUN, "boolean", OPTIONAL, "Only counts those that would go."}, ONCE}},
    {"batch.apply", batch_apply, ROLE_WRITE, ON_WORLD | WRITES | ATOMIC,
     "Runs ops in order, all or nothing.",
     {"{results: object[]}", "The result of each op.", "MethodNotFound"},
     {{PARAM_OPS, "{method: string, params?: object, as?: string}[]", REQUIRED,
       "After a spawn `as` `ship`, later ops can say `\"$ship\"`."}, ONCE}},

    {"query.register", query_register, ROLE_READ, ON_WORLD | LASTING | FOR_PLAYERS,
     "Compiles and caches a query for this connection.", {"{query: QueryId}"},
     {{PARAM_QUERY, "Query", REQUIRED, "A spec or a text."}}},
    {"query.unregister", query_unregister, ROLE_READ, NAMES_WORLD | LASTING | FOR_PLAYERS,
     "Forgets a registered query. Streams on it go on.", {"{}"},
     {{PARAM_QUERY, "QueryId", REQUIRED, "Its id."}}},
    {"query.run", query_run, ROLE_READ, ON_WORLD | IN_PAST | FOR_PLAYERS,
     "Gives the matching rows, by id unless there is an order.",
     {"{tick: integer, rows: Row[]}"}, {QUERY, PAGE, AT}},
    {"query.aggregate", query_aggregate, ROLE_READ, ON_WORLD | IN_PAST | FOR_PLAYERS,
     "Gives [figures for groups](aggregates.md) of the matches.",
     {"{tick: integer, groups: Group[]}", "They are sorted by key."},
     {QUERY, GROUPS, AT}},
    {"query.csv", query_csv, ROLE_READ, ON_WORLD | IN_PAST | FOR_PLAYERS,
     "Gives the rows of `query.run` as [CSV](http.md#csv); or with `by` or `values`, the groups of `query.aggregate`.",
     {"{tick: integer, text: string}"}, {QUERY, PAGE, GROUPS, AT}},
    {"query.explain", query_explain, ROLE_READ, ON_WORLD | FOR_PLAYERS,
     "Finds the rows that `query.run` would give, and [tells how](indexes.md).",
     {"{method: 'tables' | 'scan' | 'index' | 'scope', indexes: Index[], wanted: Index[], rows: integer, "
      "examined: integer, matched: integer}"}, {QUERY, PAGE}},
    {"query.count", query_count, ROLE_READ, ON_WORLD | IN_PAST | FOR_PLAYERS,
     "Counts the matches.", {"{count: integer}"}, {QUERY, AT}},
    {"query.at", query_at, ROLE_READ, ON_WORLD | IN_PAST | FOR_PLAYERS, "Gives the row at a place, by id.",
     {"Row", NULL, "IndexOutOfRange"}, {QUERY, {PARAM_INDEX, "integer", REQUIRED, "From 0."}, AT}},
    {"query.single", query_single, ROLE_READ, ON_WORLD | IN_PAST | FOR_PLAYERS, "Gives the only row.",
     {"Row | null", NULL, "NoEntities MultipleEntities"},
     {QUERY, {PARAM_OPTIONAL, "boolean", OPTIONAL, "With no match, the result is `null`."}, AT}},
    {"query.update", query_update, ROLE_WRITE, WRITES_ENTITIES,
     "Merges values into the write slots of rows that match.",
     {"{count: integer}", NULL, "ReadOnlySlot QueryMismatch"},
     {QUERY, {PARAM_ROWS, "{entity: EntityReference, data: Values}[]", REQUIRED, "What to write, by slot."}, ONCE}},

    {"stream.subscribe", stream_subscribe, ROLE_READ, ON_WORLD | LASTING | FOR_PLAYERS,
     "Starts a [stream](streams.md). Its first frame follows the reply.", {"{stream: integer}"},
     {{PARAM_QUERY, "Query | QueryId", OPTIONAL, "A spec, a text, or a registered id."},
      {PARAM_EVENTS, "string[]", OPTIONAL, "Events to send. With these or resources, no query is needed."},
      {PARAM_RESOURCES, "ComponentName[]", OPTIONAL, "Resources to send at first and when written."},
      {PARAM_FORMAT, "'rows' | 'columns'", OPTIONAL, "`rows` by default."},
      {PARAM_DECIMALS, "integer", OPTIONAL, "Rounds `f32` and `f64` to 0 to 9 decimals."},
      {PARAM_EVERY, "integer", OPTIONAL, "Frames only at ticks divisible by this."},
      {PARAM_WINDOW, "integer | 'auto'", OPTIONAL,
       "The most unacknowledged frames: 1 to 1,024, or `auto` to follow the round trip."},
      {PARAM_CURSOR, "string", OPTIONAL, "Resumes from the frame that had this cursor."},
      {PARAM_LOSSLESS, "boolean", OPTIONAL, "Ticks wait for this stream, up to 10 s. For admins."},
      {PARAM_ADAPT, "boolean", OPTIONAL, "An alter brings a `reset`, and ends it only if its query is no longer valid."},
      {PARAM_ORDER, "OrderKey[]", OPTIONAL, "As for `query.run`. It needs `limit`."},
      {PARAM_OFFSET, "integer", OPTIONAL, "Rows to pass over. It needs `limit`."},
      {PARAM_LIMIT, "integer", OPTIONAL, "Makes it a [ranked stream](rankings.md#ranked-streams) of this many rows, at most 10,000."},
      {PARAM_AGGREGATE, "{by?: string[], values?: {*: AggregateFunction}}", OPTIONAL, "Frames bring [groups](aggregates.md#streams) in place of rows."},
      {PARAM_AT, "Moment", OPTIONAL, "A tick or a time from which to [play the past](past.md#playing)."}, SPEED,
      {PARAM_PROGRESS, "boolean", OPTIONAL, "A tick brings a frame even if that is empty, and so does going live."},
      {PARAM_INPUTS, "boolean", OPTIONAL, "For a player: frames tell the last [input](matches.md#inputs) that was applied."}}},
    {"stream.seek", stream_seek, ROLE_READ, ON_STREAM | NAMES_WORLD | LASTING | FOR_PLAYERS,
     "Takes a stream to [another tick](past.md#playing), or changes its speed.",
     {"{}", NULL, "UnknownComponent InvalidQuery InvalidValue MissingEntity"},
     {STREAM, {PARAM_AT, "Moment", OPTIONAL, "A tick, a time, or `null` for the present. A frame of it follows the reply."}, SPEED}},
    {"stream.ack", stream_ack, ROLE_READ, NAMES_WORLD | LASTING | FOR_PLAYERS | MAY_PASS,
     "Acknowledges frames up to one. A stale cursor is ignored.",
     {"{}", NULL, "UnknownStream"},
     {STREAM, {PARAM_CURSOR, "string", REQUIRED, "That frame's cursor."}}},
    {"stream.move", stream_move_region, ROLE_READ, ON_STREAM | NAMES_WORLD | LASTING | FOR_PLAYERS,
     "Replaces a stream's region from the next boundary on.", {"{}"},
     {STREAM, {PARAM_WITHIN, "Region", REQUIRED, "The new `within` clause."}}},
    {"stream.unsubscribe", stream_unsubscribe, ROLE_READ, ON_STREAM | NAMES_WORLD | LASTING | FOR_PLAYERS,
     "Ends a stream. No frame follows the reply.", {"{}"}, {STREAM}},

    {"event.emit", event_emit, ROLE_WRITE, ON_WORLD | AT_WRITER | HAS_EFFECT | IN_APPLY | FOR_PLAYERS,
     "Tells systems and streams that something happened. Events are not stored.",
     {"{}", NULL, "InvalidValue"},
     {{PARAM_NAME, "string", REQUIRED, "1 to 64 of `A-Za-z0-9_.:-`, not starting with `_`."},
      {PARAM_DATA, "any", OPTIONAL, "Any JSON; its numbers are doubles."},
      {PARAM_TO, "EntityReference[]", OPTIONAL, "The entities of the players that hear it; by default all."}, FROM}},

    {"input.send", input_send, ROLE_ADMIN, NAMES_WORLD | HAS_EFFECT | FOR_PLAYERS | MAY_PASS,
     "Queues a player's [input](matches.md#inputs) for a tick. It is usually a notification.",
     {"{}", NULL, "InvalidValue UnknownWorld Unavailable"},
     {{PARAM_SEQ, "integer", REQUIRED, "A whole number from 1 that rises on each connection. One that does not is ignored."},
      {PARAM_DATA, "any", REQUIRED, "The fields that the world has declared; those left out take their defaults."},
      {PARAM_SEEN, "number", OPTIONAL, "The tick, with a fraction, that the player was looking at."}, FROM}},
    {"input.describe", input_describe, ROLE_READ, ON_WORLD | AT_WRITER | FOR_PLAYERS,
     "Tells what a world takes as an input.",
     {"{fields: {*: FieldType} | null}", "`null` if it takes none."}},

    {"procedure.call", procedure_call, ROLE_WRITE, WRITES_ENTITIES | FOR_PLAYERS,
     "Runs a [procedure](procedures.md) at once, as one transaction.",
     {"{value: any}", NULL, "UnknownProcedure InvalidValue Refused ScriptFailed"},
     {{PARAM_NAME, "string", REQUIRED, "The procedure."},
      {PARAM_ARGS, "object", OPTIONAL, "Its arguments, by name."}, FROM, ONCE},
     procedure_check_rights},
    {"procedure.list", procedure_list, ROLE_READ, ON_WORLD | AT_WRITER | FOR_PLAYERS,
     "Lists the procedures; for a player, those that it may call.",
     {"{procedures: {name: string, args: {*: FieldType}}[]}", "An argument with a `default` may be left out."}},

    {"system.load", system_load, ROLE_ADMIN, ON_WORLD | WRITES,
     "Adds a [Lua system](systems.md) or replaces it, and stores it with the world.",
     {"{}", NULL, "InvalidValue NameTaken"},
     {{PARAM_NAME, "string", REQUIRED, "1 to 64 of `A-Za-z0-9_-`."},
      {PARAM_SOURCE, "string", REQUIRED, "The script. If it fails to load, nothing changes."},
      {PARAM_ALTER, "Alteration[]", OPTIONAL, "Up to 64, to do first and in the same transaction."}}},
    {"system.remove", system_remove, ROLE_ADMIN, ON_WORLD | WRITES,
     "Removes a system that `system.load` added.", {"{}"},
     {{PARAM_NAME, "string", REQUIRED, "The system."}}},
    {"system.list", system_list, ROLE_ADMIN, ON_WORLD | AT_WRITER,
     "Lists the systems in the order they run.",
     {"{systems: {name: string, origin: 'module' | 'script' | 'wire', running: boolean, error: string | null, "
      "errors: integer, call_error: string | null, call_errors: integer, last_ms: number, total_ms: number}[]}",
      "Most of these are about [errors](systems.md#errors-and-budgets)."}},
};
// clang-format on

const size_t METHOD_COUNT = COUNT_OF(METHODS);
