// Loops by chunks: `for entities, position in moving:chunks() do local x = position.x`.
//
// A field becomes a plain Lua array when it is first asked for. When its chunk ends, the items that
// differ from what was copied in are written back, so a write by other means meanwhile stands. A
// chunk holds ids and no rows, since the script may move entities between tables at any time.
#include "core/storage/cell.h"
#include "server/lua/number.h"
#include "server/lua/script.h"

#define LOOP "worldd.chunks"
#define CHUNK "worldd.chunk"

// Looking for a write to a slot without `mut` costs as much as writing back, so only the start of
// each loop is searched for one.
enum { CHUNK_ROWS = 256, GUARDED_ROWS = 1024 };

// Its user value lists its copies. That of a Loop is the chunk under way.
typedef struct Chunk {
    bool has_ended, is_guarded;
    int count;
    wd_entity entities[];
} Chunk;

// One field of a chunk, as it was copied in.
typedef struct Copy {
    wd_component component;
    bool is_writable, is_numeric;
    wd_type type;
    char name[65];
    Scalar numbers[]; // If it is numeric.
} Copy;

// A copy's user values: the table that holds its array, and the items unless they are numbers.
enum { COPY_SLOT = 1, COPY_ITEMS };

// Neighbours in a chunk that are so in a column too. Without one, it is an entity that has gone or
// has lost the component.
typedef struct Stretch {
    int count;
    const Table *table;
    Column *column;
    uint32_t row;
} Stretch;

// At the start of these entities.
static Stretch stretch_of(const wd_world *world, const wd_entity *entities, int count,
                          wd_component component) {
    const Location *location = world_find(world, entities[0]);
    if (!location) return (Stretch){1};
    const Table *table = world_table(world, location);
    const wd_entity *rows = table->entities + location->row;
    Stretch stretch = {1, table, table_column(table, component), location->row};
    count = MIN(count, (int)(table->count - location->row));
    if (!memcmp(rows, entities, count * sizeof *rows)) stretch.count = count;
    while (stretch.count < count && rows[stretch.count] == entities[stretch.count]) stretch.count++;
    return stretch;
}

static bool is_numeric(const Field *field) {
    // The largest of a u64 are strings in Lua.
    return field && !field->length && type_is_number(field->type) && field->type != WD_U64;
}

// Copying in. The array is at the top of the stack.

static void copy_numbers(Script *script, const Chunk *chunk, Copy *copy, const Field *field) {
    lua_State *lua = script->sandbox.lua;
    const wd_type type = field->type;
    for (int index = 0; index < chunk->count;) {
        Stretch stretch = stretch_of(script->world, chunk->entities + index, chunk->count - index,
                                     copy->component);
        const char *at = stretch.column ? column_at(stretch.column, stretch.row) : NULL;
        const size_t stride = at ? stretch.column->size : 0;
        at = at ? at + field->offset : (const char *)&(const uint64_t){0};
        for (int end = index + stretch.count; index < end; at += stride) {
            Scalar number =
                type == WD_F32 ? (Scalar){.real = *(const float *)at} : scalar_read(type, at);
            copy->numbers[index] = number;
            type_is_real(type) ? lua_pushnumber(lua, number.real)
                               : lua_pushinteger(lua, number.whole);
            lua_rawseti(lua, -2, ++index);
        }
    }
}

// The copy is below the array.
static void copy_items(Script *script, const Chunk *chunk, const Copy *copy) {
    lua_State *lua = script->sandbox.lua;
    lua_createtable(lua, chunk->count, 0);
    for (int index = 0; index < chunk->count; index++) {
        if (!wd_entity_has(script->world, chunk->entities[index], copy->component)) continue;
        reference_push(lua, chunk->entities[index], copy->component, copy->is_writable);
        lua_getfield(lua, -1, copy->name);
        lua_pushvalue(lua, -1);
        lua_rawseti(lua, -4, index + 1);
        lua_rawseti(lua, -4, index + 1);
        lua_pop(lua, 1);
    }
    lua_setiuservalue(lua, -3, COPY_ITEMS);
}

// A slot's `__index`. Its upvalues are the chunk, the component, and whether it may be written.
static int copy_field(lua_State *lua) {
    Script *script = script_of(lua);
    const Chunk *chunk = lua_touserdata(lua, lua_upvalueindex(1));
    if (chunk->has_ended) operation_raise(script, "this chunk has ended");
    wd_component component = (wd_component)lua_tointeger(lua, lua_upvalueindex(2));
    const char *name = lua_type(lua, 2) == LUA_TSTRING ? check_text(lua, 2) : NULL;
    const Field *field = reference_field(script, world_schema(script->world, component), name);

    size_t number_count = is_numeric(field) ? (size_t)chunk->count : 0;
    Copy *copy = lua_newuserdatauv(lua, sizeof *copy + number_count * sizeof(Scalar), 2);
    *copy = (Copy){component, lua_toboolean(lua, lua_upvalueindex(3)), is_numeric(field),
                   field ? field->type : WD_ENTITY};
    snprintf(copy->name, sizeof copy->name, "%s", name);
    lua_pushvalue(lua, 1);
    lua_setiuservalue(lua, -2, COPY_SLOT);
    lua_createtable(lua, chunk->count, 0);
    copy->is_numeric ? copy_numbers(script, chunk, copy, field) : copy_items(script, chunk, copy);

    lua_getiuservalue(lua, lua_upvalueindex(1), 1);
    lua_pushvalue(lua, -3);
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
    lua_pop(lua, 1);
    lua_pushvalue(lua, 2);
    lua_pushvalue(lua, -2);
    lua_rawset(lua, 1);
    return 1;
}

// A slot's `__newindex`: an array of the script's own takes the place of the field's.
static int replace_field(lua_State *lua) {
    lua_pushvalue(lua, 2);
    lua_gettable(lua, 1);
    lua_settop(lua, 3);
    lua_rawset(lua, 1);
    return 0;
}

// Writing back. The array is at the top of the stack.

// Assigns the value at that place of the stack as a reference does, with its checks and errors.
static void assign_item(Script *script, wd_entity entity, const Copy *copy, int value) {
    lua_State *lua = script->sandbox.lua;
    if (!wd_entity_has(script->world, entity, copy->component)) return;
    reference_push(lua, entity, copy->component, copy->is_writable);
    lua_pushvalue(lua, value);
    lua_setfield(lua, -2, copy->name);
    lua_pop(lua, 1);
}

// The copy is below the array.
static void write_items(Script *script, const Chunk *chunk, const Copy *copy) {
    lua_State *lua = script->sandbox.lua;
    lua_getiuservalue(lua, -2, COPY_ITEMS);
    for (int index = 0; index < chunk->count; index++) {
        lua_rawgeti(lua, -1, index + 1);
        lua_rawgeti(lua, -3, index + 1);
        if (!lua_rawequal(lua, -1, -2))
            assign_item(script, chunk->entities[index], copy, lua_gettop(lua));
        lua_pop(lua, 2);
    }
}

// The items of an array that the script has changed, as their column would hold them.
typedef struct Changes {
    bool is_changed[CHUNK_ROWS];
    uint64_t bits[CHUNK_ROWS];
    // The rows that were last saved in the journal and marked. The next field need not do so again.
    struct {
        const void *at;
        int count;
    } opened;
} Changes;

// One that does not go straight into the column is assigned at once, which mostly raises an error.
// The items are left on the stack.
__attribute__((always_inline)) static inline void find_changes(Script *script, const Chunk *chunk,
                                                               const Copy *copy, wd_type type,
                                                               bool is_direct, Changes *changes) {
    lua_State *lua = script->sandbox.lua;
    luaL_checkstack(lua, CHUNK_ROWS + LUA_MINSTACK, NULL);
    for (int index = 0, array = lua_gettop(lua), count = chunk->count; index < count; index++) {
        bool is_number = lua_geti(lua, array, index + 1) == LUA_TNUMBER;
        int is_exact = true;
        Scalar number = type_is_real(type) ? (Scalar){.real = lua_tonumber(lua, -1)}
                                           : (Scalar){.whole = lua_tointegerx(lua, -1, &is_exact)};
        is_number = is_number && is_exact;
        bool is_same = is_number && number.whole == copy->numbers[index].whole;
        uint64_t *bits = &changes->bits[index];
        bool goes = !is_same && is_direct && is_number &&
                    (type_is_real(type) ? real_fits(number.real, type, bits)
                                        : whole_fits(number.whole, type, bits));
        changes->is_changed[index] = goes;
        if (!is_same && !goes) assign_item(script, chunk->entities[index], copy, array + index + 1);
    }
}

// The stretch starts at `start` in the chunk.
static void write_stretch(Script *script, Stretch stretch, int start, const Field *field,
                          Changes *changes) {
    const bool *is_changed = changes->is_changed + start;
    const size_t stride = stretch.column->size, size = field->size;
    for (int first = 0, end = 0; first < stretch.count; first = end + 1) {
        const bool *same = memchr(is_changed + first, false, (size_t)(stretch.count - first));
        end = same ? (int)(same - is_changed) : stretch.count;
        if (end == first) continue;
        uint32_t row = stretch.row + (uint32_t)first;
        char *at = column_at(stretch.column, row);
        if (changes->opened.at != at || changes->opened.count < end - first) {
            script->sandbox.in_daemon = true;
            cells_open(script->world, stretch.table, stretch.column, row, (size_t)(end - first));
            operation_end(script, 0);
            changes->opened.at = at;
            changes->opened.count = end - first;
        }
        at += field->offset;
        for (int index = start + first; index < start + end; index++, at += stride)
            copy_value(at, &changes->bits[index], size);
    }
}

static void write_numbers(Script *script, const Chunk *chunk, const Copy *copy, Changes *changes) {
    // The component may have been altered since.
    const Field *field =
        reference_field(script, world_schema(script->world, copy->component), copy->name);
    bool is_direct = copy->is_writable && is_numeric(field) && field->type == copy->type;
    copy->type == WD_F32 ? find_changes(script, chunk, copy, WD_F32, is_direct, changes)
                         : find_changes(script, chunk, copy, copy->type, is_direct, changes);
    for (int first = 0; first < chunk->count;) {
        Stretch stretch = stretch_of(script->world, chunk->entities + first, chunk->count - first,
                                     copy->component);
        if (stretch.column) write_stretch(script, stretch, first, field, changes);
        first += stretch.count;
    }
}

// Ends the chunk of the loop at that index, if one is under way.
static void end_chunk(lua_State *lua, int loop, bool writes_back) {
    Script *script = script_of(lua);
    int top = lua_gettop(lua), copies = top + 2;
    Changes changes;
    changes.opened.count = 0;
    changes.opened.at = NULL;
    lua_getiuservalue(lua, loop, 1);
    Chunk *chunk = lua_touserdata(lua, -1);
    writes_back = writes_back && chunk && !chunk->has_ended;
    if (chunk) chunk->has_ended = true;
    if (writes_back) lua_getiuservalue(lua, -1, 1);
    for (int number = 1; writes_back && lua_rawgeti(lua, copies, number); number++) {
        const Copy *copy = lua_touserdata(lua, -1);
        if (copy->is_writable || chunk->is_guarded) {
            lua_getiuservalue(lua, -1, COPY_SLOT);
            lua_pushstring(lua, copy->name);
            if (lua_rawget(lua, -2) != LUA_TTABLE || lua_getmetatable(lua, -1))
                operation_raise(script, "a chunk's \"%s\" must stay a plain array", copy->name);
            lua_remove(lua, -2);
            if (!copy->is_numeric) changes.opened.count = 0; // Taking a relation away moves rows.
            copy->is_numeric ? write_numbers(script, chunk, copy, &changes)
                             : write_items(script, chunk, copy);
        }
        lua_settop(lua, copies);
    }
    lua_settop(lua, top);
}

// The loop.

static void push_slot(Script *script, int chunk, const QuerySlot *slot, const Table *table) {
    lua_State *lua = script->sandbox.lua;
    if (!table_column(table, slot->component)) {
        table_has(table, slot->component) ? lua_pushboolean(lua, true) : lua_pushnil(lua);
        return;
    }
    script_note_referenced(script, slot->component);
    lua_newtable(lua);
    lua_createtable(lua, 0, 3);
    lua_pushvalue(lua, chunk);
    lua_pushinteger(lua, slot->component);
    lua_pushboolean(lua, slot->access == ACCESS_WRITE);
    luaL_setfuncs(
        lua,
        (luaL_Reg[]){{"__index", copy_field}, {"__newindex", replace_field}, {"__metatable"}, {0}},
        3);
    lua_setmetatable(lua, -2);
}

// Takes the loop's next entities, as far as they are in one table. NULL at the end.
static const Table *take_entities(const wd_world *world, wd_query *query, Loop *loop,
                                  Chunk *chunk) {
    const Table *taken = NULL;
    while (loop->next < loop->count && chunk->count < CHUNK_ROWS) {
        const wd_entity *next = loop->entities + loop->next;
        size_t room = MIN(loop->count - loop->next, (size_t)(CHUNK_ROWS - chunk->count));
        Stretch stretch = stretch_of(world, next, (int)room, 0);
        if (stretch.table && query_accepts(query, stretch.table)) {
            if (taken && stretch.table != taken) break;
            taken = stretch.table;
            memcpy(chunk->entities + chunk->count, next, stretch.count * sizeof *next);
            chunk->count += stretch.count;
        }
        loop->next += (size_t)stretch.count;
    }
    return taken;
}

static int next_chunk(lua_State *lua) {
    Script *script = script_of(lua);
    Loop *loop = lua_touserdata(lua, lua_upvalueindex(1));
    script_check_referenced(script);
    end_chunk(lua, lua_upvalueindex(1), true);
    wd_query *query = loop_query(script, loop);
    luaL_checkstack(lua, (int)query->slots.count + LUA_MINSTACK, NULL);

    size_t room = MIN(loop->count - loop->next, CHUNK_ROWS);
    Chunk *chunk = lua_newuserdatauv(lua, sizeof *chunk + room * sizeof(wd_entity), 1);
    *chunk = (Chunk){.is_guarded = loop->next < GUARDED_ROWS};
    const Table *table = take_entities(script->world, query, loop, chunk);
    if (!table) return 0;
    int chunk_index = lua_gettop(lua);
    luaL_setmetatable(lua, CHUNK);
    lua_newtable(lua);
    lua_setiuservalue(lua, chunk_index, 1);
    lua_pushvalue(lua, chunk_index);
    lua_setiuservalue(lua, lua_upvalueindex(1), 1);
    vector_each (slot, &query->slots) push_slot(script, chunk_index, slot, table);
    return 1 + (int)query->slots.count;
}

// After `break` or `return`, and after an error, which is the second argument.
static int close_loop(lua_State *lua) {
    script_check_referenced(script_of(lua));
    end_chunk(lua, 1, lua_isnoneornil(lua, 2));
    return 0;
}

int chunks_push_loop(lua_State *lua) {
    luaL_setmetatable(lua, LOOP);
    lua_pushvalue(lua, -1);
    lua_pushcclosure(lua, next_chunk, 1);
    lua_pushnil(lua);
    lua_pushnil(lua);
    lua_rotate(lua, -4, -1);
    return 4;
}

static int count_entities(lua_State *lua) {
    lua_pushinteger(lua, ((const Chunk *)lua_touserdata(lua, 1))->count);
    return 1;
}

static int read_entity_at(lua_State *lua) {
    const Chunk *chunk = lua_touserdata(lua, 1);
    lua_Integer index = luaL_checkinteger(lua, 2);
    if (index < 1 || index > chunk->count) return 0;
    lua_pushinteger(lua, (lua_Integer)chunk->entities[index - 1]);
    return 1;
}

// A script cannot get at these metatables, so their functions can trust their first argument.
void chunks_open(lua_State *lua) {
    luaL_newmetatable(lua, LOOP);
    luaL_setfuncs(lua, (luaL_Reg[]){{"__close", close_loop}, {"__metatable"}, {0}}, 0);
    luaL_newmetatable(lua, CHUNK);
    luaL_setfuncs(
        lua,
        (luaL_Reg[]){{"__len", count_entities}, {"__index", read_entity_at}, {"__metatable"}, {0}},
        0);
    lua_pop(lua, 2);
}
