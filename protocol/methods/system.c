// Methods about systems.
#include "core/base/text.h"
#include "protocol/codec/alteration.h"
#include "protocol/methods/methods.h"
#include "protocol/world/systems.h"

enum { MAX_ALTERS = 64 }; // Each keeps the values that it replaces until the script has loaded.

static wd_status check_sees_all(Call *call) {
    return policy_check_all_components(call->policy, call->failure, NULL, "a system");
}

static wd_status alter_and_load(Call *call) {
    const Json *name = call->args[PARAM_NAME], *source = call->args[PARAM_SOURCE];
    const Json *alters = call->args[PARAM_ALTER];
    if (alters && alters->size > MAX_ALTERS) {
        return fail(call->failure, alters, WD_LIMIT_EXCEEDED, "a script brings at most %d alters",
                    MAX_ALTERS);
    }
    if (alters) {
        json_each (params, alters) TRY(alter_component(&call->decoder, params));
    }
    wd_error error;
    if (!systems_load(call->hosted, ORIGIN_WIRE, name->text, source->text, call->policy->worlds,
                      &error))
        return WD_OK;
    bool bad_name = error.status == WD_NAME_TAKEN || !world_name_valid(name->text);
    return fail(call->failure, bad_name ? name : source, error.status, "%s", error.message);
}

wd_status system_load(Call *call) {
    const Json *source = call->args[PARAM_SOURCE];
    TRY(check_sees_all(call));
    if (source->has_nul) {
        return fail(call->failure, source, WD_INVALID_PARAMS, "a script cannot hold U+0000");
    }
    Savepoint savepoint = journal_begin(call->world);
    TRY(journal_end(call->world, savepoint, alter_and_load(call)));
    streams_follow_schema(streams_of(call->hosted));
    return WD_OK;
}

wd_status system_remove(Call *call) {
    const Json *name = call->args[PARAM_NAME];
    TRY(check_sees_all(call));
    HostedSystem *found = systems_find(call->hosted, name->text);
    if (found && found->origin == ORIGIN_WIRE) {
        systems_remove(call->hosted, found);
        return WD_OK;
    }
    if (found) {
        return fail(call->failure, name, WD_INVALID_PARAMS,
                    "\"%s\" comes from the daemon's flags, so it goes with those", name->text);
    }
    Suggestion nearest = {.typed = name->text};
    for (size_t place = 0; (found = systems_at(call->hosted, place)); place++)
        suggestion_offer(&nearest, found->name);
    return fail(call->failure, name, WD_INVALID_PARAMS, "no system \"%.80s\" in world \"%s\"%s",
                name->text, call->hosted->name, suggestion_text(&nearest));
}

static void write_text_or_null(Buffer *out, const char *name, const char *text) {
    write_key(out, name);
    text ? write_string(out, text) : buffer_text(out, "null");
}

wd_status system_list(Call *call) {
    static const char *const origins[] = {"module", "script", "wire"};
    Buffer *out = call->out;
    TRY(check_sees_all(call));
    buffer_text(out, "{\"systems\":[");
    const HostedSystem *system = NULL;
    for (size_t place = 0; (system = systems_at(call->hosted, place)); place++) {
        write_separator(out);
        buffer_char(out, '{');
        write_string_member(out, "name", system->name);
        write_string_member(out, "origin", origins[system->origin]);
        buffer_format(out, ",\"running\":%s", system->native || system->script ? "true" : "false");
        write_text_or_null(out, "error", system->error);
        write_natural_member(out, "errors", system->error_count);
        write_text_or_null(out, "call_error", system->call_error);
        write_natural_member(out, "call_errors", system->call_errors);
        write_double_member(out, "last_ms", (double)system->last_ns / 1e6);
        write_double_member(out, "total_ms", (double)system->total_ns / 1e6);
        buffer_char(out, '}');
    }
    buffer_text(out, "]}");
    return WD_OK;
}
