#include "core/base/memory.h"

#include <malloc.h>
#include <stdio.h>

size_t memory_mapped_bytes;

void memory_exhausted(size_t size) {
    fprintf(stderr, "worldd: out of memory (asked for %zu bytes)\n", size);
    abort();
}

static void *checked(void *block, size_t size) {
    if (!block) memory_exhausted(size);
    return block;
}

void *memory_allocate(size_t size) {
    return checked(malloc(MAX(size, 1)), size);
}

void *memory_zeroed(size_t count, size_t size) {
    return checked(calloc(MAX(count, 1), MAX(size, 1)), count * size);
}

void *memory_resize(void *block, size_t size) {
    return checked(realloc(block, MAX(size, 1)), size);
}

void *memory_resize_column(void *block, size_t size) {
    return memory_resize(block,
                         size >= memory_mapped_bytes / 8 ? MAX(size, memory_mapped_bytes) : size);
}

void memory_give_back(void) {
#ifdef __GLIBC__
    malloc_trim(0);
#endif
}

void *memory_duplicate(const void *bytes, size_t size) {
    void *copy = memory_allocate(size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *memory_duplicate_text(const char *text) {
    return memory_duplicate(text, strlen(text) + 1);
}

char *memory_text(const void *bytes, size_t size) {
    char *text = memcpy(memory_allocate(size + 1), bytes, size);
    text[size] = '\0';
    return text;
}
