#include "protocol/codec/decode.h"

#include <errno.h>
#include <inttypes.h>

#include "protocol/json/write.h"

const char *type_name(wd_type type) {
    static const char *const names[] = {
        [WD_BOOL] = "bool",     [WD_I8] = "i8",         [WD_I16] = "i16",   [WD_I32] = "i32",
        [WD_I64] = "i64",       [WD_U8] = "u8",         [WD_U16] = "u16",   [WD_U32] = "u32",
        [WD_U64] = "u64",       [WD_F32] = "f32",       [WD_F64] = "f64",   [WD_ENUM] = "enum",
        [WD_ENTITY] = "entity", [WD_STRING] = "string", [WD_JSON] = "json",
    };
    return names[type];
}

static wd_status decode_small_integer(Decoder *decoder, wd_type type, const Json *json, void *to) {
    size_t size = type_size(type);
    int64_t range = (int64_t)1 << 8 * size, least = type >= WD_U8 ? 0 : -range / 2, number = 0;
    if (!json_integer(json, &number) || number < least || number >= least + range) {
        TRY(expect_type(decoder->failure, json, WD_INVALID_VALUE, IS_NUMBER));
        return fail(decoder->failure, json, WD_INVALID_VALUE,
                    "%s holds whole numbers from %" PRId64 " to %" PRId64 ", not %.*s",
                    type_name(type), least, least + range - 1, (int)MIN(json->size, 40),
                    json->text);
    }
    if (size == 1) *(uint8_t *)to = (uint8_t)number;
    if (size == 2) *(uint16_t *)to = (uint16_t)number;
    if (size == 4) *(uint32_t *)to = (uint32_t)number;
    return WD_OK;
}

static wd_status decode_wide_integer(Decoder *decoder, wd_type type, const Json *json,
                                     uint64_t *to) {
    TRY(expect_type(decoder->failure, json, WD_INVALID_VALUE, IS_NUMBER | IS_STRING));
    int64_t number = 0;
    if (json_integer(json, &number) && (number >= 0 || type == WD_I64)) {
        *to = (uint64_t)number;
        return WD_OK;
    }
    if (json->type == JSON_STRING) {
        const char *digits = json->text + (type == WD_I64 && json->text[0] == '-');
        errno = 0;
        *to = type == WD_I64 ? (uint64_t)strtoll(json->text, NULL, 10) : strtoull(digits, NULL, 10);
        if (digits[0] && !digits[strspn(digits, "0123456789")] && !errno) return WD_OK;
    }
    return fail(decoder->failure, json, WD_INVALID_VALUE,
                "%.*s is no %s: give a decimal string in range, or a whole number below 2^53",
                (int)MIN(json->size, 40), json->text, type_name(type));
}

static wd_status decode_real(Decoder *decoder, wd_type type, const Json *json, void *to) {
    double number = 0;
    if (json->type == JSON_NUMBER) {
        number = type == WD_F32 ? json_float(json) : json_double(json);
        if (isinf(number)) {
            return fail(decoder->failure, json, WD_INVALID_VALUE, "%.*s is too large for %s",
                        (int)MIN(json->size, 40), json->text, type_name(type));
        }
    } else if (json_is(json, "NaN")) {
        number = NAN;
    } else if (json_is(json, "Infinity") || json_is(json, "-Infinity")) {
        number = json->text[0] == '-' ? -INFINITY : INFINITY;
    } else {
        return fail_type(decoder->failure, json, WD_INVALID_VALUE, IS_NUMBER);
    }
    if (type == WD_F32) *(float *)to = (float)number;
    if (type == WD_F64) *(double *)to = number;
    return WD_OK;
}

static wd_status decode_enum(Decoder *decoder, const Field *field, const Json *json, uint32_t *to) {
    TRY(expect_type(decoder->failure, json, WD_INVALID_VALUE, IS_STRING));
    uint32_t place = field_find_value(field, json->text);
    if (place < field->value_count) {
        *to = place;
        return WD_OK;
    }
    Suggestion nearest = {.typed = json->text};
    for (char **value = field->values; *value; value++) suggestion_offer(&nearest, *value);
    return fail(decoder->failure, json, WD_INVALID_VALUE,
                "\"%.80s\" is not among the enum's values, such as \"%.80s\"%s", json->text,
                field->values[0], suggestion_text(&nearest));
}

static wd_status check_text_size(Decoder *decoder, const Json *json, size_t size) {
    size_t most = world_limits(decoder->world)->max_text_bytes;
    if (size <= most) return WD_OK;
    return fail(decoder->failure, json, WD_LIMIT_EXCEEDED,
                "this is %zu bytes; a value has at most %zu", size, most);
}

static wd_status decode_string(Decoder *decoder, const Json *json, const char **to) {
    TRY(expect_type(decoder->failure, json, WD_INVALID_VALUE, IS_STRING));
    if (json->has_nul)
        return fail(decoder->failure, json, WD_INVALID_VALUE, "a string cannot hold U+0000");
    *to = json->text;
    return check_text_size(decoder, json, json->size);
}

static wd_status decode_json(Decoder *decoder, const Json *json, const char **to) {
    Buffer text = {0};
    const Json *overflow = write_json_of_doubles(&text, json);
    size_t size = text.size;
    *to = arena_text(decoder->arena, text.bytes, size);
    buffer_free(&text);
    if (!overflow) return check_text_size(decoder, json, size);
    return fail(decoder->failure, overflow, WD_INVALID_VALUE,
                "this number is too large for a double");
}

static wd_status decode_item(Decoder *decoder, const Field *field, const Json *json, void *to) {
    switch (field->type) {
    case WD_F32:
    case WD_F64: return decode_real(decoder, field->type, json, to);
    case WD_BOOL:
        *(bool *)to = json->type == JSON_TRUE;
        return expect_type(decoder->failure, json, WD_INVALID_VALUE, IS_BOOL);
    case WD_I64:
    case WD_U64: return decode_wide_integer(decoder, field->type, json, to);
    case WD_ENUM: return decode_enum(decoder, field, json, to);
    case WD_STRING: return decode_string(decoder, json, to);
    case WD_JSON: return decode_json(decoder, json, to);
    case WD_ENTITY:
        *(wd_entity *)to = 0;
        return json->type == JSON_NULL ? WD_OK : read_entity(decoder, json, WD_INVALID_VALUE, to);
    default: return decode_small_integer(decoder, field->type, json, to);
    }
}

wd_status decode_field(Decoder *decoder, const Field *field, const Json *json, void *to) {
    if (!field->length) return decode_item(decoder, field, json, to);
    TRY(expect_type(decoder->failure, json, WD_INVALID_VALUE, IS_LIST));
    if (json->size != field->length) {
        return fail(decoder->failure, json, WD_INVALID_VALUE, "expected a list of %u, not of %u",
                    field->length, json->size);
    }
    char *at = to;
    json_each (item, json) {
        TRY(decode_item(decoder, field, item, at));
        at += type_size(field->type);
    }
    return WD_OK;
}

wd_status find_field(Decoder *decoder, const Schema *schema, const Json *key, wd_status status,
                     const Field **field) {
    size_t count = schema->fields.count;
    size_t place = *field ? (size_t)(*field - schema->fields.items) + 1 : 0;
    for (size_t left = count; left--; place++) {
        const Field *each = &schema->fields.items[place < count ? place : place - count];
        if (each->name[0] != key->text[0] || each->name_length != key->size) continue;
        if (key->size > 1 && memcmp(each->name, key->text, key->size) != 0) continue;
        *field = each;
        return WD_OK;
    }
    fail_unknown_field(decoder->world, status, schema, key->text);
    decoder_fail(decoder, key);
    return status;
}

static wd_status decode_targets(Decoder *decoder, const Json *json, wd_targets *to) {
    TRY(expect_type(decoder->failure, json, WD_INVALID_VALUE, IS_LIST));
    wd_entity *targets = arena_allocate(decoder->arena, json->size * sizeof *targets);
    *to = (wd_targets){targets, json->size};
    json_each (item, json) TRY(read_entity(decoder, item, WD_INVALID_VALUE, targets++));
    return WD_OK;
}

wd_status decode_value(Decoder *decoder, const Schema *schema, const Json *json, void *to) {
    const Field *field = NULL;
    switch (schema->kind) {
    case SCHEMA_RECORD:
        TRY(expect_type(decoder->failure, json, WD_INVALID_VALUE, IS_OBJECT));
        json_each_key (key, json) {
            TRY(find_field(decoder, schema, key, WD_INVALID_VALUE, &field));
            TRY(decode_field(decoder, field, key + 1, (char *)to + field->offset));
        }
        return WD_OK;
    case SCHEMA_SINGLE: return decode_field(decoder, schema->fields.items, json, to);
    case SCHEMA_TO_ONE: return read_entity(decoder, json, WD_INVALID_VALUE, to);
    case SCHEMA_TO_MANY: return decode_targets(decoder, json, to);
    default:
        if (json->type == JSON_TRUE || (json->type == JSON_OBJECT && !json->size)) return WD_OK;
        return fail(decoder->failure, json, WD_INVALID_VALUE,
                    "\"%s\" is a marker: set it to true, or remove it", schema->name);
    }
}
