// Entity ids. An id is a generation above an index, so it is small on an index's first use. An
// index whose generations run out is retired.
//
// A stored world must not give an id out again after a crash, even one whose spawn never reached
// the disk. So some generations are *gates*: an index that is freed at one is parked until its
// despawn is stored. A world that is opened again moves each index on to its next gate, which no
// lost id can have reached.
//
// At first the gates are GENERATION_GATE apart, so that ids seldom depend on the disk's timing.
// From NARROW_GATES_FROM on every generation is one, so that an opening uses up one generation of
// the 29 million. Release 0.1 had wide gates throughout.
#pragma once

#include "core/storage/history.h"

enum {
    INDEX_BITS = 25,
    GENERATION_BITS = 25,
    GENERATION_END = 1000000000000000 >> INDEX_BITS, // Ids are below 10^15.
    GENERATION_GATE = 256,
    NARROW_GATES_FROM = 1 << 20,
};

typedef enum IdState { ID_FREE, ID_RESERVED, ID_ALIVE, ID_RETIRED } IdState;

typedef struct Location {
    uint64_t generation_low : 24, row : 24, table : 16;
    uint64_t generation_high : GENERATION_BITS - 24; // The first word has no room for it.
    uint64_t state : 2;
    uint64_t survivor : 1; // Was alive when the world reopened, so its despawn skips to a gate.
    uint64_t moved : 60;   // The stamp of the entity's last entry in the history.
} Location;

typedef struct Ids {
    VECTOR(Location) locations; // Index 0 is never used.
    VECTOR(uint32_t) free;      // The last is given out next.
    size_t freed_count;         // Since that list was put in order.
    VECTOR(uint32_t) parked;
    bool gated;
    uint32_t first_generation; // Of an index that was never used.
} Ids;

static inline uint32_t entity_index(wd_entity entity) {
    return entity & ((1u << INDEX_BITS) - 1);
}

// Of its entity, or of the next one if it is free.
static inline uint32_t location_generation(const Location *location) {
    return (uint32_t)location->generation_high << 24 | (uint32_t)location->generation_low;
}

static inline void location_set_generation(Location *location, uint32_t generation) {
    location->generation_low = generation;
    location->generation_high = generation >> 24;
}

static inline wd_entity ids_entity(const Ids *ids, uint32_t index) {
    return (wd_entity)location_generation(&ids->locations.items[index]) << INDEX_BITS | index;
}

// The location of an entity that is in this state, else NULL.
static inline Location *ids_find(const Ids *ids, wd_entity entity, IdState state) {
    if (entity_index(entity) >= ids->locations.count) return NULL;
    Location *location = &ids->locations.items[entity_index(entity)];
    bool matches = location_generation(location) == entity >> INDEX_BITS;
    return matches && location->state == state ? location : NULL;
}

void ids_init(Ids *ids);
void ids_free(Ids *ids);

// Adds an index that is free, without listing it as such.
void ids_add_index(Ids *ids);

// Reserves an id; zero when there are none left. `fresh` says whether its index is a new one.
wd_entity ids_reserve(Ids *ids, bool *fresh);
void ids_release(Ids *ids, wd_entity entity);

// These undo the two above, latest first.
void ids_unreserve(Ids *ids, wd_entity entity, bool fresh);
void ids_unrelease(Ids *ids, wd_entity entity);

// Once most indexes have been freed, has the lowest given out first. The world then opens small,
// since its snapshot ends at the highest that is in use. Call it only when there is nothing to
// undo.
void ids_order_free(Ids *ids);

// Frees the `count` ids that were parked first.
void ids_unpark(Ids *ids, size_t count);

// For a world read back from storage: moves every index to its next gate, and lists the free ones.
// `wide` is for a world that may have given out ids with wide gates throughout.
void ids_reopen(Ids *ids, bool wide);

// A generation, from `first_generation` on, that few free indexes are past. A snapshot gives it as
// the first generation, and need not list the free indexes that are not past it.
uint32_t ids_common_generation(const Ids *ids);
