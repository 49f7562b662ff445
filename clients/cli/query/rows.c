#include "clients/cli/query/rows.h"

#include <sys/param.h>

// Joins to many multiply. This many cells take some gigabytes.
enum { MAX_FLAT_CELLS = 100000000 };

// The shape that the rows have between them. The root stands for a row, and so does a join; their
// children are slots. A record's children are its fields.
typedef struct Shape {
    const char *name;
    struct Shape *children;
    size_t child_count;
    bool is_rows, is_json;
    size_t column; // Of the value, or of the rows' ids. A record has none.
} Shape;

static Shape *child_named(Shape *shape, const char *name) {
    for (size_t i = 0; i < shape->child_count; i++)
        if (equal(shape->children[i].name, name)) return &shape->children[i];
    ARRAY_PUSH(shape->children, shape->child_count, (Shape){name});
    return &shape->children[shape->child_count - 1];
}

static void learn_rows(Shape *shape, const cJSON *rows) {
    shape->is_rows = true;
    const cJSON *row, *slot, *field;
    cJSON_ArrayForEach(row, rows) {
        const cJSON *data = json_get(row, "data");
        cJSON_ArrayForEach(slot, data) {
            Shape *child = child_named(shape, slot->string);
            if (slot_is_join(slot)) learn_rows(child, slot);
            if (!cJSON_IsObject(slot)) continue;
            cJSON_ArrayForEach(field, slot) {
                child_named(child, field->string);
            }
        }
    }
}

// Also hands the shape's memory to the pool.
static void add_columns(Pool *pool, Table *table, Shape *shape, const char *path, bool is_flat) {
    pool_keep(pool, shape->children, free);
    const char *heading = path ? path : "entity";
    if (path && is_flat && shape->is_rows) heading = pool_format(pool, "%s.entity", path);
    if (shape->is_rows || !shape->child_count) shape->column = table_add_column(table, heading);
    for (size_t i = 0; i < shape->child_count; i++) {
        Shape *child = &shape->children[i];
        add_columns(pool, table, child,
                    path ? pool_format(pool, "%s.%s", path, child->name) : child->name, is_flat);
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
    if (!shape->child_count) table_set_value(table, line, shape->column, slot);
    for (size_t i = 0; i < shape->child_count; i++) {
        const Shape *field = &shape->children[i];
        table_set_value(table, line, field->column, json_get(slot, field->name));
    }
    return line + 1;
}

static void set_id(Table *table, const Shape *shape, const cJSON *row, size_t line) {
    char id[24];
    snprintf(id, sizeof id, "%ju", (uintmax_t)json_get_whole(row, "entity"));
    table_set_number(table, line, shape->column, DIM, id);
}

static size_t fill_row(Table *table, const Shape *shape, const cJSON *row, size_t line) {
    set_id(table, shape, row, line);
    size_t end = line + 1;
    for (size_t i = 0; i < shape->child_count; i++) {
        const Shape *child = &shape->children[i];
        size_t slot_end =
            fill_slot(table, child, json_get(json_get(row, "data"), child->name), line);
        end = MAX(end, slot_end);
    }
    return end;
}

const size_t *rows_fill(Pool *pool, Table *table, const cJSON *rows) {
    Shape shape = {0};
    learn_rows(&shape, rows);
    add_columns(pool, table, &shape, NULL, false);
    size_t *lines = pool_zeroed(pool, (size_t)cJSON_GetArraySize(rows) + 1, sizeof *lines), i = 0;
    const cJSON *row;
    cJSON_ArrayForEach(row, rows) {
        lines[i + 1] = fill_row(table, &shape, row, lines[i]);
        i++;
    }
    return lines;
}

// A spec may give a slot another name than its component's.
static void mark_json_fields(Shape *rows, const Schema *schema, const cJSON *query) {
    for (Shape *slot = rows->children; slot < rows->children + rows->child_count; slot++) {
        const cJSON *spec = json_get(json_get(query, "select"), slot->name);
        const char *component = cJSON_IsString(spec) ? spec->valuestring : slot->name;
        static const char *const ways[] = {"read", "write", "optional"};
        for (size_t i = 0; i < COUNT_OF(ways); i++)
            if (*json_get_string(spec, ways[i])) component = json_get_string(spec, ways[i]);
        if (slot->is_rows) {
            const cJSON *cross = json_get(spec, "cross");
            mark_json_fields(slot, schema, cross ? cross : json_get(spec, "query"));
            continue;
        }
        for (const Field *field = schema->fields; field < schema->fields + schema->count; field++)
            for (size_t i = 0; field_is(field, "json") && i < slot->child_count; i++)
                slot->children[i].is_json |= equal(field->component, component) &&
                                             equal(field->name, slot->children[i].name);
    }
}

static size_t count_row_lines(const Shape *shape, const cJSON *row);

// An optional join without a match still leaves its row a line.
static size_t count_join_lines(const Shape *join, const cJSON *rows) {
    size_t count = 0;
    for (const cJSON *row = rows ? rows->child : NULL; row; row = row->next)
        count += count_row_lines(join, row);
    return MAX(MIN(count, MAX_FLAT_CELLS), 1);
}

static size_t count_row_lines(const Shape *shape, const cJSON *row) {
    size_t count = 1;
    for (const Shape *slot = shape->children; slot < shape->children + shape->child_count; slot++) {
        if (!slot->is_rows) continue;
        count *= count_join_lines(slot, json_get(json_get(row, "data"), slot->name));
        count = MIN(count, MAX_FLAT_CELLS);
    }
    return count;
}

static void set_flat_slot(Table *table, const Shape *shape, const cJSON *slot, size_t line) {
    if (!shape->child_count) table_set_value(table, line, shape->column, slot);
    for (size_t i = 0; i < shape->child_count; i++) {
        const Shape *field = &shape->children[i];
        const cJSON *value = json_get(slot, field->name);
        bool is_json = value && (field->is_json || cJSON_IsNull(value));
        (is_json ? table_set_json : table_set_value)(table, line, field->column, value);
    }
}

// Gives the row a line for each combination of its joins' lines, and each of those `repeats` times.
// Returns the line after them.
static size_t fill_flat_row(Table *table, const Shape *shape, const cJSON *row, size_t first,
                            size_t repeats) {
    size_t run = count_row_lines(shape, row) * repeats, end = first + run;
    for (size_t line = first; line < end; line++) set_id(table, shape, row, line);
    for (size_t i = 0; i < shape->child_count; i++) {
        const Shape *child = &shape->children[i];
        const cJSON *slot = json_get(json_get(row, "data"), child->name);
        for (size_t line = first; !child->is_rows && line < end; line++)
            set_flat_slot(table, child, slot, line);
        if (!child->is_rows || !slot || !slot->child) continue;
        run /= count_join_lines(child, slot);
        for (size_t line = first; line < end;)
            for (const cJSON *joined = slot->child; joined; joined = joined->next)
                line = fill_flat_row(table, child, joined, line, run);
    }
    return end;
}

bool rows_fill_flat(Pool *pool, Table *table, const cJSON *rows, const Schema *schema,
                    const cJSON *query) {
    Shape shape = {0};
    learn_rows(&shape, rows);
    mark_json_fields(&shape, schema, query);
    add_columns(pool, table, &shape, NULL, true);
    if (count_join_lines(&shape, rows) * table_columns(table) >= MAX_FLAT_CELLS) return false;
    size_t line = 0;
    for (const cJSON *row = rows->child; row; row = row->next)
        line = fill_flat_row(table, &shape, row, line, 1);
    return true;
}
