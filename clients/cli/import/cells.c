// From a cell to a value of its field's type. What the daemon would refuse is found here, so that
// every bad row is known before anything is sent.
#include "clients/cli/base/table.h"
#include "clients/cli/import/import.h"
#include "clients/cli/import/number.h"

#include <errno.h>
#include <math.h>
#include <strings.h>

enum { MAX_NAME_BYTES = 1024 };

// A value on its way from a column of the last row into `out`.
typedef struct Writer {
    Import *import;
    Binding *binding;
    Text *out;
    bool is_item; // Of a list or an object within the cell.
} Writer;

#define REFUSE(writer, cell, ...)                                                                  \
    row_refuse((writer)->import, (writer)->import->row_count - 1, (writer)->binding, (cell).text,  \
               __VA_ARGS__)

Cell cell_read(const Import *import, size_t column) {
    Cell cell = reader_cell(&import->reader, column);
    for (const char **null = import->nulls; *null; null++)
        if (equal(*null, cell.text)) return (Cell){CELL_EMPTY, ""};
    return cell;
}

const char *cell_unguarded(const char *text) {
    return text + (*text == '\'' && looks_like_formula(text));
}

static bool is_number(const Field *field) {
    return field_is_float(field) || field_is_integer(field);
}

void cells_learn_decimal_mark(Import *import) {
    Reader *reader = &import->reader;
    while (!import->decimal_mark && reader_next(reader)) {
        for (size_t i = 0; i < import->binding_count && !import->decimal_mark; i++) {
            if (reader->problem || !is_number(&import->bindings[i].field)) continue;
            const char *text = cell_read(import, import->bindings[i].column).text;
            if (!text[strspn(text, "0123456789")]) continue;
            char json[MAX_NUMBER_BYTES];
            bool with_point = number_read(text, '.', json);
            if (with_point == number_read(text, ',', json)) continue;
            import->decimal_mark = with_point ? '.' : ',';
            import->decimal_line = reader->line;
        }
    }
    reader_rewind(reader);
}

static const char *mark_name(char mark) {
    return mark == ',' ? "comma" : "point";
}

static bool read_number(Writer *writer, Cell cell, char json[MAX_NUMBER_BYTES]) {
    const Import *import = writer->import;
    bool is_json = cell.kind == CELL_JSON;
    char mark = import->decimal_mark && !is_json ? import->decimal_mark : '.';
    char other = mark == '.' ? ',' : '.', other_json[MAX_NUMBER_BYTES];
    if (!number_read(cell.text, mark, json)) {
        if (!number_read(cell.text, other, other_json))
            return REFUSE(writer, cell, "is not a number; if it means no value, give it to --null");
        if (!import->decimal_line)
            return REFUSE(writer, cell, "needs --decimal %s", mark_name(other));
        return REFUSE(writer, cell, "needs a decimal %s, but line %zu has a %s", mark_name(other),
                      import->decimal_line, mark_name(mark));
    }
    // Where commas separate cells, a point is a decimal point.
    bool is_settled = is_json || import->decimal_mark ||
                      (import->reader.csv.separator == ',' && !strchr(cell.text, ','));
    if (is_settled || !number_read(cell.text, other, other_json) || equal(json, other_json))
        return true;
    return REFUSE(writer, cell, "is %s with --decimal point and %s with --decimal comma; say which",
                  json, other_json);
}

static bool write_float(Writer *writer, const Field *field, Cell cell) {
    char json[MAX_NUMBER_BYTES];
    const char *special = number_read_special(cell.text);
    if (!special && !read_number(writer, cell, json)) return false;
    bool may_overflow = !special && (strlen(json) > 30 || strpbrk(json, "eE"));
    if (may_overflow && isinf(field_is(field, "f32") ? strtof(json, NULL) : strtod(json, NULL)))
        return REFUSE(writer, cell, "is too large for %s", field->type);
    text_add(writer->out, special ? special : json);
    return true;
}

static bool write_integer(Writer *writer, const Field *field, Cell cell) {
    char json[MAX_NUMBER_BYTES];
    if (!read_number(writer, cell, json)) return false;
    bool is_negative = *json == '-', is_signed = *field->type == 'i';
    if (!is_digits(json + is_negative)) {
        double value = strtod(json, NULL);
        if (!strpbrk(json, "eE") || value != floor(value))
            return REFUSE(writer, cell, "is not a whole number, as %s needs", field->type);
        if (fabs(value) >= 0x1p53)
            return REFUSE(writer, cell, "may have lost digits; write them all out");
        snprintf(json, sizeof json, "%.0f", value);
    }
    unsigned long bits = strtoul(field->type + 1, NULL, 10);
    uint64_t most = UINT64_MAX >> (64 - bits + is_signed), least = is_signed ? most + 1 : 0;
    errno = 0;
    uint64_t size = strtoull(json + is_negative, NULL, 10);
    if (errno || size > (is_negative ? least : most))
        return REFUSE(writer, cell, "does not fit %s, which holds %s%ju to %ju", field->type,
                      is_signed ? "-" : "", (uintmax_t)least, (uintmax_t)most);
    const char *digits = size ? json : "0";
    (bits == 64 ? json_write_string : text_add)(writer->out, digits);
    return true;
}

// A marker that is false writes nothing, and so is left out.
static bool write_truth(Writer *writer, const Field *field, Cell cell) {
    static const char *const words[] = {"false", "true", "no", "yes", "0", "1", "n", "y"};
    for (size_t i = 0; i < COUNT_OF(words); i++) {
        if (strcasecmp(cell.text, words[i]) != 0) continue;
        text_add(writer->out, i % 2 ? "true" : field_is(field, "bool") ? "false" : "");
        return true;
    }
    return REFUSE(writer, cell, "is not true or false, yes or no, 1 or 0");
}

// The enum's value that is `text`, or else the only one that is but for letter case. Or NULL.
static const char *enum_value(const Field *field, const char *text) {
    const cJSON *values = json_get(field->spec, "values"), *value;
    const char *found = NULL;
    size_t count = 0;
    cJSON_ArrayForEach(value, values) {
        if (!cJSON_IsString(value) || strcasecmp(value->valuestring, text) != 0) continue;
        if (equal(value->valuestring, text)) return text;
        found = value->valuestring;
        count++;
    }
    return count == 1 ? found : NULL;
}

static bool write_text(Writer *writer, const Field *field, Cell cell) {
    const char *text = field_is(field, "enum") ? enum_value(field, cell.text) : cell.text;
    if (!text) return REFUSE(writer, cell, "is not one of the values of %s", field->path);
    if (strstr(text, NUL_IN_TEXT)) return REFUSE(writer, cell, "has U+0000, which no text holds");
    if (equal(field->path, "Name") && (strchr("#$", *text) || strlen(text) > MAX_NAME_BYTES))
        return REFUSE(writer, cell, "cannot be a Name, which has no # or $ first, and up to 1 KiB");
    json_write_string(writer->out, text);
    return true;
}

static bool is_id(Writer *writer, Cell cell) {
    const Import *import = writer->import;
    bool is_string = cell.kind == CELL_STRING;
    // A list in a CSV file is as the protocol has it.
    bool is_protocol = writer->is_item && reader_is_csv(&import->reader);
    if (!is_digits(cell.text) || *cell.text == '0' || (is_string && is_protocol)) return false;
    if (option(import->session, "link-by")) return import->links_by_id;
    // A join's column of names is one.
    const char *last_part = strrchr(import->reader.columns[writer->binding->column].heading, '.');
    if (last_part && equal(last_part, ".Name")) return false;
    // A program that turns CSV into JSON may make a string of every cell, the row's own id too.
    bool is_like_id =
        !is_string || reader_cell(&import->reader, import->id_column).kind == CELL_STRING;
    if (is_protocol || (import->links_by_id && is_like_id)) return true;
    writer->binding->has_digit_names = true;
    return false;
}

static bool write_link(Writer *writer, Cell cell) {
    if ((cell.kind == CELL_JSON && !is_digits(cell.text)) || cell.kind == CELL_NULL ||
        strstr(cell.text, NUL_IN_TEXT))
        return REFUSE(writer, cell, "is not an entity's name or id");
    Text json = {0};
    (is_id(writer, cell) ? text_add : json_write_string)(&json, cell.text);
    text_add(writer->out, key_link(writer->import, writer->binding, json.bytes));
    text_free(&json);
    return true;
}

static bool is_json(Cell cell) {
    if (cell.kind != CELL_TEXT) return cell.kind == CELL_JSON;
    return scan_is_json(cell.text) && !number_read_special(cell.text);
}

static bool write_json(Writer *writer, Cell cell) {
    if (!is_json(cell)) {
        json_write_string(writer->out, cell.text);
        return true;
    }
    const char *problem = json_value_problem(cell.text);
    if (problem) return REFUSE(writer, cell, "%s", problem);
    text_add(writer->out, cell.text);
    return true;
}

static bool write_value(Writer *writer, const Field *field, Cell cell);

// Fails for an item that has no value.
static bool write_item(const Writer *writer, const Field *field, Span value) {
    Writer inner = *writer;
    inner.is_item = true;
    Text text = {0};
    CellKind kind = cell_add_json(&text, value);
    Cell cell = {kind, text.bytes};
    size_t size = writer->out->size;
    bool is_written = write_value(&inner, field, cell) &&
                      (writer->out->size > size || REFUSE(writer, cell, "is no value"));
    text_free(&text);
    return is_written;
}

// `length` is zero for any.
static bool write_list(Writer *writer, const Field *item, size_t length, Cell cell) {
    if (*cell.text != '[' || !scan_is_json(cell.text))
        return REFUSE(writer, cell, "is not JSON, as in [1, 2, 3]");
    size_t count = 0;
    text_add(writer->out, "[");
    for (Walk walk = {cell.text}; walk_next(&walk); count++) {
        json_write_comma(writer->out);
        if (!write_item(writer, item, walk.value)) return false;
    }
    text_add(writer->out, "]");
    return !length || count == length || REFUSE(writer, cell, "does not have %zu items", length);
}

static bool write_array(Writer *writer, const Field *field, Cell cell) {
    char type[8];
    size_t size = strcspn(field->type, "[");
    snprintf(type, sizeof type, "%.*s", (int)size, field->type);
    Field item = {.path = field->path, .type = type};
    return write_list(writer, &item, strtoul(field->type + size + 1, NULL, 10), cell);
}

static bool write_links(Writer *writer, const Field *field, Cell cell) {
    Field item = {.path = field->path, .type = "entity"};
    if (*cell.text == '[' && cell.kind != CELL_STRING) return write_list(writer, &item, 0, cell);
    text_add(writer->out, "[");
    bool is_written = write_link(writer, cell);
    text_add(writer->out, "]");
    return is_written;
}

static const Field *find_member(const Schema *schema, const Field *record, Span key) {
    Text name = {0};
    scan_add_string(&name, key);
    const Field *found = NULL;
    for (const Field *each = schema->fields; each < schema->fields + schema->count; each++)
        if (each->component == record->component && each->name && equal(each->name, name.bytes))
            found = each;
    text_free(&name);
    return found;
}

static bool write_record(Writer *writer, const Field *field, Cell cell) {
    if (*cell.text != '{' || !scan_is_json(cell.text))
        return REFUSE(writer, cell, "is not a JSON object, as the record %s needs", field->path);
    text_add(writer->out, "{");
    for (Walk walk = {cell.text}; walk_next(&walk);) {
        const Field *member = find_member(&writer->import->schema, field, walk.key);
        if (!member) return REFUSE(writer, cell, "has a key that is no field of %s", field->path);
        json_write_key(writer->out, member->name);
        if (!write_item(writer, member, walk.value)) return false;
    }
    text_add(writer->out, "}");
    return true;
}

// Of the types, only these two have null among their values.
static bool writes_null(const Writer *writer, const Field *field, Cell cell) {
    if (field_is(field, "json")) return cell.kind == CELL_NULL;
    return field_is(field, "entity") && field->name &&
           (cell.kind == CELL_NULL ||
            (cell.kind == CELL_TEXT && writer->import->links_by_id && equal(cell.text, "null")));
}

static bool takes_empty_text(const Field *field) {
    if (field_is(field, "enum")) return enum_value(field, "");
    return field_is(field, "json") || (field_is(field, "string") && !equal(field->path, "Name"));
}

static bool write_value(Writer *writer, const Field *field, Cell cell) {
    if (writes_null(writer, field, cell)) {
        text_add(writer->out, "null");
        return true;
    }
    if (!cell.kind || cell.kind == CELL_NULL || (!*cell.text && !takes_empty_text(field)))
        return true;
    if (field_is_float(field)) return write_float(writer, field, cell);
    if (field_is_integer(field)) return write_integer(writer, field, cell);
    if (field_is(field, "string") || field_is(field, "enum"))
        return write_text(writer, field, cell);
    if (field_is(field, "bool") || field_is(field, "marker"))
        return write_truth(writer, field, cell);
    if (field_is(field, "entity")) return write_link(writer, cell);
    if (field_is(field, "entities")) return write_links(writer, field, cell);
    if (field_is(field, "json")) return write_json(writer, cell);
    return (field_is(field, "record") ? write_record : write_array)(writer, field, cell);
}

bool cell_write(Import *import, Binding *binding, Text *out) {
    Cell cell = cell_read(import, binding->column);
    if (cell.kind == CELL_TEXT) cell.text = cell_unguarded(cell.text);
    return write_value(&(Writer){import, binding, out}, &binding->field, cell);
}
