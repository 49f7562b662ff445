// The world's log of events: those of this tick and the last, which is all that a system can have
// missed. Events are numbered from 0, and each reader remembers the number that it wants next.
#pragma once

#include <worldd/event.h>

#include "core/base/vector.h"

enum { MAX_TICK_EVENTS = 1 << 18, MAX_TICK_EVENT_BYTES = 64 << 20 };

typedef struct Events {
    VECTOR(wd_event *) list; // Each is one block, with its text and its audience.
    uint64_t first;          // The number of the list's first.
    uint64_t ticked;         // The number of the first since the last tick...
    size_t bytes;            // ...and the size of those.
} Events;

static inline uint64_t events_end(const Events *events) {
    return events->first + events->list.count;
}

// The event numbered `*next`, or the oldest after it that is left; NULL at the end.
static inline const wd_event *events_next(const Events *events, uint64_t *next) {
    *next = MAX(*next, events->first);
    return *next < events_end(events) ? events->list.items[(*next)++ - events->first] : NULL;
}

bool event_name_valid(const char *name);
wd_status event_check_name(wd_world *world, const char *name);

// Takes back those from this number on.
void events_roll_back(Events *events, uint64_t end);
void events_end_tick(Events *events);
void events_free(Events *events);
