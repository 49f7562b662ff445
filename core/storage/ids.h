// Entity ids. An id is a generation above an index, so it is small on an index's first use. An
// index whose generations run out is retired.
//
// A stored world must not give an id out again after a crash, even one whose spawn never reached
// the disk. So every GENERATION_GATE generations, a freed index is parked until its despawn is
// stored. A world that is opened again moves each index on to its next multiple of that number,
// which no lost id can have reached.
#pragma once

#include "core/storage/history.h"

enum { INDEX_BITS = 25, GENERATION_BITS = 24, GENERATION_GATE = 256 };

typedef enum IdState { ID_FREE, ID_RESERVED, ID_ALIVE, ID_RETIRED } IdState;

typedef struct Location {
    uint64_t generation : GENERATION_BITS, row : 24, table : 16;
    uint64_t state : 2;
    uint64_t survivor : 1; // Was alive when the world reopened, so its despawn skips to a gate.
    uint64_t moved : 61;   // The stamp of the entity's last entry in the history.
} Location;

typedef struct Ids {
    VECTOR(Location) locations; // Index 0 is never used.
    VECTOR(uint32_t) free;
    VECTOR(uint32_t) parked;
    bool gated;
    uint32_t first_generation; // Of an index that was never used.
} Ids;

static inline uint32_t entity_index(wd_entity entity) {
    return entity & ((1u << INDEX_BITS) - 1);
}

static inline wd_entity ids_entity(const Ids *ids, uint32_t index) {
    return (wd_entity)ids->locations.items[index].generation << INDEX_BITS | index;
}

// The location of an entity that is in this state, else NULL.
static inline Location *ids_find(const Ids *ids, wd_entity entity, IdState state) {
    if (entity_index(entity) >= ids->locations.count) return NULL;
    Location *location = &ids->locations.items[entity_index(entity)];
    return location->generation == entity >> INDEX_BITS && location->state == state ? location
                                                                                    : NULL;
}

void ids_init(Ids *ids);
void ids_free(Ids *ids);

// Reserves an id; zero when there are none left. `fresh` says whether its index is a new one.
wd_entity ids_reserve(Ids *ids, bool *fresh);
void ids_release(Ids *ids, wd_entity entity);

// These undo the two above, latest first.
void ids_unreserve(Ids *ids, wd_entity entity, bool fresh);
void ids_unrelease(Ids *ids, wd_entity entity);

// Frees the `count` ids that were parked first.
void ids_unpark(Ids *ids, size_t count);

// For a world read back from storage: moves every index to its next gate, and lists the free ones.
void ids_reopen(Ids *ids);
