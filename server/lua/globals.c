// The functions that a script changes its world with.
#include "server/base/log.h"
#include "server/lua/script.h"

enum { MAX_PRINTED_LINES = 100 };

// Calls a method with the arguments as the params named here. One that is nil is left out.
static Script *call(lua_State *lua, const char *method, const char *const params[3]) {
    Script *script = operation_begin(lua);
    buffer_char(&script->text, '{');
    for (int index = 1; index <= 3 && params[index - 1]; index++) {
        if (lua_isnoneornil(lua, index)) continue;
        write_key(&script->text, params[index - 1]);
        convert_to_json(script, index, strcmp(params[index - 1], "to") == 0);
    }
    buffer_char(&script->text, '}');
    operation_check(script, operation_try(script, method));
    return script;
}

const char *check_text(lua_State *lua, int index) {
    size_t size = 0;
    const char *text = luaL_checklstring(lua, index, &size);
    luaL_argcheck(lua, strlen(text) == size, index, "it holds a zero byte");
    return text;
}

// One that has run before leaves a component as it finds it.
static bool is_left_alone(lua_State *lua) {
    const Script *script = script_of(lua);
    if (!script->load || !script->load->has_run) return false;
    lua_pushliteral(lua, "name");
    return lua_rawget(lua, 1) == LUA_TSTRING &&
           wd_component_find(script->world, lua_tostring(lua, -1));
}

static int define(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    if (is_left_alone(lua)) return 0;
    Script *script = operation_begin(lua);
    // Undoing it alone would leave the script with references to nothing.
    if (script->procedure || script->is_isolated)
        operation_raise(script, "a procedure or an isolated handler cannot define a component");
    convert_to_json(script, 1, false);
    script->last_saved = 0; // It may be extended.
    operation_check(script, operation_try(script, "component.define"));
    return operation_end(script, 0);
}

static int spawn(lua_State *lua) {
    Script *script = call(lua, "entity.spawn", (const char *[3]){"components"});
    lua_pushinteger(lua, (lua_Integer)script->call.spawned);
    return operation_end(script, 1);
}

static int set(lua_State *lua) {
    return operation_end(call(lua, "entity.set", (const char *[3]){"entity", "components"}), 0);
}

static int remove_component(lua_State *lua) {
    luaL_checkstring(lua, 2);
    lua_settop(lua, 2);
    lua_createtable(lua, 1, 0);
    lua_insert(lua, 2);
    lua_rawseti(lua, 2, 1);
    return operation_end(call(lua, "entity.remove", (const char *[3]){"entity", "components"}), 0);
}

static const char *const LINK_PARAMS[] = {"entity", "relation", "target"};

static int link_entity(lua_State *lua) {
    return operation_end(call(lua, "entity.link", LINK_PARAMS), 0);
}

static int unlink_entity(lua_State *lua) {
    return operation_end(call(lua, "entity.unlink", LINK_PARAMS), 0);
}

static int emit(lua_State *lua) {
    return operation_end(call(lua, "event.emit", (const char *[3]){"name", "data", "to"}), 0);
}

wd_entity check_entity(lua_State *lua, int index) {
    if (lua_type(lua, index) == LUA_TSTRING)
        return wd_entity_find(script_of(lua)->world, lua_tostring(lua, index));
    luaL_argexpected(lua, lua_type(lua, index) == LUA_TNUMBER, index, "an entity's id or name");
    return (wd_entity)luaL_checkinteger(lua, index);
}

// The live entity that an argument names, or zero.
static wd_entity live_entity(lua_State *lua, int index) {
    wd_entity entity = check_entity(lua, index);
    return world_find(script_of(lua)->world, entity) ? entity : 0;
}

wd_entity check_live_entity(lua_State *lua, int index) {
    wd_entity entity = live_entity(lua, index);
    if (!entity) luaL_error(lua, "no entity %s", lua_tostring(lua, index));
    return entity;
}

static int find(lua_State *lua) {
    wd_entity entity = lua_isnoneornil(lua, 1) ? 0 : live_entity(lua, 1);
    entity ? lua_pushinteger(lua, (lua_Integer)entity) : lua_pushnil(lua);
    return 1;
}

static int despawn(lua_State *lua) {
    wd_entity entity = live_entity(lua, 1);
    Script *script = operation_begin(lua);
    if (entity) {
        wd_status status = wd_entity_despawn(script->world, entity);
        operation_check_core(script, status);
    }
    lua_pushboolean(lua, entity != 0);
    return operation_end(script, 1);
}

wd_component check_component(lua_State *lua, int index) {
    const char *name = luaL_checkstring(lua, index);
    Script *script = script_of(lua);
    wd_component component = wd_component_find(script->world, name);
    if (!component) { // For its message.
        operation_check(
            script, find_component(&operation_begin(lua)->call.decoder, NULL, name, &component));
    }
    return component;
}

static int get(lua_State *lua) {
    const wd_world *world = script_of(lua)->world;
    wd_entity entity = live_entity(lua, 1);
    wd_component component = check_component(lua, 2);
    const Location *location = world_find(world, entity);
    const Table *table = location ? world_table(world, location) : NULL;
    const Column *column = table ? table_column(table, component) : NULL;
    if (column) {
        // The script is about to read it, and often to write it.
        __builtin_prefetch(column_at(column, location->row));
        __builtin_prefetch(&column->row_marks[location->row]);
        __builtin_prefetch(&table->entities[location->row]);
        reference_push(lua, entity, component, true);
    } else if (table && table_has(table, component)) {
        lua_pushboolean(lua, true);
    } else {
        lua_pushnil(lua);
    }
    return 1;
}

static int resource(lua_State *lua) {
    wd_component component = check_component(lua, 1);
    Script *script = operation_begin(lua);
    if (!world_resource(script->world, component)) {
        wd_status status = wd_resource_set(script->world, component, NULL, 0);
        operation_check_core(script, status);
    }
    reference_push(lua, 0, component, true);
    return operation_end(script, 1);
}

static bool read_isolate(lua_State *lua) {
    const Json *isolate = NULL;
    Script *script = script_of(lua);
    convert_to_json(script, 3, false);
    operation_check(script,
                    read_members(&script->failure, operation_parse(script), WD_INVALID_PARAMS,
                                 (Member[]){{"isolate", IS_BOOL, &isolate}, {0}}));
    return json_is_true(isolate);
}

static int on(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    luaL_checktype(lua, 2, LUA_TFUNCTION);
    Script *script = operation_begin_declaring(lua, "on");
    operation_check_core(script, event_check_name(script->world, name));
    bool isolates = lua_istable(lua, 3) && read_isolate(lua);
    names_add(&script->event_names, name);
    operation_end(script, 0);
    luaL_getsubtable(lua, LUA_REGISTRYINDEX, HANDLERS);
    luaL_getsubtable(lua, -1, name);
    lua_pushvalue(lua, 2);
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
    lua_pushboolean(lua, isolates);
    lua_rawseti(lua, -2, (lua_Integer)lua_rawlen(lua, -2) + 1);
    return 0;
}

static int print(lua_State *lua) {
    int count = lua_gettop(lua);
    luaL_Buffer line;
    luaL_buffinit(lua, &line);
    for (int index = 1; index <= count; index++) {
        if (index > 1) luaL_addchar(&line, ' ');
        luaL_tolstring(lua, index, NULL);
        luaL_addvalue(&line);
    }
    luaL_pushresult(&line);
    Script *script = operation_begin(lua);
    if (script->printed_lines++ < MAX_PRINTED_LINES) {
        log_line(LOG_INFO, "%s in \"%s\": %.1000s", script->name, script->hosted->name,
                 lua_tostring(lua, -1));
    }
    return operation_end(script, 0);
}

static int list(lua_State *lua) {
    lua_newtable(lua);
    luaL_setmetatable(lua, LIST);
    return 1;
}

void globals_open(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"define", define},
        {"resource", resource},
        {"on", on},
        {"spawn", spawn},
        {"despawn", despawn},
        {"find", find},
        {"get", get},
        {"set", set},
        {"emit", emit},
        {"remove", remove_component},
        {"link", link_entity},
        {"unlink", unlink_entity},
        {"print", print},
        {"list", list},
        {0},
    };
    luaL_newmetatable(lua, LIST);
    lua_pushboolean(lua, false);
    lua_setfield(lua, -2, "__metatable");
    lua_pop(lua, 1);
    luaL_setfuncs(lua, functions, 0);
}
