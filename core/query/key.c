// A query as bytes, by which equal streams find each other and a cursor knows its query.
#include "core/query/query.h"

static void put_number(Buffer *key, uint64_t number) {
    buffer_append(key, &number, sizeof number);
}

static void put_bytes(Buffer *key, const void *bytes, size_t size) {
    put_number(key, size);
    buffer_append(key, bytes, size);
}

static void put_text(Buffer *key, const char *text) {
    put_bytes(key, text, strlen(text));
}

#define put_vector(key, vector)                                                                    \
    put_bytes(key, (vector)->items, (vector)->count * sizeof *(vector)->items)

static void put_slots(Buffer *key, const wd_query *query) {
    put_number(key, query->slots.count);
    vector_each (slot, &query->slots) {
        put_text(key, slot->name);
        put_number(key, slot->component);
        put_number(key, (uint64_t)slot->access << 2 | slot->reverse << 1 | slot->optional);
        if (slot->joined) query_write_key(slot->joined, key);
    }
}

static void put_conditions(Buffer *key, const wd_query *query) {
    put_number(key, query->conditions.count);
    vector_each (condition, &query->conditions) {
        put_bytes(key, condition, offsetof(Condition, operands));
        if (condition->type != WD_STRING) {
            put_vector(key, &condition->operands);
            continue;
        }
        put_number(key, condition->operands.count);
        vector_each (operand, &condition->operands) put_text(key, operand->text);
    }
}

void query_write_key(const wd_query *query, Buffer *key) {
    put_number(key, (uint64_t) !!query->scope << 2 | query->exclusive << 1 | query->star);
    put_number(key, query->star && query->visible ? query->visible->count + 1 : 0);
    if (query->star && query->visible) {
        vector_each (name, query->visible) put_text(key, *name);
    }
    put_slots(key, query);
    put_vector(key, &query->required);
    put_vector(key, &query->excluded);
    put_vector(key, &query->allowed);
    put_vector(key, &query->filter);
    put_vector(key, &query->lifecycle);
    put_conditions(key, query);
    put_number(key, query_region_count(query));
    for (size_t place = 0; place < query_region_count(query); place++) {
        const Region *region = query_region(query, place);
        // Where an entity happens to stand is no part of a region around it.
        put_bytes(key, region, region->around ? offsetof(Region, center) : sizeof *region);
    }
    vector_each (related, &query->related) {
        put_number(key, related->relation);
        put_number(key, related->target);
    }
    put_number(key, 0);
}
