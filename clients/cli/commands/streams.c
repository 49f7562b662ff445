#include "clients/cli/commands/streams.h"

#include "clients/cli/base/table.h"

#include <sys/param.h>

static int compare(const cJSON *a, const cJSON *b, const char *key) {
    double first = json_get_number(a, key), second = json_get_number(b, key);
    return (first > second) - (first < second);
}

static int by_lag(const void *a, const void *b) {
    const cJSON *first = *(const cJSON *const *)a, *second = *(const cJSON *const *)b;
    int order = compare(second, first, "lag");
    if (!order) order = compare(first, second, "connection");
    return order ? order : compare(first, second, "stream");
}

static bool any_has(const cJSON *const *streams, size_t count, const char *key) {
    for (size_t i = 0; i < count; i++)
        if (json_get(streams[i], key)) return true;
    return false;
}

void streams_print(Pool *pool, const cJSON *streams, size_t most) {
    static const char *const keys[] = {"connection", "peer", "role",         "entity",
                                       "stream",     "lag",  "unsent_bytes", "query"};
    size_t count = 0;
    const cJSON **sorted = pool_zeroed(pool, (size_t)cJSON_GetArraySize(streams), sizeof *sorted);
    for (const cJSON *stream = streams ? streams->child : NULL; stream; stream = stream->next)
        sorted[count++] = stream;
    qsort(sorted, count, sizeof *sorted, by_lag);
    count = MIN(count, most);

    // Only players have an entity.
    const char *shown[COUNT_OF(keys) + 1] = {0};
    for (size_t i = 0, column = 0; i < COUNT_OF(keys); i++)
        if (any_has(sorted, count, keys[i])) shown[column++] = keys[i];
    if (!shown[0]) return;
    Table *table = table_create(pool, shown);
    for (size_t line = 0; line < count; line++)
        for (size_t i = 0; shown[i]; i++)
            table_set_value(table, line, i, json_get(sorted[line], shown[i]));
    putchar('\n');
    table_print(table);
}
