// An update: what changed on the writer between two moments, each between requests and ticks. Its
// forms are those of store/bytes.h. Any change here, in a letter or in a record needs a new
// version.
//
//   head     the UpdateHead below
//   dropped  a list of the names of worlds
//   worlds   a list of: text of the name; a u64 size and a record (store/record.h); a list of
//            tombstones (core/storage/tombstones.h), each a u64 entity, a u32 component, and its
//            value as a list of bytes; a u32, whether events were lost before these; and a list of
//            events, each: text of the name, text of the data, u64 from, u64 tick, a u32 whether it
//            has an audience, and that as a list
//   players  a list of: u64 key, a u32 whether its token holds, and if so what player_write gives
//
// A snapshot holds every world and player. One that has the number of the update before it changes
// nothing, and a replica that is up to date passes over it.
#pragma once

#include "core/base/bytes.h"
#include "protocol/rpc/state.h"

enum { FEED_VERSION = 1 };

typedef struct UpdateHead {
    uint32_t version;
    uint32_t is_snapshot;
    uint64_t writer; // Its id. Numbers count from 1 for each.
    uint64_t number;
} UpdateHead;

void player_write(Buffer *out, const Player *player);

// Reading one that the hub has already changes nothing. `age_ns` is that of the update.
void player_read(Hub *hub, Reader *in, Arena *arena, uint64_t age_ns);
