// Decides which column goes to which field.
#include "clients/cli/import/import.h"

#include <wctype.h>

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

bool same_name(const char *a, const char *b) {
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

size_t match_fields(const Schema *schema, const char *heading, const Field *found[2]) {
    size_t count = 0;
    for (int strictness = 0; strictness < 3 && !count; strictness++)
        for (size_t i = 0; i < schema->count; i++)
            if (is_named(&schema->fields[i], heading, strictness) && count++ < 2)
                found[count - 1] = &schema->fields[i];
    return count;
}

const char *column_of_option(Session *session, const GivenOption *given) {
    const char *name = given->name, *sign = strrchr(given->value, '=');
    if (equal(name, "key") || equal(name, "ignore") || (equal(name, "link") && !sign))
        return given->value;
    bool has_column =
        equal(name, "map") || equal(name, "link") || equal(name, "type") || equal(name, "missing");
    if (!has_column || !sign) return NULL;
    return pool_format(&session->pool, "%.*s", (int)(sign - given->value), given->value);
}

// The columns with this heading. Returns how many, and the last.
static size_t match_columns(const Reader *reader, const char *name, size_t *column) {
    size_t count = 0;
    for (int is_loose = 0; is_loose < 2 && !count; is_loose++) {
        for (size_t i = 0; i < reader->column_count; i++) {
            if (!(is_loose ? same_name : equal)(reader->columns[i].heading, name)) continue;
            *column = i;
            count++;
        }
    }
    return count;
}

static bool has_headings(const Session *session) {
    return !option(session, "no-header") || option(session, "columns");
}

bool column_find(Import *import, const char *name, size_t *column) {
    Session *session = import->session;
    const Reader *reader = &import->reader;
    size_t count = match_columns(reader, name, column);
    if (count == 1) return true;
    if (count)
        return fail(session, FAILURE, "%s has %zu columns \"%s\"; give the number of one",
                    import->file, count, name);
    *column = is_digits(name) ? strtoull(name, NULL, 10) - 1 : NO_COLUMN;
    if (*column < reader->column_count) return true;
    if (!has_headings(session))
        return fail(session, FAILURE, "%s has no column \"%s\"; its columns are 1 to %zu",
                    import->file, name, reader->column_count);
    Text *headings = pool_text(&session->pool);
    for (size_t i = 0; i < reader->column_count && i < 20; i++)
        text_format(headings, "%s\"%.40s\"", i ? ", " : "", reader->columns[i].heading);
    const char *source = reader_is_csv(reader) && !option(session, "columns")
                             ? pool_format(&session->pool, "line %zu", reader->start_line - 1)
                             : "it";
    return fail(session, FAILURE, "%s has no column \"%s\"; %s has %s", import->file, name, source,
                headings->size ? headings->bytes : "none");
}

static Binding *add_binding(Import *import, size_t column) {
    Pool *pool = &import->session->pool;
    const char *heading = import->reader.columns[column].heading;
    Binding *binding = &import->bindings[import->binding_count++];
    binding->column = column;
    binding->heading =
        *heading ? pool_format(pool, "\"%s\"", heading) : pool_format(pool, "%zu", column + 1);
    return binding;
}

// `advice` says what to do if `name` is no field.
static bool bind(Import *import, size_t column, const char *name, const char *advice) {
    Session *session = import->session;
    Binding *binding = add_binding(import, column);
    const Field *found[2];
    size_t count = match_fields(&import->schema, name, found);
    if (!count)
        return fail(session, FAILURE, "%s, column %s: no field \"%s\" in world \"%s\"; %s",
                    import->file, binding->heading, name, world_name(session), advice);
    if (count > 1)
        return fail(session, FAILURE, "%s, column %s: \"%s\" could be %s or %s; choose with --map",
                    import->file, binding->heading, name, found[0]->path, found[1]->path);
    binding->field = *found[0];
    return true;
}

static bool bind_link(Import *import, size_t column, const char *relation) {
    Session *session = import->session;
    Binding *binding = add_binding(import, column);
    binding->field = schema_find(session, &import->schema, relation);
    binding->is_new = !*binding->field.type && !binding->field.name;
    if (binding->is_new) binding->field.type = "entity";
    return field_is(&binding->field, "entity") || field_is(&binding->field, "entities") ||
           fail(session, FAILURE, "--link: %s is not a relation", relation);
}

static bool bind_options(Import *import, bool *is_taken) {
    Session *session = import->session;
    for (size_t i = 0; i < session->option_count; i++) {
        const GivenOption *given = &session->options[i];
        const char *name = column_of_option(session, given);
        size_t column;
        if (!name && equal(given->name, "map"))
            return fail(session, BAD_USAGE, "--map takes COLUMN=FIELD, not \"%s\"", given->value);
        if (!name || equal(given->name, "type") || equal(given->name, "missing")) continue;
        if (!column_find(import, name, &column)) return false;
        is_taken[column] = true;
        if (equal(given->name, "ignore")) continue;
        const char *target = given->value[strlen(name)] ? given->value + strlen(name) + 1 : NULL;
        if (equal(given->name, "link")
                ? !bind_link(import, column, target ? target : define_name(import, column))
                : !bind(import, column, target ? target : "Name", "define it first"))
            return false;
    }
    return true;
}

static bool is_bound(const Import *import, const char *path) {
    for (size_t i = 0; i < import->binding_count; i++)
        if (equal(import->bindings[i].field.path, path)) return true;
    return false;
}

// To a field of the component of --define, which an earlier import may have defined.
static bool bind_defined(Import *import, size_t column, const char *component) {
    Session *session = import->session;
    Pool *pool = &session->pool;
    const char *first = pool_format(pool, "%s.%s", component, define_name(import, column));
    const char *path = first;
    for (size_t number = 2; is_bound(import, path); number++)
        path = pool_format(pool, "%s_%zu", first, number);
    if (*schema_find(session, &import->schema, component).type)
        return bind(import, column, path,
                    "the component is defined already, so add the field or --ignore the column");
    Binding *binding = add_binding(import, column);
    binding->field = (Field){component, path + strlen(component) + 1, path, ""};
    binding->is_new = true;
    return true;
}

static bool starts_with_an_id(Import *import, size_t column) {
    Cell cell = {0};
    while (!cell.kind && reader_next(&import->reader)) cell = cell_read(import, column);
    bool is_id = !cell.kind || is_digits(cell.text);
    reader_rewind(&import->reader);
    return is_id;
}

// Where headings need not name fields, "Entity" may well mean something else.
static void find_id_column(Import *import, bool *is_taken) {
    Session *session = import->session;
    bool is_strict = option(session, "map") || option(session, "define");
    for (size_t column = 0; column < import->reader.column_count; column++) {
        const char *heading = import->reader.columns[column].heading;
        if (is_strict ? !equal(heading, "entity") || !starts_with_an_id(import, column)
                      : !same_name(heading, "entity"))
            continue;
        import->links_by_id = true;
        for (size_t i = 0; i < import->binding_count; i++)
            if (import->bindings[i].column == column &&
                equal(import->bindings[i].field.path, "Name"))
                import->links_by_id = false;
        if (!is_taken[column]) import->id_column = column;
        is_taken[column] = true;
        return;
    }
}

// The way for a column that no option names.
static bool bind_by_heading(Import *import, size_t number) {
    Session *session = import->session;
    const Column *column = &import->reader.columns[number];
    const char *defined = option(session, "define");
    const Field *found[2];
    if (column->is_blank && column->has_members) return true;
    if (!*column->heading && option(session, "columns")) return true;
    if (defined) return bind_defined(import, number, defined);
    if (option(session, "map") || !has_headings(session)) return true;
    if (column->is_blank && !match_fields(&import->schema, column->heading, found)) return true;
    if (!*column->heading)
        return fail(session, FAILURE,
                    "%s, line %zu: column %zu has no heading; name it, or leave it out with "
                    "--ignore %zu",
                    import->file, import->reader.start_line - 1, number + 1, number + 1);
    bool is_shape = !reader_is_csv(&import->reader) && equal(column->heading, "geometry");
    return bind(import, number, column->heading,
                is_shape ? "a geometry that is not a Point goes to a json field, so use --define, "
                           "--map or --ignore"
                         : "define it, or use --define, --map or --ignore");
}

static bool read_missing(Import *import, const GivenOption *given) {
    static const char *const ways[] = {"default", "nan", "omit", "reject"};
    Session *session = import->session;
    const char *name = column_of_option(session, given);
    size_t column = NO_COLUMN, way = 0;
    if (name && !column_find(import, name, &column)) return false;
    while (way < COUNT_OF(ways) &&
           !same_name(ways[way], given->value + (name ? strlen(name) + 1 : 0)))
        way++;
    if (way == COUNT_OF(ways))
        return fail(session, BAD_USAGE, "--missing takes default, nan, omit or reject, not \"%s\"",
                    given->value);
    for (size_t i = 0; i < import->binding_count; i++)
        if (!name || import->bindings[i].column == column)
            import->bindings[i].missing = (Missing)way;
    return true;
}

static bool read_choices(Import *import) {
    Session *session = import->session;
    const char *by = option(session, "link-by");
    if (by && !equal(by, "id") && !equal(by, "name"))
        return fail(session, BAD_USAGE, "--link-by takes name or id");
    if (by) import->links_by_id = equal(by, "id");
    for (int names_column = 0; names_column < 2; names_column++) {
        for (size_t i = 0; i < session->option_count; i++) {
            const GivenOption *given = &session->options[i];
            if (equal(given->name, "missing") && (bool)strchr(given->value, '=') == names_column &&
                !read_missing(import, given))
                return false;
        }
    }
    return true;
}

bool columns_bind(Import *import) {
    Session *session = import->session;
    size_t count = import->reader.column_count;
    bool *is_taken = pool_zeroed(&session->pool, count, sizeof *is_taken);
    import->bindings =
        pool_zeroed(&session->pool, count + session->option_count, sizeof *import->bindings);
    if (!bind_options(import, is_taken)) return false;
    find_id_column(import, is_taken);
    for (size_t column = 0; column < count; column++)
        if (!is_taken[column] && !bind_by_heading(import, column)) return false;
    if (!import->binding_count && !has_headings(session))
        return fail(session, BAD_USAGE, "--no-header needs --map, --key, --columns or --define");
    return read_choices(import);
}
