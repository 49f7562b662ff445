// Memory that lasts until a command ends, so that no early return has anything to free.
#pragma once

#include "clients/c/json.h"

typedef struct PoolItem {
    void *object;
    void (*release)(void *object);
} PoolItem;

// All zeros is an empty pool.
typedef struct Pool {
    PoolItem *items;
    size_t count;
} Pool;

// Returns `object`, which `release` is given when the pool is cleared.
void *pool_keep(Pool *pool, void *object, void (*release)(void *object));

__attribute__((returns_nonnull)) void *pool_zeroed(Pool *pool, size_t count, size_t size);
__attribute__((returns_nonnull)) Text *pool_text(Pool *pool);
__attribute__((returns_nonnull))
PRINTF_LIKE(2) char *pool_format(Pool *pool, const char *format, ...);
// The JSON of a string.
const char *pool_quote(Pool *pool, const char *string);
// NULL if `text` is NULL or not JSON.
cJSON *pool_parse(Pool *pool, const char *text);

// Frees, newest first, all that came after the pool held `count` items.
void pool_rewind(Pool *pool, size_t count);
