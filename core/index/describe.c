// Telling people of indexes.
#include "core/index/catalog.h"

void index_infos_add(IndexInfos *infos, IndexInfo info) {
    vector_each (known, infos) {
        if (!strcmp(known->kind, info.kind) && known->component == info.component &&
            !memcmp(known->fields, info.fields, sizeof info.fields))
            return;
    }
    vector_push(infos, info);
}

IndexInfo shape_describe(const IndexShape *shape) {
    IndexInfo info = {shape->field ? "value" : "region", shape->component};
    if (shape->schema->kind != SCHEMA_RECORD) return info;
    if (shape->field) info.fields[0] = shape->field->name;
    for (size_t axis = 0; axis < shape->space.dimensions; axis++) {
        vector_each (field, &shape->schema->fields) {
            if (field->offset == shape->space.axes[axis].offset) info.fields[axis] = field->name;
        }
    }
    return info;
}

void catalog_describe(const wd_world *world, IndexInfos *infos) {
    const Catalog *catalog = world->indexes.catalog;
    if (!catalog) return;
    vector_each (index, &catalog->indexes) {
        if (world_schema(world, (*index)->shape.component) != (*index)->shape.schema) continue;
        vector_push(infos, shape_describe(&(*index)->shape));
        vector_last(infos).bytes = index_bytes(*index);
    }
    vector_each (listing, &catalog->listings)
        vector_push(infos,
                    (IndexInfo){"id", .bytes = listing->entities.capacity * sizeof(wd_entity)});
}
