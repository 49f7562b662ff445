// A cell is one entity's value in one column. Every stored value enters and leaves through here,
// which keeps the index of names, the relations' reverse indexes and the count of bytes in step.
#pragma once

#include "core/storage/world.h"

// Puts a stored value into an empty cell, which takes over its references.
void cell_fill(wd_world *world, wd_entity entity, const Column *column, void *cell,
               const void *value);

// Empties a cell for good.
void cell_destroy(wd_world *world, wd_entity entity, const Column *column, void *cell);

// Empties a cell, into the journal if a transaction is open.
void cell_vacate(wd_world *world, wd_entity entity, const Column *column, size_t row,
                 UndoKind kind);

// Marks rows as written, and returns them for the caller to write over. For a column that holds no
// text or links.
void *cells_open(wd_world *world, const Table *table, Column *column, uint32_t row, size_t count);

// Marks a row as written again, whose old value the open transaction has saved already.
static inline void cell_touch(wd_world *world, Column *column, uint32_t row) {
    column_touch(column, &world->history, row);
}

// For a relation to many.
void cell_insert_target(wd_world *world, wd_entity entity, const Column *column, wd_targets *cell,
                        size_t place, wd_entity target);
void cell_remove_target(wd_world *world, wd_entity entity, const Column *column, wd_targets *cell,
                        size_t place);
