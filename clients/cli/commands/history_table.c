#include "clients/cli/commands/history_table.h"

#include "clients/cli/base/table.h"
#include "clients/cli/schema.h"

typedef struct Column {
    char *component;
    char *field; // NULL for a whole component.
} Column;

struct HistoryTable {
    Session *session;
    const char *until;
    bool is_csv, has_begun;
    Column *columns; // Those of a component are together.
    size_t column_count;
};

static void release(void *object) {
    HistoryTable *self = object;
    for (size_t i = 0; i < self->column_count; i++) {
        free(self->columns[i].component);
        free(self->columns[i].field);
    }
    free(self->columns);
    free(self);
}

HistoryTable *history_table_create(Session *session, const char *until) {
    HistoryTable *self = allocated(malloc(sizeof *self));
    *self = (HistoryTable){session, until, option(session, "csv")};
    return pool_keep(&session->pool, self, release);
}

static void need_column(HistoryTable *self, const char *component, const char *field) {
    size_t place = self->column_count;
    for (size_t i = 0; i < self->column_count; i++) {
        const Column *column = &self->columns[i];
        if (!equal(column->component, component)) continue;
        if (field && column->field ? equal(field, column->field) : field == column->field) return;
        place = i + 1;
    }
    ARRAY_PUSH(self->columns, self->column_count, (Column){0});
    Column *column = &self->columns[place];
    memmove(column + 1, column, (self->column_count - 1 - place) * sizeof *column);
    *column = (Column){allocated(strdup(component)), field ? allocated(strdup(field)) : NULL};
}

static bool has_fields(const cJSON *value) {
    return cJSON_IsObject(value) && value->child;
}

static void learn_change(HistoryTable *self, const cJSON *change) {
    const cJSON *components = json_get(change, "components"), *value;
    cJSON_ArrayForEach(value, components) {
        if (has_fields(value)) {
            for (const cJSON *field = value->child; field; field = field->next)
                need_column(self, value->string, field->string);
        } else if (!cJSON_IsNull(value)) {
            need_column(self, value->string, NULL);
        }
    }
}

static bool is_asked_for(const Session *session, const char *component) {
    for (size_t i = 1; i < session->argument_count; i++)
        if (equal(session->arguments[i], component)) return true;
    return session->argument_count == 1;
}

// Of the definitions at the end of the range.
static bool learn_schema(HistoryTable *self) {
    Pool *pool = &self->session->pool;
    const char *params = self->until ? pool_format(pool, "{\"at\":%s}", self->until) : NULL;
    const cJSON *definitions = request(self->session, "component.list", params);
    Schema schema = schema_read(pool, definitions);
    for (size_t i = 0; i < schema.count; i++) {
        const Field *field = &schema.fields[i];
        if (!field_is(field, "record") && is_asked_for(self->session, field->component))
            need_column(self, field->component, field->name);
    }
    return definitions;
}

// A single value does not take the name of one of the table's own columns.
static const char *heading(Pool *pool, Column column) {
    static const char *const own[] = {"tick", "time", "written", "lost", "despawned"};
    const char *field = column.field;
    for (size_t i = 0; !field && i < COUNT_OF(own); i++)
        if (equal(column.component, own[i])) field = "value";
    return field ? pool_format(pool, "%s.%s", column.component, field) : column.component;
}

static void add_headings(const HistoryTable *self, Table *table) {
    table_add_column(table, "tick");
    if (!option(self->session, "no-time")) table_add_column(table, "time");
    if (self->is_csv) {
        table_add_column(table, "written");
        table_add_column(table, "lost");
        table_add_column(table, "despawned");
    }
    for (size_t i = 0; i < self->column_count; i++)
        table_add_column(table, heading(&self->session->pool, self->columns[i]));
    if (!self->is_csv && !self->column_count) table_add_column(table, ""); // For the despawn.
}

static const char *list_names(Pool *pool, const cJSON *components, bool lists_lost) {
    Text *names = pool_text(pool);
    const cJSON *value;
    cJSON_ArrayForEach(value, components) {
        if ((bool)cJSON_IsNull(value) == lists_lost)
            text_format(names, "%s%s", names->size ? " " : "", value->string);
    }
    return names->bytes;
}

// For people, only what was not written is blank.
static void set_field(const HistoryTable *self, Table *table, size_t line, size_t place,
                      Column column, const cJSON *components) {
    const cJSON *whole = json_get(components, column.component), *value = whole;
    if (column.field)
        value = json_get(whole, column.field);
    else if (has_fields(whole))
        value = NULL;
    bool is_empty = cJSON_IsString(value) && !*value->valuestring;
    if (!self->is_csv && cJSON_IsNull(whole))
        table_set_note(table, line, place, "(lost)");
    else if (!self->is_csv && (is_empty || cJSON_IsNull(value)))
        table_set_note(table, line, place, is_empty ? "\"\"" : "null");
    else
        table_set_value(table, line, place, value);
}

static void add_line(const HistoryTable *self, Table *table, const cJSON *change) {
    Pool *pool = &self->session->pool;
    const cJSON *components = json_get(change, "components");
    bool is_despawn = cJSON_IsTrue(json_get(change, "despawned"));
    size_t line = table_lines(table), place = 0;
    table_set_value(table, line, place++, json_get(change, "tick"));
    if (!option(self->session, "no-time"))
        table_set(table, line, place++, DIM, json_get_string(change, "time"));
    if (self->is_csv) {
        table_set(table, line, place++, PLAIN, list_names(pool, components, false));
        table_set(table, line, place++, PLAIN, list_names(pool, components, true));
        table_set(table, line, place++, PLAIN, is_despawn ? "true" : "false");
    }
    for (size_t i = 0; i < self->column_count; i++)
        set_field(self, table, line, place + i, self->columns[i], components);
    if (is_despawn && !self->is_csv) table_set_note(table, line, place, "(despawned)");
}

// CSV has one header, so the first page must foresee the columns of the others. A table starts
// anew on each page.
bool history_table_print(HistoryTable *self, const cJSON *changes, size_t count, bool has_more) {
    size_t header_count = self->column_count, taken = 0;
    const cJSON *end = changes->child;
    for (; taken < count; taken++, end = end->next) {
        learn_change(self, end);
        if (self->is_csv && self->has_begun && self->column_count > header_count) {
            uintmax_t tick = json_get_whole(end, "tick");
            return fail(self->session, FAILURE,
                        "tick %ju has a field that the header lacks, since its definition has "
                        "changed; split the range with --until %ju and --since %ju",
                        tick, tick - 1, tick);
        }
    }
    if (self->is_csv && !self->has_begun && has_more && !learn_schema(self)) return false;
    Table *table = table_create(&self->session->pool, NULL);
    add_headings(self, table);
    for (const cJSON *change = changes->child; change != end; change = change->next)
        add_line(self, table, change);
    if (self->is_csv)
        (self->has_begun ? table_print_csv_lines : table_print_csv)(table);
    else if (count || !self->has_begun)
        table_print_fitted(table);
    self->has_begun = true;
    return true;
}
