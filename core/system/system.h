// A system, for a host that runs them one by one to time them and to run its own in between.
#pragma once

#include <worldd/system.h>

#include "core/base/names.h"
#include "core/storage/world.h"

typedef struct ResourceUse {
    wd_component component;
    Schema *schema;
    bool writes;
    void *copy; // What the system is given, so that it may also set or remove the resource itself.
} ResourceUse;

struct System {
    char *name;
    void (*run)(wd_system_context *context);
    bool boundary_before;
    VECTOR(ResourceUse) resources;
    Names event_names;
    uint64_t next_event;
    VECTOR(wd_event) events;
    wd_system_context context;
    const void *owner; // For the host, to note who added it.
};

// In the order added; NULL past the last.
static inline System *world_system(const wd_world *world, size_t place) {
    return place < world->systems.count ? world->systems.items[place] : NULL;
}

// During a tick. Fails, with the world's error, if any call within the system did.
wd_status system_run(wd_world *world, System *system, double delta_seconds);

// These three are for procedures too.

// Makes up to WD_MAX_SYSTEM_QUERIES. Those without a name get this one.
wd_status queries_declare(wd_world *world, const char *name, const wd_query_desc *const *descs,
                          wd_query **queries);
// When a caller's function has returned. Fails if it has left one open.
wd_status world_close_iterators(wd_world *world);
// Drops the commands.
void commands_clear(wd_commands *commands);
