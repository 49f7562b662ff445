// Extending a component: the union of the world's definition and a new one. Nothing is removed, so
// either build of a game runs on what the other has left.
#include "core/storage/alter.h"

typedef struct Extension {
    wd_world *world;
    const Schema *old;
    wd_alter_desc desc; // The old fields, and then the new ones.
    size_t field_count;
    bool differs;
    Arena arena;
} Extension;

static void add_enum_values(Extension *self, const Field *old, const Field *given,
                            wd_field_desc *merged) {
    const char **values =
        arena_zeroed(&self->arena, old->value_count + given->value_count + 1, sizeof *values);
    size_t count = old->value_count;
    memcpy(values, old->values, count * sizeof *values);
    for (char **value = given->values; *value; value++) {
        if (field_find_value(old, *value) == old->value_count) values[count++] = *value;
    }
    merged->values = values;
    self->differs |= count > old->value_count;
}

static void take_default(Extension *self, const Field *old, const Field *given, const void *value,
                         wd_field_desc *merged) {
    if (given->type == WD_ENUM) {
        uint32_t place = 0;
        while (strcmp(merged->values[place], given->values[*(const uint32_t *)value]) != 0) place++;
        value = arena_duplicate(&self->arena, &place, sizeof place);
    }
    self->differs |= !field_equal(old, merged->default_value, value);
    merged->default_value = value;
}

static wd_status merge_field(Extension *self, const Schema *schema, const Field *given,
                             bool has_default) {
    const Field *old = schema_field(self->old, given->name);
    wd_field_desc desc = schema_describe_field(schema, given);
    if (!old && self->field_count == WD_MAX_FIELDS) {
        return world_fail(self->world, WD_LIMIT_EXCEEDED, "a component has at most %d fields",
                          WD_MAX_FIELDS);
    }
    if (!old) {
        self->desc.fields[self->field_count++] = desc;
        self->differs = true;
        return WD_OK;
    }
    if (old->type != given->type || old->length != given->length) {
        return world_fail(self->world, WD_SCHEMA_CONFLICT,
                          "%s.%s has another type in the world; change it with component.alter",
                          schema->name, field_label(given));
    }
    wd_field_desc *merged = &self->desc.fields[old - self->old->fields.items];
    if (given->type == WD_ENUM) add_enum_values(self, old, given, merged);
    if (has_default) take_default(self, old, given, desc.default_value, merged);
    return WD_OK;
}

static wd_status extend(Extension *self, wd_component component, const Schema *schema,
                        const wd_field_desc *fields) {
    vector_each (field, &self->old->fields)
        self->desc.fields[self->field_count++] = schema_describe_field(self->old, field);
    vector_each (field, &schema->fields)
        TRY(merge_field(self, schema, field, fields[field - schema->fields.items].default_value));
    if (!self->differs) return WD_OK;
    if (self->world->components.items[component].is_native) {
        return world_fail(self->world, WD_SCHEMA_CONFLICT,
                          "\"%s\" is a module's component, and cannot be extended", schema->name);
    }
    return component_alter_fields(self->world, component, &self->desc, true);
}

wd_status component_extend(wd_world *world, const wd_component_desc *desc) {
    Schema *schema = schema_create(world, desc);
    if (!schema) return world->error.status;
    wd_component component = wd_component_find(world, schema->name);
    Extension extension = {world, world_schema(world, component)};
    bool is_record = schema->kind == SCHEMA_RECORD;
    wd_status status = WD_OK;
    if (component && extension.old->kind == schema->kind &&
        (is_record || schema->kind == SCHEMA_SINGLE)) {
        status = extend(&extension, component, schema, is_record ? desc->fields : &desc->value);
    } else if (!wd_component_define(world, desc)) {
        status = world->error.status;
    }
    arena_free(&extension.arena);
    schema_release(schema);
    return status;
}
