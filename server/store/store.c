// The stored format, version 4.
//
// DIR/worldd.db is a SQLite database whose application_id is "wrld" and whose user_version is the
// format's version. It has one table:
//
//   pieces(id, world, more, digest, data)
//
// A world is its changesets (protocol/store/recorder.h) in the order of `id`: a snapshot, then
// differences. A changeset is the `data` of consecutive rows, up to one whose `more` is 0. `digest`
// is the SHA-256 of that row's `data`: SQLite checks its own structures, but not what is stored in
// them.
//
// Transactions are in WAL mode with synchronous=FULL, and the folder is locked with flock. A large
// changeset takes a transaction for each row, so that other worlds' commits get in between. Until
// its last, its ids stand in a second table, which is there only for that long:
//
//   unfinished(first_id, last_id)
//
// Opening passes over those rows, and the first transaction deletes them. When many rows are
// replaced or dropped at once, they are listed there too, and then deleted a few at a time.
//
// The file has auto_vacuum=INCREMENTAL, so that it can shrink a little at a time. Those of release
// 0.1 lack that until they are rewritten.
//
// Each version only adds optional parts to a changeset. So migrating is setting the user_version,
// in the transaction that writes the first new changeset.
//
// The folder DIR/past belongs to the format too: see protocol/past/chunk.h.
#include "server/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>
#include <uv.h>

#include "server/store/database.h"
#include "server/store/folder.h"
#include "server/store/piece_index.h"

#define SHRINK_STEP_NS (SECOND_NS / 200)

enum {
    PIECE_BYTES = 1 << 20,
    LONG_LOG_BYTES = 8 << 20, // Twice what SQLite lets the log reach, unless a backup is reading.
    MIN_FREE_PAGES = 64,      // That are worth giving back.
    LOCK_WAIT_MS = 1000,
};

struct Store {
    int folder;
    sqlite3 *database;
    sqlite3_stmt *insert;
    PieceIndex index; // Of whole changesets.
    PieceRuns stale;  // Listed as unfinished, and still to be deleted.
    int64_t next_id;
    size_t unfinished_count;
    bool has_written;
    bool can_shrink, is_shrinking;
};

// Opening.

static bool lock_folder(Store *store, const char *folder, Buffer *problem) {
    store->folder = folder_make(folder) ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (store->folder >= 0 && flock(store->folder, LOCK_EX | LOCK_NB) == 0) return true;
    buffer_text(problem, errno == EWOULDBLOCK ? "another daemon is using it" : strerror(errno));
    return false;
}

typedef struct Reading {
    Store *store;
    Worlds *worlds;
    Buffer changeset; // The pieces so far.
} Reading;

static bool restore_piece(void *self, const Piece *piece, Buffer *problem) {
    Reading *reading = self;
    Buffer *changeset = &reading->changeset, reason = {0};
    piece_runs_add(piece_index_of(&reading->store->index, piece->world), piece->id, piece->size);
    reading->store->next_id = piece->id + 1;
    buffer_append(changeset, piece->data, piece->size);
    if (piece->more) return true;
    bool sound = world_store_restore(reading->worlds, piece->world, changeset->bytes,
                                     changeset->size, &reason);
    if (!sound) {
        buffer_format(problem, "it is damaged: in the world \"%s\", %s", piece->world,
                      buffer_string(&reason));
    }
    changeset->size = 0;
    buffer_free(&reason);
    return sound;
}

static bool read_worlds(Store *store, Worlds *worlds, Buffer *problem) {
    Reading reading = {store, worlds};
    bool sound = pieces_read(store->database, restore_piece, &reading, problem);
    if (sound && reading.changeset.size) {
        buffer_text(problem, "it is damaged: its last record is cut short");
        sound = false;
    }
    buffer_free(&reading.changeset);
    return sound && world_store_finish_restoring(worlds, problem);
}

static bool ready_for_writing(Store *store, bool is_empty, Buffer *problem) {
    sqlite3 *database = store->database;
    Buffer pragmas = {0};
    buffer_format(&pragmas,
                  "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
                  "PRAGMA secure_delete = OFF; PRAGMA journal_size_limit = %d",
                  LONG_LOG_BYTES);
    bool is_ready = (!is_empty || format_create(database, problem)) &&
                    database_execute(database, buffer_string(&pragmas), problem) &&
                    pieces_prepare_insert(database, &store->insert, problem);
    buffer_free(&pragmas);
    return is_ready;
}

static bool open_database(Store *store, const char *folder, Worlds *worlds, Buffer *problem) {
    Buffer path = {0};
    buffer_format(&path, "%s/" STORE_FILE, folder);
    bool is_open = database_open(buffer_string(&path), true, &store->database, problem);
    buffer_free(&path);
    if (!is_open) return false;
    if (sqlite3_db_readonly(store->database, "main")) {
        buffer_text(problem, STORE_FILE " cannot be written to");
        return false;
    }
    // Closing would fold a crash's log into the file, and a store that is refused stays untouched.
    bool has_log = faccessat(store->folder, STORE_FILE "-wal", F_OK, 0) == 0, is_empty = false;
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    if (!format_check(store->database, &is_empty, problem) ||
        (!is_empty && !read_worlds(store, worlds, problem))) {
        return false;
    }
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return ready_for_writing(store, is_empty, problem);
}

Store *store_open(const char *folder, Worlds *worlds, Buffer *problem) {
    Store *store = memory_allocate(sizeof *store);
    *store = (Store){.folder = -1, .next_id = 1};
    if (lock_folder(store, folder, problem) && open_database(store, folder, worlds, problem)) {
        return store;
    }
    store_close(store);
    return NULL;
}

void store_close(Store *store) {
    if (!store) return;
    sqlite3_finalize(store->insert);
    sqlite3_close(store->database);
    piece_index_free(&store->index);
    vector_free(&store->stale);
    if (store->folder >= 0) close(store->folder);
    free(store);
}

// Writing.

static int64_t piece_count(const Commit *commit) {
    return (int64_t)((commit->changeset.size + PIECE_BYTES - 1) / PIECE_BYTES);
}

size_t next_piece_size(const CommitProgress *progress) {
    return MIN(progress->commit->changeset.size - progress->written, PIECE_BYTES);
}

bool is_last_piece(const CommitProgress *progress) {
    return progress->written + PIECE_BYTES >= progress->commit->changeset.size;
}

static bool insert_piece(const Store *store, const CommitProgress *progress, Buffer *problem) {
    Piece piece = {progress->first_id + (int64_t)(progress->written / PIECE_BYTES),
                   progress->commit->world, !is_last_piece(progress),
                   progress->commit->changeset.bytes + progress->written,
                   next_piece_size(progress)};
    return pieces_insert(store->insert, &piece, problem);
}

// Before its first piece it is listed, and with its last it no longer is.
static bool note_unfinished(const Store *store, const CommitProgress *progress, size_t *count,
                            Buffer *problem) {
    PieceRun run = {progress->first_id, progress->first_id + piece_count(progress->commit) - 1};
    if (!progress->written) return pieces_hide(store->database, &run, 1, count, problem);
    return !is_last_piece(progress) || pieces_unhide(store->database, &run, 1, count, problem);
}

// What a commit does to its world's runs: so many stay, the next go at once, and the rest later.
typedef struct Replaced {
    size_t kept, deleted, stale;
} Replaced;

static Replaced replaced_by(const Commit *commit, const PieceRuns *runs) {
    if (commit->kind == COMMIT_APPEND) return (Replaced){runs->count};
    assert(commit->kind != COMMIT_AMEND || runs->count > 1);
    if (commit->kind == COMMIT_AMEND) return (Replaced){runs->count - 1, 1};
    size_t deleted = 0, weight = 0;
    while (deleted < runs->count && weight < RUN_WEIGHT) weight += runs->items[deleted++].weight;
    return (Replaced){0, deleted, runs->count - deleted};
}

static bool remove_replaced(Store *store, const Commit *commit, size_t *unfinished_count,
                            Buffer *problem) {
    const PieceRuns *runs = piece_index_of(&store->index, commit->world);
    Replaced replaced = replaced_by(commit, runs);
    if (!replaced.deleted) return true;
    const PieceRun *first = runs->items + replaced.kept;
    return pieces_delete(store->database, first, replaced.deleted, problem) &&
           pieces_hide(store->database, first + replaced.deleted, replaced.stale, unfinished_count,
                       problem);
}

static bool write_step(Store *store, CommitProgress *progress, size_t *unfinished_count,
                       Buffer *problem) {
    const Commit *commit = progress->commit;
    if (!progress->first_id) {
        progress->first_id = store->next_id;
        store->next_id += piece_count(commit);
    }
    if (piece_count(commit) > 1 && !note_unfinished(store, progress, unfinished_count, problem))
        return false;
    if (is_last_piece(progress) && !remove_replaced(store, commit, unfinished_count, problem))
        return false;
    return !commit->changeset.size || insert_piece(store, progress, problem);
}

// Once the step is on disk.
static void finish_step(Store *store, CommitProgress *progress) {
    const Commit *commit = progress->commit;
    progress->is_done = is_last_piece(progress);
    progress->written += next_piece_size(progress);
    if (!progress->is_done) return;
    PieceRuns *runs = piece_index_of(&store->index, commit->world);
    Replaced replaced = replaced_by(commit, runs);
    while (replaced.stale--) vector_push(&store->stale, vector_pop(runs));
    runs->count = replaced.kept;
    int64_t id = progress->first_id;
    for (size_t offset = 0; offset < commit->changeset.size; offset += PIECE_BYTES)
        piece_runs_add(runs, id++, MIN(commit->changeset.size - offset, PIECE_BYTES));
    if (commit->kind == COMMIT_DROP) piece_index_remove(&store->index, commit->world);
}

// Moves the log into the file, and cuts both to size. False if that fails, or a backup is reading.
static bool empty_log(const Store *store) {
    return sqlite3_wal_checkpoint_v2(store->database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL,
                                     NULL) == SQLITE_OK;
}

// A backup that begins to read may hold the write lock for an instant. Only this waits for a lock:
// emptying the log would wait for the whole backup.
static bool begin_transaction(const Store *store, Buffer *problem) {
    sqlite3_busy_timeout(store->database, LOCK_WAIT_MS);
    bool has_begun = database_execute(store->database, "BEGIN IMMEDIATE", problem);
    sqlite3_busy_timeout(store->database, 0);
    return has_begun;
}

// Commits it if all went well so far, and otherwise rolls it back.
static bool end_transaction(const Store *store, bool went_well, Buffer *problem) {
    if (went_well && database_execute(store->database, "COMMIT", problem)) return true;
    sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
    empty_log(store); // On a full disk the log itself may be what is in the way.
    return false;
}

bool store_write(Store *store, CommitProgress *const *commits, size_t count, Buffer *problem) {
    size_t unfinished_count = store->unfinished_count;
    bool written = begin_transaction(store, problem) &&
                   (store->has_written || (format_migrate(store->database, problem) &&
                                           pieces_delete_unfinished(store->database, problem)));
    for (size_t index = 0; written && index < count; index++)
        written = write_step(store, commits[index], &unfinished_count, problem);
    if (!end_transaction(store, written, problem)) return false;
    store->has_written = true;
    store->unfinished_count = unfinished_count;
    for (size_t index = 0; index < count; index++) finish_step(store, commits[index]);
    return true;
}

// Shrinking.

bool store_sweep(Store *store) {
    if (!store->stale.count) return false;
    // More than a transaction of commits adds, so that this keeps up.
    size_t count = 0, weight = 0, unfinished_count = store->unfinished_count;
    const PieceRun *runs = store->stale.items + store->stale.count;
    for (; count < store->stale.count && weight < (size_t)3 * RUN_WEIGHT; count++)
        weight += (--runs)->weight;
    Buffer problem = {0};
    bool swept = begin_transaction(store, &problem) &&
                 pieces_delete(store->database, runs, count, &problem) &&
                 pieces_unhide(store->database, runs, count, &unfinished_count, &problem);
    swept = end_transaction(store, swept, &problem);
    buffer_free(&problem);
    if (!swept) return false;
    store->stale.count -= count;
    store->unfinished_count = unfinished_count;
    if (!store->stale.count) vector_free(&store->stale);
    return true;
}

bool store_allow_shrinking(Store *store, const char *folder, Buffer *problem) {
    int64_t mode = 0;
    if (!database_ask(store->database, "PRAGMA auto_vacuum", &mode, problem)) return false;
    store->can_shrink = mode != 0;
    if (store->can_shrink) return true;
    // One transaction, by way of a file without a name. Other folders may be small, or read-only.
    char *sql = sqlite3_mprintf(
        "PRAGMA temp_store_directory = %Q; PRAGMA auto_vacuum = INCREMENTAL; VACUUM", folder);
    store->can_shrink = database_execute(store->database, sql, problem);
    sqlite3_free(sql);
    empty_log(store);
    return store->can_shrink;
}

static bool count_free_pages(const Store *store, int64_t *count, Buffer *problem) {
    return database_ask(store->database, "PRAGMA freelist_count", count, problem);
}

// By time, since what a page costs grows with the number of free ones.
static bool release_some_pages(const Store *store, int64_t *free_pages, Buffer *problem) {
    uint64_t until_ns = uv_hrtime() + SHRINK_STEP_NS;
    bool went_well = begin_transaction(store, problem);
    do {
        went_well = went_well &&
                    database_execute(store->database, "PRAGMA incremental_vacuum(16)", problem) &&
                    count_free_pages(store, free_pages, problem);
    } while (went_well && *free_pages && uv_hrtime() < until_ns);
    return end_transaction(store, went_well, problem);
}

static bool has_long_log(const Store *store) {
    struct stat log;
    return fstatat(store->folder, STORE_FILE "-wal", &log, 0) == 0 && log.st_size >= LONG_LOG_BYTES;
}

static ShrinkResult shrink(Store *store, Buffer *problem) {
    int64_t free_pages = 0, pages = 0;
    if (store->stale.count || !count_free_pages(store, &free_pages, problem) ||
        !database_ask(store->database, "PRAGMA page_count", &pages, problem)) {
        return SHRINK_LATER;
    }
    // A few free pages stay, since the next commits will use them.
    store->is_shrinking |= store->can_shrink && free_pages > MAX(pages / 8, MIN_FREE_PAGES);
    if (store->is_shrinking && free_pages) {
        if (!release_some_pages(store, &free_pages, problem)) return SHRINK_LATER;
        if (free_pages) return SHRINK_GOES_ON;
    }
    if ((store->is_shrinking || has_long_log(store)) && !empty_log(store)) return SHRINK_LATER;
    store->is_shrinking = false;
    return SHRINK_DONE;
}

ShrinkResult store_shrink(Store *store) {
    Buffer problem = {0}; // Nothing is lost by it, and the next write tells of a failing disk.
    ShrinkResult result = shrink(store, &problem);
    buffer_free(&problem);
    return result;
}
