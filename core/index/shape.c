#include "core/index/shape.h"

bool shape_is_narrow(const IndexShape *shape) {
    return shape->required.count || shape->excluded.count;
}

static bool is_subset(const Components *some, const Components *all) {
    vector_each (component, some) {
        if (!components_contain(all, *component)) return false;
    }
    return true;
}

bool shape_holds_all_of(const IndexShape *shape, const IndexShape *other) {
    return is_subset(&shape->required, &other->required) &&
           is_subset(&shape->excluded, &other->excluded);
}

bool index_serves(const Index *index, const IndexShape *wanted) {
    const IndexShape *shape = &index->shape;
    if (shape->schema != wanted->schema || shape->field != wanted->field ||
        memcmp(&shape->space, &wanted->space, sizeof(Space)) != 0 ||
        !shape_holds_all_of(shape, wanted))
        return false;
    if (wanted->field) return true;
    if (!wanted->cells_per_unit) return index->is_fitted || index_has_few_a_cell(index);
    double finer = shape->cells_per_unit / wanted->cells_per_unit;
    return finer >= 1.0 / 6 && finer <= (shape->space.dimensions == 3 ? 3 : 16.0 / 3);
}

IndexShape shape_of(const wd_world *world, wd_component component) {
    return (IndexShape){component, world->components.items[component].schema};
}

bool shape_for_region(const wd_world *world, const Region *region, IndexShape *shape) {
    double width = region_width(region);
    *shape = shape_of(world, region->component);
    shape->space = region->space;
    // For a mere point, they are fitted.
    if (width > 1e-30) shape->cells_per_unit = (region->space.dimensions == 3 ? 2 : 3) / width;
    return width < 1e30;
}

bool shape_for_test(const wd_world *world, const Test *test, IndexShape *shape) {
    if (test->kind == TEST_REGION) return shape_for_region(world, &test->region, shape);
    *shape = shape_of(world, test->component);
    shape->field = test->condition.path.field;
    return true;
}

uint64_t shape_pattern(const IndexShape *shape) {
    int64_t size = shape->cells_per_unit ? lround(log2(shape->cells_per_unit) / 3) : INT64_MAX;
    uint64_t hash = hash_mix(shape->component, (uint64_t)size + (uintptr_t)shape->field);
    vector_each (component, &shape->required) hash += hash_mix(*component, 1);
    vector_each (component, &shape->excluded) hash += hash_mix(*component, 2);
    return hash_bytes(hash, &shape->space, sizeof(Space));
}
