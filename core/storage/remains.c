#include "core/storage/remains.h"

enum { MAX_REMAINS_BYTES = 4 << 20 };

void remains_want(Remains *remains, wd_component component) {
    vector_remove(&remains->wanted, component);
    vector_push(&remains->wanted, component);
}

void remains_put(Remains *remains, wd_entity entity, wd_component component, const void *value,
                 size_t size) {
    uint64_t key = entity << REMAINS_COMPONENT_BITS | component;
    map_remove(&remains->offsets, key); // Of a despawn that was rolled back.
    if (!value || remains->values.size > MAX_REMAINS_BYTES) return;
    map_add(&remains->offsets, key, remains->values.size);
    memcpy(buffer_reserve(&remains->values, round_up(size, 8)), value, size);
    remains->values.size += round_up(size, 8);
}

void remains_keep(Remains *remains, const Table *table, uint32_t row) {
    if (remains->are_given) return;
    vector_each (component, &remains->wanted) {
        const Column *column = table_column(table, *component);
        remains_put(remains, table->entities[row], *component,
                    column ? column_at(column, row) : NULL, column ? column->size : 0);
    }
}

const void *remains_find(const Remains *remains, wd_entity entity, wd_component component) {
    const MapEntry *entry =
        map_find(&remains->offsets, entity << REMAINS_COMPONENT_BITS | component);
    return entry ? remains->values.bytes + entry->value : NULL;
}

void remains_clear(Remains *remains) {
    map_free(&remains->offsets);
    buffer_free(&remains->values);
}
