// From a cell's text to a value of its field's type.
#include "clients/cli/base/table.h"
#include "clients/cli/import/import.h"
#include "clients/cli/import/number.h"

#include <strings.h>

bool cell_is_empty(const Import *import, const char *cell) {
    const Session *session = import->session;
    for (size_t i = 0; i < session->option_count; i++)
        if (equal(session->options[i].name, "null") && equal(session->options[i].value, cell))
            return true;
    return !*cell;
}

const char *cell_unguarded(const char *cell) {
    return cell + (*cell == '\'' && looks_like_formula(cell));
}

void cells_learn_decimal_mark(Import *import) {
    for (size_t i = 0; i < import->binding_count && !import->decimal_mark; i++) {
        const Binding *binding = &import->bindings[i];
        const char *cell = csv_cell(&import->csv, binding->column);
        if (!field_is_float(&binding->field) && !field_is_integer(&binding->field)) continue;
        if (cell_is_empty(import, cell)) continue;
        char json[MAX_NUMBER_BYTES];
        bool with_point = number_read(cell, '.', json);
        if (with_point == number_read(cell, ',', json)) continue;
        import->decimal_mark = with_point ? '.' : ',';
        import->decimal_line = import->csv.line;
    }
}

static bool refuse(Import *import, const Binding *binding, const char *problem) {
    enum { MOST_BYTES = 60 };
    const char *cell = csv_cell(&import->csv, binding->column);
    size_t size = utf8_cut(cell, MOST_BYTES);
    return fail(import->session, FAILURE, "%s, line %zu, column %s: \"%.*s%s\" %s", import->file,
                import->csv.line, binding->heading, (int)size, cell, cell[size] ? "…" : "",
                problem);
}

static const char *mark_name(char mark) {
    return mark == ',' ? "comma" : "point";
}

static bool write_number(Import *import, const Binding *binding, const char *cell, Text *out) {
    Pool *pool = &import->session->pool;
    const char *special = field_is_float(&binding->field) ? number_read_special(cell) : NULL;
    if (special) {
        text_add(out, special);
        return true;
    }
    char mark = import->decimal_mark ? import->decimal_mark : '.', other = mark == '.' ? ',' : '.';
    char json[MAX_NUMBER_BYTES], other_json[MAX_NUMBER_BYTES];
    if (!number_read(cell, mark, json)) {
        if (!number_read(cell, other, other_json))
            return refuse(import, binding,
                          "is not a number; if it means no value, give it to --null");
        const char *witness = import->decimal_line
                                  ? pool_format(pool, "line %zu has", import->decimal_line)
                                  : "--decimal says";
        return refuse(import, binding,
                      pool_format(pool, "needs a decimal %s, but %s a %s", mark_name(other),
                                  witness, mark_name(mark)));
    }
    // Where commas separate cells, a point is a decimal point.
    bool is_settled = import->decimal_mark || (import->csv.separator == ',' && !strchr(cell, ','));
    if (!is_settled && number_read(cell, other, other_json) && !equal(json, other_json))
        return refuse(import, binding,
                      pool_format(pool,
                                  "is %s with --decimal point and %s with --decimal comma; "
                                  "say which",
                                  json, other_json));
    bool is_wide = field_is(&binding->field, "i64") || field_is(&binding->field, "u64");
    if (is_wide && is_digits(json + (*json == '-')))
        json_write_string(out, json);
    else
        text_add(out, json);
    return true;
}

// A marker that is false writes nothing, and so is left out.
static bool write_truth(Import *import, const Binding *binding, const char *cell, Text *out) {
    static const char *const words[] = {"false", "true", "no", "yes", "0", "1", "n", "y"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(cell, words[i]) != 0) continue;
        text_add(out, i % 2 ? "true" : field_is(&binding->field, "bool") ? "false" : "");
        return true;
    }
    return refuse(import, binding, "is not true or false, yes or no, 1 or 0");
}

// The enum's value in its own letter case, if only one fits. The daemon refuses the rest.
static const char *enum_value(const Field *field, const char *cell) {
    const cJSON *values = json_get(field->spec, "values"), *value;
    const char *found = NULL;
    cJSON_ArrayForEach(value, values) {
        if (!cJSON_IsString(value) || strcasecmp(value->valuestring, cell) != 0) continue;
        if (found) return cell;
        found = value->valuestring;
    }
    return found ? found : cell;
}

// Digits are a name like any other, unless the file has a column of ids for them to point to.
static void write_reference(const Import *import, const char *cell, Text *out) {
    if (import->id_column != NO_COLUMN && is_digits(cell) && *cell != '0')
        text_add(out, cell);
    else
        json_write_string(out, cell);
}

bool cell_write(Import *import, const Binding *binding, Text *out) {
    const Field *field = &binding->field;
    const char *cell = csv_cell(&import->csv, binding->column);
    if (cell_is_empty(import, cell)) return true;
    cell = cell_unguarded(cell);
    if (field_is_float(field) || field_is_integer(field))
        return write_number(import, binding, cell, out);
    if (field_is(field, "bool") || field_is(field, "marker"))
        return write_truth(import, binding, cell, out);
    if (field_is(field, "string") || field_is(field, "enum")) {
        json_write_string(out, enum_value(field, cell));
    } else if (field_is(field, "entity")) {
        write_reference(import, cell, out);
    } else if (field_is(field, "entities") && *cell != '[') {
        text_add(out, "[");
        write_reference(import, cell, out);
        text_add(out, "]");
    } else {
        cJSON *value = json_is_value(cell) ? cJSON_ParseWithOpts(cell, NULL, true) : NULL;
        bool is_json = value;
        cJSON_Delete(value);
        if (is_json)
            text_add(out, cell);
        else if (field_is(field, "json"))
            json_write_string(out, cell);
        else
            return refuse(import, binding, "is not JSON, as in [1, 2, 3]");
    }
    return true;
}
