// Writing JSON into a buffer.
#pragma once

#include "protocol/json/digits.h"
#include "protocol/json/json.h"

// In quotes, with escapes. Bytes that are not UTF-8 become U+FFFD, so the result is always JSON.
void write_sized_string(Buffer *out, const char *text, size_t size);

static inline void write_string(Buffer *out, const char *text) {
    write_sized_string(out, text, strlen(text));
}

static inline void write_natural(Buffer *out, uint64_t number) {
    buffer_end(out, put_natural(buffer_reserve(out, NUMBER_ROOM), number));
}

static inline void write_double(Buffer *out, double number) {
    buffer_end(out, put_shortest(buffer_reserve(out, NUMBER_ROOM), number, false));
}

// A comma, unless a list or an object has just begun.
static inline void write_separator(Buffer *out) {
    char last = out->bytes[out->size - 1];
    if (last != '[' && last != '{') buffer_char(out, ',');
}

// The next member's name and colon, after a comma if it needs one.
void write_key(Buffer *out, const char *name);
void write_natural_member(Buffer *out, const char *name, uint64_t number);
void write_double_member(Buffer *out, const char *name, double number);
void write_string_member(Buffer *out, const char *name, const char *text);

// A parsed value, on one line, with its numbers as they were written.
void write_json(Buffer *out, const Json *value);

// The same with its numbers as doubles. Returns the first that is too large for one, or NULL.
const Json *write_json_of_doubles(Buffer *out, const Json *value);
