// Checking how a C caller uses a slot.
#include "core/query/query.h"

static const QuerySlot *find(wd_query *query, size_t slot) {
    if (slot < query->slots.count) return &query->slots.items[slot];
    world_fail(query->world, WD_INDEX_OUT_OF_RANGE,
               "the query \"%s\" has %zu slots, so no slot %zu; markers take none", query->name,
               query->slots.count, slot);
    return NULL;
}

static const QuerySlot *refuse(wd_query *query, const QuerySlot *slot, wd_status status,
                               const char *reason) {
    world_fail(query->world, status, "the slot \"%s\" of the query \"%s\" %s", slot->name,
               query->name, reason);
    return NULL;
}

const QuerySlot *query_value_slot(wd_query *query, size_t index, size_t size, bool writing) {
    const QuerySlot *slot = find(query, index);
    if (!slot) return NULL;
    if (slot->joined) return refuse(query, slot, WD_INVALID_PARAMS, "is a join, and has no value");
    if (writing && slot->access != ACCESS_WRITE) {
        return refuse(query, slot, WD_READ_ONLY_SLOT, "is read only; declare it with .write");
    }
    const Schema *schema = world_schema(query->world, slot->component);
    if (!schema || schema->size != size) {
        world_check_size(query->world, slot->component, size);
        return NULL;
    }
    if (writing && (schema->shared_offsets.count || schema_is_relation(schema))) {
        return refuse(query, slot, WD_READ_ONLY_SLOT, "holds text or links; use wd_entity_set");
    }
    return slot;
}

const QuerySlot *query_join_slot(wd_query *query, size_t index) {
    const QuerySlot *slot = find(query, index);
    return !slot || slot->joined ? slot : refuse(query, slot, WD_INVALID_PARAMS, "is not a join");
}
