#include "protocol/past/world_past.h"

#include <worldd/timer.h>

#include "core/snapshot/transient.h"
#include "protocol/store/recorder.h"

// With the store's quarter of a second, this is the most that a crash loses.
#define SEAL_NS (SECOND_NS * 3 / 4)

enum {
    MAX_CHUNK_BYTES = 16 << 20,
    // A segment ends when its differences weigh so many times its snapshot, which bounds a seek.
    DIFFERENCES_A_SNAPSHOT = 16,
    MIN_SEGMENT_BYTES = 1 << 20,
    RECORD_OVERHEAD_BYTES = 128,
};

typedef struct WorldPast {
    WorldObserver observer;
    HostedWorld *hosted;
    Past *past;
    PastReader *reader; // NULL until one is needed.
    bool is_recording;
    Recorder recorder; // While it is.
    size_t last_bytes; // Of a difference.

    // Of the segment that grows...
    double start_time;
    size_t snapshot_bytes, difference_bytes;
    // ...and of its open chunk.
    uint64_t seal_ns; // Zero if there is none.
    double dt;
} WorldPast;

static WorldPast *world_past_of(const HostedWorld *hosted) {
    return OBSERVER_OF(hosted, OBSERVER_PAST, WorldPast);
}

static void seal(WorldPast *self) {
    if (self->seal_ns) past_seal(self->past);
    self->seal_ns = 0;
}

static Record *begin_record(RecordHead head, size_t likely_bytes) {
    Record *record = record_create();
    buffer_reserve(&record->bytes, likely_bytes);
    buffer_append(&record->bytes, &head, sizeof head);
    return record;
}

// With no world, there are none.
static void put_transients(Buffer *out, const wd_world *world) {
    world ? tombstones_write(out, world, &(size_t){0}) : put_u32(out, 0);
    size_t list = open_list(out), count = 0;
    const wd_event *event = NULL;
    for (uint64_t next = 0; world && (event = events_next(world_events(world), &next)); count++)
        event_write(out, event);
    close_list(out, list, count);
}

// Returns whether it is a snapshot.
static bool add_record(WorldPast *self, TickTime when, bool as_snapshot, bool repeats) {
    const HostedWorld *hosted = self->hosted;
    Record *record = begin_record((RecordHead){when.wall_us, repeats}, self->last_bytes);
    bool is_snapshot = recorder_write(&self->recorder, &record->bytes,
                                      (ChangesetOptions){.snapshot = as_snapshot});
    put_transients(&record->bytes, repeats ? NULL : hosted->world);
    size_t size = record->bytes.size;
    if (record->bytes.capacity > size + size / 4)
        record->bytes.bytes = memory_resize(record->bytes.bytes, record->bytes.capacity = size);
    if (is_snapshot) {
        self->start_time = when.time;
        self->snapshot_bytes = size;
        self->difference_bytes = self->seal_ns = 0;
    } else {
        self->difference_bytes += size + RECORD_OVERHEAD_BYTES;
        self->last_bytes = size;
    }
    size_t open_bytes = past_add(self->past, when, record, is_snapshot);
    if (!self->seal_ns) self->seal_ns = hosted_now_ns(hosted) + SEAL_NS;
    if (open_bytes >= MIN(MAX_CHUNK_BYTES, past_chunk_share(self->past))) seal(self);
    return is_snapshot;
}

// Ticks go by whole segments, so one must be a small part of what is kept, in time and in bytes.
static bool is_segment_full(const WorldPast *self, double time) {
    const HostedWorld *hosted = self->hosted;
    size_t most = MAX(DIFFERENCES_A_SNAPSHOT * self->snapshot_bytes, MIN_SEGMENT_BYTES);
    most = MAX(MIN(most, hosted->services->limits->past_bytes / 4), self->snapshot_bytes);
    return self->difference_bytes >= most || time + self->dt - self->start_time >= hosted->retain;
}

static void at_boundary(WorldObserver *observer) {
    WorldPast *self = CONTAINER_OF(observer, WorldPast, observer);
    const HostedWorld *hosted = self->hosted;
    if (!hosted->retain) return;
    int64_t wall_us = (int64_t)(platform_wall_time(hosted->services->platform) * 1e6);
    TickTime when = {wd_world_tick_count(hosted->world), wd_world_time(hosted->world),
                     MAX(wall_us, past_last_wall_us(self->past) + 1)};
    if (!self->is_recording) recorder_init(&self->recorder, hosted, FOR_THE_PAST);
    self->is_recording = true;
    if (self->dt != hosted_dt(hosted)) seal(self);
    self->dt = hosted_dt(hosted);

    PastWants wants = past_wants(self->past);
    if (wants == WANTS_NOTHING) {
        past_add(self->past, when, NULL, false);
    } else if (!add_record(self, when, wants == WANTS_SNAPSHOT, false) &&
               is_segment_full(self, when.time)) {
        // The difference is kept as well, so that playing and histories never need the snapshot.
        add_record(self, when, true, true);
    }
    past_expire(self->past, hosted->retain);
}

// A world that is stepped can wait for the writer. One that keeps time never does.
static bool holds_tick(WorldObserver *observer, uint64_t now_ns) {
    (void)now_ns;
    WorldPast *self = CONTAINER_OF(observer, WorldPast, observer);
    return self->hosted->rate == 0 && past_is_behind(self->past);
}

static uint64_t work(WorldObserver *observer, uint64_t now_ns) {
    WorldPast *self = CONTAINER_OF(observer, WorldPast, observer);
    if (now_ns >= self->seal_ns) seal(self);
    return self->seal_ns ? self->seal_ns : NEVER;
}

static void stop_recording(WorldPast *self) {
    if (self->is_recording) recorder_free(&self->recorder);
    self->is_recording = false;
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    WorldPast *self = CONTAINER_OF(observer, WorldPast, observer);
    past_close(self->past, reason);
    past_release(self->past);
    past_reader_release(self->reader);
    stop_recording(self);
    free(self);
}

void world_past_attach(HostedWorld *hosted, Archive *archive) {
    WorldPast *self = memory_allocate(sizeof *self);
    *self =
        (WorldPast){{holds_tick, at_boundary, work, destroy}, hosted, past_create(archive, hosted)};
    hosted->observers[OBSERVER_PAST] = &self->observer;
}

Past *world_past(const HostedWorld *hosted) {
    const WorldPast *self = world_past_of(hosted);
    return self ? self->past : NULL;
}

PastReader *world_past_reader(const HostedWorld *hosted) {
    WorldPast *self = world_past_of(hosted);
    if (!self->reader) self->reader = past_reader_create(self->past);
    return past_reader_retain(self->reader);
}

void world_past_follow(HostedWorld *hosted) {
    WorldPast *self = world_past_of(hosted);
    if (!self) return;
    past_expire(self->past, hosted->retain);
    if (!hosted->retain) stop_recording(self);
    past_wake_watchers(self->past);
}

void world_past_flush(HostedWorld *hosted) {
    WorldPast *self = world_past_of(hosted);
    if (self) seal(self);
}

Record *world_past_snapshot(const HostedWorld *hosted) {
    Record *record = begin_record((RecordHead){0}, 0);
    recording_write_snapshot(hosted, FOR_THE_PAST, &record->bytes);
    put_transients(&record->bytes, NULL);
    return record;
}
