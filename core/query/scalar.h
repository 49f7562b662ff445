// One value of a field, widened so that `where` and ordering compare all types in a few ways.
#pragma once

#include "core/storage/schema.h"

typedef union Scalar {
    int64_t whole;    // Bools, enums and every integer type but u64.
    uint64_t natural; // u64 and entities.
    double real;
    const char *text;
} Scalar;

static inline Scalar scalar_read(wd_type type, const void *at) {
    switch (type) {
    case WD_BOOL: return (Scalar){.whole = *(const uint8_t *)at != 0};
    case WD_I8: return (Scalar){.whole = *(const int8_t *)at};
    case WD_I16: return (Scalar){.whole = *(const int16_t *)at};
    case WD_I32: return (Scalar){.whole = *(const int32_t *)at};
    case WD_I64: return (Scalar){.whole = *(const int64_t *)at};
    case WD_U8: return (Scalar){.whole = *(const uint8_t *)at};
    case WD_U16: return (Scalar){.whole = *(const uint16_t *)at};
    case WD_ENUM:
    case WD_U32: return (Scalar){.whole = *(const uint32_t *)at};
    case WD_ENTITY:
    case WD_U64: return (Scalar){.natural = *(const uint64_t *)at};
    case WD_F32: return (Scalar){.real = *(const float *)at};
    case WD_F64: return (Scalar){.real = *(const double *)at};
    default: return (Scalar){.text = *(const char *const *)at};
    }
}

static inline bool type_is_real(wd_type type) {
    return type == WD_F32 || type == WD_F64;
}

// Of a field whose type is a number.
static inline double number_read(wd_type type, const void *at) {
    if (type == WD_F32) return *(const float *)at;
    if (type == WD_F64) return *(const double *)at;
    Scalar value = scalar_read(type, at);
    return type == WD_U64 ? (double)value.natural : (double)value.whole;
}

// Orders two Scalars as qsort wants. NaN comes after every number.
typedef int (*ScalarOrder)(const void *a, const void *b);
ScalarOrder scalar_order(wd_type type);

// Equal values have equal hashes, which are never zero, and which outsiders cannot foresee.
uint64_t scalar_hash(const wd_world *world, wd_type type, Scalar scalar);

// The field that `where` or an ordering means by this name, which is NULL for a single value.
// NULL, with the world's error set, if there is none or it cannot be compared.
const Field *comparable_field(wd_world *world, wd_component component, const char *name);

// Says that the record has no such field, and which one comes nearest.
wd_status fail_unknown_field(wd_world *world, wd_status status, const Schema *schema,
                             const char *name);
