// What index a term would want, and whether one that is there will do.
#pragma once

#include "core/index/index.h"

// Of all entities with the component, and with no field or space yet.
IndexShape shape_of(const wd_world *world, wd_component component);
// These two are false if no index can help.
bool shape_for_region(const wd_world *world, const Region *region, IndexShape *shape);
bool shape_for_test(const wd_world *world, const Test *test, IndexShape *shape);

// Whether it holds only some of the tables with its component.
bool shape_is_narrow(const IndexShape *shape);
// Whether it holds every table that the other does.
bool shape_holds_all_of(const IndexShape *shape, const IndexShape *other);
bool index_serves(const Index *index, const IndexShape *wanted);

// A hash. Regions of about the same size are of one pattern.
uint64_t shape_pattern(const IndexShape *shape);

// fit.c: the cells a unit at which most cells hold a few of the shape's `rows`. Always above zero.
double shape_fit_cells(const wd_world *world, const IndexShape *shape, size_t rows);
