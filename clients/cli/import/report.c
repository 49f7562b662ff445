// What the user is told: the bad rows by cause, the cells without a value, and the result.
#include "clients/cli/base/interrupt.h"
#include "clients/cli/import/import.h"

enum { MAX_SHOWN_BYTES = 60, MAX_SHOWN_CAUSES = 20, ROWS_BETWEEN_PROGRESS = 8192 };

void report_note(const Import *import, const char *format, ...) {
    Text *note = pool_text(&import->session->pool);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(note, format, arguments);
    va_end(arguments);
    fflush(stdout);
    progress_clear();
    print_format(stderr, DIM, "%s%s", import->file, note->bytes);
    fputc('\n', stderr);
}

bool report_progress(Import *import, const char *label, size_t row) {
    const Reader *reader = &import->reader;
    if (++row % ROWS_BETWEEN_PROGRESS) return true;
    progress_show(label, (size_t)(reader->at - reader->start),
                  (size_t)(reader->end - reader->start));
    return !interrupted() || fail(import->session, FAILURE, "interrupted");
}

// Counts a bad row. Returns the text to go on with if it is the first of its cause, or else NULL.
static Text *count_bad_row(Import *import, size_t number, const Binding *binding,
                           const char *kind) {
    Row *row = &import->rows[number];
    if (row->is_bad) return NULL;
    row->is_bad = true;
    import->bad_count++;
    size_t i = 0;
    while (i < import->cause_count &&
           (import->causes[i].binding != binding || !equal(import->causes[i].kind, kind)))
        i++;
    if (i == import->cause_count)
        ARRAY_PUSH(import->causes, import->cause_count,
                   (Cause){binding, kind, 0, SIZE_MAX, pool_text(&import->session->pool)});
    Cause *cause = &import->causes[i];
    cause->count++;
    if (row->line >= cause->line) return NULL;
    cause->line = row->line;
    text_resize(cause->example, 0);
    text_format(cause->example, "line %zu%s%s: ", row->line, binding ? ", column " : "",
                binding ? binding->heading : "");
    return cause->example;
}

bool row_refuse(Import *import, size_t row, const Binding *binding, const char *cell,
                const char *format, ...) {
    Text *example = count_bad_row(import, row, binding, format);
    if (!example) return false;
    size_t size = cell ? utf8_cut(cell, MAX_SHOWN_BYTES) : 0;
    if (cell) text_format(example, "\"%.*s%s\" ", (int)size, cell, cell[size] ? "…" : "");
    va_list arguments;
    va_start(arguments, format);
    text_format_list(example, format, arguments);
    va_end(arguments);
    return false;
}

bool row_refuse_broken(Import *import, size_t row) {
    const Reader *reader = &import->reader;
    Text *example = count_bad_row(import, row, NULL, reader->problem);
    if (example) text_format(example, "%s%s", reader->problem, text_string(&reader->detail));
    return false;
}

static int by_count(const void *a, const void *b) {
    const Cause *first = a, *second = b;
    if (first->count != second->count) return first->count < second->count ? 1 : -1;
    return (first->line > second->line) - (first->line < second->line);
}

static void print_causes(Import *import) {
    qsort(import->causes, import->cause_count, sizeof *import->causes, by_count);
    int width = snprintf(NULL, 0, "%zu", import->causes->count);
    for (size_t i = 0; i < import->cause_count && i < MAX_SHOWN_CAUSES; i++) {
        const Cause *cause = &import->causes[i];
        print_format(stderr, PLAIN, "  %*zu %s %s", width, cause->count,
                     cause->count == 1 ? "at" : "like", cause->example->bytes);
        fputc('\n', stderr);
    }
    if (import->cause_count > MAX_SHOWN_CAUSES)
        fprintf(stderr, "  and %zu more causes\n", import->cause_count - MAX_SHOWN_CAUSES);
}

bool report_allows(Import *import) {
    Session *session = import->session;
    size_t bad = import->bad_count;
    if (!bad || (option(session, "rejects") && bad < import->row_count)) return true;
    fail(session, FAILURE, "%s: %s %s bad, so nothing was imported%s", import->file,
         count_text(&session->pool, bad, import->row_count, "row"), bad == 1 ? "is" : "are",
         option(session, "rejects") ? "" : "; --rejects FILE passes over bad rows");
    print_causes(import);
    return false;
}

bool report_write_rejects(Import *import, Output *output) {
    const Reader *reader = &import->reader;
    Text *text = pool_text(&import->session->pool);
    // The mark tells Excel, and an --encoding that is given again, that this is UTF-8.
    if (reader_is_csv(reader) || option(import->session, "encoding"))
        text_add(text, "\xEF\xBB\xBF");
    text_append(text, import->text, (size_t)(reader->start - import->text));
    for (size_t i = 0, count = 0; i < import->row_count; i++) {
        const Row *row = &import->rows[i];
        if (!row->is_bad) continue;
        if (count++) text_add(text, reader->joint);
        text_append(text, row->source.start, row->source.size);
    }
    text_add(text, *reader->end || reader_is_csv(reader) ? reader->end : "\n");
    return output_write(import->session, output, text->bytes, text->size);
}

static const char *gap_outcome(Import *import, const Binding *binding, bool is_written) {
    Pool *pool = &import->session->pool;
    const Field *field = &binding->field;
    bool is_float = field_is_float(field);
    if (!is_written) return pool_format(pool, "%s is not written there", field->component);
    if (is_float && binding->missing == MISSING_NAN)
        return pool_format(pool, "%s is NaN there", field->path);
    return pool_format(pool, "%s %s its default%s", field->path,
                       import->is_update ? "keeps its value, or gets" : "gets",
                       is_float                  ? " (see --missing nan, or omit)"
                       : field_is_integer(field) ? " (see --missing omit)"
                                                 : "");
}

static void report_column(Import *import, const Binding *binding, const size_t *counts) {
    for (Change change = 0; change < CHANGE_COUNT; change++) {
        if (!counts[change]) continue;
        const char *rows =
            count_text(&import->session->pool, counts[change], counts[change], "row");
        if (change == TRIMMED)
            report_note(import, ", column %s: space around the text was left out in %s",
                        binding->heading, rows);
        else
            report_note(import, ", column %s: no value in %s; %s", binding->heading, rows,
                        gap_outcome(import, binding, change == FILLED));
    }
    if (binding->has_digit_names)
        report_note(import, ", column %s: numbers were read as names (see --link-by)",
                    binding->heading);
}

// Also writes how many cells of each field had no value into an open object.
static void report_columns(Import *import, Text *missing) {
    size_t *all_counts =
        pool_zeroed(&import->session->pool, import->binding_count * CHANGE_COUNT, sizeof(size_t));
    for (size_t i = 0; i < import->notice_count; i++) {
        Notice notice = import->notices[i];
        if (!import->rows[notice.row].is_bad)
            all_counts[(size_t)notice.binding * CHANGE_COUNT + notice.change]++;
    }
    for (size_t i = 0; i < import->binding_count; i++) {
        const Binding *binding = &import->bindings[i];
        size_t *counts = &all_counts[i * CHANGE_COUNT];
        // In an export, that is how an entity lacks a component.
        if (import->id_column != NO_COLUMN && binding->missing != MISSING_OMIT)
            counts[NOT_WRITTEN] = 0;
        report_column(import, binding, counts);
        if (!counts[NOT_WRITTEN] && !counts[FILLED]) continue;
        json_write_key(missing, binding->field.path);
        text_format(missing, "%zu", counts[NOT_WRITTEN] + counts[FILLED]);
    }
}

// The good rows, less those whose entity an earlier one has written to.
static size_t count_entities(Import *import) {
    size_t count = import->row_count - import->bad_count, repeats = 0;
    for (size_t i = 0; i < import->key_texts.count; i++)
        if (import->keys[i].rows) repeats += import->keys[i].rows - 1;
    if (repeats)
        report_note(import, ": %s had the key of an earlier one; the last one wins",
                    count_text(&import->session->pool, repeats, repeats, "row"));
    return count - repeats;
}

static void show_imported(Session *session, const cJSON *result) {
    define_show(session, json_get(result, "defined"));
    fputs("imported ", stdout);
    print_count(json_get_whole(result, "entities"), "entity\n", "entities\n");
}

bool report_result(Import *import) {
    Session *session = import->session;
    Pool *pool = &session->pool;
    Text *result = pool_text(pool), *missing = pool_text(pool);
    report_columns(import, missing);
    text_format(result, "{\"entities\":%zu", count_entities(import));
    if (!equal(import->definitions->bytes, "[]"))
        json_write_member(result, "defined", import->definitions);
    if (missing->size) text_format(result, ",\"missing\":{%s}", missing->bytes);
    if (option(session, "rejects")) text_format(result, ",\"rejected\":%zu", import->bad_count);
    text_add(result, "}");
    if (import->bad_count) {
        report_note(import, ": %s went to %s",
                    count_text(pool, import->bad_count, import->row_count, "row"),
                    option(session, "rejects"));
        print_causes(import);
        if (import->id_column != NO_COLUMN && import->links_by_id && rows_may_link(import))
            report_note(import,
                        ": links in %s are ids of this file, which may not be the world's; if they "
                        "point to rows that were imported, put names in their place",
                        option(session, "rejects"));
    }
    return show_result(session, result->bytes, show_imported);
}
