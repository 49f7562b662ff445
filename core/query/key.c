// A query as bytes, by which equal streams find each other and a cursor knows its query.
#include "core/query/aggregate.h"
#include "core/query/order.h"

#define put_vector(key, vector)                                                                    \
    put_list(key, (vector)->items, (vector)->count, sizeof *(vector)->items)

static void put_slots(Buffer *key, const wd_query *query) {
    put_u32(key, query->slots.count);
    vector_each (slot, &query->slots) {
        put_text(key, slot->name);
        put_u32(key, slot->component);
        put_u32(key, (size_t)slot->access << 2 | slot->reverse << 1 | slot->optional);
        put_u32(key, slot->fields ? slot->fields->fields.count : 0);
        if (slot->fields) {
            vector_each (field, &slot->fields->fields) put_u32(key, field->offset);
        }
        if (slot->joined) query_write_key(slot->joined, key);
    }
}

void query_write_table_key(const wd_query *query, Buffer *key) {
    buffer_char(key, (char)(query->exclusive && !query->star));
    put_vector(key, &query->required);
    put_vector(key, &query->excluded);
    put_vector(key, &query->allowed);
    put_vector(key, &query->filter);
    put_u32(key, query->tests.count);
    vector_each (test, &query->tests) put_u32(key, 2 * (size_t)test->component + test->is_required);
    vector_each (known, &query->schemas) {
        if (sight_guard_named(query->sight, known->schema->name)) put_u32(key, known->component);
    }
    put_u32(key, 0);
}

void query_write_key(const wd_query *query, Buffer *key) {
    bool flags[] = {query->star, query->star && query->visible, query->scope, query->order,
                    query->aggregate};
    buffer_append(key, flags, sizeof flags);
    if (query->star && query->visible) put_names(key, query->visible);
    if (query->scope) region_write_key(query->scope, key);
    // A stream may move its region to any component, and takes this query's sight along.
    bool may_move = query_next_region(query, NULL);
    sight_write_key(query->sight, may_move ? sight_all_guards(query->sight) : query->guards, key);
    if (query->order) order_write_key(query->order, key);
    if (query->aggregate) aggregate_write_key(query->aggregate, key);
    put_slots(key, query);
    query_write_table_key(query, key);
    put_vector(key, &query->lifecycle);
    vector_each (test, &query->tests) test_write_key(test, key);
}
