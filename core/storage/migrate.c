// Altering and dropping components. Both keep the history, so that queries which do not involve
// the component go on as if nothing had happened.
#include "core/storage/value.h"
#include "core/storage/world.h"

static wd_status check_migration(wd_world *world, wd_component component, const char *action) {
    TRY(world_check_component(world, component));
    TRY(world_check_idle(world, action));
    if (component > WD_CHILD_OF) return WD_OK;
    return world_fail(world, WD_INVALID_PARAMS, "\"%s\" is built in, and stays as it is",
                      world_schema(world, component)->name);
}

static void finish_migration(wd_world *world) {
    world->history.written = true;
    world->migrated = history_cursor(&world->history);
    tables_invalidate(world);
    map_free(&world->tombstones.offsets); // Their layout may be gone.
}

typedef struct Alteration {
    const Schema *from;
    Schema *to;
    const Field *sources[WD_MAX_FIELDS]; // For each new field, the old one, or NULL.
} Alteration;

// Stored values in the new layout. The old ones are released.
static char *convert(wd_world *world, const Alteration *alteration, char *old, size_t count,
                     size_t capacity) {
    const Schema *from = alteration->from, *to = alteration->to;
    char *values = memory_allocate(capacity * to->size);
    for (size_t row = 0; row < count; row++) {
        char *value = memcpy(values + row * to->size, to->defaults, to->size);
        for (size_t index = 0; index < to->fields.count; index++) {
            const Field *source = alteration->sources[index];
            if (!source) continue;
            memcpy(value + to->fields.items[index].offset, old + row * from->size + source->offset,
                   source->size);
        }
        world->bytes += value_extra_bytes(to, value);
        world->bytes -= value_extra_bytes(from, old + row * from->size);
    }
    values_retain(to, values, count);
    values_release(from, old, count);
    free(old);
    return values;
}

static wd_status plan_alteration(wd_world *world, wd_component component, const wd_alter_desc *desc,
                                 Alteration *alteration) {
    const Schema *from = alteration->from, *to = alteration->to;
    if (to->kind != SCHEMA_RECORD) {
        return world_fail(world, WD_INVALID_PARAMS, "\"%s\" must keep a field", from->name);
    }
    size_t growth = to->size > from->size ? to->size - from->size : 0, rows = 0;
    for (size_t index = 0; index < to->fields.count; index++) {
        const Field *field = &to->fields.items[index];
        const Field *source = schema_field(from, desc->was[index] ? desc->was[index] : field->name);
        alteration->sources[index] = source && field_same_type(source, field) ? source : NULL;
        if (!alteration->sources[index] && type_is_text(field->type)) {
            growth += shared_size(pointer_at(to->defaults, field->offset));
        }
    }
    vector_each (table, &world->tables) rows += table_has(*table, component) ? (*table)->count : 0;
    return world_check_room(world, rows * growth);
}

static void alter(wd_world *world, wd_component component, const Alteration *alteration) {
    size_t growth = alteration->to->size - alteration->from->size; // Wraps if it shrinks.
    vector_each (each, &world->tables) {
        Table *table = *each;
        Column *column = table_column(table, component);
        if (!column) continue;
        column->values = convert(world, alteration, column->values, table->count, table->capacity);
        column->schema = alteration->to;
        column->size = alteration->to->size;
        column_touch_run(column, &world->history, 0, table->count, table->count);
        table->row_bytes += growth;
        world->bytes += table->count * growth;
        world->reserved_bytes += table->capacity * growth;
    }
    Component *entry = &world->components.items[component];
    if (entry->resource) entry->resource = convert(world, alteration, entry->resource, 1, 1);
    schema_release(entry->schema);
    entry->schema = schema_retain(alteration->to);
    finish_migration(world);
    entry->defined = world->migrated;
}

wd_status wd_component_alter(wd_world *world, wd_component component, const wd_alter_desc *desc) {
    TRY(check_migration(world, component, "alter a component"));
    Alteration alteration = {.from = world_schema(world, component)};
    if (alteration.from->kind != SCHEMA_RECORD) {
        return world_fail(world, WD_INVALID_PARAMS, "only a record can be altered, not \"%s\"",
                          alteration.from->name);
    }
    wd_component_desc altered = {.name = alteration.from->name};
    memcpy(altered.fields, desc->fields, sizeof altered.fields);
    alteration.to = schema_create(world, &altered);
    if (!alteration.to) return world->error.status;
    wd_status status = plan_alteration(world, component, desc, &alteration);
    if (status == WD_OK) alter(world, component, &alteration);
    schema_release(alteration.to);
    return status;
}

// Moves every entity that has the component to the table without it.
static wd_status take_from_all(wd_world *world, wd_component component) {
    // All the tables are made first, since that may fail and a move is costly to undo.
    Savepoint savepoint = journal_begin(world);
    wd_status status = WD_OK;
    for (size_t index = 0; status == WD_OK && index < world->tables.count; index++) {
        Table *table = world->tables.items[index];
        if (!table->count || !table_has(table, component)) continue;
        if (!table_neighbour(world, table, component)) status = WD_LIMIT_EXCEEDED;
    }
    vector_push(&world->locks, "drop"); // Or they would be retired for being empty.
    journal_end(world, savepoint, status);
    for (size_t index = 0; status == WD_OK && index < world->tables.count; index++) {
        Table *table = world->tables.items[index];
        while (table->count && table_has(table, component)) {
            entity_move(world, table->entities[table->count - 1],
                        table_neighbour(world, table, component));
        }
    }
    world->locks.count--;
    return status;
}

wd_status wd_component_drop(wd_world *world, wd_component component) {
    TRY(check_migration(world, component, "drop a component"));
    TRY(take_from_all(world, component));
    tables_forget_component(world, component);
    component_forget(world, component);
    finish_migration(world);
    tables_collect(world);
    return WD_OK;
}
