// import: every row is read and checked first, and then sent as one request, so the world gets
// all of them or none. New entities go as a world file, which may be of any size; with --update
// they go as one batch.apply.
#include "clients/cli/import/import.h"

#include "clients/cli/command.h"
#include "clients/cli/file.h"

#include <strings.h>

enum { MAX_MESSAGE_BYTES = 16 << 20, MAX_OPS = 100000 }; // The daemon's defaults.

typedef struct Row {
    size_t line;
    size_t key; // The offset in `keys` of its name's JSON, or its id's; 0 for none.
} Row;

typedef struct Batch {
    bool is_update;
    Row *rows;
    size_t count;
    Text *keys, *items;
    Assignment *assignments; // The bindings', and then those of --with.
    size_t assignment_count;
    Text **values; // One for each binding.
} Batch;

static bool start_reading(Import *import, const char *text) {
    Session *session = import->session;
    uint64_t skip = 0;
    if (!read_whole(session, "--skip", option(session, "skip"), &skip)) return false;
    size_t line = 1;
    for (; line <= skip && *text; line++) {
        text += strcspn(text, "\r\n");
        text += line_end_size(text);
    }
    char separator = 0;
    if (strncasecmp(text, "sep=", 4) == 0 && text[4] && line_end_size(text + 5)) { // Excel's hint.
        separator = text[4];
        text += 5 + line_end_size(text + 5);
        line++;
    }
    const char *given = option(session, "separator"), *decimal = option(session, "decimal");
    if (given && (equal(given, "tab") || equal(given, "\\t"))) given = "\t";
    if (given && (strlen(given) != 1 || strchr("\"\r\n", *given)))
        return fail(session, BAD_USAGE, "--separator takes one ASCII character, or \"tab\"");
    if (given) separator = *given;
    import->csv = (Csv){text, separator ? separator : csv_detect_separator(text), line};

    if (!decimal) return true;
    if (equal(decimal, "point") || equal(decimal, ".")) import->decimal_mark = '.';
    if (equal(decimal, "comma") || equal(decimal, ",")) import->decimal_mark = ',';
    return import->decimal_mark || fail(session, BAD_USAGE, "--decimal takes point or comma");
}

static bool next_row(Import *import) {
    while (csv_next(&import->csv))
        if (import->width == 1 || !csv_is_remark(&import->csv)) return true;
    return false;
}

static bool is_totals_row(const Csv *csv) {
    static const char *const words[] = {"total", "total:", "totals", "grand total", "sum"};
    size_t first = 0;
    while (first < csv->used_count && !*csv_cell(csv, first)) first++;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(csv_cell(csv, first), words[i]) == 0) return true;
    return false;
}

// A first pass, which counts the rows to import and looks for the decimal mark.
static bool survey(Import *import, size_t *count) {
    Session *session = import->session;
    Csv *csv = &import->csv, start = *csv;
    uint64_t footer = 0;
    if (!read_whole(session, "--skip-footer", option(session, "skip-footer"), &footer))
        return false;
    size_t totals_line = 0;
    for (*count = 0; next_row(import); ++*count) {
        cells_learn_decimal_mark(import);
        totals_line = is_totals_row(csv) ? csv->line : 0;
    }
    csv->at = start.at;
    csv->next_line = start.next_line;
    *count -= footer < *count ? footer : *count;
    return !totals_line || option(session, "skip-footer") ||
           fail(session, FAILURE,
                "%s, line %zu looks like a row of totals; --skip-footer 1 leaves it out, and "
                "--skip-footer 0 imports it",
                import->file, totals_line);
}

static bool prepare(Import *import, Batch *batch) {
    Session *session = import->session;
    Pool *pool = &session->pool;
    size_t most = import->binding_count + session->option_count;
    batch->assignments = pool_zeroed(pool, most, sizeof *batch->assignments);
    batch->values = pool_zeroed(pool, most, sizeof *batch->values);
    for (size_t i = 0; i < import->binding_count; i++) {
        batch->assignments[batch->assignment_count++].field = import->bindings[i].field;
        batch->values[i] = pool_text(pool);
    }
    for (size_t i = 0; i < session->option_count; i++)
        if (equal(session->options[i].name, "with") &&
            !assignment_read(session, &import->schema, session->options[i].value,
                             &batch->assignments[batch->assignment_count++]))
            return false;
    text_append(batch->keys, "", 1);
    return assignments_check(session, batch->assignments, batch->assignment_count);
}

static bool fail_row(Import *import, const char *problem) {
    return fail(import->session, FAILURE, "%s, line %zu: %s", import->file, import->csv.line,
                problem);
}

static bool add_row(Import *import, Batch *batch, Row *row) {
    const Csv *csv = &import->csv;
    if (csv->problem) return fail_row(import, csv->problem);
    if (csv->count < import->width || csv->used_count > import->width)
        return fail_row(import, pool_format(&import->session->pool,
                                            "%zu cells, where the first row has %zu", csv->count,
                                            import->width));
    const char *name = NULL, *id = csv_cell(csv, import->id_column);
    for (size_t i = 0; i < import->binding_count; i++) {
        Text *value = batch->values[i];
        text_resize(value, 0);
        if (!cell_write(import, &import->bindings[i], value)) return false;
        batch->assignments[i].json = value->size ? value->bytes : NULL;
        if (equal(import->bindings[i].field.path, "Name")) name = batch->assignments[i].json;
    }
    if (*id && (!is_digits(id) || *id == '0'))
        return fail_row(import, "the column \"entity\" is for ids; read names with --key entity");
    if (!name && option(import->session, "key")) return fail_row(import, "the key is empty");
    const char *key = name ? name : id;
    if (batch->is_update && !*key)
        return fail_row(import, "--update finds entities by name or id, and this row has neither");

    *row = (Row){csv->line, *key ? batch->keys->size : 0};
    if (*key) text_append(batch->keys, key, strlen(key) + 1);
    Text *out = batch->items;
    json_write_comma(out);
    if (batch->is_update)
        text_format(out, "{\"method\":\"entity.set\",\"params\":{\"entity\":%s", key);
    else
        text_format(out, "{%s%s", *id ? "\"entity\":" : "", id);
    json_write_key(out, "components");
    assignments_write(out, batch->assignments, batch->assignment_count);
    text_add(out, batch->is_update ? "}}" : "}");
    return true;
}

static int by_key(const void *a, const void *b, void *keys) {
    const Row *first = a, *second = b;
    int order = strcmp((char *)keys + first->key, (char *)keys + second->key);
    return order ? order : (first->line > second->line) - (first->line < second->line);
}

static bool check_keys_differ(Import *import, const Batch *batch) {
    Row *sorted = pool_zeroed(&import->session->pool, batch->count, sizeof *sorted);
    memcpy(sorted, batch->rows, batch->count * sizeof *sorted);
    char *keys = batch->keys->bytes;
    qsort_r(sorted, batch->count, sizeof *sorted, by_key, keys);
    for (size_t i = 1; i < batch->count; i++)
        if (sorted[i].key && equal(keys + sorted[i].key, keys + sorted[i - 1].key))
            return fail(import->session, FAILURE, "%s, line %zu: the key %s is also on line %zu",
                        import->file, sorted[i].line, keys + sorted[i].key, sorted[i - 1].line);
    return true;
}

// The first op makes the entities that are new, so that any row can point to any other.
static const char *try_update(Session *session, const Batch *batch) {
    Text *params = pool_text(&session->pool);
    text_add(params, "{\"ops\":[{\"method\":\"batch.set\",\"params\":{\"create\":true,"
                     "\"components\":{},\"entities\":[");
    for (size_t i = 0; i < batch->count; i++) {
        const char *key = batch->keys->bytes + batch->rows[i].key;
        if (*key != '"') continue;
        json_write_comma(params);
        text_add(params, key);
    }
    text_format(params, "]}}%s%s]}", batch->count ? "," : "", batch->items->bytes);
    const char *result = try_request(session, "batch.apply", params->bytes);
    const char *kind = result ? "" : session->error.kind;
    bool is_large = params->size > MAX_MESSAGE_BYTES || batch->count >= MAX_OPS;
    if (is_large && (equal(kind, "LimitExceeded") || equal(kind, "Disconnected")))
        session->error = (wd_client_error){
            .message = "--update sends one message, and this file is too large for it; split it"};
    return result;
}

// Says which line and column the daemon's error is about, if its path tells.
static bool fail_at_row(Import *import, const Batch *batch) {
    Session *session = import->session;
    const wd_client_error *error = &session->error;
    const char *prefix = batch->is_update ? "ops[" : "data.entities[";
    if (!starts_with(error->path, prefix)) return fail_request(session);
    size_t index = strtoull(error->path + strlen(prefix), NULL, 10) - batch->is_update;
    if (index >= batch->count) return fail_request(session);
    const char *place = strstr(error->path, ".components."), *column = "";
    for (size_t i = 0; place && i < import->binding_count; i++) {
        const char *path = import->bindings[i].field.path, *rest = place + strlen(".components.");
        if (starts_with(rest, path) && strchr(".[", rest[strlen(path)]))
            column = pool_format(&session->pool, ", column %s", import->bindings[i].heading);
    }
    return fail(session, FAILURE, "%s, line %zu%s: %s%s", import->file, batch->rows[index].line,
                column, error->message,
                equal(error->kind, "NameTaken") ? "; --update writes to entities that exist" : "");
}

static void show_imported(Session *session, const cJSON *result) {
    (void)session;
    fputs("imported ", stdout);
    print_count(json_get_whole(result, "entities"), "entity\n", "entities\n");
}

static bool import_rows(Import *import) {
    Session *session = import->session;
    Pool *pool = &session->pool;
    Batch batch = {option(session, "update"), .keys = pool_text(pool), .items = pool_text(pool)};
    if (!columns_bind(import) || !prepare(import, &batch) || !survey(import, &batch.count))
        return false;
    batch.rows = pool_zeroed(pool, batch.count, sizeof *batch.rows);
    if (!batch.is_update) text_add(batch.items, "{\"worldd\":1,\"entities\":[");
    for (size_t i = 0; i < batch.count && next_row(import); i++)
        if (!add_row(import, &batch, &batch.rows[i])) return false;
    if (!batch.is_update) text_add(batch.items, "]}");
    if (!check_keys_differ(import, &batch)) return false;
    if (!(batch.is_update ? try_update(session, &batch) : try_load(session, batch.items)))
        return fail_at_row(import, &batch);
    return show_result(session, pool_format(pool, "{\"entities\":%zu}", batch.count),
                       show_imported);
}

bool run_import(Session *session) {
    const char *path = session->arguments[0];
    Import import = {session, file_label(path), .id_column = NO_COLUMN};
    const Text *text = file_read_text(session, path);
    bool is_done = text && start_reading(&import, text->bytes) &&
                   schema_fetch(session, &import.schema) && import_rows(&import);
    csv_free(&import.csv);
    return is_done;
}
