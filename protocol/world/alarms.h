// The actors that want a turn at some time, as a binary heap. The scheduler guards it.
#pragma once

#include "core/base/vector.h"
#include "protocol/world/scheduler.h"

// No actor's alarm is earlier than its parent's, and each knows its place.
typedef VECTOR(Actor *) Alarms;

// Sets or moves an actor's alarm. NEVER takes it out.
void alarms_set(Alarms *alarms, Actor *actor, uint64_t alarm_ns);

static inline uint64_t alarms_next_ns(const Alarms *alarms) {
    return alarms->count ? alarms->items[0]->alarm_ns : NEVER;
}
