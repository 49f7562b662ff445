// Cursors on the wire.
//
// A stamp counts everything that happens in a world, also what its reader may not see. So a cursor
// is one block of AES under a key of this run, and no two look alike. Inside are the low halves of
// the two counts, a serial number, and a check that ties it to one channel and one run of the
// world.
#pragma once

#include "protocol/stream/channel.h"

enum { CURSOR_LENGTH = 32 };

void cursor_write(char text[CURSOR_LENGTH + 1], const Channel *channel, Cursor cursor);

// False, and `*cursor` is left alone, unless this channel gave it.
bool cursor_read(const char *text, const Channel *channel, Cursor *cursor);

// Tells one frame's cursor from another's, for acknowledgements.
static inline uint64_t cursor_fingerprint(const char *text) {
    return hash_bytes(0, text, strlen(text));
}

void cursor_keys_destroy(CursorKeys *keys);
