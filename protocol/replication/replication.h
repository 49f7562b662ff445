// Replication as the hub's host sees it. The host carries two kinds of bytes between daemons:
//
// - *updates* (update.h), from the writer to every replica, in order, through a log: the feed;
// - *letters* (letter.h), between one replica and the writer, in order, but at most once.
#pragma once

#include "protocol/hub.h"

// Both take over the buffer.
typedef struct Carrier {
    void *self;
    // A snapshot is an update that needs none before it.
    void (*publish)(void *self, Buffer update, bool is_snapshot);
    void (*post)(void *self, uint64_t to, Buffer letter);
} Carrier;

// `id` is random, and is this run's address for letters.

// A snapshot is published whenever the updates since the last one pass `history_bytes`.
void replication_start_writer(Hub *hub, Carrier carrier, uint64_t id, size_t history_bytes);

// Before there are worlds.
void replication_start_replica(Hub *hub, Carrier carrier, uint64_t id);

// Hands the carrier whatever is left to say.
void replication_stop(Hub *hub);

void replication_receive(Hub *hub, const void *letter, size_t size);

typedef struct ReplicationStatus {
    const char *role; // "writer" or "replica"; NULL without replication.
    bool ready;       // False until a replica has first caught up.
    bool connected;   // A writer to the feed, a replica to the writer.
    double lag_ms;
} ReplicationStatus;

ReplicationStatus replication_status(const Hub *hub);

// For a writer.

// The oldest update that the carrier still had is in the feed, or will never be.
void publisher_confirm(Hub *hub);
void publisher_set_connected(Hub *hub, bool connected);

// The feed no longer holds what was published, so the next update is a snapshot.
void publisher_start_over(Hub *hub);

// The feed no longer starts with a snapshot, so a new replica could not read it.
void publisher_request_snapshot(Hub *hub);

// For a replica.

// False if a lossless stream has no room: offer the same update again later. `age_ns` is how
// long ago it was published.
bool follower_apply(Hub *hub, const void *update, size_t size, uint64_t age_ns);

// The updates so far were all that the feed held.
void follower_note_end(Hub *hub);

// For the hub. All are fine without replication.

// Returns when it should next be called, on the hub's clock.
uint64_t replication_work(Hub *hub, uint64_t now_ns);
void replication_destroy(Hub *hub);
