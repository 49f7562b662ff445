// What a reader may know of a world. Every read on its behalf is answered as if the world held
// nothing else. A visibility never changes once it is made, so threads may share one; but see
// sight.h.
#pragma once

#include "core/base/names.h"
#include "core/query/region.h"
#include "core/query/sight.h"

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
    Sight *sight;      // NULL without rules. Its guarded components are among those above.
} Visibility;

// Copies what `region` points to.
Scope *scope_create(const char *component, const wd_region *region);
// Compiles it for the world as it is now. The entity that it lies around need not be alive.
// Free the region if that succeeds.
wd_status scope_compile(const Scope *scope, wd_world *world, Region *region);
// What that takes.
size_t scope_compile_visits(const Scope *scope);

// Has the world keep what this reader needs to be told of despawns.
void visibility_want_tombstones(const Visibility *visibility, wd_world *world);
void visibility_free(Visibility *visibility);

static inline bool visibility_hides_entities(const Visibility *visibility) {
    return visibility->scope || sight_hides_entities(visibility->sight);
}

static inline bool visibility_has_component(const Visibility *visibility, const char *name) {
    return !visibility->components || names_contain(visibility->components, name);
}

static inline bool visibility_has_resource(const Visibility *visibility, const char *name) {
    return visibility_has_component(visibility, name) &&
           !sight_guard_named(visibility->sight, name);
}

// Whether the entity is alive, and the reader knows of it. Its sight must be prepared.
bool visibility_has_entity(const Visibility *visibility, wd_world *world, wd_entity entity);
