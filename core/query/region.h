// A compiled `within` term. Its numbers are rounded to the type of the axes, so that a point at
// 0.1 lies on an edge at 0.1 although an f32 holds neither exactly.
#pragma once

#include <math.h>
#include <worldd/search.h>

#include "core/base/buffer.h"
#include "core/query/polygon.h"
#include "core/query/scalar.h"

#define EARTH_RADIUS_METRES 6371008.8
#define METRES_A_DEGREE (EARTH_RADIUS_METRES * M_PI / 180)

typedef struct Axis {
    uint32_t offset;
    wd_type type;
} Axis;

// Where in a component's value its point is. It has no padding, and unused axes are zero.
typedef struct Space {
    uint32_t dimensions;
    uint32_t geo;
    Axis axes[3];
} Space;

typedef enum Shape { SHAPE_BALL, SHAPE_BOX, SHAPE_POLYGON } Shape;

typedef struct Region {
    wd_component component;
    Shape shape;
    Space space;
    wd_entity around;
    double radius;
    double center[3]; // With `around`: as of region_locate, and NaN if it is nowhere.
    // Any shape's, a little wide. If they cross the date line, min[0] is above max[0].
    double min[3], max[3];
    double reach;                      // The region_distance of a ball's edge.
    double sin_latitude, cos_latitude; // Of the center.
    const Polygon *polygon;
} Region;

// Free it only if that succeeds.
wd_status region_init(wd_world *world, Region *region, const wd_region *desc);
// For one that was copied as a struct.
void region_detach(Region *region);
void region_free(Region *region);
size_t region_bytes(const Region *region);
void region_write_key(const Region *region, Buffer *key);
// Appends where its entity is, if it has one.
void region_write_state(const Region *region, Buffer *state);

// These three are for balls.

// Puts the center at the point of a value; nowhere, if that is NULL.
void region_center_on(Region *region, const void *value);
// Moves a region to where its entity is now; to nowhere, unless that is `known`.
void region_locate(const wd_world *world, Region *region, bool known);
void region_resize(Region *region, double radius);

// Its extent along its longest axis, in the units of its coordinates.
double region_width(const Region *region);

static inline double axis_read(Axis axis, const void *value) {
    return number_read(axis.type, (const char *)value + axis.offset);
}

// False if the value is at no point. A longitude comes out at least -180 and below 180.
ALWAYS_INLINE bool space_read(const Space *space, const void *value, double point[3]) {
    point[0] = axis_read(space->axes[0], value);
    point[1] = space->dimensions > 1 ? axis_read(space->axes[1], value) : 0;
    point[2] = space->dimensions > 2 ? axis_read(space->axes[2], value) : 0;
    bool is_finite = isfinite(point[0]) && isfinite(point[1]) && isfinite(point[2]);
    if (!space->geo || !is_finite) return is_finite;
    if (fabs(point[0]) > 180) point[0] = remainder(point[0], 360);
    if (point[0] == 180) point[0] = -180;
    return fabs(point[1]) <= 90;
}

// Whether it is a ball or a box off the globe, for which region_has_point will do.
static inline bool region_is_plain(const Region *region) {
    return !region->space.geo && !region->polygon;
}

// Without a branch, since half of a grid's candidates are outside.
static inline bool region_has_point(const Region *region, const double *point, size_t dimensions) {
    bool bounded = true;
    double squared = 0;
    for (size_t axis = 0; axis < dimensions; axis++) {
        bounded &= (point[axis] >= region->min[axis]) & (point[axis] <= region->max[axis]);
        squared += (point[axis] - region->center[axis]) * (point[axis] - region->center[axis]);
    }
    return bounded & ((region->shape != SHAPE_BALL) | (squared <= region->reach));
}

// For one that is not plain, and so has two axes.
static inline bool region_bounds_point(const Region *region, const double *point) {
    bool after_min = point[0] >= region->min[0], before_max = point[0] <= region->max[0];
    return (region->min[0] > region->max[0] ? after_min | before_max : after_min & before_max) &
           (point[1] >= region->min[1]) & (point[1] <= region->max[1]);
}

// A number that grows with the distance from the center. NaN if that is nowhere.
double region_distance(const Region *region, const double *point);

// For a point within the bounds of one that is not plain.
bool region_shape_has_point(const Region *region, const double *point, size_t *steps);

// Adds to `steps` what it took beyond looking at the bounds, in comparisons of numbers.
static inline bool region_test(const Region *region, const void *value, size_t *steps) {
    double point[3];
    if (!space_read(&region->space, value, point)) return false;
    if (region_is_plain(region))
        return region_has_point(region, point, MIN(region->space.dimensions, 3));
    return region_bounds_point(region, point) && region_shape_has_point(region, point, steps);
}

static inline bool region_contains(const Region *region, const void *value) {
    return region_test(region, value, &(size_t){0});
}
