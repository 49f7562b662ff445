// components and define.
#include "clients/cli/base/table.h"
#include "clients/cli/command.h"
#include "clients/cli/schema.h"

static const char *const relation_flags[] = {"many", "acyclic", "cascade"};

static void show_components(Session *session, const cJSON *result) {
    Schema schema = schema_read(&session->pool, result);
    Table *table = table_create(&session->pool, (const char *[]){"name", "kind", "type", NULL});
    for (size_t i = 0, line = 0; i < schema.count; line++) {
        const Field *whole = &schema.fields[i++];
        const cJSON *relation = json_get(whole->spec, "relation");
        bool is_value = !relation && !field_is(whole, "record") && !field_is(whole, "marker");
        Text *type = pool_text(&session->pool);
        if (is_value) field_write_type(type, whole);
        for (size_t flag = 0; flag < COUNT_OF(relation_flags); flag++)
            if (cJSON_IsTrue(json_get(relation, relation_flags[flag])))
                text_format(type, "%s%s", type->size ? " " : "", relation_flags[flag]);
        for (; i < schema.count && schema.fields[i].name; i++) {
            text_format(type, "%s%s:", type->size ? " " : "", schema.fields[i].name);
            field_write_type(type, &schema.fields[i]);
        }
        table_set(table, line, 0, PLAIN, whole->component);
        table_set(table, line, 1, DIM, relation ? "relation" : is_value ? "value" : whole->type);
        table_set(table, line, 2, CYAN, type->bytes);
    }
    table_print(table);
}

bool run_components(Session *session) {
    return request_and_show(session, "component.list", NULL, show_components);
}

// Whether the word is "f32," or "f32,y:f32", which would otherwise define an enum.
static bool has_comma_after_type(const char *word) {
    static const char *const types[] = {"bool", "i8",  "i16", "i32", "i64",    "u8",     "u16",
                                        "u32",  "u64", "f32", "f64", "string", "entity", "json"};
    const char *comma = strchr(word, ',');
    if (!comma || (comma[1] && !strchr(comma, ':'))) return false;
    size_t size = strcspn(word, "[,");
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (strlen(types[i]) == size && starts_with(word, types[i])) return true;
    return false;
}

// Writes the members for "f32", "f32=1" or "idle,run=run" into an open object.
static bool write_spec(Session *session, Text *out, const char *word) {
    size_t size = strcspn(word, "=");
    const char *type = pool_format(&session->pool, "%.*s", (int)size, word);
    if (has_comma_after_type(type))
        return fail(session, BAD_USAGE,
                    "\"%s\" has a comma after a type; put spaces between fields, as in x:f32 y:f32",
                    word);
    bool is_enum = strchr(type, ',');
    json_write_key(out, "type");
    json_write_string(out, is_enum ? "enum" : type);
    if (is_enum) {
        json_write_key(out, "values");
        text_add(out, "[");
        for (const char *value = type; *value; value += *value == ',') {
            json_write_comma(out);
            json_write_bytes(out, value, strcspn(value, ","));
            value += strcspn(value, ",");
        }
        text_add(out, "]");
    }
    if (!word[size]) return true;
    const char *value = word + size + 1;
    bool is_text = is_enum || equal(type, "string") || equal(type, "i64") || equal(type, "u64");
    json_write_key(out, "default");
    if (!is_text && json_is_value(value) && pool_parse(&session->pool, value))
        text_add(out, value);
    else
        json_write_string(out, value);
    return true;
}

static bool is_field(const char *word) {
    return word[strcspn(word, ":=")] == ':';
}

static bool write_fields(Session *session, Text *out) {
    json_write_key(out, "fields");
    text_add(out, "{");
    for (size_t i = 1; i < session->argument_count; i++) {
        const char *word = session->arguments[i], *colon = strchr(word, ':');
        if (!is_field(word))
            return fail(session, BAD_USAGE, "expected FIELD:TYPE, as in x:f32, not \"%s\"", word);
        json_write_key(out, pool_format(&session->pool, "%.*s", (int)(colon - word), word));
        text_add(out, "{");
        if (!write_spec(session, out, colon + 1)) return false;
        text_add(out, "}");
    }
    text_add(out, "}");
    return true;
}

static void write_relation(const Session *session, Text *out) {
    json_write_key(out, "relation");
    text_add(out, "{");
    for (size_t i = 0; i < COUNT_OF(relation_flags); i++) {
        if (!option(session, relation_flags[i])) continue;
        json_write_key(out, relation_flags[i]);
        text_add(out, "true");
    }
    text_add(out, "}");
}

bool run_define(Session *session) {
    const char *name = session->arguments[0];
    size_t rest = session->argument_count - 1;
    bool is_relation = option(session, "relation");
    for (size_t i = 0; i < COUNT_OF(relation_flags); i++)
        if (option(session, relation_flags[i])) is_relation = true;
    if (*name == '{') {
        if (rest || is_relation) return fail(session, BAD_USAGE, "a JSON definition stands alone");
        return check_json_object(session, "the definition", name) &&
               request_and_show(session, "component.define", name, NULL);
    }
    if (is_relation && rest) return fail(session, BAD_USAGE, "a relation has no type or fields");

    Text *params = pool_text(&session->pool);
    text_format(params, "{\"name\":%s", pool_quote(&session->pool, name));
    if (is_relation) write_relation(session, params);
    if (rest == 1 && !is_field(session->arguments[1])) {
        if (!write_spec(session, params, session->arguments[1])) return false;
    } else if (rest && !write_fields(session, params)) {
        return false;
    }
    text_add(params, "}");
    return request_and_show(session, "component.define", params->bytes, NULL);
}
