// The last values of entities that were just despawned. A player may learn that an entity is gone
// only if it could see it go, and this is what tells where and what it was.
//
// A tombstone is a value as it lay in its column, with its pointers cleared, and then each block
// that those led to, as a list of bytes (core/base/bytes.h).
#pragma once

#include "core/base/buffer.h"
#include "core/base/map.h"
#include "core/storage/table.h"

// In place of a component, the second stands for the ids of all that the entity had.
enum { TOMBSTONE_COMPONENT_BITS = 12, TOMBSTONE_OF_TABLE = 0 };

typedef struct Tombstones {
    VECTOR(wd_component) wanted;
    Map offsets;       // From an entity above a component, into `values`.
    Buffer values;     // Each is a u64 size and its bytes, padded to 8.
    bool are_restored; // On a replica they come from the feed, and local despawns add none.
} Tombstones;

void tombstones_want(Tombstones *tombstones, wd_component component);

// For a row that is about to be despawned. Past a bound, nothing more is kept.
void tombstones_keep(Tombstones *tombstones, const Table *table, uint32_t row);

// `bytes` is NULL for none.
void tombstones_put(Tombstones *tombstones, wd_entity entity, wd_component component,
                    const void *bytes, size_t size);

// NULL if it was not kept. Only its numbers may be read from there.
const void *tombstones_find(const Tombstones *tombstones, wd_entity entity, wd_component component,
                            size_t *size);

// Makes a table that is in no world, with the entity as its one row. A component whose value was
// not kept is there as a marker would be. False if its table was not kept.
bool tombstones_build_table(const wd_world *world, wd_entity entity, Table *table);
void tombstones_free_table(Table *table);

// Forgets the values, but not what is wanted.
void tombstones_clear(Tombstones *tombstones);
