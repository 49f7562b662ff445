#include "core/base/buffer.h"

#include <stdarg.h>
#include <stdio.h>

void buffer_grow(Buffer *buffer, size_t extra) {
    buffer->capacity = MAX(MAX(buffer->size + extra, buffer->capacity * 2), 64);
    buffer->bytes = memory_resize(buffer->bytes, buffer->capacity);
}

void buffer_format(Buffer *buffer, const char *format, ...) {
    va_list arguments, again;
    va_start(arguments, format);
    va_copy(again, arguments);
    size_t size = (size_t)vsnprintf(NULL, 0, format, arguments);
    vsnprintf(buffer_reserve(buffer, size + 1), size + 1, format, again);
    buffer->size += size;
    va_end(again);
    va_end(arguments);
}

void buffer_splice(Buffer *buffer, size_t offset, size_t length, const void *bytes, size_t size) {
    buffer_reserve(buffer, size > length ? size - length : 0);
    char *at = buffer->bytes + offset;
    memmove(at + size, at + length, buffer->size - offset - length);
    if (size) memcpy(at, bytes, size);
    buffer->size += size - length;
}

void buffer_reset(Buffer *buffer, size_t keep_bytes) {
    buffer->size = 0;
    if (buffer->capacity > keep_bytes) buffer_free(buffer);
}

void buffer_free(Buffer *buffer) {
    free(buffer->bytes);
    *buffer = (Buffer){0};
}
