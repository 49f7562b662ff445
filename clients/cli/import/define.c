// The components that --define and --link bring: names from headings, and types from cells.
#include "clients/cli/import/import.h"
#include "clients/cli/import/number.h"

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <strings.h>

enum { MAX_NAME_BYTES = 60 }; // Of the daemon's 64, which leaves room for "_2".

// "Größe" becomes "Grosse", and what has no such spelling a question mark.
static const char *in_ascii(Pool *pool, const char *text) {
    size_t size = strlen(text), room = 8 * size;
    char *ascii = pool_zeroed(pool, room + 1, 1), *to = ascii;
    iconv_t converter = iconv_open("ASCII//TRANSLIT", "UTF-8");
    if ((intptr_t)converter == -1) return text;
    iconv(converter, (char **)&text, &size, &to, &room);
    iconv_close(converter);
    return ascii;
}

const char *define_name(Import *import, size_t column) {
    Pool *pool = &import->session->pool;
    Text *name = pool_text(pool);
    bool is_apart = false;
    for (const char *at = in_ascii(pool, import->reader.columns[column].heading); *at; at++) {
        bool is_valid = *at == '_' || (isascii(*at) && isalnum(*at));
        if (is_valid && (name->size ? is_apart : isdigit(*at))) text_add(name, "_");
        if (is_valid) text_append(name, at, 1);
        is_apart = !is_valid;
    }
    if (!name->size) text_format(name, "column_%zu", column + 1);
    if (name->size > MAX_NAME_BYTES) text_resize(name, MAX_NAME_BYTES);
    return name->bytes;
}

// What a column's cells are as numbers, given one of the decimal marks.
typedef struct Numbers {
    size_t count;
    size_t lookalikes; // Such as 007 or (12), which a field for numbers would take.
    bool has_fraction, has_negative;
    bool exceeds_i32, exceeds_f64, exceeds_i64, exceeds_u64;
    size_t other_line;      // Of the first cell that is no number,
    const char *other_text; // and its text.
    bool others_differ;
    const char *change; // What becomes of the first cell that is rounded or loses its grouping.
} Numbers;

typedef struct Tally {
    size_t values, truths, containers, specials;
    bool has_gap, has_inexact_json;
    Numbers numbers[2]; // With a point, and with a comma.
} Tally;

// A code or a phone number such as 007, +4712345 or (12) would not come back as it was written.
static bool is_plain_number(const char *text) {
    text += *text == '-';
    if (!*text || (text[0] == '0' && isdigit((unsigned char)text[1]))) return false;
    return !strchr("+(", *text) && text[strlen(text) - 1] != '-';
}

static void count_number(Numbers *numbers, const char *json, bool has_mark) {
    numbers->count++;
    if (has_mark || !is_digits(json + (*json == '-')) || equal(json, "-0")) {
        numbers->has_fraction = true;
        return;
    }
    bool is_negative = *json == '-';
    errno = 0;
    uint64_t size = strtoull(json + is_negative, NULL, 10);
    numbers->has_negative |= is_negative;
    numbers->exceeds_u64 |= errno != 0;
    numbers->exceeds_i32 |= size > (uint64_t)INT32_MAX + is_negative;
    numbers->exceeds_i64 |= size > (uint64_t)INT64_MAX + is_negative;
    numbers->exceeds_f64 |= !number_survives_double(json);
}

// A phone number or an address may look like a number in groups of three digits.
static const char *describe_change(Import *import, const char *text, char mark, const char *json) {
    bool is_whole = is_digits(json + (*json == '-'));
    bool is_grouped = text[strspn(text, mark == '.' ? "0123456789eE+-." : "0123456789eE+-,")];
    if (!is_grouped && (is_whole || !number_is_rounded(json))) return NULL;
    Text *change = pool_text(&import->session->pool);
    text_format(change, "\"%s\" on line %zu is read as ", text, import->reader.line);
    if (is_whole)
        text_add(change, json);
    else
        json_write_number(change, strtod(json, NULL));
    return change->bytes;
}

static void count_cell(Import *import, Tally *tally, Cell cell) {
    if (cell.kind == CELL_NULL || !*cell.text) {
        tally->has_gap = true;
        return;
    }
    const char *text = cell.kind == CELL_TEXT ? cell_unguarded(cell.text) : cell.text;
    tally->values++;
    if (number_read_special(text)) {
        tally->specials++;
        return;
    }
    if (cell.kind == CELL_JSON) {
        tally->containers += *text == '[' || *text == '{';
        tally->has_inexact_json |= json_value_problem(text) != NULL;
    }
    if (cell.kind != CELL_STRING)
        tally->truths += strcasecmp(text, "true") == 0 || strcasecmp(text, "false") == 0;
    for (size_t i = 0; i < 2; i++) {
        Numbers *numbers = &tally->numbers[i];
        char json[MAX_NUMBER_BYTES], mark = ".,"[cell.kind == CELL_TEXT ? i : 0];
        bool is_number = number_read(text, mark, json);
        bool is_plain = is_number && cell.kind != CELL_STRING && is_plain_number(text);
        numbers->lookalikes += is_number && !is_plain;
        if (is_plain) {
            count_number(numbers, json, strchr(text, mark));
            if (!numbers->change) numbers->change = describe_change(import, text, mark, json);
        } else if (!numbers->other_line) {
            numbers->other_line = import->reader.line;
            numbers->other_text =
                pool_format(&import->session->pool, "%.*s", (int)utf8_cut(text, 40), text);
        } else if (!equal(text, numbers->other_text)) {
            numbers->others_differ = true;
        }
    }
}

// A column in which every cell is a number with one mark, and not with the other, tells the mark.
// Points alone, as in 192.168.100.200, do not tell that it is a comma.
static void learn_decimal_mark(Import *import, const Tally *tallies) {
    for (size_t mark = 0; mark < 2; mark++) {
        for (size_t i = 0; i < import->binding_count && !import->decimal_mark; i++) {
            const Numbers *numbers = tallies[i].numbers;
            if (numbers[mark].other_line || !numbers[!mark].other_line) continue;
            if (mark && !numbers[mark].has_fraction) continue;
            import->decimal_mark = ".,"[mark];
            import->decimal_line = numbers[!mark].other_line;
        }
    }
}

static const char *number_type(const Binding *binding, const Tally *tally, const Numbers *numbers) {
    bool needs_nan = tally->specials || (tally->has_gap && binding->missing == MISSING_NAN);
    if (numbers->has_fraction || needs_nan) return numbers->exceeds_f64 ? "string" : "f64";
    if (!numbers->exceeds_i64) return numbers->exceeds_i32 ? "i64" : "i32";
    return numbers->exceeds_u64 || numbers->has_negative ? "string" : "u64";
}

static const char *infer_type(Import *import, const Binding *binding, const Tally *tally) {
    const Numbers *numbers = &tally->numbers[import->decimal_mark == ','];
    if (tally->containers) return tally->has_inexact_json ? "string" : "json";
    if (tally->values && tally->truths == tally->values) return "bool";
    if (numbers->count && !numbers->other_line) {
        const char *type = number_type(binding, tally, numbers);
        if (numbers->change && !equal(type, "string"))
            report_note(import, ", column %s: %s; --type can keep the column as text",
                        binding->heading, numbers->change);
        return type;
    }
    // They may be meant as numbers, with a typing error or a word for "no value" among them.
    size_t count = numbers->count + numbers->lookalikes;
    if (count && (!numbers->others_differ || 10 * count >= 9 * tally->values))
        report_note(import,
                    ", column %s is text, since line %zu has \"%s\"; --null or --type changes that",
                    binding->heading, numbers->other_line, numbers->other_text);
    return "string";
}

static bool infer_types(Import *import) {
    Tally *tallies = pool_zeroed(&import->session->pool, import->binding_count, sizeof *tallies);
    Reader *reader = &import->reader;
    for (size_t row = 0; reader_next(reader); row++) {
        if (!report_progress(import, "typing", row)) return false;
        for (size_t i = 0; i < import->binding_count && !reader->problem; i++)
            if (!*import->bindings[i].field.type)
                count_cell(import, &tallies[i], cell_read(import, import->bindings[i].column));
    }
    reader_rewind(reader);
    learn_decimal_mark(import, tallies);
    for (size_t i = 0; i < import->binding_count; i++) {
        Binding *binding = &import->bindings[i];
        if (!*binding->field.type) binding->field.type = infer_type(import, binding, &tallies[i]);
    }
    return true;
}

static bool is_type(const char *type) {
    static const char *const types[] = {"bool", "i8",  "i16", "i32", "i64",    "u8",   "u16",
                                        "u32",  "u64", "f32", "f64", "string", "json", "entity"};
    size_t size = strcspn(type, "[");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strlen(types[i]) == size && starts_with(type, types[i])) return true;
    return false;
}

static bool read_given_type(Import *import, const GivenOption *given) {
    Session *session = import->session;
    const char *name = column_of_option(session, given);
    const char *type = name ? given->value + strlen(name) + 1 : "";
    size_t column;
    if (!option(session, "define")) return fail(session, BAD_USAGE, "--type goes with --define");
    if (!is_type(type))
        return fail(session, BAD_USAGE,
                    "--type takes COLUMN=TYPE, as in zip=string or lat=f32, not \"%s\"",
                    given->value);
    if (!column_find(import, name, &column)) return false;
    for (size_t i = 0; i < import->binding_count; i++) {
        Binding *binding = &import->bindings[i];
        if (binding->column != column) continue;
        if (binding->is_new && binding->field.name) binding->field.type = type;
        if (field_is(&binding->field, type)) return true;
        return fail(session, FAILURE, "--type: %s has the type %s already", binding->field.path,
                    binding->field.type);
    }
    return fail(session, BAD_USAGE, "--type: the column \"%s\" is not read", name);
}

static void write_definitions(Import *import) {
    Text *out = import->definitions, *fields = pool_text(&import->session->pool);
    const char *record = option(import->session, "define");
    text_add(out, "[");
    for (size_t i = 0; i < import->binding_count; i++) {
        const Field *field = &import->bindings[i].field;
        if (!import->bindings[i].is_new || !field->name) continue;
        json_write_key(fields, field->name);
        json_write_string(fields, field->type);
    }
    if (record && !*schema_find(import->session, &import->schema, record).type) {
        text_format(out, "{\"name\":%s", pool_quote(&import->session->pool, record));
        if (fields->size) text_format(out, ",\"fields\":{%s}", fields->bytes);
        text_add(out, "}");
    }
    for (size_t i = 0; i < import->binding_count; i++) {
        const Field *field = &import->bindings[i].field;
        if (!import->bindings[i].is_new || field->name) continue;
        json_write_comma(out);
        text_format(out, "{\"name\":%s,\"relation\":{}}",
                    pool_quote(&import->session->pool, field->component));
    }
    text_add(out, "]");
}

bool define_components(Import *import) {
    Session *session = import->session;
    for (size_t i = 0; i < session->option_count; i++)
        if (equal(session->options[i].name, "type") &&
            !read_given_type(import, &session->options[i]))
            return false;
    cells_learn_decimal_mark(import);
    bool lacks_types = false;
    for (size_t i = 0; i < import->binding_count; i++)
        lacks_types |= !*import->bindings[i].field.type;
    if (lacks_types && !infer_types(import)) return false;
    write_definitions(import);
    return true;
}

void define_show(Session *session, const cJSON *definitions) {
    const cJSON *definition, *field;
    cJSON_ArrayForEach(definition, definitions) {
        Text *types = pool_text(&session->pool);
        const cJSON *fields = json_get(definition, "fields");
        cJSON_ArrayForEach(field, fields) {
            text_format(types, " %s:%s", field->string, field->valuestring);
        }
        if (json_get(definition, "relation")) text_add(types, " --relation");
        print_format(stdout, PLAIN, "defined %s", json_get_string(definition, "name"));
        print(stdout, CYAN, types->bytes);
        putchar('\n');
    }
}
