// A script's queries: `for entity, position in moving:each() do`.
//
// A loop goes over the ids that matched when it began, so the script may spawn and despawn inside
// it. An entity that has gone, or lost a component that the query needs, is passed over.
#include "core/index/select.h"
#include "core/query/scan.h"
#include "protocol/codec/decode.h"
#include "protocol/codec/region.h"
#include "protocol/codec/results.h"
#include "protocol/world/rewinds.h"
#include "server/lua/script.h"

#define QUERY "worldd.query"
enum { MAX_QUERIES = 256 };

static bool selects_all(const wd_query *query) {
    vector_each (slot, &query->slots) {
        if (slot->joined && selects_all(slot->joined)) return true;
    }
    return query->star;
}

static int declare(lua_State *lua) {
    luaL_argexpected(lua, lua_type(lua, 1) == LUA_TSTRING || lua_istable(lua, 1), 1,
                     "text or a spec");
    size_t *number = lua_newuserdatauv(lua, sizeof *number, 0);
    luaL_setmetatable(lua, QUERY);
    Script *script = operation_begin_declaring(lua, "query");
    if (script->queries.count == MAX_QUERIES)
        operation_raise(script, "a script has at most %d queries", MAX_QUERIES);
    convert_to_json(script, 1, false);
    SavedQuery saved;
    operation_check(script,
                    saved_query_compile(&script->call.decoder, operation_parse(script), &saved));
    if (selects_all(saved.query)) {
        saved_query_free(&saved);
        operation_raise(script, "a script names the components that it wants; it cannot select *");
    }
    *number = script->queries.count;
    vector_push(&script->queries, saved);
    return operation_end(script, 1);
}

static size_t first_argument(lua_State *lua) {
    return *(size_t *)luaL_checkudata(lua, 1, QUERY);
}

// Begins an operation on the script's query of that number.
static wd_query *begin(lua_State *lua, size_t number) {
    Script *script = operation_begin(lua);
    SavedQuery *entry = &script->queries.items[number];
    operation_check(script, saved_query_refresh(&script->call.decoder, NULL, entry));
    operation_check_core(script, query_prepare(entry->query));
    script->matches.count = 0;
    return entry->query;
}

static Budget *budget_of(Script *script) {
    return &script->call.decoder.budget;
}

static void check_visits(Script *script) {
    operation_check(script, decoder_check_budget(&script->call.decoder));
}

static void push_join(Script *script, const QuerySlot *slot, wd_entity entity);

static inline void push_slot(Script *script, const QuerySlot *slot, const Table *table,
                             wd_entity entity) {
    lua_State *lua = script->sandbox.lua;
    if (slot->joined) {
        push_join(script, slot, entity);
    } else if (table_column(table, slot->component)) {
        reference_push(lua, entity, slot->component, slot->access == ACCESS_WRITE);
    } else if (table_has(table, slot->component)) {
        lua_pushboolean(lua, true);
    } else {
        lua_pushnil(lua);
    }
}

// A list of rows, each with `entity` and its slots by name.
static void push_join(Script *script, const QuerySlot *slot, wd_entity entity) {
    lua_State *lua = script->sandbox.lua;
    Entities *matches = &script->matches; // Used as a stack.
    size_t first = matches->count;
    query_join(slot, entity, budget_of(script), matches);
    check_visits(script);
    if (!lua_checkstack(lua, LUA_MINSTACK)) operation_raise(script, "stack overflow");
    lua_createtable(lua, (int)(matches->count - first), 0);
    for (size_t index = first; index < matches->count; index++) {
        wd_entity other = matches->items[index];
        const Table *table = world_table(script->world, world_location(script->world, other));
        lua_createtable(lua, 0, (int)slot->joined->slots.count + 1);
        lua_pushinteger(lua, (lua_Integer)other);
        lua_setfield(lua, -2, "entity");
        vector_each (inner, &slot->joined->slots) {
            push_slot(script, inner, table, other);
            lua_setfield(lua, -2, inner->name);
        }
        lua_rawseti(lua, -2, (lua_Integer)(index - first) + 1);
    }
    matches->count = first;
}

wd_query *loop_query(Script *script, Loop *loop) {
    if (loop->layout_version != world_layout_version(script->world)) {
        begin(script->sandbox.lua, loop->query_number);
        operation_end(script, 0);
        loop->layout_version = world_layout_version(script->world);
    }
    return script->queries.items[loop->query_number].query;
}

static int next_row(lua_State *lua) {
    Script *script = script_of(lua);
    const wd_world *world = script->world;
    Loop *loop = lua_touserdata(lua, lua_upvalueindex(1));
    wd_query *query = loop_query(script, loop);
    int value_count = 1 + (int)query->slots.count;
    // A C function starts with room for LUA_MINSTACK values, and raising an error takes a few.
    if (value_count > LUA_MINSTACK / 2) luaL_checkstack(lua, value_count + LUA_MINSTACK, NULL);
    while (loop->next < loop->count) {
        wd_entity entity = loop->entities[loop->next++];
        const Location *location = world_find(world, entity);
        if (!location || !query_accepts(query, world_table(world, location))) continue;
        if (query->join_count) {
            operation_begin(lua)->matches.count = 0;
            operation_check_core(script, query_prepare(query));
        }
        lua_pushinteger(lua, (lua_Integer)entity);
        vector_each (slot, &query->slots) {
            push_slot(script, slot, world_table(world, location), entity);
        }
        return query->join_count ? operation_end(script, value_count) : value_count;
    }
    return 0;
}

// Pushes a Loop over the script's `matches`.
static void push_matches(Script *script, size_t query_number, int user_value_count) {
    check_visits(script);
    size_t size = script->matches.count * sizeof(wd_entity);
    Loop *loop = lua_newuserdatauv(script->sandbox.lua, sizeof *loop + size, user_value_count);
    *loop = (Loop){query_number, world_layout_version(script->world), 0, script->matches.count};
    if (size) memcpy(loop->entities, script->matches.items, size);
}

// Ends the operation with an iterator over them.
static int push_loop(Script *script, size_t query_number) {
    push_matches(script, query_number, 0);
    lua_pushcclosure(script->sandbox.lua, next_row, 1);
    return operation_end(script, 1);
}

static int each(lua_State *lua) {
    size_t number = first_argument(lua);
    wd_query *query = begin(lua, number);
    scan_list(query, budget_of(script_of(lua)), &script_of(lua)->matches);
    return push_loop(script_of(lua), number);
}

static int chunks(lua_State *lua) {
    size_t number = first_argument(lua);
    wd_query *query = begin(lua, number);
    Script *script = script_of(lua);
    vector_each (slot, &query->slots) {
        if (slot->joined) operation_raise(script, "a chunk has no room for a join: use each");
    }
    scan_list(query, budget_of(script), &script->matches);
    push_matches(script, number, 1);
    return operation_end(script, chunks_push_loop(lua));
}

static bool is_rewound(const Script *script, wd_component component) {
    return rewinds_find(script->hosted, component, &(const Rewind *){NULL});
}

// The first that it brings, or else requires; zero for none.
static wd_component find_rewound(const Script *script, const wd_query *query) {
    vector_each (slot, &query->slots) {
        if (!slot->joined && is_rewound(script, slot->component)) return slot->component;
    }
    vector_each (component, &query->required) {
        if (is_rewound(script, *component)) return *component;
    }
    return 0;
}

// The second argument as a value of the query's first component that is rewound; or NULL.
static const void *read_plain_center(Script *script, const wd_query *query,
                                     wd_component *component) {
    if (!(*component = find_rewound(script, query))) return NULL;
    const Schema *schema = world_schema(script->world, *component);
    char *value = arena_duplicate(&script->arena, schema->defaults, schema->size);
    convert_to_json(script, 2, false);
    const Json *given = operation_parse(script), *single = json_member(given, "value");
    operation_check(script,
                    decode_value(&script->call.decoder, schema,
                                 single && schema->kind != SCHEMA_RECORD ? single : given, value));
    return value;
}

// A ball about the component's value that is the second argument.
static wd_region read_ball(Script *script, const wd_query *query, double radius,
                           const void **center) {
    wd_region ball = {.within.radius = radius};
    *center = lua_istable(script->sandbox.lua, 2)
                  ? read_plain_center(script, query, &ball.within.component)
                  : reference_value(script, 2, &ball.within.component);
    if (!*center)
        operation_raise(script, "near and nearest take a component's value, such as a position");
    const Schema *schema = world_schema(script->world, ball.within.component);
    ball.geo = !schema_field(schema, "x") && schema_field(schema, "lon");
    bool deep = schema->kind == SCHEMA_SINGLE ? schema->fields.items[0].length >= 3
                                              : schema_field(schema, "z") != NULL;
    ball.within.dimensions = deep && !ball.geo ? 3 : 2;
    return ball;
}

// No index knows where they were, so it looks at every match.
static void list_within_at(Script *script, wd_query *query, const Region *ball, double tick) {
    PastValues values = past_values_open(script, ball->component, tick);
    Entities *matches = &script->matches;
    size_t kept = 0;
    scan_list(query, budget_of(script), matches);
    budget_spend(budget_of(script), matches->count);
    vector_each (entity, matches) {
        const void *value = past_values_get(&values, *entity);
        if (value && region_contains(ball, value)) matches->items[kept++] = *entity;
    }
    matches->count = kept;
}

static int near(lua_State *lua) {
    double radius = luaL_checknumber(lua, 3);
    // Release 0.1 passed over a further argument of any kind.
    double tick = lua_type(lua, 4) == LUA_TNUMBER ? check_optional_tick(lua, 4) : NAN;
    size_t number = first_argument(lua);
    wd_query *query = begin(lua, number);
    Script *script = script_of(lua);
    const void *center = NULL;
    wd_region desc = read_ball(script, query, radius, &center);
    Region ball;
    operation_check_core(script, region_init(script->world, &ball, &desc));
    region_center_on(&ball, center);
    isnan(tick) ? scan_list_within(query, &ball, budget_of(script), &script->matches)
                : list_within_at(script, query, &ball, tick);
    return push_loop(script, number);
}

static int nearest(lua_State *lua) {
    lua_Integer count = luaL_checkinteger(lua, 3);
    luaL_argcheck(lua, count >= 0, 3, "a count cannot be negative");
    size_t number = first_argument(lua);
    wd_query *query = begin(lua, number);
    Script *script = script_of(lua);
    const void *center = NULL;
    wd_region desc = read_ball(script, query, 0, &center);
    Order order = {.limit = (size_t)count};
    operation_check_core(script,
                         order_add_key(script->world, &order, &(wd_order_key){.distance = &desc}));
    region_center_on(&order.keys[0].distance, center);
    select_page(query, &order, budget_of(script), &script->matches);
    return push_loop(script, number);
}

// Begins an operation whose second argument is a table, and gives that as JSON.
static wd_query *begin_with_table(lua_State *lua, const Json **table) {
    size_t number = first_argument(lua);
    luaL_checktype(lua, 2, LUA_TTABLE);
    wd_query *query = begin(lua, number);
    convert_to_json(script_of(lua), 2, false);
    *table = operation_parse(script_of(lua));
    return query;
}

// Lua's empty table is an object, and also stands for an empty list.
static const Json *list_or_null(Script *script, const Json *given) {
    if (!given || !given->size) return NULL;
    operation_check(script, expect_type(&script->failure, given, WD_INVALID_PARAMS, IS_LIST));
    return given;
}

static int within(lua_State *lua) {
    const Json *clause = NULL;
    wd_query *query = begin_with_table(lua, &clause);
    Script *script = script_of(lua);
    wd_region desc;
    Region region;
    operation_check(script, read_within(&script->call.decoder, clause, &desc));
    operation_check_core(script, region_init(script->world, &region, &desc));
    scan_list_within(query, &region, budget_of(script), &script->matches);
    region_free(&region);
    return push_loop(script, first_argument(lua));
}

static int ranked(lua_State *lua) {
    const Json *options = NULL, *keys = NULL, *offset = NULL, *limit = NULL;
    wd_query *query = begin_with_table(lua, &options);
    Script *script = script_of(lua);
    Order order;
    operation_check(script, read_members(&script->failure, options, WD_INVALID_PARAMS,
                                         (Member[]){{"order", IS_LIST | IS_OBJECT, &keys},
                                                    {"offset", IS_NUMBER, &offset},
                                                    {"limit", IS_NUMBER, &limit},
                                                    {0}}));
    operation_check(script, read_order(&script->call.decoder, list_or_null(script, keys), offset,
                                       limit, UINT64_MAX, &order));
    order_prepare(&order, query);
    select_page(query, &order, budget_of(script), &script->matches);
    return push_loop(script, first_argument(lua));
}

// `cell` is its key, and then its values.
static void push_group(Script *script, const Aggregate *aggregate, const Nullable *cell) {
    lua_State *lua = script->sandbox.lua;
    lua_createtable(lua, 0, 2);
    lua_createtable(lua, (int)aggregate->key_count, 0);
    for (size_t index = 0; index < aggregate->key_count; index++, cell++) {
        if (!cell->is_set) continue;
        reference_push_scalar(script, aggregate->by[index].field, cell->value);
        lua_rawseti(lua, -2, (lua_Integer)index + 1);
    }
    lua_setfield(lua, -2, "key");
    lua_createtable(lua, 0, (int)aggregate->value_count);
    for (size_t index = 0; index < aggregate->value_count; index++, cell++) {
        if (!cell->is_set) continue;
        reference_push_scalar(script, aggregate_field(&aggregate->values[index]), cell->value);
        lua_setfield(lua, -2, aggregate->values[index].name);
    }
    lua_setfield(lua, -2, "values");
}

static int aggregate(lua_State *lua) {
    const Json *options = NULL, *by = NULL, *values = NULL;
    wd_query *query = begin_with_table(lua, &options);
    Script *script = script_of(lua);
    operation_check(script, read_members(&script->failure, options, WD_INVALID_PARAMS,
                                         (Member[]){{"by", IS_LIST | IS_OBJECT, &by},
                                                    {"values", IS_OBJECT, &values},
                                                    {0}}));
    GroupTable table;
    operation_check(script, find_groups(&script->call.decoder, query, list_or_null(script, by),
                                        values, &table));
    lua_createtable(lua, (int)table.count, 0);
    for (size_t group = 0; group < table.count; group++) {
        push_group(script, &table.aggregate, group_table_key(&table, group));
        lua_rawseti(lua, -2, (lua_Integer)group + 1);
    }
    return operation_end(script, 1);
}

static int count(lua_State *lua) {
    wd_query *query = begin(lua, first_argument(lua));
    Script *script = script_of(lua);
    size_t matches = 0;
    operation_check_core(script, scan_count(query, budget_of(script), &matches));
    lua_pushinteger(lua, (lua_Integer)matches);
    return operation_end(script, 1);
}

void queries_open(lua_State *lua) {
    static const luaL_Reg methods[] = {
        {"each", each},       {"chunks", chunks},       {"near", near},
        {"nearest", nearest}, {"within", within},       {"ranked", ranked},
        {"count", count},     {"aggregate", aggregate}, {0}};
    luaL_newmetatable(lua, QUERY);
    luaL_newlib(lua, methods);
    lua_setfield(lua, -2, "__index");
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_pop(lua, 1);
    lua_pushcfunction(lua, declare);
    lua_setfield(lua, -2, "query");
}
