#include "core/base/arena.h"

enum { BLOCK_BYTES = 32 << 10 };

struct ArenaBlock {
    ArenaBlock *previous;
    size_t size;
    char bytes[];
};

static void open_block(Arena *arena, ArenaBlock *block) {
    *arena = (Arena){block, block ? block->bytes : NULL, block ? block->size : 0};
}

void arena_grow(Arena *arena, size_t size) {
    size = MAX(size, BLOCK_BYTES);
    ArenaBlock *block = memory_allocate(sizeof *block + size);
    *block = (ArenaBlock){arena->block, size};
    open_block(arena, block);
}

void *arena_duplicate(Arena *arena, const void *bytes, size_t size) {
    void *copy = arena_allocate(arena, size);
    return size ? memcpy(copy, bytes, size) : copy;
}

char *arena_text(Arena *arena, const char *text, size_t length) {
    char *copy = memcpy(arena_allocate(arena, length + 1), text, length);
    copy[length] = '\0';
    return copy;
}

void arena_reset(Arena *arena) {
    ArenaBlock *block = arena->block;
    while (block && (block->previous || block->size > BLOCK_BYTES)) {
        ArenaBlock *previous = block->previous;
        free(block);
        block = previous;
    }
    open_block(arena, block);
}

void arena_free(Arena *arena) {
    arena_reset(arena);
    free(arena->block);
    *arena = (Arena){0};
}
