// The queue of commits between the worlds and the host.
#include "protocol/store/storage.h"

#include <stdio.h>

struct Storage {
    const Platform *platform;
    Worlds *worlds;
    void (*on_commit)(void *self);
    void *self;
    atomic_bool has_failed;
    Mutex mutex; // Guards the rest.
    Commits queue;
    uint64_t last_group;
    // While it has failed: for writes that were made, and for those that are turned away.
    wd_error error, refusal;
    Histogram times;
};

Storage *storage_create(const Platform *platform, Worlds *worlds, void (*on_commit)(void *self),
                        void *self) {
    return memory_duplicate(&(Storage){platform, worlds, on_commit, self}, sizeof(Storage));
}

const wd_error NEVER_STORED = {WD_STORAGE_FAILED, "the daemon stopped before this was stored"};
const wd_error MOVED_UNSTORED = {
    WD_UNAVAILABLE, "the world has left this node, so this may or may not have happened"};

void storage_forget_host(Storage *storage) {
    storage->on_commit = NULL;
}

Commit *commit_create(CommitKind kind, const char *world) {
    Commit *commit = memory_allocate(sizeof *commit);
    *commit = (Commit){kind, .reply = confirmation_create(), .stored = confirmation_create()};
    snprintf(commit->world, sizeof commit->world, "%s", world);
    return commit;
}

void commit_abandon(Commit *commit, const wd_error *error) {
    vector_each (companion, &commit->companions) commit_abandon(*companion, error);
    vector_free(&commit->companions);
    confirmation_settle(commit->stored, error);
    confirmation_settle(commit->reply, error);
    confirmation_release(commit->stored);
    confirmation_release(commit->reply);
    buffer_free(&commit->changeset);
    free(commit);
}

void commit_destroy(Commit *commit) {
    commit_abandon(commit, commit->term ? &MOVED_UNSTORED : &NEVER_STORED);
}

void storage_destroy(Storage *storage) {
    if (!storage) return;
    vector_each (commit, &storage->queue) commit_destroy(*commit);
    vector_free(&storage->queue);
    free(storage);
}

void storage_add(Storage *storage, Commit *commit) {
    Commits group = {commit->companions.items, commit->companions.count,
                     commit->companions.capacity};
    memset(&commit->companions, 0, sizeof commit->companions);
    vector_push(&group, commit);
    uint64_t now_ns = platform_now_ns(storage->platform);
    mutex_lock(&storage->mutex);
    storage->last_group++;
    vector_each (each, &group) {
        (*each)->cut_ns = now_ns;
        (*each)->group = group.count > 1 ? storage->last_group : 0;
        (*each)->group_size = group.count;
        if (storage->has_failed) confirmation_settle((*each)->reply, &storage->error);
        vector_push(&storage->queue, *each);
    }
    mutex_unlock(&storage->mutex);
    vector_free(&group);
    if (storage->on_commit) storage->on_commit(storage->self);
}

void storage_take(Storage *storage, Commits *commits) {
    mutex_lock(&storage->mutex);
    vector_each (commit, &storage->queue) vector_push(commits, *commit);
    storage->queue.count = 0;
    mutex_unlock(&storage->mutex);
}

void storage_confirm(Storage *storage, Commit *commit) {
    mutex_lock(&storage->mutex);
    histogram_add(&storage->times, platform_now_ns(storage->platform) - commit->cut_ns);
    mutex_unlock(&storage->mutex);
    confirmation_settle(commit->stored, NULL);
    confirmation_settle(commit->reply, NULL);
    commit_destroy(commit);
}

void storage_fail(Storage *storage, const Commits *commits, const char *problem) {
    wd_error cause = {WD_STORAGE_FAILED};
    snprintf(cause.message, sizeof cause.message, "the disk is not taking writes (%s)", problem);
    storage_fail_with(storage, commits, &cause, "this one may not survive a restart");
}

static wd_error with_outcome(const wd_error *cause, const char *outcome) {
    wd_error error = {cause->status};
    snprintf(error.message, sizeof error.message, "%.400s, so %s", cause->message, outcome);
    return error;
}

void storage_fail_with(Storage *storage, const Commits *commits, const wd_error *cause,
                       const char *outcome) {
    mutex_lock(&storage->mutex);
    storage->error = with_outcome(cause, outcome);
    storage->refusal = with_outcome(cause, "this attempt did nothing");
    bool had_failed = atomic_exchange(&storage->has_failed, true);
    vector_each (commit, commits) confirmation_settle((*commit)->reply, &storage->error);
    vector_each (commit, &storage->queue) confirmation_settle((*commit)->reply, &storage->error);
    mutex_unlock(&storage->mutex);
    // Writes that wait for a world's next commit must hear of it too.
    if (!had_failed) worlds_wake_all(storage->worlds);
}

void storage_recover(Storage *storage) {
    storage->has_failed = false;
}

bool storage_has_failed(Storage *storage, wd_error *error) {
    if (!storage || !storage->has_failed) return false;
    mutex_lock(&storage->mutex);
    if (error) *error = storage->error;
    mutex_unlock(&storage->mutex);
    return true;
}

wd_status storage_check(Storage *storage, Failure *failure) {
    if (!storage_has_failed(storage, NULL)) return WD_OK;
    mutex_lock(&storage->mutex);
    wd_status status = fail_with(failure, NULL, &storage->refusal);
    mutex_unlock(&storage->mutex);
    return status;
}

Histogram storage_commit_times(Storage *storage) {
    mutex_lock(&storage->mutex);
    Histogram times = storage->times;
    mutex_unlock(&storage->mutex);
    return times;
}

bool last_commits_store(LastCommits *commits, Actor *actor) {
    wd_error error;
    if (!commits->last) return true;
    if (commits->earlier && !confirmation_await(commits->earlier, actor)) {
        if (storage_has_failed(commits->storage, &error))
            confirmation_settle(commits->last->reply, &error);
        return false;
    }
    storage_add(commits->storage, commits->last);
    commits->last = NULL;
    return true;
}

void last_commits_drop(LastCommits *commits) {
    storage_add(commits->storage, commits->drop);
    commits->drop = NULL;
}

void last_commits_free(LastCommits *commits) {
    confirmation_release(commits->earlier);
    if (commits->last) commit_destroy(commits->last);
    if (commits->drop) commit_destroy(commits->drop);
}
