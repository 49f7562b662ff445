#include "core/sync/lead.h"

// A view that found no index asks again after this many ticks. A longer list than MOST_OPERANDS
// takes more to look up at each tick than the changes do.
enum { RETRY_TICKS = 64, MOST_OPERANDS = 64 };

// The lowest is the most likely to have few candidates. Zero if it cannot lead.
static int rank_of(const wd_query *query, const Test *test) {
    if (!test->is_required || !test_can_be_planned(query, test)) return 0;
    if (test->kind == TEST_CONDITION && test->condition.operands.count > MOST_OPERANDS) return 0;
    if (test->kind == TEST_IS || (test_is_direct(test) && test->component == WD_NAME)) return 1;
    return test->kind == TEST_REGION ? 2 : test_is_direct(test) ? 3 : 4;
}

static const Test *choose_test(const wd_query *query) {
    const Test *best = NULL;
    vector_each (test, &query->tests) {
        int rank = rank_of(query, test);
        if (rank && (!best || rank < rank_of(query, best))) best = test;
    }
    return best;
}

void lead_update(Lead *lead, const wd_query *query, Budget *budget) {
    wd_world *world = query->world;
    if (lead->version == world->indexes.version &&
        (lead->is_usable || world->tick - lead->tick < RETRY_TICKS)) {
        if (lead->index) recency_renew(world, &lead->index->recency);
        return;
    }
    *lead = (Lead){.test = query_hides_entities(query) ? NULL : choose_test(query),
                   .tick = world->tick};
    if (lead->test && test_is_direct(lead->test)) {
        lead->is_usable = world->indexes.policy != INDEXES_NEVER;
    } else if (lead->test || query->scope) {
        lead->index = catalog_for_view(query, lead->test, lead, budget);
        lead->is_usable = lead->index != NULL;
    }
    lead->version = world->indexes.version;
}

uint64_t lead_count_changes(const Lead *lead, const wd_query *query) {
    if (!lead->index) return 0;
    index_refresh(query->world, lead->index);
    return lead->index->followed;
}

static Gathered gather(const Lead *lead, const wd_query *query) {
    index_refresh(query->world, lead->index);
    return lead->test ? test_gather(query->world, lead->test, lead->index)
                      : index_gather_region(lead->index, query->scope);
}

size_t lead_search(const Lead *lead, const wd_query *query, Entities *found) {
    if (!lead->index) {
        test_list_direct(query->world, lead->test, SIZE_MAX, found);
        return found->count;
    }
    Gathered gathered = gather(lead, query);
    gathered_list(gathered, found);
    return gathered.candidates;
}

bool lead_is_quiet(const Lead *lead, const wd_query *query, Stamp cursor) {
    return lead->index && gathered_is_quiet(gather(lead, query), cursor);
}

static bool is_exact(const Lead *lead, const wd_query *query) {
    if (!lead->test) return region_is_plain(query->scope);
    return lead->test->kind == TEST_REGION && region_is_plain(&lead->test->region);
}

bool lead_knows_tables(const Lead *lead, const wd_query *query) {
    if (!lead->index || query->exclusive || query->filter.count || query_has_rules(query))
        return false;
    const IndexShape *shape = &lead->index->shape;
    vector_each (component, &query->required) {
        if (*component != shape->component && !components_contain(&shape->required, *component))
            return false;
    }
    vector_each (component, &query->excluded) {
        if (!components_contain(&shape->excluded, *component)) return false;
    }
    for (const Test *test = NULL; (test = query_next_region(query, test));) {
        if (test->component != shape->component) return false;
    }
    return !query->scope || is_exact(lead, query);
}

bool lead_decides(const Lead *lead, const wd_query *query) {
    return is_exact(lead, query) && query->tests.count == (lead->test != NULL) &&
           !query->join_count && !query_has_rules(query);
}
