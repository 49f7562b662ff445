// Converting a field's values to another type.
#include <math.h>

#include "core/storage/alter.h"

bool field_converts(const Field *from, const Field *to) {
    return from->length == to->length &&
           (from->type == to->type || (type_is_number(from->type) && type_is_number(to->type)));
}

// A long double holds every value of every number type.
static long double read_number(wd_type type, const void *at) {
    switch (type) {
    case WD_I8: return *(const int8_t *)at;
    case WD_I16: return *(const int16_t *)at;
    case WD_I32: return *(const int32_t *)at;
    case WD_I64: return (long double)*(const int64_t *)at;
    case WD_U8: return *(const uint8_t *)at;
    case WD_U16: return *(const uint16_t *)at;
    case WD_U32: return *(const uint32_t *)at;
    case WD_U64: return (long double)*(const uint64_t *)at;
    case WD_F32: return *(const float *)at;
    default: return *(const double *)at;
    }
}

static bool write_whole(wd_type type, long double number, void *to) {
    long double range = ldexpl(1, 8 * (int)type_size(type)), least = type >= WD_U8 ? 0 : -range / 2;
    if (!(number >= least && number < least + range && number == truncl(number))) return false;
    uint64_t bits = number < 0 ? (uint64_t)(int64_t)number : (uint64_t)number;
    memcpy(to, &bits, type_size(type)); // The low bytes come first.
    return true;
}

static bool convert_number(wd_type from, const void *value, wd_type to, void *result) {
    long double number = read_number(from, value);
    if (to < WD_F32) return write_whole(to, number, result);
    if (to == WD_F32) *(float *)result = (float)number;
    if (to == WD_F64) *(double *)result = (double)number;
    long double rounded = read_number(to, result);
    // Only a float may round, and not to infinity.
    return from < WD_F32 ? rounded == number : isfinite(rounded) || !isfinite(number);
}

bool field_convert(const Field *from, const void *value, const Field *to, void *result) {
    if (from->type == WD_ENUM) {
        // A system that writes a column directly could leave any number there.
        uint32_t place = MIN(*(const uint32_t *)value, from->value_count - 1);
        if (place >= to->value_count || strcmp(to->values[place], from->values[place]) != 0)
            place = field_find_value(to, from->values[place]);
        *(uint32_t *)result = place;
        return place < to->value_count;
    }
    if (from->type == to->type) return memcpy(result, value, from->size);
    for (size_t item = 0; item < MAX(from->length, 1); item++) {
        if (!convert_number(from->type, (const char *)value + item * type_size(from->type),
                            to->type, (char *)result + item * type_size(to->type)))
            return false;
    }
    return true;
}
