// The answer to rpc.discover.
#include "protocol/methods/describe.h"

// The method's params, then `world` if it takes one, then NULL.
static const Param *param_at(const Method *method, size_t index) {
    size_t count = 0;
    while (method->params[count].id) count++;
    if (index < count) return &method->params[index];
    bool implied = method->flags & (ON_WORLD | NAMES_WORLD) && method->params[0].id != PARAM_WORLD;
    return index == count && implied ? &WORLD_PARAM : NULL;
}

// The errors that follow from how a method runs.
static bool flags_bring(const Method *method, wd_status status) {
    switch (status) {
    case WD_INVALID_PARAMS:
    case WD_LIMIT_EXCEEDED:
    case WD_UNAUTHORIZED: return true;
    case WD_FORBIDDEN: return method->role != ROLE_NONE;
    case WD_INVALID_REQUEST: return method->flags & LASTING;
    case WD_UNKNOWN_WORLD: return method->flags & (ON_WORLD | ON_STREAM);
    case WD_UNKNOWN_STREAM: return method->flags & ON_STREAM;
    case WD_STORAGE_FAILED: return method->flags & WRITES;
    case WD_UNAVAILABLE: return method->flags & (ON_WORLD | ON_STREAM | WRITES | AT_WRITER);
    default: return false;
    }
}

static bool can_fail_with(const Method *method, wd_status status) {
    const char *kind = wd_status_name(status);
    for (const NamedType *named = PARAM_TYPES; named->name; named++) {
        if (!has_word(named->errors, kind)) continue;
        for (const Param *param = method->params; param->id; param++) {
            if (has_word(param->type, named->name)) return true;
        }
    }
    for (const Method *op = METHODS; method->run == batch_apply && op < METHODS + METHOD_COUNT;
         op++) {
        if (op->flags & IN_APPLY && status != WD_NOT_RETAINED && can_fail_with(op, status))
            return true;
    }
    return flags_bring(method, status) || has_word(method->answer.errors, kind);
}

// OpenRPC wants each code once, and many kinds share one.
static void write_errors(Buffer *out, const Method *method) {
    int last_code = 0;
    buffer_text(out, ",\"errors\":[");
    for (wd_status status = WD_PARSE_ERROR; (int)status < ERROR_KIND_COUNT; status++) {
        if (!can_fail_with(method, status)) continue;
        int code = error_code(status);
        if (code != last_code) {
            buffer_format(
                out, "%s{\"code\":%d,\"message\":\"One of these kinds.\",\"data\":{\"kinds\":[",
                last_code ? "]}}," : "", code);
        }
        last_code = code;
        write_separator(out);
        write_string(out, wd_status_name(status));
    }
    buffer_text(out, "]}}]");
}

// Without the targets of its links, which lead into the manual.
static void write_prose(Buffer *out, const char *key, const char *markdown) {
    if (!markdown) return;
    Buffer text = {0};
    for (const char *link = NULL; (link = strstr(markdown, "]("));
         markdown = strchr(link, ')') + 1) {
        const char *label = memrchr(markdown, '[', (size_t)(link - markdown));
        buffer_append(&text, markdown, (size_t)(label - markdown));
        buffer_append(&text, label + 1, (size_t)(link - label - 1));
    }
    buffer_text(&text, markdown);
    write_string_member(out, key, buffer_string(&text));
    buffer_free(&text);
}

static void write_schema(Buffer *out, const char *type, bool refuses_other_keys) {
    buffer_text(out, ",\"schema\":{");
    write_schema_members(out, type, refuses_other_keys);
    buffer_char(out, '}');
}

static void open_named(Buffer *out, const char *name) {
    write_separator(out);
    buffer_char(out, '{');
    write_string_member(out, "name", name);
}

static void write_method(Buffer *out, const Method *method) {
    open_named(out, method->name);
    write_prose(out, "summary", method->summary);
    write_string_member(out, "x-role", role_name(method->role));
    buffer_format(out, ",\"x-players\":%s,\"x-batch-op\":%s",
                  method->flags & FOR_PLAYERS ? "true" : "false",
                  method->flags & IN_APPLY ? "true" : "false");
    buffer_text(out, ",\"paramStructure\":\"by-name\",\"params\":[");
    // OpenRPC wants required params first, which is how the table lists them.
    const Param *param = NULL;
    for (size_t index = 0; (param = param_at(method, index)); index++) {
        open_named(out, PARAM_NAMES[param->id]);
        write_prose(out, "description", param->meaning);
        buffer_format(out, ",\"required\":%s", param->required ? "true" : "false");
        write_schema(out, param->type, true);
        buffer_char(out, '}');
    }
    buffer_text(out, "],\"result\":{\"name\":\"result\"");
    write_prose(out, "description", method->answer.meaning);
    write_schema(out, method->answer.type, false);
    buffer_char(out, '}');
    write_errors(out, method);
    buffer_char(out, '}');
}

static void write_named_schemas(Buffer *out, const NamedType *named, bool refuses_other_keys) {
    for (; named->name; named++) {
        write_key(out, named->name);
        buffer_char(out, '{');
        write_string_member(out, "title", named->name);
        write_prose(out, "description", named->meaning);
        write_schema_members(out, named->type, refuses_other_keys);
        buffer_char(out, '}');
    }
}

static void write_components(Buffer *out) {
    buffer_text(out, ",\"components\":{\"schemas\":{");
    write_named_schemas(out, PARAM_TYPES, true);
    write_named_schemas(out, RESULT_TYPES, false);
    buffer_text(out, "},\"errors\":{");
    for (wd_status status = WD_PARSE_ERROR; (int)status < ERROR_KIND_COUNT; status++) {
        if (!ERROR_MEANINGS[status]) continue;
        write_key(out, wd_status_name(status));
        buffer_format(out, "{\"code\":%d", error_code(status));
        write_string_member(out, "message", ERROR_MEANINGS[status]);
        buffer_format(out, ",\"data\":{\"kind\":\"%s\"}}", wd_status_name(status));
    }
    buffer_text(out, "}}");
}

void write_openrpc(Buffer *out) {
    buffer_text(out, "{\"openrpc\":\"1.2.6\",\"info\":{\"title\":\"worldd\","
                     "\"version\":\"" WD_VERSION "\"},\"methods\":[");
    for (size_t index = 0; index < METHOD_COUNT; index++) write_method(out, &METHODS[index]);
    // OpenRPC has no place for what a server sends unasked.
    buffer_text(out, "],\"x-notifications\":[");
    for (const NamedType *notification = NOTIFICATIONS; notification->name; notification++) {
        open_named(out, notification->name);
        write_prose(out, "summary", notification->meaning);
        write_schema(out, notification->type, false);
        buffer_char(out, '}');
    }
    buffer_char(out, ']');
    write_components(out);
    buffer_char(out, '}');
}
