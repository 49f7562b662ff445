// What replication needs of the host, which carries two kinds of bytes between daemons:
//
// - *updates* (update.h), from the writer to every replica, in order, through a log: the feed;
// - *peer messages* (peer_message.h), between one replica and the writer, in order, at most once.
//
// A cluster uses only the second. Each node there is the writer of its own worlds, and a replica of
// those that it has a copy of.
#pragma once

#include <stdbool.h>

#include "core/base/buffer.h"

// Both take over their buffers, never block, and are called on any thread.
typedef struct ReplicationTransport {
    void *self;
    // An update is its pieces, joined. A snapshot is one that needs none before it.
    void (*publish)(void *self, Buffer *pieces, size_t count, bool is_snapshot);
    void (*post)(void *self, uint64_t to, Buffer message);
} ReplicationTransport;

enum { FEED_ERROR_SIZE = 256 };

typedef struct ReplicationStatus {
    const char *role; // "writer", "replica" or "node"; NULL without replication.
    bool ready;       // False until a replica has first caught up.
    bool connected;   // A writer to the feed; a replica to the writer, and to a feed that goes on.
    double lag_ms;
    char error[FEED_ERROR_SIZE + 64]; // Why it is not, once that is known.
} ReplicationStatus;
