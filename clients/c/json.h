// JSON as text. cJSON's printer changes doubles, so what is passed on is cut out of the text that
// it came in, and what is written goes through the writers here.
#pragma once

#include "clients/c/text.h"

#include <cjson/cJSON.h>

// A piece of a longer, terminated text. `start` is NULL for none.
typedef struct Span {
    const char *start;
    size_t size;
} Span;

const char *json_skip_space(const char *text);

// Where the value at `text` ends, or NULL if a string or a bracket is left open. This only finds
// the end: the daemon is the judge of what is valid.
const char *json_skip_value(const char *text);

// Whether `text` is one value and nothing else, so that it is safe to put inside other JSON.
bool json_is_value(const char *text);
bool json_is_object(const char *text);

// The value of an object's member. Keys are compared as written.
Span json_member(const char *object, const char *key);

// Cuts a member out of an object, and returns its value for the caller to free. Empty if absent.
Text json_take_member(Text *object, const char *key);

// NULL if it is not JSON. Use this and not cJSON's parser alone, which cuts a string or a key at
// U+0000: here that becomes NUL_IN_TEXT, and the writers below turn it back.
cJSON *json_parse(Span json);

// Writes a comma, unless the text ends where a list or an object opens.
void json_write_comma(Text *out);
// Writes a comma if one is due, the key and a colon.
void json_write_key(Text *out, const char *key);
// Writes a key and its value, which is JSON; or nothing if that is empty.
void json_write_member(Text *out, const char *key, const Text *value);
// Writes the members of `object` into an open object.
void json_write_members(Text *out, const char *object);

void json_write_bytes(Text *out, const char *bytes, size_t size);
void json_write_string(Text *out, const char *string);
// The shortest text that reads back as `number`, whatever the locale.
void json_write_number(Text *out, double number);
void json_write(Text *out, const cJSON *value);

// A total order, as strcmp gives it. Exact, and linear in size, unlike cJSON_Compare. Equal objects
// have their keys in the same order.
int json_compare(const cJSON *a, const cJSON *b);

static inline bool json_equal(const cJSON *a, const cJSON *b) {
    return a && b && json_compare(a, b) == 0;
}

static inline cJSON *json_get(const cJSON *object, const char *key) {
    return cJSON_GetObjectItemCaseSensitive(object, key);
}

// "" if there is no such string.
static inline const char *json_get_string(const cJSON *object, const char *key) {
    const char *string = cJSON_GetStringValue(json_get(object, key));
    return string ? string : "";
}

// 0 if there is no such number.
static inline double json_get_number(const cJSON *object, const char *key) {
    const cJSON *number = json_get(object, key);
    return cJSON_IsNumber(number) ? cJSON_GetNumberValue(number) : 0;
}

// An id or a count; 0 for anything else.
static inline uint64_t json_whole(const cJSON *number) {
    double value = cJSON_GetNumberValue(number);
    return value >= 0 && value < 0x1p63 ? (uint64_t)value : 0;
}

static inline uint64_t json_get_whole(const cJSON *object, const char *key) {
    return json_whole(json_get(object, key));
}
