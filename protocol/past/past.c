// Finding ticks in a world's past.
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "core/base/timestamp.h"
#include "protocol/past/internal.h"

#define TOLERANCE_SECONDS 1e-6

Past *past_retain(Past *past) {
    actor_retain(&past->writer);
    return past;
}

void past_release(Past *past) {
    if (past) actor_release(&past->writer);
}

HostedWorld *past_world(const Past *past) {
    return past->hosted;
}

uint64_t past_identity(const Past *past) {
    return past->identity;
}

Scheduler *past_reading(const Past *past) {
    return past->archive->reading;
}

bool past_is_closed(Past *past) {
    mutex_lock(&past->archive->mutex);
    bool is_closed = past->is_closed;
    mutex_unlock(&past->archive->mutex);
    return is_closed;
}

bool past_has_moved(Past *past) {
    return past_is_closed(past) && past->has_moved;
}

void past_add_watcher(Past *past, Actor *actor) {
    mutex_lock(&past->archive->mutex);
    vector_push(&past->watchers, actor_retain(actor));
    mutex_unlock(&past->archive->mutex);
}

void past_remove_watcher(Past *past, Actor *actor) {
    mutex_lock(&past->archive->mutex);
    vector_remove(&past->watchers, actor);
    mutex_unlock(&past->archive->mutex);
    actor_release(actor);
}

void past_wake_watchers(Past *past) {
    mutex_lock(&past->archive->mutex);
    vector_each (watcher, &past->watchers) actor_wake(*watcher);
    mutex_unlock(&past->archive->mutex);
}

void past_wake_all_watchers(Past *past) {
    mutex_lock(&past->archive->mutex);
    map_each (entry, &past->archive->pasts) {
        vector_each (watcher, &((Past *)entry->pointer)->watchers) actor_wake(*watcher);
    }
    mutex_unlock(&past->archive->mutex);
}

static bool is_before(const TickTime *when, TimeKey key, double value) {
    double keys[] = {(double)when->tick, when->time, (double)when->wall_us};
    return keys[key] < value;
}

static size_t count_segments_before(const Past *past, const TickTime *(*end)(const Segment *),
                                    TimeKey key, double value) {
    size_t low = 0, high = past->segments.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        is_before(end(past->segments.items[middle]), key, value) ? (low = middle + 1)
                                                                 : (high = middle);
    }
    return low;
}

ChunkPlace past_find(const Past *past, TimeKey key, double value) {
    size_t before = count_segments_before(past, segment_last, key, value);
    if (before == past->segments.count) return (ChunkPlace){0};
    Segment *segment = past->segments.items[before];
    size_t low = 0, high = segment->kept_count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        is_before(&segment->chunks.items[middle].head.last, key, value) ? (low = middle + 1)
                                                                        : (high = middle);
    }
    return (ChunkPlace){segment, low};
}

Segment *past_find_segment(const Past *past, uint64_t tick) {
    size_t count = count_segments_before(past, segment_first, BY_TICK, (double)tick + 1);
    return count ? past->segments.items[count - 1] : NULL;
}

static double seconds_a_tick(const ChunkHead *head) {
    return (head->last.time - head->first.time) /
           (double)MAX(head->last.tick - head->first.tick, 1);
}

uint64_t past_tick_from(const Past *past, double time) {
    ChunkPlace place = past_find(past, BY_TIME, time);
    if (!place.segment) return past->present.tick + 1;
    const ChunkHead *head = &chunk_at(place)->head;
    if (time <= head->first.time) return head->first.tick;
    uint64_t ticks = (uint64_t)ceil((time - head->first.time) / seconds_a_tick(head));
    return MIN(head->first.tick + ticks, head->last.tick);
}

static TickTime first_kept(const Past *past, uint64_t from, double seconds) {
    uint64_t allowed = past_tick_from(past, past->present.time - seconds - TOLERANCE_SECONDS);
    from = MAX(MAX(from, past->floor), allowed);
    ChunkPlace place = past_find(past, BY_TICK, (double)from);
    if (!place.segment) return (TickTime){0};
    const ChunkHead *head = &chunk_at(place)->head;
    uint64_t tick = MAX(from, head->first.tick);
    return (TickTime){tick,
                      head->first.time + (double)(tick - head->first.tick) * seconds_a_tick(head),
                      tick == head->first.tick ? head->first.wall_us : 0};
}

TickTime past_first_kept(Past *past, uint64_t from, double seconds) {
    mutex_lock(&past->archive->mutex);
    TickTime when = first_kept(past, from, seconds);
    mutex_unlock(&past->archive->mutex);
    return when;
}

PastRange past_range(Past *past, double seconds) {
    mutex_lock(&past->archive->mutex);
    PastRange range = {first_kept(past, 1, seconds).tick, 0, past->present.tick, past->bytes};
    if (range.oldest) range.newest = segment_last(vector_last(&past->segments))->tick;
    mutex_unlock(&past->archive->mutex);
    return range;
}

uint64_t past_snapshot_of(Past *past, uint64_t tick) {
    mutex_lock(&past->archive->mutex);
    const Segment *segment = past_find_segment(past, tick);
    uint64_t first = segment ? segment_first(segment)->tick : 0;
    mutex_unlock(&past->archive->mutex);
    return first;
}

// `tick` is zero for what is no tick.
static wd_status fail_within(Past *past, double seconds, Failure *failure, const Json *at,
                             const char *what, uint64_t tick) {
    PastRange range = past_range(past, seconds);
    TickTime oldest = past_first_kept(past, 1, seconds);
    const char *name = past->hosted->name;
    if (past_has_moved(past))
        return fail(failure, at, WD_UNAVAILABLE, "the world \"%s\" has moved to another node",
                    name);
    if (past_is_closed(past))
        return fail(failure, at, WD_UNKNOWN_WORLD, "the world \"%s\" was dropped", name);
    if (!range.oldest) {
        return fail(failure, at, WD_NOT_RETAINED,
                    "%s is not retained: world \"%s\" has no past, which starts with the first "
                    "tick after \"retain\" is set",
                    what, name);
    }
    Buffer more = {0};
    if (tick > range.oldest && tick < range.newest) {
        buffer_text(&more, ", but a crash or a fault left a gap there");
    } else if (!tick && oldest.wall_us) {
        buffer_text(&more, ", from ");
        timestamp_write(&more, oldest.wall_us);
    }
    fail(failure, at, WD_NOT_RETAINED,
         "%s is not retained: %s ticks %" PRIu64 " to %" PRIu64 " of world \"%s\"%s", what,
         isinf(seconds) ? "the past has" : "this player may ask for", range.oldest, range.newest,
         name, buffer_string(&more));
    buffer_free(&more);
    return WD_NOT_RETAINED;
}

wd_status past_fail(Past *past, double seconds, Failure *failure, const Json *at,
                    const char *what) {
    return fail_within(past, seconds, failure, at, what, 0);
}

wd_status past_fail_tick(Past *past, double seconds, Failure *failure, const Json *at,
                         uint64_t tick) {
    char what[32];
    snprintf(what, sizeof what, "tick %" PRIu64, tick);
    return fail_within(past, seconds, failure, at, what, tick);
}
