// A replica's side of the feed. The loop takes each update apart, and queues its sections with
// their worlds (replica.h), which apply them side by side.
#pragma once

#include "protocol/replication/replica.h"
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

enum { MAX_UNAPPLIED_BYTES = 64 << 20 };

typedef struct FollowerStatus {
    FeedPosition queued;  // Every update up to here is with its worlds...
    FeedPosition applied; // ...and up to here, they have applied it.
    bool is_lost;         // It missed one, and waits for a snapshot.
    bool has_seen_end;    // It has once had all that the feed held.
    size_t unapplied_bytes;
} FollowerStatus;

Follower *follower_create(const Platform *platform, Worlds *worlds, Tokens *tokens);

// Which of a direct feed's worlds are wanted. It is asked on the loop.
typedef struct FeedFilter {
    void *self;
    bool (*takes)(void *self, const char *world, FeedChangeKind kind, bool is_first);
} FeedFilter;

// One for the direct feed (update.h) of the node `writer`. It takes every update, however much is
// still to be applied. Once it is lost it applies none, until follower_resume.
Follower *follower_create_direct(const Platform *platform, Worlds *worlds, Tokens *tokens,
                                 uint64_t writer, FeedFilter filter);
// Once it has nothing left to apply.
void follower_destroy(Follower *follower);

// On the loop.

// Takes over the buffer. `age_ns` is how long ago it was published. False if too much is still to
// be applied: offer the same update again when the loop is woken.
bool follower_add(Follower *follower, Buffer *update, uint64_t age_ns);
// The updates so far were all that the feed held.
void follower_note_end(Follower *follower);

// For a direct feed. The writer has sent the update of this number, so if that has not come, it is
// lost.
void follower_note_sent(Follower *follower, uint64_t number);
// Likewise, once each of its worlds has been asked for anew.
void follower_resume(Follower *follower);

// From any thread.

FollowerStatus follower_status(Follower *follower);
// Until then its worlds may be missing, or long out of date.
bool follower_is_ready(const Follower *follower);
