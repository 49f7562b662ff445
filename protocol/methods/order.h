// The `order` of query.run.
#pragma once

#include "protocol/session/call.h"

// Sorts so that at least the first `wanted` entities are in their places.
wd_status order_entities(Call *call, const Json *order, Entities *entities, size_t wanted);
