// Going over a query's matches. Every reader of rows gets them from here, in one order.
#pragma once

#include "core/query/query.h"

// Start with {query, budget} for a prepared query. The world's structure must not change meanwhile.
typedef struct Scan {
    wd_query *query;
    Budget *budget;
    size_t table; // Among the query's.
    uint32_t row;
} Scan;

// The next rows that match; false at the end.
bool scan_next(Scan *scan, Run *run);

static inline const wd_entity *run_entities(Run run) {
    return run.table->entities + run.row;
}

// Appends every match.
void scan_list(wd_query *query, Budget *budget, Entities *matches);

// These are the wd_query_ functions of the same names, for a prepared query and with a budget.
wd_status scan_count(wd_query *query, Budget *budget, size_t *count);
wd_status scan_at(wd_query *query, Budget *budget, size_t index, wd_entity *entity);
// Sets `*count` whether it succeeds or not.
wd_status scan_single(wd_query *query, Budget *budget, wd_entity *entity, size_t *count);
wd_status scan_resolve(wd_query *query, Budget *budget, wd_entity entity);
