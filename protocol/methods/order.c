#include "protocol/methods/order.h"

#include "protocol/codec/query_builder.h"

enum { MAX_ORDER_KEYS = 16, TIES_A_VISIT = 4 };

typedef struct OrderKey {
    wd_component component;
    const Field *field;
    ScalarOrder compare;
    bool descending;
} OrderKey;

typedef struct Ordering {
    const wd_world *world;
    Budget *budget;
    size_t comparisons, ties;
    size_t count;
    OrderKey keys[MAX_ORDER_KEYS];
} Ordering;

// The first key's value travels with the entity, since most comparisons end there.
typedef struct Sorted {
    Scalar first;
    uint64_t entity : 63, has_first : 1;
} Sorted;

// False if the entity has no value to be sorted by. NaN is none.
static bool read_key(const Ordering *ordering, const OrderKey *key, wd_entity entity,
                     Scalar *scalar) {
    const wd_world *world = ordering->world;
    const char *value = world_value(world, world_location(world, entity), key->component);
    if (value) *scalar = scalar_read(key->field->type, value + key->field->offset);
    return value && !(type_is_real(key->field->type) && isnan(scalar->real));
}

static int compare(const void *a, const void *b, void *context) {
    Ordering *ordering = context;
    ordering->comparisons++;
    const Sorted *left = a, *right = b;
    Scalar left_value = left->first, right_value = right->first;
    bool left_has = left->has_first, right_has = right->has_first;
    for (const OrderKey *key = ordering->keys; key < ordering->keys + ordering->count; key++) {
        if (key > ordering->keys) {
            // The first key takes n log n comparisons at most, but the others multiply that.
            if (!budget_spend(ordering->budget, ++ordering->ties % TIES_A_VISIT == 0)) break;
            left_has = read_key(ordering, key, left->entity, &left_value);
            right_has = read_key(ordering, key, right->entity, &right_value);
        }
        if (left_has != right_has) return right_has - left_has;
        int order = left_has ? key->compare(&left_value, &right_value) : 0;
        if (order) return (order < 0) == key->descending ? 1 : -1;
    }
    return (left->entity > right->entity) - (left->entity < right->entity);
}

static wd_status read_ordering(Call *call, const Json *order, Ordering *ordering) {
    if (order->size > MAX_ORDER_KEYS) {
        return fail(call->failure, order, WD_LIMIT_EXCEEDED, "an order has at most %d keys",
                    MAX_ORDER_KEYS);
    }
    json_each (item, order) {
        if (item->type != JSON_ARRAY || item->size != 2 || item[1].type != JSON_STRING ||
            (!json_is(item + 2, "asc") && !json_is(item + 2, "desc"))) {
            return fail(call->failure, item, WD_INVALID_PARAMS,
                        "expected a field, and \"asc\" or \"desc\": [\"Stats.hp\", \"desc\"]");
        }
        OrderKey *key = &ordering->keys[ordering->count++];
        TRY(read_field_path(&call->decoder, item + 1, item[1].text, &key->component, &key->field));
        key->compare = scalar_order(key->field->type);
        key->descending = json_is(item + 2, "desc");
    }
    return WD_OK;
}

wd_status order_entities(Call *call, const Json *order, Entities *entities, size_t wanted) {
    Ordering ordering = {call->world, &call->decoder.budget};
    TRY(read_ordering(call, order, &ordering));
    if (!ordering.count || !wanted) return WD_OK;
    // For a top ten of a million: whenever the list is twice what is wanted, it is sorted and cut,
    // and from then on only those that beat its last get in.
    size_t room = wanted < entities->count / 4 ? 2 * wanted : entities->count, count = 0;
    Sorted *sorted = memory_allocate(room * sizeof *sorted);
    bool cut = false;
    vector_each (entity, entities) {
        if (count == room) {
            qsort_r(sorted, count, sizeof *sorted, compare, &ordering);
            count = wanted;
            cut = true;
        }
        Sorted next = {.entity = *entity};
        next.has_first = read_key(&ordering, ordering.keys, *entity, &next.first);
        if (!cut || compare(&next, &sorted[wanted - 1], &ordering) < 0) sorted[count++] = next;
    }
    qsort_r(sorted, count, sizeof *sorted, compare, &ordering);
    for (size_t index = 0; index < count; index++) entities->items[index] = sorted[index].entity;
    free(sorted);
    budget_note(ordering.budget, ordering.comparisons + 2 * ordering.ties);
    return decoder_check_budget(&call->decoder);
}
