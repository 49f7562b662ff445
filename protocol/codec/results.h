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

// `values` is NULL for a group that has gone. Its key is exact, whatever the encoder's decimals.
void encode_group(const Encoder *encoder, const Aggregate *aggregate, const Group *group,
                  const Nullable *values);

// Groups the matches of a prepared query, and writes the list. It stops early past the encoder's
// limit, which the caller checks for.
wd_status encode_aggregate(Decoder *decoder, wd_query *query, const Json *by, const Json *values,
                           const Encoder *encoder);
