// The world's clock, and its one log of structural changes.
//
// Time is counted in log entries: a stamp is how many had been appended when something happened.
// A cursor is a stamp that parts what came before from what comes after, so taking one appends a
// blank entry if anything was written since the last. "Since this cursor" then means, for values,
// the marks with a stamp at or past it (column.h), and for structure, the entries from it on.
//
// The entries of one entity form a chain, back from its location. That chain tells which table it
// was in at a cursor, and which components it has gained and lost since.
#pragma once

#include <worldd/world.h>

#include "core/base/vector.h"

typedef uint64_t Stamp; // Zero is never.

#define NO_TABLE UINT32_MAX

typedef enum HistoryEntryKind {
    ENTRY_BLANK,
    // The entity left `table` (NO_TABLE at a spawn). With a `component` it stayed, and that marker
    // was set again: markers have no column to keep a mark in.
    ENTRY_MOVE,
    // A link by `component` was made or broken. Only logged while a reverse join is watched.
    ENTRY_LINK_SOURCE,
    ENTRY_LINK_TARGET, // Always follows its source.
} HistoryEntryKind;

typedef struct HistoryEntry {
    uint64_t entity : 50, component : 12, kind : 2;
    uint32_t table;
    uint32_t back; // How far back the entity's entry before this one is; 0 if none is left.
} HistoryEntry;

enum { HISTORY_CHUNK = 4096 };

typedef struct History {
    VECTOR(HistoryEntry *) chunks; // The first holds the entry `oldest`. The last may be spare.
    Stamp oldest, now;
    Stamp boundary, boundary_before; // Cursors: the lifecycle window lies between them.
    bool written;                    // Since the last cursor.
} History;

void history_init(History *history);
void history_free(History *history);
void history_add_chunk(History *history);

static inline HistoryEntry *history_at(const History *history, Stamp stamp) {
    size_t chunk = stamp / HISTORY_CHUNK - history->oldest / HISTORY_CHUNK;
    return &history->chunks.items[chunk][stamp % HISTORY_CHUNK];
}

static inline Stamp history_append(History *history, HistoryEntry entry) {
    if (history->now % HISTORY_CHUNK == 0) history_add_chunk(history);
    *history_at(history, history->now) = entry;
    history->written = true;
    return history->now++;
}

// The entity's entry before the one at `stamp`, or zero.
static inline Stamp history_previous(const History *history, Stamp stamp) {
    uint32_t back = history_at(history, stamp)->back;
    return back && stamp - back >= history->oldest ? stamp - back : 0;
}

static inline bool history_reaches(const History *history, Stamp cursor) {
    return cursor >= history->oldest && cursor <= history->now;
}

Stamp history_cursor(History *history);

// Forgets the entries before `stamp`.
void history_forget(History *history, Stamp stamp);
