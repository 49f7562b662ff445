#include "core/query/polygon.h"

#include <math.h>

#include "core/base/shared.h"

typedef enum Side { OUTSIDE, INSIDE, ON_EDGE } Side;

Polygon *polygon_create(bool geo, size_t count) {
    size_t size = sizeof(Polygon) + count * sizeof(Vertex);
    Polygon *polygon = memset(shared_create(size), 0, size);
    polygon->geo = geo;
    polygon->count = count;
    return polygon;
}

// 1 if the edge crosses the date line eastwards, and -1 if westwards.
static int crossing(const Polygon *polygon, const Vertex *from, const Vertex *to) {
    double span = from->at[0] - to->at[0];
    return polygon->geo ? (span > 180) - (span < -180) : 0;
}

static const Vertex *ring_end(const Vertex *vertex) {
    while (!vertex->ends_ring) vertex++;
    return vertex;
}

// Returns the ring's length.
static size_t finish_ring(const Polygon *polygon, Vertex *ring, double min[2], double max[2]) {
    size_t count = (size_t)(ring_end(ring) - ring) + 1;
    double latitudes = 0;
    int turns = 0;
    min[0] = min[1] = INFINITY;
    max[0] = max[1] = -INFINITY;
    for (size_t index = 0; index < count; index++) {
        double at[2] = {ring[index].at[0] + 360.0 * turns, ring[index].at[1]};
        for (size_t axis = 0; axis < 2; axis++) {
            min[axis] = fmin(min[axis], at[axis]);
            max[axis] = fmax(max[axis], at[axis]);
        }
        latitudes += at[1];
        turns += crossing(polygon, &ring[index], &ring[(index + 1) % count]);
    }
    if (!turns) return count;
    ring[count - 1].has_north_pole = latitudes > 0;
    min[0] = -180;
    max[0] = 180;
    if (latitudes > 0) max[1] = 90;
    if (latitudes <= 0) min[1] = -90;
    return count;
}

void polygon_finish(Polygon *polygon, double min[2], double max[2]) {
    double unused[2][2];
    size_t next = finish_ring(polygon, polygon->vertices, min, max);
    while (next < polygon->count)
        next += finish_ring(polygon, polygon->vertices + next, unused[0], unused[1]);
}

// Counts the edges due north of the point. Moves `*ring` on to the next ring.
static Side side_of_ring(const Polygon *polygon, const Vertex **ring, const double point[2]) {
    const Vertex *last = ring_end(*ring), *from = last, *to = *ring;
    bool is_inside = last->has_north_pole;
    for (*ring = last + 1; to <= last; from = to++) {
        int turn = crossing(polygon, from, to);
        bool goes_east = turn ? turn > 0 : from->at[0] < to->at[0];
        const double *west = goes_east ? from->at : to->at, *east = goes_east ? to->at : from->at;
        double end = turn ? east[0] + 360 : east[0];
        double x = polygon->geo && point[0] < west[0] ? point[0] + 360 : point[0], y = point[1];
        if (x < west[0] || x > end) continue;
        double above = (end - west[0]) * (y - west[1]) - (east[1] - west[1]) * (x - west[0]);
        if (above == 0 && y >= fmin(west[1], east[1]) && y <= fmax(west[1], east[1]))
            return ON_EDGE;
        is_inside ^= above < 0 && x < end;
    }
    return is_inside ? INSIDE : OUTSIDE;
}

bool polygon_contains(const Polygon *polygon, const double point[2]) {
    const Vertex *ring = polygon->vertices;
    Side side = side_of_ring(polygon, &ring, point);
    while (side == INSIDE && ring < polygon->vertices + polygon->count) {
        if (side_of_ring(polygon, &ring, point) == INSIDE) return false;
    }
    return side != OUTSIDE;
}
