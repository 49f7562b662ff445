// A page of a query's matches, in order.
#pragma once

#include "core/query/order.h"

// Each is for a prepared query and a prepared order, and fills a list that is empty.

// The first `wanted` matches.
void select_first(wd_query *query, const Order *order, size_t wanted, Budget *budget,
                  Entities *first);
// Those between the order's offset and its limit.
void select_page(wd_query *query, const Order *order, Budget *budget, Entities *page);

// nearest.c: as select_first, for an order that begins with the least distance. False, with nothing
// listed, if no grid can tell after looking at `most` points.
bool select_nearest(wd_query *query, const Order *order, size_t wanted, size_t most, Budget *budget,
                    Entities *first);

// listing.c: a page by id, for a query without a scope. It tests no row beyond the
// page's last.
void select_by_id(wd_query *query, size_t offset, size_t limit, Budget *budget, Entities *page);
