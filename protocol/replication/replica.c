#include "protocol/replication/replica.h"

#include "core/snapshot/transient.h"
#include "protocol/codec/definition.h"
#include "protocol/store/recorder.h"
#include "protocol/stream/stream.h"
#include "protocol/world/player_inputs.h"

typedef struct Replica {
    WorldObserver observer;
    HostedWorld *hosted;
    Restorer *restorer;
    TaskQueue held;  // Changes that wait for a lossless stream.
    bool is_dropped; // By one of those.
} Replica;

static Replica *replica_of(const HostedWorld *hosted) {
    return OBSERVER_OF(hosted, OBSERVER_REPLICA, Replica);
}

static FeedChange *change_of(Task *task) {
    return CONTAINER_OF(task, FeedChange, task);
}

// What follows a section's changeset. With no `hosted`, it is passed over.
static void read_transients(Reader *in, HostedWorld *hosted, bool follows_gap) {
    wd_world *world = hosted ? hosted->world : NULL;
    tombstones_read(in, world);
    if ((take_u32(in) || follows_gap) && hosted) backlogs_lose(&streams_of(hosted)->backlogs);
    // The events of many ticks may come as those of one, and be too many.
    bool are_whole = true;
    for (uint32_t left = take_u32(in); left-- && !in->damaged;) are_whole &= event_read(in, world);
    if (!are_whole && hosted) backlogs_lose(&streams_of(hosted)->backlogs);
}

// What follows that, likewise.
static void read_players(Reader *in, HostedWorld *hosted) {
    uint32_t count = take_u32(in);
    if (hosted) hosted->player_count = count;
    player_inputs_read_applied(hosted, in);
}

void replica_skip_section(Reader *in) {
    take(in, take_u64(in));
    read_transients(in, NULL, false);
    read_players(in, NULL);
}

static uint64_t work(WorldObserver *observer, uint64_t now_ns);
static void destroy(WorldObserver *observer, CloseReason reason);

void replica_attach(HostedWorld *hosted) {
    Replica *replica = memory_allocate(sizeof *replica);
    *replica = (Replica){{.work = work, .destroy = destroy},
                         hosted,
                         restorer_create(hosted->world, &JSON_DEFINITIONS)};
    hosted->observers[OBSERVER_REPLICA] = &replica->observer;
}

// False if the changeset fits no world.
static bool open_for(HostedWorld *hosted, const ChangesetHead *head) {
    return (head->flags & CHANGESET_IS_SNAPSHOT || hosted_has_identity(hosted, head->identity)) &&
           hosted_open_as(hosted, head->identity, WORLD_COPY, 0);
}

static bool apply_changeset(HostedWorld *hosted, Reader *in, ChangesetHead *head) {
    size_t size = take_u64(in);
    const char *changeset = take(in, size);
    if (!changeset_peek_head(reader_of(changeset, size), head) || !open_for(hosted, head))
        return false;
    Restorer *restorer = replica_of(hosted)->restorer;
    if (recording_apply(hosted, restorer, changeset, size) &&
        (!(head->flags & CHANGESET_IS_SNAPSHOT) || restorer_check(restorer)))
        return true;
    hosted_close(hosted, WORLD_REPLACED); // It is half applied.
    return false;
}

// Several are applied as one, without their events. The world may have shown the earlier ones
// already, and must not go back to them.
static bool apply_sections(FeedChange *change) {
    HostedWorld *hosted = change->hosted;
    Reader *in = &change->section;
    uint64_t tick_before = hosted->world ? wd_world_tick_count(hosted->world) : 0;
    ChangesetHead head;
    if (!apply_changeset(hosted, in, &head)) return false;
    bool is_whole = head.flags & CHANGESET_IS_SNAPSHOT;
    if (is_whole) streams_follow_schema(streams_of(hosted));
    read_transients(in, change->more_sections ? NULL : hosted, is_whole && change->is_in_snapshot);
    read_players(in, hosted);
    for (size_t left = change->more_sections; left--;) {
        take_list(in, 1, &(size_t){0}); // The name.
        if (!apply_changeset(hosted, in, &head)) return false;
        if (head.flags & CHANGESET_IS_SNAPSHOT) streams_follow_schema(streams_of(hosted));
        read_transients(in, NULL, false);
        read_players(in, hosted);
    }
    if (change->more_sections) backlogs_lose(&streams_of(hosted)->backlogs);
    if (is_whole || head.tick != tick_before) hosted_tick(hosted, head.tick, false);
    hosted_update_status(hosted);
    return !in->damaged;
}

static void finish(FeedChange *change, bool is_sound) {
    change->on_done(change->owner, is_sound);
    free(change);
}

static bool closes(const FeedChange *change) {
    return change->kind == FEED_DROP || change->kind == FEED_ABANDON;
}

static void apply(FeedChange *change) {
    HostedWorld *hosted = change->hosted;
    if (closes(change) && replica_of(hosted)) {
        hosted_close(hosted, change->kind == FEED_DROP ? WORLD_DROPPED : WORLD_REPLACED);
    }
    finish(change, change->kind != FEED_SECTION || apply_sections(change));
}

static bool must_wait(const FeedChange *change) {
    return change->kind != FEED_NOTHING && hosted_is_held(change->hosted);
}

static void run_change(Task *task) {
    HostedWorld *hosted = change_of(task)->hosted;
    Replica *replica = replica_of(hosted);
    if (replica && (replica->held.first || must_wait(change_of(task)))) {
        task_queue_push(&replica->held, task);
        replica->is_dropped |= closes(change_of(task));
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
    while (held.first && !must_wait(change_of(held.first))) {
        apply(change_of(task_queue_pop(&held)));
    }
    if (held.first) replica_of(hosted)->held = held;
    return NEVER;
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    (void)reason;
    Replica *replica = CONTAINER_OF(observer, Replica, observer);
    while (replica->held.first) finish(change_of(task_queue_pop(&replica->held)), true);
    restorer_leave(replica->restorer);
    restorer_destroy(replica->restorer);
    free(replica);
}

bool replica_awaits_drop(const HostedWorld *hosted) {
    const Replica *replica = replica_of(hosted);
    return replica && replica->is_dropped;
}
