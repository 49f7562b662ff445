// A script's life: loading it, and running it for a tick.
#include "server/lua/engine.h"

#include "core/base/encoding.h"
#include "server/lua/script.h"

typedef struct ScriptTick {
    double dt;
    uint64_t *next_event;
} ScriptTick;

static void destroy(Script *script) {
    sandbox_free(&script->sandbox);
    vector_each (saved, &script->queries) saved_query_free(saved);
    for (size_t id = 0; id < COUNT_OF(script->referenced); id++) {
        if (script->referenced[id]) schema_release(script->referenced[id]);
    }
    vector_free(&script->queries);
    vector_free(&script->matches);
    names_free(&script->event_names);
    call_free(&script->call);
    buffer_free(&script->text);
    buffer_free(&script->result);
    arena_free(&script->arena);
    json_free(&script->document);
    free(script);
}

static bool transact(Script *script, lua_CFunction body, void *argument, wd_error *error) {
    wd_world *world = script->world;

    script->printed_lines = script->last_saved = 0;
    Savepoint savepoint = journal_begin(world);
    bool succeeded = sandbox_call(&script->sandbox, body, argument, error);
    journal_end(world, savepoint, succeeded ? WD_OK : error->status);

    return succeeded;
}

// The same steps then give the same world, and a reload does not repeat the last run's numbers.
static void seed_random(lua_State *lua, uint64_t tick) {
    lua_getglobal(lua, "math");
    lua_getfield(lua, -1, "randomseed");
    lua_pushinteger(lua, (lua_Integer)tick);
    lua_pushinteger(lua, (lua_Integer)hash_text(0, script_of(lua)->name));
    lua_call(lua, 2, 0);
}

static int run_top_level(lua_State *lua) {
    Script *script = script_of(lua);
    const char *source = lua_touserdata(lua, 1);
    source += utf8_mark_size(source, strlen(source));
    sandbox_open_libraries(lua);
    references_open(lua);
    queries_open(lua);
    globals_open(lua);
    seed_random(lua, wd_world_tick_count(script->world));
    const char *label = lua_pushfstring(lua, "=%s", script->name);
    if (luaL_loadbufferx(lua, source, strlen(source), label, "t") != LUA_OK) return lua_error(lua);
    lua_call(lua, 0, 0);
    return 0;
}

static Script *load(const void *services, HostedWorld *hosted, const char *name, const char *source,
                    bool has_run, wd_error *error) {
    const Limits *limits = hosted->settings->limits;
    Script *script = memory_allocate(sizeof *script);
    *script = (Script){.services = services,
                       .hosted = hosted,
                       .world = hosted->world,
                       .loading = true,
                       .has_run = has_run};
    snprintf(script->name, sizeof script->name, "%s", name);
    sandbox_init(&script->sandbox, script->name, limits->script_ms, limits->script_bytes);
    if (!transact(script, run_top_level, (void *)source, error)) {
        destroy(script);
        return NULL;
    }
    script->loading = false;
    return script;
}

static void call_handlers(lua_State *lua, const wd_event *event) {
    int top = lua_gettop(lua);
    lua_getfield(lua, LUA_REGISTRYINDEX, HANDLERS);
    lua_getfield(lua, -1, event->name);
    for (lua_Integer number = 1; lua_rawgeti(lua, top + 2, number) != LUA_TNIL; number++) {
        Script *script = operation_begin(lua);
        convert_push_json(script, event->data);
        operation_end(script, 1);
        event->from ? lua_pushinteger(lua, (lua_Integer)event->from) : lua_pushnil(lua);
        lua_call(lua, 2, 0);
    }
    lua_settop(lua, top);
}

static void check_referenced(Script *script) {
    if (script->layout_version == world_layout_version(script->world)) return;
    script->layout_version = world_layout_version(script->world);
    for (wd_component id = 0; id < COUNT_OF(script->referenced); id++) {
        const Schema *known = script->referenced[id];
        if (known && wd_component_find(script->world, known->name) != id) {
            operation_raise(script, "the component \"%s\", which it uses, was dropped",
                            known->name);
        }
    }
}

static int run_tick(lua_State *lua) {
    Script *script = script_of(lua);
    check_referenced(script);
    const ScriptTick *tick = lua_touserdata(lua, 1);
    const Events *events = world_events(script->world);
    // What the handlers emit waits for the next tick, or they could answer each other for ever.
    for (uint64_t end = events_end(events); MAX(*tick->next_event, events->first) < end;) {
        const wd_event *event = events_next(events, tick->next_event);
        if (names_contain(&script->event_names, event->name)) call_handlers(lua, event);
    }
    if (lua_getglobal(lua, "tick") == LUA_TNIL) return 0;
    lua_pushnumber(lua, tick->dt);
    lua_pushinteger(lua, (lua_Integer)wd_world_tick_count(script->world) + 1);
    lua_call(lua, 2, 0);
    return 0;
}

static bool run(Script *script, double dt, uint64_t *next_event, wd_error *error) {
    return transact(script, run_tick, &(ScriptTick){dt, next_event}, error);
}

const ScriptEngine LUA_ENGINE = {load, run, destroy};
