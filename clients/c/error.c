// Errors, cut to fit the struct that a program allocates.
#include "clients/c/internal.h"

#include <limits.h>
#include <stdio.h>
#include <sys/param.h>

static void copy_cut(char *target, size_t capacity, const char *string) {
    Text text = {0};
    text_add_spelling_nuls(&text, string);
    snprintf(target, capacity, "%.*s", (int)utf8_cut(text.bytes, capacity - 1), text.bytes);
    text_free(&text);
}

bool error_set(wd_client_error *error, const char *kind, const char *format, ...) {
    if (!error) return false;
    Text message = {0};
    va_list arguments;
    va_start(arguments, format);
    text_format_list(&message, format, arguments);
    va_end(arguments);
    *error = (wd_client_error){0};
    copy_cut(error->kind, sizeof error->kind, kind);
    copy_cut(error->message, sizeof error->message, message.bytes);
    text_free(&message);
    return false;
}

void error_read(wd_client_error *error, const cJSON *object) {
    const cJSON *data = json_get(object, "data");
    const char *kind = json_get_string(data, "kind");
    error_set(error, *kind ? kind : "Unknown", "%s", json_get_string(object, "message"));
    copy_cut(error->path, sizeof error->path, json_get_string(data, "path"));
    error->line = (int)MIN(json_get_whole(data, "line"), INT_MAX);
    error->column = (int)MIN(json_get_whole(data, "column"), INT_MAX);
}
