#include "server/store/database.h"

#include <openssl/sha.h>

#include "protocol/world/hosted.h"

#define FORMAT_VERSION 4
#define APPLICATION_ID 2003987556 // "wrld"
#define QUOTED(number) #number
#define SET_PRAGMA(name, number) "PRAGMA " #name " = " QUOTED(number) ";"
#define IS_UNFINISHED                                                                              \
    "(id <= ifnull((SELECT last_id FROM unfinished WHERE first_id <= id ORDER BY first_id DESC "   \
    "LIMIT 1), 0))"
#define ALL_PIECES "SELECT id, world, more, digest, data FROM pieces"

bool database_open(const char *path, bool may_create, sqlite3 **database, Buffer *problem) {
    Buffer name = {0};
    // With "./" in front, SQLite cannot take a folder's name for a URI.
    buffer_format(&name, "%s%s", path[0] == '/' ? "" : "./", path);
    int flags = SQLITE_OPEN_READWRITE | (may_create ? SQLITE_OPEN_CREATE : 0);
    int code = sqlite3_open_v2(buffer_string(&name), database, flags, "unix-excl");
    buffer_free(&name);
    return code == SQLITE_OK || database_fail(*database, problem);
}

bool database_fail(sqlite3 *database, Buffer *problem) {
    int code = sqlite3_errcode(database), cause = sqlite3_system_errno(database);
    if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB) buffer_text(problem, "it is damaged: ");
    buffer_text(problem, sqlite3_errmsg(database));
    if (cause && (code == SQLITE_IOERR || code == SQLITE_CANTOPEN)) {
        buffer_format(problem, ": %s", strerror(cause));
    }
    return false;
}

bool database_execute(sqlite3 *database, const char *sql, Buffer *problem) {
    return sqlite3_exec(database, sql, NULL, NULL, NULL) == SQLITE_OK ||
           database_fail(database, problem);
}

bool database_prepare(sqlite3 *database, const char *sql, sqlite3_stmt **statement,
                      Buffer *problem) {
    return sqlite3_prepare_v2(database, sql, -1, statement, NULL) == SQLITE_OK ||
           database_fail(database, problem);
}

bool database_run(sqlite3_stmt *statement, Buffer *problem) {
    bool done = sqlite3_step(statement) == SQLITE_DONE ||
                database_fail(sqlite3_db_handle(statement), problem);
    sqlite3_reset(statement);
    return done;
}

bool database_ask(sqlite3 *database, const char *sql, int64_t *number, Buffer *problem) {
    sqlite3_stmt *statement = NULL;
    bool answered = database_prepare(database, sql, &statement, problem) &&
                    (sqlite3_step(statement) == SQLITE_ROW || database_fail(database, problem));
    if (answered) *number = sqlite3_column_int64(statement, 0);
    sqlite3_finalize(statement);
    return answered;
}

bool format_create(sqlite3 *database, Buffer *problem) {
    static const char schema[] =
        "PRAGMA auto_vacuum = INCREMENTAL;"
        "BEGIN; CREATE TABLE pieces(id INTEGER PRIMARY KEY, world TEXT NOT NULL,"
        "more INTEGER NOT NULL, digest BLOB NOT NULL, data BLOB NOT NULL);" SET_PRAGMA(
            application_id, APPLICATION_ID) SET_PRAGMA(user_version, FORMAT_VERSION) "COMMIT";
    return database_execute(database, schema, problem);
}

bool format_migrate(sqlite3 *database, Buffer *problem) {
    return database_execute(database, SET_PRAGMA(user_version, FORMAT_VERSION), problem);
}

bool format_check(sqlite3 *database, bool *is_empty, Buffer *problem) {
    int64_t application = 0, version = 0, tables = 0, faults = 0;
    if (!database_ask(database, "PRAGMA application_id", &application, problem) ||
        !database_ask(database, "PRAGMA user_version", &version, problem) ||
        !database_ask(database, "SELECT count(*) FROM sqlite_schema", &tables, problem)) {
        return false;
    }
    *is_empty = !application && !version && !tables;
    if (*is_empty) return true;
    if (application != APPLICATION_ID || version < 1) {
        buffer_text(problem, "worldd.db is some other program's database");
        return false;
    }
    if (version > FORMAT_VERSION) {
        buffer_format(problem, "a newer worldd wrote it: its format is %lld, and this one reads %d",
                      (long long)version, FORMAT_VERSION);
        return false;
    }
    if (!database_ask(database, "SELECT count(*) FROM pragma_quick_check WHERE quick_check != 'ok'",
                      &faults, problem)) {
        return false;
    }
    if (faults) buffer_text(problem, "it is damaged: SQLite's check of it fails");
    return !faults;
}

static bool count_unfinished_tables(sqlite3 *database, int64_t *count, Buffer *problem) {
    return database_ask(database, "SELECT count(*) FROM sqlite_schema WHERE name = 'unfinished'",
                        count, problem);
}

static bool read_piece(sqlite3_stmt *row, Piece *piece, Buffer *problem) {
    *piece = (Piece){sqlite3_column_int64(row, 0), (const char *)sqlite3_column_text(row, 1),
                     sqlite3_column_int(row, 2), sqlite3_column_blob(row, 4)};
    piece->size = (size_t)sqlite3_column_bytes(row, 4);
    const void *stored = sqlite3_column_blob(row, 3);
    unsigned char digest[SHA256_DIGEST_LENGTH];
    if (piece->world && world_name_valid(piece->world) && piece->data &&
        sqlite3_column_bytes(row, 3) == sizeof digest &&
        memcmp(SHA256(piece->data, piece->size, digest), stored, sizeof digest) == 0) {
        return true;
    }
    buffer_format(problem, "it is damaged: in the world \"%.64s\", a record fails its checksum",
                  piece->world ? piece->world : "");
    return false;
}

bool pieces_read(sqlite3 *database, bool (*visit)(void *self, const Piece *piece, Buffer *problem),
                 void *self, Buffer *problem) {
    int64_t unfinished = 0;
    if (!count_unfinished_tables(database, &unfinished, problem)) return false;
    const char *sql = unfinished ? ALL_PIECES " WHERE NOT " IS_UNFINISHED " ORDER BY id"
                                 : ALL_PIECES " ORDER BY id";
    sqlite3_stmt *rows = NULL;
    bool sound = database_prepare(database, sql, &rows, problem);
    int step = SQLITE_DONE;
    while (sound && (step = sqlite3_step(rows)) == SQLITE_ROW) {
        Piece piece;
        sound = read_piece(rows, &piece, problem) && visit(self, &piece, problem);
    }
    if (sound && step != SQLITE_DONE) sound = database_fail(database, problem);
    sqlite3_finalize(rows);
    return sound;
}

bool pieces_prepare_insert(sqlite3 *database, sqlite3_stmt **insert, Buffer *problem) {
    // A commit that failed is written again with the same ids, and may have been stored after all.
    return database_prepare(database, "REPLACE INTO pieces VALUES (?, ?, ?, ?, ?)", insert,
                            problem);
}

bool pieces_insert(sqlite3_stmt *insert, const Piece *piece, Buffer *problem) {
    unsigned char digest[SHA256_DIGEST_LENGTH];
    SHA256(piece->data, piece->size, digest);
    sqlite3_bind_int64(insert, 1, piece->id);
    sqlite3_bind_text(insert, 2, piece->world, -1, SQLITE_STATIC);
    sqlite3_bind_int(insert, 3, piece->more);
    sqlite3_bind_blob(insert, 4, digest, sizeof digest, SQLITE_STATIC);
    sqlite3_bind_blob(insert, 5, piece->data, (int)piece->size, SQLITE_STATIC);
    return database_run(insert, problem);
}

// The statement's parameters are a run's first id and its last.
static bool run_for_each(sqlite3 *database, const char *sql, const PieceRun *runs, size_t count,
                         Buffer *problem) {
    sqlite3_stmt *statement = NULL;
    bool done = !count || database_prepare(database, sql, &statement, problem);
    for (size_t index = 0; done && index < count; index++) {
        sqlite3_bind_int64(statement, 1, runs[index].first_id);
        sqlite3_bind_int64(statement, 2, runs[index].last_id);
        done = database_run(statement, problem);
    }
    sqlite3_finalize(statement);
    return done;
}

bool pieces_delete(sqlite3 *database, const PieceRun *runs, size_t count, Buffer *problem) {
    return run_for_each(database, "DELETE FROM pieces WHERE id BETWEEN ? AND ?", runs, count,
                        problem);
}

bool pieces_hide(sqlite3 *database, const PieceRun *runs, size_t count, size_t *listed,
                 Buffer *problem) {
    static const char table[] = "CREATE TABLE IF NOT EXISTS unfinished(first_id INTEGER PRIMARY "
                                "KEY, last_id INTEGER NOT NULL)";
    *listed += count;
    return !count ||
           (database_execute(database, table, problem) &&
            run_for_each(database, "REPLACE INTO unfinished VALUES (?, ?)", runs, count, problem));
}

bool pieces_unhide(sqlite3 *database, const PieceRun *runs, size_t count, size_t *listed,
                   Buffer *problem) {
    *listed -= count;
    if (!*listed) return database_execute(database, "DROP TABLE IF EXISTS unfinished", problem);
    return run_for_each(database, "DELETE FROM unfinished WHERE first_id = ? AND last_id = ?", runs,
                        count, problem);
}

bool pieces_delete_unfinished(sqlite3 *database, Buffer *problem) {
    static const char sql[] = "DELETE FROM pieces WHERE " IS_UNFINISHED "; DROP TABLE unfinished";
    int64_t unfinished = 0;
    return count_unfinished_tables(database, &unfinished, problem) &&
           (!unfinished || database_execute(database, sql, problem));
}
