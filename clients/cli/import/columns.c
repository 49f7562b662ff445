// Finds the header among the first rows, and decides which column goes to which field.
#include "clients/cli/import/import.h"

#include <wctype.h>

enum { MAX_ROWS_ABOVE_HEADER = 50 };

// The next letter or digit in lower case, or 0 at the end.
static uint32_t next_letter(const char **text) {
    while (**text) {
        uint32_t character;
        size_t size = utf8_read(*text, &character);
        *text += size ? size : 1;
        if (character >= 0xFF01 && character <= 0xFF5E) character -= 0xFEE0; // Full width.
        if (iswalnum(character)) return towlower(character);
    }
    return 0;
}

// "Max HP", "max_hp" and "maxHp" are one name.
static bool same_name(const char *a, const char *b) {
    for (size_t count = 0;; count++) {
        uint32_t letter = next_letter(&a);
        if (letter != next_letter(&b)) return false;
        if (!letter) return count;
    }
}

static bool is_named(const Field *field, const char *name, int strictness) {
    if (strictness == 0) return equal(field->path, name);
    if (strictness == 1) return !field_is(field, "record") && same_name(field->path, name);
    return field->name && same_name(field->name, name);
}

// The fields that a name can mean: by path as written, by path in any case, or by a field's own
// name. Returns how many, and the first two.
static size_t match_fields(const Schema *schema, const char *name, const Field *found[2]) {
    size_t count = 0;
    for (int strictness = 0; strictness < 3 && !count; strictness++)
        for (size_t i = 0; i < schema->count; i++)
            if (is_named(&schema->fields[i], name, strictness) && count++ < 2)
                found[count - 1] = &schema->fields[i];
    return count;
}

// The column that a --map, --key or --ignore names; NULL for any other option.
static const char *column_of_option(Session *session, const GivenOption *given) {
    if (equal(given->name, "key") || equal(given->name, "ignore")) return given->value;
    const char *sign = equal(given->name, "map") ? strrchr(given->value, '=') : NULL;
    return sign ? pool_format(&session->pool, "%.*s", (int)(sign - given->value), given->value)
                : NULL;
}

// The columns of the current row with this heading. Returns how many, and the last.
static size_t match_columns(const Csv *csv, const char *name, size_t *column) {
    size_t count = 0;
    for (int is_loose = 0; is_loose < 2 && !count; is_loose++) {
        for (size_t i = 0; i < csv->count; i++) {
            if (!(is_loose ? same_name : equal)(cell_unguarded(csv_cell(csv, i)), name)) continue;
            *column = i;
            count++;
        }
    }
    return count;
}

// How many of the current row's cells are headings that the options or the world know.
static size_t header_score(Import *import) {
    Session *session = import->session;
    size_t score = 0, column;
    for (size_t i = 0; i < session->option_count; i++) {
        const char *name = column_of_option(session, &session->options[i]);
        if (name && match_columns(&import->csv, name, &column)) score++;
    }
    const Field *found[2];
    for (size_t i = 0; i < import->csv.used_count && !option(session, "map"); i++)
        if (match_fields(&import->schema, csv_cell(&import->csv, i), found)) score++;
    return score;
}

// Reads the header: the first of the rows that know most headings. If none knows any, it is the
// first of those with most cells. Without a header, it is the first row of data.
static bool read_header(Import *import, Csv *before) {
    Csv *csv = &import->csv;
    bool has_header = !option(import->session, "no-header");
    size_t best_score = 0, best_width = 0;
    for (size_t rows = 0; rows <= MAX_ROWS_ABOVE_HEADER; rows++) {
        Csv place = {csv->at, csv->separator, csv->next_line};
        if (!csv_next(csv)) break;
        if (csv_is_remark(csv)) continue;
        size_t score = has_header ? header_score(import) : 0;
        if (score > best_score || (!best_score && csv->used_count > best_width)) {
            best_score = score;
            best_width = csv->used_count;
            *before = place;
        }
        if (!has_header) break;
    }
    if (!best_width) return fail(import->session, FAILURE, "%s has no rows", import->file);
    csv->at = before->at;
    csv->next_line = before->next_line;
    csv_next(csv);
    import->width = has_header ? csv->used_count : csv->count;
    return !csv->problem || fail(import->session, FAILURE, "%s, line %zu: %s", import->file,
                                 csv->line, csv->problem);
}

// By its heading, or else by its number.
static bool find_column(Import *import, const char *name, size_t *column) {
    Session *session = import->session;
    bool has_header = !option(session, "no-header");
    size_t count = has_header ? match_columns(&import->csv, name, column) : 0;
    if (count == 1) return true;
    if (count)
        return fail(session, FAILURE, "%s has %zu columns \"%s\"; give the number of one",
                    import->file, count, name);
    *column = is_digits(name) ? strtoull(name, NULL, 10) - 1 : NO_COLUMN;
    if (*column < import->width) return true;
    if (!has_header)
        return fail(session, FAILURE, "%s has no column \"%s\"; its columns are 1 to %zu",
                    import->file, name, import->width);
    Text *headings = pool_text(&session->pool);
    for (size_t i = 0; i < import->width && i < 20; i++)
        text_format(headings, "%s\"%.40s\"", i ? ", " : "", csv_cell(&import->csv, i));
    return fail(session, FAILURE, "%s has no column \"%s\"; line %zu has %s", import->file, name,
                import->csv.line, headings->bytes);
}

// `complaint` says what to do if `name` is no field.
static bool bind(Import *import, size_t column, const char *name, const char *complaint) {
    Session *session = import->session;
    const char *heading =
        option(session, "no-header") || !*csv_cell(&import->csv, column)
            ? pool_format(&session->pool, "%zu", column + 1)
            : pool_format(&session->pool, "\"%s\"", csv_cell(&import->csv, column));
    const Field *found[2];
    size_t count = match_fields(&import->schema, name, found);
    if (!count)
        return fail(session, FAILURE, "%s, column %s: no field \"%s\" in world \"%s\"; %s",
                    import->file, heading, name, world_name(session), complaint);
    if (count > 1)
        return fail(session, FAILURE, "%s, column %s: \"%s\" could be %s or %s; choose with --map",
                    import->file, heading, name, found[0]->path, found[1]->path);
    import->bindings[import->binding_count++] = (Binding){column, heading, *found[0]};
    return true;
}

static bool bind_options(Import *import, bool *is_taken) {
    Session *session = import->session;
    for (size_t i = 0; i < session->option_count; i++) {
        const GivenOption *given = &session->options[i];
        const char *name = column_of_option(session, given);
        size_t column;
        if (!name && equal(given->name, "map"))
            return fail(session, BAD_USAGE, "--map takes COLUMN=FIELD, not \"%s\"", given->value);
        if (!name) continue;
        if (!find_column(import, name, &column)) return false;
        is_taken[column] = true;
        if (equal(given->name, "ignore")) continue;
        const char *field = equal(given->name, "key") ? "Name" : given->value + strlen(name) + 1;
        if (!bind(import, column, field, "define it first")) return false;
    }
    return true;
}

bool columns_bind(Import *import) {
    Session *session = import->session;
    Csv *csv = &import->csv, before = {0};
    size_t first_line = csv->next_line;
    if (!read_header(import, &before)) return false;
    bool *is_taken = pool_zeroed(&session->pool, csv->count, sizeof *is_taken);
    import->bindings =
        pool_zeroed(&session->pool, csv->count + session->option_count, sizeof *import->bindings);
    if (!bind_options(import, is_taken)) return false;

    if (option(session, "no-header")) {
        csv->at = before.at;
        csv->next_line = before.next_line;
        return import->binding_count ||
               fail(session, BAD_USAGE, "--no-header needs --map or --key");
    }
    for (size_t column = 0; column < import->width && !option(session, "map"); column++) {
        const char *heading = csv_cell(csv, column);
        if (is_taken[column]) continue;
        if (same_name(heading, "entity"))
            import->id_column = column;
        else if (!*heading)
            return fail(session, FAILURE,
                        "%s, line %zu: column %zu has no heading; name it, or "
                        "leave it out with --ignore %zu",
                        import->file, csv->line, column + 1, column + 1);
        else if (!bind(import, column, heading, "define it, or use --map or --ignore"))
            return false;
    }
    if (!header_score(import) && import->id_column == NO_COLUMN)
        return fail(session, FAILURE,
                    "%s: with only numbers for columns, a header cannot be told from data; "
                    "give --no-header, and --skip 1 if there is one",
                    import->file);
    if (csv->line > first_line) {
        print_format(stderr, DIM, "%s: the header is on line %zu", import->file, csv->line);
        fputc('\n', stderr);
    }
    return true;
}
