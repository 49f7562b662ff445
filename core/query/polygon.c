#include "core/query/polygon.h"

#include <math.h>

#include "core/base/shared.h"

enum { STRETCH_EDGES = 32, STEPS_A_SIDE = 2 };

typedef struct Stretch {
    double west, east;
} Stretch;

typedef enum Side { OUTSIDE, INSIDE, ON_EDGE } Side;

Polygon *polygon_create(bool geo, size_t count) {
    size_t size =
        sizeof(Polygon) + count * sizeof(Vertex) + count / STRETCH_EDGES * sizeof(Stretch);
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

// Of the edges from this vertex on; NULL unless a stretch starts there and lies within its ring.
static Stretch *stretch_at(const Polygon *polygon, const Vertex *vertex, const Vertex *ring_end) {
    size_t place = (size_t)(vertex - polygon->vertices);
    if (place % STRETCH_EDGES || ring_end - vertex <= STRETCH_EDGES) return NULL;
    return (Stretch *)(polygon->vertices + polygon->count) + place / STRETCH_EDGES;
}

static Stretch measure_stretch(const Polygon *polygon, const Vertex *first) {
    Stretch stretch = {first->at[0], first->at[0]};
    bool wraps = false;
    for (const Vertex *to = first + 1; to <= first + STRETCH_EDGES; to++) {
        stretch = (Stretch){fmin(stretch.west, to->at[0]), fmax(stretch.east, to->at[0])};
        wraps |= crossing(polygon, to - 1, to) != 0;
    }
    return wraps || (polygon->geo && stretch.east == 180) ? (Stretch){-180, 180} : stretch;
}

static void finish_ring(const Polygon *polygon, Vertex *ring, double min[2], double max[2]) {
    size_t count = ring->ring_length;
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
        Stretch *stretch = stretch_at(polygon, &ring[index], ring + count);
        if (stretch) *stretch = measure_stretch(polygon, &ring[index]);
        latitudes += at[1];
        turns += crossing(polygon, &ring[index], &ring[(index + 1) % count]);
    }
    if (!turns) return;
    ring->has_north_pole = latitudes > 0;
    min[0] = -180;
    max[0] = 180;
    if (latitudes > 0) max[1] = 90;
    if (latitudes <= 0) min[1] = -90;
}

void polygon_finish(Polygon *polygon, double min[2], double max[2]) {
    double unused[2][2];
    Vertex *ring = polygon->vertices;
    finish_ring(polygon, ring, min, max);
    while ((ring += ring->ring_length) < polygon->vertices + polygon->count)
        finish_ring(polygon, ring, unused[0], unused[1]);
}

// INSIDE if the edge is due north of the point.
static Side side_of_edge(const Polygon *polygon, const Vertex *from, const Vertex *to,
                         const double point[2]) {
    int turn = crossing(polygon, from, to);
    bool goes_east = turn ? turn > 0 : from->at[0] < to->at[0];
    const double *west = goes_east ? from->at : to->at, *east = goes_east ? to->at : from->at;
    double end = turn ? east[0] + 360 : east[0];
    double x = polygon->geo && point[0] < west[0] ? point[0] + 360 : point[0], y = point[1];
    if (x < west[0] || x > end) return OUTSIDE;
    double above = (end - west[0]) * (y - west[1]) - (east[1] - west[1]) * (x - west[0]);
    if (above == 0 && y >= fmin(west[1], east[1]) && y <= fmax(west[1], east[1])) return ON_EDGE;
    return above < 0 && x < end ? INSIDE : OUTSIDE;
}

static Side side_of_ring(const Polygon *polygon, const Vertex *ring, const double point[2],
                         size_t *steps) {
    const Vertex *end = ring + ring->ring_length;
    bool is_inside = ring->has_north_pole, is_on_edge = false;
    size_t taken = 0;
    for (const Vertex *from = ring; from < end; from++, taken++) {
        const Stretch *stretch = stretch_at(polygon, from, end);
        if (stretch && (point[0] < stretch->west || point[0] > stretch->east)) {
            from += STRETCH_EDGES - 1;
            continue;
        }
        const Vertex *to = from + 1 < end ? from + 1 : ring;
        bool is_aside = (from->at[0] - point[0]) * (to->at[0] - point[0]) > 0;
        if (is_aside && !(polygon->geo && (point[0] == -180 || crossing(polygon, from, to))))
            continue;
        Side side = side_of_edge(polygon, from, to, point);
        taken += STEPS_A_SIDE;
        is_on_edge |= side == ON_EDGE;
        is_inside ^= side == INSIDE;
    }
    *steps += taken;
    return is_on_edge ? ON_EDGE : is_inside ? INSIDE : OUTSIDE;
}

bool polygon_contains(const Polygon *polygon, const double point[2], size_t *steps) {
    const Vertex *ring = polygon->vertices;
    Side side = side_of_ring(polygon, ring, point, steps);
    while (side == INSIDE && (ring += ring->ring_length) < polygon->vertices + polygon->count) {
        if (side_of_ring(polygon, ring, point, steps) == INSIDE) return false;
    }
    return side != OUTSIDE;
}
