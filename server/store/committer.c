#include "server/store/committer.h"

#include <stdio.h>

#include "protocol/session/owned.h"
#include "server/base/log.h"
#include "server/base/thread.h"
#include "server/store/store.h"

#define RETRY_NS (SECOND_NS / 4)

struct Committer {
    Hub *hub;
    Storage *storage;
    Store *store;
    atomic_bool is_stopping;

    Thread writer;
    Bell commit_came;
    VECTOR(CommitProgress) pending; // Oldest first. They belong to whoever writes.

    Thread copier;
    Bell backup_came;
    Mutex mutex;
    VECTOR(Backup *) backups; // That wait for the copier. Guarded by the mutex.
};

static void on_commit(void *self) {
    bell_ring(&((Committer *)self)->commit_came);
}

Committer *committer_create(Hub *hub, const char *folder) {
    Committer *self = memory_zeroed(1, sizeof *self);
    bell_init(&self->commit_came);
    bell_init(&self->backup_came);
    hub_use_storage(hub, on_commit, self);
    Buffer problem = {0};
    self->hub = hub;
    self->storage = hub_services(hub)->storage;
    self->store = store_open(folder, hub_services(hub)->worlds, &problem);
    if (self->store) return self;
    log_line(LOG_ERROR, "cannot store in %s: %s", folder, buffer_string(&problem));
    buffer_free(&problem);
    storage_forget_host(self->storage);
    free(self);
    return NULL;
}

// Writing.

// False if there is nothing to write.
static bool take_commits(Committer *self) {
    Commits commits = {0};
    storage_take(self->storage, &commits);
    vector_each (commit, &commits) vector_push(&self->pending, (CommitProgress){*commit});
    vector_free(&commits);
    return self->pending.count > 0;
}

static void report_failure(Committer *self, const char *problem) {
    if (!storage_has_failed(self->storage, NULL))
        log_line(LOG_ERROR, "storage failed; refusing writes: %s", problem);
    Commits commits = {0};
    vector_each (progress, &self->pending) vector_push(&commits, progress->commit);
    storage_fail(self->storage, &commits, problem);
    vector_free(&commits);
}

static void confirm_done(Committer *self) {
    if (storage_has_failed(self->storage, NULL)) log_line(LOG_INFO, "storage works again");
    storage_recover(self->storage);
    size_t kept = 0;
    vector_each (progress, &self->pending) {
        if (progress->is_done) {
            storage_confirm(self->storage, progress->commit);
        } else {
            self->pending.items[kept++] = *progress;
        }
    }
    self->pending.count = kept;
}

// One transaction, with the oldest commit under each name: a world may have been dropped and made
// again while an earlier commit was on its way.
static bool write_some(Committer *self) {
    VECTOR(CommitProgress *) chosen = {0};
    Map names = {0};
    vector_each (progress, &self->pending) {
        const char *name = progress->commit->world;
        if (!map_ensure(&names, hash_bytes(0, name, strlen(name)))->value++)
            vector_push(&chosen, progress);
    }
    Buffer problem = {0};
    bool written = store_write(self->store, chosen.items, chosen.count, &problem);
    written ? confirm_done(self) : report_failure(self, buffer_string(&problem));
    buffer_free(&problem);
    map_free(&names);
    vector_free(&chosen);
    return written;
}

static void run_writer(void *argument) {
    Committer *self = argument;
    while (!self->is_stopping) {
        if (!take_commits(self)) {
            bell_wait(&self->commit_came, NEVER);
        } else if (!write_some(self)) {
            uint64_t retry_ns = uv_hrtime() + RETRY_NS;
            while (!self->is_stopping && uv_hrtime() < retry_ns)
                bell_wait(&self->commit_came, retry_ns);
        }
    }
}

bool committer_flush(Committer *self) {
    while (self) {
        hub_flush(self->hub);
        if (!take_commits(self)) break;
        if (!write_some(self)) return false;
    }
    return true;
}

// Backups, one at a time, since each takes the store's size in memory twice over.

void committer_back_up(Committer *self, Backup *backup) {
    mutex_lock(&self->mutex);
    vector_push(&self->backups, backup);
    mutex_unlock(&self->mutex);
    bell_ring(&self->backup_came);
}

static Backup *take_backup(Committer *self) {
    mutex_lock(&self->mutex);
    Backup *backup = self->backups.count ? self->backups.items[0] : NULL;
    if (backup) vector_erase(&self->backups, 0, 1);
    mutex_unlock(&self->mutex);
    return backup;
}

static void copy_store(Committer *self, Backup *backup) {
    Buffer problem = {0};
    if (!store_copy(self->store, &backup->copy, &problem)) {
        backup->error.status = WD_STORAGE_FAILED;
        snprintf(backup->error.message, sizeof backup->error.message, "%s",
                 buffer_string(&problem));
    }
    buffer_free(&problem);
    backup_finish(backup);
}

static void run_copier(void *argument) {
    Committer *self = argument;
    while (!self->is_stopping) {
        Backup *backup = take_backup(self);
        backup ? copy_store(self, backup) : bell_wait(&self->backup_came, NEVER);
    }
}

void committer_start(Committer *self) {
    if (!self) return;
    thread_start(&self->writer, "store", run_writer, self);
    thread_start(&self->copier, "backup", run_copier, self);
}

void committer_stop(Committer *self) {
    if (!self) return;
    self->is_stopping = true;
    bell_ring(&self->commit_came);
    bell_ring(&self->backup_came);
    thread_join(&self->writer);
    thread_join(&self->copier);
}

void committer_destroy(Committer *self) {
    if (!self) return;
    for (Backup *backup = NULL; (backup = take_backup(self));) {
        backup->error = (wd_error){WD_UNAVAILABLE, "the daemon is stopping"};
        backup_finish(backup);
    }
    vector_each (progress, &self->pending) commit_destroy(progress->commit);
    storage_forget_host(self->storage);
    store_close(self->store);
    vector_free(&self->pending);
    vector_free(&self->backups);
    free(self);
}
