#include "core/query/order.h"

#include "core/query/scan.h"

enum { TIES_A_VISIT = 4 };

wd_status order_add_key(wd_world *world, Order *order, const wd_order_key *desc) {
    if (order->count == WD_MAX_ORDER_KEYS) {
        return world_fail(world, WD_LIMIT_EXCEEDED, "an order has at most %d keys",
                          WD_MAX_ORDER_KEYS);
    }
    OrderKey *key = &order->keys[order->count];
    *key = (OrderKey){.compare = scalar_order(WD_F64), .descending = desc->descending};
    if (!desc->distance) {
        TRY(path_init(world, &key->path, desc->path));
        key->compare = scalar_order(key->path.field->type);
    } else if (desc->distance->within.box || desc->distance->rings) {
        return world_fail(world, WD_INVALID_QUERY, "a distance is from a center or an entity");
    } else {
        TRY(region_init(world, &key->distance, desc->distance));
        key->path.component = key->distance.component;
    }
    order->count++;
    return WD_OK;
}

void order_write_key(const Order *order, Buffer *key) {
    put_u64(key, order->offset);
    put_u64(key, order->limit);
    put_u32(key, order->count);
    for (const OrderKey *each = order->keys; each < order->keys + order->count; each++) {
        put_u32(key, each->descending);
        path_write_key(each->path, key);
        region_write_key(&each->distance, key);
    }
}

void order_prepare(Order *order, const wd_query *query) {
    order->is_restricted = query->is_restricted;
    order->sight = query->sight;
    for (size_t index = 0; index < order->count; index++)
        query_locate(query, &order->keys[index].distance);
}

typedef struct Sorter {
    const Order *order;
    const wd_world *world;
    Budget *budget;
    size_t comparisons, ties;
} Sorter;

// The first key's value travels with the entity, since most comparisons end there.
typedef struct Sorted {
    Scalar first;
    uint64_t entity : 63, has_first : 1;
} Sorted;

// False if the entity has no value to be sorted by.
static bool read_key(const Sorter *sorter, const OrderKey *key, wd_entity entity, Scalar *scalar) {
    const Location *location = world_location(sorter->world, entity);
    const Table *table = world_table(sorter->world, location);
    if (!sight_allows(sorter->order->sight, table, location->row, key->path.component))
        return false;
    if (key->path.field) return path_read_present(key->path, table, location->row, scalar);
    const void *value = world_value(sorter->world, location, key->path.component);
    double point[3];
    if (!value || !space_read(&key->distance.space, value, point)) return false;
    budget_note(sorter->budget, key->distance.space.geo ? 4 : 1);
    scalar->real = region_distance(&key->distance, point);
    return !isnan(scalar->real);
}

static Sorted sorted_of(const Sorter *sorter, wd_entity entity) {
    Sorted sorted = {.entity = entity};
    sorted.has_first =
        sorter->order->count && read_key(sorter, sorter->order->keys, entity, &sorted.first);
    return sorted;
}

static int compare(const void *a, const void *b, void *context) {
    Sorter *sorter = context;
    sorter->comparisons++;
    const Sorted *left = a, *right = b;
    const OrderKey *keys = sorter->order->keys;
    Scalar left_value = left->first, right_value = right->first;
    bool left_has = left->has_first, right_has = right->has_first;
    for (const OrderKey *key = keys; key < keys + sorter->order->count; key++) {
        if (key > keys) {
            // The first key takes n log n comparisons at most, but the others multiply that.
            if (!budget_spend(sorter->budget, ++sorter->ties % TIES_A_VISIT == 0)) break;
            left_has = read_key(sorter, key, left->entity, &left_value);
            right_has = read_key(sorter, key, right->entity, &right_value);
        }
        if (left_has != right_has) return right_has - left_has;
        int order = left_has ? key->compare(&left_value, &right_value) : 0;
        if (order) return (order < 0) == key->descending ? 1 : -1;
    }
    return (left->entity > right->entity) - (left->entity < right->entity);
}

static void note_work(const Sorter *sorter) {
    budget_note(sorter->budget, sorter->comparisons + 2 * sorter->ties);
}

// Keeps the best so far in order, so that most others are turned away by one comparison. With a
// query, only its matches count.
static void pick_few(Sorter *sorter, wd_query *query, Entities *entities, size_t wanted) {
    Sorted best[FEW_WANTED + 1];
    size_t count = 0;
    vector_each (entity, entities) {
        Sorted next = sorted_of(sorter, *entity);
        size_t place = count;
        while (place && compare(&next, &best[place - 1], sorter) < 0) place--;
        if (place == wanted || (query && !query_matches(query, *entity, sorter->budget))) continue;
        for (size_t later = count; later > place; later--) best[later] = best[later - 1];
        best[place] = next;
        count += count < wanted;
    }
    for (size_t index = 0; index < count; index++) entities->items[index] = best[index].entity;
    entities->count = count;
}

void order_pick_matches(const Order *order, wd_query *query, Entities *entities, size_t wanted,
                        Budget *budget) {
    Sorter sorter = {order, query->world, budget};
    size_t examined = budget->examined + entities->count;
    pick_few(&sorter, query, entities, wanted);
    budget->examined = MAX(budget->examined, examined);
    note_work(&sorter);
}

// For a top hundred of a million: whenever the list is twice what is wanted, it is sorted and cut,
// and from then on only those that beat its last get in.
static void pick_many(Sorter *sorter, Entities *entities, size_t wanted) {
    size_t room = wanted < entities->count / 4 ? 2 * wanted : entities->count, count = 0;
    Sorted *sorted = memory_allocate(room * sizeof *sorted);
    bool cut = false;
    vector_each (entity, entities) {
        if (count == room) {
            qsort_r(sorted, count, sizeof *sorted, compare, sorter);
            count = wanted;
            cut = true;
        }
        Sorted next = sorted_of(sorter, *entity);
        if (!cut || compare(&next, &sorted[wanted - 1], sorter) < 0) sorted[count++] = next;
    }
    qsort_r(sorted, count, sizeof *sorted, compare, sorter);
    for (size_t index = 0; index < wanted; index++) entities->items[index] = sorted[index].entity;
    free(sorted);
}

void order_sort(const Order *order, const wd_world *world, Entities *entities, size_t wanted,
                Budget *budget) {
    Sorter sorter = {order, world, budget};
    wanted = MIN(wanted, entities->count);
    bool sorts_by_id = order->is_restricted || (!order->count && wanted > entities->count / 64);
    if (wanted && sorts_by_id) entities_sort(entities, budget);
    if (wanted && (order->count || !sorts_by_id))
        wanted <= FEW_WANTED ? pick_few(&sorter, NULL, entities, wanted)
                             : pick_many(&sorter, entities, wanted);
    entities->count = wanted;
    note_work(&sorter);
}

static bool is_before(Sorter *sorter, wd_entity entity, const Sorted *other) {
    Sorted sorted = sorted_of(sorter, entity);
    return compare(&sorted, other, sorter) < 0;
}

void order_keep_before(const Order *order, const wd_world *world, Entities *entities,
                       wd_entity bound, Budget *budget) {
    Sorter sorter = {order, world, budget};
    Sorted last = sorted_of(&sorter, bound);
    size_t kept = 0;
    vector_each (entity, entities) {
        if (is_before(&sorter, *entity, &last)) entities->items[kept++] = *entity;
    }
    entities->count = kept;
    note_work(&sorter);
}

void order_merge(const Order *order, const wd_world *world, Entities *list, const Entities *more,
                 Budget *budget) {
    Sorter sorter = {order, world, budget};
    size_t end = list->count;
    list->count += more->count;
    vector_reserve(list, list->count);
    for (size_t left = more->count; left--;) {
        Sorted next = sorted_of(&sorter, more->items[left]);
        size_t low = 0;
        for (size_t high = end; low < high;) {
            size_t middle = (low + high) / 2;
            if (is_before(&sorter, list->items[middle], &next)) {
                low = middle + 1;
            } else {
                high = middle;
            }
        }
        memmove(list->items + low + left + 1, list->items + low, (end - low) * sizeof(wd_entity));
        list->items[low + left] = next.entity;
        end = low;
    }
    note_work(&sorter);
}
