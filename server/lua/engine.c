// A script's life: loading it, and running it for a tick or a procedure.
#include "server/lua/engine.h"

#include "core/base/encoding.h"
#include "protocol/match/incoming.h"
#include "server/lua/script.h"

typedef struct ScriptTick {
    double dt;
    HostedSystem *system;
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
    buffer_free(&script->past_value);
    names_destroy(script->reach);
    arena_free(&script->arena);
    json_free(&script->document);
    free(script);
}

// What it wrote before must be saved again before it is written over.
static Savepoint begin_call(Script *script) {
    script->last_saved = 0;
    return journal_begin(script->world);
}

static void end_call(Script *script, Savepoint savepoint, bool succeeded) {
    journal_end(script->world, savepoint, succeeded ? WD_OK : WD_SCRIPT_FAILED);
    script->last_saved = 0;
}

static ScriptOutcome transact(Script *script, lua_CFunction body, void *argument, wd_error *error) {
    script->printed_lines = 0;
    Savepoint savepoint = begin_call(script);
    bool succeeded = sandbox_call(&script->sandbox, body, argument, error);
    // An isolated handler is still under way only if it has spent a budget.
    if (script->is_isolated) end_call(script, script->isolation, false);
    end_call(script, savepoint, succeeded || script->is_isolated);
    if (succeeded) return SCRIPT_DONE;
    bool is_alone = script->is_isolated || script->procedure;
    return is_alone && sandbox_has_halted(&script->sandbox) ? SCRIPT_SPENT : SCRIPT_FAILED;
}

// The same steps then give the same world, and a reload does not repeat the last run's numbers.
static void seed_random(lua_State *lua, uint64_t tick) {
    lua_getglobal(lua, "math");
    lua_getfield(lua, -1, "randomseed");
    lua_pushinteger(lua, (lua_Integer)tick);
    lua_pushinteger(
        lua, (lua_Integer)hash_text(script_of(lua)->hosted->setup.seed, script_of(lua)->name));
    lua_call(lua, 2, 0);
}

// A new global could break a script that takes it to start as nil, so new names are only in
// `worldd`.
static void open_functions(lua_State *lua) {
    lua_newtable(lua);
    queries_open(lua);
    globals_open(lua);
    for (lua_pushnil(lua); lua_next(lua, -2);) lua_setglobal(lua, lua_tostring(lua, -2));
    players_open(lua);
    procedures_open(lua);
    time_open(lua);
    matches_open(lua);
    rewind_open(lua);
    lua_setglobal(lua, "worldd");
}

// Pushes the function, or a message.
static int compile(lua_State *lua, const char *name, const char *source) {
    source += utf8_mark_size(source, strlen(source));
    return luaL_loadbufferx(lua, source, strlen(source), lua_pushfstring(lua, "=%s", name), "t");
}

static int run_top_level(lua_State *lua) {
    Script *script = script_of(lua);
    const char *source = lua_touserdata(lua, 1);
    sandbox_open_libraries(lua);
    references_open(lua);
    chunks_open(lua);
    open_functions(lua);
    seed_random(lua, wd_world_tick_count(script->world));
    if (compile(lua, script->name, source) != LUA_OK) return lua_error(lua);
    lua_call(lua, 0, 0);
    return 0;
}

static Script *load(const void *services, HostedWorld *hosted, ScriptLoad *given) {
    const Limits *limits = hosted->services->limits;
    Script *script = memory_allocate(sizeof *script);
    *script = (Script){.services = services,
                       .hosted = hosted,
                       .world = hosted->world,
                       .reach = names_copy(given->reach),
                       .load = given};
    snprintf(script->name, sizeof script->name, "%s", given->name);
    sandbox_init(&script->sandbox, script->name, limits->script_ms, limits->script_bytes);
    if (transact(script, run_top_level, (void *)given->source, &given->error) != SCRIPT_DONE) {
        destroy(script);
        return NULL;
    }
    script->load = NULL;
    return script;
}

// The handler and its arguments are at the top of the stack, and the sandbox's message handler is
// below them.
static void call_isolated(Script *script, HostedSystem *system, const char *event, int count) {
    lua_State *lua = script->sandbox.lua;
    script->sandbox.in_daemon = true;
    snprintf(script->isolated_event, sizeof script->isolated_event, "%s", event);
    script->isolation = begin_call(script);
    script->is_isolated = true;
    script->sandbox.in_daemon = false;
    bool succeeded = lua_pcall(lua, count, 0, -count - 2) == LUA_OK;
    if (sandbox_has_halted(&script->sandbox)) sandbox_halt(&script->sandbox);
    script->sandbox.in_daemon = true;
    script->is_isolated = false;
    end_call(script, script->isolation, succeeded);
    if (!succeeded) systems_note_isolated_error(script->hosted, system, sandbox_error_text(lua));
    script->sandbox.in_daemon = false;
}

static bool passes_over(Script *script, HostedSystem *system, const char *event) {
    script->sandbox.in_daemon = true;
    bool is_shed = systems_shed_event(script->hosted, system, event);
    script->sandbox.in_daemon = false;
    return is_shed;
}

static bool hand_over(Script *script, const HostedSystem *system, const char **sender) {
    script->sandbox.in_daemon = true;
    bool is_its = incoming_hand_over(script->hosted, system->next_event, script->name, sender);
    script->sandbox.in_daemon = false;
    return is_its;
}

static void call_handlers(lua_State *lua, HostedSystem *system, const wd_event *event) {
    const char *sender = NULL;
    if (!hand_over(script_of(lua), system, &sender)) return;
    int top = lua_gettop(lua), handlers = top + 2, count = sender ? 3 : 2;
    lua_getfield(lua, LUA_REGISTRYINDEX, HANDLERS);
    lua_getfield(lua, -1, event->name);
    while (2 * system->next_handler < lua_rawlen(lua, handlers)) {
        lua_Integer place = 2 * (lua_Integer)system->next_handler++;
        lua_rawgeti(lua, handlers, place + 2);
        bool isolates = lua_toboolean(lua, -1);
        lua_pushcfunction(lua, sandbox_place_error);
        lua_rawgeti(lua, handlers, place + 1);
        Script *script = operation_begin(lua);
        convert_push_json(script, event->data);
        operation_end(script, 1);
        event->from ? lua_pushinteger(lua, (lua_Integer)event->from) : lua_pushnil(lua);
        if (sender) lua_pushstring(lua, sender);
        if (!isolates) {
            lua_call(lua, count, 0);
        } else if (!passes_over(script, system, event->name)) {
            call_isolated(script, system, event->name, count);
        }
        lua_settop(lua, handlers);
    }
    lua_settop(lua, top);
}

void script_check_referenced(Script *script) {
    if (script->schema_version == world_schema_version(script->world)) return;
    for (wd_component id = 0; id < COUNT_OF(script->referenced); id++) {
        const Schema *known = script->referenced[id];
        if (known && wd_component_find(script->world, known->name) != id) {
            operation_raise(script, "the component \"%s\", which it uses, was dropped",
                            known->name);
        }
    }
    script->schema_version = world_schema_version(script->world);
}

static int run_tick(lua_State *lua) {
    Script *script = script_of(lua);
    script_check_referenced(script);
    const ScriptTick *tick = lua_touserdata(lua, 1);
    HostedSystem *system = tick->system;
    const Events *events = world_events(script->world);
    if (system->next_event < events->first) system->next_handler = 0;
    // What the handlers emit waits for the next tick, or they could answer each other for ever.
    for (uint64_t end = events_end(events); MAX(system->next_event, events->first) < end;) {
        uint64_t after = system->next_event;
        const wd_event *event = events_next(events, &after);
        system->next_event = after - 1;
        if (names_contain(&script->event_names, event->name)) call_handlers(lua, system, event);
        system->next_event = after;
        system->next_handler = 0;
    }
    if (lua_getglobal(lua, "tick") == LUA_TNIL) return 0;
    lua_pushnumber(lua, tick->dt);
    lua_pushinteger(lua, (lua_Integer)wd_world_tick_count(script->world) + 1);
    lua_call(lua, 2, 0);
    return 0;
}

// Those from this event on, but for the one whose handler has failed.
static void put_messages_back(const Script *script, const HostedSystem *system, uint64_t next) {
    const wd_event *event = NULL;
    while ((event = events_next(world_events(script->world), &next))) {
        bool is_cause = system->next_handler && next - 1 == system->next_event;
        if (!is_cause && names_contain(&script->event_names, event->name))
            incoming_put_back(script->hosted, next - 1, script->name);
    }
}

static ScriptOutcome run(Script *script, HostedSystem *system, double dt, wd_error *error) {
    uint64_t first_event = system->next_event + (system->next_handler != 0);
    ScriptOutcome outcome = transact(script, run_tick, &(ScriptTick){dt, system}, error);
    if (outcome == SCRIPT_SPENT) {
        systems_note_overrun(system, script->isolated_event);
        put_messages_back(script, system, system->next_event); // In case it does not load again.
    }
    if (outcome == SCRIPT_FAILED) put_messages_back(script, system, first_event);
    // The event that stopped it must not stop it again once it is loaded anew.
    if (outcome == SCRIPT_FAILED && system->next_handler) {
        system->next_event++;
        system->next_handler = 0;
    }
    return outcome;
}

static ScriptOutcome call_procedure(Script *script, size_t number, ProcedureCall *call) {
    script->procedure = call;
    ScriptOutcome outcome = transact(script, procedure_body, &number, &call->error);
    if (outcome == SCRIPT_FAILED) procedure_take_refusal(script, call);
    script->procedure = NULL;
    return outcome;
}

const ScriptEngine LUA_ENGINE = {load, run, call_procedure, destroy};

bool source_compiles(const char *name, const char *source, Buffer *problem) {
    lua_State *lua = luaL_newstate();
    bool compiles = compile(lua, name, source) == LUA_OK;
    if (!compiles) buffer_text(problem, lua_tostring(lua, -1));
    lua_close(lua);
    return compiles;
}
