#include "server/store/copy.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "server/store/database.h"
#include "server/store/store.h"

#define COPY_PREFIX STORE_FILE "-copying-"

enum { SPARE_BYTES = 16 << 20, BUSY_TIMEOUT_MS = 10000 };

typedef struct Copy {
    const atomic_bool *is_stopping;
    sqlite3 *source; // In one transaction, so it sees the store at one moment.
    int64_t size;    // About.
    sqlite3_stmt *insert;
} Copy;

static bool open_source(Copy *copy, const char *folder, Buffer *problem) {
    static const char used_bytes[] =
        "SELECT (page_count - freelist_count) * page_size "
        "FROM pragma_page_count, pragma_freelist_count, pragma_page_size";
    Buffer path = {0};
    buffer_format(&path, "%s/" STORE_FILE, folder);
    bool is_open = database_open(buffer_string(&path), false, &copy->source, problem);
    buffer_free(&path);
    if (is_open) sqlite3_busy_timeout(copy->source, BUSY_TIMEOUT_MS);
    return is_open && database_execute(copy->source, "BEGIN", problem) &&
           database_ask(copy->source, used_bytes, &copy->size, problem);
}

// The copy must not fill the disk, or commits would fail.
static bool has_room(const Copy *copy, const char *folder, Buffer *problem) {
    struct statvfs disk;
    uint64_t needed = (uint64_t)(copy->size + copy->size / 8) + SPARE_BYTES;
    if (statvfs(folder, &disk) != 0 || (uint64_t)disk.f_bavail * disk.f_frsize >= needed)
        return true;
    buffer_format(problem, "it needs %llu free bytes in %s", (unsigned long long)needed, folder);
    return false;
}

static bool copy_piece(void *self, const Piece *piece, Buffer *problem) {
    const Copy *copy = self;
    if (!*copy->is_stopping) return pieces_insert(copy->insert, piece, problem);
    buffer_text(problem, "the daemon is stopping");
    return false;
}

static bool copy_pieces(Copy *copy, sqlite3 *target, Buffer *problem) {
    // A copy that fails is thrown away, so it needs no journal.
    bool is_copied =
        database_execute(target, "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF", problem) &&
        format_create(target, problem) && pieces_prepare_insert(target, &copy->insert, problem) &&
        database_execute(target, "BEGIN", problem) &&
        pieces_read(copy->source, copy_piece, copy, problem) &&
        database_execute(target, "COMMIT", problem);
    sqlite3_finalize(copy->insert);
    copy->insert = NULL;
    return is_copied;
}

static int copy_into(Copy *copy, const char *folder, Buffer *problem) {
    if (!has_room(copy, folder, problem)) return -1;
    Buffer path = {0};
    buffer_format(&path, "%s/" COPY_PREFIX "XXXXXX", folder);
    int file = mkostemp((char *)buffer_string(&path), O_CLOEXEC);
    if (file < 0) {
        buffer_format(problem, "%s: %s", folder, strerror(errno));
    } else {
        sqlite3 *target = NULL;
        bool is_open = database_open(buffer_string(&path), false, &target, problem);
        unlink(buffer_string(&path));
        bool is_copied = is_open && copy_pieces(copy, target, problem);
        sqlite3_close(target);
        if (!is_copied) close(file);
        if (!is_copied) file = -1;
    }
    buffer_free(&path);
    return file;
}

int copy_create(const char *folder, const atomic_bool *is_stopping, Buffer *problem) {
    Copy copy = {is_stopping};
    int file = -1;
    if (open_source(&copy, folder, problem) && (file = copy_into(&copy, folder, problem)) < 0) {
        // A backup is wanted most when the store's disk is full.
        const char *temporary = getenv("TMPDIR");
        Buffer second_problem = {0};
        file = copy_into(&copy, temporary && temporary[0] ? temporary : "/tmp", &second_problem);
        buffer_free(&second_problem);
    }
    sqlite3_close(copy.source);
    return file;
}

void copy_remove_leftovers(const char *folder) {
    DIR *entries = opendir(folder);
    if (!entries) return;
    for (const struct dirent *entry = NULL; (entry = readdir(entries));) {
        if (strncmp(entry->d_name, COPY_PREFIX, strlen(COPY_PREFIX)) == 0)
            unlinkat(dirfd(entries), entry->d_name, 0);
    }
    closedir(entries);
}
