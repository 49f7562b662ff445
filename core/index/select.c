#include "core/index/select.h"

#include "core/query/scan.h"

void select_first(wd_query *query, const Order *order, size_t wanted, Budget *budget,
                  Entities *first) {
    if (!scan_start(query, budget).listed &&
        select_nearest(query, order, wanted, query_count_rows(query) / 2, budget, first))
        return;
    scan_list(query, budget, first);
    order_sort(order, query->world, first, wanted, budget);
}

void select_page(wd_query *query, const Order *order, Budget *budget, Entities *page) {
    const Entities *all =
        !order->count && order->limit < MAX_ENTITIES ? select_listing(query, budget) : NULL;
    if (!all) {
        select_first(query, order, order_end(order), budget, page);
        if (page->count) vector_erase(page, 0, MIN(order->offset, page->count));
        return;
    }
    for (size_t place = order->offset; place < MIN(order_end(order), all->count); place++)
        vector_push(page, all->items[place]);
}
