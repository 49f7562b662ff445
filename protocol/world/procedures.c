#include "protocol/world/procedures.h"

#include <stdio.h>

#include "protocol/codec/shape.h"
#include "protocol/json/write.h"

struct Procedures {
    VECTOR(HostedProcedure) list;
    Map places; // By the hashes of their names.
};

const HostedProcedure *procedures_at(const HostedWorld *hosted, size_t place) {
    const Procedures *all = hosted->procedures;
    return all && place < all->list.count ? &all->list.items[place] : NULL;
}

const HostedProcedure *procedures_find(const HostedWorld *hosted, const char *name) {
    const Procedures *all = hosted->procedures;
    if (!all) return NULL;
    for (MapEntry *entry = map_find(&all->places, hash_text(0, name)); entry;
         entry = map_next(&all->places, entry)) {
        const HostedProcedure *procedure = &all->list.items[entry->value];
        if (strcmp(procedure->signature->name, name) == 0) return procedure;
    }
    return NULL;
}

wd_status procedures_check_new(const HostedWorld *hosted, const char *script, size_t count,
                               const char *name) {
    const HostedSystem *own = systems_find(hosted, script);
    const HostedProcedure *other = procedures_find(hosted, name);
    if (other && (other->native || other->system != own)) {
        return world_fail(hosted->world, WD_NAME_TAKEN, "%s%s has a procedure \"%s\" already",
                          other->native ? "a module" : "the script ",
                          other->native ? "" : other->system->name, name);
    }
    size_t others = hosted->procedures ? hosted->procedures->list.count : 0;
    if (others - (own ? own->procedures.count : 0) + count < MAX_PROCEDURES) return WD_OK;
    return world_fail(hosted->world, WD_LIMIT_EXCEEDED, "a world has at most %d procedures",
                      MAX_PROCEDURES);
}

static void add(HostedWorld *hosted, HostedProcedure procedure) {
    if (!hosted->procedures) hosted->procedures = memory_zeroed(1, sizeof(Procedures));
    Procedures *all = hosted->procedures;
    map_add(&all->places, hash_text(0, procedure.signature->name), all->list.count);
    vector_push(&all->list, procedure);
}

void procedures_add_native(HostedWorld *hosted, Procedure *native, ModuleLock *lock) {
    add(hosted, (HostedProcedure){native->signature, .native = native, .lock = lock});
}

static void destroy(Procedures *all) {
    if (!all) return;
    vector_free(&all->list);
    map_free(&all->places);
    free(all);
}

void procedures_replace(HostedWorld *hosted, HostedSystem *system, Signatures signatures) {
    if (system->procedures.count) {
        Procedures *before = hosted->procedures;
        hosted->procedures = NULL;
        vector_each (procedure, &before->list) {
            if (procedure->system != system) add(hosted, *procedure);
        }
        destroy(before);
    }
    signatures_free(&system->procedures);
    system->procedures = signatures;
    for (size_t number = 0; number < signatures.count; number++)
        add(hosted, (HostedProcedure){signatures.items[number], system, number});
}

void procedures_destroy(HostedWorld *hosted) {
    destroy(hosted->procedures);
    hosted->procedures = NULL;
}

static wd_status fail_call(ProcedureCall *call, const char *cause) {
    wd_error error = {WD_SCRIPT_FAILED}; // Apart, since the cause may be the old message.
    snprintf(error.message, sizeof error.message, "%s", cause);
    call->error = error;
    return WD_SCRIPT_FAILED;
}

// It is written anew, so that a module's mistake cannot garble the connection.
static bool write_native_answer(Buffer *out, const char *answer) {
    JsonDocument document = {0};
    char *text = memory_duplicate_text(answer);
    const Json *json = json_parse(&document, text, strlen(text));
    bool is_sound = json && document.depth <= MAX_NESTING;
    if (is_sound) write_json(out, json);
    json_free(&document);
    free(text);
    return is_sound;
}

static wd_status call_native(HostedWorld *hosted, const HostedProcedure *procedure,
                             ProcedureCall *call) {
    const char *answer = NULL;
    Savepoint savepoint = journal_begin(hosted->world);
    module_lock_take(procedure->lock);
    wd_status status = procedure_run(procedure->native, call->args, call->from, &answer);
    module_lock_release(procedure->lock, &hosted->actor);
    if (status != WD_OK) call->error = *wd_world_error(hosted->world);
    if (answer && !write_native_answer(call->answer, answer)) {
        status = fail_call(call, "its answer is not JSON");
    } else if (status != WD_OK && status != WD_REFUSED) {
        status = fail_call(call, call->error.message);
    }
    if (status == WD_SCRIPT_FAILED && hosted_may_warn(hosted)) {
        platform_warn(hosted->services->platform, "the procedure \"%s\" in world \"%s\" failed: %s",
                      call->signature->name, hosted->name, call->error.message);
    }
    return journal_end(hosted->world, savepoint, status);
}

wd_status procedures_call(HostedWorld *hosted, const HostedProcedure *procedure,
                          ProcedureCall *call) {
    HostedSystem *system = procedure->system;
    if (procedure->native) return call_native(hosted, procedure, call);
    if (!system->script) {
        call->error.status = WD_SCRIPT_FAILED;
        snprintf(call->error.message, sizeof call->error.message, "its script has stopped: %.450s",
                 system->error ? system->error : "");
        return WD_SCRIPT_FAILED;
    }
    hosted->wall_time = 0;
    ScriptOutcome outcome = hosted->services->engine->call(system->script, procedure->number, call);
    if (outcome == SCRIPT_DONE) return WD_OK;
    if (call->error.status == WD_REFUSED) return WD_REFUSED;
    systems_note_failed_call(hosted, system, call->error.message, outcome == SCRIPT_SPENT);
    return fail_call(call, call->error.message);
}
