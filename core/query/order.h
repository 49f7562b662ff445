// Putting entities in order, by fields and by distances.
#pragma once

#include "core/query/query.h"

enum { FEW_WANTED = 16 };

typedef struct OrderKey {
    Path path;       // For a distance, only the component.
    Region distance; // A ball, of which only the center counts.
    ScalarOrder compare;
    bool descending;
} OrderKey;

// Which of a query's matches are wanted, and in what order. It owns nothing.
struct Order {
    size_t offset, limit;
    size_t count;       // Of keys. With none it is by id.
    bool is_restricted; // Its query is, so what it costs must not tell how the entities lay.
    Sight *sight;       // Its query's.
    OrderKey keys[WD_MAX_ORDER_KEYS];
};

wd_status order_add_key(wd_world *world, Order *order, const wd_order_key *desc);
void order_write_key(const Order *order, Buffer *key);

// How many come no later than the last that is wanted.
static inline size_t order_end(const Order *order) {
    return order->offset + MIN(order->limit, SIZE_MAX - order->offset);
}

// Looks where the entities are that distances are from, for a prepared query.
void order_prepare(Order *order, const wd_query *query);

// The rest is for live entities.

// Leaves the first `wanted` of them, in order.
void order_sort(const Order *order, const wd_world *world, Entities *entities, size_t wanted,
                Budget *budget);
// The same for at most FEW_WANTED of the query's matches. It tests only those that could get in.
void order_pick_matches(const Order *order, wd_query *query, Entities *entities, size_t wanted,
                        Budget *budget);
// Leaves those that come before `bound`.
void order_keep_before(const Order *order, const wd_world *world, Entities *entities,
                       wd_entity bound, Budget *budget);
// Puts `more` into `list`. Both are in order.
void order_merge(const Order *order, const wd_world *world, Entities *list, const Entities *more,
                 Budget *budget);
