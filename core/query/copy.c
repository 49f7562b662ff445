// Copying and destroying queries.
#include "core/query/aggregate.h"
#include "core/query/order.h"

wd_query *query_copy(const wd_query *query) {
    wd_query *copy = memory_duplicate(query, sizeof *query);
    memset(&copy->cache, 0, sizeof copy->cache);
    copy->cache.layout_version = query->cache.layout_version;
    copy->name = memory_duplicate_text(query->name);
    copy->visible = names_copy(query->visible);
    if (query->scope) copy->scope = memory_duplicate(query->scope, sizeof *query->scope);
    if (query->scope) region_detach(copy->scope);
    sight_retain(query->sight);
    if (query->order) copy->order = memory_duplicate(query->order, sizeof(Order));
    if (query->aggregate) copy->aggregate = memory_duplicate(query->aggregate, sizeof(Aggregate));
    vector_detach(&copy->slots);
    vector_detach(&copy->required);
    vector_detach(&copy->excluded);
    vector_detach(&copy->allowed);
    vector_detach(&copy->filter);
    vector_detach(&copy->lifecycle);
    vector_detach(&copy->tests);
    vector_detach(&copy->schemas);
    vector_each (slot, &copy->slots) {
        slot->name = memory_duplicate_text(slot->name);
        if (slot->fields) schema_retain(slot->fields);
        if (slot->joined) slot->joined = query_copy(slot->joined);
    }
    vector_each (test, &copy->tests) test_detach(test);
    vector_each (known, &copy->schemas) schema_retain(known->schema);
    return copy;
}

static void free_slot(QuerySlot *slot) {
    free(slot->name);
    schema_release(slot->fields);
    wd_query_destroy(slot->joined);
}

static void bring_input(wd_query *query, Path path) {
    vector_each (slot, &query->slots) {
        if (!slot->joined && slot->component == path.component) return;
    }
    if (!path.component) return;
    vector_push(&query->slots,
                (QuerySlot){memory_duplicate_text(""), ACCESS_OPTIONAL, path.component});
}

wd_query *query_copy_for_inputs(const wd_query *query) {
    wd_query *copy = query_copy(query);
    copy->exclusive &= !copy->star;
    copy->star = false;
    copy->join_count = 0;
    vector_each (slot, &copy->slots) {
        if (slot->joined && !slot->optional) {
            copy->slots.items[copy->join_count++] = *slot;
        } else {
            free_slot(slot);
        }
    }
    copy->slots.count = copy->join_count;
    for (size_t index = 0; query->order && index < query->order->count; index++)
        bring_input(copy, query->order->keys[index].path);
    for (size_t index = 0; query->aggregate && index < query->aggregate->key_count; index++)
        bring_input(copy, query->aggregate->by[index]);
    for (size_t index = 0; query->aggregate && index < query->aggregate->value_count; index++)
        bring_input(copy, query->aggregate->values[index].path);
    free(copy->order);
    free(copy->aggregate);
    copy->order = NULL;
    copy->aggregate = NULL;
    return copy;
}

size_t query_bytes(const wd_query *query) {
    enum { TERM_BYTES = 128 };
    size_t terms = query->slots.count + query->schemas.count + query->filter.count +
                   query->tests.count + (query->scope != NULL);
    size_t bytes = sizeof *query + terms * TERM_BYTES + (query->order ? sizeof(Order) : 0) +
                   (query->aggregate ? sizeof(Aggregate) : 0);
    if (query->scope) bytes += region_bytes(query->scope);
    vector_each (slot, &query->slots) {
        bytes += strlen(slot->name) + (slot->joined ? query_bytes(slot->joined) : 0);
        if (slot->fields) bytes += slot->fields->fields.count * sizeof(Field);
    }
    vector_each (test, &query->tests) bytes += test_bytes(test);
    return bytes;
}

void wd_query_destroy(wd_query *query) {
    if (!query) return;
    vector_each (slot, &query->slots) free_slot(slot);
    vector_each (test, &query->tests) test_free(test);
    vector_each (known, &query->schemas) schema_release(known->schema);
    vector_free(&query->slots);
    vector_free(&query->required);
    vector_free(&query->excluded);
    vector_free(&query->allowed);
    vector_free(&query->filter);
    vector_free(&query->lifecycle);
    vector_free(&query->tests);
    vector_free(&query->schemas);
    vector_free(&query->cache.tables);
    vector_free(&query->cache.verdicts);
    names_destroy(query->visible);
    if (query->scope) region_free(query->scope);
    free(query->scope);
    sight_release(query->sight);
    free(query->order);
    free(query->aggregate);
    free(query->name);
    free(query);
}
