#include "clients/cli/query/rows.h"

#include <sys/param.h>

// The shape that the rows have between them. The root stands for a row, and so does a join; their
// children are slots. A record's children are its fields.
typedef struct Shape {
    const char *name;
    struct Shape *children;
    size_t child_count;
    bool is_rows;
    size_t column; // Of the value, or of the rows' ids. A record has none.
} Shape;

static Shape *child_named(Shape *shape, const char *name) {
    for (size_t i = 0; i < shape->child_count; i++)
        if (equal(shape->children[i].name, name)) return &shape->children[i];
    ARRAY_PUSH(shape->children, shape->child_count, (Shape){name});
    return &shape->children[shape->child_count - 1];
}

// A slot's other lists hold numbers, booleans or ids.
static bool is_join(const cJSON *slot) {
    return cJSON_IsArray(slot) && cJSON_IsObject(slot->child);
}

static void learn_rows(Shape *shape, const cJSON *rows, bool opens_joins) {
    shape->is_rows = true;
    const cJSON *row, *slot, *field;
    cJSON_ArrayForEach(row, rows) {
        const cJSON *data = json_get(row, "data");
        cJSON_ArrayForEach(slot, data) {
            Shape *child = child_named(shape, slot->string);
            if (opens_joins && is_join(slot)) learn_rows(child, slot, true);
            if (!cJSON_IsObject(slot)) continue;
            cJSON_ArrayForEach(field, slot) {
                child_named(child, field->string);
            }
        }
    }
}

// Also hands the shape's memory to the pool.
static void add_columns(Pool *pool, Table *table, Shape *shape, const char *path) {
    pool_keep(pool, shape->children, free);
    if (shape->is_rows || !shape->child_count)
        shape->column = table_add_column(table, path ? path : "entity");
    for (size_t i = 0; i < shape->child_count; i++) {
        Shape *child = &shape->children[i];
        add_columns(pool, table, child,
                    path ? pool_format(pool, "%s.%s", path, child->name) : child->name);
    }
}

static size_t fill_row(Table *table, const Shape *shape, const cJSON *row, size_t line);

// Returns the line after the last one that it used.
static size_t fill_slot(Table *table, const Shape *shape, const cJSON *slot, size_t line) {
    if (shape->is_rows) {
        for (const cJSON *row = slot ? slot->child : NULL; row; row = row->next)
            line = fill_row(table, shape, row, line);
        return line;
    }
    bool is_empty_list = cJSON_IsArray(slot) && !slot->child;
    if (!shape->child_count && !is_empty_list) table_set_value(table, line, shape->column, slot);
    for (size_t i = 0; i < shape->child_count; i++) {
        const Shape *field = &shape->children[i];
        table_set_value(table, line, field->column, json_get(slot, field->name));
    }
    return line + 1;
}

static size_t fill_row(Table *table, const Shape *shape, const cJSON *row, size_t line) {
    char id[24];
    snprintf(id, sizeof id, "%ju", (uintmax_t)json_get_whole(row, "entity"));
    table_set_number(table, line, shape->column, DIM, id);
    size_t end = line + 1;
    for (size_t i = 0; i < shape->child_count; i++) {
        const Shape *child = &shape->children[i];
        size_t slot_end =
            fill_slot(table, child, json_get(json_get(row, "data"), child->name), line);
        end = MAX(end, slot_end);
    }
    return end;
}

const size_t *rows_fill(Pool *pool, Table *table, const cJSON *rows, bool opens_joins) {
    Shape shape = {0};
    learn_rows(&shape, rows, opens_joins);
    add_columns(pool, table, &shape, NULL);
    size_t *lines = pool_zeroed(pool, (size_t)cJSON_GetArraySize(rows) + 1, sizeof *lines), i = 0;
    const cJSON *row;
    cJSON_ArrayForEach(row, rows) {
        lines[i + 1] = fill_row(table, &shape, row, lines[i]);
        i++;
    }
    return lines;
}
