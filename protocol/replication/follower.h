// A replica's side of the feed. The loop takes each update apart, and queues its sections with
// their worlds (replica.h), which apply them side by side.
#pragma once

#include "protocol/replication/update.h"
#include "protocol/world/worlds.h"

typedef struct Follower Follower;

// A place in the feed. Zeros for none.
typedef struct FeedPosition {
    uint64_t writer, number;
} FeedPosition;

static inline bool position_reaches(FeedPosition position, uint64_t writer, uint64_t number) {
    return position.writer == writer && position.number >= number;
}

typedef struct FollowerStatus {
    FeedPosition queued;  // Every update up to here is with its worlds...
    FeedPosition applied; // ...and up to here, they have applied it.
    bool is_lost;         // It missed one, and waits for a snapshot.
    bool has_seen_end;    // It has once had all that the feed held.
} FollowerStatus;

Follower *follower_create(const Platform *platform, Worlds *worlds, Tokens *tokens);
// Once its worlds are closed.
void follower_destroy(Follower *follower);

// On the loop.

// Takes over the buffer. `age_ns` is how long ago it was published. False if too much is still to
// be applied: offer the same update again when the loop is woken.
bool follower_add(Follower *follower, Buffer *update, uint64_t age_ns);
// The updates so far were all that the feed held.
void follower_note_end(Follower *follower);

// From any thread.

FollowerStatus follower_status(Follower *follower);
// Until then its worlds may be missing, or long out of date.
bool follower_is_ready(const Follower *follower);
