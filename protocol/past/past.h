// One world's past: which ticks are kept, and where. Any thread may call these functions, except
// where that is said. Tick 0 is never kept, so it stands for none.
//
// Ticks go by whole segments: when they are too old, or when the archive is full. Those that cannot
// be written or read back go too, with the rest of their segment, and leave a *gap*.
#pragma once

#include "protocol/codec/failure.h"
#include "protocol/past/archive.h"
#include "protocol/past/chunk.h"
#include "protocol/world/confirmation.h"
#include "protocol/world/hosted.h"

typedef struct Past Past;
typedef struct Segment Segment;

Past *past_retain(Past *past);
// NULL is fine.
void past_release(Past *past);
// The live world, which may be closed, and its identity.
HostedWorld *past_world(const Past *past);
uint64_t past_identity(const Past *past);
Scheduler *past_reading(const Past *past);
// Whether that world has gone.
bool past_is_closed(Past *past);
// Whether it was closed because its world went to another node.
bool past_has_moved(Past *past);
// A watcher holds a replay, and is woken when it may have to let that go: when the world has gone,
// and by the two calls below. Until it is taken off the list, that has a reference to it.
void past_add_watcher(Past *past, Actor *actor);
void past_remove_watcher(Past *past, Actor *actor);
void past_wake_watchers(Past *past);
// Those of every world.
void past_wake_all_watchers(Past *past);

// In each of these, only the last `seconds` of the world's time count as kept.

typedef struct PastRange {
    uint64_t oldest, newest;
    uint64_t present; // The live world's last tick.
    size_t bytes;
} PastRange;

PastRange past_range(Past *past, double seconds);
// The first kept tick from this one on. Its `wall_us` is zero unless it begins a chunk.
TickTime past_first_kept(Past *past, uint64_t from, double seconds);

static inline bool past_keeps(Past *past, uint64_t tick, double seconds) {
    return tick && past_first_kept(past, tick, seconds).tick == tick;
}

// Fails with NotRetained, and says what is kept. `what` is such as "tick 7".
wd_status past_fail(Past *past, double seconds, Failure *failure, const Json *at, const char *what);
wd_status past_fail_tick(Past *past, double seconds, Failure *failure, const Json *at,
                         uint64_t tick);

// The tick of the snapshot that a kept tick is rebuilt from.
uint64_t past_snapshot_of(Past *past, uint64_t tick);

// load.c. These may block, so they are for the turns of past_reading.

// All zeros is none.
typedef struct LoadedChunk {
    Segment *segment;
    size_t place;
    ChunkHead head;
    Records records; // With more than the bucket that was asked for, if it is not packed yet.
} LoadedChunk;

// The chunk that brings this tick; or with `as_snapshot`, the one that starts a segment with it.
// False if it is not kept, or no longer, now that it has turned out to be damaged.
bool past_load(Past *past, uint64_t tick, bool as_snapshot, int32_t bucket, LoadedChunk *chunk);
// For one whose records do not fit those before it.
void past_reject(Past *past, const LoadedChunk *chunk);
void loaded_chunk_free(LoadedChunk *chunk);

// The last tick at or before a time. Zero if that may be one which is not kept.
uint64_t past_tick_at(Past *past, int64_t wall_us);

// append.c, in the live world's turn.

Past *past_create(Archive *archive, HostedWorld *hosted);
// Unless the daemon is stopping, its files are deleted. Release it afterwards.
void past_close(Past *past, CloseReason reason);

typedef enum PastWants {
    WANTS_DIFFERENCE,
    WANTS_SNAPSHOT,
    WANTS_NOTHING, // For now, since writing has failed or is too far behind.
} PastWants;

PastWants past_wants(Past *past);
// The `wall_us` of the newest tick that it has had.
int64_t past_last_wall_us(Past *past);
// For each tick. It takes the record over; without one, the tick is lost. A snapshot starts a
// segment. Returns the bytes in the open chunk.
size_t past_add(Past *past, TickTime when, Record *record, bool is_snapshot);
// The most that one chunk counts as against --max-past before it is packed. Seal it by then.
size_t past_chunk_share(const Past *past);
// Has the open chunk packed and written.
void past_seal(Past *past);
// Whether chunks are queuing to be written. The world is woken when that is over.
bool past_is_behind(Past *past);
// Lets the ticks go that a world which retains so many seconds no longer needs.
void past_expire(Past *past, double retain);
// A reference to what is settled once the files of the ticks that have gone so far are deleted.
Confirmation *past_await_deletion(Past *past);
