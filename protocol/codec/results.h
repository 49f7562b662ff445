// Orders and aggregates from JSON, and groups as JSON.
#pragma once

#include "core/query/aggregate.h"
#include "core/query/order.h"
#include "protocol/codec/decoder.h"
#include "protocol/codec/encode.h"

// Any of the three may be NULL. The limit is at most `most`.
wd_status read_order(Decoder *decoder, const Json *keys, const Json *offset, const Json *limit,
                     uint64_t most, Order *order);
// Either may be NULL.
wd_status read_aggregate(Decoder *decoder, const Json *by, const Json *values,
                         Aggregate *aggregate);

// What query.aggregate finds. It lies in the decoder's arena, and borrows the world's text.
typedef struct GroupTable {
    Aggregate aggregate;
    size_t count;
    const Nullable *cells; // For each group its key, and then its values.
} GroupTable;

// For a prepared query. Either of the two members may be NULL.
wd_status find_groups(Decoder *decoder, wd_query *query, const Json *by, const Json *values,
                      GroupTable *table);

static inline const Nullable *group_table_key(const GroupTable *table, size_t group) {
    return table->cells + group * (table->aggregate.key_count + table->aggregate.value_count);
}

// Its bytes as they would lie in a component.
Scalar nullable_as_stored(const Field *field, Nullable nullable);

// `values` is NULL for a group that has gone. Its key is exact, whatever the encoder's decimals.
void encode_group(const Encoder *encoder, const Aggregate *aggregate, const Nullable *key,
                  const Nullable *values);
