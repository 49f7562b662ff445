// A world's time, and things that happen later.
//
// The time is the sum of the ticks' `delta_seconds`. It advances as a tick begins, and what is due
// by then, give or take a microsecond, happens before the systems run. Waiting costs a tick
// nothing. Timers and ttls are undone with a transaction, and the daemon stores them.
#ifndef WORLDD_TIMER_H
#define WORLDD_TIMER_H

#include <worldd/world.h>

// Zero is none. A world does not give one out twice.
typedef uint64_t wd_timer;

WD_API double wd_world_time(const wd_world *world);

// Emits an event (event.h) after that many seconds; with zero, in the next tick. Timers fire in the
// order in which they are due, and then started. Beyond 131,072 or 32 MiB in one tick, the rest
// wait for the next.
WD_API wd_timer wd_timer_start(wd_world *world, double seconds, const char *name, const char *data);

// False if it has fired or was cancelled, which is no failure.
WD_API bool wd_timer_cancel(wd_world *world, wd_timer timer);

// Despawns the entity after that many seconds, in place of any earlier ttl.
WD_API wd_status wd_entity_set_ttl(wd_world *world, wd_entity entity, double seconds);
WD_API wd_status wd_entity_clear_ttl(wd_world *world, wd_entity entity);

#endif
