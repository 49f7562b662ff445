#include "protocol/replication/replica.h"

#include "core/snapshot/transient.h"
#include "protocol/codec/definition.h"
#include "protocol/store/recorder.h"
#include "protocol/stream/stream.h"

typedef struct Replica {
    WorldObserver observer;
    HostedWorld *hosted;
    Restorer *restorer;
    TaskQueue held; // Changes that wait for a lossless stream.
} Replica;

static Replica *replica_of(const HostedWorld *hosted) {
    WorldObserver *observer = hosted->observers[OBSERVER_REPLICA];
    return observer ? CONTAINER_OF(observer, Replica, observer) : NULL;
}

static FeedChange *change_of(Task *task) {
    return CONTAINER_OF(task, FeedChange, task);
}

// `world` may be NULL. False if some events were lost.
static bool read_events(Reader *in, wd_world *world) {
    bool are_whole = true;
    for (uint32_t left = take_u32(in); left-- && !in->damaged;) are_whole &= event_read(in, world);
    return are_whole;
}

void replica_skip_section(Reader *in) {
    take(in, take_u64(in));
    tombstones_read(in, NULL);
    take_u32(in);
    read_events(in, NULL);
}

static uint64_t work(WorldObserver *observer, uint64_t now_ns);
static void destroy(WorldObserver *observer, CloseReason reason);

// False if the changeset fits no world.
static bool open_for(HostedWorld *hosted, const ChangesetHead *head) {
    if (hosted->world && world_limits(hosted->world)->identity == head->identity) return true;
    if (!(head->flags & CHANGESET_IS_SNAPSHOT)) return false;
    if (hosted->world) hosted_close(hosted, WORLD_REPLACED);
    hosted_open(hosted, head->identity, SIZE_MAX);
    Replica *replica = memory_allocate(sizeof *replica);
    *replica = (Replica){{.work = work, .destroy = destroy},
                         hosted,
                         restorer_create(hosted->world, &JSON_DEFINITIONS)};
    hosted->observers[OBSERVER_REPLICA] = &replica->observer;
    return true;
}

static bool apply_section(FeedChange *change) {
    HostedWorld *hosted = change->hosted;
    Reader *in = &change->section;
    size_t size = take_u64(in);
    const char *changeset = take(in, size);
    ChangesetHead head;
    if (!changeset_peek_head(reader_of(changeset, size), &head) || !open_for(hosted, &head))
        return false;

    wd_world *world = hosted->world;
    Restorer *restorer = replica_of(hosted)->restorer;
    bool is_whole = head.flags & CHANGESET_IS_SNAPSHOT,
         has_ticked = head.tick != wd_world_tick_count(world);
    if (!recording_apply(hosted, restorer, changeset, size) ||
        (is_whole && !restorer_check(restorer))) {
        hosted_close(hosted, WORLD_REPLACED); // It is half applied.
        return false;
    }
    Streams *streams = streams_of(hosted);
    if (is_whole) streams_end_stale(streams);
    tombstones_read(in, world);
    if (take_u32(in) || (is_whole && change->is_in_snapshot)) backlogs_lose(&streams->backlogs);
    // The events of many ticks may come as those of one, and be too many.
    if (!read_events(in, world)) backlogs_lose(&streams->backlogs);
    if (is_whole || has_ticked) hosted_tick(hosted, head.tick, false);
    hosted_update_status(hosted);
    return !in->damaged;
}

static void finish(FeedChange *change, bool is_sound) {
    change->on_done(change->owner, is_sound);
    free(change);
}

static void apply(FeedChange *change) {
    HostedWorld *hosted = change->hosted;
    if (change->kind != FEED_SECTION && hosted->world) {
        hosted_close(hosted, change->kind == FEED_DROP ? WORLD_DROPPED : WORLD_REPLACED);
    }
    finish(change, change->kind != FEED_SECTION || apply_section(change));
}

static void run_change(Task *task) {
    HostedWorld *hosted = change_of(task)->hosted;
    Replica *replica = replica_of(hosted);
    if (replica && (replica->held.first || hosted_is_held(hosted))) {
        task_queue_push(&replica->held, task);
    } else {
        apply(change_of(task));
    }
}

void replica_post(FeedChange change) {
    change.task.run = run_change;
    FeedChange *copy = memory_duplicate(&change, sizeof change);
    actor_post(&change.hosted->actor, &copy->task);
}

// A change may close the world, and this struct with it, so the queue is taken out meanwhile.
static uint64_t work(WorldObserver *observer, uint64_t now_ns) {
    (void)now_ns;
    Replica *replica = CONTAINER_OF(observer, Replica, observer);
    HostedWorld *hosted = replica->hosted;
    TaskQueue held = replica->held;
    replica->held = (TaskQueue){0};
    while (held.first && !hosted_is_held(hosted)) {
        apply(change_of(task_queue_pop(&held)));
        hosted_wake_waiters(hosted);
    }
    if (held.first) replica_of(hosted)->held = held;
    return NEVER;
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    Replica *replica = CONTAINER_OF(observer, Replica, observer);
    assert(!replica->held.first || reason == DAEMON_STOPPING);
    while (replica->held.first) finish(change_of(task_queue_pop(&replica->held)), true);
    restorer_destroy(replica->restorer);
    free(replica);
}

bool replica_is_behind(const HostedWorld *hosted, uint64_t number) {
    const Replica *replica = replica_of(hosted);
    return replica && replica->held.first && change_of(replica->held.first)->number <= number;
}
