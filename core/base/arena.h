// Memory that is handed out in pieces and given back all at once. All zeros is an empty arena.
#pragma once

#include "core/base/memory.h"

typedef struct ArenaBlock ArenaBlock;

typedef struct Arena {
    ArenaBlock *block;
    char *next;
    size_t room;
} Arena;

void arena_grow(Arena *arena, size_t size);

// Aligned for any field of a component, and not cleared.
static inline void *arena_allocate(Arena *arena, size_t size) {
    size = round_up(size, 8);
    if (!arena->next || size > arena->room) arena_grow(arena, size);
    void *piece = arena->next;
    arena->next += size;
    arena->room -= size;
    return piece;
}

static inline void *arena_zeroed(Arena *arena, size_t count, size_t size) {
    return memset(arena_allocate(arena, count * size), 0, count * size);
}

void *arena_duplicate(Arena *arena, const void *bytes, size_t size);
char *arena_text(Arena *arena, const char *text, size_t length);

// Keeps the first block, if it is of the usual size, for the next round.
void arena_reset(Arena *arena);
void arena_free(Arena *arena);
