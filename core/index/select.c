#include "core/index/select.h"

#include "core/query/scan.h"

void select_first(wd_query *query, const Order *order, size_t wanted, Budget *budget,
                  Entities *first) {
    const Entities *listed = scan_candidates(query, budget);
    if (!listed && select_nearest(query, order, wanted, query_count_rows(query) / 8, budget, first))
        return;
    // How many that tests depends on the order of tables, which a restricted reader may not learn.
    if (listed && wanted <= FEW_WANTED && !query->filter_test_count && !query->is_restricted) {
        entities_append(first, listed->items, listed->count);
        order_pick_matches(order, query, first, wanted, budget);
        return;
    }
    scan_list(query, budget, first);
    if (order->count && !query_tests_rows(query)) budget->examined += first->count;
    order_sort(order, query->world, first, wanted, budget);
}

void select_page(wd_query *query, const Order *order, Budget *budget, Entities *page) {
    if (!order->count && order->limit < MAX_ENTITIES && !query->scope && !query_has_rules(query) &&
        !scan_candidates(query, budget)) {
        select_by_id(query, order->offset, order->limit, budget, page);
        return;
    }
    select_first(query, order, order_end(order), budget, page);
    if (page->count) vector_erase(page, 0, MIN(order->offset, page->count));
}
