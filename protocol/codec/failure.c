#include "protocol/codec/failure.h"

#include <stdarg.h>
#include <stdio.h>

#include "protocol/json/write.h"

// Quoted text may hold U+0000, at which many a reader would take the message to end.
static void spell_out_nul(wd_error *error) {
    for (char *at = error->message; (at = strstr(at, "\xc0\x80"));) {
        char rest[sizeof error->message];
        memcpy(rest, at + 2, strlen(at + 2) + 1);
        snprintf(at, sizeof error->message - (size_t)(at - error->message), "\\u0000%s", rest);
    }
}

wd_status fail(Failure *failure, const Json *at, wd_status status, const char *format, ...) {
    wd_error error = {.status = status}; // Apart, since the old message may be an argument.
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(error.message, sizeof error.message, format, arguments);
    va_end(arguments);
    return fail_with(failure, at, &error);
}

wd_status fail_with(Failure *failure, const Json *at, const wd_error *error) {
    *failure = (Failure){.error = *error, .at = at};
    spell_out_nul(&failure->error);
    return error->status;
}

wd_status fail_missing(Failure *failure, const Json *object, wd_status status, const char *key) {
    fail(failure, object, status, "\"%s\" is missing", key);
    failure->key = key;
    return status;
}

int error_code(wd_status status) {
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
    if (failure->retry_ms) write_natural_member(out, "retry_ms", failure->retry_ms);
    if (failure->reason) write_string_member(out, "reason", failure->reason);
    if (failure->detail) buffer_format(out, ",\"detail\":%s", failure->detail);
    buffer_text(out, "}}");
    buffer_free(&path);
}
