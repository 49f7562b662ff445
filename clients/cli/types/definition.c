#include "clients/cli/types/definition.h"

#include <errno.h>
#include <float.h>
#include <math.h>

#define DIGITS "0123456789"
#define NAME_CHARACTERS "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz_" DIGITS

enum { MAX_NAME_BYTES = 64, MAX_LIST_LENGTH = 4096 };

const char *type_name(Type type) {
    static const char *const names[] = {"bool", "i8",     "i16",  "i32",    "i64",
                                        "u8",   "u16",    "u32",  "u64",    "f32",
                                        "f64",  "string", "enum", "entity", "json"};
    return names[type];
}

bool reader_fail(const Reader *reader, const char *place, const char *format, ...) {
    Text *problem = pool_text(&reader->session->pool);
    va_list arguments;
    va_start(arguments, format);
    text_format_list(problem, format, arguments);
    va_end(arguments);
    return fail(reader->session, FAILURE, "%s: %s: %s", reader->origin, place, problem->bytes);
}

bool read_keys(const Reader *reader, const char *place, const cJSON *object,
               const char *const *known) {
    if (!cJSON_IsObject(object)) return reader_fail(reader, place, "expected an object");
    for (const cJSON *item = object->child; item; item = item->next) {
        const char *const *key = known;
        while (*key && !equal(*key, item->string)) key++;
        if (!*key) return reader_fail(reader, place, "unknown key \"%.80s\"", item->string);
        if (json_get(object, *key) != item)
            return reader_fail(reader, place, "the key \"%s\" is repeated", *key);
    }
    return true;
}

static bool is_made_of(const char *name, const char *characters) {
    size_t size = strspn(name, characters);
    return size && size <= MAX_NAME_BYTES && !name[size];
}

static bool check_name(const Reader *reader, const char *place, const char *name) {
    return (is_made_of(name, NAME_CHARACTERS) && !strchr(DIGITS, *name)) ||
           reader_fail(reader, place,
                       "\"%.80s\" is no name: use 1 to 64 letters, digits and underscores, and no "
                       "digit first",
                       name);
}

// "f32", or "f32[3]".
static bool read_type(const Reader *reader, const char *place, const char *text, Member *member) {
    size_t size = strcspn(text, "[");
    const char *name = pool_format(&reader->session->pool, "%.*s", (int)size, text);
    while (member->type < TYPE_JSON && !equal(type_name(member->type), name)) member->type++;
    if (!equal(type_name(member->type), name))
        return reader_fail(reader, place,
                           "no type \"%.80s\": there are bool, i8 to i64, u8 to u64, f32, f64, "
                           "string, enum, entity and json",
                           name);
    if (!text[size]) return true;
    const char *digits = text + size + 1;
    member->length = strtoul(digits, NULL, 10);
    return (member->length && member->length <= MAX_LIST_LENGTH && member->type <= TYPE_F64 &&
            equal(digits + strspn(digits, DIGITS), "]")) ||
           reader_fail(reader, place, "a list is of 1 to %d bools or numbers, as in \"f32[3]\"",
                       MAX_LIST_LENGTH);
}

static size_t find_value(const Member *member, const char *value) {
    size_t index = 0;
    while (index < member->value_count && !equal(member->values[index], value)) index++;
    return index;
}

static bool is_text(const cJSON *value) {
    return cJSON_IsString(value) && !strstr(value->valuestring, NUL_IN_TEXT);
}

static bool read_values(const Reader *reader, const char *place, const cJSON *list,
                        Member *member) {
    size_t count = cJSON_IsArray(list) ? (size_t)cJSON_GetArraySize(list) : 0;
    if ((member->type == TYPE_ENUM) != (count > 0))
        return reader_fail(reader, place, "an enum, and only an enum, lists its \"values\"");
    if (!count) return true;
    member->values = pool_zeroed(&reader->session->pool, count, sizeof *member->values);
    for (const cJSON *value = list->child; value; value = value->next) {
        if (!is_text(value))
            return reader_fail(reader, place, "an enum's values are strings without U+0000");
        if (find_value(member, value->valuestring) < member->value_count)
            return reader_fail(reader, place, "the value \"%.80s\" is listed twice",
                               value->valuestring);
        member->values[member->value_count++] = value->valuestring;
    }
    return true;
}

// The functions down to `read_default` write a value as the daemon would, or return false if it is
// not of the type.

static bool write_integer(Text *out, Type type, const cJSON *value) {
    bool is_signed = type <= TYPE_I64;
    if (cJSON_IsString(value) && type_is_wide(type)) {
        const char *text = value->valuestring;
        errno = 0;
        if (is_signed)
            text_format(out, "\"%lld\"", strtoll(text, NULL, 10));
        else
            text_format(out, "\"%llu\"", strtoull(text, NULL, 10));
        return errno != ERANGE && is_digits(text + (is_signed && *text == '-'));
    }
    int bits = type_is_wide(type) ? DBL_MANT_DIG : (8 << (type - TYPE_I8) % 4) - is_signed;
    double number = cJSON_GetNumberValue(value), end = (double)(1LL << bits);
    if (!(number >= (is_signed ? -end : 0) && number < end)) return false;
    const char *quote = type_is_wide(type) ? "\"" : "";
    text_format(out, "%s%lld%s", quote, (long long)number, quote);
    return number == (double)(long long)number;
}

static bool write_float(Text *out, Type type, const cJSON *value) {
    if (cJSON_IsString(value)) {
        const char *word = value->valuestring;
        json_write(out, value);
        return equal(word, "NaN") || equal(word + (*word == '-'), "Infinity");
    }
    double number = cJSON_GetNumberValue(value);
    if (!isfinite(type == TYPE_F32 ? (float)number : number)) return false;
    char shortest[32];
    for (int digits = 1; type == TYPE_F32 && digits <= FLT_DECIMAL_DIG; digits++) {
        snprintf(shortest, sizeof shortest, "%.*g", digits, (float)number);
        if (strtof(shortest, NULL) != (float)number) continue;
        number = strtod(shortest, NULL);
        break;
    }
    json_write_number(out, number);
    return true;
}

static bool write_item(Text *out, const Member *member, const cJSON *value) {
    if (type_is_integer(member->type)) return write_integer(out, member->type, value);
    if (type_is_float(member->type)) return write_float(out, member->type, value);
    json_write(out, value);
    if (member->type == TYPE_BOOL) return cJSON_IsBool(value);
    if (member->type == TYPE_STRING) return is_text(value);
    if (member->type == TYPE_ENUM)
        return is_text(value) && find_value(member, value->valuestring) < member->value_count;
    return member->type == TYPE_JSON || cJSON_IsNull(value);
}

static bool write_value(Text *out, const Member *member, const cJSON *value) {
    if (!member->length) return write_item(out, member, value);
    if (!cJSON_IsArray(value) || (size_t)cJSON_GetArraySize(value) != member->length) return false;
    text_add(out, "[");
    for (const cJSON *item = value->child; item; item = item->next) {
        json_write_comma(out);
        if (!write_item(out, member, item)) return false;
    }
    text_add(out, "]");
    return true;
}

static bool is_own_default(const Member *member, const cJSON *value) {
    if (member->type == TYPE_JSON || member->type == TYPE_ENTITY) return cJSON_IsNull(value);
    for (const cJSON *item = value->child; item; item = item->next)
        if (!is_own_default(member, item)) return false;
    if (cJSON_IsNumber(value)) return value->valuedouble == 0 && !signbit(value->valuedouble);
    if (!cJSON_IsString(value)) return !cJSON_IsTrue(value);
    if (member->values) return equal(value->valuestring, member->values[0]);
    return equal(value->valuestring, type_is_wide(member->type) ? "0" : "");
}

static bool read_default(const Reader *reader, const char *place, const cJSON *given,
                         Member *member) {
    Pool *pool = &reader->session->pool;
    Text *json = pool_text(pool);
    const cJSON *value = write_value(json, member, given) ? pool_parse(pool, json->bytes) : NULL;
    if (!value) return reader_fail(reader, place, "the default does not fit the type");
    if (!is_own_default(member, value)) member->default_value = value;
    return true;
}

// `type` is a type's name, with any "values" and "default" in `beside`; or an object of all three.
static bool read_member(const Reader *reader, const char *place, const cJSON *type,
                        const cJSON *beside, Member *member) {
    if (cJSON_IsObject(type)) {
        if (!read_keys(reader, place, type, (const char *[]){"type", "values", "default", NULL}))
            return false;
        beside = type;
        type = json_get(beside, "type");
    }
    if (!cJSON_IsString(type)) return reader_fail(reader, place, "expected the name of a type");
    const cJSON *initial = json_get(beside, "default");
    return read_type(reader, place, type->valuestring, member) &&
           read_values(reader, place, json_get(beside, "values"), member) &&
           (!initial || read_default(reader, place, initial, member));
}

bool read_members(const Reader *reader, const char *place, const cJSON *types, Members *members) {
    if (!types) return true;
    if (!cJSON_IsObject(types))
        return reader_fail(reader, place, "expected an object of types, by name");
    Pool *pool = &reader->session->pool;
    members->items = pool_zeroed(pool, (size_t)cJSON_GetArraySize(types), sizeof(Member));
    for (const cJSON *type = types->child; type; type = type->next) {
        Member *member = &members->items[members->count++];
        member->name = type->string;
        if (!check_name(reader, place, member->name)) return false;
        const char *path = pool_format(pool, "%s.%s", place, member->name);
        if (json_get(types, member->name) != type)
            return reader_fail(reader, path, "this field stands twice");
        if (!read_member(reader, path, type, NULL, member)) return false;
    }
    return true;
}

static bool read_single(const Reader *reader, const cJSON *definition, Component *component) {
    Member *value = pool_zeroed(&reader->session->pool, 1, sizeof *value);
    value->name = "value";
    component->kind = KIND_SINGLE;
    component->fields = (Members){value, 1};
    return read_member(reader, component->name, json_get(definition, "type"), definition, value) &&
           (value->type < TYPE_ENTITY ||
            reader_fail(reader, component->name,
                        "a single value cannot be json or an entity; use a record or a relation"));
}

static bool read_relation(const Reader *reader, const cJSON *relation, Component *component) {
    component->kind = cJSON_IsTrue(json_get(relation, "many")) ? KIND_TO_MANY : KIND_TO_ONE;
    if (!read_keys(reader, component->name, relation,
                   (const char *[]){"many", "acyclic", "cascade", NULL}))
        return false;
    for (const cJSON *flag = relation->child; flag; flag = flag->next)
        if (!cJSON_IsBool(flag))
            return reader_fail(reader, component->name, "\"%s\" is true or false", flag->string);
    return true;
}

bool read_component(const Reader *reader, const cJSON *definition, Component *component) {
    static const char *const keys[] = {"name",    "fields",   "type", "values",
                                       "default", "relation", NULL};
    const char *name = component->name = json_get_string(definition, "name");
    if (!*name) return reader_fail(reader, "components", "each is an object with a \"name\"");
    if (!check_name(reader, "components", name) || !read_keys(reader, name, definition, keys) ||
        !read_members(reader, name, json_get(definition, "fields"), &component->fields))
        return false;
    if (*name == '_') return reader_fail(reader, name, "names that start with _ are reserved");
    const cJSON *type = json_get(definition, "type"), *relation = json_get(definition, "relation");
    if (!!component->fields.count + !!type + !!relation > 1)
        return reader_fail(reader, name, "give only one of fields, a type and a relation");
    if (!cJSON_IsString(type) &&
        (json_get(definition, "values") || json_get(definition, "default")))
        return reader_fail(reader, name,
                           "\"values\" and \"default\" stand beside the name of a type");
    if (type) return read_single(reader, definition, component);
    if (relation) return read_relation(reader, relation, component);
    component->kind = component->fields.count ? KIND_RECORD : KIND_MARKER;
    return true;
}

bool read_procedure(const Reader *reader, const cJSON *listed, Procedure *procedure) {
    const char *name = procedure->name = json_get_string(listed, "name");
    if (!is_made_of(name, NAME_CHARACTERS ".:-"))
        return reader_fail(reader, "procedures", "\"%.80s\" is no name", name);
    const cJSON *types = json_get(listed, "args");
    if (!read_members(reader, name, types, &procedure->arguments)) return false;
    for (size_t i = 0; i < procedure->arguments.count; i++) {
        Member *argument = &procedure->arguments.items[i];
        argument->is_optional = json_get(json_get(types, argument->name), "default");
    }
    return true;
}
