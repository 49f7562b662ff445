// What a script knows of time, and has happen later.
#include <worldd/timer.h>

#include "server/lua/script.h"

static int world_time(lua_State *lua) {
    lua_pushnumber(lua, wd_world_time(script_of(lua)->world));
    return 1;
}

static int wall_time(lua_State *lua) {
    HostedWorld *hosted = script_of(lua)->hosted;
    if (!hosted->wall_time) hosted->wall_time = platform_wall_time(hosted->services->platform);
    lua_pushnumber(lua, hosted->wall_time);
    return 1;
}

static int after(lua_State *lua) {
    double seconds = luaL_checknumber(lua, 1);
    const char *name = check_text(lua, 2);
    lua_settop(lua, 3);
    Script *script = operation_begin(lua);
    operation_check_emitted(script, name);
    convert_to_json(script, 3, false);
    wd_timer timer = wd_timer_start(script->world, seconds, name, buffer_string(&script->text));
    if (!timer) operation_raise(script, "%s", wd_world_error(script->world)->message);
    lua_pushinteger(lua, (lua_Integer)timer);
    return operation_end(script, 1);
}

static int cancel(lua_State *lua) {
    wd_timer timer = (wd_timer)luaL_optinteger(lua, 1, 0);
    Script *script = operation_begin(lua);
    lua_pushboolean(lua, wd_timer_cancel(script->world, timer));
    return operation_end(script, 1);
}

static int set_ttl(lua_State *lua) {
    wd_entity entity = check_live_entity(lua, 1);
    double seconds = luaL_optnumber(lua, 2, 0);
    Script *script = operation_begin(lua);
    operation_check_core(script, lua_isnoneornil(lua, 2)
                                     ? wd_entity_clear_ttl(script->world, entity)
                                     : wd_entity_set_ttl(script->world, entity, seconds));
    return operation_end(script, 0);
}

void time_open(lua_State *lua) {
    static const luaL_Reg functions[] = {{"time", world_time}, {"now", wall_time}, {"after", after},
                                         {"cancel", cancel},   {"ttl", set_ttl},   {0}};
    luaL_setfuncs(lua, functions, 0);
}
