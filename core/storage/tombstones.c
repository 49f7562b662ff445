#include "core/storage/tombstones.h"

enum { MAX_TOMBSTONE_BYTES = 4 << 20 };

void tombstones_want(Tombstones *tombstones, wd_component component) {
    vector_remove(&tombstones->wanted, component);
    vector_push(&tombstones->wanted, component);
}

void tombstones_put(Tombstones *tombstones, wd_entity entity, wd_component component,
                    const void *value, size_t size) {
    uint64_t key = entity << TOMBSTONE_COMPONENT_BITS | component;
    map_remove(&tombstones->offsets, key); // Of a despawn that was rolled back.
    if (!value || tombstones->values.size > MAX_TOMBSTONE_BYTES) return;
    map_add(&tombstones->offsets, key, tombstones->values.size);
    memcpy(buffer_reserve(&tombstones->values, round_up(size, 8)), value, size);
    tombstones->values.size += round_up(size, 8);
}

void tombstones_keep(Tombstones *tombstones, const Table *table, uint32_t row) {
    if (tombstones->are_restored) return;
    vector_each (component, &tombstones->wanted) {
        const Column *column = table_column(table, *component);
        tombstones_put(tombstones, table->entities[row], *component,
                       column ? column_at(column, row) : NULL, column ? column->size : 0);
    }
}

const void *tombstones_find(const Tombstones *tombstones, wd_entity entity,
                            wd_component component) {
    const MapEntry *entry =
        map_find(&tombstones->offsets, entity << TOMBSTONE_COMPONENT_BITS | component);
    return entry ? tombstones->values.bytes + entry->value : NULL;
}

void tombstones_clear(Tombstones *tombstones) {
    map_free(&tombstones->offsets);
    buffer_free(&tombstones->values);
}
