#include "core/query/region.h"

#include <float.h>
#include <math.h>

#include "core/storage/world.h"

static const char *const USUAL_AXES[] = {"x", "y", "z"};

static wd_status find_axis(wd_world *world, const Schema *schema, const char *name, Axis *axis) {
    const Field *field = schema->kind == SCHEMA_RECORD ? schema_field(schema, name) : NULL;
    if (field && type_is_number(field->type) && !field->length) {
        *axis = (Axis){field->offset, field->type};
        return WD_OK;
    }
    if (field) {
        return world_fail(world, WD_INVALID_QUERY, "%s.%s cannot be an axis: it is not a number",
                          schema->name, name);
    }
    field = schema->kind == SCHEMA_SINGLE ? &schema->fields.items[0] : NULL;
    for (uint32_t item = 0; field && item < MIN(field->length, 3); item++) {
        if (!type_is_number(field->type) || strcmp(name, USUAL_AXES[item]) != 0) continue;
        *axis = (Axis){item * (uint32_t)type_size(field->type), field->type};
        return WD_OK;
    }
    return fail_unknown_field(world, WD_INVALID_QUERY, schema, name);
}

static double in_type_of(Axis axis, double number) {
    return axis.type == WD_F32 && fabs(number) <= FLT_MAX ? (float)number : number;
}

static void bound_ball(Region *region) {
    for (size_t axis = 0; axis < region->dimensions; axis++) {
        double reach = region->radius + (region->radius + fabs(region->center[axis])) * 1e-15;
        region->min[axis] = region->center[axis] - reach;
        region->max[axis] = region->center[axis] + reach;
    }
}

wd_status region_init(wd_world *world, Region *region, const wd_within *within) {
    TRY(world_check_component(world, within->component));
    size_t named = 0;
    while (named < 3 && within->axes[named]) named++;
    size_t dimensions = within->dimensions ? within->dimensions : named ? named : 2;
    if (dimensions > 3 || (named && named != dimensions)) {
        return world_fail(world, WD_INVALID_QUERY,
                          "a region has 1 to 3 axes, and a coordinate for each");
    }
    if (!within->box && !(within->radius >= 0)) {
        return world_fail(world, WD_INVALID_QUERY, "a radius cannot be negative");
    }
    if (within->around && !world_find(world, within->around)) {
        return world_fail_missing(world, within->around);
    }
    memset(region, 0, sizeof *region); // Its bytes, padding included, go into a query's key.
    region->component = within->component;
    region->dimensions = (uint32_t)dimensions;
    region->box = within->box;
    for (size_t index = 0; index < dimensions; index++) {
        Axis *axis = &region->axes[index];
        TRY(find_axis(world, world_schema(world, within->component),
                      named ? within->axes[index] : USUAL_AXES[index], axis));
        if (within->box && !(within->min[index] <= within->max[index])) {
            return world_fail(world, WD_INVALID_QUERY, "a box's min cannot be above its max");
        }
        region->min[index] = in_type_of(*axis, within->min[index]);
        region->max[index] = in_type_of(*axis, within->max[index]);
        region->center[index] = in_type_of(*axis, within->center[index]);
    }
    if (within->box) return WD_OK;
    region->around = within->around;
    region->radius = in_type_of(region->axes[0], within->radius);
    bound_ball(region);
    return WD_OK;
}

void region_locate(const wd_world *world, Region *region, bool known) {
    const Location *location = known ? world_find(world, region->around) : NULL;
    const void *value = location ? world_value(world, location, region->component) : NULL;
    for (size_t axis = 0; axis < region->dimensions; axis++) {
        region->center[axis] = value ? axis_read(region->axes[axis], value) : NAN;
    }
    bound_ball(region);
}
