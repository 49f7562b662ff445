#include "server/store/past_folder.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "server/base/log.h"
#include "server/store/folder.h"
#include "server/store/store.h"

#define PAST_FOLDER "past"

enum { SPARE_BYTES = 64 << 20 };

struct PastFolder {
    int data;                  // The store's folder.
    atomic_bool has_new_names; // Files were made or deleted since the folder was last synced.
};

typedef struct FilePath {
    char text[sizeof PAST_FOLDER + NAME_MAX + 1];
} FilePath;

static FilePath path_of(const char *name) {
    FilePath path;
    snprintf(path.text, sizeof path.text, PAST_FOLDER "/%s", name);
    return path;
}

// Closes the file, unless that is -1. NULL if all went well.
static const char *finish(int file, bool went_well) {
    const char *problem = went_well ? NULL : strerror(errno);
    if (file >= 0 && close(file) != 0 && !problem) problem = strerror(errno);
    return problem;
}

// The past must not take the room that the store needs for its next snapshot.
static bool leaves_room(const PastFolder *self, size_t bytes) {
    struct statvfs disk;
    struct stat store;
    if (fstatvfs(self->data, &disk) != 0 || !disk.f_blocks ||
        fstatat(self->data, STORE_FILE, &store, 0) != 0)
        return true;
    uint64_t spare = MIN(SPARE_BYTES, disk.f_blocks * disk.f_frsize / 10);
    return disk.f_bavail * disk.f_frsize >= bytes + spare + 2 * (uint64_t)store.st_size;
}

static bool make_folder(const PastFolder *self) {
    if (mkdirat(self->data, PAST_FOLDER, 0700) != 0) return errno == EEXIST;
    folder_sync(self->data, ".");
    return true;
}

static const char *write_file(void *context, const char *name, uint64_t offset, const Buffer *bytes,
                              bool syncs) {
    PastFolder *self = context;
    if (!leaves_room(self, bytes->size)) return "the disk's last room is left for the store";
    if (!offset && !make_folder(self)) return strerror(errno);
    int file = openat(self->data, path_of(name).text,
                      O_WRONLY | O_CLOEXEC | (offset ? 0 : O_CREAT | O_TRUNC), 0600);
    ssize_t written = file;
    for (size_t done = 0; written >= 0 && done < bytes->size; done += (size_t)written)
        written = pwrite(file, bytes->bytes + done, bytes->size - done, (off_t)(offset + done));
    const char *problem = finish(file, written >= 0 && (!syncs || fdatasync(file) == 0));
    if (!offset) self->has_new_names = true;
    if (syncs && atomic_exchange(&self->has_new_names, false)) folder_sync(self->data, PAST_FOLDER);
    return problem;
}

static const char *read_file(void *context, const char *name, uint64_t offset, void *to,
                             size_t size) {
    const PastFolder *self = context;
    int file = openat(self->data, path_of(name).text, O_RDONLY | O_CLOEXEC);
    ssize_t got = file < 0 ? -1 : 1;
    for (size_t done = 0; got > 0 && done < size; done += (size_t)got)
        got = pread(file, (char *)to + done, size - done, (off_t)(offset + done));
    const char *problem = finish(file, got >= 0);
    return got ? problem : "it is cut short";
}

static const char *cut_file(void *context, const char *name, uint64_t size) {
    PastFolder *self = context;
    if (!size) {
        bool is_gone = unlinkat(self->data, path_of(name).text, 0) == 0 || errno == ENOENT;
        self->has_new_names = true;
        return finish(-1, is_gone);
    }
    int file = openat(self->data, path_of(name).text, O_WRONLY | O_CLOEXEC);
    return finish(file, file >= 0 && ftruncate(file, (off_t)size) == 0 && fsync(file) == 0);
}

static void restore_files(const Services *services, int folder) {
    struct dirent **entries = NULL;
    int count = scandirat(folder, ".", &entries, NULL, alphasort);
    for (int index = 0; index < count; index++) {
        struct stat file;
        const char *name = entries[index]->d_name;
        if (fstatat(folder, name, &file, 0) == 0 && S_ISREG(file.st_mode))
            archive_restore_file(services->archive, services->worlds, name, (uint64_t)file.st_size);
        free(entries[index]);
    }
    free(entries);
    // The ticks that were cut off will run again, so they must not come back after a power cut.
    fsync(folder);
}

PastFolder *past_folder_open(Hub *hub, const char *folder) {
    const Services *services = hub_services(hub);
    PastFolder *self = memory_zeroed(1, sizeof *self);
    self->data = open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    archive_use_files(services->archive, (PastFiles){self, write_file, read_file, cut_file});
    int past = openat(self->data, PAST_FOLDER, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (past >= 0) {
        restore_files(services, past);
        close(past);
    } else if (errno != ENOENT) {
        log_line(LOG_WARN, "cannot read %s/" PAST_FOLDER ", so no past is retained from before: %s",
                 folder, strerror(errno));
    }
    hub_resume_pasts(hub);
    return self;
}

void past_folder_close(PastFolder *self) {
    if (self) close(self->data);
    free(self);
}
