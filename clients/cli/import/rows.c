// Turns each row into the JSON of an entity's components, or refuses it.
#include "clients/cli/import/import.h"

typedef struct Converter {
    Import *import;
    Assignment *assignments; // The bindings', and then those of --with and --define.
    size_t count;
    Text **values;       // One for each binding.
    size_t name_binding; // SIZE_MAX for none.
    bool needs_name, has_ids;
} Converter;

static bool is_written(const Converter *self, const char *component) {
    for (size_t i = 0; i < self->count; i++)
        if (self->assignments[i].json && equal(self->assignments[i].field.component, component))
            return true;
    return false;
}

bool rows_may_link(const Import *import) {
    for (size_t i = 0; i < import->binding_count; i++) {
        const Field *field = &import->bindings[i].field;
        if (starts_with(field->type, "entit") || field_is(field, "record")) return true;
    }
    return false;
}

static bool prepare(Converter *self) {
    Import *import = self->import;
    Session *session = import->session;
    Pool *pool = &session->pool;
    size_t most = import->binding_count + session->option_count;
    self->assignments = pool_zeroed(pool, most, sizeof *self->assignments);
    self->values = pool_zeroed(pool, most, sizeof *self->values);
    self->needs_name = option(session, "key");
    self->has_ids = import->is_update || rows_may_link(import) || !option(session, "map");
    const char *marker = option(session, "define"); // If no column is left for it.
    for (size_t i = 0; i < import->binding_count; i++) {
        const Field *field = &import->bindings[i].field;
        if (equal(field->path, "Name")) self->name_binding = i;
        if (marker && equal(field->component, marker)) marker = NULL;
        self->assignments[self->count++].field = *field;
        self->values[i] = pool_text(pool);
    }
    for (size_t i = 0; i < session->option_count; i++)
        if (equal(session->options[i].name, "with") &&
            !assignment_read(session, &import->schema, session->options[i].value,
                             &self->assignments[self->count++]))
            return false;
    if (marker) self->assignments[self->count++] = (Assignment){{marker, NULL, marker, ""}, "{}"};
    return assignments_check(session, self->assignments, self->count);
}

// Under --update, a link to a row's id means the entity that has the row's name.
static void learn_names_of_ids(const Converter *self) {
    Import *import = self->import;
    Text *name = pool_text(&import->session->pool);
    while (reader_next(&import->reader)) {
        Cell id = cell_read(import, import->id_column);
        Cell cell = cell_read(import, import->bindings[self->name_binding].column);
        if (!is_digits(id.text) || !*cell.text || cell.kind == CELL_NULL) continue;
        text_resize(name, 0);
        json_write_string(name, cell.kind == CELL_TEXT ? cell_unguarded(cell.text) : cell.text);
        size_t id_key = key_add(import, id.text), name_key = key_add(import, name->bytes);
        import->keys[id_key].name = name_key;
    }
    reader_rewind(&import->reader);
}

static void add_notice(Import *import, size_t binding, Change change) {
    ARRAY_PUSH(import->notices, import->notice_count,
               (Notice){(uint32_t)import->row_count - 1, (uint32_t)binding, change});
}

static bool is_trimmed_text(const Reader *reader, const Binding *binding) {
    return reader_is_csv(reader) && reader->csv.cells[binding->column].is_trimmed &&
           field_is(&binding->field, "string");
}

static bool lacks_value(const Converter *self, size_t binding) {
    const Binding *bound = &self->import->bindings[binding];
    if (self->values[binding]->size) return false;
    if (!field_is(&bound->field, "marker")) return true;
    Cell cell = cell_read(self->import, bound->column); // A marker may also be false.
    return !*cell.text || cell.kind == CELL_NULL;
}

// Does what --missing says for the cells without a value, and notes them.
static bool fill_gaps(Converter *self, size_t row) {
    Import *import = self->import;
    size_t first = import->notice_count;
    for (size_t i = 0; i < import->binding_count; i++) {
        const Binding *binding = &import->bindings[i];
        if (!lacks_value(self, i)) continue;
        if (binding->missing == MISSING_REJECT)
            return row_refuse(import, row, binding, NULL, "there is no value");
        add_notice(import, i, NOT_WRITTEN);
        for (size_t j = 0; j < self->count && binding->missing == MISSING_OMIT; j++)
            if (equal(self->assignments[j].field.component, binding->field.component))
                self->assignments[j].json = NULL;
    }
    for (size_t i = first; i < import->notice_count; i++) {
        Notice *gap = &import->notices[i];
        const Binding *binding = &import->bindings[gap->binding];
        if (!is_written(self, binding->field.component)) continue;
        gap->change = FILLED;
        if (binding->missing == MISSING_NAN && field_is_float(&binding->field))
            self->assignments[gap->binding].json = "\"NaN\"";
    }
    return true;
}

static bool read_keys(const Converter *self, size_t number) {
    Import *import = self->import;
    Row *row = &import->rows[number];
    Cell id = cell_read(import, self->has_ids ? import->id_column : NO_COLUMN);
    bool has_id = *id.text && id.kind != CELL_NULL;
    const Text *name = self->name_binding == SIZE_MAX ? NULL : self->values[self->name_binding];
    bool has_name = name && name->size;
    if (has_id && (!is_digits(id.text) || *id.text == '0' || strlen(id.text) > 15))
        return row_refuse(import, number, NULL, NULL,
                          "the column \"entity\" is for ids; read names with --key entity");
    if (!has_name && self->needs_name)
        return row_refuse(import, number, NULL, NULL, "the key is empty");
    if (import->is_update && !has_name && !has_id)
        return row_refuse(import, number, NULL, NULL,
                          "--update finds entities by name or id, and this row has neither");
    if (has_name) row->name = key_add(import, name->bytes);
    if (has_id && !(has_name && import->is_update)) row->id = key_add(import, id.text);
    return true;
}

static bool convert(Converter *self, size_t row) {
    Import *import = self->import;
    const Reader *reader = &import->reader;
    if (reader->problem) return row_refuse_broken(import, row);
    for (size_t i = 0; i < import->binding_count; i++) {
        Text *value = self->values[i];
        text_resize(value, 0);
        if (!cell_write(import, &import->bindings[i], value)) return false;
        self->assignments[i].json = value->size ? value->bytes : NULL;
        if (value->size && is_trimmed_text(reader, &import->bindings[i]))
            add_notice(import, i, TRIMMED);
    }
    if (!read_keys(self, row) || !fill_gaps(self, row)) return false;
    assignments_write(import->row_texts, self->assignments, self->count);
    text_append(import->row_texts, "", 1);
    return true;
}

bool rows_read(Import *import) {
    Reader *reader = &import->reader;
    Converter self = {import, .name_binding = SIZE_MAX};
    if (!prepare(&self)) return false;
    if (import->is_update && import->id_column != NO_COLUMN && self.name_binding != SIZE_MAX &&
        rows_may_link(import))
        learn_names_of_ids(&self);
    // Leaving a component off clears what --with gives it, too.
    size_t size = self.count * sizeof *self.assignments;
    const void *fresh =
        memcpy(pool_zeroed(&import->session->pool, size, 1), self.assignments, size);
    while (reader_next(reader)) {
        if (!report_progress(import, "checking", import->row_count)) return false;
        ARRAY_PUSH(import->rows, import->row_count,
                   (Row){reader->line, reader->source, import->row_texts->size, NO_NAME, NO_NAME});
        memcpy(self.assignments, fresh, size);
        convert(&self, import->row_count - 1);
    }
    return true;
}
