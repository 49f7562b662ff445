// Blocks with a reference count in front of them. Strings and lists of targets live in these, so a
// frame or an undo log keeps one by counting instead of copying. A block is not written while it
// has more than one reference, so any thread may read it and let it go.
#pragma once

#include <stdatomic.h>
#include <stdbool.h>

#include "core/base/memory.h"

typedef struct SharedHeader {
    _Atomic uint32_t references;
    uint32_t size;
} SharedHeader;

static inline SharedHeader *shared_header(const void *block) {
    return (SharedHeader *)block - 1;
}

static inline void *shared_create(size_t size) {
    SharedHeader *header = memory_allocate(sizeof *header + size);
    atomic_init(&header->references, 1);
    header->size = (uint32_t)size;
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

static inline bool shared_is_unique(const void *block) {
    return atomic_load_explicit(&shared_header(block)->references, memory_order_acquire) == 1;
}

static inline void shared_retain(const void *block) {
    atomic_fetch_add_explicit(&shared_header(block)->references, 1, memory_order_relaxed);
}

static inline void shared_release(const void *block) {
    // The only holder needs no locked instruction, since nobody else can count.
    if (shared_is_unique(block) || atomic_fetch_sub(&shared_header(block)->references, 1) == 1) {
        free(shared_header(block));
    }
}
