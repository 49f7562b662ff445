// Cursors on the wire.
//
// A stamp counts everything that happens in a world, also what its reader may not see. So a cursor
// is a block of AES under a key of its world, and no two look alike. Inside are the low half of the
// stamp, a serial number, and a check that ties it to one subscription and one run of the world.
//
// A stream with events has a second block, for their count. That one is tied to the backlog alone,
// so events go on from it when the rows must start again.
//
// A playback's cursor has "@" and its tick after the first block. That is all that resuming needs.
#pragma once

#include "protocol/stream/subscription.h"

enum { MAX_CURSOR_LENGTH = 64 };

// Both are for the world's turn.
void cursor_write(char text[MAX_CURSOR_LENGTH + 1], const SharedSubscription *subscription,
                  Cursor cursor);

// Where a new stream starts. `text` is the cursor that it resumes from, or NULL. If that says
// nothing of the events, nobody knows how many were missed, and it counts as one.
Cursor cursor_read(const char *text, const SharedSubscription *subscription);

// The tick in a playback's cursor. Zero for any other text.
uint64_t cursor_past_tick(const char *text);

// Tells one frame's cursor from another's, for acknowledgements.
static inline uint64_t cursor_fingerprint(const char *text) {
    return hash_text(0, text);
}

void cursor_keys_destroy(CursorKeys *keys);
