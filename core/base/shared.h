// Blocks with a reference count in front of them. Strings and lists of targets live in these, so a
// frame or an undo log keeps one by counting instead of copying. One thread only.
#pragma once

#include "core/base/memory.h"

typedef struct SharedHeader {
    uint32_t references;
    uint32_t size;
} SharedHeader;

static inline SharedHeader *shared_header(const void *block) {
    return (SharedHeader *)block - 1;
}

static inline void *shared_create(size_t size) {
    SharedHeader *header = memory_allocate(sizeof *header + size);
    *header = (SharedHeader){1, (uint32_t)size};
    return header + 1;
}

static inline const char *shared_text(const char *text, size_t length) {
    char *copy = memcpy(shared_create(length + 1), text, length);
    copy[length] = '\0';
    return copy;
}

static inline size_t shared_size(const void *block) {
    return shared_header(block)->size;
}

static inline void shared_retain(const void *block) {
    shared_header(block)->references++;
}

static inline void shared_release(const void *block) {
    if (--shared_header(block)->references == 0) free(shared_header(block));
}
