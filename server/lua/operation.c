// The daemon's work on a script's behalf, and how its failures become Lua errors.
#include <stdarg.h>

#include "protocol/session/method.h"
#include "server/lua/script.h"

enum { KEEP_BYTES = 64 << 10, KEEP_NODES = 4096 };

Script *operation_begin(lua_State *lua) {
    Script *script = script_of(lua);
    script->sandbox.in_daemon = true;
    call_free(&script->call);
    arena_reset(&script->arena);
    buffer_reset(&script->text, KEEP_BYTES);
    buffer_reset(&script->result, KEEP_BYTES);
    if (script->root) json_trim(&script->document, KEEP_NODES);
    script->root = NULL;
    script->key_bytes = 0;
    script->call = (Call){.services = script->services,
                          .policy = &FULL_POLICY,
                          .quota = policy_quota(&FULL_POLICY, script->services->limits),
                          .out = &script->result,
                          .failure = &script->failure};
    call_enter(&script->call, script->hosted, &script->arena);
    return script;
}

int operation_end(Script *script, int result_count) {
    script->sandbox.in_daemon = false;
    // Undoing its writes may take as much memory again as it may have itself.
    if (journal_bytes(script->world) > script->sandbox.budget_bytes) sandbox_halt(&script->sandbox);
    return result_count;
}

_Noreturn void operation_raise(Script *script, const char *format, ...) {
    char message[sizeof script->failure.error.message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    script->sandbox.in_daemon = false;
    luaL_error(script->sandbox.lua, "%s", message);
    abort();
}

void operation_check(Script *script, wd_status status) {
    if (status == WD_OK) return;
    Buffer *path = &script->result;
    path->size = 0;
    bool has_path = status == WD_INVALID_VALUE || status == WD_INVALID_PARAMS;
    if (has_path && script->root && script->failure.at) {
        json_path(path, script->root, script->failure.at);
    }
    const char *place = buffer_string(path), *wrapper = "components.";
    if (strncmp(place, wrapper, strlen(wrapper)) == 0) place += strlen(wrapper);
    operation_raise(script, "%s%s%s", place, *place ? ": " : "", script->failure.error.message);
}

void operation_check_core(Script *script, wd_status status) {
    operation_check(script, call_check(&script->call, NULL, status));
}

void operation_check_emitted(Script *script, const char *name) {
    operation_check_core(script, event_check_name(script->world, name));
    if (name[0] == '_')
        operation_raise(script, "events whose names start with _ are the daemon's own");
}

Script *operation_begin_declaring(lua_State *lua, const char *function) {
    Script *script = operation_begin(lua);
    if (script->load) return script;
    operation_raise(script, "call %s at the script's top level, not in a function that runs later",
                    function);
}

const Json *operation_parse(Script *script) {
    script->root = json_parse(&script->document, buffer_string(&script->text), script->text.size);
    if (!script->root || script->document.depth > MAX_NESTING) {
        operation_raise(script, "this value is not JSON that nests at most %d deep", MAX_NESTING);
    }
    return script->root;
}

wd_status operation_try(Script *script, const char *name) {
    Call *call = &script->call;
    const Method *method = method_named(script->services->methods, name);
    operation_check(script, method_bind(call, method, operation_parse(script)));
    if (call->args[PARAM_WORLD]) operation_raise(script, "a script acts on its own world only");
    Savepoint savepoint = journal_begin(script->world);
    return journal_end(script->world, savepoint, method_run(call, method));
}
