// A growable run of bytes. All zeros is an empty buffer.
#pragma once

#include <stdbool.h>

#include "core/base/memory.h"

typedef struct Buffer {
    char *bytes;
    size_t size, capacity;
} Buffer;

void buffer_grow(Buffer *buffer, size_t extra);

// Room for `extra` more bytes at the end. Write there, then call buffer_end.
static inline char *buffer_reserve(Buffer *buffer, size_t extra) {
    if (!buffer->bytes || buffer->capacity - buffer->size < extra) buffer_grow(buffer, extra);
    return buffer->bytes + buffer->size;
}

static inline void buffer_end(Buffer *buffer, const char *end) {
    buffer->size = (size_t)(end - buffer->bytes);
}

static inline void buffer_append(Buffer *buffer, const void *bytes, size_t size) {
    if (!size) return;
    memcpy(buffer_reserve(buffer, size), bytes, size);
    buffer->size += size;
}

static inline void buffer_text(Buffer *buffer, const char *text) {
    buffer_append(buffer, text, strlen(text));
}

static inline void buffer_char(Buffer *buffer, char character) {
    *buffer_reserve(buffer, 1) = character;
    buffer->size++;
}

// The contents as a C string. The terminator does not count as part of them.
static inline char *buffer_string(Buffer *buffer) {
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->bytes;
}

PRINTF_LIKE(2) void buffer_format(Buffer *buffer, const char *format, ...);

// Replaces `length` bytes at `offset` with others.
void buffer_splice(Buffer *buffer, size_t offset, size_t length, const void *bytes, size_t size);

// For a buffer that held `old_size` bytes, and has had as many appended: drops the old ones, and
// tells whether the new ones differ. With none before, they do not.
static inline bool buffer_replace_state(Buffer *buffer, size_t old_size) {
    if (!old_size) return false;
    bool differs = memcmp(buffer->bytes, buffer->bytes + old_size, old_size) != 0;
    buffer_splice(buffer, 0, old_size, NULL, 0);
    return differs;
}

// Empties the buffer, and gives its memory back if that is more than `keep_bytes`.
void buffer_reset(Buffer *buffer, size_t keep_bytes);
void buffer_free(Buffer *buffer);
