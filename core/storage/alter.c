// Altering keeps the history, so that queries which do not involve the component go on as if
// nothing had happened.
#include "core/storage/alter.h"

#include <inttypes.h>
#include <stdio.h>

wd_status component_check_own(wd_world *world, wd_component component) {
    TRY(world_check_component(world, component));
    if (component > WD_CHILD_OF) return WD_OK;
    return world_fail(world, WD_INVALID_PARAMS, "\"%s\" is built in, and stays as it is",
                      world_schema(world, component)->name);
}

void world_finish_migration(wd_world *world) {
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

// `entity` is zero for the resource.
static wd_status fail_to_fit(wd_world *world, const Alteration *alteration, const Field *field,
                             wd_entity entity) {
    char holder[40] = "the resource";
    if (entity) snprintf(holder, sizeof holder, "entity %" PRIu64, entity);
    return world_fail(world, WD_INVALID_VALUE, "the %s.%s of %s would not fit its new type",
                      alteration->from->name, field_label(field), holder);
}

// Makes stored values in the new layout. `entities` is NULL for the resource.
static wd_status convert_values(wd_world *world, const Alteration *alteration, const char *old,
                                const wd_entity *entities, size_t count, char **result) {
    const Schema *from = alteration->from, *to = alteration->to;
    char *values = memory_allocate(count * to->size);
    for (size_t row = 0; row < count; row++) {
        char *value = memcpy(values + row * to->size, to->defaults, to->size);
        vector_each (field, &to->fields) {
            const Field *source = alteration->sources[field - to->fields.items];
            if (!source || field_convert(source, old + row * from->size + source->offset, field,
                                         value + field->offset))
                continue;
            free(values);
            return fail_to_fit(world, alteration, source, entities ? entities[row] : 0);
        }
    }
    values_retain(to, values, count);
    *result = values;
    return WD_OK;
}

static void layout_destroy(Layout *layout) {
    vector_each (column, &layout->columns) {
        values_release(layout->schema, column->values, column->count);
        free(column->values);
    }
    if (layout->resource) values_release(layout->schema, layout->resource, 1);
    free(layout->resource);
    vector_free(&layout->columns);
    schema_release(layout->schema);
    free(layout);
}

static wd_status convert_all(wd_world *world, wd_component component, const Alteration *alteration,
                             Layout *layout) {
    vector_each (table, &world->tables) {
        const Column *column = table_column(*table, component);
        if (!column) continue;
        LayoutColumn converted = {*table, .count = (*table)->count};
        TRY(convert_values(world, alteration, column->values, (*table)->entities, converted.count,
                           &converted.values));
        vector_push(&layout->columns, converted);
    }
    const void *resource = world_resource(world, component);
    return resource ? convert_values(world, alteration, resource, NULL, 1, &layout->resource)
                    : WD_OK;
}

static size_t extra_bytes(const Schema *schema, const char *values, size_t count) {
    size_t bytes = 0;
    for (size_t row = 0; values && schema->shared_offsets.count && row < count; row++)
        bytes += value_extra_bytes(schema, values + row * schema->size);
    return bytes;
}

// Gives the world that layout, and leaves the world's own in its place.
static void swap_layout(wd_world *world, wd_component component, Layout *layout) {
    Component *entry = &world->components.items[component];
    Schema *from = entry->schema, *to = layout->schema;
    size_t growth = to->size - from->size; // Wraps if it shrinks.
    vector_each (other, &layout->columns) {
        Table *table = other->table;
        Column *column = table_column(table, component);
        char *values = column->values;
        assert(other->count == table->count);
        world->bytes += table->count * growth + extra_bytes(to, other->values, table->count) -
                        extra_bytes(from, values, table->count);
        world->reserved_bytes += table->capacity * growth;
        table->row_bytes += growth;
        column->values = memory_resize(other->values, table->capacity * to->size);
        column->schema = to;
        column->size = to->size;
        other->values = values;
    }
    char *resource = entry->resource;
    world->bytes += extra_bytes(to, layout->resource, 1) - extra_bytes(from, resource, 1);
    entry->resource = layout->resource;
    entry->schema = to;
    layout->resource = resource;
    layout->schema = from;
    world->schema_version++;
    tables_invalidate(world);
}

void alter_undo(wd_world *world, wd_component component, Layout *old) {
    world->journal.layout_bytes -= old->bytes;
    swap_layout(world, component, old);
    layout_destroy(old);
}

void alter_commit(wd_world *world, wd_component component, Layout *old) {
    world->journal.layout_bytes -= old->bytes;
    layout_destroy(old);
    vector_each (table, &world->tables) {
        Column *column = table_column(*table, component);
        if (column) column_touch_run(column, &world->history, 0, (*table)->count, (*table)->count);
    }
    world_finish_migration(world);
    world->components.items[component].defined = world->migrated;
}

static wd_status find_sources(wd_world *world, wd_component component, const wd_alter_desc *desc,
                              bool converts, Alteration *alteration) {
    const Schema *from = alteration->from, *to = alteration->to;
    for (size_t index = 0; index < to->fields.count; index++) {
        const Field *field = &to->fields.items[index];
        const char *was = desc->was[index] ? desc->was[index] : field->name;
        const Field *source =
            from->kind == SCHEMA_SINGLE ? from->fields.items : schema_field(from, was);
        if (source && converts && !field_converts(source, field)) {
            return world_fail(world, WD_INVALID_PARAMS,
                              "%s.%s cannot become that type: only numbers convert to other "
                              "numbers, in lists of the same length, and enums to other enums",
                              from->name, field_label(source));
        }
        if (source && converts && !field_same_type(source, field) &&
            world->components.items[component].is_native && !world->defines_natively) {
            return world_fail(world, WD_SCHEMA_CONFLICT,
                              "a module would misread %s.%s as its old type; change it while the "
                              "daemon runs without that module",
                              from->name, field_label(source));
        }
        if (source && (converts || field_same_type(source, field)))
            alteration->sources[index] = source;
    }
    return WD_OK;
}

static wd_status check_room(wd_world *world, wd_component component, const Alteration *alteration) {
    const Schema *from = alteration->from, *to = alteration->to;
    size_t growth = to->size > from->size ? to->size - from->size : 0, rows = 0;
    vector_each (field, &to->fields) {
        if (!alteration->sources[field - to->fields.items] && type_is_text(field->type))
            growth += shared_size(pointer_at(to->defaults, field->offset));
    }
    vector_each (table, &world->tables) rows += table_has(*table, component) ? (*table)->count : 0;
    return world_check_room(world, rows * growth + world->journal.layout_bytes);
}

static wd_status alter(wd_world *world, wd_component component, const wd_alter_desc *desc,
                       bool converts, Alteration *alteration) {
    if (alteration->to->kind != alteration->from->kind) {
        return world_fail(world, WD_INVALID_PARAMS, "\"%s\" must keep a field",
                          alteration->from->name);
    }
    TRY(find_sources(world, component, desc, converts, alteration));
    TRY(check_room(world, component, alteration));
    Layout *layout = memory_duplicate(&(Layout){schema_retain(alteration->to)}, sizeof *layout);
    wd_status status = convert_all(world, component, alteration, layout);
    if (status != WD_OK) {
        layout_destroy(layout);
        return status;
    }
    Savepoint savepoint = journal_begin(world);
    swap_layout(world, component, layout);
    vector_each (column, &layout->columns)
        layout->bytes += column->table->capacity * layout->schema->size;
    world->journal.layout_bytes += layout->bytes;
    world->journal.pinned_bytes += sizeof *layout;
    journal_note(world,
                 (Undo){.kind = UNDO_ALTER, .component = (uint16_t)component, .layout = layout});
    return journal_end(world, savepoint, WD_OK);
}

wd_status component_alter_fields(wd_world *world, wd_component component, const wd_alter_desc *desc,
                                 bool converts) {
    TRY(component_check_own(world, component));
    TRY(world_check_unlocked(world, "alter a component"));
    if (world->ticking) return world_check_idle(world, "alter a component");
    Alteration alteration = {.from = world_schema(world, component)};
    wd_component_desc altered = {.name = alteration.from->name};
    if (alteration.from->kind == SCHEMA_RECORD) {
        memcpy(altered.fields, desc->fields, sizeof altered.fields);
    } else if (alteration.from->kind == SCHEMA_SINGLE && converts && !desc->fields[1].type) {
        altered.value = desc->fields[0];
    } else {
        return world_fail(world, WD_INVALID_PARAMS, "only a record can be altered, not \"%s\"",
                          alteration.from->name);
    }
    alteration.to = schema_create(world, &altered);
    if (!alteration.to) return world->error.status;
    wd_status status = alter(world, component, desc, converts, &alteration);
    schema_release(alteration.to);
    return status;
}

wd_status wd_component_alter(wd_world *world, wd_component component, const wd_alter_desc *desc) {
    TRY(world_check_component(world, component));
    TRY(world_check_idle(world, "alter a component"));
    return component_alter_fields(world, component, desc, false);
}

wd_status wd_component_convert(wd_world *world, wd_component component, const wd_alter_desc *desc) {
    TRY(world_check_idle(world, "alter a component"));
    return component_alter_fields(world, component, desc, true);
}
