// One world's side of storage: when it cuts a commit, and reading it back.
#include "protocol/codec/definition.h"
#include "protocol/store/recorder.h"
#include "protocol/store/storage.h"

// What no reply waits for is cut at the next multiple of this, so all worlds share a transaction.
#define GATHER_NS (SECOND_NS / 4)

enum { MIN_LOG_BYTES = 1 << 20, CHANGESET_OVERHEAD_BYTES = 128 };

typedef struct WorldStore {
    WorldObserver observer;
    Storage *storage;
    HostedWorld *hosted;
    Recorder recorder;  // Stands at what the store holds, with the commit that is on its way.
    Restorer *restorer; // While it is read back.
    bool reopened;      // And the store does not know yet.
    size_t snapshot_bytes, log_bytes;

    Confirmation *reply, *stored; // Of the commit that is on its way; NULL if none is.
    size_t parked_count;          // Of ids whose despawn is in that commit.
    Confirmation *next_reply;     // For the next commit; NULL unless a reply waits for that.
    uint64_t due_ns;              // Of the next commit; zero while nothing has changed.
} WorldStore;

static WorldStore *store_of(const HostedWorld *hosted) {
    WorldObserver *observer = hosted->observers[OBSERVER_STORE];
    return observer ? CONTAINER_OF(observer, WorldStore, observer) : NULL;
}

static bool is_behind(const WorldStore *store) {
    return store->reopened || recorder_is_behind(&store->recorder);
}

// What a changeset costs the next opening.
static size_t weight(const WorldStore *store, size_t size, bool reopened) {
    return size + CHANGESET_OVERHEAD_BYTES + (reopened ? store->snapshot_bytes / 8 : 0);
}

static Commit *new_commit(WorldStore *store, CommitKind kind) {
    Commit *commit = memory_allocate(sizeof *commit);
    *commit = (Commit){kind, .reply = store->next_reply ? store->next_reply : confirmation_create(),
                       .stored = confirmation_create()};
    memcpy(commit->world, store->hosted->name, sizeof commit->world);
    store->next_reply = NULL;
    return commit;
}

static void cut_commit(WorldStore *store) {
    Commit *commit = new_commit(store, COMMIT_APPEND);
    ChangesetOptions options = {.snapshot =
                                    store->log_bytes > MAX(store->snapshot_bytes, MIN_LOG_BYTES),
                                .reopened = store->reopened};
    if (recorder_write(&store->recorder, &commit->changeset, options)) {
        commit->kind = COMMIT_REPLACE;
        store->snapshot_bytes = commit->changeset.size;
        store->log_bytes = 0;
    } else {
        store->log_bytes += weight(store, commit->changeset.size, store->reopened);
    }
    store->reopened = false;
    store->due_ns = 0;
    store->parked_count = world_parked_id_count(store->hosted->world);
    store->reply = confirmation_retain(commit->reply);
    store->stored = confirmation_retain(commit->stored);
    storage_add(store->storage, commit);
}

static void settle_next_reply(WorldStore *store, const wd_error *error) {
    if (store->next_reply) confirmation_settle(store->next_reply, error);
    confirmation_release(store->next_reply);
    store->next_reply = NULL;
}

static void forget_commit(WorldStore *store) {
    confirmation_release(store->reply);
    confirmation_release(store->stored);
    store->reply = store->stored = NULL;
}

// Whether a commit is still on its way. If that keeps anything waiting, the world is woken later.
static bool is_writing(WorldStore *store) {
    if (!store->stored) return false;
    Actor *actor = &store->hosted->actor;
    bool matters = store->next_reply || store->parked_count || is_behind(store);
    if (matters ? confirmation_await(store->stored, actor)
                : confirmation_is_settled(store->stored)) {
        world_unpark_ids(store->hosted->world, store->parked_count);
        forget_commit(store);
        return false;
    }
    // Later writes build on one that has failed.
    wd_error error;
    if (store->next_reply && confirmation_await(store->reply, actor) &&
        storage_has_failed(store->storage, &error)) {
        settle_next_reply(store, &error);
    }
    return true;
}

static uint64_t work(WorldObserver *observer, uint64_t now_ns) {
    WorldStore *store = CONTAINER_OF(observer, WorldStore, observer);
    if (store->restorer || is_writing(store)) return NEVER;
    if (!is_behind(store)) {
        settle_next_reply(store, NULL); // Its writes changed nothing.
        return NEVER;
    }
    if (!store->due_ns) store->due_ns = (now_ns / GATHER_NS + 1) * GATHER_NS;
    if (!store->next_reply && now_ns < store->due_ns) return store->due_ns;
    cut_commit(store);
    return NEVER;
}

static void destroy(WorldObserver *observer, CloseReason reason) {
    WorldStore *store = CONTAINER_OF(observer, WorldStore, observer);
    if (reason == WORLD_DROPPED) storage_add(store->storage, new_commit(store, COMMIT_DROP));
    settle_next_reply(store, &NEVER_STORED);
    forget_commit(store);
    restorer_destroy(store->restorer);
    recorder_free(&store->recorder);
    free(store);
}

void world_store_attach(HostedWorld *hosted, Storage *storage) {
    WorldStore *store = memory_allocate(sizeof *store);
    *store = (WorldStore){{.work = work, .destroy = destroy}, storage, hosted};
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
    if (store && !is_writing(store) && is_behind(store)) cut_commit(store);
}

// NULL, or what is wrong.
static const char *restore(HostedWorld *hosted, const void *bytes, size_t size) {
    ChangesetHead head;
    WorldStore *store = store_of(hosted);
    if (!changeset_peek_head(reader_of(bytes, size), &head) ||
        !store != !!(head.flags & CHANGESET_IS_SNAPSHOT) ||
        (store && head.number != ++store->recorder.writer.number)) {
        return "a record is missing";
    }
    if (store) {
        store->log_bytes += weight(store, size, head.flags & CHANGESET_REOPENS);
    } else {
        hosted_open(hosted, head.identity, SIZE_MAX);
        store = store_of(hosted);
        store->restorer = restorer_create(hosted->world, &JSON_DEFINITIONS);
        store->snapshot_bytes = size;
    }
    return recording_apply(hosted, store->restorer, bytes, size)
               ? NULL
               : "a record does not fit those before it";
}

bool world_store_restore(Worlds *worlds, const char *name, const void *bytes, size_t size,
                         Buffer *problem) {
    HostedWorld *hosted = worlds_reserve(worlds, name);
    const char *fault = restore(hosted, bytes, size);
    hosted_release(hosted);
    if (fault) buffer_text(problem, fault);
    return !fault;
}

static bool finish_restoring(WorldStore *store, Buffer *problem) {
    if (!restorer_finish(store->restorer)) {
        buffer_text(problem, wd_world_error(store->hosted->world)->message);
        return false;
    }
    recorder_skip(&store->recorder);
    store->reopened = true;
    restorer_despawn_ephemeral(store->restorer);
    restorer_destroy(store->restorer);
    store->restorer = NULL;
    return true;
}

bool world_store_finish_restoring(Worlds *worlds, Buffer *problem) {
    WorldList list = worlds_list(worlds);
    bool is_sound = true;
    vector_each (hosted, &list) is_sound = is_sound && finish_restoring(store_of(*hosted), problem);
    world_list_free(&list);
    return is_sound;
}
