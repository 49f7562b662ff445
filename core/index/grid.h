// A spatial index over two axes of a component, shared by the views whose regions it suits. It is
// one more reader of the history, and catches up only when a view asks.
//
// Space is cut into square cells that wrap around every GRID_SIDE, so a world of any extent takes
// the same array; cells that fall together only add candidates. Each cell knows when anything last
// happened to an entity in it, so a view over quiet cells has nothing to do.
#pragma once

#include "core/query/query.h"

enum { GRID_SIDE = 256 };

// A grid for the query's first region; NULL if none can help.
Grid *grid_acquire(const wd_query *query);
void grid_release(wd_world *world, Grid *grid);

// `now` is the current cursor.
void grid_refresh(wd_world *world, Grid *grid, Stamp now);
// Grows by one for each change that a refresh catches up with.
uint64_t grid_change_count(const Grid *grid);

// These two are about the region's first two axes, as of the last refresh.

// Appends the entities in it. Returns how many it looked at.
size_t grid_search(const Grid *grid, const Region *region, Entities *found);
// True only if nothing in it was written, came or went since the refresh at this cursor.
bool grid_is_quiet(const Grid *grid, const Region *region, Stamp cursor);

// Whether the query's terms about tables rule out nothing that the grid holds.
bool grid_holds_only(const Grid *grid, const wd_query *query);
