#include "clients/cli/commands/indexes.h"

#include "clients/cli/base/table.h"

const char *index_subject(Pool *pool, const cJSON *index) {
    const char *component = json_get_string(index, "component");
    const cJSON *fields = json_get(index, "fields"), *field;
    Text *paths = pool_text(pool);
    cJSON_ArrayForEach(field, fields) {
        if (cJSON_IsString(field))
            text_format(paths, "%s%s.%s", paths->size ? ", " : "", component, field->valuestring);
    }
    return paths->size ? paths->bytes : component;
}

void indexes_print(Pool *pool, const cJSON *indexes) {
    if (!cJSON_GetArraySize(indexes)) return;
    Table *table = table_create(pool, (const char *[]){"index", "on", "bytes", NULL});
    const cJSON *index;
    cJSON_ArrayForEach(index, indexes) {
        size_t line = table_lines(table);
        Text *size = pool_text(pool);
        text_add_bytes(size, json_get_number(index, "bytes"));
        table_set(table, line, 0, PLAIN, json_get_string(index, "kind"));
        table_set(table, line, 1, PLAIN, index_subject(pool, index));
        table_set_number(table, line, 2, CYAN, size->bytes);
    }
    putchar('\n');
    table_print(table);
}
