#include "protocol/rpc/call.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "core/base/text.h"
#include "protocol/access/player.h"

void call_enter(Call *call, Hosted *hosted) {
    call->hosted = hosted;
    call->world = hosted->world;
    call->world->visits_left = call->visit_limit = hosted_visit_limit(hosted, call->grant->player);
}

void call_free(Call *call) {
    if (call->queries.items) {
        vector_each (query, &call->queries) wd_query_destroy(*query);
        vector_free(&call->queries);
    }
    if (call->ephemeral.items) vector_free(&call->ephemeral);
    if (call->aliases.entries) map_free(&call->aliases);
}

wd_status call_fail(Call *call, const Json *at, wd_status status, const char *format, ...) {
    Failure failure = {.error.status = status, .at = at};
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(failure.error.message, sizeof failure.error.message, format, arguments);
    va_end(arguments);
    *call->failure = failure;
    return status;
}

wd_status call_fail_as_world(Call *call, const Json *at) {
    *call->failure = (Failure){.error = call->world->error, .at = at};
    return call->failure->error.status;
}

wd_status call_fail_missing(Call *call, const Json *object, wd_status status, const char *key) {
    call_fail(call, object, status, "\"%s\" is missing", key);
    call->failure->key = key;
    return status;
}

static int error_code(wd_status status) {
    switch (status) {
    case WD_PARSE_ERROR: return -32700;
    case WD_INVALID_REQUEST: return -32600;
    case WD_METHOD_NOT_FOUND: return -32601;
    case WD_INVALID_PARAMS:
    case WD_INVALID_VALUE:
    case WD_INVALID_QUERY: return -32602;
    default: return -32000;
    }
}

void write_failure(Buffer *out, const Failure *failure, const Json *root) {
    Buffer path = {0};
    if (root && failure->at) json_path(&path, root, failure->at);
    if (failure->key) buffer_format(&path, "%s%s", path.size ? "." : "", failure->key);
    buffer_format(out, "{\"code\":%d", error_code(failure->error.status));
    write_string_member(out, "message", failure->error.message);
    buffer_text(out, ",\"data\":{");
    write_string_member(out, "kind", wd_status_name(failure->error.status));
    if (path.size) write_string_member(out, "path", buffer_string(&path));
    if (failure->place.line) write_natural_member(out, "line", failure->place.line);
    if (failure->place.column) write_natural_member(out, "column", failure->place.column);
    if (failure->count) write_natural_member(out, "count", failure->count);
    buffer_text(out, "}}");
    buffer_free(&path);
}

wd_status call_fail_type(Call *call, const Json *value, wd_status status, unsigned types) {
    Buffer wanted = {0};
    for (JsonType type = JSON_NULL; type <= JSON_OBJECT; type++) {
        if (!(types >> type & 1)) continue;
        const char *joint = !wanted.size ? "" : types >> (type + 1) ? ", " : " or ";
        buffer_format(&wanted, "%s%s", joint, json_type_name(type));
    }
    call_fail(call, value, status, "expected %s, not %s", buffer_string(&wanted),
              json_type_name(value->type));
    buffer_free(&wanted);
    return status;
}

wd_status read_members(Call *call, const Json *object, wd_status status, const Member *members) {
    TRY(expect_type(call, object, status, IS_OBJECT));
    json_each_key (key, object) {
        const Member *member = members;
        while (member->name && !json_is(key, member->name)) member++;
        if (!member->name) {
            Suggestion nearest = {.typed = key->text};
            for (member = members; member->name; member++) suggestion_offer(&nearest, member->name);
            return call_fail(call, key, status, "unknown key \"%.80s\"%s", key->text,
                             suggestion_text(&nearest));
        }
        TRY(expect_type(call, key + 1, status, member->types));
        *member->value = key + 1;
    }
    for (const Member *member = members; member->name; member++) {
        if (member->required && !*member->value) {
            return call_fail_missing(call, object, status, member->name);
        }
    }
    return WD_OK;
}

wd_status read_natural(Call *call, const Json *value, uint64_t least, uint64_t most,
                       uint64_t *number) {
    int64_t given = 0;
    if (!value) return WD_OK;
    if (json_integer(value, &given) && given >= (int64_t)least && (uint64_t)given <= most) {
        *number = (uint64_t)given;
        return WD_OK;
    }
    if (most == UINT64_MAX) {
        return call_fail(call, value, WD_INVALID_PARAMS,
                         "expected a whole number of at least %" PRIu64, least);
    }
    return call_fail(call, value, WD_INVALID_PARAMS,
                     "expected a whole number from %" PRIu64 " to %" PRIu64, least, most);
}

MapEntry *find_by_id(const Map *map, const Json *id) {
    int64_t number = 0;
    return json_integer(id, &number) && number > 0 ? map_find(map, (uint64_t)number) : NULL;
}

// A hidden component gets the same answer as one that does not exist.
wd_status find_component(Call *call, const Json *at, const char *name, wd_component *component) {
    *component = wd_component_find(call->world, name);
    if (*component && (call->player_writes || grant_allows_component(call->grant, name)))
        return WD_OK;
    Suggestion nearest = {.typed = name};
    vector_each (known, &call->world->components) {
        if (!known->schema || !grant_allows_component(call->grant, known->schema->name)) continue;
        suggestion_offer(&nearest, known->schema->name);
    }
    return call_fail(call, at, WD_UNKNOWN_COMPONENT, "no component \"%.80s\" in world \"%s\"%s",
                     name, call->hosted->name, suggestion_text(&nearest));
}

wd_status read_component(Call *call, const Json *name, wd_status status, wd_component *component) {
    TRY(expect_type(call, name, status, IS_STRING));
    return find_component(call, name, name->text, component);
}

uint64_t label_key(const Json *number) {
    double label = json_double(number) + 0.0; // Which makes -0 into 0.
    uint64_t bits = 0;
    memcpy(&bits, &label, sizeof bits);
    return ~bits;
}

wd_entity alias_find(const Call *call, const char *name) {
    const Map *aliases = &call->aliases;
    for (MapEntry *entry = map_find(aliases, world_hash_text(call->world, name)); entry;
         entry = map_next(aliases, entry)) {
        const Alias *alias = entry->pointer;
        if (strcmp(alias->name, name) == 0) return alias->entity;
    }
    return 0;
}

static wd_status fail_unknown_name(Call *call, const Json *name) {
    enum { NAMES_COMPARED = 2000 }; // A suggestion is a courtesy, and must stay cheap.
    Suggestion nearest = {.typed = name->text};
    if (!call->grant->player && call->world->entities_by_name.count <= NAMES_COMPARED) {
        map_each (entry, &call->world->entities_by_name) {
            const Record *record = world_record(call->world, entry->value);
            suggestion_offer(&nearest, *(const char **)world_value(call->world, record, WD_NAME));
        }
    }
    return call_fail(call, name, WD_MISSING_ENTITY, "no entity \"%.80s\" in world \"%s\"%s",
                     name->text, call->hosted->name, suggestion_text(&nearest));
}

static wd_status read_named_entity(Call *call, const Json *name, wd_entity *entity) {
    if (name->text[0] == '$') {
        *entity = alias_find(call, name->text + 1);
        if (world_find(call->world, *entity)) return WD_OK;
        return call_fail(call, name, WD_MISSING_ENTITY,
                         "no earlier op spawned a live entity as \"%.80s\"", name->text + 1);
    }
    bool handle = name->text[0] == '#';
    if (!handle && !grant_allows_component(call->grant, "Name")) {
        return call_fail(call, name, WD_FORBIDDEN, "this token may not use names");
    }
    *entity = wd_entity_find(call->world, name->text);
    if (call_knows(call, *entity)) return WD_OK;
    if (!handle) return fail_unknown_name(call, name);
    return call_fail(call, name, WD_MISSING_ENTITY,
                     "the handle \"%.80s\" is of no live entity in world \"%s\"", name->text,
                     call->hosted->name);
}

wd_status read_entity(Call *call, const Json *value, wd_status status, wd_entity *entity) {
    if (value->type == JSON_STRING) return read_named_entity(call, value, entity);
    TRY(expect_type(call, value, status, IS_ENTITY));
    int length = (int)MIN(value->size, 40);
    if (call->labels) {
        *entity = map_get(call->labels, label_key(value));
        if (*entity) return WD_OK;
        return call_fail(call, value, WD_MISSING_ENTITY, "no entity in the file has the label %.*s",
                         length, value->text);
    }
    int64_t id = 0;
    if (!json_integer(value, &id)) {
        return call_fail(call, value, status, "%.*s is not an entity's id", length, value->text);
    }
    *entity = (wd_entity)id;
    if (call->grant->player ? call_knows(call, *entity) : !!world_find(call->world, *entity))
        return WD_OK;
    return call_fail(call, value, WD_MISSING_ENTITY, "no entity %" PRId64 " in world \"%s\"", id,
                     call->hosted->name);
}

wd_status read_event_names(Call *call, const Json *list, Names *names) {
    enum { MAX_EVENT_NAMES = 256 };
    if (!list) return WD_OK;
    if (list->size > MAX_EVENT_NAMES) {
        return call_fail(call, list, WD_LIMIT_EXCEEDED, "a list of events has at most %d names",
                         MAX_EVENT_NAMES);
    }
    json_each (name, list) {
        TRY(expect_type(call, name, WD_INVALID_PARAMS, IS_STRING));
        TRY(call_core(call, name, event_check_name(call->world, name->text)));
        names_add(names, name->text);
    }
    return WD_OK;
}

size_t call_reply_limit(const Call *call) {
    size_t limit = call->hub->limits.reply_bytes;
    return call->grant && call->grant->player ? MIN(limit, PLAYER_REPLY_BYTES) : limit;
}

wd_status call_check_limits(Call *call) {
    if (call->out->size > call_reply_limit(call)) {
        return call_fail(call, NULL, WD_LIMIT_EXCEEDED,
                         "the reply would pass %zu bytes; ask for less at a time, or use a stream",
                         call_reply_limit(call));
    }
    return call->world ? call_core(call, NULL, world_check_visits(call->world)) : WD_OK;
}
