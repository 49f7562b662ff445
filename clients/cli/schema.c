#include "clients/cli/schema.h"

static const char *type_of(const cJSON *spec) {
    if (cJSON_IsString(spec)) return spec->valuestring;
    const cJSON *type = json_get(spec, "type");
    return type ? type_of(type) : "marker";
}

static Field whole_component(const cJSON *definition) {
    const char *name = json_get_string(definition, "name"), *type = type_of(definition);
    const cJSON *relation = json_get(definition, "relation"), *spec = json_get(definition, "type");
    if (relation) type = cJSON_IsTrue(json_get(relation, "many")) ? "entities" : "entity";
    if (json_get(definition, "fields")) type = "record";
    return (Field){name, NULL, name, type, cJSON_IsObject(spec) ? spec : definition};
}

Schema schema_read(Pool *pool, const cJSON *result) {
    Schema schema = {0};
    const cJSON *definitions = json_get(result, "components"), *definition, *spec;
    cJSON_ArrayForEach(definition, definitions) {
        Field whole = whole_component(definition);
        ARRAY_PUSH(schema.fields, schema.count, whole);
        const cJSON *fields = json_get(definition, "fields");
        cJSON_ArrayForEach(spec, fields) {
            const char *path = pool_format(pool, "%s.%s", whole.component, spec->string);
            Field field = {whole.component, spec->string, path, type_of(spec), spec};
            ARRAY_PUSH(schema.fields, schema.count, field);
        }
    }
    pool_keep(pool, schema.fields, free);
    return schema;
}

static Schema read_single_values(Pool *pool, const cJSON *specs) {
    Schema schema = {0};
    const cJSON *spec;
    cJSON_ArrayForEach(spec, specs) {
        Field field = {spec->string, NULL, spec->string, type_of(spec), spec};
        if (spec->string) ARRAY_PUSH(schema.fields, schema.count, field);
    }
    pool_keep(pool, schema.fields, free);
    return schema;
}

Schema schema_read_arguments(Pool *pool, const cJSON *result, const char *name) {
    const cJSON *procedures = json_get(result, "procedures"), *procedure;
    cJSON_ArrayForEach(procedure, procedures) {
        if (equal(json_get_string(procedure, "name"), name))
            return read_single_values(pool, json_get(procedure, "args"));
    }
    return (Schema){0};
}

Schema schema_read_input(Pool *pool, const cJSON *result) {
    return read_single_values(pool, json_get(result, "fields"));
}

bool schema_fetch(Session *session, Schema *schema) {
    const cJSON *result = request(session, "component.list", NULL);
    *schema = schema_read(&session->pool, result);
    return result;
}

Field schema_find(Session *session, const Schema *schema, const char *path) {
    for (size_t i = 0; i < schema->count; i++)
        if (equal(schema->fields[i].path, path)) return schema->fields[i];
    size_t size = strcspn(path, ".");
    const char *component = pool_format(&session->pool, "%.*s", (int)size, path);
    return (Field){component, path[size] ? path + size + 1 : NULL, path, ""};
}

bool field_is(const Field *field, const char *type) {
    return equal(field->type, type);
}

bool field_is_integer(const Field *field) {
    return (*field->type == 'i' || *field->type == 'u') && is_digits(field->type + 1);
}

bool field_is_float(const Field *field) {
    return field_is(field, "f32") || field_is(field, "f64");
}

void field_write_type(Text *out, const Field *field) {
    const cJSON *values = json_get(field->spec, "values"), *value;
    if (!values) text_add(out, field->type);
    cJSON_ArrayForEach(value, values) {
        const char *name = cJSON_GetStringValue(value);
        text_format(out, "%s%s", value == values->child ? "" : ",", name ? name : "");
    }
    if (cJSON_GetArraySize(values) == 1) text_add(out, ","); // Or it would read as a type.
    value = json_get(field->spec, "default");
    if (!value) return;
    text_add(out, "=");
    if (cJSON_IsString(value) && *value->valuestring)
        text_add(out, value->valuestring);
    else
        json_write(out, value);
}

// Any word that is not JSON goes as a string, so that the daemon says what it wanted instead.
static const char *field_json(Session *session, const Field *field, const char *word) {
    Pool *pool = &session->pool;
    if (field_is(field, "entity")) return equal(word, "null") ? word : entity_json(session, word);
    if (field_is(field, "entities") && *word != '[')
        return pool_format(pool, "[%s]", *word ? entity_json(session, word) : "");
    bool is_wide = field_is(field, "i64") || field_is(field, "u64");
    if (field_is(field, "string") || field_is(field, "enum") ||
        (is_wide && is_digits(word + (*word == '-'))))
        return pool_quote(pool, word);
    return value_json(session, pool_format(pool, "the value of %s", field->path), word);
}

bool assignment_read(Session *session, const Schema *schema, const char *word,
                     Assignment *assignment) {
    size_t size = strcspn(word, "=");
    const char *path = pool_format(&session->pool, "%.*s", (int)size, word);
    Field *field = &assignment->field;
    *field = schema_find(session, schema, path);
    if (word[size])
        assignment->json = field_json(session, field, word + size + 1);
    else if (field_is(field, "record") || field_is(field, "marker") || !*field->type)
        assignment->json = "{}";
    else
        return fail(session, BAD_USAGE, "%s needs a value, as in %s=VALUE", path, path);
    return assignment->json;
}

bool assignments_have_values(Session *session, const char *what, char **words, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (*words[i] == '=' || !strchr(words[i], '='))
            return fail(session, BAD_USAGE, "expected %s=VALUE, not \"%s\"", what, words[i]);
    return true;
}

bool assignments_check(Session *session, const Assignment *assignments, size_t count) {
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < i; j++) {
            const Field *a = &assignments[j].field, *b = &assignments[i].field;
            if (equal(a->path, b->path))
                return fail(session, BAD_USAGE, "%s is given twice", a->path);
            if (equal(a->component, b->component) && !(a->name && b->name))
                return fail(session, BAD_USAGE, "%s is given both whole and by its fields",
                            a->component);
        }
    }
    return true;
}

static bool writes_to(const Assignment *assignment, const char *component) {
    return assignment->json && equal(assignment->field.component, component);
}

void assignments_write(Text *out, const Assignment *assignments, size_t count) {
    text_add(out, "{");
    for (size_t i = 0; i < count; i++) {
        const char *component = assignments[i].field.component;
        bool is_due = assignments[i].json;
        for (size_t j = i; is_due && j--;) is_due = !writes_to(&assignments[j], component);
        if (!is_due) continue;
        json_write_key(out, component);
        if (!assignments[i].field.name) {
            text_add(out, assignments[i].json);
            continue;
        }
        text_add(out, "{");
        for (size_t j = i; j < count; j++) {
            if (!writes_to(&assignments[j], component)) continue;
            json_write_key(out, assignments[j].field.name);
            text_add(out, assignments[j].json);
        }
        text_add(out, "}");
    }
    text_add(out, "}");
}

bool assignments_write_words(Session *session, const Schema *schema, Text *out, char **words,
                             size_t count) {
    Assignment *assignments = pool_zeroed(&session->pool, count, sizeof *assignments);
    for (size_t i = 0; i < count; i++)
        if (!assignment_read(session, schema, words[i], &assignments[i])) return false;
    if (!assignments_check(session, assignments, count)) return false;
    assignments_write(out, assignments, count);
    return true;
}
