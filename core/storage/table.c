#include "core/storage/table.h"

#include "core/storage/value.h"
#include "core/storage/world.h"

enum { FIRST_CAPACITY = 4, SPARE_BYTES_ALLOWED = 64 << 20, COLUMN_OVERHEAD_BYTES = 256 };

// What a table takes with no rows in it.
static size_t overhead_bytes(const Table *table) {
    return sizeof *table + table->place_count * sizeof *table->places +
           table->columns.count * COLUMN_OVERHEAD_BYTES;
}

static Table *create(wd_world *world, const wd_component *components, size_t count,
                     uint64_t signature) {
    Table *table = memory_allocate(sizeof *table);
    *table = (Table){.index = (uint32_t)world->tables.count,
                     .place_count = count ? components[count - 1] + 1 : 0,
                     .row_bytes = sizeof(wd_entity) + sizeof(Location),
                     .signature = signature};
    table->places = memory_zeroed(table->place_count, sizeof *table->places);
    for (size_t index = 0; index < count; index++) {
        wd_component component = components[index];
        const Schema *schema = world_schema(world, component);
        vector_push(&table->components, component);
        table->places[component] = TABLE_MARKER;
        if (schema->kind == SCHEMA_MARKER) continue;
        vector_push(&table->columns, (Column){.component = component,
                                              .schema = schema,
                                              .size = schema->size,
                                              .origin = world->mark_origin << 1});
        table->places[component] = (uint16_t)table->columns.count;
        table->row_bytes += schema->size + sizeof(RowMark);
    }
    vector_push(&world->tables, table);
    map_add(&world->tables_by_signature, signature, 0)->pointer = table;
    world->bytes += overhead_bytes(table);
    journal_note(world, (Undo){.kind = UNDO_TABLE});
    return table;
}

Table *table_for(wd_world *world, const wd_component *components, size_t count) {
    const Map *index = &world->tables_by_signature;
    size_t size = count * sizeof *components;
    uint64_t signature = hash_bytes(world->limits.identity, components, size);
    for (MapEntry *entry = map_find(index, signature); entry; entry = map_next(index, entry)) {
        Table *table = entry->pointer;
        if (table->components.count != count) continue;
        if (!count || memcmp(table->components.items, components, size) == 0) return table;
    }
    if (world->tables.count < world->limits.max_tables) {
        return create(world, components, count, signature);
    }
    world_fail(world, WD_LIMIT_EXCEEDED,
               "a world has at most %zu tables, one for each set of components in use",
               world->limits.max_tables);
    return NULL;
}

Table *table_neighbour(wd_world *world, Table *table, wd_component component) {
    if (table->neighbour_by == component) return table->neighbour;
    wd_component components[MAX_COMPONENTS];
    size_t count = 0;
    vector_each (each, &table->components) {
        if (*each < component) components[count++] = *each;
    }
    if (!table_has(table, component)) components[count++] = component;
    vector_each (each, &table->components) {
        if (*each > component) components[count++] = *each;
    }
    table->neighbour = table_for(world, components, count);
    table->neighbour_by = table->neighbour ? component : 0;
    return table->neighbour;
}

static void resize(wd_world *world, Table *table, uint32_t capacity) {
    table->entities = memory_resize_column(table->entities, capacity * sizeof *table->entities);
    vector_each (column, &table->columns) column_resize(column, table->capacity, capacity);
    world->reserved_bytes += ((size_t)capacity - table->capacity) * table->row_bytes;
    table->capacity = capacity;
}

// Tables keep their capacity as they empty, until the spare room outweighs the world itself.
static void shrink_tables_if_wasteful(wd_world *world) {
    if (world->reserved_bytes <= 4 * world->bytes + SPARE_BYTES_ALLOWED) return;
    vector_each (each, &world->tables) {
        Table *table = *each;
        if (table->capacity > 2 * table->count) resize(world, table, 2 * table->count);
    }
}

uint32_t table_append(wd_world *world, Table *table, wd_entity entity) {
    if (table->count == table->capacity) {
        shrink_tables_if_wasteful(world);
        resize(world, table, MAX(table->capacity * 2, FIRST_CAPACITY));
    }
    table->entities[table->count] = entity;
    vector_each (column, &table->columns) column->row_marks[table->count] = 0;
    world->bytes += table->row_bytes;
    return table->count++;
}

void table_move_row(wd_world *world, Table *table, uint32_t from, uint32_t to) {
    if (from == to) return;
    vector_each (column, &table->columns) {
        copy_value(column_at(column, to), column_at(column, from), column->size);
        Mark mark = column_mark_of(column, &world->history, from);
        column_set_mark(column, &world->history, to, mark, table->count);
    }
    table->entities[to] = table->entities[from];
    world_location(world, table->entities[to])->row = to;
}

void table_destroy(wd_world *world, Table *table) {
    map_remove_pair(&world->tables_by_signature, table->signature, (uintptr_t)table);
    world->bytes -= overhead_bytes(table);
    world->reserved_bytes -= table->capacity * table->row_bytes;
    vector_each (column, &table->columns) {
        values_release(column->schema, column->values, table->count);
        column_free(column);
    }
    vector_free(&table->columns);
    vector_free(&table->components);
    free(table->places);
    free(table->entities);
    free(table);
}

void tables_invalidate(wd_world *world) {
    vector_each (table, &world->tables) (*table)->neighbour_by = 0;
    world->layout_version++;
}
