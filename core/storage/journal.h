// The undo log behind transactions. While one is open each change notes an entry, and a rollback
// takes the entries back, latest first, which restores even the order of rows.
#pragma once

#include "core/base/buffer.h"
#include "core/storage/column.h"

typedef enum UndoKind {
    UNDO_RESERVE,       // An id was taken; `flag` if its slot was new.
    UNDO_RELEASE,       // An id was given up; `flag` if it was a survivor's.
    UNDO_MOVE,          // The entity left `row` of `table`.
    UNDO_OVERWRITE,     // A cell was written over. Its mark and value are saved.
    UNDO_OVERWRITE_RUN, // The same for `row` cells, from the entity's on.
    UNDO_DISCARD,       // A cell was about to go with its row. Saved likewise.
    UNDO_LINK,          // A target was appended to a list.
    UNDO_UNLINK,        // The target at `row` was taken out of a list.
    UNDO_RESOURCE,      // A resource was replaced; `flag` if there was one, which is saved.
    UNDO_DEFINE,
    UNDO_TABLE,
    UNDO_ALTER,  // The component had that `layout`.
    UNDO_LEDGER, // In the ledger `row`, the `key` had the entry `replaced`, or none.
} UndoKind;

typedef struct Layout Layout;
typedef struct LedgerEntry LedgerEntry;

typedef struct Undo {
    uint8_t kind;
    bool flag;
    uint16_t component;
    uint32_t row;
    union {
        wd_entity entity;
        uint64_t key;
    };
    union {
        uint32_t table;
        Mark mark;   // For the cell of UNDO_OVERWRITE, UNDO_DISCARD, UNDO_LINK and UNDO_UNLINK.
        Stamp stamp; // For UNDO_RESOURCE.
        Layout *layout;
        LedgerEntry *replaced;
    };
} Undo;

typedef struct Journal {
    size_t depth; // Of open transactions.
    VECTOR(Undo) entries;
    Buffer saved;        // The entries' values, each padded to 8 bytes.
    size_t pinned_bytes; // In what only the journal still holds, and must free at the end.
    size_t layout_bytes; // That alters have replaced. Further alters need room beside them.
} Journal;

typedef struct Savepoint {
    size_t entries;
    Stamp now;
    bool written;
    uint64_t events_end;
} Savepoint;

Savepoint journal_begin(wd_world *world);

// Keeps what was done since the savepoint if `status` is WD_OK, else undoes it. Returns `status`.
wd_status journal_end(wd_world *world, Savepoint savepoint, wd_status status);

// The memory that undoing the open transaction holds.
size_t journal_bytes(const wd_world *world);
// Notes an entry with a stored value, and takes over that value's references.
void journal_save(wd_world *world, Undo entry, const Schema *schema, const void *value);

void journal_free(Journal *journal);
