#include "protocol/past/replay.h"

#include <stdio.h>
#include <worldd/timer.h>

#include "core/base/timestamp.h"
#include "core/snapshot/transient.h"
#include "protocol/codec/definition.h"

enum { BYTES_A_VISIT = 4, VISITS_A_RECORD = 50, VISITS_A_CHUNK = 2000, OVERHEAD_BYTES = 256 << 10 };

wd_status moment_read(Failure *failure, const Json *given, Moment *moment) {
    *moment = (Moment){MOMENT_NONE, given};
    if (!given || given->type == JSON_NULL) return WD_OK;
    moment->kind = given->type == JSON_NUMBER ? MOMENT_TICK : MOMENT_TIME;
    if (moment->kind == MOMENT_TICK)
        return read_natural(failure, given, 0, UINT64_MAX, &moment->tick);
    if (timestamp_parse(given->text, &moment->wall_us)) return WD_OK;
    return fail(failure, given, WD_INVALID_PARAMS,
                "\"%.80s\" is not a time: give a tick as a number, or a time with its offset, such "
                "as \"2026-03-01T14:30:00Z\"",
                given->text);
}

wd_status moment_resolve(Moment moment, Past *past, double seconds, Failure *failure,
                         uint64_t *tick) {
    bool is_time = moment.kind == MOMENT_TIME;
    *tick = is_time ? past_tick_at(past, moment.wall_us) : moment.tick;
    if (past_keeps(past, *tick, seconds)) return WD_OK;
    if (!is_time) return past_fail_tick(past, seconds, failure, moment.given, *tick);
    char what[64];
    snprintf(what, sizeof what, "the time %.40s", moment.given->text);
    return past_fail(past, seconds, failure, moment.given, what);
}

static void count_bytes(Replay *self, size_t bytes) {
    const WorldServices *services = past_world(self->past)->services;
    size_t most = services->limits->replay_bytes, change = bytes - self->counted_bytes;
    size_t all = atomic_fetch_add(&services->usage->replay_bytes, change) + change;
    if (bytes > self->counted_bytes && all > most && services->usage->idle_replay_bytes)
        past_wake_all_watchers(self->past);
    self->counted_bytes = bytes;
}

static void recount(Replay *self) {
    size_t records = self->options.only ? 0 : self->chunk.head.record_bytes;
    count_bytes(self, OVERHEAD_BYTES + world_counted_bytes(self->world) +
                          world_history_bytes(self->world) + records);
}

// For so many bytes, beside those in use by others. With none in use, a world of any size fits.
static wd_status check_room(Past *past, const Policy *policy, size_t bytes, size_t own_bytes,
                            Failure *failure) {
    const WorldServices *services = past_world(past)->services;
    size_t all = services->usage->replay_bytes, most = services->limits->replay_bytes;
    size_t used = all - MIN(all, own_bytes + services->usage->idle_replay_bytes);
    // Players leave half to the others.
    if (used && used + bytes > most / (policy_is_trusted(policy) ? 1 : 2)) {
        fail(failure, NULL, WD_LIMIT_EXCEEDED,
             "other copies of past worlds leave no room for this one (--max-replay-memory); try "
             "again when fewer streams are in the past");
        return WD_LIMIT_EXCEEDED;
    }
    return WD_OK;
}

wd_status replay_check_room(Replay *self, const Policy *policy, Failure *failure) {
    if (self->options.only || self->counted_bytes <= self->allowed_bytes) return WD_OK;
    TRY(check_room(self->past, policy, self->counted_bytes,
                   self->counted_bytes + self->options.replaced_bytes, failure));
    self->allowed_bytes = 2 * self->counted_bytes;
    return WD_OK;
}

wd_status replay_create(Past *past, ReplayOptions options, const Policy *policy, Failure *failure,
                        Replay **replay) {
    HostedWorld *live = past_world(past);
    const WorldServices *services = live->services;
    size_t likely = OVERHEAD_BYTES + (options.only ? 0 : hosted_status(live).bytes);
    if (!options.only) TRY(check_room(past, policy, likely, options.replaced_bytes, failure));
    Replay *self = *replay = memory_allocate(sizeof *self);
    *self = (Replay){past_retain(past), options,
                     create_world(services, options.is_fork ? 0 : past_identity(past))};
    self->restorer = restorer_create(self->world, &JSON_DEFINITIONS);
    restorer_narrow(self->restorer, options.only);
    self->allowed_bytes = 2 * likely;
    count_bytes(self, likely);
    return WD_OK;
}

void replay_destroy(Replay *self) {
    if (!self) return;
    count_bytes(self, 0);
    loaded_chunk_free(&self->chunk);
    restorer_destroy(self->restorer);
    wd_world_destroy(self->world);
    buffer_free(&self->scripts);
    buffer_free(&self->setup);
    past_release(self->past);
    free(self);
}

static void keep_part(Buffer *kept, Reader part) {
    kept->size = 0;
    buffer_append(kept, part.at, (size_t)(part.end - part.at));
}

static void read_rest(Replay *self, Reader *in, bool with_transients) {
    RecordedSettings settings =
        recording_read(in, self->restorer, self->world, self->options.is_fork);
    self->dt = tick_seconds(settings.head.rate, settings.head.dt);
    self->now.time = wd_world_time(self->world);
    if (self->options.is_fork && settings.scripts.at) keep_part(&self->scripts, settings.scripts);
    if (self->options.is_fork && settings.setup.at) keep_part(&self->setup, settings.setup);
    if (!with_transients) return;
    tombstones_read(in, self->world);
    for (uint32_t left = take_u32(in); left-- && !in->damaged;) event_read(in, self->world);
}

// STEP_NONE if it does not fit.
static Step apply(Replay *self, const Record *record, bool with_transients) {
    Reader in = reader_of(record->bytes.bytes, record->bytes.size);
    RecordHead own;
    ChangesetHead head;
    take_into(&in, &own, sizeof own);
    changeset_peek_head(in, &head);
    bool is_snapshot = head.flags & CHANGESET_IS_SNAPSHOT;
    bool follows = head.tick == self->now.tick + 1 && !own.repeats;
    require(&in, is_snapshot || follows);
    self->options.only ? restorer_apply(self->restorer, &in)
                       : read_rest(self, &in, with_transients);
    if (is_snapshot) restorer_forget_history(self->restorer);
    self->now.tick = head.tick;
    self->now.wall_us = own.wall_us;
    self->visits +=
        VISITS_A_RECORD + (int64_t)(self->options.only ? 0 : record->bytes.size / BYTES_A_VISIT);
    self->is_broken = in.damaged;
    return in.damaged     ? STEP_NONE
           : !is_snapshot ? STEP_CHANGED
           : follows      ? STEP_REPLACED
                          : STEP_JUMPED;
}

bool replay_take_snapshot(Replay *self, const Record *record) {
    return apply(self, record, false) != STEP_NONE;
}

// STEP_NONE if it is not kept after all.
static Step apply_tick(Replay *self, uint64_t tick, bool as_snapshot, bool with_transients) {
    LoadedChunk *chunk = &self->chunk;
    wd_entity only = self->options.only;
    // A chunk may begin with a tick that the segment before has brought already.
    if (as_snapshot || tick <= chunk->head.first.tick || tick > chunk->head.last.tick) {
        int32_t bucket = only ? (int32_t)(entity_index(only) >> BUCKET_BITS) : ALL_BUCKETS;
        if (!past_load(self->past, tick, as_snapshot, bucket, chunk)) return STEP_NONE;
        self->visits += VISITS_A_CHUNK;
        vector_each (record, &chunk->records)
            self->visits += (int64_t)(*record)->bytes.size / BYTES_A_VISIT / 4;
    }
    Step step = apply(self, chunk->records.items[tick - chunk->head.first.tick], with_transients);
    self->is_broken |= self->now.tick != tick;
    if (self->is_broken) past_reject(self->past, chunk);
    return self->is_broken ? STEP_NONE : step;
}

// False if a chunk on the way has gone.
static bool go_to(Replay *self, uint64_t tick) {
    uint64_t start = past_snapshot_of(self->past, tick);
    bool may_go_on = self->now.tick && self->now.tick >= start && self->now.tick <= tick;
    if (!may_go_on && !apply_tick(self, start, true, false)) return false;
    while (self->now.tick < tick) {
        if (!apply_tick(self, self->now.tick + 1, false, false)) return false;
    }
    return true;
}

wd_status replay_seek(Replay *self, uint64_t tick, const Policy *policy, Failure *failure,
                      const Json *at) {
    double seconds = policy_past_seconds(policy);
    // Where a snapshot is damaged, its tick may still be at the end of the segment before.
    bool has_arrived = false;
    while (!has_arrived && !self->is_broken && past_keeps(self->past, tick, seconds))
        has_arrived = go_to(self, tick);
    if (!has_arrived) return past_fail_tick(self->past, seconds, failure, at, tick);
    world_run_tick(self->world, (Tick){tick});
    recount(self);
    return replay_check_room(self, policy, failure);
}

Step replay_step(Replay *self, double seconds) {
    uint64_t before = self->now.tick;
    while (!self->is_broken) {
        uint64_t tick = past_first_kept(self->past, self->now.tick + 1, seconds).tick;
        if (!tick) break;
        Step step = tick == self->now.tick + 1 ? apply_tick(self, tick, false, true)
                    : go_to(self, tick)        ? STEP_JUMPED
                                               : STEP_NONE;
        if (!step) continue;
        if (tick != before + 1) restorer_forget_history(self->restorer);
        recount(self);
        return tick == before + 1 ? step : STEP_JUMPED;
    }
    self->is_broken |= self->now.tick != before;
    return STEP_NONE;
}
