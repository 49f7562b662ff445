#include "core/query/visibility.h"

#include "core/storage/world.h"

Scope *scope_create(const char *component, const wd_region *region) {
    Scope *scope = memory_allocate(sizeof *scope);
    *scope = (Scope){memory_duplicate_text(component), *region};
    const char **axes = scope->region.within.axes;
    for (size_t axis = 0; axis < COUNT_OF(region->within.axes); axis++) {
        if (axes[axis]) axes[axis] = memory_duplicate_text(axes[axis]);
    }
    if (!region->rings) return scope;
    wd_ring *rings = memory_duplicate(region->rings, region->ring_count * sizeof *rings);
    for (wd_ring *ring = rings; ring < rings + region->ring_count; ring++)
        ring->points = memory_duplicate(ring->points, ring->count * sizeof *ring->points);
    scope->region.rings = rings;
    return scope;
}

wd_status scope_compile(const Scope *scope, wd_world *world, Region *region) {
    wd_region desc = scope->region;
    desc.within.component = wd_component_find(world, scope->component);
    desc.within.around = 0;
    TRY(region_init(world, region, &desc));
    region->around = scope->region.within.around;
    return WD_OK;
}

size_t scope_compile_visits(const Scope *scope) {
    size_t points = 0;
    for (size_t ring = 0; ring < scope->region.ring_count; ring++)
        points += scope->region.rings[ring].count;
    return points;
}

void visibility_want_tombstones(const Visibility *visibility, wd_world *world) {
    const Scope *scope = visibility->scope;
    wd_component component = scope ? wd_component_find(world, scope->component) : 0;
    if (component) tombstones_want(&world->tombstones, component);
    sight_prepare(visibility->sight, world);
}

void visibility_free(Visibility *visibility) {
    Scope *scope = visibility->scope;
    names_destroy(visibility->components);
    sight_release(visibility->sight);
    if (!scope) return;
    for (size_t axis = 0; axis < COUNT_OF(scope->region.within.axes); axis++)
        free((char *)scope->region.within.axes[axis]);
    for (size_t ring = 0; ring < scope->region.ring_count; ring++)
        free((void *)scope->region.rings[ring].points);
    free((void *)scope->region.rings);
    free(scope->component);
    free(scope);
}

bool visibility_has_entity(const Visibility *visibility, wd_world *world, wd_entity entity) {
    const Location *location = world_find(world, entity);
    if (!location || !sight_sees(visibility->sight, world_table(world, location), location->row))
        return false;
    if (!visibility->scope) return true;
    Region region;
    if (scope_compile(visibility->scope, world, &region) != WD_OK) return false;
    if (region.around) region_locate(world, &region, true);
    const void *value = world_value(world, location, region.component);
    bool is_inside = value && region_contains(&region, value);
    region_free(&region);
    return is_inside;
}
