// What a script does about other worlds, and knows of its own.
#include <inttypes.h>

#include "protocol/match/lifetime.h"
#include "protocol/match/outgoing.h"
#include "protocol/methods/methods.h"
#include "server/lua/script.h"

static void check_reach(Script *script, const char *world) {
    if (script->reach && !script->hosted->is_fork && !names_contain(script->reach, world)) {
        operation_raise(script, "the token that loaded this script is not for the world \"%.80s\"",
                        world);
    }
}

// They are those of world.create, so they go where its params would.
static void read_options(Script *script, WorldOptions *options) {
    const Json **args = script->call.args;
    convert_to_json(script, 1, false);
    operation_check(script,
                    read_members(&script->failure, operation_parse(script), WD_INVALID_PARAMS,
                                 (Member[]){{"template", IS_STRING, &args[PARAM_TEMPLATE], true},
                                            {"args", IS_ANY, &args[PARAM_ARGS]},
                                            {"world", IS_STRING, &args[PARAM_WORLD]},
                                            {"rate", IS_NUMBER, &args[PARAM_RATE]},
                                            {"dt", IS_NUMBER, &args[PARAM_DT]},
                                            {"retain", IS_NUMBER, &args[PARAM_RETAIN]},
                                            {"seed", IS_NUMBER, &args[PARAM_SEED]},
                                            {"idle", IS_NUMBER, &args[PARAM_IDLE]},
                                            {"sleep", IS_BOOL, &args[PARAM_SLEEP]},
                                            {"stored", IS_BOOL, &args[PARAM_STORED]},
                                            {0}}));
    operation_check(script, read_new_world(&script->call, &script->arena, options));
}

static int make_world(lua_State *lua) {
    luaL_checktype(lua, 1, LUA_TTABLE);
    Script *script = operation_begin(lua);
    const WorldServices *services = script->hosted->services;
    WorldOptions options = {services->rate, 0, services->retain};
    read_options(script, &options);
    const Json *given = script->call.args[PARAM_WORLD];
    char name[WORLD_NAME_SIZE];
    given ? snprintf(name, sizeof name, "%s", given->text)
          : snprintf(name, sizeof name, "%.47s-%016" PRIx64, options.setup.template,
                     platform_random(services->platform));
    check_reach(script, name);
    operation_check(script, creation_begin(script->hosted, name, &options, &script->failure));
    lua_pushstring(lua, name);
    return operation_end(script, 1);
}

static int drop_world(lua_State *lua) {
    // Or it could be taken for a way to drop another.
    luaL_argcheck(lua, lua_isnone(lua, 1), 1, "a script drops only its own world");
    Script *script = operation_begin(lua);
    lifetime_drop_later(script->hosted);
    return operation_end(script, 0);
}

static int send_message(lua_State *lua) {
    const char *world = check_text(lua, 1), *name = check_text(lua, 2);
    lua_settop(lua, 3);
    Script *script = operation_begin(lua);
    operation_check_emitted(script, name);
    check_reach(script, world);
    convert_to_json(script, 3, false);
    bool is_sent = false;
    operation_check_core(
        script, outgoing_send(script->hosted, world, name, buffer_string(&script->text), &is_sent));
    lua_pushboolean(lua, is_sent);
    return operation_end(script, 1);
}

void matches_open(lua_State *lua) {
    static const luaL_Reg functions[] = {
        {"create_world", make_world}, {"drop_world", drop_world}, {"send", send_message}, {0}};
    const HostedWorld *hosted = script_of(lua)->hosted;
    luaL_setfuncs(lua, functions, 0);
    lua_pushstring(lua, hosted->name);
    lua_setfield(lua, -2, "world");
    if (!hosted->setup.args) return;
    convert_push_json(operation_begin(lua), hosted->setup.args);
    operation_end(script_of(lua), 1);
    lua_setfield(lua, -2, "args");
}
