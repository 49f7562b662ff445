// For LD_PRELOAD: the disk fails while a file of the fault's name is in the folder $FAULT_FOLDER.
#include <dlfcn.h>
#include <errno.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static bool fails(const char *fault, int error) {
    char path[4096];
    snprintf(path, sizeof path, "%s/%s", getenv("FAULT_FOLDER"), fault);
    bool failing = access(path, F_OK) == 0;
    errno = error;
    return failing;
}

ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset) {
    __typeof__(&pwrite64) real = dlsym(RTLD_NEXT, "pwrite64");
    if (fails("torn", EIO)) {
        real(file, bytes, size / 2, offset);
        errno = EIO;
        return -1;
    }
    static size_t tight_bytes; // With "tight", it is full after 3 MiB more.
    if (fails("tight", ENOSPC) && (tight_bytes += size) > 3 << 20) return -1;
    return fails("full", ENOSPC) ? -1 : real(file, bytes, size, offset);
}

ssize_t pread64(int file, void *bytes, size_t size, off64_t offset) {
    __typeof__(&pread64) real = dlsym(RTLD_NEXT, "pread64");
    return fails("read", EIO) ? -1 : real(file, bytes, size, offset);
}

int fsync(int file) {
    __typeof__(&fsync) real = dlsym(RTLD_NEXT, "fsync");
    return fails("sync", EIO) ? -1 : real(file);
}

int fdatasync(int file) {
    return fsync(file);
}
