// Strict JSON (RFC 8259, in UTF-8), checked and read in one pass.
//
// A document is a flat array of nodes in the order of the text: a container is followed by all that
// is in it, and an object's members are a key and then its value. Numbers stay text until someone
// knows what type they are for, so nothing is rounded on the way.
#pragma once

#include <stdbool.h>

#include "core/base/arena.h"
#include "core/base/buffer.h"
#include "core/base/vector.h"

typedef enum JsonType {
    JSON_NULL,
    JSON_FALSE,
    JSON_TRUE,
    JSON_NUMBER,
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} JsonType;

typedef struct Json {
    // A string's text ends in a zero byte, and U+0000 within it is the two bytes C0 80, so no C
    // function cuts it short. For other types this is where the value starts.
    const char *text;
    uint32_t size;      // Bytes of a string or number; items or members of a container.
    uint32_t span : 27; // Nodes, this one included.
    uint32_t type : 3;
    uint32_t has_nul : 1;  // A string that holds U+0000.
    uint32_t repeated : 1; // A key that its object had already.
} Json;

typedef struct JsonDocument {
    VECTOR(Json) nodes;
    Arena arena; // Strings that had escapes.
    size_t depth;
    bool has_repeats;
    const char *problem; // After a failure: what was expected, and where.
    size_t problem_offset;
} JsonDocument;

// The nodes point into `text`, whose closing quotes are overwritten. The byte at `text[size]` must
// exist; it is borrowed during the call. Returns the root, or NULL.
const Json *json_parse(JsonDocument *document, char *text, size_t size);

// The same for a value at the start of `text`; `*used` is where it ends.
const Json *json_parse_prefix(JsonDocument *document, char *text, size_t size, size_t *used);

// Gives back the memory of a document that has room for more nodes than this.
void json_trim(JsonDocument *document, size_t keep_nodes);
void json_free(JsonDocument *document);

#define json_each(item, array)                                                                     \
    for (const Json *item = (array) + 1; item < (array) + (array)->span; item += item->span)

// The member's value is at `key + 1`.
#define json_each_key(key, object)                                                                 \
    for (const Json *key = (object) + 1; key < (object) + (object)->span; key += 1 + key[1].span)

static inline bool json_is(const Json *string, const char *text) {
    size_t size = strlen(text);
    return string->type == JSON_STRING && string->size == size && !memcmp(string->text, text, size);
}

static inline bool json_is_true(const Json *value) {
    return value && value->type == JSON_TRUE;
}

// NULL if there is none, or `object` is NULL or not one.
const Json *json_member(const Json *object, const char *name);

// For sorting pointers to keys, by their text.
int json_compare_keys(const void *a, const void *b);

// The first repeated key anywhere in a value, or NULL.
const Json *json_find_repeat(const Json *value);

// The bytes of all strings, keys and numbers in a value.
size_t json_text_bytes(const Json *value);

// "a string", "a list" and so on, for messages.
const char *json_type_name(JsonType type);

// Appends the way from `root` down to `node`, as in `ops[2].params.entity`.
void json_path(Buffer *path, const Json *root, const Json *node);

typedef struct TextPlace {
    size_t line, column; // From 1. Columns count characters.
} TextPlace;

TextPlace text_place(const char *text, size_t offset);
