#include "server/store/copier.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "server/base/thread.h"
#include "server/store/copy.h"

struct Copier {
    const char *folder;
    atomic_bool is_stopping;
    Thread thread;
    Bell backup_came;
    Mutex mutex;
    VECTOR(Backup *) backups; // That wait for the thread. Guarded by the mutex.
};

Copier *copier_create(const char *folder) {
    Copier *self = memory_duplicate(&(Copier){folder}, sizeof(Copier));
    bell_init(&self->backup_came);
    copy_remove_leftovers(folder);
    return self;
}

void copier_add(Copier *self, Backup *backup) {
    mutex_lock(&self->mutex);
    vector_push(&self->backups, backup);
    mutex_unlock(&self->mutex);
    bell_ring(&self->backup_came);
}

static Backup *take_backup(Copier *self) {
    mutex_lock(&self->mutex);
    Backup *backup = self->backups.count ? self->backups.items[0] : NULL;
    if (backup) vector_erase(&self->backups, 0, 1);
    mutex_unlock(&self->mutex);
    return backup;
}

static void *run_close(void *file) {
    close(*(int *)file);
    free(file);
    return NULL;
}

// Closing deletes the copy, which takes long for a large one. The copier may be gone by now.
static void close_aside(int file) {
    pthread_t thread = 0;
    int *argument = memory_duplicate(&file, sizeof file);
    if (pthread_create(&thread, NULL, run_close, argument) == 0) {
        pthread_detach(thread);
    } else {
        run_close(argument);
    }
}

static bool make_copy(Copier *self, Backup *backup, Buffer *problem) {
    backup->file = copy_create(self->folder, &self->is_stopping, problem);
    if (backup->file < 0) return false;
    backup->close_file = close_aside;
    struct stat status;
    bool has_size = fstat(backup->file, &status) == 0;
    if (has_size) backup->size = (size_t)status.st_size;
    if (!has_size) buffer_text(problem, strerror(errno));
    return has_size;
}

static bool read_piece(Backup *backup, Buffer *problem) {
    size_t size = MIN(backup->most_bytes, backup->size - backup->offset);
    ssize_t count =
        pread(backup->file, buffer_reserve(&backup->piece, size), size, (off_t)backup->offset);
    if (count > 0) backup->piece.size = (size_t)count;
    if (count <= 0) buffer_text(problem, strerror(count ? errno : EIO));
    return count > 0;
}

static void serve(Copier *self, Backup *backup) {
    Buffer problem = {0};
    bool has_copy = backup->size || make_copy(self, backup, &problem);
    if (!has_copy || !read_piece(backup, &problem)) {
        backup->error.status = WD_STORAGE_FAILED;
        snprintf(backup->error.message, sizeof backup->error.message,
                 "the store cannot be copied (%s); stop the daemon, and copy its folder",
                 buffer_string(&problem));
    }
    buffer_free(&problem);
    backup_finish(backup);
}

static void run(void *argument) {
    Copier *self = argument;
    while (!self->is_stopping) {
        Backup *backup = take_backup(self);
        backup ? serve(self, backup) : bell_wait(&self->backup_came, NEVER);
    }
}

void copier_start(Copier *self) {
    thread_start(&self->thread, "backup", run, self);
}

void copier_stop(Copier *self) {
    self->is_stopping = true;
    bell_ring(&self->backup_came);
    thread_join(&self->thread);
}

void copier_destroy(Copier *self) {
    for (Backup *backup = NULL; (backup = take_backup(self));) {
        backup->error = (wd_error){WD_UNAVAILABLE, "the daemon is stopping"};
        backup_finish(backup);
    }
    vector_free(&self->backups);
    free(self);
}
