// What a reader may know of a world. Every read on its behalf is answered as if the world held
// nothing else. A visibility never changes once it is made, so threads may share one.
#pragma once

#include "core/base/names.h"
#include "core/query/region.h"

// A region outside which a reader knows of no entity. It goes by names, since its component may be
// altered, and it owns them.
typedef struct Scope {
    char *component;
    wd_region region; // Its `component` is not used.
} Scope;

// All zeros sees everything.
typedef struct Visibility {
    Names *components; // NULL for all.
    Scope *scope;      // NULL for everywhere.
} Visibility;

// Copies what `region` points to.
Scope *scope_create(const char *component, const wd_region *region);
// Compiles it for the world as it is now. The entity that it lies around need not be alive.
// Free the region if that succeeds.
wd_status scope_compile(const Scope *scope, wd_world *world, Region *region);
// What that takes.
size_t scope_compile_visits(const Scope *scope);
// Has the world keep what a reader with this scope needs to be told of despawns.
void scope_want_tombstones(const Scope *scope, wd_world *world);

void visibility_free(Visibility *visibility);

static inline bool visibility_has_component(const Visibility *visibility, const char *name) {
    return !visibility->components || names_contain(visibility->components, name);
}

// Whether the entity is alive, and within the scope if there is one.
bool visibility_has_entity(const Visibility *visibility, wd_world *world, wd_entity entity);
