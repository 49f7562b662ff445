#include "clients/cli/base/pool.h"

void *pool_keep(Pool *pool, void *object, void (*release)(void *object)) {
    if (object) ARRAY_PUSH(pool->items, pool->count, (PoolItem){object, release});
    return object;
}

void *pool_zeroed(Pool *pool, size_t count, size_t size) {
    return pool_keep(pool, allocated(calloc(count ? count : 1, size)), free);
}

static void release_text(void *text) {
    text_free(text);
    free(text);
}

Text *pool_text(Pool *pool) {
    Text *text = pool_keep(pool, allocated(calloc(1, sizeof(Text))), release_text);
    text_reserve(text, 0);
    return text;
}

char *pool_format(Pool *pool, const char *format, ...) {
    Text *text = pool_text(pool);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(text, format, arguments);
    va_end(arguments);
    return text->bytes;
}

const char *pool_quote(Pool *pool, const char *string) {
    Text *text = pool_text(pool);
    json_write_string(text, string);
    return text->bytes;
}

static void release_json(void *json) {
    cJSON_Delete(json);
}

cJSON *pool_parse(Pool *pool, const char *text) {
    return text ? pool_keep(pool, json_parse((Span){text, strlen(text)}), release_json) : NULL;
}

void pool_rewind(Pool *pool, size_t count) {
    while (pool->count > count) {
        PoolItem item = pool->items[--pool->count];
        item.release(item.object);
    }
    if (count) return;
    free(pool->items);
    pool->items = NULL;
}
