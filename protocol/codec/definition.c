#include "protocol/codec/definition.h"

#include "core/base/text.h"
#include "core/storage/alter.h"
#include "protocol/codec/decode.h"
#include "protocol/codec/encode.h"

// "f32", or "f32[3]".
static wd_status read_type_name(Decoder *decoder, const Json *json, wd_field_desc *field) {
    size_t length = strcspn(json->text, "[");
    Suggestion nearest = {.typed = arena_text(decoder->arena, json->text, length)};
    for (wd_type type = WD_BOOL; type <= WD_JSON; type++) {
        if (strcmp(nearest.typed, type_name(type)) == 0) field->type = type;
        suggestion_offer(&nearest, type_name(type));
    }
    if (!field->type) {
        return fail(decoder->failure, json, WD_INVALID_PARAMS,
                    "no type \"%.80s\": there are bool, i8 to i64, u8 to u64, f32, f64, "
                    "string, enum, entity and json%s",
                    nearest.typed, suggestion_text(&nearest));
    }
    if (length == json->size) return WD_OK;
    const char *digits = json->text + length + 1;
    unsigned long long items = strtoull(digits, NULL, 10);
    if (!items || strcmp(digits + strspn(digits, "0123456789"), "]") != 0 || field->type > WD_F64) {
        return fail(decoder->failure, json, WD_INVALID_PARAMS,
                    "a list is of bools or numbers, with its length: \"f32[3]\"");
    }
    if (items > MAX_ARRAY_LENGTH) {
        return fail(decoder->failure, json, WD_LIMIT_EXCEEDED, "a list has at most %d items",
                    MAX_ARRAY_LENGTH);
    }
    field->length = (uint32_t)items;
    return WD_OK;
}

static wd_status read_enum_values(Decoder *decoder, const Json *list, wd_field_desc *field) {
    const char **values = arena_zeroed(decoder->arena, list->size + 1, sizeof *values);
    field->values = values;
    json_each (value, list) {
        TRY(expect_type(decoder->failure, value, WD_INVALID_PARAMS, IS_STRING));
        if (value->has_nul)
            return fail(decoder->failure, value, WD_INVALID_PARAMS, "this holds U+0000");
        *values++ = value->text;
    }
    return WD_OK;
}

static wd_status read_default(Decoder *decoder, const Json *json, uint32_t value_count,
                              wd_field_desc *desc) {
    if (desc->type == WD_ENTITY && json->type != JSON_NULL) {
        return fail(decoder->failure, json, WD_INVALID_PARAMS,
                    "an entity's default is always null");
    }
    Field field = {.type = desc->type,
                   .length = desc->length,
                   .values = (char **)desc->values,
                   .value_count = value_count};
    void *value = arena_allocate(decoder->arena, type_size(desc->type) * MAX(desc->length, 1));
    desc->default_value = value;
    wd_status status = decode_field(decoder, &field, json, value);
    if (status == WD_INVALID_VALUE) status = decoder->failure->error.status = WD_INVALID_PARAMS;
    return status;
}

static wd_status read_typed(Decoder *decoder, const Json *type, const Json *values,
                            const Json *initial, wd_field_desc *field) {
    TRY(read_type_name(decoder, type, field));
    if ((field->type == WD_ENUM) != (values && values->size)) {
        return fail(decoder->failure, values ? values : type, WD_INVALID_PARAMS,
                    "an enum, and only an enum, lists its \"values\"");
    }
    if (values && values->size) TRY(read_enum_values(decoder, values, field));
    return initial ? read_default(decoder, initial, values ? values->size : 0, field) : WD_OK;
}

wd_status read_field(Decoder *decoder, const Json *json, wd_field_desc *field) {
    TRY(expect_type(decoder->failure, json, WD_INVALID_PARAMS, IS_STRING | IS_OBJECT));
    if (json->type == JSON_STRING) return read_typed(decoder, json, NULL, NULL, field);
    const Json *type = NULL, *values = NULL, *initial = NULL;
    TRY(read_members(decoder->failure, json, WD_INVALID_PARAMS,
                     (Member[]){{"type", IS_STRING, &type, true},
                                {"values", IS_LIST, &values},
                                {"default", IS_ANY, &initial},
                                {0}}));
    return read_typed(decoder, type, values, initial, field);
}

static wd_status read_fields(Decoder *decoder, const Json *fields, wd_field_desc *field) {
    if (fields->size > WD_MAX_FIELDS) {
        return fail(decoder->failure, fields, WD_LIMIT_EXCEEDED,
                    "a component has at most %d fields", WD_MAX_FIELDS);
    }
    json_each_key (key, fields) {
        field->name = key->text;
        TRY(read_field(decoder, key + 1, field++));
    }
    return WD_OK;
}

static wd_status read_relation(Decoder *decoder, const Json *relation, wd_component_desc *desc) {
    const Json *many = NULL, *acyclic = NULL, *cascade = NULL;
    TRY(read_members(decoder->failure, relation, WD_INVALID_PARAMS,
                     (Member[]){{"many", IS_BOOL, &many},
                                {"acyclic", IS_BOOL, &acyclic},
                                {"cascade", IS_BOOL, &cascade},
                                {0}}));
    desc->relation = json_is_true(many) ? WD_TO_MANY : WD_TO_ONE;
    desc->acyclic = json_is_true(acyclic);
    desc->cascade = json_is_true(cascade);
    return WD_OK;
}

wd_status define_component(Decoder *decoder, const Json *definition, bool is_params) {
    const Json *name = NULL, *fields = NULL, *type = NULL, *values = NULL, *initial = NULL;
    const Json *relation = NULL, *world = NULL, *extend = NULL;
    TRY(read_members(decoder->failure, definition, WD_INVALID_PARAMS,
                     (Member[]){{"name", IS_STRING, &name, true},
                                {"fields", IS_OBJECT, &fields},
                                {"type", IS_STRING | IS_OBJECT, &type},
                                {"values", IS_LIST, &values},
                                {"default", IS_ANY, &initial},
                                {"relation", IS_OBJECT, &relation},
                                {is_params ? "world" : NULL, IS_STRING, &world},
                                {"extend", IS_BOOL, &extend},
                                {0}}));
    if (!visibility_has_component(decoder->visibility, name->text)) {
        return fail(decoder->failure, name, WD_FORBIDDEN, "this token is not for that component");
    }
    if ((values || initial) && (!type || type->type == JSON_OBJECT)) {
        return fail(decoder->failure, values ? values : initial, WD_INVALID_PARAMS,
                    "\"values\" and \"default\" stand beside the name of a type");
    }
    wd_component_desc desc = {.name = name->text};
    if (fields) TRY(read_fields(decoder, fields, desc.fields));
    if (type && type->type == JSON_OBJECT) TRY(read_field(decoder, type, &desc.value));
    if (type && type->type == JSON_STRING)
        TRY(read_typed(decoder, type, values, initial, &desc.value));
    if (relation) TRY(read_relation(decoder, relation, &desc));
    if (json_is_true(extend))
        return decoder_check(decoder, definition, component_extend(decoder->world, &desc));
    return wd_component_define(decoder->world, &desc) ? WD_OK : decoder_fail(decoder, definition);
}

static void write_type_name(Buffer *out, const Field *field) {
    buffer_format(out, "\"%s", type_name(field->type));
    if (field->length) buffer_format(out, "[%u]", field->length);
    buffer_char(out, '"');
}

static void write_type_members(Buffer *out, const Schema *schema, const Field *field,
                               bool has_default) {
    write_key(out, "type");
    write_type_name(out, field);
    if (field->values) {
        buffer_text(out, ",\"values\":[");
        for (char **value = field->values; *value; value++) {
            write_separator(out);
            write_string(out, *value);
        }
        buffer_char(out, ']');
    }
    if (!has_default) return;
    write_key(out, "default");
    encode_field(&(Encoder){out, EXACT}, field, (char *)schema->defaults + field->offset);
}

void write_fields(Buffer *out, const Schema *schema, const bool *is_optional) {
    buffer_char(out, '{');
    vector_each (field, &schema->fields) {
        bool has_default =
            is_optional ? is_optional[field - schema->fields.items] : field->has_default;
        write_key(out, field->name);
        if (!field->values && !has_default) {
            write_type_name(out, field);
            continue;
        }
        buffer_char(out, '{');
        write_type_members(out, schema, field, has_default);
        buffer_char(out, '}');
    }
    buffer_char(out, '}');
}

static void write_flag(Buffer *out, const char *name, bool set) {
    if (!set) return;
    write_key(out, name);
    buffer_text(out, "true");
}

void write_definition(Buffer *out, const Schema *schema) {
    buffer_char(out, '{');
    write_string_member(out, "name", schema->name);
    if (schema->kind == SCHEMA_RECORD) {
        write_key(out, "fields");
        write_fields(out, schema, NULL);
    }
    if (schema->kind == SCHEMA_SINGLE)
        write_type_members(out, schema, schema->fields.items, schema->fields.items->has_default);
    if (schema_is_relation(schema)) {
        buffer_text(out, ",\"relation\":{");
        write_flag(out, "many", schema->kind == SCHEMA_TO_MANY);
        write_flag(out, "acyclic", schema->acyclic);
        write_flag(out, "cascade", schema->cascade);
        buffer_char(out, '}');
    }
    buffer_char(out, '}');
}

static wd_component define_from_text(wd_world *world, const char *text, size_t size) {
    Arena arena = {0};
    Failure failure;
    JsonDocument document = {0};
    Decoder decoder = decoder_of(world, "", &arena, &failure);
    const Json *json = json_parse(&document, arena_text(&arena, text, size), size);
    bool defined =
        json && document.depth <= MAX_NESTING && define_component(&decoder, json, false) == WD_OK;
    wd_component component =
        defined ? wd_component_find(world, json_member(json, "name")->text) : 0;
    json_free(&document);
    arena_free(&arena);
    return component;
}

const DefinitionCodec JSON_DEFINITIONS = {write_definition, define_from_text};
