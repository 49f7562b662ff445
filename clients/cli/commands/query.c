// query and count, and how rows become a table.
#include "clients/cli/base/table.h"
#include "clients/cli/command.h"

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

static size_t fill_rows(Table *table, const Shape *shape, const cJSON *rows, size_t line);

// Returns the line after the last one that it used.
static size_t fill_slot(Table *table, const Shape *shape, const cJSON *slot, size_t line) {
    if (shape->is_rows) return fill_rows(table, shape, slot, line);
    bool is_empty_list = cJSON_IsArray(slot) && !slot->child;
    if (!shape->child_count && !is_empty_list) table_set_value(table, line, shape->column, slot);
    for (size_t i = 0; i < shape->child_count; i++) {
        const Shape *field = &shape->children[i];
        table_set_value(table, line, field->column, json_get(slot, field->name));
    }
    return line + 1;
}

static size_t fill_rows(Table *table, const Shape *shape, const cJSON *rows, size_t line) {
    const cJSON *row;
    cJSON_ArrayForEach(row, rows) {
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
        line = end;
    }
    return line;
}

static void show_rows(Session *session, const cJSON *result) {
    const cJSON *rows = json_get(result, "rows");
    bool as_csv = option(session, "csv");
    Shape shape = {0};
    learn_rows(&shape, rows, !as_csv);
    Table *table = table_create(&session->pool, NULL);
    add_columns(&session->pool, table, &shape, NULL);
    fill_rows(table, &shape, rows, 0);
    if (as_csv) {
        table_print_csv(table);
        return;
    }
    int count = cJSON_GetArraySize(rows);
    if (count || !is_terminal(stdout)) table_print(table);
    if (!is_terminal(stdout)) return;
    print_format(stdout, DIM, "%d row%s at tick %ju", count, count == 1 ? "" : "s",
                 (uintmax_t)json_get_whole(result, "tick"));
    putchar('\n');
}

static bool write_order(Session *session, Text *params) {
    if (!option(session, "order")) return true;
    json_write_key(params, "order");
    text_add(params, "[");
    for (size_t i = 0; i < session->option_count; i++) {
        if (!equal(session->options[i].name, "order")) continue;
        const char *path = session->options[i].value, *colon = strchrnul(path, ':');
        const char *direction = *colon ? colon + 1 : "asc";
        if (!equal(direction, "asc") && !equal(direction, "desc"))
            return fail(session, BAD_USAGE, "--order takes FIELD or FIELD:desc, not \"%s\"", path);
        json_write_comma(params);
        text_add(params, "[");
        json_write_bytes(params, path, (size_t)(colon - path));
        text_format(params, ",\"%s\"]", direction);
    }
    text_add(params, "]");
    return true;
}

bool run_query(Session *session) {
    if (session->json && option(session, "csv"))
        return fail(session, BAD_USAGE, "choose one of --json and --csv");
    const char *query = query_json(session, query_from_arguments(session, 0, "*"));
    if (!query) return false;
    Text *params = pool_text(&session->pool);
    text_format(params, "{\"query\":%s", query);
    if (!write_order(session, params) || !write_whole_option(session, params, "limit") ||
        !write_whole_option(session, params, "offset"))
        return false;
    text_add(params, "}");
    return request_and_show(session, "query.run", params->bytes, show_rows);
}

static void show_count(Session *session, const cJSON *result) {
    (void)session;
    printf("%ju\n", (uintmax_t)json_get_whole(result, "count"));
}

bool run_count(Session *session) {
    const char *query = query_json(session, query_from_arguments(session, 0, "{}"));
    return query &&
           request_and_show(session, "query.count",
                            pool_format(&session->pool, "{\"query\":%s}", query), show_count);
}
