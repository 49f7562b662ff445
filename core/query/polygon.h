// Polygons with holes, on a plane or in degrees on the globe. Every edge is inside.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef struct Vertex {
    double at[2];
    // These are set at a ring's first. With the second it goes round the globe, and what it
    // encloses is to the north.
    uint32_t ring_length;
    bool has_north_pole;
} Vertex;

// The outer ring, and then the holes. It is a shared block, whose padding is zero. After the
// vertices comes the extent from west to east of each few edges, by which most of them are passed
// over.
typedef struct Polygon {
    bool geo;
    size_t count;
    Vertex vertices[];
} Polygon;

// All zeros but for these two, for the caller to fill and then to finish.
Polygon *polygon_create(bool geo, size_t count);
// Gives its bounds too. On the globe their longitudes may lie beyond 180 degrees either way.
void polygon_finish(Polygon *polygon, double min[2], double max[2]);

// A longitude is at least -180 and below 180. Adds to `steps` the edges and extents looked at.
bool polygon_contains(const Polygon *polygon, const double point[2], size_t *steps);
