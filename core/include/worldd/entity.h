// Entities, one at a time. For many at once, see query.h.
//
// Values travel as a pointer and a size, and a size that is not the component's is refused.
// Spawning, despawning, adding and removing are structural changes: they move rows, so they end
// the life of pointers to values, and are refused while an iterator is open.
#ifndef WORLDD_ENTITY_H
#define WORLDD_ENTITY_H

#include <worldd/world.h>

typedef struct wd_value {
    wd_component component;
    const void *data; // NULL for a marker, or for the defaults.
    size_t size;
} wd_value;

//     wd_entity ship = wd_entity_spawn(world, 2, (wd_value[]){
//         {position, &(Vec2){1, 2}, sizeof(Vec2)}, {frozen}});
WD_API wd_entity wd_entity_spawn(wd_world *world, size_t count, const wd_value *values);

// Sources that link to it lose the link, or go with it if the relation cascades.
WD_API wd_status wd_entity_despawn(wd_world *world, wd_entity entity);

WD_API bool wd_entity_alive(const wd_world *world, wd_entity entity);
WD_API bool wd_entity_has(const wd_world *world, wd_entity entity, wd_component component);

// NULL if the entity lacks the component, which is no failure.
WD_API const void *wd_entity_get(wd_world *world, wd_entity entity, wd_component component,
                                 size_t size);

// Adds the component if it is missing, and counts as a change even if the value is the same.
// Setting a relation replaces its targets; with no targets it removes the relation.
WD_API wd_status wd_entity_set(wd_world *world, wd_entity entity, wd_component component,
                               const void *value, size_t size);

// Removing what is absent is fine.
WD_API wd_status wd_entity_remove(wd_world *world, wd_entity entity, wd_component component);

// Linking replaces the target of a WD_TO_ONE relation. Doing either twice is fine.
WD_API wd_status wd_entity_link(wd_world *world, wd_entity entity, wd_component relation,
                                wd_entity target);
WD_API wd_status wd_entity_unlink(wd_world *world, wd_entity entity, wd_component relation,
                                  wd_entity target);

// A handle is text that stands for one entity of one world: the thing to keep elsewhere.
typedef struct wd_handle {
    char text[32];
} wd_handle;

WD_API wd_handle wd_entity_handle(const wd_world *world, wd_entity entity);

// The live entity with this name or handle; zero if there is none, which is no failure.
WD_API wd_entity wd_entity_find(const wd_world *world, const char *name_or_handle);

#endif
