#include "server/store/folder.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/base/memory.h"

void folder_sync(int base, const char *path) {
    int folder = openat(base, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0) return;
    fsync(folder);
    close(folder);
}

// Zero, or the error.
static int make(const char *path, mode_t mode) {
    char *copy = memory_duplicate_text(path);
    const char *parent = dirname(copy);
    if (strcmp(parent, path) != 0 && access(parent, F_OK) != 0) make(parent, 0777);
    int error = mkdir(path, mode) == 0 ? 0 : errno;
    if (!error) folder_sync(AT_FDCWD, parent);
    free(copy);
    return error;
}

bool folder_make(const char *path) {
    errno = make(path, 0700);
    return !errno || errno == EEXIST;
}
