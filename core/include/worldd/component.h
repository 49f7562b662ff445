// Components and resources.
//
// A component is described by its fields, and stored as the C struct with those fields would be:
//
//     typedef struct { float x, y; } Vec2;
//     wd_component position = wd_component_define(world, &(wd_component_desc){
//         .name = "Position", .fields = {{"x", WD_F32}, {"y", WD_F32}}, .size = sizeof(Vec2)});
//     wd_component health = wd_component_define(world, &(wd_component_desc){
//         .name = "Health", .value = {.type = WD_I32}});
//     wd_component frozen = wd_component_define(world, &(wd_component_desc){.name = "Frozen"});
//
// The last is a marker: it has no value and takes no memory.
#ifndef WORLDD_COMPONENT_H
#define WORLDD_COMPONENT_H

#include <worldd/world.h>

#define WD_MAX_FIELDS 256

// Every world has these two.
#define WD_NAME ((wd_component)1)     // A string, unique in the world.
#define WD_CHILD_OF ((wd_component)2) // An acyclic relation that cascades.

typedef enum wd_type {
    WD_BOOL = 1,
    WD_I8,
    WD_I16,
    WD_I32,
    WD_I64,
    WD_U8,
    WD_U16,
    WD_U32,
    WD_U64,
    WD_F32,
    WD_F64,
    WD_ENUM,   // uint32_t: an index into the field's `values`.
    WD_ENTITY, // wd_entity. It keeps nothing alive, and stays as it is when that entity goes.
    WD_STRING, // const char *: UTF-8. The world keeps a copy of what it is given; NULL is "".
    WD_JSON,   // const char *: a string that you vouch is one line of JSON; NULL is "null".
} wd_type;

typedef struct wd_field_desc {
    const char *name;
    wd_type type;
    uint32_t length;           // Makes a bool or number field an array of this many.
    const char *const *values; // An enum's names, ending in NULL.
    const void *default_value; // Points to a value of the field's type. Zeros if NULL.
} wd_field_desc;

typedef enum wd_relation {
    WD_TO_ONE = 1, // Its value is a wd_entity.
    WD_TO_MANY,    // Its value is a wd_targets.
} wd_relation;

typedef struct wd_targets {
    const wd_entity *entities; // In the order linked, without repeats.
    size_t count;
} wd_targets;

// Give `fields`, `value` or `relation`; with none of them the component is a marker.
typedef struct wd_component_desc {
    const char *name;
    // The size of your struct. Give it, and it is checked against the fields; and a definition that
    // the world has already must then have them in the same order.
    size_t size;
    wd_field_desc value;
    wd_relation relation;
    bool acyclic; // A link that closes a loop is refused.
    bool cascade; // Sources are despawned with their target. For WD_TO_ONE.
    wd_field_desc fields[WD_MAX_FIELDS];
} wd_component_desc;

// Defining the same thing again returns the same id; a different one is WD_SCHEMA_CONFLICT.
WD_API wd_component wd_component_define(wd_world *world, const wd_component_desc *desc);

// Zero if there is none; that is no failure.
WD_API wd_component wd_component_find(const wd_world *world, const char *name);
WD_API const char *wd_component_name(const wd_world *world, wd_component component);

// Gives a record the fields listed, in every entity and resource. A field keeps its values if the
// old record had it under the name in `was`, with the same type; otherwise it takes its default.
// Queries that name the component fail from here on, and must be made again.
typedef struct wd_alter_desc {
    wd_field_desc fields[WD_MAX_FIELDS];
    const char *was[WD_MAX_FIELDS]; // By default, the field's own name. "" is none.
} wd_alter_desc;

WD_API wd_status wd_component_alter(wd_world *world, wd_component component,
                                    const wd_alter_desc *desc);

// The same, but a field whose type differs keeps its values too: numbers convert to other numbers,
// and enums by name. It fails if one value would not fit, or lose a fraction; only a float may
// round. For a single value, give one field.
WD_API wd_status wd_component_convert(wd_world *world, wd_component component,
                                      const wd_alter_desc *desc);

// Removes a component everywhere. Its id may be given to a later definition.
WD_API wd_status wd_component_drop(wd_world *world, wd_component component);

// A resource is the world's own value of a record or single-value component. A NULL `value` gives
// the defaults. What wd_resource_get returns lasts until that resource is next set or removed.
WD_API wd_status wd_resource_set(wd_world *world, wd_component component, const void *value,
                                 size_t size);
WD_API const void *wd_resource_get(wd_world *world, wd_component component, size_t size);
WD_API wd_status wd_resource_remove(wd_world *world, wd_component component);

#endif
