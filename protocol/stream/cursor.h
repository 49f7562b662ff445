// Cursors on the wire.
//
// A stamp counts everything that happens in a world, also what its reader may not see. So a cursor
// is one block of AES under a key of its world, and no two look alike. Inside are the low halves of
// the two counts, a serial number, and a check that ties it to one subscription and one run of the
// world.
#pragma once

#include "protocol/stream/subscription.h"

enum { CURSOR_LENGTH = 32 };

// Both are for the world's turn.
void cursor_write(char text[CURSOR_LENGTH + 1], const SharedSubscription *subscription,
                  Cursor cursor);

// False, and `*cursor` is left alone, unless this subscription gave it.
bool cursor_read(const char *text, const SharedSubscription *subscription, Cursor *cursor);

// Tells one frame's cursor from another's, for acknowledgements.
static inline uint64_t cursor_fingerprint(const char *text) {
    return hash_bytes(0, text, strlen(text));
}

void cursor_keys_destroy(CursorKeys *keys);
