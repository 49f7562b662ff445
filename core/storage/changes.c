#include "core/storage/changes.h"

void written_blocks_start(WrittenBlocks *blocks, const Table *table, Stamp cursor) {
    blocks->table = table;
    blocks->cursor = cursor;
    blocks->column_count = 0;
}

bool written_blocks_watch(WrittenBlocks *blocks, const Column *column) {
    if (!column || column->latest < blocks->cursor) return false;
    blocks->columns[blocks->column_count].column = column;
    blocks->columns[blocks->column_count++].next_block = SIZE_MAX;
    return true;
}

bool written_blocks_next(WrittenBlocks *blocks) {
    size_t count = blocks->table->count, block = block_count(count);
    for (size_t index = 0; index < blocks->column_count; index++) {
        size_t *next = &blocks->columns[index].next_block;
        if (*next == SIZE_MAX)
            *next =
                column_next_written_block(blocks->columns[index].column, 0, blocks->cursor, count);
        block = MIN(block, *next);
    }
    if (block >= block_count(count)) return false;
    blocks->first_row = (uint32_t)(block * BLOCK_ROWS);
    blocks->rows = 0;
    for (size_t index = 0; index < blocks->column_count; index++) {
        const Column *column = blocks->columns[index].column;
        blocks->columns[index].rows = 0;
        if (blocks->columns[index].next_block != block) continue;
        blocks->columns[index].rows = column_written_rows(column, block, blocks->cursor, count);
        blocks->columns[index].next_block =
            column_next_written_block(column, block + 1, blocks->cursor, count);
        blocks->rows |= blocks->columns[index].rows;
    }
    return true;
}

void written_blocks_pick(WrittenBlocks *blocks, const uint32_t *rows, size_t count) {
    blocks->rows = 0;
    for (size_t index = 0; index < blocks->column_count; index++) {
        blocks->columns[index].rows =
            column_written_among(blocks->columns[index].column, rows, count, blocks->cursor);
        blocks->rows |= blocks->columns[index].rows;
    }
}
