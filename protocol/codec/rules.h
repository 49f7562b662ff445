// The `sees` and `read_where` of a player's token, from JSON. A rule's source is its query as JSON.
#pragma once

#include "protocol/codec/query_builder.h"

// For the decoder's `self`. Either of the two may be NULL; if both are, there is no sight. It adds
// the guarded components to the visibility's own, which must not have them yet.
wd_status read_sight(Decoder *decoder, const Json *sees, const Json *read_where,
                     Visibility *visibility);

// A RuleCompiler.
wd_query *compile_rule(wd_world *world, const Rule *rule);
