// Finding a method, and checking its params.
#include "protocol/rpc/method.h"

#include "core/base/text.h"

void methods_index(Map *index) {
    for (size_t place = 0; place < METHOD_COUNT; place++) {
        map_add(index, hash_bytes(0, METHODS[place].name, strlen(METHODS[place].name)), place);
    }
}

static wd_status fail_unknown_method(Call *call, const Json *name) {
    Suggestion nearest = {.typed = name->text};
    for (size_t place = 0; place < METHOD_COUNT; place++) {
        suggestion_offer(&nearest, METHODS[place].name);
    }
    return fail(call->failure, name, WD_METHOD_NOT_FOUND, "no method \"%.80s\"%s", name->text,
                suggestion_text(&nearest));
}

const Method *method_named(const Hub *hub, const char *name) {
    const MapEntry *entry = map_find(&hub->methods, hash_bytes(0, name, strlen(name)));
    return entry && strcmp(METHODS[entry->value].name, name) == 0 ? &METHODS[entry->value] : NULL;
}

wd_status method_find(Call *call, const Json *name, const Method **method) {
    const Method *found = method_named(call->hub, name->text);
    if (!call->grant && (!found || found->role != ROLE_NONE)) {
        return fail(call->failure, NULL, WD_UNAUTHORIZED,
                    "this daemon needs a token: send auth.login, or an Authorization header");
    }
    if (!found) return fail_unknown_method(call, name);
    if (call->grant && call->grant->player && !(found->flags & FOR_PLAYERS)) {
        return fail(call->failure, name, WD_FORBIDDEN, "%s is not for players", found->name);
    }
    if (call->grant && !call->grant->player && call->grant->role < found->role) {
        return fail(call->failure, name, WD_FORBIDDEN,
                    "%s needs the role \"%s\"; this token has \"%s\"", found->name,
                    role_name(found->role), role_name(call->grant->role));
    }
    if (found->flags & LASTING && !call->session->link.lasting) {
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

static wd_status fail_unknown_param(Call *call, const Method *method, const Json *key) {
    Suggestion nearest = {.typed = key->text};
    for (const Param *param = method->params; param->id; param++) {
        suggestion_offer(&nearest, PARAM_NAMES[param->id]);
    }
    if (method->flags & (ON_WORLD | NAMES_WORLD)) suggestion_offer(&nearest, "world");
    return fail(call->failure, key, WD_INVALID_PARAMS, "%s takes no \"%.80s\"%s", method->name,
                key->text, suggestion_text(&nearest));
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
                        param->types));
        call->args[param->id] = key + 1;
    }
    for (const Param *param = method->params; param->id; param++) {
        if (param->required && !call->args[param->id]) {
            return fail_missing(call->failure, params, WD_INVALID_PARAMS, PARAM_NAMES[param->id]);
        }
    }
    return WD_OK;
}
