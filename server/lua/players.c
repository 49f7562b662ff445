// What a script does about its players: it admits them, takes their inputs, and kicks them.
#include "protocol/world/players.h"

#include "protocol/world/player_inputs.h"
#include "server/lua/script.h"

#define ADMIT "worldd.admit" // A key in the registry.

// `other` is the system that has made this declaration, or NULL.
static void check_declaration(Script *script, const char *function, bool is_repeat,
                              const HostedSystem *other) {
    if (is_repeat) operation_raise(script, "worldd.%s is called twice", function);
    if (other && strcmp(other->name, script->name) != 0)
        operation_raise(script, "the script %s has called worldd.%s already", other->name,
                        function);
}

static int admit(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TFUNCTION);
    lua_settop(lua, 1);
    Script *script = operation_begin_declaring(lua, "worldd.admit");
    check_declaration(script, "admit", script->load->declared.admits,
                      systems_admitting(script->hosted));
    script->load->declared.admits = true;
    lua_setfield(lua, LUA_REGISTRYINDEX, ADMIT);
    return operation_end(script, 0);
}

void players_call_admit(Script *script, const char *join) {
    lua_State *lua = script->sandbox.lua;
    lua_getfield(lua, LUA_REGISTRYINDEX, ADMIT);
    convert_push_json(operation_begin(lua), join);
    lua_call(lua, operation_end(script, 1), 1);
}

static int declare_input(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    Script *script = operation_begin_declaring(lua, "worldd.input");
    check_declaration(script, "input", script->load->declared.input,
                      systems_taking_inputs(script->hosted));
    script->load->declared.input = procedure_read_signature(script, "input", 1);
    return operation_end(script, 0);
}

static int next_input(lua_State *lua) {
    Script *script = script_of(lua);
    size_t place = (size_t)lua_tointeger(lua, lua_upvalueindex(1));
    const PlayerInput *input = NULL;
    do {
        input = player_inputs_at(script->hosted, place++);
    } while (input && !world_find(script->world, input->player));
    if (!input) return 0;
    lua_pushinteger(lua, (lua_Integer)place);
    lua_replace(lua, lua_upvalueindex(1));
    lua_pushinteger(lua, (lua_Integer)input->player);
    reference_push_copy(script, player_inputs_schema(script->hosted), input->data);
    isnan(input->seen) ? lua_pushnil(lua) : lua_pushnumber(lua, input->seen);
    return 3;
}

static int inputs(lua_State *lua) {
    const Script *script = script_of(lua);
    if (script->load || script->procedure)
        return luaL_error(lua, "there are inputs only in a tick");
    lua_pushinteger(lua, 0);
    lua_pushcclosure(lua, next_input, 1);
    return 1;
}

static int kick(lua_State *lua) {
    // An id need not be alive, since a player's tokens outlive its entity.
    lua_Integer entity = lua_type(lua, 1) == LUA_TSTRING ? (lua_Integer)check_live_entity(lua, 1)
                                                         : (lua_Integer)check_entity(lua, 1);
    luaL_argcheck(lua, entity > 0, 1, "this is no entity's id");
    Script *script = operation_begin(lua);
    operation_check_core(script, players_kick(script->hosted, (wd_entity)entity));
    return operation_end(script, 0);
}

void players_open(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"admit", admit}, {"input", declare_input}, {"inputs", inputs}, {"kick", kick}, {0}};
    luaL_setfuncs(lua, functions, 0);
}
