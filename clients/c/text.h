// Allocation that cannot fail, and growable text.
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#define PRINTF_LIKE(position) __attribute__((format(printf, position, position + 1)))
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

// U+0000 in a string that ends at a zero byte, as in Java's Modified UTF-8. No UTF-8 has these
// bytes.
#define NUL_IN_TEXT "\xC0\x80"

// Returns `block`, or aborts if it is NULL.
__attribute__((returns_nonnull)) void *allocated(void *block);

// Returns `items` with room for one more than `count`, given that it only ever grew this way.
__attribute__((returns_nonnull)) void *array_grow(void *items, size_t count, size_t item_size);

// Adds an item to an array that starts as NULL with a count of zero.
#define ARRAY_PUSH(items, count, ...)                                                              \
    ((items) = array_grow(items, count, sizeof *(items)), (items)[(count)++] = (__VA_ARGS__))

// All zeros is an empty text. Once `bytes` is set, it is always terminated.
typedef struct Text {
    char *bytes;
    size_t size, capacity;
} Text;

static inline const char *text_string(const Text *text) {
    return text->bytes ? text->bytes : "";
}

// Room for `extra` more bytes at the end. Write there, then call text_resize.
char *text_reserve(Text *text, size_t extra);
void text_resize(Text *text, size_t size);

void text_append(Text *text, const char *bytes, size_t size);
void text_add(Text *text, const char *string);
void text_repeat(Text *text, const char *string, size_t times);
PRINTF_LIKE(2) void text_format(Text *text, const char *format, ...);
__attribute__((format(printf, 2, 0))) void text_format_list(Text *text, const char *format,
                                                            va_list arguments);

// Adds `string` with each NUL_IN_TEXT written as JSON's \u0000.
void text_add_spelling_nuls(Text *text, const char *string);

void text_drop_front(Text *text, size_t size);
void text_free(Text *text);

static inline bool equal(const char *a, const char *b) {
    return strcmp(a, b) == 0;
}

static inline bool starts_with(const char *string, const char *prefix) {
    return strncmp(string, prefix, strlen(prefix)) == 0;
}

// The largest size up to `most` at which `string` can be cut between UTF-8 characters.
size_t utf8_cut(const char *string, size_t most);
