// Resources: a world's own values.
#include "core/storage/value.h"
#include "core/storage/world.h"

// Takes over the references of `value`, which is NULL for none.
static void put(wd_world *world, Component *component, const void *value, Stamp written) {
    const Schema *schema = component->schema;
    if (component->resource) world->bytes -= value_extra_bytes(schema, component->resource);
    if (value) {
        world->bytes += value_extra_bytes(schema, value);
        if (!component->resource) component->resource = memory_allocate(schema->size);
        memcpy(component->resource, value, schema->size);
    } else {
        free(component->resource);
        component->resource = NULL;
    }
    component->resource_written = written;
}

void resource_restore(wd_world *world, wd_component id, const void *value, Stamp written) {
    Component *component = &world->components.items[id];
    void *old = component->resource;
    if (old) old = memory_duplicate(old, component->schema->size);
    put(world, component, value, written);
    if (old) values_release(component->schema, old, 1);
    free(old);
}

static void replace(wd_world *world, wd_component id, const void *value) {
    Component *component = &world->components.items[id];
    Undo entry = {.kind = UNDO_RESOURCE,
                  .component = (uint16_t)id,
                  .flag = component->resource != NULL,
                  .stamp = component->resource_written};
    world->history.written = true;
    if (entry.flag && world->journal.depth) {
        journal_save(world, entry, component->schema, component->resource);
        put(world, component, value, world->history.now);
    } else {
        journal_note(world, entry);
        resource_restore(world, id, value, world->history.now);
    }
}

wd_status world_check_resource(wd_world *world, wd_component component) {
    TRY(world_check_component(world, component));
    const Schema *schema = world_schema(world, component);
    if (schema->kind == SCHEMA_RECORD || schema->kind == SCHEMA_SINGLE) return WD_OK;
    return world_fail(world, WD_INVALID_PARAMS,
                      "\"%s\" cannot be a resource: it is not a record or a single value",
                      schema->name);
}

wd_status wd_resource_set(wd_world *world, wd_component component, const void *value, size_t size) {
    TRY(world_check_resource(world, component));
    if (value) TRY(world_check_size(world, component, size));
    const Schema *schema = world_schema(world, component);
    const void *old = world->components.items[component].resource;
    if (!value) value = schema->defaults;
    TRY(value_check(world, schema, value, old));
    void *stored = memory_allocate(schema->size);
    value_adopt(schema, stored, value, old);
    wd_status status = world_check_room(world, value_extra_bytes(schema, stored));
    if (status == WD_OK) {
        replace(world, component, stored);
    } else {
        values_release(schema, stored, 1);
    }
    free(stored);
    return status;
}

const void *wd_resource_get(wd_world *world, wd_component component, size_t size) {
    if (world_check_size(world, component, size)) return NULL;
    const Component *entry = &world->components.items[component];
    if (!entry->resource) {
        world_fail(world, WD_MISSING_RESOURCE, "the resource \"%s\" is not set",
                   entry->schema->name);
    }
    return entry->resource;
}

wd_status wd_resource_remove(wd_world *world, wd_component component) {
    TRY(world_check_component(world, component));
    if (world->components.items[component].resource) replace(world, component, NULL);
    return WD_OK;
}
