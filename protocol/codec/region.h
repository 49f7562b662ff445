// Regions from JSON. What they point to is in the message or the decoder's arena.
#pragma once

#include "protocol/codec/decoder.h"

// A `within` clause.
wd_status read_within(Decoder *decoder, const Json *json, wd_region *region);
// The point that an order's `distance` is from, as a ball without a radius.
wd_status read_distance(Decoder *decoder, const Json *json, wd_region *region);
