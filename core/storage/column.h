// One component's values in one table, and when each was last written.
//
// A mark is a stamp, shifted left, over one bit that says the row was also written in the last
// lifecycle window: a write after the boundary must not hide one before it.
//
// Marks stand at three levels, and a row's is the newest of its own, its block's and its column's.
// So a system that writes a whole column marks it in one stroke. Before a row moves in, the upper
// marks are pushed down, since they do not speak for the newcomer. Each block, and the column, also
// knows the latest stamp anywhere in it, so looking for changes skips nearly everything else.
//
// A row's own mark takes 32 bits, as a distance from the column's origin. The world moves that on
// before the distance can overflow (world_bound_history), and older marks are then raised to it.
// No cursor that old can be answered, and a `changed` term fails if its window starts that early.
#pragma once

#include "core/storage/history.h"
#include "core/storage/schema.h"

enum { BLOCK_ROWS = 64 };

typedef uint64_t Mark;
typedef uint32_t RowMark;

// Marks are exact for at least this many stamps back.
enum { MARK_REACH = 1 << 30 };

typedef struct Column {
    wd_component component;
    const Schema *schema;
    size_t size; // Of one value.
    char *values;
    RowMark *row_marks;
    Mark origin, *block_marks, column_mark;
    // block_latest bounds the row and block marks of each block, and latest every mark.
    Stamp *block_latest, latest;
} Column;

static inline void *column_at(const Column *column, size_t row) {
    return column->values + row * column->size;
}

static inline Stamp mark_stamp(Mark mark) {
    return mark >> 1;
}

// Whether it was written between the last two boundaries.
static inline bool mark_in_window(const History *history, Mark mark) {
    Stamp stamp = mark_stamp(mark);
    return stamp >= history->boundary ? mark & 1 : stamp >= history->boundary_before;
}

static inline Mark mark_renew(const History *history, Mark mark) {
    return history->now << 1 | mark_in_window(history, mark);
}

static inline Mark mark_merge(const History *history, Mark a, Mark b) {
    return (MAX(a, b) & ~(Mark)1) | (mark_in_window(history, a) || mark_in_window(history, b));
}

static inline Mark column_row_mark(const Column *column, size_t row) {
    return column->origin + column->row_marks[row];
}

static inline void column_put_row_mark(Column *column, size_t row, Mark mark) {
    column->row_marks[row] = (RowMark)(MAX(mark, column->origin) - column->origin);
}

static inline Mark column_mark_of(const Column *column, const History *history, size_t row) {
    Mark mark = column_row_mark(column, row), block = column->block_marks[row / BLOCK_ROWS];
    if (!(block | column->column_mark)) return mark;
    return mark_merge(history, mark_merge(history, mark, block), column->column_mark);
}

static inline bool column_written_since(const Column *column, size_t row, Stamp cursor) {
    return mark_stamp(column->column_mark) >= cursor ||
           mark_stamp(column->block_marks[row / BLOCK_ROWS]) >= cursor ||
           mark_stamp(column_row_mark(column, row)) >= cursor;
}

static inline void column_touch(Column *column, History *history, size_t row) {
    column_put_row_mark(column, row, mark_renew(history, column_row_mark(column, row)));
    column->block_latest[row / BLOCK_ROWS] = column->latest = history->now;
    history->written = true;
}

// `rows`, here and below, is how many rows the table has.
void column_touch_run(Column *column, History *history, size_t first, size_t count, size_t rows);

// column_mark_of for each row of a run.
void column_copy_marks(const Column *column, const History *history, size_t first, size_t count,
                       Mark *marks);

void column_push_down(Column *column, const History *history, size_t block, size_t rows);

// Gives a row exactly this mark.
static inline void column_set_mark(Column *column, const History *history, size_t row, Mark mark,
                                   size_t rows) {
    size_t block = row / BLOCK_ROWS;
    if (column->column_mark | column->block_marks[block]) {
        column_push_down(column, history, block, rows);
    }
    column_put_row_mark(column, row, mark);
    column->block_latest[block] = MAX(column->block_latest[block], mark_stamp(mark));
    column->latest = MAX(column->latest, mark_stamp(mark));
}

// The first block from `block` on that may hold a write since the cursor; else one past the last.
size_t column_next_written_block(const Column *column, size_t block, Stamp cursor, size_t rows);

// A bit for each row of the block that was written since the cursor.
uint64_t column_written_rows(const Column *column, size_t block, Stamp cursor, size_t rows);

// A bit for each of these 1 to BLOCK_ROWS rows that was written since the cursor.
uint64_t column_written_among(const Column *column, const uint32_t *rows, size_t count,
                              Stamp cursor);

static inline size_t block_count(size_t rows) {
    return (rows + BLOCK_ROWS - 1) / BLOCK_ROWS;
}

void column_move_origin(Column *column, Stamp origin, size_t rows);
void column_resize(Column *column, size_t old_capacity, size_t capacity);
void column_free(Column *column);
