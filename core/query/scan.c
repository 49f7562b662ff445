#include "core/query/scan.h"

#include <inttypes.h>

bool scan_next(Scan *scan, Run *run) {
    wd_query *query = scan->query;
    if (!scan->table && !scan->row) query_find_tables(query, scan->budget);
    for (; scan->table < query->cache.tables.count; scan->table++, scan->row = 0) {
        const Table *table = query->cache.tables.items[scan->table];
        uint32_t first = scan->row, end = table->count;
        if (query_tests_rows(query)) {
            while (first < table->count && !query_test_row(query, table, first, scan->budget))
                first++;
            end = MIN(first + 1, table->count);
            while (end < table->count && query_test_row(query, table, end, scan->budget)) end++;
        }
        if (first >= end) continue;
        *run = (Run){table, first, end - first};
        scan->row = end;
        return true;
    }
    return false;
}

void scan_list(wd_query *query, Budget *budget, Entities *matches) {
    Run run;
    for (Scan scan = {query, budget}; scan_next(&scan, &run);) {
        if (!query_tests_rows(query)) budget_spend(budget, run.count);
        vector_reserve(matches, matches->count + run.count);
        memcpy(matches->items + matches->count, run_entities(run), run.count * sizeof(wd_entity));
        matches->count += run.count;
        scan.row += scan.row < run.table->count; // The row that ended the run does not match.
    }
}

static size_t count_matches(wd_query *query, Budget *budget, wd_entity *last) {
    size_t count = 0;
    Run run;
    for (Scan scan = {query, budget}; scan_next(&scan, &run); count += run.count) {
        *last = run_entities(run)[run.count - 1];
    }
    return count;
}

wd_status scan_count(wd_query *query, Budget *budget, size_t *count) {
    *count = count_matches(query, budget, &(wd_entity){0});
    return budget_check(budget, query->world);
}

wd_status scan_at(wd_query *query, Budget *budget, size_t index, wd_entity *entity) {
    size_t passed = 0;
    Run run;
    for (Scan scan = {query, budget}; scan_next(&scan, &run); passed += run.count) {
        if (index - passed >= run.count) continue;
        *entity = run_entities(run)[index - passed];
        return WD_OK;
    }
    TRY(budget_check(budget, query->world));
    return world_fail(query->world, WD_INDEX_OUT_OF_RANGE, "there is no row %zu: the query has %zu",
                      index, passed);
}

wd_status scan_single(wd_query *query, Budget *budget, wd_entity *entity, size_t *count) {
    *count = count_matches(query, budget, entity);
    TRY(budget_check(budget, query->world));
    if (*count == 1) return WD_OK;
    if (!*count) return world_fail(query->world, WD_NO_ENTITIES, "no entity matches the query");
    return world_fail(query->world, WD_MULTIPLE_ENTITIES, "%zu entities match the query, not one",
                      *count);
}

wd_status scan_resolve(wd_query *query, Budget *budget, wd_entity entity) {
    if (query_matches(query, entity, budget)) return WD_OK;
    TRY(budget_check(budget, query->world));
    return world_fail(query->world, WD_QUERY_MISMATCH,
                      "entity %" PRIu64 " does not match the query", entity);
}
