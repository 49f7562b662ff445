#include "core/storage/column.h"

void column_touch_run(Column *column, History *history, size_t first, size_t count, size_t rows) {
    column->latest = history->now;
    history->written = true;
    if (count == rows) {
        column->column_mark = mark_renew(history, column->column_mark);
        return;
    }
    for (size_t row = first, end = first + count; row < end;) {
        size_t block = row / BLOCK_ROWS;
        column->block_latest[block] = history->now;
        if (row % BLOCK_ROWS == 0 && row + BLOCK_ROWS <= end) {
            column->block_marks[block] = mark_renew(history, column->block_marks[block]);
            row += BLOCK_ROWS;
        } else {
            column_put_row_mark(column, row, mark_renew(history, column_row_mark(column, row)));
            row++;
        }
    }
}

void column_copy_marks(const Column *column, const History *history, size_t first, size_t count,
                       Mark *marks) {
    const History clock = *history; // Which `marks` cannot alias.
    for (size_t row = first, end = first + count; row < end;) {
        size_t block = row / BLOCK_ROWS, block_end = MIN(end, (block + 1) * BLOCK_ROWS);
        Mark upper = mark_merge(&clock, column->block_marks[block], column->column_mark);
        // If every row's own mark is older than the window and the upper one, they add nothing.
        bool covers = column->block_latest[block] < MIN(clock.boundary_before, mark_stamp(upper));
        for (; row < block_end; row++) {
            *marks++ = covers ? upper : mark_merge(&clock, column_row_mark(column, row), upper);
        }
    }
}

void column_push_down(Column *column, const History *history, size_t block, size_t rows) {
    if (column->column_mark) {
        for (size_t each = 0; each < block_count(rows); each++) {
            Mark mark = mark_merge(history, column->block_marks[each], column->column_mark);
            column->block_marks[each] = mark;
            column->block_latest[each] = MAX(column->block_latest[each], mark_stamp(mark));
        }
        column->column_mark = 0;
    }
    Mark mark = column->block_marks[block];
    for (size_t row = block * BLOCK_ROWS; row < MIN(rows, (block + 1) * BLOCK_ROWS); row++) {
        column_put_row_mark(column, row, mark_merge(history, column_row_mark(column, row), mark));
    }
    column->block_marks[block] = 0;
}

size_t column_next_written_block(const Column *column, size_t block, Stamp cursor, size_t rows) {
    size_t end = block_count(rows);
    if (column->latest < cursor) return end;
    if (mark_stamp(column->column_mark) >= cursor) return block;
    const Stamp *latest = column->block_latest;
    // Eight at a time, without a branch for each: the difference is negative for an old block.
    for (; block + 8 <= end; block += 8) {
        uint64_t all_old = UINT64_MAX;
#pragma GCC unroll 8
        for (size_t index = 0; index < 8; index++) all_old &= latest[block + index] - cursor;
        if (!(all_old >> 63)) break;
    }
    while (block < end && latest[block] < cursor) block++;
    return block;
}

uint64_t column_written_rows(const Column *column, size_t block, Stamp cursor, size_t rows) {
    size_t first = block * BLOCK_ROWS, count = MIN(rows - first, BLOCK_ROWS);
    if (mark_stamp(MAX(column->column_mark, column->block_marks[block])) >= cursor) {
        return UINT64_MAX >> (BLOCK_ROWS - count);
    }
    if (column->block_latest[block] < cursor) return 0;
    uint64_t written = 0, least = MAX(cursor << 1, column->origin) - column->origin;
    for (size_t index = count; index--;) {
        written = written * 2 + (column->row_marks[first + index] >= least);
    }
    return written;
}

uint64_t column_written_among(const Column *column, const uint32_t *rows, size_t count,
                              Stamp cursor) {
    if (mark_stamp(column->column_mark) >= cursor) return UINT64_MAX >> (BLOCK_ROWS - count);
    uint64_t written = 0;
    while (count--) {
        Mark mark = MAX(column_row_mark(column, rows[count]),
                        column->block_marks[rows[count] / BLOCK_ROWS]);
        written = written * 2 + (mark >= cursor << 1);
    }
    return written;
}

void column_move_origin(Column *column, Stamp origin, size_t rows) {
    Mark old_origin = column->origin;
    column->origin = origin << 1;
    for (size_t row = 0; row < rows; row++)
        column_put_row_mark(column, row, old_origin + column->row_marks[row]);
}

void column_resize(Column *column, size_t old_capacity, size_t capacity) {
    size_t blocks = block_count(capacity);
    column->values = memory_resize_column(column->values, capacity * column->size);
    column->row_marks = memory_resize_column(column->row_marks, capacity * sizeof(RowMark));
    column->block_marks = memory_resize(column->block_marks, blocks * sizeof(Mark));
    column->block_latest = memory_resize(column->block_latest, blocks * sizeof(Stamp));
    for (size_t block = block_count(old_capacity); block < blocks; block++) {
        column->block_marks[block] = column->block_latest[block] = 0;
    }
}

void column_free(Column *column) {
    free(column->values);
    free(column->row_marks);
    free(column->block_marks);
    free(column->block_latest);
}
