// Values of components. A caller's value points to the caller's strings and lists; a stored value
// points to shared blocks, and holds a reference to each.
#pragma once

#include "core/storage/schema.h"

static inline const void *pointer_at(const void *value, size_t offset) {
    const void *pointer;
    memcpy(&pointer, (const char *)value + offset, sizeof pointer);
    return pointer;
}

// The targets in a relation's value.
static inline wd_targets value_targets(const Schema *schema, const void *value) {
    if (schema->kind == SCHEMA_TO_MANY) return *(const wd_targets *)value;
    return (wd_targets){value, *(const wd_entity *)value != 0};
}

// Checks a caller's strings and enums. `stored`, here and in value_adopt, is NULL or a stored value
// that it may have been copied from; text that still points there is taken as it is.
wd_status value_check(wd_world *world, const Schema *schema, const void *value, const void *stored);

// Makes a stored value from a caller's.
void value_adopt(const Schema *schema, void *to, const void *value, const void *stored);

// Of stored values that lie one after another.
void values_retain(const Schema *schema, const void *values, size_t count);
void values_release(const Schema *schema, const void *values, size_t count);

// What a stored value takes outside its column, a relation's reverse index included.
size_t value_extra_bytes(const Schema *schema, const void *value);

// Bit for bit, so NaN equals itself and 0 differs from -0. For callers' and stored values alike.
bool value_equal(const Schema *schema, const void *a, const void *b);
bool field_equal(const Field *field, const void *a, const void *b);
