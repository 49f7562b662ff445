#include "core/base/bytes.h"
#include "core/storage/world.h"

enum { MAX_TOMBSTONE_BYTES = 4 << 20, MAX_VALUE_BYTES = 128 << 10 };

void tombstones_want(Tombstones *tombstones, wd_component component) {
    vector_remove(&tombstones->wanted, component);
    vector_push(&tombstones->wanted, component);
}

void tombstones_put(Tombstones *tombstones, wd_entity entity, wd_component component,
                    const void *bytes, size_t size) {
    uint64_t key = entity << TOMBSTONE_COMPONENT_BITS | component;
    map_remove(&tombstones->offsets, key); // Of a despawn that was rolled back.
    if (!bytes || tombstones->values.size > MAX_TOMBSTONE_BYTES) return;
    map_add(&tombstones->offsets, key, tombstones->values.size);
    put_u64(&tombstones->values, size);
    memcpy(buffer_reserve(&tombstones->values, round_up(size, 8)), bytes, size);
    tombstones->values.size += round_up(size, 8);
}

// With long text, only its numbers are kept.
static void keep_with_blocks(Tombstones *tombstones, wd_entity entity, const Column *column,
                             const void *value) {
    const Schema *schema = column->schema;
    Buffer bytes = {0};
    buffer_append(&bytes, value, schema->size);
    vector_each (offset, &schema->shared_offsets) {
        const void *block = pointer_at(value, *offset);
        size_t size = schema->kind == SCHEMA_TO_MANY
                          ? value_targets(schema, value).count * sizeof(wd_entity)
                          : shared_size(block) - 1;
        memset(bytes.bytes + *offset, 0, sizeof block);
        if (value_extra_bytes(schema, value) <= MAX_VALUE_BYTES) put_list(&bytes, block, size, 1);
    }
    tombstones_put(tombstones, entity, column->component, bytes.bytes, bytes.size);
    buffer_free(&bytes);
}

void tombstones_keep(Tombstones *tombstones, const Table *table, uint32_t row) {
    if (tombstones->are_restored) return;
    wd_entity entity = table->entities[row];
    vector_each (component, &tombstones->wanted) {
        const Column *column = table_column(table, *component);
        if (*component == TOMBSTONE_OF_TABLE) {
            tombstones_put(tombstones, entity, *component,
                           table->components.count ? (const void *)table->components.items : "",
                           table->components.count * sizeof(wd_component));
        } else if (column && column->schema->shared_offsets.count) {
            keep_with_blocks(tombstones, entity, column, column_at(column, row));
        } else {
            tombstones_put(tombstones, entity, *component, column ? column_at(column, row) : NULL,
                           column ? column->size : 0);
        }
    }
}

const void *tombstones_find(const Tombstones *tombstones, wd_entity entity, wd_component component,
                            size_t *size) {
    const MapEntry *entry =
        map_find(&tombstones->offsets, entity << TOMBSTONE_COMPONENT_BITS | component);
    if (!entry) return NULL;
    const uint64_t *head = (const uint64_t *)(tombstones->values.bytes + entry->value);
    *size = *head;
    return head + 1;
}

// A stored value, or NULL.
static char *build_value(const wd_world *world, wd_entity entity, wd_component component) {
    const Schema *schema = world_schema(world, component);
    size_t size = 0;
    const char *bytes = tombstones_find(&world->tombstones, entity, component, &size);
    if (!schema || !schema->size || !bytes || size < schema->size) return NULL;
    char *value = memory_duplicate(bytes, schema->size);
    Reader in = reader_of(bytes + schema->size, size - schema->size);
    vector_each (offset, &schema->shared_offsets) {
        const char *block = take_list(&in, 1, &size), *copy = shared_text(block ? block : "", size);
        memcpy(value + *offset, &copy, sizeof copy);
        if (schema->kind == SCHEMA_TO_MANY) ((wd_targets *)value)->count = size / sizeof(wd_entity);
    }
    if (!in.damaged) return value;
    values_release(schema, value, 1);
    free(value);
    return NULL;
}

bool tombstones_build_table(const wd_world *world, wd_entity entity, Table *table) {
    size_t size = 0;
    const wd_component *components =
        tombstones_find(&world->tombstones, entity, TOMBSTONE_OF_TABLE, &size);
    if (!components) return false;
    *table = (Table){NO_TABLE,
                     NO_TABLE,
                     .count = 1,
                     .entities = memory_duplicate(&entity, sizeof entity),
                     .place_count = world_component_end(world),
                     .places = memory_zeroed(world_component_end(world), sizeof(uint16_t))};
    for (const wd_component *id = components; id < components + size / sizeof *id; id++) {
        const Schema *schema = world_schema(world, *id);
        if (!schema || table->places[*id]) continue;
        char *value = build_value(world, entity, *id);
        if (value) vector_push(&table->columns, (Column){*id, schema, schema->size, value});
        vector_push(&table->components, *id);
        table->places[*id] = value ? (uint16_t)table->columns.count : TABLE_MARKER;
    }
    return true;
}

void tombstones_free_table(Table *table) {
    vector_each (column, &table->columns) {
        values_release(column->schema, column->values, 1);
        free(column->values);
    }
    vector_free(&table->columns);
    vector_free(&table->components);
    free(table->entities);
    free(table->places);
}

void tombstones_clear(Tombstones *tombstones) {
    map_free(&tombstones->offsets);
    buffer_free(&tombstones->values);
}
