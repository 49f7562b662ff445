// Picks the file's reader, and finds the header among a CSV file's first rows.
#include "clients/cli/import/import.h"

#include <strings.h>

enum { MAX_ROWS_ABOVE_HEADER = 50 };

static bool fail_at_line(Import *import, size_t line, const char *problem, const char *detail) {
    return fail(import->session, FAILURE, "%s, line %zu: %s%s", import->file, line, problem,
                detail);
}

static bool is_named_by_option(Session *session, const char *heading) {
    for (size_t i = 0; i < session->option_count; i++) {
        const char *name = column_of_option(session, &session->options[i]);
        if (name && (equal(name, heading) || same_name(name, heading))) return true;
    }
    return false;
}

// As pandas heads columns that have no names.
static bool counts_columns(const Csv *csv) {
    size_t first = equal(csv_cell(csv, 0), "0") ? 0 : 1;
    for (size_t i = 0; i < csv->used_count; i++)
        if (!is_digits(csv_cell(csv, i)) || strtoull(csv_cell(csv, i), NULL, 10) != first + i)
            return false;
    return true;
}

// How many of the current row's cells are headings that the options or the world know.
static size_t header_score(Import *import) {
    Session *session = import->session;
    const Csv *csv = &import->reader.csv;
    bool names_fields = !option(session, "map") && !option(session, "define");
    const Field *found[2];
    size_t score = equal(csv_cell(csv, 0), "entity");
    bool has_numbers_as_headings = counts_columns(csv);
    for (size_t i = 0; i < csv->used_count; i++) {
        const char *cell = cell_unguarded(csv_cell(csv, i));
        // An option gives a column's number far more often than a heading that is one.
        bool is_numbered =
            !has_numbers_as_headings && is_digits(cell) && strtoull(cell, NULL, 10) <= csv->count;
        score += (!is_numbered && is_named_by_option(session, cell)) ||
                 (names_fields && match_fields(&import->schema, cell, found));
    }
    return score;
}

typedef struct Candidate {
    const char *at;
    size_t line, width, score;
} Candidate;

// The first row that knows most headings. If none knows any, the first that is as wide as most.
static const Candidate *choose_header(const Candidate *rows, size_t count) {
    const Candidate *best = rows;
    size_t usual_width = 0, most = 0;
    for (size_t i = 0; i < count; i++) {
        if (rows[i].score > best->score) best = &rows[i];
        size_t same = 0;
        for (size_t j = 0; j < count; j++) same += rows[j].width == rows[i].width;
        if (rows[i].width < 2 || same < most) continue;
        most = same;
        usual_width = rows[i].width;
    }
    if (best->score) return best;
    while (best->width < usual_width) best++;
    return best;
}

// Reads the header or, if the file has none, the first row.
static bool read_first_row(Import *import, bool has_header) {
    Csv *csv = &import->reader.csv;
    Candidate rows[MAX_ROWS_ABOVE_HEADER + 1];
    size_t count = 0;
    while (count < (has_header ? COUNT_OF(rows) : 1) && csv_next(csv))
        if (!csv_is_remark(csv))
            rows[count++] =
                (Candidate){csv->source.start, csv->line, csv->used_count, header_score(import)};
    if (!count) return fail(import->session, FAILURE, "%s has no rows", import->file);
    const Candidate *first = choose_header(rows, count);
    csv->at = first->at;
    csv->next_line = first->line;
    csv_next(csv);
    return !has_header || !csv->problem || fail_at_line(import, csv->line, csv->problem, "");
}

// A year may well head a column, but other numbers hardly do.
static bool has_numeric_heading(const Csv *csv) {
    for (size_t i = 0; i < csv->used_count; i++) {
        const char *cell = csv_cell(csv, i);
        bool is_year = strlen(cell) == 4 && is_digits(cell) && (*cell == '1' || *cell == '2');
        if (!is_year && strpbrk(cell, "0123456789") && !cell[strspn(cell, "0123456789.,-")] &&
            !strchr(cell + 1, '-'))
            return true;
    }
    return false;
}

// Whether options name columns, and all of them by number.
static bool gives_only_numbers(Session *session) {
    size_t count = 0;
    for (size_t i = 0; i < session->option_count; i++) {
        const char *name = column_of_option(session, &session->options[i]);
        if (name && !is_digits(name)) return false;
        count += name != NULL;
    }
    return count;
}

static bool check_header(Import *import, size_t first_line) {
    Session *session = import->session;
    const Csv *csv = &import->reader.csv;
    bool is_known = header_score(import);
    if (!is_known && option(session, "define") && has_numeric_heading(csv))
        return fail(session, FAILURE,
                    "%s, line %zu looks like data, not like a header; name the columns with "
                    "--columns, and give --skip 1 if it is a header",
                    import->file, csv->line);
    if (!is_known && !option(session, "define") && gives_only_numbers(session))
        return fail(session, FAILURE,
                    "%s: with only numbers for columns, a header cannot be told from data; "
                    "give --no-header, and --skip 1 if there is one",
                    import->file);
    if (csv->line > first_line) report_note(import, ": the header is on line %zu", csv->line);
    return true;
}

static bool read_headings(Import *import) {
    Session *session = import->session;
    Reader *reader = &import->reader;
    Csv *csv = &reader->csv;
    const char *given = option(session, "columns");
    bool has_header = !given && !option(session, "no-header");
    size_t first_line = csv->next_line;
    if (!read_first_row(import, has_header)) return false;
    reader->width_source = given ? "--columns" : "the first row";
    char *names = given ? pool_format(&session->pool, "%s", given) : NULL;
    for (const char *name; (name = strsep(&names, ","));)
        reader_add_column(reader, json_skip_space(name));
    for (size_t i = 0; !given && i < (has_header ? csv->used_count : csv->count); i++)
        reader_add_column(reader, has_header ? cell_unguarded(csv_cell(csv, i)) : "");
    if (has_header) return check_header(import, first_line);
    csv->at = csv->source.start;
    csv->next_line = csv->line;
    return true;
}

static bool is_totals_row(const Csv *csv) {
    static const char *const words[] = {"total", "total:", "totals", "grand total", "sum"};
    size_t first = 0;
    while (first < csv->used_count && !*csv_cell(csv, first)) first++;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (strcasecmp(csv_cell(csv, first), words[i]) == 0) return true;
    return false;
}

// Sets the end of the rows. After a quote that stays open, no row can be told from the next.
static bool read_to_end(Import *import) {
    Session *session = import->session;
    Reader *reader = &import->reader;
    const char *given = option(session, "skip-footer");
    uint64_t footer = 0, count = 0;
    if (!read_whole(session, "--skip-footer", given, &footer)) return false;
    bool is_totals = false, is_open = false;
    for (; reader_next(reader); count++) {
        if (!report_progress(import, "reading", count)) return false;
        is_totals = is_totals_row(&reader->csv);
        is_open = reader->problem == csv_open_quote;
    }
    if (is_open && !footer) return fail_at_line(import, reader->line, csv_open_quote, "");
    if (is_totals && !given)
        return fail(session, FAILURE,
                    "%s, line %zu looks like a row of totals; --skip-footer 1 leaves it out, and "
                    "--skip-footer 0 imports it",
                    import->file, reader->line);
    reader_rewind(reader);
    if (!footer) return true;
    for (; count > footer; count--) reader_next(reader);
    reader->end = reader->at;
    reader_rewind(reader);
    return true;
}

static bool open_csv(Import *import, const char *text, size_t line) {
    Session *session = import->session;
    Reader *reader = &import->reader;
    char separator = 0;
    if (strncasecmp(text, "sep=", 4) == 0 && text[4] && line_end_size(text + 5)) { // Excel's hint.
        separator = text[4];
        text += 5 + line_end_size(text + 5);
        line++;
    }
    const char *given = option(session, "separator");
    if (given && (equal(given, "tab") || equal(given, "\\t"))) given = "\t";
    if (given && (strlen(given) != 1 || strchr("\"\r\n", *given)))
        return fail(session, BAD_USAGE, "--separator takes one ASCII character, or \"tab\"");
    if (given) separator = *given;
    reader->csv = (Csv){text, separator ? separator : csv_detect_separator(text), line};
    if (!read_headings(import)) return false;
    reader->csv.is_export = reader->column_count && equal(reader->columns->heading, "entity");
    reader_open_csv(reader);
    return read_to_end(import);
}

static bool is_whole_object(void *user, const char *heading) {
    Import *import = user;
    const char *defined = option(import->session, "define");
    const Field *found[2];
    if (is_named_by_option(import->session, heading)) return true;
    if (defined) heading = pool_format(&import->session->pool, "%s.%s", defined, heading);
    return match_fields(&import->schema, heading, found) && field_is(found[0], "json");
}

static bool open_json(Import *import, const char *text, size_t line) {
    Session *session = import->session;
    Reader *reader = &import->reader;
    if (option(session, "skip-footer"))
        return fail(session, BAD_USAGE, "--skip-footer is for CSV, and %s is JSON", import->file);
    reader->is_whole = is_whole_object;
    reader->user = import;
    reader->keeps_points =
        is_named_by_option(session, "geometry") && !is_named_by_option(session, "lon");
    for (size_t i = 0; i < session->option_count; i++)
        if (equal(session->options[i].name, "ignore") &&
            equal(session->options[i].value, "geometry"))
            reader->keeps_points = false;
    if (!import->decimal_mark) import->decimal_mark = '.';
    progress_show("reading", 0, strlen(text));
    return reader_open_json(reader, text, line) ||
           fail_at_line(import, reader->line, reader->problem, text_string(&reader->detail));
}

static bool is_json(Session *session, const char *text) {
    if (option(session, "separator") || option(session, "no-header") || option(session, "columns"))
        return false;
    const char *ending = strrchr(session->arguments[0], '.');
    return reader_sees_json(text) || (ending && !strchr(ending, '/') && strcasestr(ending, "json"));
}

bool import_open(Import *import) {
    Session *session = import->session;
    uint64_t skip = 0;
    if (!read_whole(session, "--skip", option(session, "skip"), &skip)) return false;
    const char *text = import->text;
    size_t line = 1;
    for (; line <= skip && *text; line++) {
        text += strcspn(text, "\r\n");
        text += line_end_size(text);
    }
    return (is_json(session, text) ? open_json : open_csv)(import, text, line);
}
