#include "core/index/select.h"

#include "core/query/scan.h"

void select_first(wd_query *query, const Order *order, size_t wanted, Budget *budget,
                  Entities *first) {
    if (!scan_start(query, budget).listed &&
        select_nearest(query, order, wanted, query_count_rows(query) / 8, budget, first))
        return;
    scan_list(query, budget, first);
    if (order->count && !query_tests_rows(query)) budget->examined += first->count;
    order_sort(order, query->world, first, wanted, budget);
}

void select_page(wd_query *query, const Order *order, Budget *budget, Entities *page) {
    if (!order->count && order->limit < MAX_ENTITIES && !query->scope &&
        !scan_start(query, budget).listed) {
        select_by_id(query, order->offset, order->limit, budget, page);
        return;
    }
    select_first(query, order, order_end(order), budget, page);
    if (page->count) vector_erase(page, 0, MIN(order->offset, page->count));
}
