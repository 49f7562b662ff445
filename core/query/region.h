// A compiled `within` term. Its numbers are rounded to the type of the axes, so that a point at
// 0.1 lies on an edge at 0.1 although an f32 holds neither exactly.
#pragma once

#include <worldd/query.h>

#include "core/query/scalar.h"

typedef struct Axis {
    uint32_t offset;
    wd_type type;
} Axis;

typedef struct Region {
    wd_component component;
    uint32_t dimensions;
    Axis axes[3];
    bool box;
    wd_entity around;
    double radius;
    double center[3];      // With `around`: as of region_locate, and NaN if it is nowhere.
    double min[3], max[3]; // A ball's too, a little wide.
} Region;

wd_status region_init(wd_world *world, Region *region, const wd_within *within);

// Moves a region to where its entity is now; to nowhere, unless that is `known`.
void region_locate(const wd_world *world, Region *region, bool known);

static inline double axis_read(Axis axis, const void *value) {
    return number_read(axis.type, (const char *)value + axis.offset);
}

// Without a branch, since half of a grid's candidates are outside. NaN lies in no region.
static inline bool region_has_point(const Region *region, const double *point, size_t dimensions) {
    bool bounded = true;
    double squared = 0;
    for (size_t axis = 0; axis < dimensions; axis++) {
        bounded &= (point[axis] >= region->min[axis]) & (point[axis] <= region->max[axis]);
        squared += (point[axis] - region->center[axis]) * (point[axis] - region->center[axis]);
    }
    return bounded & (region->box | (squared <= region->radius * region->radius));
}

static inline bool region_contains(const Region *region, const void *value) {
    double point[3];
    for (size_t axis = 0; axis < region->dimensions; axis++) {
        point[axis] = axis_read(region->axes[axis], value);
    }
    return region_has_point(region, point, region->dimensions);
}
