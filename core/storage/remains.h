// The last values of entities that were just despawned. A reader with a scope may learn that an
// entity is gone only if it went within that scope, and this is what tells where it went.
#pragma once

#include "core/base/buffer.h"
#include "core/base/map.h"
#include "core/storage/table.h"

enum { REMAINS_COMPONENT_BITS = 12 };

typedef struct Remains {
    VECTOR(wd_component) wanted;
    Map offsets; // From an entity above a component, into `values`.
    Buffer values;
    bool are_given; // A replica's own last values may be out of date, so it takes the writer's.
} Remains;

void remains_want(Remains *remains, wd_component component);

// For a row that is about to be despawned. Past a bound, nothing more is kept.
void remains_keep(Remains *remains, const Table *table, uint32_t row);

// `value` is NULL for none.
void remains_put(Remains *remains, wd_entity entity, wd_component component, const void *value,
                 size_t size);

// NULL if it was not kept. Only its numbers may be read: its text is gone.
const void *remains_find(const Remains *remains, wd_entity entity, wd_component component);

// Forgets the values, but not what is wanted.
void remains_clear(Remains *remains);
