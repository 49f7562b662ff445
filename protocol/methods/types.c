// The types that methods share, the notifications, and the kinds of error.
#include "protocol/methods/describe.h"

#define PLACE "component: string, axes?: string[], geo?: boolean"
#define READS_QUERY "InvalidQuery InvalidValue UnknownComponent MissingEntity"

// clang-format off
const NamedType PARAM_TYPES[] = {
    {"EntityReference", "integer | string",
     "An id, a `Name` or a handle. For a player, `$self` is its own entity.", "MissingEntity InvalidValue"},
    {"ComponentName", "string", "The name of a component.", "UnknownComponent"},
    {"Values", "{*: any}", "Values by component, in their [wire form](protocol.md#components). Fields may be left out.",
     "UnknownComponent InvalidValue MissingEntity NameTaken RelationCycle"},
    {"Moment", "integer | string | null", "A tick, an RFC 3339 time, or `null` for the present.", "NotRetained Unavailable"},

    {"Query", "string | QuerySpec", "A [query](queries.md), as a text or a spec.", READS_QUERY},
    {"QueryId", "integer", "From `query.register`, on the same connection.", "UnknownQuery InvalidQuery"},
    {"QuerySpec",
     "{select?: '*' | ComponentName[] | {*: Slot}, with?: ComponentName[], without?: ComponentName[], "
     "exclusive?: boolean, filter?: Filter, related?: {*: EntityReference}, added?: ComponentName[], "
     "changed?: ComponentName[], removed?: ComponentName[], where?: Condition[], within?: Region}",
     "A query as an object."},
    {"Slot",
     "{read: ComponentName, fields?: string[]} | {write: ComponentName, fields?: string[]} | "
     "{optional: ComponentName, fields?: string[]} | "
     "{join: ComponentName, query?: Query, reverse?: boolean, optional?: boolean} | {cross: Query, optional?: boolean}",
     "One named item of a row."},
    {"Filter",
     "ComponentName | Condition | {all: Filter[]} | {any: Filter[]} | {none: Filter[]} | {xor: [Filter, Filter]} | "
     "{not: Filter} | {within: Region} | {related: {*: EntityReference}} | {is: EntityReference}",
     "A test of an entity."},
    {"Condition", "[string, Operator, any]",
     "A path such as `Stats.hp`, an operator, and a value or an entity's `{of, path}`."},
    {"Operator", "'==' | '!=' | '<' | '<=' | '>' | '>=' | 'in' | 'not in' | 'contains' | 'starts_with'", "A comparison."},
    {"Region",
     "{" PLACE ", center: number[], radius: number} | {" PLACE ", around: EntityReference, radius: number} | "
     "{" PLACE ", min: number[], max: number[]} | {" PLACE ", polygon: number[][][]}",
     "A ball, a box or a polygon, on a plane or [the globe](queries.md#regions).", READS_QUERY},
    {"Distance", "{" PLACE ", center: number[]} | {" PLACE ", around: EntityReference}",
     "How far an entity is from a point, or from another."},
    {"OrderKey", "[string | {distance: Distance}, 'asc' | 'desc']", "A path or a distance, and a direction.", READS_QUERY},
    {"AggregateFunction", "['count'] | ['count' | 'sum' | 'avg' | 'min' | 'max', string]", "A function and its path."},

    {"FieldType", "string | {type: string, values?: string[], default?: any}",
     "A [type](protocol.md#components) such as `f32` or `u8[4]`; or that with an enum's values, or a default."},
    {"Relation", "{many?: boolean, acyclic?: boolean, cascade?: boolean}", "How a relation behaves."},
    {"Definition",
     "{name: string, fields?: {*: FieldType}, type?: FieldType, values?: string[], default?: any, relation?: Relation}",
     "A component: a marker, unless it has `fields`, `type` or `relation`."},
    {"Alteration",
     "{name: ComponentName, add?: {*: FieldType}, remove?: string[], change?: {*: FieldType}, rename?: {*: string}, world?: string}",
     "The params of `component.alter`.", "UnknownComponent SchemaConflict InvalidValue"},
    {"WorldFile",
     "{worldd?: integer, components?: Definition[], resources?: Values, entities?: {entity?: number, components?: Values}[]}",
     "A [world file](protocol.md#world-files).",
     "SchemaConflict UnknownComponent InvalidValue MissingEntity NameTaken RelationCycle"},
    {0}};

const NamedType RESULT_TYPES[] = {
    {"Data", "{*: any}", "Values by slot or component, in their [wire form](protocol.md#components)."},
    {"Row", "{entity: integer, data: Data}", "One match of a query."},
    {"Columns", "{entities: integer[], data: Data}", "Rows in a stream's format `columns`: each field is a list."},
    {"Group", "{key: (string | number | boolean | null)[], values: Data | null}",
     "A group of an aggregate. In a frame, `values` is `null` if it has gone."},
    {"Change", "{tick: integer, time: string, components: Data, despawned?: boolean}",
     "What a tick did to an entity. A component that it lost is `null`."},
    {"Index", "{kind: 'region' | 'value' | 'link' | 'name' | 'id', component?: string, fields?: string[], bytes?: integer}",
     "An [index](indexes.md)."},
    {"Role", "'none' | 'player' | 'read' | 'write' | 'admin'", "What a connection [may do](operating.md#access)."},
    {"WorldEvent", "{name: string, data: any, tick: integer, from: integer | null}", "`from` is the player that emitted it."},
    {"Error",
     "{code: integer, message: string, data: {kind: string, path?: string, line?: integer, column?: integer, "
     "count?: integer, retry_ms?: integer, reason?: string, detail?: any}}",
     "An [error](protocol.md#errors), in a reply or a notification."},
    {0}};

const NamedType NOTIFICATIONS[] = {
    {"stream.frame",
     "{stream: integer, tick: integer, reset?: boolean, added?: (Row | Columns)[], changed?: (Row | Columns)[], "
     "removed?: integer[], despawned?: integer[], order?: integer[], groups?: Group[], resources?: Data, "
     "events?: WorldEvent[], events_lost?: integer, skipped?: integer, input?: integer, past?: string, "
     "cursor?: string, more?: boolean}",
     "A [frame](streams.md#frames), or a part of one."},
    {"stream.end", "{stream: integer, error: Error}", "The daemon has [ended](streams.md#the-end) a stream."},
    {"connection.end", "{error: Error}", "The daemon is about to [close](protocol.md#the-end-of-a-connection) the connection."},
    {"server.heartbeat", "{}", "The link is [alive](protocol.md#liveness). It has no params."},
    {0}};

const char *const ERROR_MEANINGS[ERROR_KIND_COUNT] = {
    [WD_PARSE_ERROR] = "A message or a file is not JSON.",
    [WD_INVALID_REQUEST] = "A message is not a request, or its method needs a lasting connection.",
    [WD_METHOD_NOT_FOUND] = "There is no such method.",
    [WD_INVALID_PARAMS] = "A param is missing, unknown or wrong.",
    [WD_INVALID_VALUE] = "A value does not fit its type.",
    [WD_INVALID_QUERY] = "A query is not valid.",
    [WD_UNKNOWN_WORLD] = "There is no such world.",
    [WD_WORLD_EXISTS] = "A world has that name already.",
    [WD_UNKNOWN_COMPONENT] = "The world has no such component.",
    [WD_SCHEMA_CONFLICT] = "The component is defined in another way.",
    [WD_UNKNOWN_QUERY] = "This connection has registered no such query.",
    [WD_UNKNOWN_STREAM] = "This connection has no such stream.",
    [WD_MISSING_ENTITY] = "There is no such entity, or the caller cannot see it.",
    [WD_MISSING_RESOURCE] = "The resource is not set.",
    [WD_QUERY_MISMATCH] = "The entity does not match the query.",
    [WD_NO_ENTITIES] = "Nothing matches.",
    [WD_MULTIPLE_ENTITIES] = "More than one entity matches; `count` says how many.",
    [WD_INDEX_OUT_OF_RANGE] = "There is no row at that place.",
    [WD_READ_ONLY_SLOT] = "The query does not write that slot.",
    [WD_NAME_TAKEN] = "Something else has that name.",
    [WD_RELATION_CYCLE] = "The link would close a loop in an acyclic relation.",
    [WD_LIMIT_EXCEEDED] = "A limit, or the caller's share, would be passed.",
    [WD_UNAUTHORIZED] = "The token is missing, wrong, revoked or expired.",
    [WD_FORBIDDEN] = "The token does not allow this.",
    [WD_STORAGE_FAILED] = "The disk takes no writes.",
    [WD_UNAVAILABLE] = "It cannot be done now, as when a replica cannot reach its writer.",
    [WD_UNKNOWN_PROCEDURE] = "The world has no such procedure.",
    [WD_REFUSED] = "The world's script said no; `detail` is its own.",
    [WD_SCRIPT_FAILED] = "The world's script had an error.",
    [WD_NOT_RETAINED] = "That moment of the past is not kept.",
    [WD_UNKNOWN_TEMPLATE] = "There is no such template.",
};
// clang-format on
