// Cursors on the wire.
//
// A stamp counts everything that happens in a world, also what its reader may not see. So a cursor
// is one block of AES under a key of this run, and no two look alike. Inside are the low halves of
// the two counts, a serial number, and a check that ties it to one feed and one run of the world.
#pragma once

#include "protocol/stream/feed.h"

enum { CURSOR_LENGTH = 32 };

void cursor_write(char text[CURSOR_LENGTH + 1], const Feed *feed, Cursor cursor);

// False, and `*cursor` is left alone, unless this feed gave it.
bool cursor_read(const char *text, const Feed *feed, Cursor *cursor);

// Tells one frame's cursor from another's, for acknowledgements.
static inline uint64_t cursor_fingerprint(const char *text) {
    return hash_bytes(0, text, strlen(text));
}

void cursor_keys_destroy(CursorKeys *keys);
