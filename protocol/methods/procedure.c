// Methods about procedures.
#include "protocol/codec/decode.h"
#include "protocol/codec/definition.h"
#include "protocol/methods/methods.h"
#include "protocol/world/systems.h"

wd_status procedure_check_rights(Call *call) {
    TRY(policy_check_call(call->policy, call->failure, call->args[PARAM_NAME]));
    return policy_check_from(call->policy, call->failure, call->args[PARAM_FROM]);
}

static wd_status fail_unknown_procedure(Call *call, const Json *name) {
    Suggestion nearest = {.typed = name->text};
    const HostedProcedure *known = NULL;
    for (size_t place = 0; (known = procedures_at(call->hosted, place)); place++) {
        if (policy_allows_call(call->policy, known->signature->name))
            suggestion_offer(&nearest, known->signature->name);
    }
    return fail(call->failure, name, WD_UNKNOWN_PROCEDURE,
                "no procedure \"%.80s\" in world \"%s\"%s", name->text, call->hosted->name,
                systems_have_stopped(call->hosted)
                    ? "; a script of this world has stopped, and system.list says why"
                    : suggestion_text(&nearest));
}

static wd_status fail_unknown_argument(Call *call, const Signature *signature, const Json *key) {
    Suggestion nearest = {.typed = key->text};
    vector_each (field, &signature->args->fields) suggestion_offer(&nearest, field->name);
    return fail(call->failure, key, WD_INVALID_VALUE, "\"%s\" takes no \"%.80s\"%s",
                signature->name, key->text, suggestion_text(&nearest));
}

static wd_status check_required(Call *call, const Signature *signature, const Json *given) {
    const Schema *schema = signature->args;
    for (size_t index = 0; index < schema->fields.count; index++) {
        const char *name = schema->fields.items[index].name;
        if (signature->is_optional[index] || (given && json_member(given, name))) continue;
        char *path = arena_allocate(call->decoder.arena, sizeof "args." + strlen(name));
        stpcpy(stpcpy(path, given ? "" : "args."), name);
        fail(call->failure, given ? given : call->params, WD_INVALID_VALUE,
             "\"%s\" needs the argument \"%s\"", signature->name, name);
        call->failure->key = path;
        return WD_INVALID_VALUE;
    }
    return WD_OK;
}

static wd_status read_arguments(Call *call, const Signature *signature, const void **args) {
    const Json *given = call->args[PARAM_ARGS];
    const Schema *schema = signature->args;
    char *value = arena_duplicate(call->decoder.arena, schema->defaults, schema->size);
    *args = value;
    if (!given) return check_required(call, signature, NULL);
    // Looking several entities up then takes one wait for memory.
    json_each_key (key, given) world_prefetch(call->world, json_id(key + 1));
    json_each_key (key, given) {
        const Field *field = schema_field(schema, key->text);
        if (!field) return fail_unknown_argument(call, signature, key);
        TRY(decode_field(&call->decoder, field, key + 1, value + field->offset));
    }
    return given->size == schema->fields.count ? WD_OK : check_required(call, signature, given);
}

wd_status read_sender(Call *call, wd_entity *from) {
    const Json *given = call->args[PARAM_FROM];
    *from = call->policy->entity;
    return given ? read_entity(&call->decoder, given, WD_INVALID_PARAMS, from) : WD_OK;
}

// The answer, from `start` on in the call's result, is the refusal's detail.
static wd_status fail_call(Call *call, const ProcedureCall *run, size_t start) {
    if (run->error.status == WD_SCRIPT_FAILED && call->policy->role != ROLE_ADMIN) {
        return fail(call->failure, NULL, WD_SCRIPT_FAILED,
                    "the procedure \"%s\" failed; the daemon's log says why", run->signature->name);
    }
    fail_with(call->failure, NULL, &run->error);
    if (run->error.status != WD_REFUSED || call->out->size == start) return run->error.status;
    TRY(call_check_limits(call));
    call->failure->detail =
        arena_text(call->decoder.arena, call->out->bytes + start, call->out->size - start);
    return WD_REFUSED;
}

wd_status procedure_run_timed(Call *call, const HostedProcedure *procedure, ProcedureCall *run) {
    uint64_t start_ns = hosted_now_ns(call->hosted);
    wd_status status = procedures_call(call->hosted, procedure, run);
    uint64_t spent_ns = hosted_now_ns(call->hosted) - start_ns;
    call->procedure_ns += spent_ns;
    budget_note(&call->decoder.budget, spent_ns / NS_A_VISIT);
    return status;
}

wd_status procedure_call(Call *call) {
    const HostedProcedure *procedure = procedures_find(call->hosted, call->args[PARAM_NAME]->text);
    if (!procedure) return fail_unknown_procedure(call, call->args[PARAM_NAME]);
    size_t most_ms = call->services->limits->script_ms;
    if (call->procedure_ns / 1000000 >= most_ms) {
        return fail(call->failure, NULL, WD_LIMIT_EXCEEDED,
                    "the procedures of this batch have run for %zu ms (--max-script-ms)", most_ms);
    }
    ProcedureCall run;
    run.signature = procedure->signature;
    run.answer = call->out;
    TRY(read_sender(call, &run.from));
    call->decoder.self = run.from;
    wd_status status = read_arguments(call, run.signature, &run.args);
    call->decoder.self = call->policy->entity;
    TRY(status);

    buffer_text(call->out, "{\"value\":");
    size_t start = call->out->size;
    status = procedure_run_timed(call, procedure, &run);
    if (status != WD_OK) return fail_call(call, &run, start);
    buffer_text(call->out, call->out->size == start ? "null}" : "}");
    return WD_OK;
}

wd_status procedure_list(Call *call) {
    const HostedProcedure *procedure = NULL;
    buffer_text(call->out, "{\"procedures\":[");
    for (size_t place = 0; (procedure = procedures_at(call->hosted, place)); place++) {
        const Signature *signature = procedure->signature;
        if (!policy_allows_call(call->policy, signature->name)) continue;
        write_separator(call->out);
        buffer_char(call->out, '{');
        write_string_member(call->out, "name", signature->name);
        write_key(call->out, "args");
        write_fields(call->out, signature->args, signature->is_optional);
        buffer_char(call->out, '}');
        TRY(call_check_limits(call));
    }
    buffer_text(call->out, "]}");
    return WD_OK;
}
