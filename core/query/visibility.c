#include "core/query/visibility.h"

#include "core/storage/world.h"

Scope *scope_create(const char *component, const wd_within *within) {
    Scope *scope = memory_allocate(sizeof *scope);
    *scope = (Scope){memory_duplicate_text(component), *within};
    for (size_t axis = 0; axis < COUNT_OF(within->axes); axis++) {
        if (within->axes[axis])
            scope->within.axes[axis] = memory_duplicate_text(within->axes[axis]);
    }
    return scope;
}

wd_status scope_compile(const Scope *scope, wd_world *world, Region *region) {
    wd_within within = scope->within;
    within.component = wd_component_find(world, scope->component);
    within.around = 0;
    TRY(region_init(world, region, &within));
    region->around = scope->within.around;
    return WD_OK;
}

void scope_want_tombstones(const Scope *scope, wd_world *world) {
    wd_component component = wd_component_find(world, scope->component);
    if (component) tombstones_want(&world->tombstones, component);
}

void visibility_free(Visibility *visibility) {
    Scope *scope = visibility->scope;
    names_destroy(visibility->components);
    if (!scope) return;
    for (size_t axis = 0; axis < COUNT_OF(scope->within.axes); axis++) {
        free((char *)scope->within.axes[axis]);
    }
    free(scope->component);
    free(scope);
}

bool visibility_has_entity(const Visibility *visibility, wd_world *world, wd_entity entity) {
    const Location *location = world_find(world, entity);
    if (!location || !visibility->scope) return location != NULL;
    Region region;
    if (scope_compile(visibility->scope, world, &region) != WD_OK) return false;
    if (region.around) region_locate(world, &region, true);
    const void *value = world_value(world, location, region.component);
    return value && region_contains(&region, value);
}
