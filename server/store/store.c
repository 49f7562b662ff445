// The stored format, version 1.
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
// Opening passes over those rows, and deletes them.
#include "server/store/store.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/sha.h>

#include <sqlite3.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_VERSION 1
#define APPLICATION_ID 2003987556 // "wrld"
#define QUOTED(number) #number
#define SET_PRAGMA(name, number) "PRAGMA " #name " = " QUOTED(number) ";"

enum { PIECE_BYTES = 1 << 20, COPY_PAGES = 256 };

struct Store {
    int folder;
    sqlite3 *database;
    sqlite3_stmt *insert, *forget_world;
    int64_t next_id;
    size_t unfinished_count;
    // A ticket lock guards the above. With a plain mutex, a backup could starve commits.
    Mutex mutex;
    pthread_cond_t unlocked;
    uint64_t next_ticket, ticket_served;
};

static void lock_store(Store *store) {
    mutex_lock(&store->mutex);
    for (uint64_t ticket = store->next_ticket++; ticket != store->ticket_served;)
        pthread_cond_wait(&store->unlocked, &store->mutex);
    mutex_unlock(&store->mutex);
}

static void unlock_store(Store *store) {
    mutex_lock(&store->mutex);
    store->ticket_served++;
    pthread_cond_broadcast(&store->unlocked);
    mutex_unlock(&store->mutex);
}

static bool fail_in(const Store *store, Buffer *problem) {
    int code = sqlite3_errcode(store->database), cause = sqlite3_system_errno(store->database);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) buffer_text(problem, "it is damaged: ");
    buffer_text(problem, sqlite3_errmsg(store->database));
    if (cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)) {
        buffer_format(problem, ": %s", strerror(cause));
    }
    return false;
}

static bool execute(const Store *store, const char *sql, Buffer *problem) {
    return sqlite3_exec(store->database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           fail_in(store, problem);
}

static bool prepare(const Store *store, const char *sql, sqlite3_stmt **statement,
                    Buffer *problem) {
    return sqlite3_prepare_v2(store->database, sql, -1, statement, NULL) == SQLITE_OK ||
           fail_in(store, problem);
}

static bool run(const Store *store, sqlite3_stmt *statement, Buffer *problem) {
    bool done = sqlite3_step(statement) == SQLITE_DONE || fail_in(store, problem);
    sqlite3_reset(statement);
    return done;
}

static bool ask_number(const Store *store, const char *sql, int64_t *number, Buffer *problem) {
    sqlite3_stmt *statement = NULL;
    bool answered = prepare(store, sql, &statement, problem) &&
                    (sqlite3_step(statement) == SQLITE_ROW || fail_in(store, problem));
    if (answered) *number = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return answered;
}

static bool lock_folder(Store *store, const char *folder, Buffer *problem) {
    char *path = memory_duplicate_text(folder);
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0777);
        *slash = '/';
    }
    free(path);
    bool exists = mkdir(folder, 0700) == 0 || errno == EEXIST;
    store->folder = exists ? open(folder, O_RDONLY | O_DIRECTORY | O_CLOEXEC) : -1;
    if (store->folder >= 0 && flock(store->folder, LOCK_EX | LOCK_NB) == 0) return true;
    buffer_text(problem, errno == EWOULDBLOCK ? "another daemon is using it" : strerror(errno));
    return false;
}

// Sets `*empty` for a database with nothing in it yet.
static bool check_format(const Store *store, bool *empty, Buffer *problem) {
    int64_t application = 0, version = 0, tables = 0, faults = 0;
    if (!ask_number(store, "PRAGMA application_id", &application, problem) ||
        !ask_number(store, "PRAGMA user_version", &version, problem) ||
        !ask_number(store, "SELECT count(*) FROM sqlite_schema", &tables, problem)) {
        return false;
    }
    *empty = !application && !version && !tables;
    if (*empty) return true;
    if (application != APPLICATION_ID || version < 1) {
        buffer_text(problem, "worldd.db is some other program's database");
        return false;
    }
    if (version > FORMAT_VERSION) {
        buffer_format(problem, "a newer worldd wrote it: its format is %lld, and this one reads %d",
                      (long long)version, FORMAT_VERSION);
        return false;
    }
    if (!ask_number(store, "SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok'",
                    &faults, problem)) {
        return false;
    }
    if (faults) buffer_text(problem, "it is damaged: SQLite's check of it fails");
    return !faults;
}

// `changeset` gathers the pieces so far.
static bool read_piece(sqlite3_stmt *row, Worlds *worlds, Buffer *changeset, Buffer *problem) {
    const char *world = (const char *)sqlite3_column_text(row, 1);
    const void *data = sqlite3_column_blob(row, 4), *stored = sqlite3_column_blob(row, 3);
    size_t size = (size_t)sqlite3_column_bytes(row, 4);
    unsigned char digest[SHA256_DIGEST_LENGTH];
    Buffer reason = {0};
    bool sound = world && world_name_valid(world) && data &&
                 sqlite3_column_bytes(row, 3) == sizeof digest &&
                 memcmp(SHA256(data, size, digest), stored, sizeof digest) == 0;
    if (sound) buffer_append(changeset, data, size);
    if (sound && !sqlite3_column_int(row, 2)) {
        sound = world_store_restore(worlds, world, changeset->bytes, changeset->size, &reason);
        changeset->size = 0;
    }
    if (!sound) {
        buffer_format(problem, "it is damaged: in the world \"%.64s\", %s", world ? world : "",
                      reason.size ? buffer_string(&reason) : "a record fails its checksum");
    }
    buffer_free(&reason);
    return sound;
}

#define IS_UNFINISHED "EXISTS (SELECT 1 FROM unfinished WHERE id BETWEEN first_id AND last_id)"
#define ALL_PIECES "SELECT id, world, more, digest, data FROM pieces"

static bool has_unfinished(const Store *store) {
    return sqlite3_table_column_metadata(store->database, NULL, "unfinished", NULL, NULL, NULL,
                                         NULL, NULL, NULL) == SQLITE_OK;
}

static bool read_worlds(Store *store, Worlds *worlds, Buffer *problem) {
    const char *sql = has_unfinished(store) ? ALL_PIECES " WHERE NOT " IS_UNFINISHED " ORDER BY id"
                                            : ALL_PIECES " ORDER BY id";
    sqlite3_stmt *rows = NULL;
    Buffer changeset = {0};
    bool sound = prepare(store, sql, &rows, problem);
    int step = SQLITE_DONE;
    while (sound && (step = sqlite3_step(rows)) == SQLITE_ROW) {
        store->next_id = sqlite3_column_int64(rows, 0) + 1;
        sound = read_piece(rows, worlds, &changeset, problem);
    }
    if (sound && step != SQLITE_DONE) sound = fail_in(store, problem);
    if (sound && changeset.size)
        buffer_text(problem, "it is damaged: its last record is cut short");
    sound = sound && !changeset.size && world_store_finish_restoring(worlds, problem);
    sqlite3_finalize(rows);
    buffer_free(&changeset);
    return sound;
}

static bool ready_for_writing(Store *store, bool empty, Buffer *problem) {
    static const char settings[] =
        "PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
        "PRAGMA secure_delete = OFF; PRAGMA journal_size_limit = 16777216";
    static const char schema[] =
        "BEGIN; CREATE TABLE pieces(id INTEGER PRIMARY KEY, world TEXT NOT NULL,"
        "more INTEGER NOT NULL, digest BLOB NOT NULL, data BLOB NOT NULL);" SET_PRAGMA(
            application_id, APPLICATION_ID) SET_PRAGMA(user_version, FORMAT_VERSION) "COMMIT";
    static const char tidy[] =
        "BEGIN; DELETE FROM pieces WHERE " IS_UNFINISHED "; DROP TABLE unfinished; COMMIT";
    // A commit that failed is written again with the same ids, and may have been stored after all.
    return execute(store, settings, problem) && (!empty || execute(store, schema, problem)) &&
           (!has_unfinished(store) || execute(store, tidy, problem)) &&
           prepare(store, "REPLACE INTO pieces VALUES (?, ?, ?, ?, ?)", &store->insert, problem) &&
           prepare(store, "DELETE FROM pieces WHERE world = ? AND id < ?", &store->forget_world,
                   problem);
}

static bool open_database(Store *store, const char *folder, Worlds *worlds, Buffer *problem) {
    Buffer path = {0};
    // With "./" in front, SQLite cannot take a folder's name for a URI.
    buffer_format(&path, "%s%s/worldd.db", folder[0] == '/' ? "" : "./", folder);
    int opened = sqlite3_open_v2(buffer_string(&path), &store->database,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL);
    buffer_free(&path);
    if (opened != SQLITE_OK) return fail_in(store, problem);
    if (sqlite3_db_readonly(store->database, "main")) {
        buffer_text(problem, "worldd.db cannot be written to");
        return false;
    }
    // Closing would fold a crash's log into the file, and a store that is refused stays untouched.
    bool has_log = faccessat(store->folder, "worldd.db-wal", F_OK, 0) == 0, empty = false;
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    if (!execute(store, "PRAGMA locking_mode = EXCLUSIVE", problem) ||
        !check_format(store, &empty, problem) || (!empty && !read_worlds(store, worlds, problem))) {
        return false;
    }
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return ready_for_writing(store, empty, problem);
}

Store *store_open(const char *folder, Worlds *worlds, Buffer *problem) {
    Store *store = memory_allocate(sizeof *store);
    *store = (Store){.folder = -1, .next_id = 1, .unlocked = PTHREAD_COND_INITIALIZER};
    if (lock_folder(store, folder, problem) && open_database(store, folder, worlds, problem)) {
        return store;
    }
    store_close(store);
    return NULL;
}

void store_close(Store *store) {
    if (!store) return;
    sqlite3_finalize(store->insert);
    sqlite3_finalize(store->forget_world);
    sqlite3_close(store->database);
    if (store->folder >= 0) close(store->folder);
    free(store);
}

static int64_t piece_count(const Commit *commit) {
    return (int64_t)((commit->changeset.size + PIECE_BYTES - 1) / PIECE_BYTES);
}

static size_t next_piece_size(const CommitProgress *progress) {
    return MIN(progress->commit->changeset.size - progress->written, PIECE_BYTES);
}

static bool is_last_piece(const CommitProgress *progress) {
    return progress->written + PIECE_BYTES >= progress->commit->changeset.size;
}

static bool insert_piece(const Store *store, const CommitProgress *progress, Buffer *problem) {
    const unsigned char *data =
        (const unsigned char *)progress->commit->changeset.bytes + progress->written;
    size_t size = next_piece_size(progress);
    unsigned char digest[SHA256_DIGEST_LENGTH];
    sqlite3_bind_int64(store->insert, 1,
                       progress->first_id + (int64_t)(progress->written / PIECE_BYTES));
    sqlite3_bind_text(store->insert, 2, progress->commit->world, -1, SQLITE_STATIC);
    sqlite3_bind_int(store->insert, 3, !is_last_piece(progress));
    sqlite3_bind_blob(store->insert, 4, SHA256(data, size, digest), sizeof digest, SQLITE_STATIC);
    sqlite3_bind_blob(store->insert, 5, data, (int)size, SQLITE_STATIC);
    return run(store, store->insert, problem);
}

// Before its first piece it is listed, and with its last it no longer is. Either may be repeated.
static bool note_unfinished(const Store *store, const CommitProgress *progress, size_t *count,
                            Buffer *problem) {
    if (progress->written && !is_last_piece(progress)) return true;
    Buffer sql = {0};
    long long first = progress->first_id, last = first + piece_count(progress->commit) - 1;
    buffer_text(&sql, "CREATE TABLE IF NOT EXISTS unfinished(first_id INTEGER PRIMARY KEY, last_id "
                      "INTEGER NOT NULL);");
    if (!progress->written) {
        buffer_format(&sql, "REPLACE INTO unfinished VALUES (%lld, %lld)", first, last);
        ++*count;
    } else if (--*count) {
        buffer_format(&sql, "DELETE FROM unfinished WHERE first_id = %lld", first);
    } else {
        buffer_text(&sql, "DROP TABLE unfinished");
    }
    bool noted = execute(store, buffer_string(&sql), problem);
    buffer_free(&sql);
    return noted;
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
    if (is_last_piece(progress) && commit->kind != COMMIT_APPEND) {
        sqlite3_bind_text(store->forget_world, 1, commit->world, -1, SQLITE_STATIC);
        sqlite3_bind_int64(store->forget_world, 2, progress->first_id);
        if (!run(store, store->forget_world, problem)) return false;
    }
    return !commit->changeset.size || insert_piece(store, progress, problem);
}

bool store_write(Store *store, CommitProgress *const *commits, size_t count, Buffer *problem) {
    lock_store(store);
    size_t unfinished_count = store->unfinished_count;
    bool written = execute(store, "BEGIN IMMEDIATE", problem);
    for (size_t index = 0; written && index < count; index++)
        written = write_step(store, commits[index], &unfinished_count, problem);
    written = written && execute(store, "COMMIT", problem);
    if (written) {
        store->unfinished_count = unfinished_count;
    } else {
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
        // On a full disk the log itself may be what is in the way.
        sqlite3_wal_checkpoint_v2(store->database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    }
    unlock_store(store);

    for (size_t index = 0; written && index < count; index++) {
        commits[index]->is_done = is_last_piece(commits[index]);
        commits[index]->written += next_piece_size(commits[index]);
    }
    return written;
}

// A few pages at a time. SQLite writes what is committed in between to the copy as well.
static int copy_pages(Store *store, sqlite3 *memory) {
    lock_store(store);
    sqlite3_backup *backup = sqlite3_backup_init(memory, "main", store->database, "main");
    int code = backup ? SQLITE_OK : SQLITE_NOMEM;
    while (code == SQLITE_OK) {
        unlock_store(store);
        lock_store(store);
        code = sqlite3_backup_step(backup, COPY_PAGES);
    }
    sqlite3_backup_finish(backup);
    unlock_store(store);
    return code;
}

// sqlite3_serialize on the store itself would give zeros for a page that it cannot read, and
// succeed.
bool store_copy(Store *store, Buffer *copy, Buffer *problem) {
    sqlite3 *memory = NULL;
    int code = sqlite3_open(":memory:", &memory);
    if (code == SQLITE_OK) code = copy_pages(store, memory);
    sqlite3_int64 size = 0;
    unsigned char *bytes = code == SQLITE_DONE ? sqlite3_serialize(memory, "main", &size, 0) : NULL;
    sqlite3_close(memory);
    if (!bytes) {
        buffer_format(problem,
                      "the store cannot be copied (%s); stop the daemon, and copy its folder",
                      code == SQLITE_DONE ? "it is too large" : sqlite3_errstr(code));
        return false;
    }
    buffer_append(copy, bytes, (size_t)size);
    sqlite3_free(bytes);
    return true;
}
