// Methods about many entities, and transactions.
#include "core/query/scan.h"
#include "protocol/codec/patch.h"
#include "protocol/codec/query_builder.h"
#include "protocol/methods/methods.h"
#include "protocol/session/method.h"
#include "protocol/session/past_call.h"

static void write_count(Call *call, const char *name, size_t count) {
    buffer_char(call->out, '{');
    write_natural_member(call->out, name, count);
    buffer_char(call->out, '}');
}

wd_status batch_spawn(Call *call) {
    const Json *given = call->args[PARAM_COUNT];
    size_t most = world_limits(call->world)->max_entities;
    if (json_double(given) > (double)(most - MIN(most, wd_world_entity_count(call->world)))) {
        return fail(call->failure, given, WD_LIMIT_EXCEEDED, "a world has at most %zu entities",
                    most);
    }
    uint64_t count = 0;
    Patch patch;
    TRY(read_natural(call->failure, given, 0, UINT64_MAX, &count));
    TRY(patch_read(&patch, &call->decoder, call->args[PARAM_COMPONENTS], call->args[PARAM_COLUMNS],
                   count));
    TRY(patch_set_ttl(&patch, call->args[PARAM_TTL]));
    TRY(patch_check_room(&patch, count, true));
    buffer_text(call->out, "{\"entities\":[");
    for (size_t index = 0; index < count; index++) {
        wd_entity entity = 0;
        TRY(patch_spawn(&patch, NULL, &entity));
        write_separator(call->out);
        write_natural(call->out, entity);
        if (index % 4096 == 0) TRY(call_check_limits(call));
    }
    buffer_text(call->out, "]}");
    return WD_OK;
}

static wd_status check_which(Call *call) {
    if (!call->args[PARAM_ENTITIES] != !call->args[PARAM_QUERY]) return WD_OK;
    return fail(call->failure, NULL, WD_INVALID_PARAMS,
                "give \"entities\" or \"query\", but not both");
}

// The entities that the call is about, as of now. The caller frees the list, also after a failure.
static wd_status list_entities(Call *call, Entities *entities) {
    if (call->args[PARAM_QUERY]) {
        wd_query *query = NULL;
        TRY(read_query(call, call->args[PARAM_QUERY], &query));
        scan_list(query, &call->decoder.budget, entities);
        return call_check_limits(call);
    }
    json_each (item, call->args[PARAM_ENTITIES]) {
        wd_entity entity = 0;
        TRY(read_entity(&call->decoder, item, WD_INVALID_PARAMS, &entity));
        vector_push(entities, entity);
    }
    return WD_OK;
}

static wd_status set_matches(Call *call, Patch *patch, Entities *matches) {
    TRY(list_entities(call, matches));
    TRY(patch_check_room(patch, matches->count, false));
    TRY(patch_apply_all(patch, matches));
    write_count(call, "count", matches->count);
    return WD_OK;
}

wd_status batch_set(Call *call) {
    const Json *entities = call->args[PARAM_ENTITIES], *columns = call->args[PARAM_COLUMNS];
    TRY(check_which(call));
    if (columns && !entities) {
        return fail(call->failure, columns, WD_INVALID_PARAMS,
                    "\"columns\" needs \"entities\", since a query's order is not fixed");
    }
    Patch patch;
    TRY(patch_read(&patch, &call->decoder, call->args[PARAM_COMPONENTS], columns,
                   entities ? entities->size : 0));
    if (call->args[PARAM_REMOVE]) TRY(patch_add_removals(&patch, call->args[PARAM_REMOVE]));
    TRY(patch_set_ttl(&patch, call->args[PARAM_TTL]));
    patch.skip_equal = json_is_true(call->args[PARAM_SKIP_EQUAL]);
    if (!entities) {
        Entities matches = {0};
        wd_status status = set_matches(call, &patch, &matches);
        vector_free(&matches);
        return status;
    }
    TRY(patch_check_room(&patch, entities->size, false));
    bool create = json_is_true(call->args[PARAM_CREATE]);
    json_each (which, entities) TRY(patch_write(&patch, which, create));
    write_count(call, "count", entities->size);
    return WD_OK;
}

wd_status batch_despawn(Call *call) {
    TRY(check_which(call));
    wd_world *world = call->world;
    size_t before = wd_world_entity_count(world);
    Entities entities = {0};
    wd_status status = list_entities(call, &entities);
    size_t count = 0;
    if (status == WD_OK && json_is_true(call->args[PARAM_DRY_RUN])) {
        count = entities_count_cascade(world, entities.items, entities.count);
    } else if (status == WD_OK) {
        status = call_check(call, NULL, entities_despawn(world, entities.items, entities.count));
        count = before - wd_world_entity_count(world);
    }
    vector_free(&entities);
    write_count(call, "despawned", count);
    return status;
}

static wd_status bind_op(Call *call, const Json *op, const Method **method, const Json **alias) {
    const Json *name = NULL, *params = NULL;
    TRY(read_members(call->failure, op, WD_INVALID_PARAMS,
                     (Member[]){{"method", IS_STRING, &name, true},
                                {"params", IS_OBJECT, &params},
                                {"as", IS_STRING, alias},
                                {0}}));
    TRY(method_find(call, name, method));
    if (!((*method)->flags & IN_APPLY)) {
        return fail(call->failure, name, WD_INVALID_PARAMS, "%s cannot be an op of batch.apply",
                    name->text);
    }
    if (*alias && ((*method)->run != entity_spawn || alias_find(&call->decoder, (*alias)->text))) {
        return fail(call->failure, *alias, WD_INVALID_PARAMS,
                    "\"as\" gives an entity.spawn a name that no earlier op has");
    }
    memset(call->args, 0, sizeof call->args);
    TRY(method_bind(call, *method, params));
    if (call_asks_past(call)) {
        return fail(call->failure, call->args[PARAM_AT], WD_INVALID_PARAMS,
                    "every op acts on the present");
    }
    const Json *world = call->args[PARAM_WORLD];
    if (!world || json_is(world, call->hosted->name)) return WD_OK;
    return fail(call->failure, world, WD_INVALID_PARAMS,
                "every op acts on the transaction's world");
}

static wd_status run_op(Call *call, const Json *op, Map *aliases, Alias *alias) {
    const Method *method = NULL;
    const Json *name = NULL;
    TRY(bind_op(call, op, &method, &name));
    write_separator(call->out);
    size_t size_before = call->out->size;
    TRY(method_run(call, method));
    if (call->out->size == size_before) buffer_text(call->out, "{}");
    if (name) {
        *alias = (Alias){name->text, call->spawned};
        map_add(aliases, world_hash_text(call->world, name->text), 0)->pointer = alias;
    }
    while (call->queries.count) wd_query_destroy(vector_pop(&call->queries));
    arena_reset(call->decoder.arena);
    TRY(call_check(call, NULL, world_check_room(call->world, 0)));
    return call_check_limits(call);
}

wd_status batch_apply(Call *call) {
    const Json *ops = call->args[PARAM_OPS];
    if (ops->size > MAX_CALLS) {
        return fail(call->failure, ops, WD_LIMIT_EXCEEDED, "a transaction has at most %d ops",
                    MAX_CALLS);
    }
    Alias *aliases = memory_allocate(ops->size * sizeof *aliases), *next = aliases;
    Map by_name = {0};
    wd_status status = WD_OK;
    call->decoder.aliases = &by_name;
    buffer_text(call->out, "{\"results\":[");
    json_each (op, ops) {
        status = run_op(call, op, &by_name, next++);
        if (status == WD_OK) continue;
        const Json *at = call->failure->at;
        if (!at || (uintptr_t)at - (uintptr_t)op >= op->span * sizeof *op) call->failure->at = op;
        break;
    }
    buffer_text(call->out, "]}");
    call->decoder.aliases = NULL;
    map_free(&by_name);
    free(aliases);
    return status;
}
