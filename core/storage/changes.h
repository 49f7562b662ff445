// Walking what happened since a cursor: the entities in the history, and the rows with new marks.
#pragma once

#include "core/storage/world.h"

// The first entry from `*at` on that is its entity's first since the cursor; NULL at the end.
// Its `table` is where that entity was at the cursor. Start with `*at` at the cursor.
static inline const HistoryEntry *changes_next_move(const History *history, Stamp cursor,
                                                    Stamp *at) {
    while (*at < history->now) {
        Stamp stamp = (*at)++;
        const HistoryEntry *entry = history_at(history, stamp);
        if (entry->kind == ENTRY_MOVE && (!entry->back || stamp - entry->back < cursor)) {
            return entry;
        }
    }
    return NULL;
}

// Goes over the blocks of a table in which any of some columns was written since a cursor.
typedef struct WrittenBlocks {
    const Table *table;
    Stamp cursor;
    size_t column_count;
    struct {
        const Column *column;
        size_t next_block; // SIZE_MAX until it is looked for.
        uint64_t rows;     // Those of this block that were written in this column.
    } columns[MAX_COMPONENTS];
    uint32_t first_row;
    uint64_t rows; // Those written in any.
} WrittenBlocks;

void written_blocks_start(WrittenBlocks *blocks, const Table *table, Stamp cursor);

// False if the column, which may be NULL, has no writes and so was left out.
bool written_blocks_watch(WrittenBlocks *blocks, const Column *column);
bool written_blocks_next(WrittenBlocks *blocks);
// In place of that: makes a block of up to BLOCK_ROWS rows from anywhere in the table.
void written_blocks_pick(WrittenBlocks *blocks, const uint32_t *rows, size_t count);

// Takes the lowest set bit out of `rows`, and returns its place.
static inline uint32_t take_row(uint64_t *rows) {
    uint32_t row = (uint32_t)__builtin_ctzll(*rows);
    *rows &= *rows - 1;
    return row;
}
