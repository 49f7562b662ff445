// Finding the buckets of an index that may hold matches, and listing what is in them.
#include "core/index/index.h"
#include "core/query/scan.h"

// The cells from `first` to `last` along each axis.
typedef struct Span {
    int64_t first[3], last[3];
} Span;

static inline void gather_key(Index *index, Gathered *gathered, uint64_t key) {
    uint64_t number = map_get(&index->by_key, key);
    gathered->lookups++;
    if (!number) return;
    __builtin_prefetch(&index->buckets.items[number - 1]);
    vector_push(&index->gathered, &index->buckets.items[number - 1]);
}

// Apart from finding the buckets, so that they are all fetched at once.
static Gathered count_candidates(Gathered gathered) {
    vector_each (bucket, &gathered.index->gathered) {
        __builtin_prefetch((*bucket)->items);
        gathered.candidates += (*bucket)->count;
    }
    return gathered;
}

static void gather_span(Index *index, Gathered *gathered, const Span *span) {
    int64_t cell[3];
    for (cell[2] = span->first[2]; cell[2] <= span->last[2]; cell[2]++) {
        for (cell[1] = span->first[1]; cell[1] <= span->last[1]; cell[1]++) {
            for (cell[0] = span->first[0]; cell[0] <= span->last[0]; cell[0]++)
                gather_key(index, gathered, index_cell_key(index, cell));
        }
    }
}

static double count_cells(const Span *span) {
    double count = 1;
    for (size_t axis = 0; axis < 3; axis++)
        count *= (double)MAX(span->last[axis] - span->first[axis] + 1, 0);
    return count;
}

Gathered index_gather_region(Index *index, const Region *region) {
    Gathered gathered = {index, region};
    Span east = {0}, west = {.last = {-1}};
    index->gathered.count = 0;
    for (size_t axis = 0; axis < region->space.dimensions; axis++) {
        east.first[axis] = index_cell_along(index, region->min[axis]);
        east.last[axis] = index_cell_along(index, region->max[axis]);
    }
    if (region->min[0] > region->max[0]) { // It crosses the date line.
        west = east;
        west.first[0] = index_cell_along(index, -180);
        west.last[0] = MIN(west.last[0], east.first[0] - 1);
        east.last[0] = index_cell_along(index, 180);
    }
    if (count_cells(&east) + count_cells(&west) <= (double)index->buckets.count + 256) {
        gather_span(index, &gathered, &east);
        gather_span(index, &gathered, &west);
        return count_candidates(gathered);
    }
    vector_each (bucket, &index->buckets) vector_push(&index->gathered, bucket);
    gathered.lookups = index->buckets.count;
    return count_candidates(gathered);
}

Gathered index_gather_values(const wd_world *world, Index *index, const Condition *condition) {
    Gathered gathered = {index};
    wd_type type = condition->path.field->type;
    index->gathered.count = 0;
    if (condition->operands.count == 1) {
        gather_key(index, &gathered, scalar_hash(world, type, condition->operands.items[0]));
        return count_candidates(gathered);
    }
    Entities keys = {0};
    vector_each (operand, &condition->operands)
        vector_push(&keys, scalar_hash(world, type, *operand));
    entities_sort(&keys, UNLIMITED);
    vector_each (key, &keys) {
        if (key == keys.items || *key != key[-1]) gather_key(index, &gathered, *key);
    }
    vector_free(&keys);
    return count_candidates(gathered);
}

// Writes each candidate, and moves on only past those inside.
static inline wd_entity *list_plain(const Bucket *bucket, const Region *region, size_t dimensions,
                                    wd_entity *restrict to) {
    const Word *item = bucket->items;
    for (uint32_t left = bucket->count; left--; item += 1 + dimensions) {
        double point[3];
        for (size_t axis = 0; axis < dimensions; axis++) point[axis] = item[1 + axis].coordinate;
        *to = item->entity;
        to += region_has_point(region, point, dimensions);
    }
    return to;
}

static wd_entity *list_bucket(const Bucket *bucket, const Region *region, wd_entity *restrict to) {
    if (region && region_is_plain(region)) { // Each size gets a loop of its own.
        if (region->space.dimensions == 1) return list_plain(bucket, region, 1, to);
        if (region->space.dimensions == 2) return list_plain(bucket, region, 2, to);
        return list_plain(bucket, region, 3, to);
    }
    const Word *item = bucket->items;
    for (uint32_t left = bucket->count; left--; item += region ? 3 : 1) {
        *to = item->entity;
        to += !region ||
              region_bounds_point(region, (double[]){item[1].coordinate, item[2].coordinate});
    }
    return to;
}

void gathered_list(Gathered gathered, Entities *found) {
    vector_reserve(found, found->count + gathered.candidates);
    wd_entity *to = found->items + found->count;
    vector_each (bucket, &gathered.index->gathered) to = list_bucket(*bucket, gathered.region, to);
    found->count = (size_t)(to - found->items);
}

bool gathered_is_quiet(Gathered gathered, Stamp cursor) {
    vector_each (bucket, &gathered.index->gathered) {
        if ((*bucket)->touched > cursor) return false;
    }
    return gathered.index->forgotten <= cursor;
}
