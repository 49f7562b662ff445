#include "core/system/procedure.h"

#include "core/system/system.h"

Signature *signature_create(wd_world *world, const wd_procedure_desc *desc) {
    if (!event_name_valid(desc->name) || desc->name[0] == '_') {
        world_fail(world, WD_INVALID_PARAMS,
                   "a procedure's name is 1 to 64 letters, digits, _ . : and -, and no _ first");
        return NULL;
    }
    wd_component_desc record = {.name = "args", .size = desc->size};
    memcpy(record.fields, desc->args, sizeof record.fields);
    Schema *args = schema_create(world, &record);
    if (!args) return NULL;
    Signature *signature = memory_allocate(sizeof *signature);
    *signature = (Signature){memory_duplicate_text(desc->name), args};
    for (size_t index = 0; index < args->fields.count; index++)
        signature->is_optional[index] = desc->args[index].default_value != NULL;
    return signature;
}

void signature_destroy(Signature *signature) {
    schema_release(signature->args);
    free(signature->name);
    free(signature);
}

static void destroy(Procedure *procedure) {
    for (size_t index = 0; index < WD_MAX_SYSTEM_QUERIES; index++)
        wd_query_destroy(procedure->context.queries[index]);
    wd_commands_destroy(procedure->context.commands);
    signature_destroy(procedure->signature);
    buffer_free(&procedure->answer);
    free(procedure);
}

void world_free_procedures(wd_world *world) {
    vector_each (procedure, &world->procedures) destroy(*procedure);
    vector_free(&world->procedures);
}

static Procedure *find(const wd_world *world, const char *name) {
    vector_each (procedure, &world->procedures) {
        if (name && strcmp((*procedure)->signature->name, name) == 0) return *procedure;
    }
    return NULL;
}

wd_status wd_procedure_add(wd_world *world, const wd_procedure_desc *desc) {
    TRY(world_check_idle(world, "add a procedure"));
    if (!desc->run)
        return world_fail(world, WD_INVALID_PARAMS, "a procedure needs a function to run");
    if (find(world, desc->name))
        return world_fail(world, WD_NAME_TAKEN, "there is a procedure \"%s\" already", desc->name);
    Signature *signature = signature_create(world, desc);
    if (!signature) return world->error.status;
    Procedure *procedure = memory_allocate(sizeof *procedure);
    *procedure = (Procedure){
        signature, desc->run, {world, .commands = wd_commands_create(world), .user = desc->user}};
    wd_status status =
        queries_declare(world, desc->name, desc->queries, procedure->context.queries);
    status == WD_OK ? vector_push(&world->procedures, procedure) : destroy(procedure);
    return status;
}

static void set_answer(wd_procedure_context *context, const char *json) {
    Buffer *answer = &CONTAINER_OF(context, Procedure, context)->answer;
    answer->size = 0;
    if (json) buffer_append(answer, json, strlen(json) + 1);
}

wd_status wd_procedure_return(wd_procedure_context *context, const char *value) {
    set_answer(context, value);
    return WD_OK;
}

wd_status wd_procedure_refuse(wd_procedure_context *context, const char *message,
                              const char *detail) {
    set_answer(context, detail);
    return world_fail(context->world, WD_REFUSED, "%s", message ? message : "refused");
}

static wd_status run_and_apply(Procedure *procedure) {
    wd_world *world = procedure->context.world;
    uint64_t failures = world->failure_count;
    wd_status status = procedure->run(&procedure->context);
    if (status != WD_OK && (world->failure_count == failures || world->error.status != status))
        world_fail(world, status, "it returned %s", wd_status_name(status));
    wd_status closed = world_close_iterators(world);
    if (status == WD_OK) status = closed;
    if (status == WD_OK) return wd_commands_apply(procedure->context.commands);
    commands_clear(procedure->context.commands);
    return status;
}

wd_status procedure_run(Procedure *procedure, const void *args, wd_entity from,
                        const char **answer) {
    enum { KEEP_BYTES = 64 << 10 };
    wd_world *world = procedure->context.world;
    buffer_reset(&procedure->answer, KEEP_BYTES);
    procedure->context.args = args;
    procedure->context.from = from;
    procedure->is_running = true;
    Savepoint savepoint = journal_begin(world);
    wd_status status = journal_end(world, savepoint, run_and_apply(procedure));
    procedure->is_running = false;
    bool has_answer = procedure->answer.size && (status == WD_OK || status == WD_REFUSED);
    if (answer) *answer = has_answer ? procedure->answer.bytes : NULL;
    return status;
}

wd_status wd_procedure_call(wd_world *world, const char *name, const void *args, size_t size,
                            wd_entity from, const char **answer) {
    Procedure *procedure = find(world, name);
    if (answer) *answer = NULL;
    if (!procedure)
        return world_fail(world, WD_UNKNOWN_PROCEDURE, "no procedure \"%.80s\"", name ? name : "");
    TRY(world_check_unlocked(world, "call a procedure"));
    if (procedure->is_running)
        return world_fail(world, WD_WORLD_LOCKED, "the procedure \"%s\" cannot call itself", name);
    const Schema *schema = procedure->signature->args;
    if ((args ? size : 0) != schema->size) {
        return world_fail(world, WD_INVALID_VALUE,
                          "the arguments of \"%s\" take %zu bytes, not %zu", name, schema->size,
                          args ? size : 0);
    }
    if (args) TRY(value_check(world, schema, args, NULL));
    return procedure_run(procedure, args, from, answer);
}
