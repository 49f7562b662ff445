// The undo log behind transactions. While one is open each change notes a step, and a rollback
// takes the steps back, latest first, which restores even the order of rows.
#pragma once

#include "core/base/buffer.h"
#include "core/storage/column.h"

typedef enum StepKind {
    STEP_RESERVE,       // An id was taken; `flag` if its slot was new.
    STEP_RELEASE,       // An id was given up; `flag` if it was a survivor's.
    STEP_MOVE,          // The entity left `row` of `table`.
    STEP_OVERWRITE,     // A cell was written over. Its mark and value are saved.
    STEP_OVERWRITE_RUN, // So were `row` cells from the entity's on. Their marks and values are
                        // saved.
    STEP_DISCARD,       // A cell was about to go with its row. Saved likewise.
    STEP_LINK,          // A target was appended to a list.
    STEP_UNLINK,        // The target at `row` was taken out of a list.
    STEP_RESOURCE,      // A resource was replaced; `flag` if there was one, which is saved.
    STEP_DEFINE,
    STEP_TABLE,
} StepKind;

typedef struct Step {
    uint8_t kind;
    bool flag;
    uint16_t component;
    uint32_t row;
    wd_entity entity;
    union {
        uint32_t table;
        Mark mark;   // For the cell of STEP_OVERWRITE, STEP_DISCARD, STEP_LINK and STEP_UNLINK.
        Stamp stamp; // For STEP_RESOURCE.
    };
} Step;

typedef struct Journal {
    size_t depth; // Of open transactions.
    VECTOR(Step) steps;
    Buffer saved;        // The steps' values, each padded to 8 bytes.
    size_t pinned_bytes; // In shared blocks that only `saved` still holds.
} Journal;

typedef struct Savepoint {
    size_t steps;
    Stamp now;
    bool written;
    uint64_t events_end;
} Savepoint;

Savepoint journal_begin(wd_world *world);

// Keeps what was done since the savepoint if `status` is WD_OK, else undoes it. Returns `status`.
wd_status journal_end(wd_world *world, Savepoint savepoint, wd_status status);

// Notes a step with a stored value, and takes over that value's references.
void journal_save(wd_world *world, Step step, const Schema *schema, const void *value);

void journal_free(Journal *journal);
