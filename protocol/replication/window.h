// Large requests and replies take turns on their way to a peer, so that they neither fill a queue
// nor stand in line before everybody's small ones. A request's turn lasts until the feed has
// brought what it did, and a reply's until the replica sends a receipt.
#pragma once

#include "core/base/memory.h"
#include "protocol/access/limits.h"

#define LONGEST_TURN_NS (5 * SECOND_NS) // A message may be lost, or its caller gone.

enum {
    SMALL_PEER_MESSAGE_BYTES = 128 << 10, // More than a player may send.
    WINDOW_BYTES = 4 << 20,
};

typedef struct Window {
    size_t bytes;      // Of the large messages whose turn it is.
    uint64_t moved_ns; // When that last changed.
} Window;

// Whether a message of this size may go now.
static inline bool window_allows(Window *window, size_t size, uint64_t now_ns) {
    if (now_ns - window->moved_ns > LONGEST_TURN_NS) window->bytes = 0;
    return size <= SMALL_PEER_MESSAGE_BYTES || window->bytes < WINDOW_BYTES;
}

static inline void window_note_sent(Window *window, size_t size, uint64_t now_ns) {
    if (size > SMALL_PEER_MESSAGE_BYTES) *window = (Window){window->bytes + size, now_ns};
}

static inline void window_note_done(Window *window, size_t size, uint64_t now_ns) {
    if (size > SMALL_PEER_MESSAGE_BYTES)
        *window = (Window){window->bytes - MIN(window->bytes, size), now_ns};
}
