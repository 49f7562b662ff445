// Events: things that happened, as opposed to things that are. Systems read them (system.h), and
// the daemon sends them to streams. A transaction that fails takes its events back.
#ifndef WORLDD_EVENT_H
#define WORLDD_EVENT_H

#include <worldd/world.h>

typedef struct wd_event {
    const char *name; // 1 to 64 letters, digits, `_`, `.`, `:` and `-`.
    const char *data; // A string that you vouch is one line of JSON; NULL is "null".
    wd_entity from;   // The player that it comes from, or zero.
    // The players that hear it; NULL for all. Systems and trusted clients hear it regardless.
    const wd_entity *to;
    size_t to_count;
    uint64_t tick; // The first to end after it was emitted. Set by the world.
} wd_event;

// The world keeps a copy. It takes at most 262,144 events, and 64 MiB of them, in one tick.
WD_API wd_status wd_event_emit(wd_world *world, const wd_event *event);

#endif
