#include "core/query/scalar.h"

#include <math.h>

#include "core/base/text.h"
#include "core/storage/world.h"

static int order_whole(const void *a, const void *b) {
    int64_t left = ((const Scalar *)a)->whole, right = ((const Scalar *)b)->whole;
    return (left > right) - (left < right);
}

static int order_real(const void *a, const void *b) {
    double left = ((const Scalar *)a)->real, right = ((const Scalar *)b)->real;
    if (isnan(left) || isnan(right)) return !!isnan(left) - !!isnan(right);
    return (left > right) - (left < right);
}

static int order_text(const void *a, const void *b) {
    return strcmp(((const Scalar *)a)->text, ((const Scalar *)b)->text);
}

ScalarOrder scalar_order(wd_type type) {
    if (type == WD_U64 || type == WD_ENTITY) return entity_compare;
    return type_is_real(type) ? order_real : type_is_text(type) ? order_text : order_whole;
}

uint64_t scalar_hash(const wd_world *world, wd_type type, Scalar scalar) {
    if (type_is_text(type)) return world_hash_text(world, scalar.text);
    if (type_is_real(type)) scalar.real += 0.0; // Which makes -0 into 0.
    uint64_t seed = world->limits.identity;
    return hash_mix(hash_mix(scalar.natural ^ seed, 1), seed) | 1;
}

wd_status fail_unknown_field(wd_world *world, wd_status status, const Schema *schema,
                             const char *name) {
    Suggestion nearest = {.typed = name};
    if (schema->kind == SCHEMA_RECORD) {
        vector_each (field, &schema->fields) suggestion_offer(&nearest, field->name);
    }
    return world_fail(world, status, "\"%s\" has no field \"%.80s\"%s", schema->name, name,
                      suggestion_text(&nearest));
}

const Field *comparable_field(wd_world *world, wd_component component, const char *name) {
    if (world_check_component(world, component)) return NULL;
    const Schema *schema = world_schema(world, component);
    const Field *field = name && !name[0] ? NULL : schema_field(schema, name ? name : "");
    if (field && !field->length && field->type != WD_JSON) return field;
    if (field) {
        world_fail(world, WD_INVALID_QUERY, "lists and json in \"%s\" cannot be compared",
                   schema->name);
    } else if (name) {
        fail_unknown_field(world, WD_INVALID_QUERY, schema, name);
    } else if (schema->kind == SCHEMA_RECORD) {
        world_fail(world, WD_INVALID_QUERY, "\"%s\" is a record; name a field, such as %s.%s",
                   schema->name, schema->name, schema->fields.items[0].name);
    } else {
        world_fail(world, WD_INVALID_QUERY, "\"%s\" has no value to compare", schema->name);
    }
    return NULL;
}
