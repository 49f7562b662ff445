// Systems, and the commands that let them change a world while they iterate over it.
#ifndef WORLDD_SYSTEM_H
#define WORLDD_SYSTEM_H

#include <worldd/entity.h>
#include <worldd/event.h>
#include <worldd/query.h>

#define WD_MAX_SYSTEM_QUERIES 8
#define WD_MAX_SYSTEM_RESOURCES 16
#define WD_MAX_SYSTEM_EVENTS 16

// A command buffer records structural changes, to be made once no iterator is open. Each call
// checks and copies its values at once.
typedef struct wd_commands wd_commands;

WD_API wd_commands *wd_commands_create(wd_world *world);

// Drops what was not applied. Destroy a buffer before its world.
WD_API void wd_commands_destroy(wd_commands *commands);

// The id can be used in later commands right away; its entity lives once they are applied.
WD_API wd_entity wd_commands_spawn(wd_commands *commands, size_t count, const wd_value *values);
WD_API wd_status wd_commands_despawn(wd_commands *commands, wd_entity entity);
WD_API wd_status wd_commands_set(wd_commands *commands, wd_entity entity, wd_component component,
                                 const void *value, size_t size);
WD_API wd_status wd_commands_remove(wd_commands *commands, wd_entity entity,
                                    wd_component component);

// Makes the changes in order, and empties the buffer. A command for an entity that has gone is
// skipped, since two players may well take one coin. Any other that fails does not stop the rest;
// the status is that of the last to fail.
WD_API wd_status wd_commands_apply(wd_commands *commands);

typedef struct wd_system_context {
    wd_world *world;
    double delta_seconds;
    wd_query *queries[WD_MAX_SYSTEM_QUERIES];
    // Copies of the declared resources. Those declared `write` are set from here when the system
    // returns, which counts as a change.
    void *resources[WD_MAX_SYSTEM_RESOURCES];
    const wd_event *events; // Those of the declared names since the system last ran, in order.
    size_t event_count;
    wd_commands *commands; // Applied when the system returns.
    void *user;
} wd_system_context;

typedef struct wd_resource_access {
    wd_component read, write; // Give one. Set a resource that holds text with wd_resource_set.
} wd_resource_access;

typedef struct wd_system_desc {
    const char *name;
    void (*run)(wd_system_context *context);
    const wd_query_desc *queries[WD_MAX_SYSTEM_QUERIES];
    // While one of these is not set, the system does not run, and the tick fails with
    // WD_MISSING_RESOURCE.
    wd_resource_access resources[WD_MAX_SYSTEM_RESOURCES];
    const char *events[WD_MAX_SYSTEM_EVENTS]; // The names of those that it reads.
    // Passes a lifecycle boundary first, so that this system's `added`, `changed` and `removed`
    // terms see what the systems before it did in this tick.
    bool boundary_before;
    void *user;
} wd_system_desc;

// Systems run in the order added. Names are unique in a world.
WD_API wd_status wd_system_add(wd_world *world, const wd_system_desc *desc);
WD_API wd_status wd_system_remove(wd_world *world, const char *name);

#endif
