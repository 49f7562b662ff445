// Finding a method, and checking its params.
#include "protocol/session/method.h"

#include "protocol/session/once.h"

const Param WORLD_PARAM = {PARAM_WORLD, "string", false,
                           "The world; by default a player's own, or \"main\".", IS_STRING};

struct MethodTable {
    Method *methods;
    size_t count;
    Map places; // By the hashes of their names.
};

MethodTable *method_table_create(const Method *methods, size_t count,
                                 unsigned (*json_types)(const char *type)) {
    Method *copies = memory_duplicate(methods, count * sizeof *methods);
    MethodTable *table = memory_duplicate(&(MethodTable){copies, count}, sizeof *table);
    for (size_t place = 0; place < count; place++) {
        map_add(&table->places, hash_text(0, methods[place].name), place);
        for (Param *param = copies[place].params; param->id; param++)
            param->json_types = json_types(param->type);
    }
    return table;
}

void method_table_destroy(MethodTable *table) {
    map_free(&table->places);
    free(table->methods);
    free(table);
}

const Method *method_named(const MethodTable *table, const char *name) {
    const MapEntry *entry = map_find(&table->places, hash_text(0, name));
    const Method *method = entry ? &table->methods[entry->value] : NULL;
    return method && strcmp(method->name, name) == 0 ? method : NULL;
}

static wd_status fail_unknown_method(Call *call, const Json *name) {
    const MethodTable *table = call->services->methods;
    // A stranger is not told which methods there are.
    TRY(policy_check_method(call->policy, call->failure, name, name->text, ROLE_READ, true));
    Suggestion nearest = {.typed = name->text};
    for (size_t place = 0; place < table->count; place++)
        suggestion_offer(&nearest, table->methods[place].name);
    return fail(call->failure, name, WD_METHOD_NOT_FOUND, "no method \"%.80s\"%s", name->text,
                suggestion_text(&nearest));
}

wd_status method_find(Call *call, const Json *name, const Method **method) {
    const Method *found = method_named(call->services->methods, name->text);
    if (!found) return fail_unknown_method(call, name);
    TRY(policy_check_method(call->policy, call->failure, name, found->name, found->role,
                            found->flags & FOR_PLAYERS));
    if (found->flags & LASTING && !call_is_lasting(call)) {
        return fail(call->failure, name, WD_INVALID_REQUEST,
                    "%s needs a lasting connection: use TCP or WebSocket", found->name);
    }
    *method = found;
    return WD_OK;
}

static const Param *find_param(const Method *method, const Json *key) {
    for (const Param *param = method->params; param->id; param++) {
        const char *name = PARAM_NAMES[param->id];
        if (name[0] == key->text[0] && strcmp(name, key->text) == 0) return param;
    }
    return method->flags & (ON_WORLD | NAMES_WORLD) && json_is(key, "world") ? &WORLD_PARAM : NULL;
}

static void offer_param(Suggestion *nearest, Buffer *all, const char *name) {
    suggestion_offer(nearest, name);
    buffer_format(all, "%s%s", all->size ? ", " : "; it takes ", name);
}

static wd_status fail_unknown_param(Call *call, const Method *method, const Json *key) {
    Suggestion nearest = {.typed = key->text};
    Buffer all = {0};
    for (const Param *param = method->params; param->id; param++)
        offer_param(&nearest, &all, PARAM_NAMES[param->id]);
    if (method->flags & (ON_WORLD | NAMES_WORLD)) offer_param(&nearest, &all, "world");
    fail(call->failure, key, WD_INVALID_PARAMS, "%s takes no \"%.80s\"%s", method->name, key->text,
         nearest.best ? suggestion_text(&nearest) : buffer_string(&all));
    buffer_free(&all);
    return WD_INVALID_PARAMS;
}

wd_status method_bind(Call *call, const Method *method, const Json *params) {
    static const Json none = {"{}", 0, 1, JSON_OBJECT};
    // Some JSON-RPC libraries send an empty list when there are no params.
    if (!params || (params->type == JSON_ARRAY && !params->size)) params = &none;
    if (params->type != JSON_OBJECT) {
        return fail(call->failure, params, WD_INVALID_PARAMS, "params go by name, in an object");
    }
    call->params = params;
    json_each_key (key, params) {
        const Param *param = find_param(method, key);
        if (!param) return fail_unknown_param(call, method, key);
        bool bad_query = param->id == PARAM_QUERY || param->id == PARAM_WITHIN;
        TRY(expect_type(call->failure, key + 1, bad_query ? WD_INVALID_QUERY : WD_INVALID_PARAMS,
                        param->json_types));
        call->args[param->id] = key + 1;
    }
    for (const Param *param = method->params; param->id; param++) {
        if (param->required && !call->args[param->id]) {
            return fail_missing(call->failure, params, WD_INVALID_PARAMS, PARAM_NAMES[param->id]);
        }
    }
    return WD_OK;
}

wd_status method_run(Call *call, const Method *method) {
    if (method->check_rights) TRY(method->check_rights(call));
    return call->args[PARAM_ONCE] ? once_run(call, method) : method->run(call);
}
