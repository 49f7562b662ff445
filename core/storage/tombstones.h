// The last values of entities that were just despawned. A reader with a scope may learn that an
// entity is gone only if it went within that scope, and this is what tells where it went.
#pragma once

#include "core/base/buffer.h"
#include "core/base/map.h"
#include "core/storage/table.h"

enum { TOMBSTONE_COMPONENT_BITS = 12 };

typedef struct Tombstones {
    VECTOR(wd_component) wanted;
    Map offsets; // From an entity above a component, into `values`.
    Buffer values;
    bool are_restored; // On a replica they come from the feed, and local despawns add none.
} Tombstones;

void tombstones_want(Tombstones *tombstones, wd_component component);

// For a row that is about to be despawned. Past a bound, nothing more is kept.
void tombstones_keep(Tombstones *tombstones, const Table *table, uint32_t row);

// `value` is NULL for none.
void tombstones_put(Tombstones *tombstones, wd_entity entity, wd_component component,
                    const void *value, size_t size);

// NULL if it was not kept. Only its numbers may be read: its text is gone.
const void *tombstones_find(const Tombstones *tombstones, wd_entity entity, wd_component component);

// Forgets the values, but not what is wanted.
void tombstones_clear(Tombstones *tombstones);
