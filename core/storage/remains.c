#include "core/storage/remains.h"

enum { MAX_REMAINS_BYTES = 4 << 20, COMPONENT_BITS = 12 };

void remains_want(Remains *remains, wd_component component) {
    vector_remove(&remains->wanted, component);
    vector_push(&remains->wanted, component);
}

void remains_keep(Remains *remains, const Table *table, uint32_t row) {
    vector_each (component, &remains->wanted) {
        const Column *column = table_column(table, *component);
        uint64_t key = table->entities[row] << COMPONENT_BITS | *component;
        map_remove(&remains->offsets, key); // Of a despawn that was rolled back.
        if (!column || remains->values.size > MAX_REMAINS_BYTES) continue;
        size_t padded = round_up(column->size, 8);
        map_add(&remains->offsets, key, remains->values.size);
        memcpy(buffer_reserve(&remains->values, padded), column_at(column, row), column->size);
        remains->values.size += padded;
    }
}

const void *remains_find(const Remains *remains, wd_entity entity, wd_component component) {
    const MapEntry *entry = map_find(&remains->offsets, entity << COMPONENT_BITS | component);
    return entry ? remains->values.bytes + entry->value : NULL;
}

void remains_clear(Remains *remains) {
    map_free(&remains->offsets);
    buffer_free(&remains->values);
}
