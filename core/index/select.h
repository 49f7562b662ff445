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

// listing.c: all matches by id, if the world keeps them so; else NULL. It lasts until the world is
// used again.
const Entities *select_listing(wd_query *query, Budget *budget);
