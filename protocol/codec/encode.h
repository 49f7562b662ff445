// Stored values and rows as JSON.
#pragma once

#include "core/query/query.h"
#include "protocol/json/write.h"

typedef struct Encoder {
    Buffer *out;
    int decimals; // Or EXACT.
    // For a dump: references to entities that are not alive in this world are written as null.
    const wd_world *live_in;
    size_t limit_bytes; // Joins stop growing `out` past this. The caller checks for it afterwards.
    Budget *budget;     // For joins.
} Encoder;

// A system that writes a column directly could leave any number there.
static inline const char *enum_text(const Field *field, const void *at) {
    return field->values[MIN(*(const uint32_t *)at, field->value_count - 1)];
}

// `at` is where that field lies.
void encode_field(const Encoder *encoder, const Field *field, const void *at);

// That field of `count` values that lie `stride` apart, each followed by a comma.
void encode_field_run(const Encoder *encoder, const Field *field, const char *at, size_t stride,
                      size_t count);

void encode_value(const Encoder *encoder, const Schema *schema, const void *value);

// An object of the components that a live entity shows to a prepared sight, and of those the ones
// in `visible`. Either may be NULL.
void encode_components(const Encoder *encoder, const wd_world *world, wd_entity entity,
                       const Names *visible, Sight *sight);

// For an entity that matches a prepared query: its `data`, its whole row, and one join's slot.
void encode_data(const Encoder *encoder, const wd_query *query, wd_entity entity);
void encode_row(const Encoder *encoder, const wd_query *query, wd_entity entity);
void encode_join(const Encoder *encoder, const QuerySlot *slot, wd_entity entity);

// An object of the world's resources.
void encode_resources(const Encoder *encoder, const wd_world *world, const Visibility *visibility);

// Each followed by a comma.
void encode_entity_run(Buffer *out, const wd_entity *entities, size_t count);
