// Entity ids. An id is a generation above a slot, so it is small on a slot's first use, and a slot
// whose generations run out is retired.
//
// A stored world must not give an id out again after a crash, even one whose spawn never reached
// the disk. So every GENERATION_GATE generations a freed slot is parked until its despawn is
// stored, and a world that reopens moves each slot on to its next gate: no lost id can lie beyond.
#pragma once

#include "core/storage/history.h"

enum { SLOT_BITS = 25, GENERATION_BITS = 24, GENERATION_GATE = 256 };

typedef enum SlotState { SLOT_FREE, SLOT_RESERVED, SLOT_ALIVE, SLOT_RETIRED } SlotState;

typedef struct Record {
    uint64_t generation : GENERATION_BITS, row : 24, table : 16;
    uint64_t state : 2;
    uint64_t survivor : 1; // Was alive when the world reopened, so its despawn skips to a gate.
    uint64_t moved : 61;   // The stamp of the entity's last entry in the history.
} Record;

typedef struct Slots {
    VECTOR(Record) records; // Slot 0 is never used.
    VECTOR(uint32_t) free;
    VECTOR(uint32_t) parked;
    bool gated;
    uint32_t first_generation; // Of a slot that was never used.
} Slots;

static inline uint32_t entity_slot(wd_entity entity) {
    return entity & ((1u << SLOT_BITS) - 1);
}

static inline wd_entity slots_entity(const Slots *slots, uint32_t slot) {
    return (wd_entity)slots->records.items[slot].generation << SLOT_BITS | slot;
}

// The record of an entity that is in this state, else NULL.
static inline Record *slots_find(const Slots *slots, wd_entity entity, SlotState state) {
    if (entity_slot(entity) >= slots->records.count) return NULL;
    Record *record = &slots->records.items[entity_slot(entity)];
    return record->generation == entity >> SLOT_BITS && record->state == state ? record : NULL;
}

void slots_init(Slots *slots);
void slots_free(Slots *slots);

// Reserves an id; zero when there are none left. `fresh` says whether its slot is a new one.
wd_entity slots_reserve(Slots *slots, bool *fresh);
void slots_release(Slots *slots, wd_entity entity);

// These undo the two above, latest first.
void slots_unreserve(Slots *slots, wd_entity entity, bool fresh);
void slots_unrelease(Slots *slots, wd_entity entity);

// Frees the `count` slots that were parked first.
void slots_unpark(Slots *slots, size_t count);

// For a world read back from storage: moves every slot to its next gate, and lists the free ones.
void slots_reopen(Slots *slots);
