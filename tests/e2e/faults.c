// For LD_PRELOAD: a fault lasts while a file of its name is in the folder $FAULT_FOLDER.
#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

typedef struct Path {
    char text[4096];
} Path;

static Path path_of(const char *name) {
    Path path;
    snprintf(path.text, sizeof path.text, "%s/%s", getenv("FAULT_FOLDER"), name);
    return path;
}

static bool fails(const char *fault, int error) {
    bool failing = access(path_of(fault).text, F_OK) == 0;
    errno = error;
    return failing;
}

// With "fatal", the process is killed once it has written as many bytes more as that file has.
static void die_if_due(size_t size) {
    static _Atomic size_t written;
    struct stat fatal;
    if (stat(path_of("fatal").text, &fatal) != 0) return;
    written += size;
    if (written > (size_t)fatal.st_size) raise(SIGKILL);
}

ssize_t pwrite64(int file, const void *bytes, size_t size, off64_t offset) {
    __typeof__(&pwrite64) real = dlsym(RTLD_NEXT, "pwrite64");
    die_if_due(size);
    if (fails("torn", EIO)) {
        real(file, bytes, size / 2, offset);
        errno = EIO;
        return -1;
    }
    static size_t tight_bytes; // With "tight", it is full after 3 MiB more; "ran-out" then appears.
    if (fails("tight", ENOSPC) && (tight_bytes += size) > 3 << 20) {
        mkdir(path_of("ran-out").text, 0700);
        errno = ENOSPC;
        return -1;
    }
    return fails("full", ENOSPC) ? -1 : real(file, bytes, size, offset);
}

ssize_t pread64(int file, void *bytes, size_t size, off64_t offset) {
    __typeof__(&pread64) real = dlsym(RTLD_NEXT, "pread64");
    return fails("read", EIO) ? -1 : real(file, bytes, size, offset);
}

// With "witness", "synced" appears in each folder that is synced.
int fsync(int file) {
    __typeof__(&fsync) real = dlsym(RTLD_NEXT, "fsync");
    if (fails("witness", 0)) mkdirat(file, "synced", 0700);
    return fails("sync", EIO) ? -1 : real(file);
}

int fdatasync(int file) {
    return fsync(file);
}

// With "crowded", the folder "data" has no free space.
int statvfs(const char *path, struct statvfs *disk) {
    __typeof__(&statvfs) real = dlsym(RTLD_NEXT, "statvfs");
    int status = real(path, disk);
    if (strcmp(path, "data") == 0 && fails("crowded", 0)) disk->f_bavail = 0;
    return status;
}

// The past's files are written with these, and the store's with those above.

ssize_t pwrite(int file, const void *bytes, size_t size, off_t offset) {
    __typeof__(&pwrite) real = dlsym(RTLD_NEXT, "pwrite");
    return fails("past-full", ENOSPC) ? -1 : real(file, bytes, size, offset);
}

int fstatvfs(int file, struct statvfs *disk) {
    __typeof__(&fstatvfs) real = dlsym(RTLD_NEXT, "fstatvfs");
    int status = real(file, disk);
    if (fails("past-crowded", 0)) disk->f_bavail = 16;
    return status;
}

// A thread that has a fault of its own name takes a second to wake another, and "waking" appears.
// With MALLOC_PERTURB_=255, a semaphore that was freed meanwhile has a negative value.
int sem_post(sem_t *semaphore) {
    __typeof__(&sem_post) real = dlsym(RTLD_NEXT, "sem_post");
    char thread[16] = "";
    pthread_getname_np(pthread_self(), thread, sizeof thread);
    if (!fails(thread, 0)) return real(semaphore);
    mkdir(path_of("waking").text, 0700);
    sleep(1);
    int value = 0;
    sem_getvalue(semaphore, &value);
    if (value < 0) abort();
    return real(semaphore);
}
