// Choosing the size of a grid's cells from where its points are.
#pragma once

#include "core/index/index.h"

// The cells a unit at which most cells hold a few of the shape's `rows`. Always above zero.
double fit_cells(const wd_world *world, const IndexShape *shape, size_t rows);
