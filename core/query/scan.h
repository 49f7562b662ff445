// Going over a query's matches. Every reader of rows gets them from here, in one order.
#pragma once

#include "core/query/query.h"

// The world's structure must not change while one is under way.
typedef struct Scan {
    wd_query *query;
    Budget *budget;
    size_t table; // Among the query's.
    uint32_t row;
    // What its reader knows or an index offers. It then goes over these, and `row` counts them.
    const Entities *listed;
    bool is_row_by_row; // It tests no row beyond the next match.
} Scan;

// What indexes offer a prepared query: entities among which are all matches, in no order, and with
// repeats only if it has guards or its filters have tests. NULL if it hides entities, or every row
// must be tested.
const Entities *scan_candidates(wd_query *query, Budget *budget);

// For a prepared query.
Scan scan_start(wd_query *query, Budget *budget);
// The next rows that match; false at the end.
bool scan_next(Scan *scan, Run *run);

static inline const wd_entity *run_entities(Run run) {
    return run.table->entities + run.row;
}

// Appends every match.
void scan_list(wd_query *query, Budget *budget, Entities *matches);

// Likewise those in a region, for a query without a scope.
void scan_list_within(wd_query *query, const Region *region, Budget *budget, Entities *matches);

// The entities that link to this one, as far as the query's reader knows them.
wd_targets scan_sources(const wd_query *query, wd_component relation, wd_entity target,
                        Budget *budget);

// These two are from core/index.

// For scan_candidates. It is one of the lists below.
Entities *plan_candidates(wd_query *query, Budget *budget);
// Appends the entities in the query's scope; false if no grid can tell.
bool plan_scope(const wd_query *query, Budget *budget, Entities *known);

// By id.
void entities_sort(Entities *entities, Budget *budget);

// What joins ask for again and again is kept in lists, until the next query is prepared. A key is
// one of these, or a number below them for the sources of one target.
#define SCAN_KEY_OF_RELINKS (UINT64_C(1) << 61)    // And those after it, for views.
#define SCAN_KEY_OF_SCOPE (UINT64_C(1) << 62)      // The entities that it knows, by id.
#define SCAN_KEY_OF_QUERY (UINT64_C(1) << 63)      // With a query's address: its matches.
#define SCAN_KEY_OF_CANDIDATES (UINT64_C(3) << 62) // Likewise, what an index offers it.
// False if the list is new, and so for the caller to fill.
bool scan_find_list(wd_world *world, uint64_t key, Entities **list);

// row.c: takes the list over.
wd_snapshot snapshot_of(wd_query *query, Entities *entities);

wd_status scan_fail_index(wd_world *world, size_t index, size_t count);

// These are the wd_query_ functions of the same names, for a prepared query and with a budget.
wd_status scan_count(wd_query *query, Budget *budget, size_t *count);
wd_status scan_at(wd_query *query, Budget *budget, size_t index, wd_entity *entity);
// Sets `*count` whether it succeeds or not.
wd_status scan_single(wd_query *query, Budget *budget, wd_entity *entity, size_t *count);
wd_status scan_resolve(wd_query *query, Budget *budget, wd_entity entity);
