// What a live copy of a world needs besides its changesets, and a store does not: tombstones and
// events. The forms are those of core/base/bytes.h, and are part of the feed's format.
//
//   tombstones  a list of: u64 entity, u32 component, and its tombstone as a list of bytes
//   an event    text of the name, text of the data, u64 from, u64 tick, a u32 whether it has an
//               audience, and that as a list of u64
#pragma once

#include "core/base/bytes.h"
#include "core/storage/world.h"

// Those past `*position`, which moves on. It must go back to zero at each boundary.
void tombstones_write(Buffer *out, const wd_world *world, size_t *position);
// For both readers `world` may be NULL, and then they only pass over the bytes.
void tombstones_read(Reader *in, wd_world *world);

void event_write(Buffer *out, const wd_event *event);
// False if the world had no room for it.
bool event_read(Reader *in, wd_world *world);
