#include "core/storage/table.h"

#include "core/storage/value.h"
#include "core/storage/world.h"

enum { FIRST_CAPACITY = 4, COLUMN_OVERHEAD_BYTES = 256 };
enum { EMPTY_TABLES_ALLOWED = 64, SPARE_BYTES_ALLOWED = 8 << 20, MAX_RETIRED_BYTES = 16 << 20 };

// What a table takes with no rows in it.
static size_t overhead_bytes(const Table *table) {
    return sizeof *table + table->place_count * sizeof *table->places +
           table->columns.count * COLUMN_OVERHEAD_BYTES;
}

static void destroy_retired(wd_world *world);

static uint32_t take_id(wd_world *world) {
    if (world->tables.count + world->retired_tables.count == MAX_TABLES) {
        history_forget(&world->history, world->retired_tables.items[0]->retired);
        destroy_retired(world);
    }
    if (world->free_table_ids.count) return vector_pop(&world->free_table_ids);
    vector_push(&world->tables_by_id, NULL);
    return (uint32_t)world->tables_by_id.count - 1;
}

static Table *create(wd_world *world, const wd_component *components, size_t count,
                     uint64_t signature) {
    Table *table = memory_allocate(sizeof *table);
    *table = (Table){.id = take_id(world),
                     .index = (uint32_t)world->tables.count,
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
    world->tables_by_id.items[table->id] = table;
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
    tables_collect(world);
    if (world->tables.count < world->limits.max_tables) {
        return create(world, components, count, signature);
    }
    world_fail(world, WD_LIMIT_EXCEEDED,
               "a world has at most %zu tables, one for each set of components in use or passed "
               "through in this transaction",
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
static void shrink_tables_if_wasteful(wd_world *world, size_t allowed_bytes) {
    if (world->reserved_bytes <= 4 * world->bytes + allowed_bytes) return;
    vector_each (each, &world->tables) {
        Table *table = *each;
        if (table->capacity > 2 * table->count) resize(world, table, 2 * table->count);
    }
}

uint32_t table_append(wd_world *world, Table *table, wd_entity entity) {
    if (table->count == table->capacity) {
        shrink_tables_if_wasteful(world, 8 * (size_t)SPARE_BYTES_ALLOWED);
        resize(world, table, MAX(table->capacity * 2, FIRST_CAPACITY));
    }
    table->entities[table->count] = entity;
    vector_each (column, &table->columns) column->row_marks[table->count] = 0;
    world->bytes += table->row_bytes;
    world->occupied_table_count += !table->count;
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

static size_t retired_bytes(const Table *table) {
    return overhead_bytes(table) + table->components.capacity * sizeof(wd_component);
}

static void free_rows(wd_world *world, Table *table) {
    map_remove_pair(&world->tables_by_signature, table->signature, (uintptr_t)table);
    world->bytes -= overhead_bytes(table);
    world->reserved_bytes -= table->capacity * table->row_bytes;
    vector_each (column, &table->columns) {
        values_release(column->schema, column->values, table->count);
        column_free(column);
    }
    vector_free(&table->columns);
    free(table->entities);
    table->entities = NULL;
}

void table_destroy(wd_world *world, Table *table) {
    if (table->index == NO_TABLE) {
        world->retired_bytes -= retired_bytes(table);
    } else {
        free_rows(world, table);
    }
    world->tables_by_id.items[table->id] = NULL;
    vector_push(&world->free_table_ids, table->id);
    vector_free(&table->components);
    free(table->places);
    free(table);
}

void tables_invalidate(wd_world *world) {
    vector_each (table, &world->tables) (*table)->neighbour_by = 0;
    world->layout_version++;
}

// The others keep their order, and so do the rows of every query.
static void retire_empty(wd_world *world) {
    size_t kept = 0;
    vector_each (each, &world->tables) {
        Table *table = *each;
        if (table->count || !kept) {
            table->index = (uint32_t)kept;
            world->tables.items[kept++] = table;
            continue;
        }
        free_rows(world, table);
        table->index = NO_TABLE;
        table->retired = world->history.now;
        vector_push(&world->retired_tables, table);
        world->retired_bytes += retired_bytes(table);
    }
    world->tables.count = kept;
    tables_invalidate(world);
}

// Those that the history no longer names. If they take too much it is cut short, though not in the
// last two ticks.
static void destroy_retired(wd_world *world) {
    size_t count = 0;
    for (; count < world->retired_tables.count; count++) {
        Table *table = world->retired_tables.items[count];
        if (world->retired_bytes > MAX_RETIRED_BYTES && table->retired <= world->ticked_before)
            history_forget(&world->history, table->retired);
        if (table->retired > world->history.oldest) break;
        table_destroy(world, table);
    }
    if (count) vector_erase(&world->retired_tables, 0, count);
}

void tables_collect(wd_world *world) {
    if (world->journal.depth || world->locks.count || !world->tables.count) return;
    // The first table stays, whether it is empty or not.
    size_t needed = world->occupied_table_count + !world->tables.items[0]->count;
    size_t room = world->limits.max_tables - MIN(world->limits.max_tables, needed);
    if (world->tables.count - needed > MIN(MAX(EMPTY_TABLES_ALLOWED, needed), room / 2))
        retire_empty(world);
    destroy_retired(world);
    shrink_tables_if_wasteful(world, SPARE_BYTES_ALLOWED);
}

void tables_forget_component(wd_world *world, wd_component component) {
    retire_empty(world);
    vector_each (each, &world->retired_tables) {
        Table *table = *each;
        if (!table_has(table, component)) continue;
        table->places[component] = TABLE_ABSENT;
        vector_remove(&table->components, component);
    }
}
