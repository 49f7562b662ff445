// An index sorts entities into buckets: by a field's value, or by the cell of a grid that their
// point lies in. It is one more reader of the history and the marks, and catches up only when it is
// asked, inside a transaction too.
//
// A bucket's key is a hash, so a bucket may hold more than was asked for, but never less. Each
// knows when anything last happened to an entity in it, so a view over quiet ones has nothing to
// do.
#pragma once

#include "core/query/query.h"

// What an index holds.
typedef struct IndexShape {
    wd_component component;
    Schema *schema;
    const Field *field;            // For values. NULL for a grid.
    Space space;                   // Of a grid, whose cells are cubes...
    double cells_per_unit;         // ...of this size. Zero to fit them to the points.
    Components required, excluded; // It holds only the tables that pass these.
} IndexShape;

// An item is an entity, and then its point if it is in a grid.
typedef union Word {
    wd_entity entity;
    double coordinate;
} Word;

typedef struct Bucket {
    uint64_t key;  // Zero while it is not in use.
    Stamp touched; // A cursor from before this has not seen it as it is.
    Word *items;
    uint32_t count, capacity;
} Bucket;

typedef struct IndexPlace {
    uint32_t bucket; // Plus one; zero for an entity that is not in the index.
    uint32_t item;
} IndexPlace;

// When it was last of use.
typedef struct Recency {
    uint64_t tick;
    bool since_sweep;
} Recency;

typedef enum AskerKind { ASKER_TRUSTED, ASKER_RESTRICTED, ASKER_SCOPE } AskerKind;

typedef struct Index {
    IndexShape shape;
    uint64_t strides[3];    // A cell's key is the sum of its coordinates times these.
    VECTOR(Bucket) buckets; // One that has emptied stays for a while, with its stamp.
    VECTOR(uint32_t) free_buckets;
    Map by_key;                // To a place in `buckets`.
    VECTOR(IndexPlace) places; // By an entity's index.
    size_t count, empty_count; // Of entities, and of buckets that have a key.
    size_t item_bytes;
    Stamp refreshed;
    Stamp forgotten;   // Any bucket may have been touched up to then.
    uint64_t followed; // How many changes it has caught up with in all.
    bool has_views;    // Writes to any component touch a bucket, and not only those to its own.
    VECTOR(const Bucket *) gathered;

    // These are the catalog's.
    Recency recency;
    uint64_t pattern; // Of the demand that it was built for.
    AskerKind asker;
    bool is_fitted;
    int64_t credit; // The rows that it has saved from being tested, less what it has cost.
} Index;

// It copies the shape, and is empty until it is refreshed.
Index *index_create(const wd_world *world, const IndexShape *shape);
void index_destroy(wd_world *world, Index *index);
size_t index_bytes(const Index *index);

bool shape_holds(const IndexShape *shape, const Table *table);
size_t shape_count_rows(const wd_world *world, const IndexShape *shape);

// Returns how many changes it has caught up with.
size_t index_refresh(wd_world *world, Index *index);
// For a transaction that it may have seen, and that has just been rolled back.
void index_roll_back(wd_world *world, Index *index, const Entities *undone);

static inline size_t index_item_words(const Index *index) {
    return 1 + index->shape.space.dimensions;
}

// Whether a grid's cells suit a search for the nearest.
static inline bool index_has_few_a_cell(const Index *index) {
    size_t cells = index->by_key.count - index->empty_count;
    return index->count > cells + cells / 4 && index->count < 32 * cells;
}

// Never decreases as `at` grows, which is all that exactness needs. NaN lands with the lowest.
static inline int64_t index_cell_along(const Index *index, double at) {
    const double reach = 0x1p40;
    double scaled = at * index->shape.cells_per_unit;
    return (int64_t)(reach + (scaled > reach ? reach : scaled > -reach ? scaled : -reach));
}

static inline uint64_t index_cell_key(const Index *index, const int64_t cell[3]) {
    const uint64_t *strides = index->strides;
    uint64_t key = (uint64_t)cell[0] * strides[0] + (uint64_t)cell[1] * strides[1] +
                   (uint64_t)cell[2] * strides[2];
    return key ? key : 1;
}

// search.c: as of the last refresh.

// What a search has found so far. It lasts until the index is searched or refreshed again.
typedef struct Gathered {
    const Index *index;
    const Region *region; // NULL for values.
    size_t candidates, lookups;
} Gathered;

// These two find the buckets that may hold matches.
Gathered index_gather_region(Index *index, const Region *region);
Gathered index_gather_values(const wd_world *world, Index *index, const Condition *condition);

// Appends their entities, each once. Of a plain region they are exactly those in it, and of another
// those within its bounds.
void gathered_list(Gathered gathered, Entities *found);
// True only if nothing in them was written, came or went since a view's refresh at this cursor.
bool gathered_is_quiet(Gathered gathered, Stamp cursor);
