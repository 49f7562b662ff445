// The stored format, version 1.
//
// DIR/worldd.db is a SQLite database whose application_id is "wrld" and whose user_version is the
// format's version. It has one table:
//
//   pieces(id, world, more, digest, data)
//
// A world is its records (protocol/store/record.h) in the order of `id`: a snapshot, then
// differences. A record is the `data` of consecutive rows, up to one whose `more` is 0, since
// SQLite bounds the size of a value. `digest` is the SHA-256 of that row's `data`: SQLite checks
// its own structures, but not what is stored in them.
//
// A commit is one transaction, in WAL mode with synchronous=FULL. The folder is locked with flock.
#include "server/store.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/sha.h>
#include <pthread.h>
#include <sqlite3.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#define FORMAT_VERSION 1
#define APPLICATION_ID 2003987556 // "wrld"
#define QUOTED(number) #number
#define SET_PRAGMA(name, number) "PRAGMA " #name " = " QUOTED(number) ";"

enum { PIECE_BYTES = 16 << 20 };

struct Store {
    int folder;
    sqlite3 *database;
    sqlite3_stmt *insert, *forget_world;
    int64_t next_id;
    pthread_mutex_t mutex;
};

static bool fail(const Store *store, Buffer *problem) {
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
           fail(store, problem);
}

static bool prepare(const Store *store, const char *sql, sqlite3_stmt **statement,
                    Buffer *problem) {
    return sqlite3_prepare_v2(store->database, sql, -1, statement, NULL) == SQLITE_OK ||
           fail(store, problem);
}

static bool run(const Store *store, sqlite3_stmt *statement, Buffer *problem) {
    bool done = sqlite3_step(statement) == SQLITE_DONE || fail(store, problem);
    sqlite3_reset(statement);
    return done;
}

static bool ask_number(const Store *store, const char *sql, int64_t *number, Buffer *problem) {
    sqlite3_stmt *statement = NULL;
    bool answered = prepare(store, sql, &statement, problem) &&
                    (sqlite3_step(statement) == SQLITE_ROW || fail(store, problem));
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

// `record` gathers the pieces so far.
static bool read_piece(sqlite3_stmt *row, Hub *hub, Buffer *record, Buffer *problem) {
    const char *world = (const char *)sqlite3_column_text(row, 1);
    const void *data = sqlite3_column_blob(row, 4), *stored = sqlite3_column_blob(row, 3);
    size_t size = (size_t)sqlite3_column_bytes(row, 4);
    unsigned char digest[SHA256_DIGEST_LENGTH];
    Buffer reason = {0};
    bool sound = world && world_name_valid(world) && data &&
                 sqlite3_column_bytes(row, 3) == sizeof digest &&
                 memcmp(SHA256(data, size, digest), stored, sizeof digest) == 0;
    if (sound) buffer_append(record, data, size);
    if (sound && !sqlite3_column_int(row, 2)) {
        sound = persistence_restore(hub, world, record->bytes, record->size, &reason);
        record->size = 0;
    }
    if (!sound) {
        buffer_format(problem, "it is damaged: in the world \"%.64s\", %s", world ? world : "",
                      reason.size ? buffer_string(&reason) : "a record fails its checksum");
    }
    buffer_free(&reason);
    return sound;
}

static bool read_worlds(Store *store, Hub *hub, Buffer *problem) {
    sqlite3_stmt *rows = NULL;
    Buffer record = {0};
    bool sound = prepare(store, "SELECT id, world, more, digest, data FROM pieces ORDER BY id",
                         &rows, problem);
    int step = SQLITE_DONE;
    while (sound && (step = sqlite3_step(rows)) == SQLITE_ROW) {
        store->next_id = sqlite3_column_int64(rows, 0) + 1;
        sound = read_piece(rows, hub, &record, problem);
    }
    if (sound && step != SQLITE_DONE) sound = fail(store, problem);
    if (sound && record.size) buffer_text(problem, "it is damaged: its last record is cut short");
    sound = sound && !record.size && persistence_finish_restoring(hub, problem);
    sqlite3_finalize(rows);
    buffer_free(&record);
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
    // A commit that failed is written again with the same ids, and may have been stored after all.
    return execute(store, settings, problem) && (!empty || execute(store, schema, problem)) &&
           prepare(store, "REPLACE INTO pieces VALUES (?, ?, ?, ?, ?)", &store->insert, problem) &&
           prepare(store, "DELETE FROM pieces WHERE world = ?", &store->forget_world, problem);
}

static bool open_database(Store *store, const char *folder, Hub *hub, Buffer *problem) {
    Buffer path = {0};
    // With "./" in front, SQLite cannot take a folder's name for a URI.
    buffer_format(&path, "%s%s/worldd.db", folder[0] == '/' ? "" : "./", folder);
    int opened = sqlite3_open_v2(buffer_string(&path), &store->database,
                                 SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE, NULL);
    buffer_free(&path);
    if (opened != SQLITE_OK) return fail(store, problem);
    if (sqlite3_db_readonly(store->database, "main")) {
        buffer_text(problem, "worldd.db cannot be written to");
        return false;
    }
    // Closing would fold a crash's log into the file, and a store that is refused stays untouched.
    bool has_log = faccessat(store->folder, "worldd.db-wal", F_OK, 0) == 0, empty = false;
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, has_log, NULL);
    if (!execute(store, "PRAGMA locking_mode = EXCLUSIVE", problem) ||
        !check_format(store, &empty, problem) || (!empty && !read_worlds(store, hub, problem))) {
        return false;
    }
    sqlite3_db_config(store->database, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, NULL);
    return ready_for_writing(store, empty, problem);
}

Store *store_open(const char *folder, Hub *hub, Buffer *problem) {
    Store *store = memory_allocate(sizeof *store);
    *store = (Store){.folder = -1, .next_id = 1, .mutex = PTHREAD_MUTEX_INITIALIZER};
    if (lock_folder(store, folder, problem) && open_database(store, folder, hub, problem)) {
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

static bool write_item(const Store *store, const CommitItem *item, int64_t *id, Buffer *problem) {
    if (item->use != RECORD_APPEND) {
        sqlite3_bind_text(store->forget_world, 1, item->world, -1, SQLITE_STATIC);
        if (!run(store, store->forget_world, problem)) return false;
    }
    for (size_t offset = 0; offset < item->record.size; offset += PIECE_BYTES) {
        const unsigned char *data = (const unsigned char *)item->record.bytes + offset;
        size_t size = MIN(item->record.size - offset, PIECE_BYTES);
        unsigned char digest[SHA256_DIGEST_LENGTH];
        sqlite3_bind_int64(store->insert, 1, (*id)++);
        sqlite3_bind_text(store->insert, 2, item->world, -1, SQLITE_STATIC);
        sqlite3_bind_int(store->insert, 3, offset + size < item->record.size);
        sqlite3_bind_blob(store->insert, 4, SHA256(data, size, digest), sizeof digest,
                          SQLITE_STATIC);
        sqlite3_bind_blob(store->insert, 5, data, (int)size, SQLITE_STATIC);
        if (!run(store, store->insert, problem)) return false;
    }
    return true;
}

bool store_write(Store *store, const Commit *commit, Buffer *problem) {
    pthread_mutex_lock(&store->mutex);
    int64_t id = store->next_id;
    bool written = execute(store, "BEGIN IMMEDIATE", problem);
    vector_each (item, &commit->items) written = written && write_item(store, item, &id, problem);
    written = written && execute(store, "COMMIT", problem);
    if (written) {
        store->next_id = id;
    } else {
        sqlite3_exec(store->database, "ROLLBACK", NULL, NULL, NULL);
        // On a full disk the log itself may be what is in the way.
        sqlite3_wal_checkpoint_v2(store->database, NULL, SQLITE_CHECKPOINT_TRUNCATE, NULL, NULL);
    }
    pthread_mutex_unlock(&store->mutex);
    return written;
}

// sqlite3_serialize on the store itself would give zeros for a page that it cannot read, and
// succeed.
bool store_copy(Store *store, Buffer *copy, Buffer *problem) {
    sqlite3 *memory = NULL;
    int code = sqlite3_open(":memory:", &memory);
    pthread_mutex_lock(&store->mutex);
    sqlite3_backup *backup =
        code ? NULL : sqlite3_backup_init(memory, "main", store->database, "main");
    code = backup ? sqlite3_backup_step(backup, -1) : SQLITE_NOMEM;
    sqlite3_backup_finish(backup);
    pthread_mutex_unlock(&store->mutex);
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
