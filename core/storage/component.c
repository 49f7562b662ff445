// The world's list of components.
#include "core/storage/world.h"

wd_component wd_component_find(const wd_world *world, const char *name) {
    const Map *names = &world->components_by_name;
    for (MapEntry *entry = map_find(names, world_hash_text(world, name)); entry;
         entry = map_next(names, entry)) {
        wd_component component = (wd_component)entry->value;
        if (strcmp(world_schema(world, component)->name, name) == 0) return component;
    }
    return 0;
}

const char *wd_component_name(const wd_world *world, wd_component component) {
    const Schema *schema = world_schema(world, component);
    return schema ? schema->name : NULL;
}

static wd_component add(wd_world *world, Schema *schema) {
    wd_component component = MAX(world->least_new_component, 1);
    while (world_schema(world, component)) component++;
    while (component >= world->components.count) vector_push(&world->components, (Component){0});
    world->components.items[component] =
        (Component){.schema = schema_retain(schema), .defined = world->history.now + 1};
    world->history.written = true;
    world->schema_version++;
    map_add(&world->components_by_name, world_hash_text(world, schema->name), component);
    if (schema_is_relation(schema)) vector_push(&world->relations, component);
    journal_note(world, (Undo){.kind = UNDO_DEFINE, .component = (uint16_t)component});
    return component;
}

static wd_component define(wd_world *world, Schema *schema, bool same_layout) {
    wd_component known = wd_component_find(world, schema->name);
    if (!known && world->components_by_name.count < world->limits.max_components) {
        return add(world, schema);
    }
    if (!known) {
        world_fail(world, WD_LIMIT_EXCEEDED, "a world has at most %zu components",
                   world->limits.max_components);
        return 0;
    }
    const Schema *old = world_schema(world, known);
    bool same = schema_equal(old, schema);
    vector_each (field, &schema->fields) {
        same = same && (!same_layout || schema_field(old, field->name)->offset == field->offset);
    }
    if (same) return known;
    world_fail(
        world, WD_SCHEMA_CONFLICT,
        "the component \"%s\" is already defined, %s; change it with component.alter, or drop it. "
        "In a script, extend = true lets its fields differ",
        schema->name,
        schema_equal(old, schema) ? "with its fields in another order" : "differently");
    return 0;
}

wd_component wd_component_define(wd_world *world, const wd_component_desc *desc) {
    Schema *schema = schema_create(world, desc);
    // A caller that gives a size has a struct in mind, so for it the order of fields counts.
    wd_component component = schema ? define(world, schema, desc->size != 0) : 0;
    if (component && world->defines_natively) world->components.items[component].is_native = true;
    schema_release(schema);
    return component;
}

void component_forget(wd_world *world, wd_component component) {
    Component *entry = &world->components.items[component];
    resource_restore(world, component, NULL, 0);
    map_remove_pair(&world->components_by_name, world_hash_text(world, entry->schema->name),
                    component);
    vector_remove(&world->relations, component);
    vector_remove(&world->tombstones.wanted, component);
    links_free(&entry->links);
    schema_release(entry->schema);
    *entry = (Component){0};
    world->layout_version++;
    world->schema_version++;
}
