// A replica's side of the feed: it applies each update whole, and passes the writer's boundaries.
#pragma once

#include "protocol/replication/replication.h"
#include "protocol/rpc/state.h"

struct Follower {
    uint64_t writer, number; // Of the last update applied; zeros for none.
    bool lost;               // It missed one, and waits for a snapshot.
    bool at_end;             // It has once had all that the feed held.
    uint32_t refused_version;
};

static inline bool follower_has(const Follower *follower, uint64_t writer, uint64_t number) {
    return follower->writer == writer && follower->number >= number;
}

// Until then its worlds may be missing, or long out of date.
static inline bool follower_is_ready(const Follower *follower) {
    return follower->at_end && follower->writer;
}
