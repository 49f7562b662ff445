// What the store's files share: SQLite's calls with failures as text, and the rows of the format
// that store.c explains. Each function that fails appends the reason to `problem`.
#pragma once

#include <sqlite3.h>
#include <stdbool.h>

#include "core/base/buffer.h"

// Lets no other process in, but does let this one connect again. Close `*database` either way.
bool database_open(const char *path, bool may_create, sqlite3 **database, Buffer *problem);
// Returns false.
bool database_fail(sqlite3 *database, Buffer *problem);
bool database_execute(sqlite3 *database, const char *sql, Buffer *problem);
bool database_prepare(sqlite3 *database, const char *sql, sqlite3_stmt **statement,
                      Buffer *problem);
// Runs a statement that gives no rows, and resets it.
bool database_run(sqlite3_stmt *statement, Buffer *problem);
bool database_ask(sqlite3 *database, const char *sql, int64_t *number, Buffer *problem);

// Makes an empty database a store.
bool format_create(sqlite3 *database, Buffer *problem);
// Inside a transaction: makes a store of an earlier format one of this.
bool format_migrate(sqlite3 *database, Buffer *problem);
// False unless it is a sound store that this daemon can read, or has nothing in it yet.
bool format_check(sqlite3 *database, bool *is_empty, Buffer *problem);

// A row.
typedef struct Piece {
    int64_t id;
    const char *world;
    bool more;
    const void *data;
    size_t size;
} Piece;

// Visits the pieces of whole changesets in order, and checks each. Stops when `visit` fails.
bool pieces_read(sqlite3 *database, bool (*visit)(void *self, const Piece *piece, Buffer *problem),
                 void *self, Buffer *problem);
bool pieces_prepare_insert(sqlite3 *database, sqlite3_stmt **insert, Buffer *problem);
bool pieces_insert(sqlite3_stmt *insert, const Piece *piece, Buffer *problem);

// Rows with consecutive ids.
typedef struct PieceRun {
    int64_t first_id, last_id;
    size_t weight; // What deleting them costs, as a number of bytes.
} PieceRun;

bool pieces_delete(sqlite3 *database, const PieceRun *runs, size_t count, Buffer *problem);
// These two list runs as unfinished, and take them off that list. `listed` is its length.
bool pieces_hide(sqlite3 *database, const PieceRun *runs, size_t count, size_t *listed,
                 Buffer *problem);
bool pieces_unhide(sqlite3 *database, const PieceRun *runs, size_t count, size_t *listed,
                   Buffer *problem);
// All that an earlier daemon left on that list.
bool pieces_delete_unfinished(sqlite3 *database, Buffer *problem);
