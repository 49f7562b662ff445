// Finding the nearest matches: a ball about the center is widened until it holds enough.
#include "core/index/catalog.h"
#include "core/index/select.h"

// What a search in a grid that fits its points may look at, for each match that is wanted.
enum { FAIR_LOOKS = 64 };

static void keep_matches(wd_query *query, const Region *ball, Entities *found, Budget *budget) {
    const wd_world *world = query->world;
    size_t kept = 0;
    vector_each (entity, found) {
        const void *value = world_value(world, world_location(world, *entity), ball->component);
        if ((region_is_plain(ball) || region_contains(ball, value)) &&
            query_matches(query, *entity, budget))
            found->items[kept++] = *entity;
    }
    found->count = kept;
}

bool select_nearest(wd_query *query, const Order *order, size_t wanted, size_t most, Budget *budget,
                    Entities *first) {
    wd_world *world = query->world;
    const OrderKey *key = order->keys;
    if (!order->count || key->path.field || key->descending || query->scope ||
        query_has_rules(query) || sight_guard(query->sight, key->path.component))
        return false;
    size_t rows = query_count_rows(query), looks = 0;
    bool is_forced = world->indexes.policy == INDEXES_ALWAYS, is_done = false;
    if (isnan(key->distance.center[0]) || (!is_forced && wanted > rows / FAIR_LOOKS)) return false;
    Index *index = catalog_for_nearest(query, &key->distance, rows, budget);
    if (!index) return false;
    Region ball = key->distance;
    double radius = (ball.space.geo ? METRES_A_DEGREE : 1) / index->shape.cells_per_unit / 2;
    IndexInfo info = shape_describe(&index->shape);
    uint64_t version = world->indexes.version; // A join's own search may drop the index.
    for (bool is_all = false; !is_done && !is_all && version == world->indexes.version;
         radius *= 2) {
        region_resize(&ball, radius);
        Gathered gathered = index_gather_region(index, &ball);
        looks += gathered.lookups + gathered.candidates;
        is_all = gathered.candidates == index->count;
        if ((looks > most && !is_forced) || budget_is_overdrawn(budget)) break;
        if (gathered.candidates < wanted) continue;
        gathered_list(gathered, first);
        if (first->count >= wanted) keep_matches(query, &ball, first, budget);
        is_done = first->count >= wanted;
        if (!is_done) first->count = 0;
    }
    budget_note(budget, looks / 2);
    // One that no longer fits its points soon runs out of credit, and is then made anew.
    if (version == world->indexes.version) {
        bool is_fair = looks <= FAIR_LOOKS * (wanted + FAIR_LOOKS);
        catalog_credit(world, index,
                       is_fair                       ? (int64_t)rows
                       : index_has_few_a_cell(index) ? 0
                                                     : -(int64_t)rows);
    }
    if (!is_done) return false;
    if (budget->explanation) index_infos_add(&budget->explanation->used, info);
    order_sort(order, world, first, wanted, budget);
    return true;
}
