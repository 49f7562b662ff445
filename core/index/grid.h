// A spatial index over two axes of a component, shared by the views whose regions it suits. It is
// one more reader of the history, and catches up only when a view asks.
//
// Space is cut into square cells that wrap around every GRID_SIDE, so a world of any extent takes
// the same array; cells that fall together only add candidates. Each cell knows when anything last
// happened to an entity in it, so a view over quiet cells has nothing to do.
#pragma once

#include "core/query/query.h"

enum { GRID_SIDE = 256 };

typedef struct GridItem {
    wd_entity entity;
    const Table *table;
    double point[2];
} GridItem;

typedef struct GridCell {
    VECTOR(GridItem) items;
    Stamp touched; // The cursor of the refresh that saw it.
} GridCell;

// Cells from `first` on, `count` along each axis.
typedef struct GridSpan {
    uint32_t first[2], count[2];
} GridSpan;

// A grid for the query's first region; NULL if none can help.
Grid *grid_acquire(const wd_query *query);
void grid_release(wd_world *world, Grid *grid);

// `now` is the current cursor.
void grid_refresh(wd_world *world, Grid *grid, Stamp now);

GridSpan grid_span(const Grid *grid, const Region *region);
const GridCell *grid_cell(const Grid *grid, const GridSpan *span, uint32_t column, uint32_t row);
