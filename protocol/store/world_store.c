// One world's side of storage: when it cuts a commit, and reading it back.
#include "protocol/codec/definition.h"
#include "protocol/store/deadline.h"
#include "protocol/store/recorder.h"
#include "protocol/store/storage.h"
#include "protocol/world/systems.h"

// What no reply waits for is cut at the next multiple of this, so all worlds share a transaction.
#define GATHER_NS (SECOND_NS / 4)
#define QUIET_GATHER_NS (3 * GATHER_NS) // For a world that only ticks, and keeps no past.
// In a cluster each commit is a write of its own, so they are fewer, and spread out.
#define CLUSTER_GATHER_NS (3 * GATHER_NS)
#define CLUSTER_QUIET_GATHER_NS (5 * SECOND_NS)
#define COMPACTION_PATIENCE_NS (3 * SECOND_NS)

enum {
    MIN_LOG_BYTES = 64 << 10,
    CHANGESET_OVERHEAD_BYTES = 256,
    MAX_COMPACTED_BYTES = 16 << 20, // Of a world that takes a snapshot when asked to.
};

typedef struct WorldStore {
    WorldObserver observer;
    Storage *storage;
    HostedWorld *hosted;
    Recorder recorder;  // Stands at what the store holds, with the commit that is on its way.
    Restorer *restorer; // While it is read back.
    bool reopened;      // And the store does not know yet.
    bool is_opening;    // Until that is on disk.
    size_t snapshot_bytes, log_bytes;
    size_t fixed_bytes;  // Of the snapshot, that the world's size does not count: scripts, say.
    bool last_was_empty; // That changeset is not counted in the log, since the next replaces it.

    bool must_snapshot;
    Confirmations compactions; // That wait for that snapshot.

    Confirmation *reply, *stored; // Of the commit that is on its way; NULL if none is.
    size_t parked_count;          // Of ids whose despawn is in that commit.
    Confirmation *next_reply;     // For the next commit; NULL unless a reply waits for that.
    Confirmation *next_stored;    // Likewise.
    Commits companions;           // Of the next commit: the first of each world that this one made.
    uint64_t due_ns;              // Of the next commit; zero while nothing has changed.
    bool is_with_maker;           // The commit that is on its way is such a companion.
    bool has_ended;               // See world_store_end.
} WorldStore;

static WorldStore *store_of(const HostedWorld *hosted) {
    return OBSERVER_OF(hosted, OBSERVER_STORE, WorldStore);
}

// Whether most of what is stored has been despawned or overwritten since.
static bool is_mostly_stale(const WorldStore *store) {
    size_t needed = world_bytes(store->hosted->world) + store->fixed_bytes;
    return store->snapshot_bytes + store->log_bytes > 2 * (needed + MIN_LOG_BYTES);
}

static bool is_behind(const WorldStore *store) {
    bool needs_proof = store->hosted->term && (store->next_reply || store->next_stored);
    if (store->reopened || store->must_snapshot || store->companions.count || needs_proof)
        return true;
    return !store->hosted->setup.in_memory &&
           (recorder_is_behind(&store->recorder) || is_mostly_stale(store));
}

static bool wants_snapshot(const WorldStore *store) {
    // Up to half as much again, by the world, so that worlds of one kind do not all come together.
    size_t most = MAX(store->snapshot_bytes, (size_t)MIN_LOG_BYTES);
    most += most / 512 * (store->hosted->epoch >> 56);
    return store->must_snapshot || store->log_bytes > most || is_mostly_stale(store);
}

// What a changeset costs the next opening. One that reopens the world goes over every index.
static size_t weight(const WorldStore *store, size_t size, bool reopened) {
    return size + CHANGESET_OVERHEAD_BYTES +
           (reopened ? world_location_end(store->hosted->world) : 0);
}

static Commit *new_commit(WorldStore *store, CommitKind kind) {
    Commit *commit = memory_allocate(sizeof *commit);
    *commit = (Commit){kind, .term = store->hosted->term,
                       .reply = store->next_reply ? store->next_reply : confirmation_create(),
                       .stored = store->next_stored ? store->next_stored : confirmation_create()};
    memcpy(commit->world, store->hosted->name, sizeof commit->world);
    store->next_reply = store->next_stored = NULL;
    vector_each (companion, &store->companions) vector_push(&commit->companions, *companion);
    vector_free(&store->companions);
    return commit;
}

static void write_changeset(WorldStore *store, Commit *commit) {
    bool is_snapshot = recorder_write(&store->recorder, &commit->changeset,
                                      (ChangesetOptions){.snapshot = wants_snapshot(store),
                                                         .reopened = store->reopened,
                                                         .replaces_last = store->last_was_empty});
    size_t size = commit->changeset.size;
    store->last_was_empty =
        !is_snapshot && !store->reopened && size == EMPTY_RECORDING_BYTES && !commit->term;
    if (is_snapshot) {
        commit->kind = COMMIT_REPLACE;
        store->snapshot_bytes = size;
        store->fixed_bytes = size - MIN(size, world_bytes(store->hosted->world));
        store->log_bytes = 0;
    } else if (!store->last_was_empty) {
        store->log_bytes += weight(store, size, store->reopened);
    }
}

// For a world in memory. The first replaces the snapshot that it was made from.
static void write_nothing(WorldStore *store, Commit *commit) {
    store->log_bytes += CHANGESET_OVERHEAD_BYTES;
    if (!store->reopened && store->log_bytes < MIN_LOG_BYTES) return;
    commit->kind = COMMIT_REPLACE;
    store->snapshot_bytes = store->log_bytes = 0;
}

static Commit *cut_commit(WorldStore *store) {
    Commit *commit = new_commit(store, store->last_was_empty ? COMMIT_AMEND : COMMIT_APPEND);
    (store->hosted->setup.in_memory ? write_nothing : write_changeset)(store, commit);
    store->reopened = store->must_snapshot = false;
    store->due_ns = 0;
    store->parked_count = world_parked_id_count(store->hosted->world);
    store->reply = confirmation_retain(commit->reply);
    store->stored = confirmation_retain(commit->stored);
    return commit;
}

static void settle_next(Confirmation **next, const wd_error *error) {
    if (*next) confirmation_settle(*next, error);
    confirmation_release(*next);
    *next = NULL;
}

static void forget_commit(WorldStore *store) {
    confirmation_release(store->reply);
    confirmation_release(store->stored);
    store->reply = store->stored = NULL;
    store->is_with_maker = false;
}

// Whether a commit is still on its way. If that keeps anything waiting, the world is woken later.
static bool is_writing(WorldStore *store) {
    if (!store->stored) return false;
    Actor *actor = &store->hosted->actor;
    bool matters = store->next_reply || store->next_stored || store->parked_count ||
                   store->is_opening || store->compactions.count || is_behind(store);
    if (matters ? confirmation_await(store->stored, actor)
                : confirmation_is_settled(store->stored)) {
        if (confirmation_error(store->stored)) return true; // The world is about to be closed.
        world_unpark_ids(store->hosted->world, store->parked_count);
        forget_commit(store);
        store->is_opening = false;
        return false;
    }
    // Later writes build on one that has failed.
    wd_error error;
    if (store->next_reply && confirmation_await(store->reply, actor) &&
        storage_has_failed(store->storage, &error)) {
        settle_next(&store->next_reply, &error);
    }
    return true;
}

// Until the opening is on disk, the next would give out the same ids. Requests are refused for that
// long, and systems must wait.
static bool holds_tick(WorldObserver *observer, uint64_t now_ns) {
    (void)now_ns;
    WorldStore *store = CONTAINER_OF(observer, WorldStore, observer);
    return systems_at(store->hosted, 0) && world_store_is_opening(store->hosted);
}

bool world_store_is_opening(HostedWorld *hosted) {
    WorldStore *store = store_of(hosted);
    return store->is_opening && (store->reopened || is_writing(store));
}

// Of a commit that no reply waits for.
static uint64_t find_due_ns(const WorldStore *store, uint64_t now_ns) {
    const HostedWorld *hosted = store->hosted;
    uint64_t gather_ns = store->last_was_empty && !hosted->retain ? QUIET_GATHER_NS : GATHER_NS;
    if (!hosted->term) return store->due_ns ? store->due_ns : (now_ns / gather_ns + 1) * gather_ns;
    gather_ns =
        recorder_lacks_changes(&store->recorder) ? CLUSTER_GATHER_NS : CLUSTER_QUIET_GATHER_NS;
    uint64_t due_ns = now_ns + gather_ns - (now_ns + hosted->epoch / 2) % gather_ns;
    return store->due_ns ? MIN(store->due_ns, due_ns) : due_ns;
}

static uint64_t work(WorldObserver *observer, uint64_t now_ns) {
    WorldStore *store = CONTAINER_OF(observer, WorldStore, observer);
    if (store->restorer) return NEVER;
    bool is_busy = is_writing(store);
    if ((!is_busy && !store->must_snapshot) || storage_has_failed(store->storage, NULL))
        confirmations_settle(&store->compactions, NULL);
    if (is_busy) return NEVER;
    if (!is_behind(store)) {
        settle_next(&store->next_reply, NULL); // Its writes changed nothing.
        settle_next(&store->next_stored, NULL);
        return NEVER;
    }
    store->due_ns = find_due_ns(store, now_ns);
    bool is_awaited = store->next_reply || store->next_stored || store->companions.count ||
                      store->must_snapshot || (store->reopened && store->hosted->term);
    if (!is_awaited && now_ns < store->due_ns) return store->due_ns;
    storage_add(store->storage, cut_commit(store));
    // What waits for this commit is looked at in the next turn.
    return store->compactions.count || store->is_opening || is_mostly_stale(store) ? now_ns : NEVER;
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    WorldStore *store = CONTAINER_OF(observer, WorldStore, observer);
    Commit *drop = new_commit(store, COMMIT_DROP);
    reason == WORLD_DROPPED && !store->has_ended ? storage_add(store->storage, drop)
                                                 : commit_destroy(drop);
    confirmations_settle(&store->compactions, NULL);
    forget_commit(store);
    restorer_destroy(store->restorer);
    recorder_free(&store->recorder);
    free(store);
}

void world_store_attach(HostedWorld *hosted, Storage *storage) {
    WorldStore *store = memory_allocate(sizeof *store);
    *store =
        (WorldStore){{.holds_tick = holds_tick, .work = work, .destroy = destroy}, storage, hosted};
    recorder_init(&store->recorder, hosted, FOR_THE_STORE);
    world_start_parking_ids(hosted->world);
    hosted->observers[OBSERVER_STORE] = &store->observer;
}

Confirmation *world_store_await(HostedWorld *hosted) {
    WorldStore *store = store_of(hosted);
    assert(actor_is_mine(&hosted->actor));
    if (!store) return NULL;
    if (!store->next_reply) store->next_reply = confirmation_create();
    return confirmation_retain(store->next_reply);
}

void world_store_flush(HostedWorld *hosted) {
    WorldStore *store = store_of(hosted);
    assert(actor_is_mine(&hosted->actor));
    if (store && !is_writing(store) && is_behind(store))
        storage_add(store->storage, cut_commit(store));
}

Confirmation *world_store_await_disk(HostedWorld *hosted) {
    WorldStore *store = store_of(hosted);
    if (!store) return NULL;
    if (!store->next_stored) store->next_stored = confirmation_create();
    return confirmation_retain(store->next_stored);
}

bool world_store_has_failed(const HostedWorld *hosted, wd_error *error) {
    return store_of(hosted) && storage_has_failed(store_of(hosted)->storage, error);
}

void world_store_leave(HostedWorld *hosted) {
    WorldStore *store = store_of(hosted);
    forget_commit(store);
    storage_add(store->storage, cut_commit(store));
}

void world_store_add_companion(HostedWorld *maker, Commit *commit) {
    vector_push(&store_of(maker)->companions, commit);
}

void world_store_commit_with(HostedWorld *hosted, HostedWorld *maker) {
    WorldStore *store = store_of(hosted);
    if (!store || !store_of(maker)) return;
    world_store_add_companion(maker, cut_commit(store));
    store->is_with_maker = true;
}

bool world_store_is_new(const HostedWorld *hosted) {
    const WorldStore *store = store_of(hosted);
    return store->is_with_maker && !confirmation_is_settled(store->stored);
}

LastCommits world_store_end(HostedWorld *hosted) {
    WorldStore *store = store_of(hosted);
    LastCommits commits = {store->storage,
                           store->stored ? confirmation_retain(store->stored) : NULL};
    forget_commit(store);
    commits.last = cut_commit(store);
    commits.drop = new_commit(store, COMMIT_DROP);
    store->has_ended = true;
    return commits;
}

typedef struct Compaction {
    Task task;
    HostedWorld *hosted;
    Confirmation *done;
} Compaction;

static void start_compaction(Task *task) {
    Compaction *compaction = CONTAINER_OF(task, Compaction, task);
    WorldStore *store = store_of(compaction->hosted);
    if (store && world_bytes(store->hosted->world) <= MAX_COMPACTED_BYTES) {
        store->must_snapshot |= store->log_bytes > 0;
        vector_push(&store->compactions, compaction->done);
    } else {
        confirmation_settle(compaction->done, NULL);
        confirmation_release(compaction->done);
    }
    free(compaction);
}

Confirmation *world_store_compact(HostedWorld *hosted) {
    Confirmation *done = confirmation_create();
    Compaction *compaction = memory_allocate(sizeof *compaction);
    *compaction = (Compaction){{start_compaction}, hosted, confirmation_retain(done)};
    actor_post(&hosted->actor, &compaction->task);
    deadline_start(hosted->actor.scheduler, hosted->services->platform, done,
                   hosted_now_ns(hosted) + COMPACTION_PATIENCE_NS);
    return done;
}

static const char MISSING[] = "a record is missing";

static Restorer *begin_reading(HostedWorld *hosted) {
    return store_of(hosted)->restorer = restorer_create(hosted->world, &JSON_DEFINITIONS);
}

static const char *read_changeset(HostedWorld *hosted, const void *bytes, size_t size) {
    ChangesetHead head;
    WorldStore *store = store_of(hosted);
    if (!changeset_peek_head(reader_of(bytes, size), &head) ||
        !store->snapshot_bytes != !!(head.flags & CHANGESET_IS_SNAPSHOT) ||
        (store->snapshot_bytes && head.number != ++store->recorder.writer.number)) {
        return MISSING;
    }
    if (store->snapshot_bytes) {
        store->log_bytes += weight(store, size, head.flags & CHANGESET_REOPENS);
    } else {
        store->snapshot_bytes = size;
    }
    return recording_apply(hosted, store->restorer, bytes, size)
               ? NULL
               : "a record does not fit those before it";
}

static const char *finish_reading(HostedWorld *hosted) {
    WorldStore *store = store_of(hosted);
    if (!restorer_finish(store->restorer)) return wd_world_error(hosted->world)->message;
    recorder_skip(&store->recorder);
    store->reopened = store->is_opening = true;
    restorer_despawn_ephemeral(store->restorer);
    restorer_destroy(store->restorer);
    store->restorer = NULL;
    return NULL;
}

const char *world_store_read(HostedWorld *hosted, Buffer *changesets, size_t count) {
    Restorer *restorer = begin_reading(hosted);
    for (size_t place = 1; place < count; place++)
        restorer_foresee(restorer, reader_of(changesets[place].bytes, changesets[place].size));
    for (Buffer *changeset = changesets; changeset < changesets + count; changeset++) {
        const char *problem = read_changeset(hosted, changeset->bytes, changeset->size);
        if (problem) return problem;
        buffer_free(changeset);
    }
    return finish_reading(hosted);
}

bool world_store_restore(Worlds *worlds, const char *name, const void *bytes, size_t size,
                         Buffer *problem) {
    HostedWorld *hosted = worlds_reserve(worlds, name);
    ChangesetHead head;
    if (!hosted->world && changeset_peek_head(reader_of(bytes, size), &head)) {
        hosted_open(hosted, head.identity, SIZE_MAX);
        begin_reading(hosted);
    }
    const char *fault = hosted->world ? read_changeset(hosted, bytes, size) : MISSING;
    hosted_release(hosted);
    if (fault) buffer_text(problem, fault);
    return !fault;
}

bool world_store_finish_restoring(Worlds *worlds, Buffer *problem) {
    WorldList list = worlds_list(worlds);
    const char *fault = NULL;
    vector_each (hosted, &list) fault = fault ? fault : finish_reading(*hosted);
    if (fault) buffer_text(problem, fault);
    world_list_free(&list);
    return !fault;
}
