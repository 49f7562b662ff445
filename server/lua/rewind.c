// Where things were a moment ago.
#include "protocol/world/rewinds.h"
#include "server/lua/script.h"

static int declare(lua_State *lua) {
    wd_component component = check_component(lua, 1);
    RewindWish wish = {.seconds = luaL_checknumber(lua, 2)};
    Script *script = operation_begin_declaring(lua, "worldd.rewind");
    const Schema *schema = world_schema(script->world, component);
    if (script->load->declared.rewinds.count == MAX_REWINDS)
        operation_raise(script, "a script calls worldd.rewind at most %d times", MAX_REWINDS);
    if (!(wish.seconds > 0 && wish.seconds <= MAX_REWIND_SECONDS))
        operation_raise(script, "a rewind is above 0 and at most %d seconds", MAX_REWIND_SECONDS);
    if (!schema->fields.count)
        operation_raise(script, "\"%s\" has no value to rewind", schema->name);
    snprintf(wish.component, sizeof wish.component, "%s", schema->name);
    vector_push(&script->load->declared.rewinds, wish);
    return operation_end(script, 0);
}

double check_optional_tick(lua_State *lua, int index) {
    if (lua_isnoneornil(lua, index)) return NAN;
    double tick = luaL_checknumber(lua, index);
    luaL_argcheck(lua, !isnan(tick), index, "a tick is a number");
    return tick;
}

PastValues past_values_open(Script *script, wd_component component, double tick) {
    const Schema *schema = world_schema(script->world, component);
    PastValues values = {script->world, component, .tick = tick};
    if (!rewinds_find(script->hosted, component, &values.rewind))
        operation_raise(script, "no script has called worldd.rewind for \"%s\"", schema->name);
    if (isnan(tick)) values.rewind = NULL;
    values.copy = buffer_reserve(&script->past_value, schema->size);
    return values;
}

const void *past_values_get(const PastValues *values, wd_entity entity) {
    if (values->rewind)
        return rewind_read(values->rewind, entity, values->tick, values->copy) ? values->copy
                                                                               : NULL;
    return world_find_value(values->world, entity, values->component);
}

static int past(lua_State *lua) {
    wd_entity entity = check_entity(lua, 1); // An id works after its entity has gone.
    wd_component component = check_component(lua, 2);
    Script *script = script_of(lua);
    double tick = check_optional_tick(lua, 3);
    PastValues values = past_values_open(operation_begin(lua), component, tick);
    const void *value = past_values_get(&values, entity);
    operation_end(script, 0);
    value ? reference_push_copy(script, world_schema(script->world, component), value)
          : lua_pushnil(lua);
    return 1;
}

void rewind_open(lua_State *lua) {
    static const luaL_Reg functions[] = {{"rewind", declare}, {"past", past}, {0}};
    luaL_setfuncs(lua, functions, 0);
}
