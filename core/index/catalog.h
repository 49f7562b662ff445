// Which indexes a world has.
//
// A view or a scope gets one at once, since it will ask again at every tick. A one-off query gets
// one when the scans for want of it have cost about as much as building it. An index goes when
// nobody has used it for a while, when keeping it up to date costs more than it saves, and when the
// world needs the memory.
//
// So any call here may drop any index. Look again once `version` has moved.
#pragma once

#include "core/index/index.h"

// Questions of one pattern that have found no index.
typedef struct Demand {
    uint64_t pattern;
    Recency recency;
    size_t rows;     // That they have scanned.
    size_t patience; // It is built after this many times its own rows. That grows if it fails.
    const void *view;
} Demand;

// The entities in a query's tables, by id. See listing.c.
typedef struct Listing {
    uint64_t pattern;
    Recency recency;
    Stamp refreshed;
    Entities entities;
} Listing;

struct Catalog {
    VECTOR(Index *) indexes;
    VECTOR(Listing) listings;
    VECTOR(Demand) demands;
};

// These give NULL if there is none, and otherwise one that is not refreshed yet.

// For a region or an equality of a query, and with `test` NULL for its scope. `view` tells views
// apart: one equality alone is cheaper to follow without an index.
Index *catalog_for_view(const wd_query *query, const Test *test, const void *view, Budget *budget);
// For all that the scope holds, whatever the query.
Index *catalog_for_scope(const wd_query *query);

// The next two give one that is refreshed. `rows` is how many the query would test without it.

Index *catalog_for_test(const wd_query *query, const Test *test, size_t rows, Budget *budget);
// A grid whose cells hold a few points each, for finding those nearest to the region's center.
Index *catalog_for_nearest(const wd_query *query, const Region *region, size_t rows,
                           Budget *budget);
// Says how many rows one of those has saved from being tested; or, below zero, has wasted.
void catalog_credit(wd_world *world, Index *index, int64_t rows);

// NULL if there is none, and one with `refreshed` zero if it is new.
Listing *catalog_for_listing(wd_world *world, uint64_t pattern, size_t rows);

static inline void recency_renew(const wd_world *world, Recency *recency) {
    *recency = (Recency){world->tick, true};
}

// An index, or another way to find rows, as people are told of it.
typedef struct IndexInfo {
    const char *kind;       // "region", "value", "link", "name" or "id".
    wd_component component; // Zero for "id".
    const char *fields[3];
    size_t bytes;
} IndexInfo;

typedef VECTOR(IndexInfo) IndexInfos;

// How a query was answered. Set a budget's `explanation` to have it filled.
struct Explanation {
    IndexInfos used, wanted;
};

// Adds it unless it is there.
void index_infos_add(IndexInfos *infos, IndexInfo info);
IndexInfo shape_describe(const IndexShape *shape);
// Appends all that the world has.
void catalog_describe(const wd_world *world, IndexInfos *infos);
